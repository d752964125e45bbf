//! The Lomax law.

use mc_core::engine::require;
use mc_core::{Law, Real, Stream};

use crate::Result;
use crate::error::require_scale;

/// The Lomax, or Pareto II, law: the chance of exceeding x is (1 + x/scale)^−shape.
///
/// Its mean is infinite unless the shape is above 1, and its variance unless it is above 2.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lomax {
    shape: f64,
    scale: f64,
}

impl Lomax {
    /// The law with this shape and scale.
    ///
    /// # Errors
    /// A shape outside 0.1 to 1e6, or a scale outside 1e-50 to 1e50.
    pub fn new(shape: f64, scale: f64) -> Result<Self> {
        let is_valid = (0.1..=1e6).contains(&shape);
        require(is_valid, "the shape", shape, "between 0.1 and 1e6")?;
        require_scale("the scale", scale)?;
        Ok(Self { shape, scale })
    }

    /// The power at which the tail falls.
    pub fn shape(&self) -> f64 {
        self.shape
    }

    /// The scale.
    pub fn scale(&self) -> f64 {
        self.scale
    }

    pub(crate) fn ln_survival(&self, x: f64) -> f64 {
        -self.shape * libm::log1p(x / self.scale)
    }

    /// The area under the survival function from `from` to `to`.
    pub(crate) fn area(&self, from: f64, to: f64) -> f64 {
        let (power, start) = (self.shape - 1.0, self.scale + from);
        let span = libm::log1p((to - from) / start);
        let share = match power {
            0.0 => span,
            _ => -libm::expm1(-power * span) / power,
        };
        self.lever(from) * share
    }

    /// The mean of X − `level` where X is above `level`, for a shape above 1.
    #[inline(always)]
    pub(crate) fn mean_excess<R: Real>(&self, level: R) -> R {
        self.lever(level.max(0.0)) / (self.shape - 1.0) - level.min(0.0)
    }

    /// The chance of exceeding `x`, times scale + `x`.
    #[inline(always)]
    fn lever<R: Real>(&self, x: R) -> R {
        ((x / self.scale).ln_1p() * (1.0 - self.shape)).exp() * self.scale
    }

    /// The mean of (X − `level`)² where X is above `level`, which may be negative.
    pub(crate) fn square_of_excess(&self, level: f64) -> f64 {
        if self.shape <= 2.0 {
            return f64::INFINITY;
        }
        let (lead, start) = ((-level).max(0.0), level.max(0.0));
        let reach = lead + (self.scale + start) / (self.shape - 2.0);
        lead * lead + 2.0 * self.mean_excess(start) * reach
    }
}

impl Law for Lomax {
    #[inline(always)]
    fn draw<R: Real>(&self, stream: &mut Stream) -> R {
        (stream.exponential::<R>() * self.shape.recip()).exp_m1() * self.scale
    }
}
