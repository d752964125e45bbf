//! Rank normalisation: each draw is replaced by the normal quantile of its rank.

use std::f64::consts::TAU;
use std::hint::select_unpredictable;

use mc_core::numerics::normal_quantile;

use crate::centred::{Centred, ChainMoments};
use crate::parallel::{WORTH_SHARING, threads_for};
use crate::sort::Order;
use crate::split::Split;

/// From this entry on, one normal quantile gives a run of scores to 1e-13.
const FIRST_EXTENDED: usize = 4096;
const EXTENDED_RUN: usize = 16;
/// Ranks are worked out for about this many draws at a time, which stay in the cache.
const BATCH: usize = 2048;

/// The normal score of every rank that split chains of one shape can have. Parameters share it.
pub(crate) struct NormalScores {
    split: Split,
    /// By twice the rank from 0, since ties share their mean rank. The upper half is its mirror.
    lower_half: Vec<f64>,
}

impl NormalScores {
    pub(crate) fn new(split: Split) -> Self {
        let size = split.size();
        let step = 0.5 / (size as f64 + 0.25);
        let mut lower_half = vec![0.0; size];
        let (tail, centre) = lower_half.split_at_mut(size.min(FIRST_EXTENDED));
        // Blom's probability for the rank r from 1 is (r − 3/8) / (size + 1/4).
        let quantile = |twice_rank: usize| {
            normal_quantile((twice_rank as f64 + 1.25) / (2.0 * size as f64 + 0.5))
        };
        let fill_tail = || {
            for (twice_rank, score) in tail.iter_mut().enumerate() {
                *score = quantile(twice_rank);
            }
        };
        // Further in, neighbouring scores follow from one by the quantile's Taylor series.
        let extend = |last: usize, scores: &mut [f64]| {
            let z = quantile(last);
            let slope = step * TAU.sqrt() * libm::exp(z * z / 2.0);
            let [a, b, c] = [
                z / 2.0,
                (1.0 + 2.0 * z * z) / 6.0,
                z * (7.0 + 6.0 * z * z) / 24.0,
            ];
            for (back, score) in (0_u8..).zip(scores.iter_mut().rev()) {
                let t = -f64::from(back) * slope;
                *score = z + t * (1.0 + t * (a + t * (b + t * c)));
            }
        };
        let fill_centre = |first: usize, chunk: &mut [f64]| {
            for (run, scores) in chunk.chunks_mut(EXTENDED_RUN).enumerate() {
                extend(
                    FIRST_EXTENDED + first + run * EXTENDED_RUN + scores.len() - 1,
                    scores,
                );
            }
        };
        let threads = threads_for(size);
        threads.join(fill_tail, || {
            threads.for_each_chunk(centre, WORTH_SHARING, fill_centre)
        });
        Self { split, lower_half }
    }

    fn score(&self, twice_rank: usize) -> f64 {
        let mirrored = 2 * (self.lower_half.len() - 1) - twice_rank;
        let score = self.lower_half[twice_rank.min(mirrored)];
        if twice_rank > mirrored { -score } else { score }
    }

    /// The half chains of scores, given the order of draws in the split layout.
    pub(crate) fn of(&self, order: &Order) -> Centred {
        let mut scores = vec![0.0; order.values.len()];
        for_each_rank(
            order.descending(),
            self.split.size(),
            |position, twice_rank| {
                scores[position] = self.score(twice_rank);
            },
        );
        self.split.centre(scores)
    }

    /// The moments of those half chains, without the cost of putting the scores in place.
    pub(crate) fn moments(&self, descending: impl Iterator<Item = (f64, u32)>) -> ChainMoments {
        let length = self.split.half_length;
        let mut sums = vec![[0.0; 2]; self.split.halves];
        for_each_rank(descending, self.split.size(), |position, twice_rank| {
            let (score, [sum, squares]) = (self.score(twice_rank), &mut sums[position / length]);
            *sum += score;
            *squares += score * score;
        });
        // Scores are centred and of unit size, so little cancels.
        let count = length as f64;
        let variance =
            |&[sum, squares]: &[f64; 2]| (squares - sum * sum / count).max(0.0) / (count - 1.0);
        ChainMoments {
            length,
            means: sums.iter().map(|[sum, _]| sum / count).collect(),
            variances: sums.iter().map(variance).collect(),
        }
    }
}

/// Ranks the values from the first `size` positions among themselves, and visits each position with
/// twice its rank from 0. Ties share their mean rank.
///
/// A Metropolis chain repeats itself at random, so nothing here branches on a tie.
#[inline(always)]
pub(crate) fn for_each_rank(
    descending: impl Iterator<Item = (f64, u32)>,
    size: usize,
    mut visit: impl FnMut(usize, usize),
) {
    // A batch holds whole ties: each draw's position, and the highest rank of its tie.
    let mut visit_batch = |batch: &mut Vec<(u32, u32)>, mut lowest: u32| {
        let mut previous = u32::MAX;
        for (rank, &(position, highest)) in (lowest..).zip(batch.iter().rev()) {
            lowest = select_unpredictable(highest == previous, lowest, rank);
            previous = highest;
            visit(position as usize, lowest as usize + highest as usize);
        }
        batch.clear();
    };
    let mut batch = Vec::with_capacity(2 * BATCH);
    let (mut rank, mut highest, mut previous) = (size as u32, 0, f64::NAN);
    for (value, position) in descending {
        if (position as usize) < size {
            if batch.len() >= BATCH && value != previous {
                visit_batch(&mut batch, rank);
            }
            rank -= 1;
            highest = select_unpredictable(value == previous, highest, rank);
            previous = value;
            batch.push((position, highest));
        }
    }
    visit_batch(&mut batch, 0);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_are_the_normal_quantiles() {
        for length in [2, 4098, 5000, 1_000_000] {
            let scores = NormalScores::new(Split::new(1, length));
            for twice_rank in 0..length {
                let blom = (twice_rank as f64 / 2.0 + 0.625) / (length as f64 + 0.25);
                assert!((scores.score(twice_rank) - normal_quantile(blom)).abs() < 1e-13);
            }
            assert_eq!(scores.score(length - 1), 0.0);
        }
    }
}
