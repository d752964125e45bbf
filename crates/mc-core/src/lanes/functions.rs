//! The functions of [`Number`] as methods of [`Lanes`], so that a formula imports nothing.

use super::{Lanes, Mask, Number, Truth, elementary, vectorize};
use crate::formula;

macro_rules! methods {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident)?) -> $Output:ty;)+) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(self $(, $argument: impl Into<Self>)?) -> $Output {
            Number::$name(self $(, Into::<Self>::into($argument))?)
        }
    )+};
}

impl Lanes {
    methods! {
        /// Where `self < other`.
        fn lt(other) -> Mask;
        /// Where `self <= other`.
        fn le(other) -> Mask;
        /// Where `self > other`.
        fn gt(other) -> Mask;
        /// Where `self >= other`.
        fn ge(other) -> Mask;
        /// Where `self == other`.
        fn equals(other) -> Mask;
        /// Where it is NaN.
        fn is_nan() -> Mask;
        /// Where it is neither infinite nor NaN.
        fn is_finite() -> Mask;
        /// The smaller of the two. Unlike `f64::min`, it does not hide a NaN in `self`.
        fn min(other) -> Self;
        /// The larger of the two. Unlike `f64::max`, it does not hide a NaN in `self`.
        fn max(other) -> Self;
        /// The absolute value.
        fn abs() -> Self;
        /// The largest integer not above it.
        fn floor() -> Self;
        /// The square root, correctly rounded.
        fn sqrt() -> Self;
        /// It times itself.
        fn square() -> Self;
        /// The natural logarithm, within 2 ulp of `f64::ln` and with its special values.
        fn ln() -> Self;
        /// `ln(1 + x)`, within 3 ulp of `f64::ln_1p`.
        fn ln_1p() -> Self;
        /// The exponential, within 2 ulp of `f64::exp` and with its special values.
        fn exp() -> Self;
        /// `exp(x) − 1`, within 3 ulp of `f64::exp_m1`.
        fn exp_m1() -> Self;
        /// The logarithm of the gamma function, to 2e-14 times the larger of 1 and its size.
        /// It is NaN for negative numbers.
        fn ln_gamma() -> Self;
        /// The power `exp(y ln x)`, within `2 + 3 |y ln x|` ulp. It is 1 if y is 0 or x is 1,
        /// and otherwise NaN for a negative x: use [`powi`](Self::powi) there.
        fn powf(exponent) -> Self;
    }

    /// An integer power, by repeated squaring, within `|exponent|` ulp, unless the power of
    /// `|exponent|` overflows or is subnormal.
    #[inline(always)]
    pub fn powi(self, exponent: i32) -> Self {
        let (mut power, mut square) = (Self::splat(1.0), self);
        let mut bits = exponent.unsigned_abs();
        while bits > 0 {
            if bits & 1 == 1 {
                power *= square;
            }
            square *= square;
            bits >>= 1;
        }
        if exponent < 0 { 1.0 / power } else { power }
    }

    /// The sine and the cosine, each within 2 ulp of `f64::sin_cos`.
    #[inline(never)]
    pub fn sin_cos(self) -> (Self, Self) {
        vectorize(formula!(|| {
            if self.abs().gt(elementary::LARGEST_ANGLE).first().is_some() {
                return self.sin_cos_of_any_size();
            }
            let mut cosine = self;
            let sine = Self::from_fn(formula!(|lane| {
                let pair = elementary::sin_cos(self[lane]);
                cosine[lane] = pair.1;
                pair.0
            }));
            (sine, cosine)
        }))
    }

    /// Lane by lane, so that no lane's result depends on its neighbours.
    #[cold]
    fn sin_cos_of_any_size(self) -> (Self, Self) {
        let pair = |x: f64| match x.abs() > elementary::LARGEST_ANGLE {
            true => libm::sincos(x),
            false => elementary::sin_cos(x),
        };
        (self.map(|x| pair(x).0), self.map(|x| pair(x).1))
    }

    /// The sine; see [`sin_cos`](Self::sin_cos).
    #[inline(always)]
    pub fn sin(self) -> Self {
        self.sin_cos().0
    }

    /// The cosine; see [`sin_cos`](Self::sin_cos).
    #[inline(always)]
    pub fn cos(self) -> Self {
        self.sin_cos().1
    }
}
