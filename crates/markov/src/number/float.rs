//! `f64` as a chain's scalar.

use ndarray::{ArrayView2, ArrayViewMut2};

use super::{Number, Wide, Widen};

/// The least product of two tame values, divided by the greatest, is still above zero.
const LEAST_TAME: f64 = 1e-144;
const GREATEST_TAME: f64 = 1e30;

impl Widen for f64 {
    type Wide = Wide;

    fn narrow(wide: &Wide) -> Self {
        wide.approximate()
    }

    fn from_decimal(text: &str) -> Option<Self> {
        text.parse().ok().filter(|value: &f64| value.is_finite())
    }

    #[inline(always)]
    fn widen(&self) -> Wide {
        Wide::from(*self)
    }
}

impl Number for f64 {
    #[inline(always)]
    fn zero() -> Self {
        0.0
    }

    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn approximate(&self) -> f64 {
        *self
    }

    #[inline(always)]
    fn plus(&self, other: &Self) -> Self {
        self + other
    }

    #[inline(always)]
    fn minus(&self, other: &Self) -> Self {
        self - other
    }

    #[inline(always)]
    fn times(&self, other: &Self) -> Self {
        self * other
    }

    #[inline(always)]
    fn over(&self, other: &Self) -> Self {
        self / other
    }

    #[inline(always)]
    fn is_zero(&self) -> bool {
        *self == 0.0
    }

    #[inline(always)]
    fn is_finite(&self) -> bool {
        f64::is_finite(*self)
    }

    fn logarithm(&self) -> f64 {
        libm::log(*self)
    }

    #[inline(always)]
    fn is_tame(&self) -> bool {
        (*self == 0.0) | ((*self >= LEAST_TAME) & (*self <= GREATEST_TAME))
    }

    fn add_matrix_product(sum: ArrayViewMut2<f64>, left: ArrayView2<f64>, right: ArrayView2<f64>) {
        mc_core::numerics::add_product(sum, left, right);
    }
}
