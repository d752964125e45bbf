//! Time averages along simulated paths.

use mc_core::engine::{Lockstep, Series, TimeAverage, WarmUp, trust, vectorize};
use mc_core::{Estimate, LANES, Lanes, Run, Stop, Stream, Verdict, formula};

use super::Sampler;
use super::audit::{audited, extremes, scattered, traps};
use crate::long_run::stationary::only;
use crate::number::{Number, dot};
use crate::{Chain, Error, Result, Start, solve};

/// How many rows of paths share the budget.
const ROWS: u64 = 2;

impl Chain {
    /// The long-run average of `values[state]`, from 64 paths that share the budget of steps.
    ///
    /// The error bar allows for autocorrelation, and the warm-up that the paths show is left out. Paths
    /// cannot show states that none has found, so the estimate is trusted only if it and its error also
    /// agree with the solved ones. A chain that is too large for that is scouted instead: further paths
    /// from its slowest states and from random ones must reach the same average.
    ///
    /// ```
    /// use markov::{Chain, Run};
    ///
    /// let weather = Chain::from_rows([[0.9, 0.1], [0.5, 0.5]])?;
    /// let wet = weather.simulate_average(&[0.0, 1.0], 0, &Run::to_relative_error(0.01))?;
    /// assert!(wet.agrees_with(1.0 / 6.0));
    /// # Ok::<(), markov::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is not one finite value for each state, or `start` or the budget is invalid.
    /// [`Error::SeveralClosedClasses`] if `start` leads to more than one, since the long-run average
    /// then depends on the path.
    pub fn simulate_average(
        &self,
        values: &[f64],
        start: impl Start<f64>,
        run: &Run,
    ) -> Result<Estimate> {
        self.states
            .require_finite("the function to average", values)?;
        let start = start.law_over(&self.states)?;
        let starts: Vec<bool> = start.iter().map(|&probability| probability > 0.0).collect();
        let reached = self.graph.reach(&starts, |_| true);
        let class = only(
            self.closed_classes()
                .filter(|class| reached[class.states()[0]]),
        )?;
        let sampler = Sampler::new(self, &start)?;
        let row = |index| {
            let mut stream = Stream::new(run.seed(), index);
            Row {
                sampler: &sampler,
                values,
                states: std::array::from_fn(|_| sampler.first(&mut stream)),
                stream,
                average: TimeAverage::default(),
            }
        };
        let estimate = |series: &Series| series.mean(series.warm_up());
        let judge = |series: &Series| run.standing(estimate(series));
        let outcome = run.lengthen(&mut Vec::from_iter((0..ROWS).map(row)), judge)?;
        let average = estimate(&outcome.tally)?.with_stop(outcome.stop);
        let solve = || {
            let law = solve::stationary(&self.graph, class.component, self.tuning)?;
            // It is not defined for a chain with other closed classes.
            let variance = self.asymptotic_variance(values).unwrap_or(0.0);
            let values = Vec::from_iter(class.states().iter().map(|&state| values[state]));
            Ok((dot(&values, &law.values).approximate(), variance))
        };
        let scout = || sampler.scouted(average, values, class.states(), run);
        audited(self, average, &solve, &scout)
    }
}

impl Sampler<'_> {
    /// Doubts an `average` unless rows of paths from all over the closed `class` come to agree.
    fn scouted(
        &self,
        average: Estimate,
        values: &[f64],
        class: &[usize],
        run: &Run,
    ) -> Result<Estimate> {
        let stream = &mut Stream::new(run.seed(), ROWS);
        let slow = [
            extremes(self.graph, class, &mut |state| values[state]),
            traps(self.graph, class, stream),
        ];
        let slow = slow.as_flattened().iter().map(|&state| [state; LANES]);
        let row = |(states, index)| Row {
            sampler: self,
            values,
            states,
            stream: Stream::new(run.seed(), index),
            average: TimeAverage::default(),
        };
        let starts = slow.chain([scattered(class, stream)]);
        let mut rows = Vec::from_iter(starts.zip(ROWS + 1..).map(row));
        // Each runs for as long as the paths did, and the later half counts.
        let half = run
            .unshared()
            .with_cap((average.samples * rows.len() as u64).div_ceil(2 * ROWS));
        for _ in 0..2 {
            rows.iter_mut()
                .for_each(|row| row.average = TimeAverage::default());
            if half.lengthen(&mut rows, |_| false)?.stop == Stop::Cancelled {
                return Ok(average.doubted(Verdict::Unconfirmed));
            }
        }
        let std_error = average.std_error * (1.0 + 2.0 * ROWS as f64).sqrt();
        for row in &rows {
            let departure =
                (row.tally().mean(WarmUp::NONE)?.value - average.value).abs() / std_error;
            if !trust::drift(departure).has_passed() {
                return Ok(average.doubted(Verdict::UnseenMass));
            }
        }
        Ok(average)
    }
}

struct Row<'a> {
    sampler: &'a Sampler<'a>,
    values: &'a [f64],
    states: [usize; LANES],
    stream: Stream,
    average: TimeAverage<Lanes>,
}

impl Lockstep for Row<'_> {
    type Tally = Series;
    type Error = Error;

    fn width(&self) -> usize {
        LANES
    }

    fn advance(&mut self, steps: u64) -> Result<()> {
        vectorize(formula!(|| {
            for _ in 0..steps {
                for state in &mut self.states {
                    *state = self.sampler.next(*state, &mut self.stream);
                }
                let values = Lanes::from_fn(formula!(|lane| self.values[self.states[lane]]));
                self.average.push(values);
            }
        }));
        Ok(())
    }

    fn tally(&self) -> Series {
        self.average.series(LANES)
    }
}
