//! Rank normalisation: each draw is replaced by the normal quantile of its rank.

use std::f64::consts::SQRT_2;

use statrs::function::erf::erfc_inv;

use crate::centred::Centred;
use crate::parallel::Threads;
use crate::sort::Order;
use crate::split::Split;

/// The normal score of every rank that split chains of one shape can have. Parameters share it.
pub(crate) struct NormalScores {
    split: Split,
    /// By twice the rank from 0, since ties share their mean rank. The upper half is its mirror.
    lower_half: Vec<f64>,
}

impl NormalScores {
    pub fn new(split: Split) -> Self {
        let size = split.size();
        let score = |twice_rank: usize| {
            let blom = (twice_rank as f64 / 2.0 + 0.625) / (size as f64 + 0.25);
            -SQRT_2 * erfc_inv(2.0 * blom)
        };
        let lower_half = Threads::for_size(size).map(size, score);
        Self { split, lower_half }
    }

    fn score(&self, twice_rank: usize) -> f64 {
        match self.lower_half.get(twice_rank) {
            Some(&score) => score,
            None => -self.lower_half[2 * (self.lower_half.len() - 1) - twice_rank],
        }
    }

    /// The half chains of scores, given the order of draws in the split layout.
    pub fn of(&self, order: &Order) -> Centred {
        let mut scores = vec![0.0; self.split.size()];
        order.for_each_rank(scores.len(), |position, twice_rank| {
            scores[position] = self.score(twice_rank);
        });
        self.split.centre(scores)
    }
}

impl Order {
    /// Ranks the values from the first `size` positions among themselves, and visits each position
    /// with twice its rank from 0. Ties share their mean rank.
    #[inline(always)]
    pub fn for_each_rank(&self, size: usize, mut visit: impl FnMut(usize, usize)) {
        let (mut start, mut rank) = (0, 0);
        for ties in self.values.chunk_by(|a, b| a == b) {
            let positions = self.positions[start..][..ties.len()].iter();
            let ranked = positions.map(|&at| at as usize).filter(|&at| at < size);
            let count = ranked.clone().count();
            ranked.for_each(|position| visit(position, 2 * rank + count - 1));
            start += ties.len();
            rank += count;
        }
    }
}
