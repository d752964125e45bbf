//! The default sampler's kernel: one Metropolis step along each learned direction.

use std::marker::PhantomData;
use std::sync::Arc;

use mc_core::{Real, Stream, Truth};
use nalgebra::DMatrix;

use super::Parameters;
use super::space::Space;
use crate::{Coordinates, Error, Kernel, Result, Step};

/// What a step length is multiplied by after an acceptance and after a rejection, during warm-up.
/// They balance when 40% of the steps are accepted, where means and variances both mix well.
const ADAPTATION: (f64, f64) = (1.66, 1.0 / 1.4);

/// Steps along the columns of the Cholesky factor of the posterior's covariance, along which a
/// normal posterior falls apart into independent coordinates.
pub(super) struct Sweep<R, P, F> {
    pub space: Arc<Space<P, F>>,
    /// Lower triangular.
    pub directions: DMatrix<f64>,
    /// Whether step lengths still adapt, which makes it no valid kernel.
    pub adapts: bool,
    width: PhantomData<R>,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Memory<R> {
    pub ln_density: R,
    /// Each chain's step length along each direction.
    pub lengths: Vec<R>,
    candidate: Vec<R>,
    bounded: Vec<R>,
}

impl<R, P, F> Sweep<R, P, F> {
    pub fn new(space: Arc<Space<P, F>>) -> Self {
        let dimension = space.axes.names.len();
        Self {
            space,
            directions: DMatrix::identity(dimension, dimension),
            adapts: true,
            width: PhantomData,
        }
    }
}

/// A symmetric step of about unit size. It is seldom tiny, because a tiny step costs as much as any
/// and goes nowhere. But one in ten is short, so that a chain can enter and leave a narrow part of
/// the posterior.
#[inline(always)]
fn unit_step<R: Real>(stream: &mut Stream) -> R {
    let (z, u) = (stream.normal::<R>(), stream.uniform::<R>() - 0.5);
    let size = u.abs().lt(0.05).select(z.abs() * -2.5, z * 0.3).exp();
    u.lt(0.0).select(-size, size)
}

impl<R: Real, P: Parameters + Send, F> Kernel for Sweep<R, P, F>
where
    Vec<R>: Coordinates<R>,
    F: Fn(P::View<'_, R>) -> R + Send + Sync,
{
    type Real = R;
    type State = Vec<R>;
    type Memory = Memory<R>;

    fn start(&self, state: &Vec<R>) -> Result<Memory<R>> {
        let mut bounded = state.clone();
        let ln_density = self.space.ln_density(state, &mut bounded)?;
        if let Some(lane) = (!ln_density.is_finite()).first() {
            return Err(Error::outside(
                "target",
                &self.space.axes.named(&bounded, lane),
            ));
        }
        Ok(Memory {
            ln_density,
            lengths: vec![R::from(1.0); state.len()],
            candidate: state.clone(),
            bounded,
        })
    }

    #[inline(always)]
    fn step(&self, state: &mut Vec<R>, memory: &mut Memory<R>, step: &mut Step<R>) -> Result<()> {
        let Memory {
            ln_density,
            lengths,
            candidate,
            bounded,
        } = memory;
        let columns = self.directions.as_slice().chunks_exact(state.len());
        for (axis, (direction, length)) in columns.zip(lengths).enumerate() {
            let distance = unit_step::<R>(step.stream) * *length;
            for ((y, &x), &slope) in candidate.iter_mut().zip(&*state).zip(direction).skip(axis) {
                *y = x + distance * slope;
            }
            let proposed = self.space.ln_density(candidate, bounded)?;
            let accepted = step.accept(proposed - *ln_density);
            *ln_density = accepted.select(proposed, *ln_density);
            for (x, &y) in state[axis..].iter_mut().zip(&candidate[axis..]) {
                *x = accepted.select(y, *x);
            }
            // Later directions leave this coordinate alone.
            candidate[axis] = state[axis];
            if self.adapts {
                *length = (*length * accepted.select(ADAPTATION.0, ADAPTATION.1))
                    .max(1e-30)
                    .min(1e30);
            }
        }
        Ok(())
    }

    fn rates(&self) -> usize {
        0
    }
}
