//! Autocovariances, computed only as far as they are asked for.
//!
//! Most chains forget within a few lags, and those are cheapest as plain sums of products. Longer
//! lags come from FFTs of blocks as long as the largest lag, which stay in cache however long the
//! chains are.

use std::hint::black_box;

use mc_core::engine::vectorize;
use mc_core::numerics::{Complex64, Fft};
use mc_core::{LANES, Lanes, formula};

use crate::centred::Centred;
use crate::chains::Chains;
use crate::error::{Result, Undefined};
use crate::moments::Deviations;

/// The lags summed in one pass over the draws: as many as there are registers for.
const PASS: usize = 4;
/// The draws that stay in the fastest cache from one pass to the next.
const STRETCH: usize = 64 * LANES;
/// Summing this many lags costs about as much as the FFTs.
const MOST_SUMMED_LAGS: usize = 320;

/// The autocorrelation of several chains about their common mean, which stays high at every lag
/// if they disagree.
pub(crate) struct Correlations<'a> {
    centred: &'a Centred,
    within: f64,
    pooled: f64,
    /// Sums of products at lags 0, 1, ...
    sums: Vec<f64>,
}

impl<'a> Correlations<'a> {
    pub(crate) fn new(centred: &'a Centred) -> Result<Self, Undefined> {
        Ok(Self {
            centred,
            within: centred.moments.within(),
            pooled: centred.moments.pooled()?,
            sums: sum_products(centred, 0, 2),
        })
    }

    /// The value at a lag shorter than the chains.
    pub(crate) fn at(&mut self, lag: usize) -> f64 {
        while self.sums.len() <= lag {
            let (known, length) = (self.sums.len(), self.centred.moments.length);
            // A geometric decay is lost in noise after falling about e⁴-fold.
            let decay = -libm::log(self.at(known - 1).clamp(0.05, 1.0 - 1e-9));
            let likely_end = ((4.0 * known as f64 / decay) as usize).min(length);
            if likely_end < MOST_SUMMED_LAGS {
                let passes = (likely_end - known).div_ceil(2 * PASS);
                self.sums.extend(sum_products(self.centred, known, passes));
            } else {
                let lags = likely_end.saturating_mul(4).min(length);
                self.sums = transform_products(self.centred, lags);
            }
        }
        let covariance = self.sums[lag] / self.centred.values.len() as f64;
        1.0 - (self.within - covariance) / self.pooled
    }
}

/// The sums of products at so many passes of lags from `first_lag`.
fn sum_products(centred: &Centred, first_lag: usize, passes: usize) -> Vec<f64> {
    let mut totals = vec![[Lanes::splat(0.0); PASS]; passes];
    vectorize(formula!(|| {
        for chain in centred.chains() {
            for start in (0..chain.len()).step_by(STRETCH) {
                for (pass, total) in totals.iter_mut().enumerate() {
                    let late = chain.get(start + first_lag + pass * PASS..);
                    *total = add_stretch(*total, &chain[start..], late.unwrap_or_default());
                }
            }
        }
        totals
            .as_flattened()
            .iter()
            .map(|sum| sum.total())
            .collect()
    }))
}

/// Adds `early[t] * late[t + lag]` to `sums[lag]` for each `t` in a stretch.
#[inline(always)]
fn add_stretch(mut sums: [Lanes; PASS], early: &[f64], late: &[f64]) -> [Lanes; PASS] {
    let done = add_rows(&mut sums, early, &late[..late.len().min(STRETCH + PASS)]);
    if done < STRETCH {
        // The last draws of the chain are padded with zeros, to fill whole rows.
        let (mut early_rest, mut late_rest) = ([0.0; 2 * LANES], [0.0; 2 * LANES + PASS]);
        let rest = late.len() - done;
        let rows = rest.next_multiple_of(LANES).min(STRETCH - done);
        early_rest[..rest].copy_from_slice(&early[done..late.len()]);
        late_rest[..rest].copy_from_slice(&late[done..]);
        add_rows(&mut sums, &early_rest, &late_rest[..rows + PASS]);
    }
    sums
}

/// Does that for whole rows of lanes, and returns the next `t`.
#[inline(always)]
fn add_rows(sums: &mut [Lanes; PASS], early: &[f64], late: &[f64]) -> usize {
    let rows = late.len().saturating_sub(PASS) / LANES;
    // If the compiler sees that the lags overlap, it shuffles lanes where loading them is faster.
    let lagged = |lag: usize| {
        &black_box(late.get(lag..).unwrap_or_default())
            .as_chunks::<LANES>()
            .0[..rows]
    };
    let (a, b, c, d) = (lagged(0), lagged(1), lagged(2), lagged(3));
    for (row, &early) in early.as_chunks::<LANES>().0[..rows].iter().enumerate() {
        let early = Lanes::from(early);
        sums[0] += early * Lanes::from(a[row]);
        sums[1] += early * Lanes::from(b[row]);
        sums[2] += early * Lanes::from(c[row]);
        sums[3] += early * Lanes::from(d[row]);
    }
    rows * LANES
}

/// The sums of products at `lags` lags or more, by blocks of that length.
///
/// Such a product pairs a draw with one in its own block or the next. With blocks padded to twice
/// their length, moving the next block into the padding flips the sign of its odd frequencies, so
/// each block is transformed once, and the spectra of all are summed before a single inverse.
fn transform_products(centred: &Centred, lags: usize) -> Vec<f64> {
    let mut fft = Fft::new(2 * lags);
    let block = fft.points() / 2;
    let mut total = vec![Complex64::ZERO; block + 1];
    for chain in centred.chains() {
        let mut previous: Vec<Complex64> = Vec::new();
        for draws in chain.chunks(block) {
            let current = fft.forward(draws);
            for (total, current) in total.iter_mut().zip(&current) {
                *total += current.norm_sqr();
            }
            let mut sign = 1.0;
            for ((total, previous), current) in total.iter_mut().zip(&previous).zip(&current) {
                *total += previous.conj() * current * sign;
                sign = -sign;
            }
            previous = current;
        }
    }
    let sums = fft.inverse(&mut total).take(block);
    sums.map(|sum| sum / (2.0 * block as f64)).collect()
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
        let sums = transform_products(&centred, lags);
        Ok(sums[..lags].iter().map(|sum| sum / sums[0]).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_methods_match_the_definition() {
        for length in [1, 2, 7, 32, 35, 36, 37, 257, STRETCH + 2, 2 * STRETCH + 9] {
            let values = (0..3 * length).map(|t| ((t * t) as f64).sin()).collect();
            let centred = Centred::new(values, length);
            let by_definition = |lag: usize| -> f64 {
                let pairs = centred
                    .chains()
                    .flat_map(|x| x.iter().zip(x.iter().skip(lag)));
                pairs.map(|(a, b)| a * b).sum()
            };
            let summed =
                [(0, 1), (PASS, 70)].map(|(lag, passes)| sum_products(&centred, lag, passes));
            let by_blocks = [1, 3000].map(|block| transform_products(&centred, block));
            for sums in by_blocks.into_iter().chain([summed.concat()]) {
                for (lag, sum) in sums.into_iter().enumerate() {
                    assert!((sum - by_definition(lag)).abs() < 1e-9, "{length}, {lag}");
                }
            }
        }
    }
}
