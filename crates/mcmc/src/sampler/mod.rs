//! Running many chains of one kernel.

#[cfg(feature = "serde")]
pub(crate) mod checkpoint;
mod record;
pub(crate) mod row;

use diag::Draws;
use diag::ndarray::{Array3, Axis, Slice};
use mc_core::engine::{Series, WarmUp, allocate, require, require_length, require_some};
use mc_core::{Estimate, Observation, Real, Run, Stop, Stream, formula};
pub(crate) use record::finite;
use record::{Averager, Keeper, Recorder};
use row::{Row, RowOf, Running};

use crate::{Coordinates, Error, Kernel, Result, State};

const DEFAULT_BURN_IN: u64 = 1000;
const MOST_CHAINS: usize = 1 << 16;

/// One chain's state, for the kernel `K`.
pub(crate) type One<K> = <<K as Kernel>::State as State<<K as Kernel>::Real>>::One;
/// What a closure sees of the state of the kernel `K`.
pub(crate) type View<'a, K> = <<K as Kernel>::State as State<<K as Kernel>::Real>>::View<'a>;

/// Chains of one kernel, which each run continues from where the last one stopped.
///
/// A run's samples are recorded states over all chains, rounded up to the same number for each.
/// Burn-in and thinning come on top. The first run's seed serves for all later ones.
///
/// ```
/// use mcmc::{Metropolis, REAL, RandomWalk, Run, Sampler, Target, formula};
///
/// let target = Target::new([REAL; 2], formula!(|[x, y]| -0.5 * (x * x + (y - x).square())))?;
/// let kernel = Metropolis::new(target, RandomWalk::normal([1.5, 2.0])?);
/// let mut sampler = Sampler::new(kernel, [10.0, 10.0]).with_burn_in(500);
///
/// let [xy, yy] = sampler.estimate(|[x, y]| [x * y, y * y], &Run::to_relative_error(0.01))?;
/// assert!(xy.agrees_with(1.0) && yy.agrees_with(2.0));
///
/// let sample = sampler.sample(&Run::samples(256_000))?;
/// assert!(sample.draws.with_names(["x", "y"])?.summary().is_converged());
/// println!("accepted {}", sampler.acceptance()[0]);
/// # Ok::<(), mcmc::Error>(())
/// ```
pub struct Sampler<K: Kernel> {
    pub(crate) kernel: K,
    starts: Vec<One<K>>,
    chains: usize,
    burn_in: Option<u64>,
    thinning: u64,
    /// Empty until the first run.
    pub(crate) rows: Vec<RowOf<K>>,
    acceptance: Vec<Estimate>,
    /// After an error the rows are out of step, and cannot go on.
    failure: Option<Error>,
}

/// The draws of one run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sample {
    /// The draws, as chain × draw × figure.
    pub draws: Draws,
    /// Why the run ended.
    pub stop: Stop,
}

impl<K: Kernel> Sampler<K> {
    /// Chains that all begin at `start`: 64 of them on lanes, or 8 plain ones.
    pub fn new(kernel: K, start: One<K>) -> Self {
        Self::from_starts(kernel, [start]).with_chains(if K::Real::WIDTH == 1 { 8 } else { 64 })
    }

    /// One chain for each start. Starts that are far apart let the diagnostics see more.
    pub fn from_starts(kernel: K, starts: impl IntoIterator<Item = One<K>>) -> Self {
        let starts: Vec<_> = starts.into_iter().take(MOST_CHAINS + 1).collect();
        let (rows, acceptance) = (Vec::new(), Vec::new());
        Self {
            kernel,
            chains: starts.len(),
            starts,
            burn_in: None,
            thinning: 1,
            rows,
            acceptance,
            failure: None,
        }
    }

    /// Sets the number of chains, at most 65,536, which take the starts in turn. On lanes, each
    /// 32 chains occupy one thread. Like the other settings, this begins the chains afresh.
    #[must_use]
    pub fn with_chains(self, chains: usize) -> Self {
        Self {
            chains,
            ..self.afresh()
        }
    }

    /// Drops exactly this many steps from the start of each chain.
    ///
    /// Without this, 1000 are dropped, and an estimate also leaves out whatever further warm-up
    /// the chains show.
    #[must_use]
    pub fn with_burn_in(self, steps: u64) -> Self {
        Self {
            burn_in: Some(steps),
            ..self.afresh()
        }
    }

    /// Records one state in every `steps`.
    #[must_use]
    pub fn with_thinning(self, steps: u64) -> Self {
        Self {
            thinning: steps,
            ..self.afresh()
        }
    }

