//! Passing the log density from one kernel to the next, so that it is not evaluated again.

use mc_core::Real;

use super::{Kernel, Step};
use crate::{DensityId, Result};

/// The log density where the chains stand, and whose it is, if that is known.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
// An id means nothing to another process, and evaluating again gives the same bits.
#[cfg_attr(feature = "serde", serde(bound = ""))]
pub struct Handover<R> {
    #[cfg_attr(feature = "serde", serde(skip))]
    known: Option<(DensityId, R)>,
}

impl<R: Real> Handover<R> {
    #[inline(always)]
    pub(super) fn empty() -> Self {
        Self { known: None }
    }

    #[inline(always)]
    pub(super) fn of(id: Option<DensityId>, ln_density: R) -> Self {
        Self {
            known: id.map(|id| (id, ln_density)),
        }
    }

    #[inline(always)]
    pub(super) fn get(&self, wanted: Option<DensityId>) -> Option<R> {
        match self.known {
            Some((id, ln_density)) if Some(id) == wanted => Some(ln_density),
            _ => None,
        }
    }

    /// Takes a step of a kernel whose chains another kernel may have moved.
    #[inline(always)]
    pub(super) fn step<K: Kernel<Real = R>>(
        &mut self,
        kernel: &K,
        state: &mut K::State,
        memory: &mut K::Memory,
        step: &mut Step<R>,
    ) -> Result<()> {
        match (kernel.held_density(memory), self.known.take()) {
            (Some((wanted, held)), Some((id, ln_density))) if id == wanted => *held = ln_density,
            _ => kernel.refresh(state, memory)?,
        }
        kernel.step(state, memory, step)?;
        if let Some((id, held)) = kernel.held_density(memory) {
            self.known = Some((id, *held));
        }
        Ok(())
    }
}
