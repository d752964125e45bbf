//! A test of fit that holds for autocorrelated draws.
//!
//! The draws are cut into a few long blocks, with short gaps between them. Each has an error curve:
//! its empirical distribution function less the law's. If the law is right, the curves are nearly
//! independent, Gaussian and centred on zero, whatever the dependence within a block, so each is as
//! likely as its negative. The test asks how many of the ways to flip their signs give a sum as
//! large as the one seen. This is a block multiplier bootstrap with every outcome counted, so it
//! needs no seed.

use super::CdfPoint;
use crate::chains::Chains;
use crate::error::{Error, Result};
use crate::sort::Order;

/// More blocks would gain a little power, and be less independent.
const BLOCKS: usize = 16;
/// The curves are compared at this many evenly spaced quantiles of the draws.
const POINTS: usize = 256;
/// With a lower ESS, neighbouring blocks of a chain are alike enough to raise the level.
const TRUSTED_ESS: f64 = 100.0;

/// The outcome of [`Chains::test_fit`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ChainTest {
    /// The largest gap between the draws' distribution function and the law's, as in
    /// [`KsTest`](crate::KsTest). It says how large a misfit is; the p-value does not rest on it.
    pub distance: f64,
    /// The chance of so poor a fit if the law is right. It is never below 2⁻¹⁵, about 3e-5.
    pub p_value: f64,
    /// Whether the blocks are independent enough for the p-value to hold: the bulk ESS is at least
    /// 100, or the number of chains is a multiple of 16, which makes every block whole chains.
    /// If not, the p-value errs on the low side.
    pub is_trusted: bool,
}

impl Chains<'_> {
    /// Tests whether the chains have the law with distribution function `cdf` as their stationary
    /// law, allowing for their autocorrelation. The law may be continuous or discrete. Drop the
    /// warm-up first, and do not thin.
    ///
    /// The statistic is Anderson and Darling's. Its law is found by flipping the signs of 16 blocks
    /// of the draws in every possible way.
    ///
    /// ```
    /// # fn main() -> diag::Result<()> {
    /// // A sticky chain on the arcsine law, which holds each value for ten steps.
    /// let values: Vec<f64> = (0..20_000).map(|t| f64::from(t / 10).powi(2).sin()).collect();
    /// let chain = diag::Chains::from_slice(1, &values)?;
    /// assert!(chain.test_fit(|x| 0.5 + x.asin() / std::f64::consts::PI)?.p_value > 0.01);
    /// assert!(chain.test_fit(|x| 0.5 + x / 2.0)?.p_value < 0.01);
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// If `cdf` is seen to leave [0, 1] or to decrease. If blocks cut chains, and the bulk ESS is
    /// undefined or less than one for each block.
    ///
    /// # Complexity
    /// Two sorts, and typically O(√draws) calls of `cdf`.
    pub fn test_fit(&self, cdf: impl Fn(f64) -> f64) -> Result<ChainTest> {
        let (mut gap, mut is_trusted) = (0, true);
        if !self.chain_count().is_multiple_of(BLOCKS) {
            let (ess, needed) = (self.ess_bulk()?.value.floor(), BLOCKS as f64);
            if ess < needed {
                return Err(Error::TooDependent { ess, needed });
            }
            // One autocorrelation time, but never more than half a block.
            gap = (self.values.len() as f64 / ess.max(2.0 * needed)) as usize;
            is_trusted = ess >= TRUSTED_ESS;
        }
        let order = Order::new(&self.to_vec(), self.threads());
        Ok(ChainTest {
            distance: super::ks::largest_gap(&order.values, &cdf)?,
            p_value: share_as_large(&block_products(&order, gap, &cdf)?),
            is_trusted,
        })
    }
}

/// The inner products of the blocks' error curves, with Anderson and Darling's weight. The first
/// `gap` draws of each block are left out.
fn block_products(
    order: &Order,
    gap: usize,
    cdf: impl Fn(f64) -> f64,
) -> Result<[[f64; BLOCKS]; BLOCKS]> {
    let count = order.values.len();
    let start = |block: usize| (block * count).div_ceil(BLOCKS);
    let mut products = [[0.0; BLOCKS]; BLOCKS];
    let (mut below, mut counted) = ([0_u32; BLOCKS], 0);
    let mut previous = CdfPoint::new(&cdf, order.values[0])?;
    for point in 0..POINTS {
        let level = (point as f64 + 0.5) / POINTS as f64;
        let law = CdfPoint::new(&cdf, order.values[(level * count as f64) as usize])?;
        std::mem::replace(&mut previous, law).require_below(law)?;
        while order
            .values
            .get(counted)
            .is_some_and(|&value| value <= law.at)
        {
            let position = order.positions[counted] as usize;
            let block = position * BLOCKS / count;
            below[block] += u32::from(position >= start(block) + gap);
            counted += 1;
        }
        let errors: [f64; BLOCKS] = std::array::from_fn(|block| {
            f64::from(below[block]) - law.value * (start(block + 1) - start(block) - gap) as f64
        });
        for (row, error) in products.iter_mut().zip(errors) {
            let weighted = error / (level * (1.0 - level));
            row.iter_mut()
                .zip(errors)
                .for_each(|(sum, other)| *sum += weighted * other);
        }
    }
    Ok(products)
}

/// The share of sign patterns under which the sum of the curves is at least as long as it is.
///
/// Flipping a set of blocks takes from the squared length four times the products between the set
/// and the rest, its "cut". A set and the rest give the same, so the last block is never flipped.
fn share_as_large(products: &[[f64; BLOCKS]; BLOCKS]) -> f64 {
    let mut cuts = vec![0.0];
    for (block, row) in products.iter().enumerate().take(BLOCKS - 1) {
        // What adding this block does to the cut of each set of the blocks before it.
        let mut changes = vec![row.iter().sum::<f64>() - row[block]];
        for product in &row[..block] {
            let sets = changes.len();
            changes.extend_from_within(..);
            changes[sets..]
                .iter_mut()
                .for_each(|change| *change -= 2.0 * product);
        }
        changes
            .iter_mut()
            .zip(&cuts)
            .for_each(|(change, cut)| *change += cut);
        cuts.append(&mut changes);
    }
    cuts.iter().filter(|&&cut| cut <= 0.0).count() as f64 / cuts.len() as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_count_the_same_patterns_as_flipping_signs() {
        let curves: [[f64; 3]; BLOCKS] = std::array::from_fn(|b| {
            std::array::from_fn(|t| ((b * b * 7 + t * b + t) as f64).sin() + 0.1)
        });
        let products = curves.map(|a| curves.map(|b| a.iter().zip(b).map(|(x, y)| x * y).sum()));
        let length = |flips: usize| -> f64 {
            let signed = |b: usize, t: usize| {
                if flips >> b & 1 == 1 {
                    -curves[b][t]
                } else {
                    curves[b][t]
                }
            };
            (0..3)
                .map(|t| (0..BLOCKS).map(|b| signed(b, t)).sum::<f64>().powi(2))
                .sum()
        };
        let as_large = (0..1 << BLOCKS)
            .filter(|&flips| length(flips) >= length(0))
            .count();
        assert_eq!(share_as_large(&products), as_large as f64 / 65536.0);
    }
}