    /// The mean of `function`, or the probability of an event, over this run. Memory is constant.
    ///
    /// # Errors
    /// An invalid setting, budget or start; an error of the kernel; a value that is not finite.
    pub fn estimate<O: Observation<K::Real>>(
        &mut self,
        function: impl Fn(View<K>) -> O + Sync,
        run: &Run,
    ) -> Result<O::Estimates> {
        self.forget_averages();
        self.refine(function, run)
    }

    /// Adds a run to the last [`estimate`](Self::estimate), which must have been of the same
    /// function. The result has the same bits as one run of the combined length.
    ///
    /// # Errors
    /// As [`estimate`](Self::estimate).
    pub fn refine<O: Observation<K::Real>>(
        &mut self,
        function: impl Fn(View<K>) -> O + Sync,
        run: &Run,
    ) -> Result<O::Estimates> {
        self.prepare(run)?;
        for row in &mut self.rows {
            if row.averages.is_empty() {
                row.averages.resize_with(O::COUNT, Default::default);
            }
            require_length("the function's result", O::COUNT, row.averages.len())?;
        }
        let finds_warm_up = self.burn_in.is_none();
        let estimates = |figures: &[Series]| {
            let warm_up = figures
                .iter()
                .filter(|_| finds_warm_up)
                .map(Series::warm_up)
                .max()
                .unwrap_or_default();
            let estimate = if O::IS_EVENT {
                Series::probability
            } else {
                Series::mean
            };
            figures
                .iter()
                .map(|figure| estimate(figure, warm_up))
                .collect::<Result<Vec<_>, _>>()
        };
        let is_accurate = |figures: &[Series]| {
            estimates(figures).is_ok_and(|all| all.iter().all(|one| run.is_met_by(one)))
        };
        let recorders = self.rows.iter().map(|_| Averager(&function)).collect();
        let (figures, stop) = self.advance(recorders, is_accurate, run).0?;
        Ok(O::arrange(
            &estimates(&figures)?
                .iter()
                .map(|one| one.with_stop(stop))
                .collect::<Vec<_>>(),
        ))
    }

    /// Keeps this run's states.
    ///
    /// # Errors
    /// As [`estimate`](Self::estimate); a budget that is not a count, or more than 2³¹ numbers.
    /// If draws had been made, the error is [`Error::Interrupted`] and holds them.
    pub fn sample(&mut self, run: &Run) -> Result<Sample>
    where
        K::State: Coordinates<K::Real>,
    {
        self.prepare(run)?;
        let dimension = self.rows[0].state.coordinates().len();
        for row in &self.rows {
            require_length("a start", row.state.coordinates().len(), dimension)?;
        }
        let observe = formula!(|state: &K::State, figures: &mut [K::Real]| {
            for (figure, &coordinate) in figures.iter_mut().zip(state.coordinates()) {
                *figure = coordinate;
            }
        });
        self.keep(dimension, observe, run)
    }

    /// Keeps figures of this run's states, which may be of any type.
    ///
    /// # Errors
    /// As [`sample`](Self::sample).
    pub fn sample_with<O: Observation<K::Real>>(
        &mut self,
        function: impl Fn(View<K>) -> O + Sync,
        run: &Run,
    ) -> Result<Sample> {
        self.prepare(run)?;
        let observe = formula!(|state: &K::State, figures: &mut [K::Real]| {
            let observation = function(state.view());
            for (index, figure) in figures[..O::COUNT].iter_mut().enumerate() {
                *figure = observation.figure(index);
            }
        });
        self.keep(O::COUNT, observe, run)
    }

    /// The share of proposals accepted since burn-in, for each Metropolis kernel in order.
    pub fn acceptance(&self) -> &[Estimate] {
        &self.acceptance
    }

    /// Where each chain stands, once a run has begun.
    pub fn states(&self) -> Vec<One<K>> {
        let rows = self.rows.iter();
        rows.flat_map(|row| (0..row.live).map(|lane| row.state.chain(lane)))
            .collect()
    }

    /// Changes the thinning of running chains, just after a recorded step.
    pub(crate) fn thin_from_now(&mut self, steps: u64) {
        self.thinning = steps;
        self.rows.iter_mut().for_each(|row| row.wait = steps);
    }

    pub(crate) fn thinning(&self) -> u64 {
        self.thinning
    }

    fn afresh(self) -> Self {
        Self {
            rows: Vec::new(),
            acceptance: Vec::new(),
            failure: None,
            ..self
        }
    }

    fn burn_in(&self) -> u64 {
        self.burn_in.unwrap_or(DEFAULT_BURN_IN)
    }

