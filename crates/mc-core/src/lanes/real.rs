//! The numbers whose lanes can be read and written: `f64` and [`Lanes`].

use std::fmt::Debug;

use super::{LANES, Lanes, Mask, Number, Truth, elementary, vectorize};
use crate::formula;

/// `f64` or [`Lanes`]: what a draw, a kernel or a simulation is generic over.
///
/// Both give the same bits for the same input.
pub trait Real: Number + Debug + Send + Sync + 'static {
    /// How many numbers it holds.
    const WIDTH: usize;

    /// Fills each lane from its index.
    fn from_fn(lane: impl FnMut(usize) -> f64) -> Self;
    /// The numbers, in lane order.
    fn as_slice(&self) -> &[f64];

    /// The number in one lane. Panics unless `lane` is below [`WIDTH`](Self::WIDTH).
    #[inline(always)]
    fn lane(&self, lane: usize) -> f64 {
        self.as_slice()[lane]
    }
}

macro_rules! number {
    ($Real:ty, $Mask:ty) => {
        impl Number for $Real {
            type Mask = $Mask;

            number!(@comparisons lt <, le <=, equals ==);
            number!(@instructions abs, floor, sqrt);
            number!(@dispatched exp, exp_m1, ln_gamma);

            #[inline(never)]
            fn ln(self) -> Self {
                ln(&self)
            }

            #[inline(never)]
            fn ln_1p(self) -> Self {
                vectorize(formula!(|| {
                    let sum = self + 1.0;
                    let lost = (self - (sum - 1.0)) / sum;
                    Number::ln(sum) + lost.is_nan().select(0.0, lost)
                }))
            }

            #[inline(always)]
            fn as_constant(self) -> Option<f64> {
                // Where one number was spread over the lanes, the compiler removes this loop.
                let (first, mut differences) = (self.lane(0), 0);
                for value in self.as_slice() {
                    differences |= value.to_bits() ^ first.to_bits();
                }
                (differences == 0).then_some(first)
            }
        }
    };
    (@comparisons $($name:ident $operator:tt),+) => {$(
        #[inline(always)]
        fn $name(self, other: impl Into<Self>) -> Self::Mask {
            let other = other.into();
            Truth::from_fn(formula!(|lane| self.lane(lane) $operator other.lane(lane)))
        }
    )+};
    (@instructions $($name:ident),+) => {$(
        #[inline(always)]
        fn $name(self) -> Self {
            Real::from_fn(formula!(|lane| self.lane(lane).$name()))
        }
    )+};
    // These are compiled once, here, and dispatch for themselves. They need fused multiply-add,
    // which is a slow library call outside dispatched code.
    (@dispatched $($name:ident),+) => {$(
        #[inline(never)]
        fn $name(self) -> Self {
            each_lane(&self, formula!(|x| elementary::$name(x)))
        }
    )+};
}

number!(f64, bool);
number!(Lanes, Mask);

#[inline(always)]
fn ln<R: Real>(x: &R) -> R {
    // Hiding the address keeps the check from reordering the lanes of what follows.
    let checked = if R::WIDTH > 1 {
        std::hint::black_box(x)
    } else {
        x
    };
    let of_normal = formula!(|lane| elementary::ln_of_normal(x.lane(lane), 0.0));
    vectorize(formula!(
        || match elementary::are_positive_and_normal(checked.as_slice()) {
            true => R::from_fn(of_normal),
            false => ln_of_any(x),
        }
    ))
}

/// Out of line, because zeros, negatives and the like are rare and take half as long again.
#[inline(never)]
fn ln_of_any<R: Real>(x: &R) -> R {
    each_lane(x, formula!(|x| elementary::ln(x)))
}

#[inline(always)]
fn each_lane<R: Real>(x: &R, function: impl Fn(f64) -> f64) -> R {
    vectorize(formula!(|| R::from_fn(formula!(|lane| function(
        x.lane(lane)
    )))))
}

impl Real for f64 {
    const WIDTH: usize = 1;

    #[inline(always)]
    fn from_fn(mut lane: impl FnMut(usize) -> f64) -> Self {
        lane(0)
    }

    #[inline(always)]
    fn as_slice(&self) -> &[f64] {
        std::slice::from_ref(self)
    }
}

impl Truth for bool {
    type Number = f64;

    #[inline(always)]
    fn from_fn(mut lane: impl FnMut(usize) -> bool) -> Self {
        lane(0)
    }

    #[inline(always)]
    fn select(self, if_true: impl Into<f64>, if_false: impl Into<f64>) -> f64 {
        if self {
            if_true.into()
        } else {
            if_false.into()
        }
    }

    #[inline(always)]
    fn is_sure(self) -> bool {
        self
    }
}

impl Real for Lanes {
    const WIDTH: usize = LANES;

    #[inline(always)]
    fn from_fn(lane: impl FnMut(usize) -> f64) -> Self {
        Self::from_fn(lane)
    }

    #[inline(always)]
    fn as_slice(&self) -> &[f64] {
        &self.0
    }
}

impl Truth for Mask {
    type Number = Lanes;

    #[inline(always)]
    fn from_fn(lane: impl FnMut(usize) -> bool) -> Self {
        Self::from_fn(lane)
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> bool {
        self.lane(lane)
    }

    #[inline(always)]
    fn select(self, if_true: impl Into<Lanes>, if_false: impl Into<Lanes>) -> Lanes {
        self.select(if_true, if_false)
    }

    #[inline(always)]
    fn is_sure(self) -> bool {
        self.all()
    }

    #[inline(always)]
    fn any(self) -> bool {
        self.any()
    }
}
