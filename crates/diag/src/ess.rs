//! Effective sample sizes, and the Monte Carlo errors of the mean and the deviation.

use crate::autocovariance::Correlations;
use crate::centred::Centred;
use crate::chains::Chains;
use crate::error::{Result, Undefined};
use crate::moments::{Deviations, mean, variance};
use crate::ranks::NormalScores;
use crate::sort::Order;
use crate::split::Split;

/// In shorter chains the estimator looks at no lag, and returns half the draws whatever they are.
pub(crate) const LEAST_DRAWS: usize = 12;

/// An effective sample size: how many independent draws would give the same precision.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ess {
    /// The size, over all chains together.
    pub value: f64,
    /// Whether it was held down to S log₁₀ S for S draws. Chains that alternate beat independent
    /// draws, but by how much is estimated unstably.
    pub capped: bool,
}

impl Ess {
    /// By Geyer's initial monotone sequence, on autocorrelations that allow for differences
    /// between the chains.
    pub(crate) fn of(centred: &Centred) -> Result<Self, Undefined> {
        let mut correlations = Correlations::new(centred)?;
        let (mut lag, mut even, mut pair) = (0, 1.0, 1.0 + correlations.at(1));
        let (mut sum, mut least_pair) = (0.0, f64::INFINITY);
        while pair > 0.0 && lag + 5 < centred.moments.length {
            least_pair = least_pair.min(pair);
            sum += least_pair;
            lag += 2;
            even = correlations.at(lag);
            pair = even + correlations.at(lag + 1);
        }
        let last = if pair >= 0.0 { even } else { even.max(0.0) };
        // With no positive pair at all, `posterior` counts lag 0 alone.
        let time = if lag == 0 {
            2.0
        } else {
            2.0 * sum - 1.0 + last
        };

        let draws = centred.values.len() as f64;
        let least_time = libm::log10(draws).recip();
        Ok(Self {
            value: draws / time.max(least_time),
            capped: time < least_time,
        })
    }

    /// The ESS of the share of `values` at or below `threshold`. It works in `spare`, so that
    /// several calls need fresh memory only once.
    pub(crate) fn below(
        split: Split,
        values: &[f64],
        threshold: f64,
        spare: &mut Vec<f64>,
    ) -> Result<Self, Undefined> {
        spare.clear();
        spare.extend(values.iter().map(|&value| f64::from(value <= threshold)));
        let centred = split.centre(std::mem::take(spare));
        let ess = Self::of(&centred);
        *spare = centred.values;
        ess
    }
}

impl Chains<'_> {
    /// The ESS of the rank-normalised split chains, which measures how well the centre of the law
    /// is explored, and exists however heavy its tails are.
    ///
    /// # Errors
    /// Every ESS and MCSE is undefined for constant draws, and for chains of fewer than 12.
    pub fn ess_bulk(&self) -> Result<Ess, Undefined> {
        self.require_variation(LEAST_DRAWS)?;
        let (split, values) = self.split();
        let order = Order::new(&values, self.threads());
        Ess::of(&NormalScores::new(split).of(&order))
    }

    /// The ESS for estimating the mean.
    pub fn ess_mean(&self) -> Result<Ess, Undefined> {
        self.require_variation(LEAST_DRAWS)?;
        let (split, values) = self.split();
        Ess::of(&split.centre(Deviations::new(values).values))
    }

    /// The Monte Carlo standard error of [`mean`](Self::mean).
    pub fn mcse_mean(&self) -> Result<f64, Undefined> {
        let ess = self.ess_mean()?;
        Ok(self.sd()? / ess.value.sqrt())
    }

    /// The Monte Carlo standard error of [`sd`](Self::sd). It does not assume a normal law.
    pub fn mcse_sd(&self) -> Result<f64, Undefined> {
        self.require_variation(LEAST_DRAWS)?;
        let (split, values) = self.split();
        let Deviations { values, unit, .. } = Deviations::new(values);
        let squares: Vec<f64> = values.into_iter().map(|value| value * value).collect();
        let (second_moment, count) = (mean(&squares), squares.len() as f64);
        let spread = variance(&squares) * (count - 1.0) / count;
        let ess = Ess::of(&split.centre(squares))?;
        Ok((spread / ess.value / second_moment / 4.0).sqrt() * unit)
    }

    /// The integrated autocorrelation time: the draws it takes to gain one independent draw's
    /// knowledge of the mean.
    pub fn autocorrelation_time(&self) -> Result<f64, Undefined> {
        let split = Split::new(self.chain_count(), self.draws_per_chain());
        Ok(split.size() as f64 / self.ess_mean()?.value)
    }

    /// A thinning step that leaves nearly independent draws, for methods that need them: twice
    /// the time that the bulk ESS implies, where a geometric decay has fallen to 2%, or 1 if the
    /// draws are nearly independent already. Averages are always more precise without thinning.
    pub fn suggested_thinning(&self) -> Result<usize, Undefined> {
        let time = self.values.len() as f64 / self.ess_bulk()?.value;
        Ok(if time < 1.2 {
            1
        } else {
            (2.0 * time).ceil() as usize
        })
    }
}
