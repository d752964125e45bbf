//! Time averages along simulated paths.

use mc_core::engine::{Process, Series, TimeAverage, vectorize};
use mc_core::{Estimate, LANES, Lanes, Run, Stream, formula};

use super::{Sampler, audited};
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
    /// agree with the solved ones, which costs three solves.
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
        Ok(audited(average, || {
            let law = solve::stationary(&self.graph, class.component, self.tuning)?;
            // It is not defined for a chain with other closed classes.
            let variance = self.asymptotic_variance(values).unwrap_or(0.0);
            let values = Vec::from_iter(class.states().iter().map(|&state| values[state]));
            Ok((dot(&values, &law.values).approximate(), variance))
        }))
    }
}

struct Row<'a> {
    sampler: &'a Sampler<'a>,
    values: &'a [f64],
    states: [usize; LANES],
    stream: Stream,
    average: TimeAverage<Lanes>,
}

impl Process for Row<'_> {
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
