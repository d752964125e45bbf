//! Autocovariances, computed only as far as they are asked for.
//!
//! Most chains forget within a few lags, and those are cheapest as plain sums of products. Longer
//! lags come from FFTs of blocks as long as the largest lag, which stay in cache however long the
//! chains are.

use mc_core::engine::vectorize;
use mc_core::formula;
use realfft::RealFftPlanner;
use realfft::num_complex::Complex;

use crate::centred::Centred;
use crate::chains::Chains;
use crate::error::{Result, Undefined};
use crate::moments::Deviations;

/// The lags summed in one pass over the draws, and the draws in one step of it.
const TILE: usize = 8;
/// Summing this many lags costs about as much as the FFTs.
const MOST_SUMMED_LAGS: usize = 128;
/// Each round of FFTs reaches this many times further than is needed at the time.
const REACH: usize = 16;

/// The autocovariance, averaged over chains, with the length of a chain as divisor at every lag.
pub(crate) struct Autocovariance<'a> {
    centred: &'a Centred,
    /// Sums of products at lags 0, 1, ...
    sums: Vec<f64>,
}

impl<'a> Autocovariance<'a> {
    pub fn new(centred: &'a Centred) -> Self {
        Self {
            centred,
            sums: Vec::new(),
        }
    }

    /// The value at a lag shorter than the chains.
    pub fn at(&mut self, lag: usize) -> f64 {
        while self.sums.len() <= lag {
            if lag < MOST_SUMMED_LAGS {
                self.sums.extend(vectorize(formula!(|| sum_products(
                    self.centred,
                    self.sums.len()
                ))));
            } else {
                let lags = (REACH * lag).min(self.centred.moments.length);
                self.sums = transform_products(self.centred, lags.next_power_of_two());
            }
        }
        self.sums[lag] / self.centred.values.len() as f64
    }
}

/// The sums of products at [`TILE`] lags from `first_lag`.
#[inline(always)]
fn sum_products(centred: &Centred, first_lag: usize) -> [f64; TILE] {
    let mut sums = [[0.0; TILE]; TILE];
    for chain in centred.chains() {
        let late = chain.get(first_lag..).unwrap_or_default();
        let done = add_tiles(&mut sums, chain, late);
        // The last draws are padded with zeros, to fill whole tiles.
        let (mut early_rest, mut late_rest) = ([0.0; 2 * TILE], [0.0; 3 * TILE]);
        let rest = late.len() - done;
        early_rest[..rest].copy_from_slice(&chain[done..late.len()]);
        late_rest[..rest].copy_from_slice(&late[done..]);
        add_tiles(&mut sums, &early_rest, &late_rest);
    }
    sums.map(|lanes| lanes.iter().sum())
}

/// Adds `early[t] * late[t + lag]` to `sums[lag]` for whole tiles, and returns the next `t`.
#[inline(always)]
fn add_tiles(sums: &mut [[f64; TILE]; TILE], early: &[f64], late: &[f64]) -> usize {
    let tiles = late.len().saturating_sub(TILE) / TILE;
    for (tile, early) in early.as_chunks::<TILE>().0[..tiles].iter().enumerate() {
        let late = &late[tile * TILE..][..2 * TILE];
        for (lag, sums) in sums.iter_mut().enumerate() {
            for lane in 0..TILE {
                sums[lane] += early[lane] * late[lag + lane];
            }
        }
    }
    tiles * TILE
}

/// The sums of products at every lag below `block`.
///
/// Such a product pairs a draw with one in its own block or the next. With blocks padded to twice
/// their length, moving the next block into the padding flips the sign of its odd frequencies, so
/// each block is transformed once, and the spectra of all are summed before a single inverse.
fn transform_products(centred: &Centred, block: usize) -> Vec<f64> {
    const SIZED: &str = "the buffers were made by the plan";
    let mut planner = RealFftPlanner::new();
    let forward = planner.plan_fft_forward(2 * block);
    let (mut padded, mut scratch) = (forward.make_input_vec(), forward.make_scratch_vec());
    let [mut total, mut previous, mut current] = [(); 3].map(|()| forward.make_output_vec());
    for chain in centred.chains() {
        previous.fill(Complex::ZERO);
        for draws in chain.chunks(block) {
            padded[..draws.len()].copy_from_slice(draws);
            padded[draws.len()..].fill(0.0);
            forward
                .process_with_scratch(&mut padded, &mut current, &mut scratch)
                .expect(SIZED);
            let mut sign = 1.0;
            for ((total, previous), current) in total.iter_mut().zip(&previous).zip(&current) {
                *total += (current + previous * sign).conj() * current;
                sign = -sign;
            }
            std::mem::swap(&mut previous, &mut current);
        }
    }
    let inverse = planner.plan_fft_inverse(2 * block);
    inverse.process(&mut total, &mut padded).expect(SIZED);
    let scale = 0.5 / block as f64;
    padded[..block].iter().map(|sum| sum * scale).collect()
}

impl Chains<'_> {
    /// The autocorrelation within chains at lags 0 to `max_lag`, or to the end of the chains if
    /// that comes first. For one chain it is R's `acf`.
    ///
    /// # Errors
    /// If no chain moves.
    ///
    /// # Complexity
    /// O(draws × log `max_lag`), by FFT.
    pub fn autocorrelation(&self, max_lag: usize) -> Result<Vec<f64>, Undefined> {
        self.require_variation(2)?;
        let length = self.draws_per_chain();
        let centred = Centred::new(Deviations::new(self.to_vec()).values, length);
        if centred.moments.within() == 0.0 {
            return Err(Undefined::FewValues);
        }
        let lags = max_lag.min(length - 1) + 1;
        let sums = transform_products(&centred, lags.max(MOST_SUMMED_LAGS).next_power_of_two());
        Ok(sums[..lags].iter().map(|sum| sum / sums[0]).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_methods_match_the_definition() {
        for length in [1, 2, 7, 8, 15, 16, 17, 100, 257] {
            let values = (0..3 * length).map(|t| ((t * t) as f64).sin()).collect();
            let centred = Centred::new(values, length);
            let by_definition = |lag: usize| -> f64 {
                let pairs = centred
                    .chains()
                    .flat_map(|x| x.iter().zip(x.iter().skip(lag)));
                pairs.map(|(a, b)| a * b).sum()
            };
            let summed = (0..40).flat_map(|tile| sum_products(&centred, tile * TILE));
            let by_blocks = [2, 16, 512].map(|block| transform_products(&centred, block));
            for sums in by_blocks.into_iter().chain([summed.collect()]) {
                for (lag, sum) in sums.into_iter().enumerate() {
                    assert!((sum - by_definition(lag)).abs() < 1e-11, "{length}, {lag}");
                }
            }
        }
    }
}
