//! The error bar of an average along chains, allowing for autocorrelation and warm-up.

use std::ops::Range;

use super::spread::Spread;
use super::{Estimate, Verdict};
use crate::run::{Tally, flat_fields};
use crate::{Error, Result};

/// The error comes from the scatter of at least this many stretches: whole chains if there are
/// enough of them, and otherwise long pieces of each.
const STRETCHES: usize = 32;
/// Each stretch must be worth this many independent samples, which is an R-hat of about 1.025.
const SAMPLES_PER_STRETCH: f64 = 20.0;
/// A leading batch this many standard errors from the later half is taken for warm-up.
const WARM_UP_ERRORS: f64 = 3.0;
/// A start can bias the mean and yet be too faint to see in any one batch, so the warm-up is at
/// least this many autocorrelation times.
const WARM_UP_TIMES: f64 = 2.0;
/// What is left after warm-up is drifting if its start is this many standard errors off.
const DRIFT_ERRORS: f64 = 5.0;

/// One figure along several chains of the same length, in batches.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    chains: Vec<Vec<Spread>>,
    steps: u64,
}

/// How much of the start of each chain to leave out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct WarmUp {
    batches: usize,
}

impl WarmUp {
    /// Nothing, for chains that have had their burn-in.
    pub const NONE: Self = Self { batches: 0 };
}

impl Series {
    pub(super) fn new(chains: Vec<Vec<Spread>>, steps: u64) -> Self {
        Self { chains, steps }
    }

    /// The warm-up that the data show: twice the leading batches that stand out from the later
    /// half, at least one batch and two autocorrelation times, and at most half. Figures that
    /// belong together should share the largest of their warm-ups.
    pub fn warm_up(&self) -> WarmUp {
        let half = self.batches() / 2;
        let outlying =
            (0..half).take_while(|&batch| self.departure(batch..batch + 1) > WARM_UP_ERRORS);
        let memory = (WARM_UP_TIMES * self.autocorrelation_time()).ceil() as usize;
        WarmUp {
            batches: (2 * outlying.count()).max(memory).max(1).min(half),
        }
    }

    /// In batches, judged by the later half. It is NaN if nothing varies there.
    fn autocorrelation_time(&self) -> f64 {
        let batches = self.batches() / 2..self.batches();
        let count = (batches.len() * self.chains.len()) as f64;
        let stretches = self.stretches(batches);
        let later = Spread::union(stretches.iter().copied());
        count * variance_of_mean(&stretches, later) * later.weight / later.squares
    }

    /// The average over all chains after the warm-up.
    ///
    /// # Errors
    /// [`Error::Overflow`] unless the mean and the variance are finite.
    pub fn mean(&self, warm_up: WarmUp) -> Result<Estimate> {
        let (start, end) = (warm_up.batches.min(self.batches() / 2), self.batches());
        let stretches = self.stretches(start..end);
        let all = Spread::union(stretches.iter().copied());
        if !(all.mean.is_finite() && all.squares.is_finite()) {
            return Err(Error::Overflow);
        }
        let samples = self.steps * self.chains.len() as u64;
        let variance = variance_of_mean(&stretches, all);
        let freedom = stretches
            .iter()
            .filter(|stretch| stretch.weight > 0.0)
            .count()
            .saturating_sub(1);
        let mut estimate =
            Estimate::from_std_error(all.mean, variance.sqrt(), freedom as u64, samples);
        if variance > 0.0 {
            estimate.effective_samples = all.squares / all.weight / variance;
        }
        let first_eighth = start..start + (end - start).div_ceil(8);
        if self
            .departure(start..start + 1)
            .max(self.departure(first_eighth))
            > DRIFT_ERRORS
        {
            estimate = estimate.doubted(Verdict::Drifting);
        }
        if estimate.effective_samples < SAMPLES_PER_STRETCH * stretches.len().max(STRETCHES) as f64
        {
            estimate = estimate.doubted(Verdict::ChainsDisagree);
        }
        let kept = self.chains.iter().flat_map(|chain| &chain[start..]);
        let varying = kept.clone().filter(|batch| batch.squares > 0.0).count();
        let about_mean =
            |batch: &Spread| batch.squares + batch.weight * (batch.mean - all.mean).powi(2);
        let tails = super::tail_verdict(&kept.map(about_mean).collect::<Vec<_>>());
        Ok(estimate.resting_on(varying as u64).doubted(tails))
    }

    /// As [`mean`](Self::mean), for a figure that is 0 or 1.
    ///
    /// If the event always or never came about, nothing shows how fast the chains forget, so the
    /// bound counts each chain as one trial.
    ///
    /// # Errors
    /// As [`mean`](Self::mean).
    pub fn probability(&self, warm_up: WarmUp) -> Result<Estimate> {
        let mean = self.mean(warm_up)?;
        if mean.value <= 0.0 || mean.value >= 1.0 {
            let trials = self.chains.len() as u64;
            let hits = if mean.value <= 0.0 { 0 } else { trials };
            return Ok(Estimate {
                samples: mean.samples,
                ..Estimate::from_hits(hits, trials)
            });
        }
        Ok(Estimate {
            interval: (mean.interval.0.max(0.0), mean.interval.1.min(1.0)),
            ..mean
        })
    }

    fn batches(&self) -> usize {
        self.chains.first().map_or(0, Vec::len)
    }

    /// Cuts these batches of every chain into nearly independent stretches.
    fn stretches(&self, batches: Range<usize>) -> Vec<Spread> {
        let pieces = STRETCHES
            .div_ceil(self.chains.len().max(1))
            .min(batches.len());
        let cut = |piece: usize| batches.start + piece * batches.len() / pieces;
        let stretches = self.chains.iter().flat_map(|chain| {
            (0..pieces)
                .map(move |piece| Spread::union(chain[cut(piece)..cut(piece + 1)].iter().copied()))
        });
        stretches.collect()
    }

    /// By how many standard errors these early batches differ from the later half of the run.
    fn departure(&self, early: Range<usize>) -> f64 {
        let stretches = self.stretches(self.batches() / 2..self.batches());
        let later = Spread::union(stretches.iter().copied());
        let early = self
            .chains
            .iter()
            .flat_map(|chain| chain.get(early.clone()))
            .flatten();
        let early = Spread::union(early.copied());
        let variance = variance_of_mean(&stretches, later) * (1.0 + later.weight / early.weight);
        (early.mean - later.mean).abs() / variance.sqrt()
    }
}

/// The variance of the weighted mean of independent stretches, whose union is `all`.
fn variance_of_mean(stretches: &[Spread], all: Spread) -> f64 {
    let count = stretches.len() as f64;
    let pulls = stretches
        .iter()
        .map(|part| part.weight / all.weight * (part.mean - all.mean));
    pulls.map(|pull| pull * pull).sum::<f64>() * count / (count - 1.0)
}

flat_fields!(Series { chains, steps });

impl Tally for Series {
    fn merge(&mut self, mut later: Self) {
        self.chains.append(&mut later.chains);
    }
}
