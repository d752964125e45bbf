//! What is done with each state that is recorded: average it, or keep it.

use mc_core::engine::TimeAverage;
use mc_core::{Observation, Real, Truth};

use crate::{Error, Result, State};

/// Sees the state of a row at every recorded step.
pub(super) trait Recorder<R, S>: Send {
    fn record(&mut self, state: &S, averages: &mut [TimeAverage<R>]) -> Result<()>;

    /// Checks a state that has just spoilt an average.
    fn find_fault(&self, _state: &S) -> Result<()> {
        Ok(())
    }
}

#[inline(always)]
pub(crate) fn finite<R: Real>(values: R, state: &impl State<R>) -> Result<R> {
    match (!values.is_finite()).first() {
        Some(lane) => Err(Error::not_finite(
            "observed value",
            values.lane(lane),
            &state.chain(lane),
        )),
        None => Ok(values),
    }
}

/// Averages a function of the state.
pub(super) struct Averager<'a, F>(pub &'a F);

impl<R: Real, S: State<R>, O: Observation<R>, F: Fn(S::View<'_>) -> O + Sync> Recorder<R, S>
    for Averager<'_, F>
{
    #[inline(always)]
    fn record(&mut self, state: &S, averages: &mut [TimeAverage<R>]) -> Result<()> {
        let observation = self.0(state.view());
        for (index, average) in averages[..O::COUNT].iter_mut().enumerate() {
            average.push(observation.figure(index));
        }
        Ok(())
    }

    fn find_fault(&self, state: &S) -> Result<()> {
        let observation = self.0(state.view());
        (0..O::COUNT).try_for_each(|index| finite(observation.figure(index), state).map(drop))
    }
}

/// Draws are gathered this many at a time, so that each chain's are written side by side.
const TILE: usize = 64;

/// Keeps figures of the state, as chain × figure × draw.
pub(super) struct Keeper<'a, R, F> {
    observe: &'a F,
    figures: usize,
    /// The room for draws in each chain.
    length: usize,
    kept: &'a mut [f64],
    /// Draws not yet in `kept`, as draw × figure.
    tile: Vec<R>,
    filled: usize,
    written: usize,
}

impl<'a, R: Real, F> Keeper<'a, R, F> {
    pub fn new(observe: &'a F, figures: usize, length: usize, kept: &'a mut [f64]) -> Self {
        let tile = vec![R::from(0.0); TILE * figures];
        Self {
            observe,
            figures,
            length,
            kept,
            tile,
            filled: 0,
            written: 0,
        }
    }

    /// Empties the tile, and says how many draws each chain now has.
    #[inline(never)]
    pub fn flush(&mut self) -> usize {
        let draws = self.written..self.written + self.filled / self.figures;
        for (index, series) in self.kept.chunks_exact_mut(self.length).enumerate() {
            let (lane, figure) = (index / self.figures, index % self.figures);
            for (slot, draw) in series[draws.clone()]
                .iter_mut()
                .zip(self.tile.chunks_exact(self.figures))
            {
                *slot = draw[figure].lane(lane);
            }
        }
        (self.filled, self.written) = (0, draws.end);
        draws.end
    }
}

impl<R: Real, S: State<R>, F: Fn(&S, &mut [R]) + Sync> Recorder<R, S> for Keeper<'_, R, F> {
    #[inline(always)]
    fn record(&mut self, state: &S, _: &mut [TimeAverage<R>]) -> Result<()> {
        let figures = &mut self.tile[self.filled..self.filled + self.figures];
        (self.observe)(state, figures);
        for values in &*figures {
            if !values.is_finite().all() {
                finite(*std::hint::black_box(values), state)?;
            }
        }
        self.filled += self.figures;
        if self.filled == self.tile.len() {
            self.flush();
        }
        Ok(())
    }
}
