//! Chains reduced to what R-hat and ESS need.

use mc_core::engine::vectorize;
use mc_core::formula;

use crate::error::Undefined;
use crate::moments::{mean, sum_of, variance};

/// The mean and the variance of each of several chains of equal length.
#[derive(Clone, Debug)]
pub(crate) struct ChainMoments {
    pub length: usize,
    pub means: Vec<f64>,
    pub variances: Vec<f64>,
}

impl ChainMoments {
    /// The mean variance within a chain.
    pub(crate) fn within(&self) -> f64 {
        mean(&self.variances)
    }

    /// The estimate of the target's variance, which is too large while chains disagree.
    pub(crate) fn pooled(&self) -> Result<f64, Undefined> {
        let length = self.length as f64;
        let pooled = self.within() * (length - 1.0) / length + variance(&self.means);
        if pooled > 0.0 {
            Ok(pooled)
        } else {
            Err(Undefined::FewValues)
        }
    }
}

/// Chains laid end to end, each less its own mean.
pub(crate) struct Centred {
    pub values: Vec<f64>,
    pub moments: ChainMoments,
}

impl Centred {
    /// The values must be of moderate size: scores, indicators or scaled deviations.
    pub(crate) fn new(mut values: Vec<f64>, length: usize) -> Self {
        let chains = values.len() / length;
        let (mut means, mut variances) = (Vec::with_capacity(chains), Vec::with_capacity(chains));
        vectorize(formula!(|| {
            for chain in values.chunks_exact_mut(length) {
                let mean = mean(chain);
                chain.iter_mut().for_each(|value| *value -= mean);
                means.push(mean);
                variances.push(sum_of(chain, |value| value * value) / (length - 1).max(1) as f64);
            }
        }));
        let moments = ChainMoments {
            length,
            means,
            variances,
        };
        Self { values, moments }
    }

    pub(crate) fn chains(&self) -> impl Iterator<Item = &[f64]> {
        self.values.chunks_exact(self.moments.length)
    }
}
