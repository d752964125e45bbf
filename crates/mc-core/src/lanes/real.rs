//! The traits that let one piece of code run on one number or on a row of them.

use std::fmt::Debug;
use std::ops::{Add, AddAssign, BitAnd, BitOr, Div, Mul, MulAssign, Neg, Not, Sub, SubAssign};

use super::{LANES, Lanes, Mask, elementary, vectorize};
use crate::formula;

/// Declares lane-by-lane functions that are compiled once, here, and dispatch for themselves.
/// They need fused multiply-add, which is a slow library call outside dispatched code.
macro_rules! dispatched {
    ($($(#[$doc:meta])* $name:ident,)+) => {$(
        $(#[$doc])*
        #[inline(never)]
        fn $name(self) -> Self {
            each_lane(&self, formula!(|x| elementary::$name(x)))
        }
    )+};
}

macro_rules! comparisons {
    ($($(#[$doc:meta])* $name:ident $operator:tt,)+) => {$(
        $(#[$doc])*
        #[inline(always)]
        fn $name(self, other: impl Into<Self>) -> Self::Mask {
            let other = other.into();
            Truth::from_fn(formula!(|lane| self.lane(lane) $operator other.lane(lane)))
        }
    )+};
}

/// `f64` or [`Lanes`]: what a law, a kernel or a simulation is generic over.
///
/// Both give the same bits for the same input. Formulas need not import this trait, because
/// [`Lanes`] has its functions as methods, where their accuracy is stated.
pub trait Real:
    Copy
    + Debug
    + Send
    + Sync
    + 'static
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
    /// How many numbers it holds.
    const WIDTH: usize;
    /// What its comparisons give.
    type Mask: Truth<Real = Self>;

    /// Fills each lane from its index.
    fn from_fn(lane: impl FnMut(usize) -> f64) -> Self;
    /// The numbers, in lane order.
    fn as_slice(&self) -> &[f64];

    /// The number in one lane. Panics unless `lane` is below [`WIDTH`](Self::WIDTH).
    #[inline(always)]
    fn lane(&self, lane: usize) -> f64 {
        self.as_slice()[lane]
    }

    comparisons! {
        /// Where `self < other`.
        lt <,
        /// Where `self <= other`.
        le <=,
        /// Where `self > other`.
        gt >,
        /// Where `self >= other`.
        ge >=,
        /// Where `self == other`.
        equals ==,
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

    /// The absolute value.
    #[inline(always)]
    fn abs(self) -> Self {
        Self::from_fn(formula!(|lane| self.lane(lane).abs()))
    }

    /// The largest integer not above it.
    #[inline(always)]
    fn floor(self) -> Self {
        Self::from_fn(formula!(|lane| self.lane(lane).floor()))
    }

    /// The square root.
    #[inline(always)]
    fn sqrt(self) -> Self {
        Self::from_fn(formula!(|lane| self.lane(lane).sqrt()))
    }

    /// It times itself.
    #[inline(always)]
    fn square(self) -> Self {
        self * self
    }

    /// See [`Lanes::ln`].
    #[inline(never)]
    fn ln(self) -> Self {
        // Hiding the address keeps the check from reordering the lanes of what follows.
        let checked = if Self::WIDTH > 1 {
            std::hint::black_box(&self)
        } else {
            &self
        };
        vectorize(formula!(
            || match elementary::are_positive_and_normal(checked.as_slice()) {
                true => Self::from_fn(formula!(|lane| elementary::ln_of_normal(
                    self.lane(lane),
                    0.0
                ))),
                false => ln_of_any(&self),
            }
        ))
    }

    dispatched! {
        /// See [`Lanes::ln_1p`].
        ln_1p,
        /// See [`Lanes::exp`].
        exp,
        /// See [`Lanes::exp_m1`].
        exp_m1,
        /// See [`Lanes::ln_gamma`].
        ln_gamma,
    }

    /// See [`Lanes::powf`].
    #[inline(always)]
    fn powf(self, exponent: Self) -> Self {
        (exponent.equals(0.0) | self.equals(1.0)).select(1.0, (exponent * self.ln()).exp())
    }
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

/// `bool` or [`Mask`]: the outcome of comparing a [`Real`].
pub trait Truth:
    Copy + Debug + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self>
{
    /// The numbers it chooses between.
    type Real: Real;

    /// Fills each lane from its index.
    fn from_fn(lane: impl FnMut(usize) -> bool) -> Self;
    /// Whether one lane is true.
    fn lane(&self, lane: usize) -> bool;
    /// Takes `if_true` in the true lanes and `if_false` in the others.
    fn select(self, if_true: impl Into<Self::Real>, if_false: impl Into<Self::Real>) -> Self::Real;
    /// Whether some lane is true.
    fn any(self) -> bool;

    /// Whether every lane is true.
    #[inline(always)]
    fn all(self) -> bool {
        !(!self).any()
    }

    /// The first true lane, which is how an error finds the point to name.
    #[inline(always)]
    fn first(self) -> Option<usize> {
        if !self.any() {
            return None;
        }
        std::hint::cold_path();
        let lanes = std::hint::black_box(self);
        (0..Self::Real::WIDTH).find(|&lane| lanes.lane(lane))
    }
}

impl Real for f64 {
    const WIDTH: usize = 1;
    type Mask = bool;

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
    type Real = f64;

    #[inline(always)]
    fn from_fn(mut lane: impl FnMut(usize) -> bool) -> Self {
        lane(0)
    }

    #[inline(always)]
    fn lane(&self, _: usize) -> bool {
        *self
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
    fn any(self) -> bool {
        self
    }
}

impl Real for Lanes {
    const WIDTH: usize = LANES;
    type Mask = Mask;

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
    type Real = Lanes;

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
    fn any(self) -> bool {
        self.any()
    }
}
