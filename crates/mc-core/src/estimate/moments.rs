//! The mean of independent samples.

use std::f64::consts::LN_2;

use super::Estimate;
use super::weighted::WeightedMoments;
use crate::run::{Tally, flat_fields};
use crate::trust::{self, Extremes, Tails};
use crate::{Error, Result};

/// The count, mean, variance and extremes of independent samples.
#[derive(Clone, Debug, PartialEq)]
pub struct Moments {
    bulk: WeightedMoments,
    /// The upper tail of the samples, and that of their negatives.
    tails: [Extremes; 2],
    /// All are in units of 2 to this power: a whole number, which may be far outside `f64`'s range.
    exponent: f64,
}

flat_fields!(Moments {
    bulk,
    tails,
    exponent
});

impl Moments {
    pub(super) fn new(bulk: WeightedMoments, tails: [Extremes; 2], exponent: i32) -> Self {
        let exponent = exponent.into();
        Self {
            bulk,
            tails,
            exponent,
        }
    }

    /// How many samples there were.
    pub fn count(&self) -> u64 {
        self.bulk.weight as u64
    }

    /// Their mean. It is not trusted if a few samples make up most of the variance, or unless both
    /// tails have a Pareto k clearly below ½.
    ///
    /// # Errors
    /// [`Error::Overflow`] unless the mean and its error are finite.
    pub fn mean(&self) -> Result<Estimate> {
        Ok(self.bare_mean()?.with_tails(self.tails()))
    }

    /// What their extremes say about the error bar of their mean.
    pub(crate) fn tails(&self) -> Tails {
        Tails::of_samples(
            &self.tails,
            self.bulk.weight,
            self.bulk.mean,
            self.bulk.squares,
        )
    }

    /// Their mean, with no regard to their tails.
    pub(crate) fn bare_mean(&self) -> Result<Estimate> {
        let WeightedMoments {
            weight,
            mean,
            squares,
        } = self.bulk;
        let mut std_error = (squares / (weight - 1.0).max(1.0) / weight.max(1.0)).sqrt();
        if std_error > 0.0 {
            // Rounding does not average out.
            std_error = std_error.max(2.0 * f64::EPSILON * mean.abs());
        }
        let [mean, std_error] = [mean, std_error].map(|x| times_two_to(x, self.exponent));
        if !(mean.is_finite() && std_error.is_finite()) {
            return Err(Error::Overflow);
        }
        let count = self.count();
        let estimate = Estimate::from_std_error(mean, std_error, count.saturating_sub(1), count);
        Ok(estimate.doubted(trust::hits(weight).verdict()))
    }

    /// Their mean, if each was 0 or 1.
    pub fn probability(&self) -> Estimate {
        let hits = times_two_to(self.bulk.mean * self.bulk.weight, self.exponent);
        Estimate::from_simulated_hits(hits.round() as u64, self.count())
    }

    /// The shape of a generalised Pareto law fitted to the largest samples, unless too few of them
    /// differ.
    pub fn pareto_k(&self) -> Option<f64> {
        Some(self.tails[0].fit()?.shape)
    }

    /// The larger Pareto k of the tails whose `count` most extreme samples alone give the mean more
    /// than this standard error. It is minus infinity if there is none.
    pub(crate) fn decisive_pareto_k(&self, count: usize, std_error: f64) -> f64 {
        let scatter = times_two_to(std_error, -self.exponent) * self.bulk.weight;
        let decisive = (self.tails.iter()).filter(|tail| tail.scatter_of_largest(count) > scatter);
        decisive
            .filter_map(|tail| Some(tail.fit()?.shape))
            .fold(f64::NEG_INFINITY, f64::max)
    }

    /// The base-2 logarithm of their mean, which need not itself be within the range of `f64`.
    pub(crate) fn log2_mean(&self) -> f64 {
        libm::log(self.bulk.mean) / LN_2 + self.exponent
    }

    /// The moments of the samples times 2 to a whole `power`.
    #[must_use]
    pub(crate) fn times_two_to(mut self, power: f64) -> Self {
        self.exponent += power;
        self
    }

    fn is_all_zero(&self) -> bool {
        self.bulk.mean == 0.0 && self.bulk.squares == 0.0
    }

    fn change_unit(&mut self, exponent: f64) {
        let change = std::mem::replace(&mut self.exponent, exponent) - exponent;
        if change != 0.0 {
            self.bulk.mean = times_two_to(self.bulk.mean, change);
            self.bulk.squares = times_two_to(self.bulk.squares, 2.0 * change);
            for tail in &mut self.tails {
                tail.rescale(|x| times_two_to(x, change));
            }
        }
    }

    /// The power of two near which the samples' root mean square lies.
    fn magnitude(&self) -> f64 {
        let scatter = (self.bulk.squares / self.bulk.weight).sqrt();
        self.exponent + f64::from(libm::ilogb(self.bulk.mean.abs().max(scatter)))
    }
}

fn times_two_to(x: f64, power: f64) -> f64 {
    libm::scalbn(x, power.clamp(-1e4, 1e4) as i32)
}

impl Tally for Moments {
    fn merge(&mut self, mut later: Self) {
        if self.exponent != later.exponent {
            let sized = [&*self, &later].into_iter().filter(|m| !m.is_all_zero());
            let exponent = sized.map(Self::magnitude).reduce(f64::max).unwrap_or(0.0);
            self.change_unit(exponent);
            later.change_unit(exponent);
        }
        self.bulk = self.bulk.joined(later.bulk);
        for (tail, later) in self.tails.iter_mut().zip(later.tails) {
            tail.merge(later);
        }
    }
}
