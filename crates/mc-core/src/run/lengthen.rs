//! The runner for chains and queues, which a larger budget lengthens.

use super::pace::Pace;
use super::{Outcome, Progress, Run, Tally};
use crate::Error;

/// The number of steps at which a target error is first tested.
const FIRST_TEST: u64 = 1024;

/// A row of chains or queues that advance in lock step, with its own stream.
pub trait Process: Send {
    /// What it has observed.
    type Tally: Tally;
    /// How a step can fail.
    type Error: From<Error> + Send;

    /// How many samples one step takes: the number of chains in the row.
    fn width(&self) -> usize;

    /// Takes `steps` more steps. Two calls must give the same bits as one with their sum.
    ///
    /// # Errors
    /// Whatever stops the process.
    fn advance(&mut self, steps: u64) -> Result<(), Self::Error>;

    /// What it has observed so far.
    fn tally(&self) -> Self::Tally;
}

impl Run<'_> {
    /// Advances all `rows` by the same number of steps, and merges their tallies in order.
    ///
    /// The budget counts steps over all chains, rounded up to the same number for each. With a
    /// target error, `is_accurate` is asked at fixed lengths whether the tally so far will do.
    ///
    /// # Errors
    /// An invalid budget, no chains, or the error of a row that fails.
    pub fn lengthen<P: Process>(
        &self,
        rows: &mut [P],
        is_accurate: impl Fn(&P::Tally) -> bool,
    ) -> Result<Outcome<P::Tally>, P::Error> {
        self.validate()?;
        let chains = rows.iter().map(P::width).sum::<usize>() as u64;
        crate::error::require(chains > 0, "the number of chains", 0.0, "at least 1")?;
        let length = self.cap.div_ceil(chains);
        let (mut pace, mut done) = (Pace::default(), 0);
        loop {
            let test = self.next_test(done, FIRST_TEST, length);
            let steps = pace.units().min(test - done);
            pace.round(steps, rows, |row| row.advance(steps))
                .into_iter()
                .collect::<Result<(), _>>()?;
            done += steps;
            let is_accurate = self.has_target() && done == test && is_accurate(&merged(rows));
            let progress = Progress {
                done: done.saturating_mul(chains),
                cap: length.saturating_mul(chains),
            };
            if let Some(stop) = self.stop_after(progress, is_accurate) {
                return Ok(Outcome {
                    tally: merged(rows),
                    stop,
                });
            }
        }
    }
}

fn merged<P: Process>(rows: &[P]) -> P::Tally {
    let mut tally = rows[0].tally();
    for row in &rows[1..] {
        tally.merge(row.tally());
    }
    tally
}
