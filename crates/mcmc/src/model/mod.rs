//! The default sampler, which tunes itself and runs until the chains converge.

#[cfg(feature = "serde")]
mod checkpoint;
mod course;
mod fit;
mod parameters;
mod space;
mod sweep;
mod warm_up;

use std::sync::Arc;

use course::Course;
use diag::Thresholds;
pub use fit::{Fit, Posterior};
use mc_core::engine::{require, require_some};
use mc_core::{Lanes, Real, Run, Stream};
pub use parameters::{Parameter, Parameters, scalar, vector};
use space::Space;

use crate::{Coordinates, Result};

/// The budget of [`Model::sample`], in sweeps of one chain over all parameters.
const DEFAULT_SWEEPS: u64 = 4_000_000;
const DEFAULT_ESS: f64 = 4000.0;
const DEFAULT_RHAT: f64 = 1.01;

/// A log density over named parameters, and the sampler that needs nothing more.
///
/// Bounded parameters are moved on the log or logit scale, with the Jacobian handled. Chains begin
/// at dispersed random points. Warm-up learns the covariance from all of them together, and then
/// freezes it. Sampling goes on until every parameter has an R-hat of at most 1.01 and a bulk and
/// tail ESS of at least 4000, or the budget ends.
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
pub struct Model<R: Real, P, F>
where
    Vec<R>: Coordinates<R, One = Vec<f64>>,
    P: Parameters + Send,
    F: Fn(P::View<'_, R>) -> R + Send + Sync,
{
    space: Arc<Space<P, F>>,
    chains: usize,
    thresholds: Thresholds,
    /// On the free scale. Empty unless the user gave some.
    starts: Vec<Vec<f64>>,
    course: Option<Course<R, P, F>>,
}

impl<P: Parameters + Send, F: Fn(P::View<'_, Lanes>) -> Lanes + Send + Sync> Model<Lanes, P, F> {
    /// A model whose log density, up to a constant, is a formula over lanes. It runs 64 chains.
    ///
    /// # Errors
    /// A repeated name, an empty range, or a number of parameters that is not from 1 to 1000.
    pub fn new(parameters: P, ln_density: F) -> Result<Self> {
        Self::with_defaults(parameters, ln_density, 64)
    }
}

impl<P: Parameters + Send, F: Fn(P::View<'_, f64>) -> f64 + Send + Sync> Model<f64, P, F> {
    /// A model whose log density is an ordinary closure. It runs 16 chains.
    ///
    /// # Errors
    /// As [`new`](Model::new).
    pub fn plain(parameters: P, ln_density: F) -> Result<Self> {
        Self::with_defaults(parameters, ln_density, 16)
    }
}

impl<R: Real, P, F> Model<R, P, F>
where
    Vec<R>: Coordinates<R, One = Vec<f64>>,
    P: Parameters + Send,
    F: Fn(P::View<'_, R>) -> R + Send + Sync,
{
    fn with_defaults(parameters: P, ln_density: F, chains: usize) -> Result<Self> {
        let space = Arc::new(Space::new(parameters, ln_density)?);
        let thresholds = Thresholds::new(DEFAULT_RHAT, DEFAULT_ESS)?;
        Ok(Self {
            space,
            chains,
            thresholds,
            starts: Vec::new(),
            course: None,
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
            (2..=4096).contains(&chains),
            "the number of chains",
            chains as f64,
            "from 2 to 4096",
        )?;
        Ok(Self {
            chains,
            course: None,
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
            .take(4096)
            .map(|start| self.space.axes.freed(start.as_ref()));
        let starts = starts.collect::<Result<Vec<_>>>()?;
        require_some("starts", starts.len())?;
        Ok(Self {
            starts,
            course: None,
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
    /// budget that is not a count. If draws had been made, [`Error::Interrupted`](crate::Error::Interrupted) holds them.
    pub fn sample_within(&mut self, run: &Run) -> Result<Fit> {
        run.count_for("sampling a model")?;
        let course = match &mut self.course {
            Some(course) => course,
            None => {
                let course = self.begin(run.seed())?;
                self.course.insert(course)
            }
        };
        course.follow(self.thresholds, run)
    }

    fn begin(&self, seed: u64) -> Result<Course<R, P, F>> {
        let starts = match self.starts.is_empty() {
            // Rows of chains use the streams from index 0 up.
            true => self
                .space
                .find_starts(self.chains, &mut Stream::new(seed, u64::MAX))?,
            false => self.starts.clone(),
        };
        Ok(Course::new(self.space.clone(), starts, self.chains, seed))
    }
}
