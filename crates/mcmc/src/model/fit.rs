//! What the default sampler returns.

use std::fmt;

use diag::{Draws, Summary};
use mc_core::{Estimate, Stop, Verdict};

use crate::{Error, Result};

/// The outcome of sampling a [`Model`](super::Model): draws that passed the diagnostics, or not.
#[derive(Clone, Debug)]
#[must_use = "the chains may not have converged"]
pub enum Fit {
    /// Every parameter reached the target ESS and R-hat.
    Converged(Posterior),
    /// The budget ended first, or the run was cancelled. The summary says what is wrong.
    NotConverged(Posterior),
}

impl Fit {
    /// The posterior, if it converged.
    ///
    /// # Errors
    /// [`Error::NotConverged`], with advice.
    pub fn converged(self) -> Result<Posterior> {
        match self {
            Self::Converged(posterior) => Ok(posterior),
            Self::NotConverged(posterior) => Err(Error::NotConverged {
                advice: posterior
                    .caveat()
                    .map_or_else(|| posterior.summary.advice().join("\n"), String::from),
            }),
        }
    }
}

/// Draws of a model's parameters, with their summary. It prints as a table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Posterior {
    /// The draws, by name.
    pub draws: Draws,
    /// Their means, quantiles and diagnostics.
    pub summary: Summary,
    /// Why the run ended.
    pub stop: Stop,
    /// Whether the run ended during warm-up, so that these are only its latest draws.
    pub is_warm_up: bool,
}

impl Posterior {
    /// The posterior mean of a parameter, with its Monte Carlo error.
    ///
    /// # Errors
    /// An unknown name.
    pub fn mean(&self, name: &str) -> Result<Estimate> {
        // The draws know how to say which names there are.
        self.draws.parameter(name)?;
        let mean = self
            .summary
            .parameter(name)
            .expect("it has a row")
            .estimate()
            .with_stop(self.stop);
        Ok(if self.is_warm_up {
            mean.doubted(Verdict::Drifting)
        } else {
            mean
        })
    }

    fn caveat(&self) -> Option<&'static str> {
        self.is_warm_up
            .then_some("The run ended during warm-up, so these are not draws of the posterior.")
    }
}

impl fmt::Display for Posterior {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(caveat) = self.caveat() {
            writeln!(f, "{caveat}")?;
        }
        self.summary.fmt(f)
    }
}

impl fmt::Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Converged(posterior) | Self::NotConverged(posterior)) = self;
        posterior.fmt(f)
    }
}
