//! The mean of independent samples.

use std::hint::black_box;

use super::spread::Spread;
use super::{ENOUGH_HITS, Estimate};
use crate::lanes::vectorize;
use crate::run::Tally;
use crate::{Error, LANES, Lanes, Mask, Result, formula};

/// Gathers one block's independent samples, a row at a time.
#[derive(Clone, Debug, Default)]
pub struct Accumulator {
    /// Sums are of deviations from the first row, so that a large mean costs no digits.
    origin: Lanes,
    sum: Lanes,
    squares: Lanes,
    /// Counted only until there are enough.
    nonzero: u64,
    count: u64,
}

impl Accumulator {
    /// Adds the first `live` lanes of `values`. Only a block's last row may be partly live.
    #[inline(always)]
    pub fn push(&mut self, values: Lanes, live: usize) {
        if self.nonzero < ENOUGH_HITS || live < LANES {
            self.push_with_care(black_box(values), live);
        } else {
            self.add(values - self.origin);
        }
        self.count += live.min(LANES) as u64;
    }

    /// Whether every value so far was finite, and small enough to square.
    pub fn is_finite(&self) -> bool {
        self.squares.is_finite().all()
    }

    /// The block's tally.
    pub fn finish(&self) -> Moments {
        let (rows, rest) = (self.count / LANES as u64, self.count as usize % LANES);
        let weight = Lanes::from_fn(|lane| (rows + u64::from(lane < rest)) as f64);
        let lanes = Spread::from_sums(self.origin, weight, self.sum, self.squares);
        let used = self.count.min(LANES as u64) as usize;
        Moments {
            spread: Spread::union((0..used).map(|lane| lanes.lane(lane))),
            nonzero: self.nonzero,
        }
    }

    #[inline(always)]
    fn add(&mut self, deviation: Lanes) {
        self.sum += deviation;
        self.squares += deviation * deviation;
    }

    #[inline(never)]
    fn push_with_care(&mut self, values: Lanes, live: usize) {
        vectorize(formula!(|| {
            if self.count == 0 {
                self.origin = values;
            }
            let is_live = Mask::from_fn(formula!(|lane| lane < live));
            self.nonzero += (is_live & !values.equals(0.0)).count() as u64;
            self.add(is_live.select(values - self.origin, 0.0));
        }));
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

    /// Their mean, if each was 0 or 1.
    pub fn probability(&self) -> Estimate {
        Estimate::from_hits(
            (self.spread.mean * self.spread.weight).round() as u64,
            self.count(),
        )
    }
}

impl Tally for Moments {
    fn merge(&mut self, later: Self) {
        self.spread = self.spread.joined(later.spread);
        self.nonzero += later.nonzero;
    }
}
