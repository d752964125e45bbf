//! Deciding by the clock how much to do between progress reports, and whether to use threads.
//! Neither choice can change a result.

use std::time::Instant;

use crate::engine::Threads;

/// How long a round between two progress reports should take.
pub(super) const ROUND_SECONDS: f64 = 0.05;
/// Less work than this is done sooner than a thread pool wakes.
const PARALLEL_SECONDS: f64 = 100e-6;

/// The measured cost of one unit of work.
#[derive(Default)]
pub(super) struct Pace {
    seconds_per_unit: Option<f64>,
    last_round: u64,
}

impl Pace {
    /// How many units the next round should hold, at least 1.
    pub(super) fn units(&self) -> u64 {
        // Growth is limited because a short round is timed badly.
        let fitting = self
            .seconds_per_unit
            .map_or(1, |seconds| (ROUND_SECONDS / seconds) as u64);
        fitting.min(self.last_round.saturating_mul(256)).max(1)
    }

    /// As [`units`](Self::units), where each unit is a task: slow ones still occupy every thread.
    pub(super) fn tasks(&self) -> u64 {
        match self.seconds_per_unit {
            Some(seconds) if seconds > PARALLEL_SECONDS => {
                self.units().next_multiple_of(Threads::Pool.count() as u64)
            }
            _ => self.units(),
        }
    }

    /// Does a round of `units` units, spread over `tasks`, and returns their results in order.
    pub(super) fn round<T: Send, U: Send>(
        &mut self,
        units: u64,
        tasks: &mut [T],
        work: impl Fn(&mut T) -> U + Sync + Send,
    ) -> Vec<U> {
        let expected = self.seconds_per_unit.unwrap_or(0.0) * units as f64;
        let start = Instant::now();
        let is_worth_it = expected > PARALLEL_SECONDS && Threads::Pool.count() > 1;
        let results = Threads::pool_if(is_worth_it).map(tasks, work);
        self.seconds_per_unit = Some(start.elapsed().as_secs_f64() / units as f64);
        self.last_round = units;
        results
    }
}
