//! Quantiles with their precision, and highest-density intervals.

use mc_core::engine::require;

use mc_core::numerics::beta_quantile;

use crate::chains::Chains;
use crate::error::{Result, Undefined};
use crate::ess::{self, Ess};
use crate::sort::sorted;
use crate::split::Split;

/// The quantile of sorted values, with the arithmetic of R's default (type 7): a last-digit
/// difference can move a draw to the other side of it.
pub(crate) fn quantile(sorted: &[f64], probability: f64) -> f64 {
    let (place, neighbours) = place(sorted.len(), probability);
    let [low, high] = neighbours.map(|index| sorted[index]);
    if low == high {
        return low;
    }
    (1.0 - place.fract()) * low + place.fract() * high
}

/// A quantile's rank from 1, and the indices on either side of it.
fn place(count: usize, probability: f64) -> (f64, [usize; 2]) {
    let place = 1.0 + (count - 1) as f64 * probability;
    (
        place,
        [place.floor(), place.ceil()].map(|rank| rank as usize - 1),
    )
}

pub(crate) fn median(sorted: &[f64]) -> f64 {
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}

/// The smaller ESS of the 5% and 95% points. `values` are in the split layout.
pub(crate) fn tail_ess(
    split: Split,
    values: &[f64],
    sorted: &[f64],
    mut spare: Vec<f64>,
) -> Result<Ess, Undefined> {
    let [low, high] =
        [0.05, 0.95].map(|p| Ess::below(split, values, quantile(sorted, p), &mut spare));
    Ok(std::cmp::min_by(low?, high?, |a, b| {
        a.value.total_cmp(&b.value)
    }))
}

fn require_probability(probability: f64) -> Result<()> {
    let valid = (0.0..=1.0).contains(&probability);
    Ok(require(
        valid,
        "the probability",
        probability,
        "from 0 to 1",
    )?)
}

impl Chains<'_> {
    /// The quantile of all the draws, interpolated as R and NumPy do by default.
    ///
    /// # Errors
    /// Unless `probability` is from 0 to 1.
    pub fn quantile(&self, probability: f64) -> Result<f64> {
        require_probability(probability)?;
        // Only the two draws beside it need be in their sorted places.
        let mut values = self.to_vec();
        let (_, [low, high]) = place(values.len(), probability);
        values.select_nth_unstable_by(high, f64::total_cmp);
        if low < high {
            values[..high].select_nth_unstable_by(low, f64::total_cmp);
        }
        Ok(quantile(&values, probability))
    }

    /// The highest-density interval: the shortest that holds more than the share `mass` of the
    /// draws. It is always one interval, even where the law has several modes.
    ///
    /// # Errors
    /// Unless `mass` is above 0 and at most 1.
    pub fn hdi(&self, mass: f64) -> Result<(f64, f64)> {
        let valid = mass > 0.0 && mass <= 1.0;
        require(valid, "the mass", mass, "above 0 and at most 1")?;
        let sorted = sorted(&self.to_vec());
        let span = ((mass * sorted.len() as f64) as usize).min(sorted.len() - 1);
        let intervals = sorted.iter().copied().zip(sorted[span..].iter().copied());
        let half_width = |(low, high): (f64, f64)| high / 2.0 - low / 2.0;
        let shorter = |best, next| {
            if half_width(next) < half_width(best) {
                next
            } else {
                best
            }
        };
        Ok(intervals.fold((sorted[0], sorted[span]), shorter))
    }

    /// The smaller ESS of the 5% and 95% points, which measures how well the tails are explored.
    ///
    /// # Errors
    /// As [`ess_bulk`](Self::ess_bulk), and when no draw is above the 95% point.
    pub fn ess_tail(&self) -> Result<Ess, Undefined> {
        self.require_variation(ess::LEAST_DRAWS)?;
        let (split, values) = self.split();
        tail_ess(split, &values, &sorted(&values), Vec::new())
    }

    /// The ESS for estimating a quantile.
    ///
    /// # Errors
    /// Unless `probability` is from 0 to 1, and as [`ess_tail`](Self::ess_tail).
    pub fn ess_quantile(&self, probability: f64) -> Result<Ess> {
        Ok(self.ess_quantile_and_sorted(probability)?.0)
    }

    /// The Monte Carlo standard error of [`quantile`](Self::quantile): half the distance between
    /// the draws one standard error of rank to either side.
    ///
    /// # Errors
    /// As [`ess_quantile`](Self::ess_quantile).
    pub fn mcse_quantile(&self, probability: f64) -> Result<f64> {
        let (Ess { value: ess, .. }, sorted) = self.ess_quantile_and_sorted(probability)?;
        let (a, b) = (ess * probability + 1.0, ess * (1.0 - probability) + 1.0);
        let rank = |level| beta_quantile(a, b, level) * sorted.len() as f64;
        let draw = |rank: f64| sorted[(rank as usize).clamp(1, sorted.len()) - 1];
        Ok(draw(rank(0.841_344_7).ceil()) / 2.0 - draw(rank(0.158_655_3).floor()) / 2.0)
    }

    fn ess_quantile_and_sorted(&self, probability: f64) -> Result<(Ess, Vec<f64>)> {
        require_probability(probability)?;
        self.require_variation(ess::LEAST_DRAWS)?;
        let (split, values) = self.split();
        let (sorted, count) = (sorted(&values), values.len() as f64);
        // No draw is above the largest, so that one is judged by the gap below it.
        let probability = if probability == 1.0 {
            (count - 0.5) / count
        } else {
            probability
        };
        let ess = Ess::below(
            split,
            &values,
            quantile(&sorted, probability),
            &mut Vec::new(),
        )?;
        Ok((ess, sorted))
    }
}
