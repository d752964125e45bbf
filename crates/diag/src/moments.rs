//! Means and deviations that hold at any scale and offset.

use mc_core::engine::vectorize;
use mc_core::formula;

use crate::chains::Chains;
use crate::error::{Result, Undefined};

/// The sum of `f` over `values`, in a fixed order that the compiler can vectorise.
#[inline(always)]
pub(crate) fn sum_of(values: &[f64], f: impl Fn(f64) -> f64) -> f64 {
    let (chunks, rest) = values.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for chunk in chunks {
        for (sum, &value) in sums.iter_mut().zip(chunk) {
            *sum += f(value);
        }
    }
    sums.iter().sum::<f64>() + rest.iter().map(|&value| f(value)).sum::<f64>()
}

/// The mean of values that are not empty. It is exact when they are all the same.
#[inline(always)]
pub(crate) fn mean(values: &[f64]) -> f64 {
    let first = values[0];
    first + sum_of(values, |value| value - first) / values.len() as f64
}

/// The sample variance, or zero for a single value.
pub(crate) fn variance(values: &[f64]) -> f64 {
    let mean = mean(values);
    sum_of(values, |value| (value - mean).powi(2)) / (values.len() - 1).max(1) as f64
}

/// Draws as distances from their mean, in a unit near the largest draw, so that their powers
/// neither overflow nor vanish.
pub(crate) struct Deviations {
    pub values: Vec<f64>,
    /// A power of two, so that dividing by it is exact.
    pub unit: f64,
    pub mean: f64,
}

impl Deviations {
    pub(crate) fn new(mut values: Vec<f64>) -> Self {
        const EXPONENT_BITS: u64 = 0x7ff << 52;
        vectorize(formula!(|| {
            let mut exponent = f64::MIN_POSITIVE.to_bits();
            for value in &values {
                exponent = exponent.max(value.to_bits() & EXPONENT_BITS);
            }
            let unit = f64::from_bits(exponent);
            let scale = unit.recip();
            values.iter_mut().for_each(|value| *value *= scale);
            let mean = mean(&values);
            values.iter_mut().for_each(|value| *value -= mean);
            Self {
                values,
                unit,
                mean: mean * unit,
            }
        }))
    }

    pub(crate) fn sd(&self) -> f64 {
        variance(&self.values).sqrt() * self.unit
    }
}

impl Chains<'_> {
    /// The mean of all the draws.
    pub fn mean(&self) -> f64 {
        Deviations::new(self.split().1).mean
    }

    /// The standard deviation of all the draws.
    ///
    /// # Errors
    /// If there is only one draw.
    pub fn sd(&self) -> Result<f64, Undefined> {
        self.require_two_draws()?;
        Ok(Deviations::new(self.split().1).sd())
    }

    pub(crate) fn require_two_draws(&self) -> Result<(), Undefined> {
        match self.values.len() {
            found @ ..2 => Err(Undefined::TooFewDraws { needed: 2, found }),
            _ => Ok(()),
        }
    }
}
