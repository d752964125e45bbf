//! A float with the precision of `f64` and an exponent that never runs out.

use std::cmp::Ordering;

use super::Number;

/// `mantissa × 2^exponent`, with the mantissa 0 or between 1 and 2 in size.
///
/// The odds of crossing a long chain against its drift are far below 1e-308, and still decide the
/// answer. Infinity is an exponent beyond any that a chain can produce, so `0 × ∞ = 0`, as an
/// expectation needs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wide {
    mantissa: f64,
    exponent: i64,
}

const ZERO_EXPONENT: i64 = -(1 << 60);
const INFINITE_EXPONENT: i64 = 1 << 50;
const BIAS: i64 = 1023;
const EXPONENT_BITS: u64 = 0x7ff << 52;

/// `2^exponent` for an exponent up to 1023, and 0 where that is subnormal.
#[inline(always)]
fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent + BIAS).max(0) as u64) << 52)
}

impl Wide {
    /// `value × 2^exponent`, for a value that is zero or normal.
    #[inline(always)]
    fn new(value: f64, exponent: i64) -> Self {
        let bits = value.to_bits();
        let mantissa = f64::from_bits(bits & !EXPONENT_BITS | (BIAS as u64) << 52);
        let exponent = exponent + ((bits & EXPONENT_BITS) >> 52) as i64 - BIAS;
        let zero = value == 0.0;
        Self {
            mantissa: if zero { 0.0 } else { mantissa },
            exponent: if zero { ZERO_EXPONENT } else { exponent },
        }
    }

    #[inline(always)]
    fn plus_parts(&self, mantissa: f64, exponent: i64) -> Self {
        let larger = self.exponent.max(exponent);
        let own = self.mantissa * power_of_two(self.exponent - larger);
        Self::new(own + mantissa * power_of_two(exponent - larger), larger)
    }

    pub(crate) fn sqrt(&self) -> Self {
        let odd = self.exponent & 1;
        Self::new(
            (self.mantissa * power_of_two(odd)).sqrt(),
            self.exponent >> 1,
        )
    }
}

impl From<f64> for Wide {
    #[inline(always)]
    fn from(value: f64) -> Self {
        if value.abs() < f64::MIN_POSITIVE {
            Self::new(value * power_of_two(64), -64)
        } else if value.is_finite() {
            Self::new(value, 0)
        } else {
            Self::new(value.signum(), INFINITE_EXPONENT)
        }
    }
}

impl PartialEq for Wide {
    fn eq(&self, other: &Self) -> bool {
        self.minus(other).is_zero()
    }
}

impl PartialOrd for Wide {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.minus(other).mantissa.partial_cmp(&0.0)
    }
}

impl Number for Wide {
    #[inline(always)]
    fn zero() -> Self {
        Self::new(0.0, 0)
    }

    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value.into()
    }

    fn approximate(&self) -> f64 {
        // Two steps, so that the result can be subnormal or infinite.
        let exponent = self.exponent.clamp(-2000, 2000);
        self.mantissa * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2)
    }

    #[inline(always)]
    fn plus(&self, other: &Self) -> Self {
        self.plus_parts(other.mantissa, other.exponent)
    }

    #[inline(always)]
    fn minus(&self, other: &Self) -> Self {
        self.plus_parts(-other.mantissa, other.exponent)
    }

    #[inline(always)]
    fn times(&self, other: &Self) -> Self {
        Self::new(
            self.mantissa * other.mantissa,
            self.exponent + other.exponent,
        )
    }

    #[inline(always)]
    fn over(&self, other: &Self) -> Self {
        Self::new(
            self.mantissa / other.mantissa,
            self.exponent - other.exponent,
        )
    }

    #[inline(always)]
    fn add_product(&mut self, a: &Self, b: &Self) {
        *self = self.plus_parts(a.mantissa * b.mantissa, a.exponent + b.exponent);
    }

    #[inline(always)]
    fn is_zero(&self) -> bool {
        self.mantissa == 0.0
    }

    fn is_finite(&self) -> bool {
        self.exponent < INFINITE_EXPONENT / 2
    }

    fn logarithm(&self) -> f64 {
        libm::log(self.mantissa) + self.exponent as f64 * std::f64::consts::LN_2
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_f64_inside_its_range() {
        let values = [0.0, 5e-324, 1e-300, -0.3, 1.0, 1.5, 7e10, f64::MAX];
        for a in values {
            for b in values {
                let (x, y) = (Wide::from(a), Wide::from(b));
                assert_eq!(x.plus(&y).approximate(), a + b);
                assert_eq!(x.minus(&y).approximate(), a - b);
                assert_eq!(x.times(&y).approximate(), a * b, "{a} × {b}");
                assert_eq!(x.partial_cmp(&y), a.partial_cmp(&b));
            }
            assert_eq!(Wide::from(a.abs()).sqrt().approximate(), a.abs().sqrt());
        }
    }

    #[test]
    fn keeps_what_f64_would_lose() {
        let tiny = Wide::from(1e-300).times(&Wide::from(1e-300));
        assert_eq!(tiny.approximate(), 0.0);
        assert_eq!(tiny.plus(&tiny).over(&tiny).approximate(), 2.0);
        assert!(!Wide::infinity().times(&tiny).is_finite());
        assert!(Wide::infinity().times(&Wide::zero()).is_zero());
    }
}
