//! The stages of the default sampler: windows of warm-up, then rounds of sampling.
//!
//! The length of a stage depends only on the draws before it. So a run may stop anywhere, and
//! carry on to the same bits.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use diag::{Draws, Thresholds};
use mc_core::engine::require;
use mc_core::{Progress, Real, Run, Stop};

use super::space::Space;
use super::sweep::Sweep;
use super::warm_up::{WarmUp, common_length};
use super::{Fit, Parameters, Posterior};
use crate::{Coordinates, Error, Result, Sampler};

/// Split R-hat needs about this many draws a chain, even of a well-tuned chain, to fall to 1.01.
const FIRST_ROUND: usize = 400;
/// Past this many draws a chain, every other one is dropped, unless the target ESS needs them.
const MOST_KEPT: usize = 2048;

/// The chains of a model, and how far they have come.
pub(super) struct Course<R: Real, P, F>
where
    Sweep<R, P, F>: crate::Kernel,
{
    pub sampler: Sampler<Sweep<R, P, F>>,
    pub stage: Stage,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Stage {
    pub seed: u64,
    /// `None` once it is over.
    pub warm_up: Option<WarmUp>,
    /// This window's draws, or all since warm-up: a free-scale series for each chain and number.
    series: Vec<Vec<f64>>,
    /// The length of the series at which the stage ends.
    goal: usize,
}

impl<R: Real, P, F> Course<R, P, F>
where
    Vec<R>: Coordinates<R, One = Vec<f64>>,
    P: Parameters + Send,
    F: Fn(P::View<'_, R>) -> R + Send + Sync,
{
    pub fn new(space: Arc<Space<P, F>>, starts: Vec<Vec<f64>>, chains: usize, seed: u64) -> Self {
        let (dimension, warm_up) = (space.axes.names.len(), WarmUp::default());
        let (series, goal) = (
            vec![Vec::<f64>::new(); chains * dimension],
            warm_up.window(dimension, chains),
        );
        let sampler = Sampler::from_starts(Sweep::new(space), starts)
            .with_chains(chains)
            .with_burn_in(0);
        Self {
            sampler,
            stage: Stage {
                seed,
                warm_up: Some(warm_up),
                series,
                goal,
            },
        }
    }

    /// Goes on until the chains converge, the budget ends or the run is cancelled.
    pub fn follow(&mut self, thresholds: Thresholds, run: &Run) -> Result<Fit> {
        require(run.cap() > 0, "the number of sweeps", 0.0, "at least 1")?;
        let (mut spent, mut stop) = (0, None);
        loop {
            let is_due = self.length() == self.stage.goal || stop.is_some();
            if is_due && self.stage.warm_up.is_none() {
                self.check_reach()?;
                let axes = &self.sampler.kernel.space.axes;
                if self.length() >= FIRST_ROUND {
                    (axes.check_resolution(&self.stage.series))
                        .map_err(|cause| self.interrupted(cause))?;
                }
                let posterior = self.posterior(thresholds, Stop::TargetReached)?;
                if posterior.summary.is_converged() {
                    return Ok(Fit::Converged(posterior));
                } else if let Some(stop) = stop {
                    return Ok(Fit::NotConverged(Posterior { stop, ..posterior }));
                }
                self.plan_round(posterior.summary.more_draws_needed(), thresholds);
            } else if let Some(stop) = stop {
                return Ok(Fit::NotConverged(self.posterior(thresholds, stop)?));
            } else if is_due {
                self.end_window()?;
            }
            stop = self.extend(&mut spent, run)?;
        }
    }

    fn length(&self) -> usize {
        self.stage.series[0].len()
    }

    fn dimension(&self) -> usize {
        self.sampler.kernel.directions.nrows()
    }

    fn chains(&self) -> usize {
        self.stage.series.len() / self.dimension()
    }

    /// Draws up to the stage's goal, or as far as the budget goes. Says if the run is over.
    fn extend(&mut self, spent: &mut u64, run: &Run) -> Result<Option<Stop>> {
        let (chains, earlier) = (self.chains() as u64, *spent);
        let sweeps_per_draw = chains * self.sampler.thinning();
        let draws = ((self.stage.goal - self.length()) as u64)
            .min((run.cap() - earlier).div_ceil(sweeps_per_draw));
        let is_cancelled = AtomicBool::new(false);
        let forward = |progress: Progress| {
            let flow = run.report(Progress {
                done: run.cap().min(earlier + progress.done),
                cap: run.cap(),
            });
            is_cancelled.fetch_or(flow == ControlFlow::Break(()), Ordering::Relaxed);
            flow
        };
        match self.sampler.sample(
            &Run::samples(draws * chains)
                .with_seed(self.stage.seed)
                .with_progress(forward),
        ) {
            Ok(sample) => self.append(&sample.draws),
            Err(Error::Cancelled) => {}
            Err(Error::Interrupted { cause, draws }) => {
                self.append(&draws);
                return Err(self.interrupted(*cause));
            }
            Err(cause) => return Err(self.interrupted(cause)),
        }
        *spent += draws * sweeps_per_draw;
        let is_spent = (*spent >= run.cap()).then_some(Stop::CapReached);
        Ok(if is_cancelled.into_inner() {
            Some(Stop::Cancelled)
        } else {
            is_spent
        })
    }

    fn append(&mut self, draws: &Draws) {
        let by_series = draws.view().permuted_axes([0, 2, 1]);
        for (series, more) in self.stage.series.iter_mut().zip(by_series.rows()) {
            series.extend(more);
        }
    }

    /// The error, with the draws since warm-up if there are any.
    fn interrupted(&self, cause: Error) -> Error {
        match self.draws() {
            Ok(draws) if self.stage.warm_up.is_none() => Error::Interrupted {
                cause: Box::new(cause),
                draws: Box::new(draws),
            },
            _ => cause,
        }
    }

    fn draws(&self) -> Result<Draws> {
        if self.length() == 0 {
            return Err(Error::Cancelled);
        }
        self.sampler.kernel.space.axes.draws(&self.stage.series)
    }

    fn posterior(&self, thresholds: Thresholds, stop: Stop) -> Result<Posterior> {
        let draws = self.draws()?;
        let summary = draws.summary_against(thresholds);
        Ok(Posterior {
            draws,
            summary,
            stop,
            is_warm_up: self.stage.warm_up.is_some(),
        })
    }

    fn check_reach(&self) -> Result<()> {
        let axes = &self.sampler.kernel.space.axes;
        axes.check_reach(&self.stage.series)
            .map_err(|cause| self.interrupted(cause))
    }

    /// Learns from a window of warm-up, and begins the next stage.
    fn end_window(&mut self) -> Result<()> {
        // A chain may graze a bound on its way in, but one that runs away does not come back.
        if let Err(runaway @ Error::Improper { .. }) = self.check_reach() {
            return Err(runaway);
        }
        let (dimension, chains) = (self.dimension(), self.chains());
        let Some(warm_up) = &mut self.stage.warm_up else {
            return Ok(());
        };
        let rows = self.sampler.rows.iter();
        let ln_densities = rows.flat_map(|row| row.memory.ln_density.as_slice());
        let lowest = ln_densities.copied().fold(f64::INFINITY, f64::min);
        let lesson = warm_up.learn(
            &self.stage.series,
            lowest,
            &mut self.sampler.kernel.directions,
        );
        self.stage.goal = warm_up.window(dimension, chains);
        self.stage.series.iter_mut().for_each(Vec::clear);

        let rows = self.sampler.rows.iter_mut();
        let mut lengths: Vec<_> = rows.map(|row| &mut row.memory.lengths).collect();
        for (axis, stretch) in lesson.stretch.into_iter().enumerate() {
            let common = lesson
                .is_last
                .then(|| common_length(lengths.iter().map(|lengths| &lengths[axis])));
            for lengths in &mut lengths {
                lengths[axis] = common.map_or(lengths[axis], R::from) / stretch;
            }
        }
        if lesson.is_last {
            self.sampler.kernel.adapts = false;
            (self.stage.warm_up, self.stage.goal) = (None, FIRST_ROUND);
        }
        Ok(())
    }

    /// Sets the goal of the next round of sampling, given how many more draws seem to be needed.
    fn plan_round(&mut self, needed: Option<usize>, thresholds: Thresholds) {
        let length = self.length();
        // Forecasts are noisy, so aim a little beyond them, and look again before going far.
        let more = needed
            .map_or(length, |needed| needed.saturating_add(length / 10))
            .clamp(length / 4, 2 * length);
        let mut goal = length + more;
        if goal > MOST_KEPT.max((8.0 * thresholds.min_ess()) as usize / self.chains()) {
            for series in &mut self.stage.series {
                *series = series
                    .iter()
                    .copied()
                    .skip(1 - length % 2)
                    .step_by(2)
                    .collect();
            }
            self.sampler.thin_from_now(2 * self.sampler.thinning());
            goal /= 2;
        }
        self.stage.goal = goal;
    }
}
