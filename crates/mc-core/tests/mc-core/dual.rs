//! A number that carries its derivative: the smallest traced [`Number`].

use std::ops::{Add, AddAssign, BitAnd, BitOr, Div, Mul, MulAssign, Neg, Not, Sub, SubAssign};

use mc_core::{Number, Truth};
use statrs::function::gamma::digamma;

/// A value, and its slope.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dual(pub f64, pub f64);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Choice(bool);

impl From<f64> for Dual {
    fn from(value: f64) -> Self {
        Self(value, 0.0)
    }
}

/// The chain rule, in which what does not vary adds nothing.
fn chain<const N: usize>(terms: [(f64, Dual); N]) -> f64 {
    let varying = terms.iter().filter(|(_, inner)| inner.1 != 0.0);
    varying.map(|(outer, inner)| outer * inner.1).sum()
}

macro_rules! operators {
    ($($Op:ident $op:ident $($Assign:ident $assign:ident)?: |$a:ident, $b:ident| $slopes:expr;)+) => {$(
        impl<T: Into<Dual>> $Op<T> for Dual {
            type Output = Self;
            fn $op(self, other: T) -> Self {
                let other = other.into();
                let ($a, $b) = (self.0, other.0);
                Self($a.$op($b), chain([($slopes.0, self), ($slopes.1, other)]))
            }
        }
        $(impl $Assign for Dual {
            fn $assign(&mut self, other: Self) {
                *self = self.$op(other);
            }
        })?
    )+};
}

operators! {
    Add add AddAssign add_assign: |a, b| (1.0, 1.0);
    Sub sub SubAssign sub_assign: |a, b| (1.0, -1.0);
    Mul mul MulAssign mul_assign: |a, b| (b, a);
    Div div: |a, b| (1.0 / b, -a / b / b);
}

macro_rules! each {
    ($($Trait:ty, $Type:ty: $item:item)+) => {$(
        impl $Trait for $Type {
            type Output = Self;
            $item
        }
    )+};
}

each! {
    Neg, Dual: fn neg(self) -> Self { self * -1.0 }
    Not, Choice: fn not(self) -> Self { Self(!self.0) }
    BitAnd, Choice: fn bitand(self, other: Self) -> Self { Self(self.0 & other.0) }
    BitOr, Choice: fn bitor(self, other: Self) -> Self { Self(self.0 | other.0) }
}

macro_rules! functions {
    ($($test:ident),+; $($name:ident: |$x:pat_param| $slope:expr,)+) => {
        $(fn $test(self, other: impl Into<Self>) -> Choice {
            Choice(Number::$test(self.0, other.into().0))
        })+
        $(fn $name(self) -> Self {
            let $x = self.0;
            Self(Number::$name(self.0), chain([($slope, self)]))
        })+
    };
}

impl Number for Dual {
    type Mask = Choice;

    functions! {
        lt, le, equals;
        abs: |x| x.signum(),
        floor: |_| 0.0,
        sqrt: |x| 0.5 / x.sqrt(),
        ln: |x| 1.0 / x,
        ln_1p: |x| 1.0 / (1.0 + x),
        exp: |x| x.exp(),
        exp_m1: |x| x.exp(),
        ln_gamma: |x| digamma(x),
    }
}

impl Truth for Choice {
    type Number = Dual;

    fn select(self, if_true: impl Into<Dual>, if_false: impl Into<Dual>) -> Dual {
        if self.0 {
            if_true.into()
        } else {
            if_false.into()
        }
    }

    /// As for a graph, so that every branch is taken through `select`.
    fn is_sure(self) -> bool {
        false
    }
}
