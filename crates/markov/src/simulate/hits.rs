//! Hitting probabilities and times from independent paths, each run to its end.

use mc_core::engine::trust::thresholds::{HITS, MISSED_EVENTS};
use mc_core::engine::{Accumulator, Block, Moments, require_within};
use mc_core::{Estimate, LANES, Lanes, Run, Stream, Verdict};

use super::Sampler;
use super::audit::{audited, scattered, traps};
use crate::{DiscreteTime, Error, Hitting, Result, Start, StateKey};

/// A run fails after this many steps in which no path ends.
const MAX_IDLE_STEPS: f64 = 1e9;

impl Hitting<'_, DiscreteTime> {
    /// [`probability_before`](Self::probability_before), from `run`'s number of paths. With nothing
    /// to `avoid`, it is the probability of ever hitting.
    ///
    /// ```
    /// use markov::{Chain, Run};
    ///
    /// let die = Chain::from_rows([[0.25; 4]; 4])?;
    /// let race = die.hitting([1])?.simulate_probability_before([2, 3], 0, &Run::samples(10_000))?;
    /// assert!(race.agrees_with(1.0 / 3.0));
    /// # Ok::<(), markov::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `avoid`, `start` or the budget is invalid, and [`TooLarge`](mc_core::Error::TooLarge) if a billion steps end
    /// no path.
    pub fn simulate_probability_before<S: StateKey>(
        &self,
        avoid: impl IntoIterator<Item = S>,
        start: impl Start<f64>,
        run: &Run,
    ) -> Result<Estimate> {
        let (doomed, _) = self.risks(avoid)?;
        let ends: Vec<bool> = doomed
            .iter()
            .zip(&self.target)
            .map(|(d, t)| d | t)
            .collect();
        let sampler = Sampler::from_start(self.process, start)?;
        let observe = |state: usize, _| f64::from(u8::from(self.target[state]));
        sampler.average_at_end(&ends, observe, |hits| Ok(hits.probability()), run)
    }

    /// [`mean_time`](Self::mean_time), from `run`'s number of paths.
    ///
    /// A long detour that no path took may make up most of the mean, so the estimate is trusted only
    /// if it and its error also agree with the solved ones. On a chain that is too large for that, the
    /// error bar allows for a detour as long as those from its slowest states.
    ///
    /// # Errors
    /// [`Error::UncertainHit`] if the mean is infinite, and otherwise as for
    /// [`simulate_probability_before`](Self::simulate_probability_before).
    pub fn simulate_mean_time(&self, start: impl Start<f64>, run: &Run) -> Result<Estimate> {
        let start = start.law_over(&self.process.states)?;
        let (_, at_risk) = self.risks::<usize>([])?;
        if let Some(state) = (0..start.len()).find(|&state| at_risk[state] && start[state] > 0.0) {
            let state = self.process.label(state);
            return Err(Error::UncertainHit { state });
        }
        let sampler = Sampler::new(self.process, &start)?;
        let mean = sampler.average_at_end(&self.target, |_, time| time, Moments::mean, run)?;
        let solve = || {
            let (times, variances) = (self.mean_time()?, self.time_variance()?);
            let mean = times.average(&start[..])?;
            let starts = (0..start.len()).filter(|&state| start[state] > 0.0);
            let spread =
                |state: usize| start[state] * (variances[state] + (times[state] - mean).powi(2));
            Ok((mean, starts.map(spread).sum()))
        };
        let scout = || Ok(sampler.scouted_time(mean, &start, &self.target, run.seed()));
        audited(self.process, mean, &solve, &scout)
    }
}

impl Sampler<'_> {
    /// A `mean` time to the `ends`, allowing for a detour that none of its paths took: one as long
    /// as the longest path from all over the states that `start` leads to.
    fn scouted_time(&self, mean: Estimate, start: &[f64], ends: &[bool], seed: u64) -> Estimate {
        let starts = Vec::from_iter(start.iter().map(|&probability| probability > 0.0));
        let reached = self.graph.reach(&starts, |state| !ends[state]);
        let states =
            Vec::from_iter((0..ends.len()).filter(|&state| reached[state] && !ends[state]));
        let (stream, chance) = (
            &mut Stream::new(seed, u64::MAX),
            MISSED_EVENTS / mean.samples as f64,
        );
        let mut live = Vec::from(scattered(&states, stream));
        live.extend(traps(self.graph, &states, stream));
        // Past this, the mean would be as uncertain as if it rested on too few paths.
        let (mut unseen, most) = (0.0, 2.0 * mean.value / HITS.sqrt());
        while !live.is_empty() {
            if unseen > most {
                return mean.doubted(Verdict::UnseenMass);
            }
            live.iter_mut()
                .for_each(|state| *state = self.next(*state, stream));
            live.retain(|&state| !ends[state]);
            unseen += chance;
        }
        mean.with_unseen(unseen)
    }

    /// The average of `observe(state, time)` where each path first meets one of the `ends`.
    fn average_at_end(
        &self,
        ends: &[bool],
        observe: impl Fn(usize, f64) -> f64 + Sync,
        estimate: impl Fn(&Moments) -> mc_core::Result<Estimate>,
        run: &Run,
    ) -> Result<Estimate> {
        let simulate = |block: &mut Block| {
            let (count, stream) = (block.samples, &mut block.stream);
            let mut live: Vec<usize> = (0..count).map(|_| self.first(stream)).collect();
            let mut observed = vec![0.0; count.next_multiple_of(LANES)];
            let (mut ended, mut time, mut idle) = (0, 0.0, 0.0);
            while !live.is_empty() {
                // Every path is written to both lists, and one keeps it: a branch would be mispredicted.
                let mut kept = 0;
                for path in 0..live.len() {
                    let state = live[path];
                    (observed[ended], live[kept]) = (observe(state, time), state);
                    ended += usize::from(ends[state]);
                    kept += usize::from(!ends[state]);
                }
                idle = if kept < live.len() {
                    0.0
                } else {
                    idle + kept as f64
                };
                require_within(
                    "the number of steps in which no path ends",
                    idle,
                    MAX_IDLE_STEPS,
                )?;
                live.truncate(kept);
                live.iter_mut()
                    .for_each(|state| *state = self.next(*state, stream));
                time += 1.0;
            }
            let mut tally = Accumulator::default();
            for (row, live) in observed.chunks(LANES).zip(block.rows()) {
                tally.push(Lanes::from_fn(|lane| row[lane]), live);
            }
            Ok::<_, Error>(tally.finish())
        };
        let judge = |tally: &Moments| run.standing(estimate(tally));
        let outcome = run.blocks(simulate, judge)?;
        Ok(estimate(&outcome.tally)?.with_stop(outcome.stop))
    }
}
