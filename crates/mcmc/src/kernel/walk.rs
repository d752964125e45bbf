//! Random-walk proposals.

use std::ops::Range;

use mc_core::engine::require_length;
use mc_core::law::MultivariateNormal;
use mc_core::{JointLaw, Point, Real, Stream};

use super::Proposal;
use super::sizes::Sizes;
use crate::{Coordinates, Result};

/// Adds an independent step to each coordinate.
///
/// The size is one number for all coordinates, or an array or vector with one for each.
#[derive(Clone, Debug)]
pub struct RandomWalk<const IS_NORMAL: bool = true> {
    sizes: Sizes,
}

impl RandomWalk<false> {
    /// Steps that are uniform between `-half_width` and `half_width`.
    ///
    /// # Errors
    /// A half-width that is not positive and finite.
    pub fn uniform(half_width: impl Point) -> Result<Self> {
        Ok(Self {
            sizes: Sizes::new("the half-width", &half_width)?,
        })
    }
}

impl RandomWalk<true> {
    /// Normal steps with this standard deviation.
    ///
    /// # Errors
    /// A deviation that is not positive and finite.
    pub fn normal(deviation: impl Point) -> Result<Self> {
        Ok(Self {
            sizes: Sizes::new("the deviation", &deviation)?,
        })
    }
}

impl<const IS_NORMAL: bool> RandomWalk<IS_NORMAL> {
    /// Moves only these coordinates, as one block of a [`Scan`](super::Scan).
    pub fn on(self, coordinates: Range<usize>) -> BlockWalk<IS_NORMAL> {
        BlockWalk {
            walk: self,
            block: coordinates,
        }
    }

    #[inline(always)]
    fn perturb<R: Real>(&self, from: &[R], to: &mut [R], stream: &mut Stream) {
        for (axis, (y, x)) in to.iter_mut().zip(from).enumerate() {
            let size = self.sizes.of(axis);
            *y = match IS_NORMAL {
                true => stream.normal::<R>() * size + *x,
                false => (stream.uniform::<R>() - 0.5) * (2.0 * size) + *x,
            };
        }
    }
}

impl<R: Real, S: Coordinates<R>, const IS_NORMAL: bool> Proposal<R, S> for RandomWalk<IS_NORMAL> {
    fn check(&self, start: &S) -> Result<()> {
        let dimension = start.coordinates().len();
        self.sizes.check(&(0..dimension), dimension)
    }

    #[inline(always)]
    fn propose(&self, state: &S, candidate: &mut S, stream: &mut Stream) -> Option<R> {
        self.perturb(state.coordinates(), candidate.coordinates_mut(), stream);
        None
    }
}

/// The proposal of [`RandomWalk::on`].
#[derive(Clone, Debug)]
pub struct BlockWalk<const IS_NORMAL: bool> {
    walk: RandomWalk<IS_NORMAL>,
    block: Range<usize>,
}

impl<R: Real, S: Coordinates<R>, const IS_NORMAL: bool> Proposal<R, S> for BlockWalk<IS_NORMAL> {
    fn check(&self, start: &S) -> Result<()> {
        self.walk
            .sizes
            .check(&self.block, start.coordinates().len())
    }

    #[inline(always)]
    fn propose(&self, state: &S, candidate: &mut S, stream: &mut Stream) -> Option<R> {
        let (from, to) = (state.coordinates(), candidate.coordinates_mut());
        to.copy_from_slice(from);
        self.walk.perturb(
            &from[self.block.clone()],
            &mut to[self.block.clone()],
            stream,
        );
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
        let dimension = start.coordinates().len();
        Ok(require_length(
            "the covariance",
            self.0.dimension(),
            dimension,
        )?)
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
