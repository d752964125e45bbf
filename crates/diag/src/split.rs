//! Chains cut in half, so that one that drifts disagrees with itself.

use ndarray::Axis;

use crate::centred::Centred;
use crate::chains::{Chains, append_rows};

/// The layout of a parameter's draws once split: the first half of every chain, then the second
/// half of every chain, then the middle draws of chains of odd length. The middle draws count
/// towards means and quantiles, but not towards ranks, R-hat or ESS.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Split {
    pub halves: usize,
    pub half_length: usize,
}

impl Split {
    pub(crate) fn new(chains: usize, length: usize) -> Self {
        Self {
            halves: 2 * chains,
            half_length: length / 2,
        }
    }

    /// The number of draws, leaving out the middle ones.
    pub(crate) fn size(self) -> usize {
        self.halves * self.half_length
    }

    /// The half chains among `values`, which are in this layout.
    pub(crate) fn centre(self, mut values: Vec<f64>) -> Centred {
        values.truncate(self.size());
        Centred::new(values, self.half_length)
    }
}

impl Chains<'_> {
    /// A copy of the draws in the split layout.
    pub(crate) fn split(&self) -> (Split, Vec<f64>) {
        let length = self.draws_per_chain();
        let split = Split::new(self.chain_count(), length);
        let (middle, second) = (split.half_length, length - split.half_length);
        let mut values = Vec::with_capacity(self.values.len());
        for part in [0..middle, second..length, middle..second] {
            append_rows(&mut values, self.values.slice_axis(Axis(1), part.into()));
        }
        (split, values)
    }
}
