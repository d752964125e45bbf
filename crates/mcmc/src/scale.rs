//! The log and logit scales, which stretch a bounded coordinate over the whole line.

use mc_core::engine::require;
use mc_core::{Number, Real, Truth};

use crate::Result;

/// A one-to-one map between a coordinate's range and the whole line.
///
/// Both directions also give the log of the Jacobian `dx/dy`, where x is the bounded number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scale {
    Linear,
    /// The logarithm of the distance from the bound, on the side given by the sign.
    Log {
        bound: f64,
        sign: f64,
    },
    Logit {
        low: f64,
        high: f64,
        ln_length: f64,
    },
}

impl Scale {
    pub fn new(name: impl std::fmt::Display, (low, high): (f64, f64)) -> Result<Self> {
        let length = high - low;
        let scale = match (low.is_finite(), high.is_finite()) {
            (false, false) => Self::Linear,
            (true, false) => Self::Log {
                bound: low,
                sign: 1.0,
            },
            (false, true) => Self::Log {
                bound: high,
                sign: -1.0,
            },
            (true, true) => Self::Logit {
                low,
                high,
                ln_length: Number::ln(length),
            },
        };
        let has_room = length > 0.0 && low < scale.centre() && scale.centre() < high;
        require(
            has_room,
            format_args!("the length of the range of {name}"),
            length,
            "positive, and finite unless an end is infinite",
        )?;
        Ok(scale)
    }

    /// A point well inside the range.
    pub fn centre(self) -> f64 {
        match self {
            Self::Linear => 0.0,
            Self::Log { bound, sign } => bound + sign * (bound.abs() / 1024.0).max(1.0),
            Self::Logit { low, high, .. } => low + (high - low) / 2.0,
        }
    }

    #[inline(always)]
    pub fn free<R: Real>(self, x: R) -> (R, R) {
        match self {
            Self::Linear => (x, R::from(0.0)),
            Self::Log { bound, sign } => {
                let y = ((x - bound) * sign).ln();
                (y, y)
            }
            Self::Logit {
                low,
                high,
                ln_length,
            } => {
                let (above, below) = ((x - low).ln(), (-x + high).ln());
                (above - below, above + below - ln_length)
            }
        }
    }

    #[inline(always)]
    pub fn bounded<R: Real>(self, y: R) -> (R, R) {
        match self {
            Self::Linear => (y, R::from(0.0)),
            Self::Log { bound, sign } => (y.exp() * sign + bound, y),
            Self::Logit {
                low,
                high,
                ln_length,
            } => {
                // Measuring from the nearer bound keeps the digits of a point close to it.
                let odds = (-y.abs()).exp();
                let gap = odds / (odds + 1.0) * (high - low);
                let x = y.lt(0.0).select(gap + low, -gap + high);
                (x, -y.abs() - (odds + 1.0).ln() * 2.0 + ln_length)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;
    use crate::REAL;

    #[test]
    fn both_directions_agree_and_give_the_slope() {
        for side in [
            REAL,
            (2.0, f64::INFINITY),
            (f64::NEG_INFINITY, -3.0),
            (-1.0, 4.0),
        ] {
            let scale = Scale::new("x", side).unwrap();
            for y in [-3.0, -0.2, 0.0, 1.5] {
                let (x, ln_jacobian) = scale.bounded(y);
                let slope = (scale.bounded(y + 1e-6).0 - scale.bounded(y - 1e-6).0) / 2e-6;
                assert_relative_eq!(ln_jacobian.exp(), slope.abs(), max_relative = 1e-7);
                assert_relative_eq!(scale.free(x).0, y, epsilon = 1e-13);
                assert_relative_eq!(scale.free(x).1, ln_jacobian, epsilon = 1e-13);
            }
        }
    }
}