    fn forget_averages(&mut self) {
        self.rows.iter_mut().for_each(|row| row.averages.clear());
    }

    /// Checks that a run can be made, and starts the chains if it is the first.
    fn prepare(&mut self, run: &Run) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)?;
        require(run.cap() > 0, "the number of samples", 0.0, "at least 1")?;
        if !self.rows.is_empty() {
            return Ok(());
        }
        require_some("starts", self.starts.len())?;
        let chains = self.chains;
        require(
            (1..=MOST_CHAINS).contains(&chains),
            "the number of chains",
            chains as f64,
            "from 1 to 65536",
        )?;
        require(self.thinning > 0, "the thinning", 0.0, "at least 1")?;
        let row = |(index, first): (usize, usize)| {
            let starts = (first..chains.min(first + K::Real::WIDTH))
                .map(|chain| self.starts[chain % self.starts.len()].clone());
            let wait = self.burn_in().saturating_add(self.thinning);
            Row::new(
                &self.kernel,
                &starts.collect::<Vec<_>>(),
                Stream::new(run.seed(), index as u64),
                wait,
            )
        };
        self.rows = (0..chains)
            .step_by(K::Real::WIDTH)
            .enumerate()
            .map(row)
            .collect::<Result<_>>()?;
        Ok(())
    }

    /// Makes a run, with one recorder for each row, and gives the recorders back.
    fn advance<Rec: Recorder<K::Real, K::State>>(
        &mut self,
        recorders: Vec<Rec>,
        is_accurate: impl Fn(&[Series]) -> bool,
        run: &Run,
    ) -> (Result<(Vec<Series>, Stop)>, Vec<Rec>) {
        let (chains, burn_in, thinning) = (self.chains as u64, self.burn_in(), self.thinning);
        let later_steps = (run.cap().div_ceil(chains) - 1).saturating_mul(thinning);
        let steps = later_steps
            .saturating_add(self.rows[0].wait)
            .saturating_mul(chains);
        let kernel = &self.kernel;
        let running = self
            .rows
            .iter_mut()
            .zip(recorders)
            .map(|(row, recorder)| Running {
                kernel,
                row,
                recorder,
                burn_in,
                thinning,
            });
        let mut running: Vec<_> = running.collect();
        let outcome = run
            .clone()
            .with_cap(steps)
            .lengthen(&mut running, |(figures, _)| is_accurate(figures));
        let recorders = running
            .into_iter()
            .map(|running| running.recorder)
            .collect();
        let result = outcome.and_then(|outcome| {
            let (figures, rates) = outcome.tally;
            self.acceptance = rates
                .iter()
                .map(|rate| rate.probability(WarmUp::NONE))
                .collect::<Result<_, _>>()?;
            Ok((figures, outcome.stop))
        });
        // Only a refused budget leaves the rows as they were.
        let has_moved =
            |error: &&Error| !matches!(error, Error::Core(mc_core::Error::InvalidParameter { .. }));
        self.failure = result.as_ref().err().filter(has_moved).cloned();
        if run.is_shared() {
            self.failure.get_or_insert(Error::Shared);
        }
        (result, recorders)
    }

    fn keep(
        &mut self,
        figures: usize,
        observe: impl Fn(&K::State, &mut [K::Real]) + Sync,
        run: &Run,
    ) -> Result<Sample> {
        let count = run.count_for("keeping draws")?;
        require_some("figures to keep", figures)?;
        let length = count.div_ceil(self.chains as u64);
        drop(allocate(
            length.saturating_mul((self.chains * figures) as u64),
        )?);
        let length = length as usize;
        // Zeroed memory is first touched by the thread that fills it.
        let mut kept = vec![0.0; self.chains * figures * length];
        let parts = kept.chunks_mut(self.rows[0].live * figures * length);
        let keepers = parts.map(|part| Keeper::new(&observe, figures, length, part));
        let keepers = keepers.collect();
        self.forget_averages();
        let (result, mut keepers) = self.advance(keepers, |_| false, &run.unshared());
        let written = keepers.iter_mut().map(Keeper::flush).min().unwrap_or(0);
        if written == 0 {
            return result.and(Err(Error::Cancelled));
        }
        let mut values =
            Array3::from_shape_vec((self.chains, figures, length), kept).expect("the sizes agree");
        values.slice_axis_inplace(Axis(2), Slice::from(..written));
        let draws = Draws::new(values.permuted_axes([0, 2, 1]))?;
        match result {
            Ok((_, stop)) => Ok(Sample { draws, stop }),
            Err(cause) => Err(Error::Interrupted {
                cause: Box::new(cause),
                draws: Box::new(draws),
            }),
        }
    }
}
