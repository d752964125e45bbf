//! Random-walk proposals.

use std::ops::Range;

use mc_core::engine::require;
use mc_core::law::MultivariateNormal;
use mc_core::{JointLaw, Point, Real, Stream};

use super::Proposal;
use crate::error::{require_length, require_positive, require_some};
use crate::{Coordinates, Result};

/// Adds an independent step to each coordinate.
///
/// The size is one number for all coordinates, or an array or vector with one for each.
#[derive(Clone, Debug)]
pub struct RandomWalk {
    is_normal: bool,
    block: Block,
}

/// The coordinates that a kernel moves, with a positive size for each.
#[derive(Clone, Debug)]
pub(super) struct Block {
    sizes: Vec<f64>,
    pub axes: Option<Range<usize>>,
}

impl Block {
    pub fn new(name: &str, sizes: &[f64]) -> Result<Self> {
        require_some("the number of sizes", sizes.len())?;
        sizes
            .iter()
            .try_for_each(|&size| require_positive(name, size))?;
        Ok(Self {
            sizes: sizes.to_vec(),
            axes: None,
        })
    }

    pub fn check(&self, dimension: usize) -> Result<()> {
        let axes = self.axes.clone().unwrap_or(0..dimension);
        require_some("the number of coordinates to move", axes.len())?;
        require(
            axes.end <= dimension,
            "the end of the block",
            axes.end as f64,
            "at most the dimension",
        )?;
        match self.sizes.len() {
            1 => Ok(()),
            found => require_length("the list of sizes", found, axes.len()),
        }
    }

    /// The size for a coordinate, unless it is to be left alone.
    #[inline(always)]
    pub fn size(&self, axis: usize) -> Option<f64> {
        let Range { start, end } = self.axes.clone().unwrap_or(0..usize::MAX);
        (start..end)
            .contains(&axis)
            .then(|| self.sizes[(axis - start).min(self.sizes.len() - 1)])
    }
}

impl RandomWalk {
    /// Steps that are uniform between `-half_width` and `half_width`.
    ///
    /// # Errors
    /// A half-width that is not positive and finite.
    pub fn uniform(half_width: impl Point) -> Result<Self> {
        Ok(Self {
            is_normal: false,
            block: Block::new("the half-width", half_width.coordinates())?,
        })
    }

    /// Normal steps with this standard deviation.
    ///
    /// # Errors
    /// A deviation that is not positive and finite.
    pub fn normal(deviation: impl Point) -> Result<Self> {
        Ok(Self {
            is_normal: true,
            block: Block::new("the deviation", deviation.coordinates())?,
        })
    }

    /// Moves only these coordinates, as one block of a [`Scan`](super::Scan).
    #[must_use]
    pub fn on(mut self, coordinates: Range<usize>) -> Self {
        self.block.axes = Some(coordinates);
        self
    }
}

impl<R: Real, S: Coordinates<R>> Proposal<R, S> for RandomWalk {
    fn check(&self, start: &S) -> Result<()> {
        self.block.check(start.coordinates().len())
    }

    #[inline(always)]
    fn propose(&self, state: &S, candidate: &mut S, stream: &mut Stream) -> Option<R> {
        for (axis, (y, &x)) in candidate
            .coordinates_mut()
            .iter_mut()
            .zip(state.coordinates())
            .enumerate()
        {
            match self.block.size(axis) {
                Some(size) if self.is_normal => *y = x + stream.normal::<R>() * size,
                Some(size) => *y = x + (stream.uniform::<R>() - 0.5) * (2.0 * size),
                None => *y = x,
            }
        }
        None
    }
}

/// Adds a normal step with a given covariance. For a nearly normal target in d dimensions, the
/// best is the target's covariance times 2.38² / d.
#[derive(Clone, Debug)]
pub struct CorrelatedWalk(MultivariateNormal<Vec<f64>>);

impl CorrelatedWalk {
    /// Steps with these rows as their covariance matrix.
    ///
    /// # Errors
    /// A covariance that is not symmetric and positive definite.
    pub fn new(covariance: &[impl AsRef<[f64]>]) -> Result<Self> {
        Ok(Self(MultivariateNormal::new(
            vec![0.0; covariance.len()],
            covariance,
        )?))
    }
}

impl<R: Real, S: Coordinates<R>> Proposal<R, S> for CorrelatedWalk {
    fn check(&self, start: &S) -> Result<()> {
        require_length(
            "the covariance",
            self.0.dimension(),
            start.coordinates().len(),
        )
    }

    #[inline(always)]
    fn propose(&self, state: &S, candidate: &mut S, stream: &mut Stream) -> Option<R> {
        self.0.draw_into(stream, candidate.coordinates_mut());
        for (y, &x) in candidate
            .coordinates_mut()
            .iter_mut()
            .zip(state.coordinates())
        {
            *y += x;
        }
        None
    }
}
