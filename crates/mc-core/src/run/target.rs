//! When a run to a target error may stop.

use super::Run;
use crate::Estimate;
use crate::trust::thresholds::PROBATION;

/// The standard error at which to stop.
#[derive(Clone, Copy, Debug)]
pub(super) enum Target {
    Absolute(f64),
    Relative(f64),
}

/// How a run's figures stand against its target: see [`Run::standing`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// One of them is not to be trusted.
    Doubted,
    /// One of them is not yet accurate enough.
    Short,
    /// All can be trusted and meet the target.
    Met,
}

impl From<bool> for Standing {
    fn from(is_met: bool) -> Self {
        if is_met { Self::Met } else { Self::Short }
    }
}

/// Keeps a run from testing again and again until it is lucky: after a doubt, it must double in
/// length without another.
#[derive(Default)]
pub(super) struct Probation {
    ends: u64,
}

impl Probation {
    pub(super) fn allows_stop(&mut self, standing: Standing, done: u64) -> bool {
        if standing == Standing::Doubted {
            self.ends = done.saturating_mul(PROBATION);
        }
        standing == Standing::Met && done >= self.ends
    }
}

impl Run<'_> {
    /// Whether `estimate` can be trusted and meets the target. Never true for a plain count.
    pub fn is_met_by(&self, estimate: &Estimate) -> bool {
        estimate.is_trusted() && self.excess(estimate) <= 1.0
    }

    /// The worst standing of these figures, which is what the runners ask for at each test.
    pub fn standing(&self, figures: impl IntoIterator<Item = Estimate>) -> Standing {
        let standing = |figure: Estimate| match figure.is_trusted() {
            true => self.is_met_by(&figure).into(),
            false => Standing::Doubted,
        };
        // A `Result` that holds an error iterates as no figure.
        (figures.into_iter().map(standing).min()).unwrap_or(Standing::Doubted)
    }

    /// How many samples like those of `estimate` would meet the target: infinity if that is unknown.
    pub(crate) fn samples_to_target(&self, estimate: &Estimate) -> f64 {
        match estimate.is_trusted() {
            true => estimate.samples as f64 * self.excess(estimate).powi(2),
            false => f64::INFINITY,
        }
    }

    /// The error as a multiple of the target.
    fn excess(&self, estimate: &Estimate) -> f64 {
        match self.target {
            Some(Target::Absolute(error)) => estimate.std_error / error,
            Some(Target::Relative(fraction)) => estimate.relative_error() / fraction,
            None => f64::INFINITY,
        }
    }

    /// The same run, for a figure that will be multiplied by `unit` afterwards.
    pub(crate) fn in_units_of(&self, unit: f64) -> Self {
        let target = match self.target {
            Some(Target::Absolute(error)) => Some(Target::Absolute(error / unit)),
            relative => relative,
        };
        Self {
            target,
            ..self.clone()
        }
    }

    /// The first count after `done` at which to test the target: `first`, then four times in
    /// each doubling, up to `last`. Fixed counts keep the result independent of speed and threads.
    pub(super) fn next_test(&self, done: u64, first: u64, last: u64) -> u64 {
        let mut test = if self.has_target() { first } else { last };
        while test <= done && test < last {
            test = test.saturating_add((1 << test.ilog2()) / 4);
        }
        test.min(last)
    }
}
