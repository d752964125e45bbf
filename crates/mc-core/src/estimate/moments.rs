//! The mean of independent samples.

use super::Estimate;
use super::spread::Spread;
use crate::run::Tally;
use crate::{Error, LANES, Lanes, Mask, Result, formula};

/// Gathers one block's independent samples, a row at a time.
#[derive(Clone, Debug, Default)]
pub struct Accumulator {
    /// Sums are of deviations from the first row, so that a large mean costs no digits.
    origin: Lanes,
    sum: Lanes,
    squares: Lanes,
    nonzero: Lanes,
    count: u64,
}

impl Accumulator {
    /// Adds the first `live` lanes of `values`. Only a block's last row may be partly live.
    #[inline(always)]
    pub fn push(&mut self, values: Lanes, live: usize) {
        if self.count == 0 {
            std::hint::cold_path();
            self.origin = values;
        }
        let (mut deviation, mut nonzero) =
            (values - self.origin, values.equals(0.0).select(0.0, 1.0));
        if live < LANES {
            std::hint::cold_path();
            let is_live = Mask::from_fn(formula!(|lane| lane < live));
            (deviation, nonzero) = (is_live.select(deviation, 0.0), is_live.select(nonzero, 0.0));
        }
        self.sum += deviation;
        self.squares += deviation * deviation;
        self.nonzero += nonzero;
        self.count += live.min(LANES) as u64;
    }

    /// The block's tally.
    pub fn finish(&self) -> Moments {
        let (rows, rest) = (self.count / LANES as u64, self.count as usize % LANES);
        let weight = Lanes::from_fn(|lane| (rows + u64::from(lane < rest)) as f64);
        let lanes = Spread::from_sums(self.origin, weight, self.sum, self.squares);
        let used = self.count.min(LANES as u64) as usize;
        Moments {
            spread: Spread::union((0..used).map(|lane| lanes.lane(lane))),
            nonzero: self.nonzero.total() as u64,
        }
    }
}

/// The count, mean and variance of independent samples.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moments {
    spread: Spread,
    nonzero: u64,
}

impl Moments {
    /// How many samples there were.
    pub fn count(&self) -> u64 {
        self.spread.weight as u64
    }

    /// Their mean.
    ///
    /// # Errors
    /// [`Error::Overflow`] unless the mean and the variance are finite.
    pub fn mean(&self) -> Result<Estimate> {
        let Spread {
            weight,
            mean,
            squares,
        } = self.spread;
        if !(mean.is_finite() && squares.is_finite()) {
            return Err(Error::Overflow);
        }
        let std_error = (squares / (weight - 1.0) / weight).sqrt();
        let freedom = self.count().saturating_sub(1);
        Ok(
            Estimate::from_std_error(mean, std_error, freedom, self.count())
                .resting_on(self.nonzero),
        )
    }

    /// The probability that a sample is not zero.
    pub fn probability(&self) -> Estimate {
        Estimate::from_hits(self.nonzero, self.count())
    }
}

impl Tally for Moments {
    fn merge(&mut self, later: Self) {
        self.spread = self.spread.joined(later.spread);
        self.nonzero += later.nonzero;
    }
}
