//! The step sizes of a block of coordinates.

use std::ops::Range;

use mc_core::Point;
use mc_core::engine::{require, require_length, require_positive, require_some};

use crate::Result;

/// One positive size for a whole block, or one for each of its coordinates.
#[derive(Clone, Debug)]
pub(super) struct Sizes {
    first: f64,
    later: Vec<f64>,
}

impl Sizes {
    pub(super) fn new(name: &str, sizes: &impl Point) -> Result<Self> {
        let sizes = sizes.coordinates();
        require_some("sizes", sizes.len())?;
        sizes
            .iter()
            .try_for_each(|&size| require_positive(name, size))?;
        Ok(Self {
            first: sizes[0],
            later: sizes[1..].to_vec(),
        })
    }

    /// Checks that they suit this block of a state with `dimension` coordinates.
    pub(super) fn check(&self, block: &Range<usize>, dimension: usize) -> Result<()> {
        require_some("coordinates to move", block.len())?;
        require(
            block.end <= dimension,
            "the end of the block",
            block.end as f64,
            "at most the dimension",
        )?;
        match self.later.len() {
            0 => Ok(()),
            later => Ok(require_length("the list of sizes", 1 + later, block.len())?),
        }
    }

    /// The size for the coordinate at this place in the block.
    #[inline(always)]
    pub(super) fn of(&self, place: usize) -> f64 {
        *place
            .checked_sub(1)
            .and_then(|later| self.later.get(later))
            .unwrap_or(&self.first)
    }
}
