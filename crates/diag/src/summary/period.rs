//! A memory that comes back at a later lag, as when the rows of several walkers are interleaved.
//!
//! The ESS stops summing at the first lag with no correlation, so it never sees such a memory.
//! Correlating only which side of the median each draw is on makes thousands of lags cheap, and
//! holds for any tails.

use mc_core::engine::vectorize;
use mc_core::formula;

use crate::convergence::Analysis;
use crate::quantile::median;

const LONGEST_PERIOD: usize = 4096;
/// Each lag is judged on this many pairs of draws, or on one draw in 256 if that is more.
const LEAST_PAIRS: usize = 2048;
/// The standard errors by which a correlation must stand out.
const LEAST_RISE: f64 = 6.0;
/// With fewer draws than this share on one side, chance matches are far from normal.
const LEAST_SHARE: f64 = 0.1;

const BITS: usize = u64::BITS as usize;

/// The first lag at which the correlation peaks again.
pub(super) fn find(analysis: &Analysis) -> Option<usize> {
    let Analysis { split, values, .. } = analysis;
    let lags = (split.half_length / 4).min(LONGEST_PERIOD);
    let pairs = LEAST_PAIRS.max(split.size() / 256).min(split.size() - lags);
    let pairs = pairs / BITS * BITS;
    // The last draws are the least touched by warm-up. Few pairs straddle two chains.
    let draws = &values[..split.size()][split.size() - pairs - lags..];
    let correlations = side_correlations(draws, median(&analysis.sorted), pairs, lags)?;

    // Bartlett's variance of a correlation, were there none from this lag on.
    let mut variance = 1.0 / pairs as f64;
    let first = (2..lags).find(|&lag| {
        variance += 2.0 * correlations[lag - 1].powi(2) / pairs as f64;
        // A memory that only fades, or that swings as it fades, is stronger half way there.
        let half_way = [lag / 2, lag.div_ceil(2)].map(|lag| correlations[lag].abs());
        let rise = correlations[lag] - 2.0 * half_way[0].max(half_way[1]);
        rise > 0.0 && rise * rise > LEAST_RISE.powi(2) * variance
    })?;
    let nearby = first..lags.min(first + first / 2);
    nearby.max_by(|&a, &b| correlations[a].total_cmp(&correlations[b]))
}

/// The autocorrelation of being above the median, at each lag below `lags`.
fn side_correlations(draws: &[f64], median: f64, pairs: usize, lags: usize) -> Option<Vec<f64>> {
    let word = |draws: &[f64]| {
        let sides = draws.iter().enumerate();
        sides.fold(0, |word, (bit, &x)| word | u64::from(x > median) << bit)
    };
    vectorize(formula!(|| {
        let words: Vec<u64> = draws.chunks(BITS).map(word).chain([0]).collect();
        let above: u32 = words.iter().map(|word| word.count_ones()).sum();
        let share = f64::from(above) / draws.len() as f64;
        if pairs == 0 || !(LEAST_SHARE..=1.0 - LEAST_SHARE).contains(&share) {
            return None;
        }
        let by_chance = 2.0 * share * (1.0 - share) * pairs as f64;
        let (mut correlations, mut shifted) = (vec![0.0; lags], words.clone());
        for bit in 0..BITS.min(lags) {
            for (shifted, [low, high]) in shifted.iter_mut().zip(words.array_windows()) {
                *shifted = low >> bit | high << 1 << (BITS - 1 - bit);
            }
            for lag in (bit..lags).step_by(BITS) {
                let mut changes = 0;
                for (early, late) in words[..pairs / BITS].iter().zip(&shifted[lag / BITS..]) {
                    changes += u64::from((early ^ late).count_ones());
                }
                correlations[lag] = 1.0 - changes as f64 / by_chance;
            }
        }
        Some(correlations)
    }))
}
