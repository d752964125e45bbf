//! The loop behind every average of independent samples.
//!
//! Only a loop that writes rows of values is compiled for each formula. All else takes that loop as
//! a trait object, and is compiled once.

use crate::control::Controls;
use crate::engine::{Accumulator, Block, Moments, Outcome, fuse};
use crate::estimate::WAITING_ROWS;
use crate::point::point_in_lane;
use crate::{Error, Estimate, LANES, Lanes, Observation, Result, Run, Stream, Truth, formula};

/// What an [`Observation`] holds, and where it is made.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    /// What an error calls the formula.
    pub what: &'static str,
    pub dimension: usize,
    pub figures: usize,
    pub controls: usize,
    pub are_events: bool,
}

impl Layout {
    pub(crate) fn of<O: Observation>(what: &'static str, dimension: usize) -> Self {
        Self {
            what,
            dimension,
            figures: O::COUNT,
            controls: O::CONTROLS,
            are_events: O::IS_EVENT,
        }
    }

    /// The room that one observation takes: its figures, and then its controls.
    #[inline(always)]
    pub(crate) fn width(&self) -> usize {
        (self.figures + self.controls).max(1)
    }
}

/// Draws points, and fills its last argument with one observation after another. It leaves the last
/// point in the slice before that, so that an error can name it.
pub(crate) type Observe<'a> = dyn Fn(&mut Stream, &mut [Lanes], &mut [Lanes]) + Sync + 'a;

/// Turns a function that draws a point and observes it into an [`Observe`].
#[inline(always)]
pub(crate) fn in_batches<O: Observation>(
    observe: impl Fn(&mut Stream, &mut [Lanes]) -> O + Sync,
) -> impl Fn(&mut Stream, &mut [Lanes], &mut [Lanes]) + Sync {
    move |stream, point, values| {
        fuse(formula!(|| {
            for values in values.chunks_exact_mut((O::COUNT + O::CONTROLS).max(1)) {
                record(observe(stream, point), values);
            }
        }))
    }
}

#[inline(always)]
pub(crate) fn record<O: Observation>(observation: O, values: &mut [Lanes]) {
    for (index, value) in values[..O::COUNT + O::CONTROLS].iter_mut().enumerate() {
        *value = observation.figure(index);
    }
}

/// A value times a weight. Where either is 0, the other may be anything.
#[inline(always)]
pub(crate) fn weighted(value: Lanes, weight: Lanes) -> Lanes {
    (value.equals(0.0) | weight.equals(0.0)).select(0.0, value * weight)
}

/// Estimates the mean of each figure.
pub(crate) fn average(layout: Layout, observe: &Observe, run: &Run) -> Result<Vec<Estimate>> {
    let run = &run.in_stages();
    let controls = Controls::fit(layout, observe, run);
    let simulate = |block: &mut Block| -> Result<_> {
        let residual = |_: &mut (), stream: &mut _, point: &mut _, values: &mut [Lanes]| {
            observe(stream, point, values);
            controls.subtract_from(values);
        };
        Ok(observe_block(block, layout, || (), &residual)?.0)
    };
    let estimate = |figure: &Moments| match layout.are_events {
        true => Ok(figure.probability()),
        false => figure.mean(),
    };
    let judge = |figures: &Vec<Moments>| run.standing(figures.iter().flat_map(estimate));
    let Outcome { tally, stop } = run.after(controls.samples()).blocks(simulate, judge)?;
    let finished = |figure| {
        let mut estimate = estimate(figure)?.with_stop(stop);
        estimate.samples += controls.samples();
        Ok(estimate)
    };
    tally.iter().map(finished).collect()
}

/// An [`Observe`] that keeps a state through a block.
type ObserveWith<'a, S> = dyn Fn(&mut S, &mut Stream, &mut [Lanes], &mut [Lanes]) + 'a;

/// The moments of each figure over one block, and the state in which `observe` left it.
pub(crate) fn observe_block<S>(
    block: &mut Block,
    layout: Layout,
    start: impl Fn() -> S,
    observe: &ObserveWith<S>,
) -> Result<(Vec<Moments>, S)> {
    let (mut figures, mut state) = (vec![Accumulator::default(); layout.figures], start());
    // A batch is long enough to hide the call, and short enough for the L1 cache.
    let width = layout.width();
    let rows = WAITING_ROWS
        .div_ceil(width)
        .min(block.samples.div_ceil(LANES));
    let mut room = vec![Lanes::default(); layout.dimension + rows * width];
    let (point, values) = room.split_at_mut(layout.dimension);
    block.in_stretches(&mut |stream, samples| {
        for first in samples.clone().step_by(rows * LANES) {
            let count = (samples.end - first).min(rows * LANES);
            let values = &mut values[..count.div_ceil(LANES) * width];
            observe(&mut state, stream, point, values);
            for (index, figure) in figures.iter_mut().enumerate() {
                figure.extend(&values[index..], width, count);
            }
        }
        Ok(())
    })?;
    if figures.iter().all(Accumulator::is_finite) {
        return Ok((figures.iter().map(Accumulator::finish).collect(), state));
    }

    // Replaying the block to find the value that was not finite spares the main loop a check.
    block.rewind();
    let mut state = start();
    for live in block.rows() {
        observe(&mut state, &mut block.stream, point, &mut values[..width]);
        require_finite(layout.what, point, &values[..layout.figures], live)?;
    }
    Err(Error::Overflow)
}

#[cold]
fn require_finite(
    what: &'static str,
    point: &[Lanes],
    values: &[Lanes],
    live: usize,
) -> Result<()> {
    for values in values {
        if let Some(lane) = (!values.is_finite()).first().filter(|&lane| lane < live) {
            let (value, point) = (values[lane], point_in_lane(point, lane));
            return Err(Error::NotFinite { what, value, point });
        }
    }
    Ok(())
}
