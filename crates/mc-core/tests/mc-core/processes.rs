//! Averages along chains, on an autoregression whose every figure is known.

use approx::assert_relative_eq;
use mc_core::engine::{Lockstep, Series, TimeAverage, vectorize};
use mc_core::{Error, Estimate, LANES, Lanes, Result, Run, Stop, Stream, formula};

use crate::judge::{assert_agrees, is_honest};

/// A row of chains whose stationary law is standard normal.
struct Autoregression {
    correlation: f64,
    state: Lanes,
    stream: Stream,
    average: TimeAverage<Lanes>,
}

impl Lockstep for Autoregression {
    type Tally = Series;
    type Error = Error;

    fn width(&self) -> usize {
        LANES
    }

    fn advance(&mut self, steps: u64) -> Result<()> {
        let noise = (1.0 - self.correlation * self.correlation).sqrt();
        vectorize(formula!(|| for _ in 0..steps {
            self.state = self.correlation * self.state + noise * self.stream.normal::<Lanes>();
            self.average.push(self.state);
        }));
        Ok(())
    }

    fn tally(&self) -> Series {
        self.average.series(LANES)
    }
}

pub(crate) fn autoregression(
    correlation: f64,
    start: f64,
    rows: u64,
    run: &Run,
) -> Result<Estimate> {
    let row = |index| Autoregression {
        correlation,
        state: Lanes::splat(start),
        stream: Stream::new(run.seed(), index),
        average: TimeAverage::default(),
    };
    let mean = |series: &Series| series.mean(series.warm_up());
    let judge = |series: &Series| run.standing(mean(series));
    let outcome = run.lengthen(&mut Vec::from_iter((0..rows).map(row)), judge)?;
    Ok(mean(&outcome.tally)?.with_stop(outcome.stop))
}

#[test]
fn intervals_cover_from_a_start_far_away() {
    for run in [Run::samples(128_000), Run::to_absolute_error(0.012)] {
        let estimate = |seed| autoregression(0.9, 1000.0, 2, &run.clone().with_seed(seed)).unwrap();
        assert!(is_honest(0.0, estimate));
    }
}

#[test]
fn a_long_run_has_no_bias_and_the_right_effective_size() {
    let mean = autoregression(0.9, 1000.0, 16, &Run::samples(12_800_000)).unwrap();
    assert_agrees(mean, 0.0);
    // Five standard errors of a variance over 512 chains.
    assert_relative_eq!(mean.effective_samples, 12.8e6 / 19.0, max_relative = 0.32);
}

#[test]
fn chains_that_have_not_arrived_or_mixed_are_not_trusted() {
    for start in [0.0, 1000.0] {
        let run = Run::to_absolute_error(1.0).with_cap(128_000);
        let mean = autoregression(0.999, start, 2, &run).unwrap();
        assert!(
            !mean.is_trusted() && mean.stop == Stop::CapReached,
            "{mean}"
        );
    }
}
