//! Saving a model's chains, adaptation and draws.

use mc_core::Real;

use super::course::{Course, Stage};
use super::sweep::Memory;
use super::{Model, Parameters};
use crate::sampler::checkpoint::{MISMATCHED, NOT_STARTED, Saved, open, seal};
use crate::sampler::row::Row;
use crate::{Coordinates, Result};

/// The names, the ranges and the number of chains.
type Settings = (Vec<String>, Vec<(f64, f64)>, usize);
/// The settings, the stage, the directions, the thinning and the chains.
type Contents<R> = (
    Settings,
    Stage,
    Vec<f64>,
    u64,
    Vec<Row<R, Vec<R>, Memory<R>>>,
);

impl<R: Real + Saved, P, F> Model<R, P, F>
where
    Vec<R>: Coordinates<R, One = Vec<f64>>,
    P: Parameters + Send,
    F: Fn(P::View<'_, R>) -> R + Send + Sync,
{
    /// The chains, their streams, the adaptation and the draws so far, as bytes to store.
    ///
    /// # Errors
    /// Chains that have not begun, or that have failed.
    pub fn checkpoint(&self) -> Result<Vec<u8>> {
        let Course { sampler, stage } = self.course.as_ref().ok_or(NOT_STARTED)?;
        let directions = sampler.kernel.directions.as_slice();
        seal(&(
            self.settings(),
            stage,
            directions,
            sampler.thinning(),
            sampler.running_rows()?,
        ))
    }

    /// Takes up the chains of a [`checkpoint`](Self::checkpoint). Call it after the other settings.
    ///
    /// # Errors
    /// [`Error::Checkpoint`](crate::Error::Checkpoint) if it is damaged, of an unknown version, or
    /// of another model: the log density must give every chain the value that it had.
    pub fn resume(self, checkpoint: &[u8]) -> Result<Self> {
        let (settings, stage, directions, thinning, rows): Contents<R> = open(checkpoint)?;
        if settings != self.settings() {
            return Err(MISMATCHED);
        }
        for row in &rows {
            let ln_density = self.space.ln_density(&row.state, &mut row.state.clone());
            if !ln_density.is_ok_and(|value| value.as_slice() == row.memory.ln_density.as_slice()) {
                return Err(MISMATCHED);
            }
        }
        let Course { mut sampler, .. } =
            Course::new(self.space.clone(), Vec::new(), self.chains, stage.seed);
        sampler.thin_from_now(thinning);
        sampler.rows = rows;
        sampler.kernel.directions.copy_from_slice(&directions);
        sampler.kernel.adapts = stage.warm_up.is_some();
        Ok(Self {
            course: Some(Course { sampler, stage }),
            ..self
        })
    }

    fn settings(&self) -> Settings {
        (
            self.space.axes.names.clone(),
            self.space.axes.ranges.clone(),
            self.chains,
        )
    }
}
