//! Simulating ultimate ruin with a small relative error, however rare it is.
//!
//! Both methods step from one low of the surplus to the next, so neither has a horizon to cut off.

use mc_core::engine::{Accumulator, Block, Moments, require_within, trust, vectorize};
use mc_core::{Estimate, Lanes, Law, Run, Stream, Verdict, formula};

use super::Insurer;
use super::ladder::Ladder;
use crate::{Bounded, Result, RuinMethod};

const MOST_STEPS: f64 = 1e6;
/// The size of the lattice that checks an estimate for a heavy tail.
const CHECK_CELLS: usize = 1 << 13;

impl Insurer {
    /// The chance of ever being ruined, by simulation with no horizon. The budget counts paths.
    ///
    /// Light tails use Siegmund's tilting, and heavy ones Asmussen and Kroese's estimator. The
    /// latter is poor where ruin comes from many moderate claims, as for a Weibull shape near 1,
    /// and its estimate is then marked as not to be trusted.
    ///
    /// ```
    /// use stochproc::{Insurer, Premium, Run, law::Exp};
    ///
    /// let insurer = Insurer::new(1.0, Exp::new(1.0)?, Premium::Rate(1.25))?;
    /// let rare = insurer.simulate_ruin(500.0, &Run::to_relative_error(0.01))?;
    /// assert!(rare.estimate.unwrap().agrees_with(2.976e-44));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// A negative surplus, an invalid budget, or over a million new lows on a path, which takes a
    /// loading below about 1e-4.
    pub fn simulate_ruin(&self, surplus: f64, run: &Run) -> Result<Bounded> {
        match self.plain_ruin(surplus)? {
            Some(known) => Ok(known),
            None if self.amounts().is_heavy_tailed() => self.asmussen_kroese(surplus, run),
            None => self.siegmund(surplus, run),
        }
    }

    /// Tilted by the adjustment coefficient R, the lows never end and ruin is certain. A path that
    /// is ruined with deficit D has the weight exp(−R(u + D)).
    fn siegmund(&self, surplus: f64, run: &Run) -> Result<Bounded> {
        let (amounts, tilt) = (self.amounts(), self.adjustment_coefficient()?);
        let bound = libm::exp(-tilt * surplus);
        if bound == 0.0 {
            return Ok(Bounded::from_formula(0.0));
        }
        // Tilting lengthens the steps, so their plain mean bounds their number.
        require_steps(surplus * 2.0 * amounts.mean() / amounts.mean_square()?)?;
        let ladder = Ladder::new(amounts, tilt, amounts.mean() * (1.0 + self.loading()))?;
        let weight = formula!(|stream: &mut Stream| {
            let mut left = Lanes::splat(surplus);
            while left.ge(0.0).any() {
                left -= left.ge(0.0).select(ladder.draw::<Lanes>(stream), 0.0);
            }
            (left * tilt).exp()
        });
        Ok(probability(
            average(weight, bound, run)?,
            RuinMethod::Siegmund,
        ))
    }

    /// Of N heights, the last is the largest one time in N. Given the others, the chance that it is
    /// so and brings ruin is known.
    fn asmussen_kroese(&self, surplus: f64, run: &Run) -> Result<Bounded> {
        let (amounts, ruin) = (self.amounts(), self.first_ruin().0);
        let fall = libm::log1p(self.loading());
        require_steps(fall.recip())?;
        let ladder = Ladder::new(amounts, 0.0, amounts.mean())?;
        let beyond = |level: f64| amounts.area(level, f64::INFINITY);
        let unit = beyond(surplus).max(1e-140 * amounts.mean());
        let path = |stream: &mut Stream| {
            let others = (stream.exponential::<f64>() / fall) as u64;
            let (mut sum, mut largest) = (0.0, 0.0);
            for _ in 0..others {
                let height: f64 = ladder.draw(stream);
                (sum, largest) = (sum + height, height.max(largest));
            }
            (others + 1) as f64 * beyond(largest.max(surplus - sum)) / unit
        };
        let row = |stream: &mut Stream| Lanes::from_fn(|_| path(stream));
        let mut estimate = average(row, ruin * unit / amounts.mean(), run)?;
        // The paths that matter may never have been seen, which the paths themselves cannot show.
        let bounds = self.ruin_bounds(surplus, estimate.relative_error(), CHECK_CELLS);
        let nearest = estimate.value.max(bounds.lower).min(bounds.upper);
        if !estimate.agrees_with(nearest) {
            estimate = estimate.doubted(Verdict::Unconfirmed);
        }
        Ok(probability(estimate, RuinMethod::AsmussenKroese))
    }
}

fn require_steps(steps: f64) -> Result<()> {
    Ok(require_within(
        "the number of new lows on a path",
        steps,
        MOST_STEPS,
    )?)
}

fn probability(mut estimate: Estimate, method: RuinMethod) -> Bounded {
    let (low, high) = estimate.interval;
    estimate.interval = (low.clamp(0.0, 1.0), high.min(1.0));
    estimate.value = estimate.value.min(1.0);
    Bounded::simulated(estimate, method)
}

/// The mean of `row`, times `unit`. The squares of the products themselves could underflow.
fn average(row: impl Fn(&mut Stream) -> Lanes + Sync, unit: f64, run: &Run) -> Result<Estimate> {
    let simulate = |block: &mut Block| {
        let mut values = Accumulator::default();
        vectorize(formula!(|| {
            for live in block.rows() {
                values.push(row(&mut block.stream), live);
            }
        }));
        Result::<_>::Ok(values.finish())
    };
    let estimate = |moments: &Moments| {
        let mean = moments.mean()?;
        // If k equal values made up the whole sum, the relative error would be 1/√k.
        let hits = trust::hits((mean.relative_error() * mean.relative_error()).recip());
        Result::<_>::Ok(mean.checked(hits).scaled(unit))
    };
    let judge = |moments: &Moments| run.standing(estimate(moments));
    let outcome = run.blocks(simulate, judge)?;
    Ok(estimate(&outcome.tally)?.with_stop(outcome.stop))
}
