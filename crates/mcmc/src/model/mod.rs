//! The default sampler, which tunes itself and runs until the chains converge.

mod adaptation;
mod chains;
#[cfg(feature = "serde")]
mod checkpoint;
mod draws;
mod driver;
mod explore;
mod fit;
mod jump;
mod parameters;
mod sweep;
mod unconstrained;

use chains::Chains;
use diag::Thresholds;
use driver::{Driver, Stage};
pub use fit::{Fit, Posterior};
use mc_core::engine::{fuse, require, require_some};
use mc_core::{Lanes, Run, Stream, formula};
pub use parameters::{Parameter, Parameters, scalar, vector};
use unconstrained::{Formula, Unconstrained, declare};

use crate::transform::Transform;
use crate::{Error, Result};

/// The budget of [`Model::sample`], in sweeps of one chain over all parameters.
const DEFAULT_SWEEPS: u64 = 4_000_000;
const DEFAULT_ESS: f64 = 4000.0;
const DEFAULT_RHAT: f64 = 1.01;
const MOST_CHAINS: usize = 4096;

/// A log density over named parameters, and the sampler that needs nothing more.
///
/// Bounded parameters are moved on the log or logit scale, with the Jacobian handled. Chains begin
/// at dispersed random points. Warm-up learns the covariance from all of them together, and then
/// freezes it. Sampling goes on until every parameter has an R-hat of at most 1.01 and a bulk and
/// tail ESS of at least 4000, or the budget ends. Early draws that differ from later ones are
/// dropped. Before the draws count as converged, a search looks for mass that they have missed, and
/// if it finds further modes, the chains jump between them.
///
/// The lifetime is that of the data which the density borrows. A `move` closure gives a
/// `Model<'static>`.
///
/// ```
/// use mcmc::density::{cauchy, normal};
/// use mcmc::{Lanes, Model, formula, scalar, vector};
///
/// let scores = [2.8, 0.8, -0.3, 0.7, -0.1];
/// let parameters = (scalar("mu"), scalar("tau").positive(), vector("z", 5));
/// let mut model = Model::new(parameters, formula!(|(mu, tau, z)| {
///     let unit = normal(0.0, 1.0);
///     let mut sum = normal(0.0, 5.0).at(mu) + cauchy(0.0, 1.0).at(tau) + unit.sum(z);
///     for (&z, score) in z.iter().zip(scores) {
///         sum += unit.at(score - (mu + tau * z));
///     }
///     sum
/// }))?;
/// let posterior = model.sample()?.converged()?;
/// println!("tau is {}", posterior.mean("tau")?);
/// # Ok::<(), mcmc::Error>(())
/// ```
///
/// # Complexity
/// A sweep over d parameters evaluates the density d times.
pub struct Model<'a> {
    density: Unconstrained<'a>,
    chains: usize,
    thresholds: Thresholds,
    /// On the unconstrained coordinates. Empty unless the user gave some.
    starts: Vec<Vec<f64>>,
    /// `None` until the first run. After an error in a sweep, the chains cannot go on.
    stage: Option<Result<Stage>>,
}

