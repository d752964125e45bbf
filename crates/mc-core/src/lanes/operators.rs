//! Arithmetic operators on lanes.

use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use super::Lanes;
use crate::formula;

macro_rules! operators {
    ($($Op:ident $op:ident $Assign:ident $assign:ident,)+) => {$(
        impl $Op for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $op(self, other: Self) -> Self {
                Self::from_fn(formula!(|lane| self.0[lane].$op(other.0[lane])))
            }
        }

        impl $Op<f64> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $op(self, other: f64) -> Self {
                self.$op(Self::splat(other))
            }
        }

        impl $Op<Lanes> for f64 {
            type Output = Lanes;

            #[inline(always)]
            fn $op(self, other: Lanes) -> Lanes {
                Lanes::splat(self).$op(other)
            }
        }

        impl<T: Into<Lanes>> $Assign<T> for Lanes {
            #[inline(always)]
            fn $assign(&mut self, other: T) {
                *self = self.$op(other.into());
            }
        }
    )+};
}

operators! {
    Add add AddAssign add_assign,
    Sub sub SubAssign sub_assign,
    Mul mul MulAssign mul_assign,
    Div div DivAssign div_assign,
}

impl Neg for Lanes {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self.map(f64::neg)
    }
}

impl std::iter::Sum for Lanes {
    #[inline(always)]
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        let mut sum = Self::splat(0.0);
        for term in terms {
            sum += term;
        }
        sum
    }
}

impl std::iter::Product for Lanes {
    #[inline(always)]
    fn product<I: Iterator<Item = Self>>(factors: I) -> Self {
        let mut product = Self::splat(1.0);
        for factor in factors {
            product *= factor;
        }
        product
    }
}
