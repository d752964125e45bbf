//! The traits that let one formula serve a number, a row of them, and a number that is traced.

use std::fmt::Debug;
use std::ops::{Add, AddAssign, BitAnd, BitOr, Div, Mul, MulAssign, Neg, Not, Sub, SubAssign};

#[cfg(doc)]
use super::Lanes;
use super::Real;
use crate::formula;

/// Arithmetic, functions and choices, with no way in to the value.
///
/// It is `f64`, [`Lanes`], or a type of your own that records what is done to it, to differentiate
/// a formula. Formulas need not import this trait, because [`Lanes`] has its functions as methods,
/// where their accuracy is stated.
pub trait Number:
    Copy
    + From<f64>
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
    + Div<f64, Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
{
    /// What its comparisons give.
    type Mask: Truth<Number = Self>;

    /// Where `self < other`.
    fn lt(self, other: impl Into<Self>) -> Self::Mask;
    /// Where `self <= other`.
    fn le(self, other: impl Into<Self>) -> Self::Mask;
    /// Where `self == other`.
    fn equals(self, other: impl Into<Self>) -> Self::Mask;
    /// The absolute value.
    fn abs(self) -> Self;
    /// The largest integer not above it.
    fn floor(self) -> Self;
    /// The square root.
    fn sqrt(self) -> Self;
    /// See [`Lanes::ln`].
    fn ln(self) -> Self;
    /// See [`Lanes::ln_1p`].
    fn ln_1p(self) -> Self;
    /// See [`Lanes::exp`].
    fn exp(self) -> Self;
    /// See [`Lanes::exp_m1`].
    fn exp_m1(self) -> Self;
    /// See [`Lanes::ln_gamma`].
    fn ln_gamma(self) -> Self;

    /// Its value, if that is known to be one number with no derivative. This only saves work.
    #[inline(always)]
    fn as_constant(self) -> Option<f64> {
        None
    }

    /// Where `self > other`.
    #[inline(always)]
    fn gt(self, other: impl Into<Self>) -> Self::Mask {
        other.into().lt(self)
    }

    /// Where `self >= other`.
    #[inline(always)]
    fn ge(self, other: impl Into<Self>) -> Self::Mask {
        other.into().le(self)
    }

    /// Where it is NaN.
    #[inline(always)]
    fn is_nan(self) -> Self::Mask {
        !self.equals(self)
    }

    /// Where it is neither infinite nor NaN.
    #[inline(always)]
    fn is_finite(self) -> Self::Mask {
        self.abs().lt(f64::INFINITY)
    }

    /// See [`Lanes::min`].
    #[inline(always)]
    fn min(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        other.lt(self).select(other, self)
    }

    /// See [`Lanes::max`].
    #[inline(always)]
    fn max(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        other.gt(self).select(other, self)
    }

    /// It times itself.
    #[inline(always)]
    fn square(self) -> Self {
        self * self
    }

    /// See [`Lanes::powf`].
    #[inline(always)]
    fn powf(self, exponent: Self) -> Self {
        // Only 0 × ∞ and the like are replaced, so the derivatives at x = 1 and at y = 0 remain.
        let ln_power = exponent * self.ln();
        let is_one = ln_power.is_nan() & (exponent.equals(0.0) | self.equals(1.0));
        is_one.select(0.0, ln_power).exp()
    }

    /// The nearest number from `low` to `high`, for a value that may have overflowed or underflowed.
    /// A traced number may take the derivative as 1 everywhere, which costs nothing.
    #[inline(always)]
    fn saturate(self, low: impl Into<Self>, high: impl Into<Self>) -> Self {
        self.max(low).min(high)
    }

    /// `ln(1 + exp(sign · self))` as a function of a `sign` of 1 or −1. Both share the costly part.
    #[inline(always)]
    fn softplus_by_sign(self) -> impl Fn(Self) -> Self + Copy {
        // With one mask for every choice, the derivative is right at 0 too.
        let own_sign = self.lt(0.0).select(-1.0, 1.0);
        let size = own_sign * self;
        let rest = (-size).exp().ln_1p();
        formula!(move |sign: Self| sign.equals(own_sign).select(size, 0.0) + rest)
    }
}

/// The outcome of comparing a [`Number`], such as `bool` or [`Mask`](super::Mask). Only that of a
/// [`Real`] can be looked into.
pub trait Truth:
    Copy + Debug + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self>
{
    /// The numbers it chooses between.
    type Number: Number<Mask = Self>;

    /// Takes `if_true` in the true lanes and `if_false` in the others. Nothing of the side not
    /// taken reaches the result or its derivatives, be it NaN.
    fn select(
        self,
        if_true: impl Into<Self::Number>,
        if_false: impl Into<Self::Number>,
    ) -> Self::Number;

    /// Whether it is known to hold in every lane. A traced comparison is not, but of constants.
    fn is_sure(self) -> bool;

    /// Fills each lane from its index.
    #[inline(always)]
    fn from_fn(mut lane: impl FnMut(usize) -> bool) -> Self
    where
        Self::Number: Real,
    {
        Self::Number::from_fn(formula!(|index| f64::from(lane(index)))).gt(0.0)
    }

    /// Whether one lane is true.
    #[inline(always)]
    fn lane(&self, lane: usize) -> bool
    where
        Self::Number: Real,
    {
        self.select(1.0, 0.0).lane(lane) > 0.0
    }

    /// Whether some lane is true.
    #[inline(always)]
    fn any(self) -> bool
    where
        Self::Number: Real,
    {
        !(!self).is_sure()
    }

    /// Whether every lane is true.
    #[inline(always)]
    fn all(self) -> bool
    where
        Self::Number: Real,
    {
        self.is_sure()
    }

    /// The first true lane, which is how an error finds the point to name.
    #[inline(always)]
    fn first(self) -> Option<usize>
    where
        Self::Number: Real,
    {
        if !self.any() {
            return None;
        }
        std::hint::cold_path();
        let lanes = std::hint::black_box(self);
        (0..Self::Number::WIDTH).find(|&lane| lanes.lane(lane))
    }
}