impl<'a> Model<'a> {
    /// A model whose log density, up to a constant, is a formula over lanes. It runs 64 chains.
    ///
    /// # Errors
    /// A repeated name, an empty range, or a number of parameters that is not from 1 to 1000.
    pub fn new<P, F>(parameters: P, ln_density: F) -> Result<Self>
    where
        P: Parameters + Send + 'a,
        F: Fn(P::View<'_, Lanes>) -> Lanes + Send + Sync + 'a,
    {
        let numbers = declare(parameters.dimension(), &|numbers| parameters.list(numbers))?;
        let formula =
            move |mut values: &[Lanes]| fuse(formula!(|| ln_density(parameters.take(&mut values))));
        Self::with_defaults(numbers, Formula::Lanes(Box::new(formula)), 64)
    }

    /// A model whose log density is an ordinary closure. It runs 16 chains.
    ///
    /// # Errors
    /// As [`new`](Model::new).
    pub fn plain<P, F>(parameters: P, ln_density: F) -> Result<Self>
    where
        P: Parameters + Send + 'a,
        F: Fn(P::View<'_, f64>) -> f64 + Send + Sync + 'a,
    {
        let numbers = declare(parameters.dimension(), &|numbers| parameters.list(numbers))?;
        let formula = move |mut values: &[f64]| ln_density(parameters.take(&mut values));
        Self::with_defaults(numbers, Formula::Plain(Box::new(formula)), 16)
    }

    fn with_defaults(
        (names, transforms): (Vec<String>, Vec<Transform>),
        formula: Formula<'a>,
        chains: usize,
    ) -> Result<Self> {
        Ok(Self {
            density: Unconstrained {
                is_bounded: !transforms.iter().all(|transform| transform.is_identity()),
                formula,
                names,
                transforms,
            },
            chains,
            thresholds: Thresholds::new(DEFAULT_RHAT, DEFAULT_ESS)?,
            starts: Vec::new(),
            stage: None,
        })
    }

    /// Sets the R-hat and the ESS to reach. Chains that have run carry on towards them.
    #[must_use]
    pub fn with_thresholds(self, thresholds: Thresholds) -> Self {
        Self { thresholds, ..self }
    }

    /// Sets the number of chains, and begins them afresh. On lanes, each 32 occupy one thread.
    ///
    /// # Errors
    /// Fewer than 2, or more than 4096.
    pub fn with_chains(self, chains: usize) -> Result<Self> {
        require(
            (2..=MOST_CHAINS).contains(&chains),
            "the number of chains",
            chains as f64,
            "from 2 to 4096",
        )?;
        Ok(Self {
            chains,
            stage: None,
            ..self
        })
    }

    /// Begins the chains afresh at these points, in turn. Each lists every number in order.
    ///
    /// # Errors
    /// No starts, or one that has the wrong length or is out of bounds.
    pub fn with_starts(self, starts: impl IntoIterator<Item: AsRef<[f64]>>) -> Result<Self> {
        let starts = starts
            .into_iter()
            .take(MOST_CHAINS)
            .map(|start| self.density.unconstrain(start.as_ref()));
        let starts = starts.collect::<Result<Vec<_>>>()?;
        require_some("starts", starts.len())?;
        Ok(Self {
            starts,
            stage: None,
            ..self
        })
    }

    /// Samples until the chains converge, with seed 0 and at most 4,000,000 sweeps in all.
    ///
    /// # Errors
    /// As [`sample_within`](Self::sample_within).
    pub fn sample(&mut self) -> Result<Fit> {
        self.sample_within(&Run::samples(DEFAULT_SWEEPS))
    }

    /// Samples until the chains converge, for at most the run's count of sweeps over all chains,
    /// warm-up included. Calling it again carries on, with the first seed, to the same bits as one
    /// longer run. Converged chains go further only for stricter [thresholds](Self::with_thresholds).
    ///
    /// # Errors
    /// A log density that is NaN, with the point; no finite start; a posterior of infinite mass; a
    /// budget that is not a count. If draws had been made, [`Error::Interrupted`] holds them.
    pub fn sample_within(&mut self, run: &Run) -> Result<Fit> {
        run.count_for("sampling a model")?;
        require(run.cap() > 0, "the number of sweeps", 0.0, "at least 1")?;
        let mut stage = match &self.stage {
            Some(Err(failure)) => return Err(failure.clone()),
            Some(Ok(_)) => self.stage.take().expect("it has begun")?,
            None => self.begin(run.seed())?,
        };
        // If the density panics, this is what stays.
        self.stage = Some(Err(Error::Panicked));
        let (density, thresholds) = (&self.density, self.thresholds);
        let mut driver = Driver {
            density,
            stage: &mut stage,
            thresholds,
            run,
            spent: 0,
            stop: None,
        };
        let fit = driver.run();
        let failure = fit
            .as_ref()
            .err()
            .filter(|cause| matches!(cause, Error::NotFinite { .. }))
            .cloned();
        let fit = fit.map_err(|cause| driver.interrupted(cause));
        self.stage = Some(failure.map_or(Ok(stage), Err));
        fit
    }

    fn begin(&self, seed: u64) -> Result<Stage> {
        let starts = match self.starts.is_empty() {
            // Rows of chains use the streams from index 0 up.
            true => &self
                .density
                .find_starts(self.chains, &mut Stream::new(seed, u64::MAX))?,
            false => &self.starts,
        };
        Ok(Stage::new(Chains::new(
            &self.density,
            starts,
            self.chains,
            seed,
        )?))
    }
}

impl std::fmt::Debug for Model<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut model = f.debug_struct("Model");
        model
            .field("parameters", &self.density.names)
            .field("chains", &self.chains);
        model.finish_non_exhaustive()
    }
}
