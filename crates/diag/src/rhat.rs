//! R-hat: how much wider all the chains together are than each alone.

use std::collections::BTreeMap;

use mc_core::engine::{require, require_length};

use crate::centred::{Centred, ChainMoments};
use crate::chains::Chains;
use crate::error::{Result, Undefined};
use crate::moments::{Deviations, mean, variance};
use crate::quantile::median;
use crate::ranks::NormalScores;
use crate::sort::Order;

/// Each half of a chain needs two draws to have a variance.
pub(crate) const LEAST_DRAWS: usize = 4;

impl ChainMoments {
    /// Infinite when the chains are frozen at different values.
    pub(crate) fn rhat(&self) -> Result<f64, Undefined> {
        Ok((self.pooled()? / self.within()).sqrt())
    }
}

/// The moments of the normal scores of the distances from the median, which differ between chains
/// of different widths.
pub(crate) fn folded_moments(order: &Order, scores: &NormalScores) -> ChainMoments {
    scores.moments(order.folded(median(&order.values)))
}

/// The larger of the two R-hats.
pub(crate) fn larger_rhat(bulk: &ChainMoments, folded: &ChainMoments) -> Result<f64, Undefined> {
    Ok(bulk.rhat()?.max(folded.rhat()?))
}

impl Chains<'_> {
    /// The larger of the rank-normalised split R-hat and its folded form, which between them
    /// notice chains that differ in place or in width. Above 1.01, the chains have not mixed.
    ///
    /// # Errors
    /// It is undefined for constant draws, for chains of fewer than 4, and when every draw is
    /// equally far from the median.
    pub fn rhat(&self) -> Result<f64, Undefined> {
        self.require_variation(LEAST_DRAWS)?;
        let (split, values) = self.split();
        let (order, scores) = (
            Order::new(&values, self.threads()),
            NormalScores::new(split),
        );
        let (bulk, folded) = self.threads().join(
            || scores.of(&order).moments,
            || folded_moments(&order, &scores),
        );
        larger_rhat(&bulk, &folded)
    }

    /// The plain split R-hat, on the draws themselves. It misses faults that [`rhat`](Self::rhat)
    /// finds, and is here for comparing with older work.
    pub fn rhat_split(&self) -> Result<f64, Undefined> {
        self.require_variation(LEAST_DRAWS)?;
        let (split, values) = self.split();
        split.centre(Deviations::new(values).values).moments.rhat()
    }

    /// The nested R-hat, for many chains too short for [`rhat`](Self::rhat): one draw each will do.
    ///
    /// Chains that started from the same point form a superchain; `superchains[c]` is any number
    /// that identifies the one that chain `c` is in. With M chains in each and one draw a chain,
    /// converged chains give about √(1 + 1/M), and less with more draws.
    ///
    /// # Errors
    /// Unless there are at least two superchains, of equal size, with more than one draw in each.
    pub fn rhat_nested(&self, superchains: &[usize]) -> Result<f64> {
        require_length(
            "the list of superchain labels",
            superchains.len(),
            self.chain_count(),
        )?;
        let mut members = BTreeMap::<usize, Vec<usize>>::new();
        for (chain, &superchain) in superchains.iter().enumerate() {
            members.entry(superchain).or_default().push(chain);
        }
        let (count, size) = (members.len(), members[&superchains[0]].len());
        require(count > 1, "the number of superchains", 1.0, "at least 2")?;
        for chains in members.values() {
            require_length("a superchain", chains.len(), size)?;
        }
        self.require_variation(if size == 1 { 2 } else { 1 })?;

        let deviations = Deviations::new(self.to_vec()).values;
        let moments = Centred::new(deviations, self.draws_per_chain()).moments;
        let mean_and_variance = |chains: &Vec<usize>| {
            let means: Vec<f64> = chains.iter().map(|&chain| moments.means[chain]).collect();
            (mean(&means), variance(&means))
        };
        let (means, variances): (Vec<f64>, Vec<f64>) =
            members.values().map(mean_and_variance).unzip();
        Ok((1.0 + variance(&means) / (mean(&variances) + moments.within())).sqrt())
    }
}
