//! Exact rational numbers as a chain's scalar.

use std::fmt;

use dashu_ratio::RBig;

use super::{Number, Widen};

/// Decimals with more digits than this, or a larger exponent, are refused.
const MAX_DIGITS: usize = 10_000;

/// A rational number of any size, or the infinity that a mean time or a reward can be.
///
/// ```
/// use markov::{Chain, Fraction};
///
/// let rows = [["2/3", "1/3"], ["25%", "0.75"]];
/// let chain = Chain::<Fraction>::parse_rows(rows)?;
/// assert_eq!(chain.stationary()?[0].to_string(), "3/7");
/// # Ok::<(), markov::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fraction(Value);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Value {
    MinusInfinite,
    Finite(RBig),
    Infinite,
}

impl Fraction {
    /// `numerator / denominator` in lowest terms. A zero denominator gives infinity, which no
    /// chain accepts as an entry.
    pub fn new(numerator: i64, denominator: u64) -> Self {
        match denominator {
            0 => Self::infinity(),
            _ => RBig::from_parts(numerator.into(), denominator.into()).into(),
        }
    }

    /// The value as `dashu_ratio`'s type, for arithmetic of your own; `None` if it is infinite.
    pub fn as_ratio(&self) -> Option<&RBig> {
        match &self.0 {
            Value::Finite(ratio) => Some(ratio),
            Value::Infinite | Value::MinusInfinite => None,
        }
    }

    /// The `exact` result, or where an infinity is involved the one that floats give.
    fn combine(
        &self,
        other: &Self,
        exact: fn(&RBig, &RBig) -> RBig,
        float: fn(f64, f64) -> f64,
    ) -> Self {
        let sign = |x: &Self| match x.as_ratio() {
            Some(ratio) => ratio.signum().to_f64_fast(),
            None => x.approximate(),
        };
        match self.as_ratio().zip(other.as_ratio()) {
            Some((a, b)) => exact(a, b).into(),
            None => Self::from_f64(float(sign(self), sign(other))),
        }
    }
}

impl From<RBig> for Fraction {
    fn from(ratio: RBig) -> Self {
        Self(Value::Finite(ratio))
    }
}

impl fmt::Display for Fraction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // `pad_integral` honours a width but, unlike `pad`, lets no precision cut digits off.
        let text = self
            .as_ratio()
            .map_or_else(|| self.approximate().to_string(), RBig::to_string);
        f.pad_integral(!text.starts_with('-'), "", text.trim_start_matches('-'))
    }
}

impl fmt::Debug for Fraction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Widen for Fraction {
    type Wide = Self;

    fn narrow(wide: &Self) -> Self {
        wide.clone()
    }

    fn from_decimal(text: &str) -> Option<Self> {
        // The syntax is f64's, so that both kinds of chain read the same files.
        text.parse::<f64>().ok()?;
        let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, decimals) = digits.split_once('.').unwrap_or((digits, ""));
        let exponent = i64::from(exponent.parse::<i32>().ok()?) - decimals.len() as i64;
        if digits.len().max(exponent.unsigned_abs() as usize) > MAX_DIGITS {
            return None;
        }
        let integer = RBig::from_parts(format!("{whole}{decimals}").parse().ok()?, 1u8.into());
        let ten = RBig::from(10u8);
        let scale = RBig::from(ten.numerator().pow(exponent.unsigned_abs() as usize));
        Some(Self::from(if exponent < 0 {
            integer / scale
        } else {
            integer * scale
        }))
    }

    fn widen(&self) -> Self {
        self.clone()
    }
}

/// The base-2 logarithm of a positive integer, given by its words from the lowest.
fn log2<W: Copy + Into<u64>>(words: &[W]) -> f64 {
    let word_bits = 8.0 * size_of::<W>() as f64;
    let (dropped, top) = words.split_at(words.len().saturating_sub(3));
    let shift_in = |value: f64, &word: &W| value * libm::exp2(word_bits) + word.into() as f64;
    libm::log2(top.iter().rev().fold(0.0, shift_in)) + word_bits * dropped.len() as f64
}

impl Number for Fraction {
    const EXACT: bool = true;

    fn zero() -> Self {
        RBig::ZERO.into()
    }

    fn from_f64(value: f64) -> Self {
        let infinite = if value < 0.0 {
            Value::MinusInfinite
        } else {
            Value::Infinite
        };
        RBig::try_from(value).map_or(Self(infinite), Self::from)
    }

    fn approximate(&self) -> f64 {
        match &self.0 {
            Value::MinusInfinite => f64::NEG_INFINITY,
            Value::Finite(ratio) => ratio.to_f64().value(),
            Value::Infinite => f64::INFINITY,
        }
    }

    fn plus(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a + b, |a, b| a + b)
    }

    fn minus(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a - b, |a, b| a - b)
    }

    fn times(&self, other: &Self) -> Self {
        if self.is_zero() || other.is_zero() {
            return Self::zero();
        }
        self.combine(other, |a, b| a * b, |a, b| a * b)
    }

    fn over(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a / b, |a, b| a / b)
    }

    fn add_product(&mut self, a: &Self, b: &Self) {
        if !a.is_zero() && !b.is_zero() {
            self.add(&a.times(b));
        }
    }

    fn is_zero(&self) -> bool {
        self.as_ratio().is_some_and(RBig::is_zero)
    }

    fn is_finite(&self) -> bool {
        self.as_ratio().is_some()
    }

    fn logarithm(&self) -> f64 {
        self.as_ratio().map_or(f64::INFINITY, |ratio| {
            (log2(ratio.numerator().as_sign_words().1) - self.bits()) * std::f64::consts::LN_2
        })
    }

    fn bits(&self) -> f64 {
        self.as_ratio()
            .map_or(0.0, |ratio| log2(ratio.denominator().as_words()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Scalar;

    #[test]
    fn reads_what_f64_reads() {
        for text in [
            "0.25", " 25 % ", "1/4", "2.5e-1", "+.25", "0.5 / 2", "25E-2",
        ] {
            assert_eq!(
                Fraction::parse(text).unwrap(),
                Fraction::new(1, 4),
                "{text}"
            );
            assert_eq!(f64::parse(text).unwrap(), 0.25, "{text}");
        }
        for text in [
            "", "inf", "NaN", "1/0", "1/-2", "1e999999", "1_0", "½", "1/2/3",
        ] {
            assert!(Fraction::parse(text).is_err(), "{text}");
            assert!(f64::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn prints_whole_whatever_the_precision() {
        assert_eq!(format!("{:>7.2}", Fraction::new(-30, 50)), "   -3/5");
        assert_eq!(Fraction::new(14, 2).to_string(), "7");
        assert_eq!(Fraction::infinity().to_string(), "inf");
    }

    #[test]
    fn takes_logarithms_beyond_f64() {
        let logarithm = Fraction::parse("3e-900").unwrap().logarithm();
        assert!((logarithm - (3f64.ln() - 900.0 * 10f64.ln())).abs() < 1e-11);
    }
}
