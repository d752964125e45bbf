//! The loop behind every average of independent samples.

use crate::control::Controls;
use crate::engine::{Accumulator, Block, Moments, Outcome, fuse};
use crate::point::point_in_lane;
use crate::run::rows_of;
use crate::{Error, Estimate, Lanes, Observation, Point, Result, Run, Stream, Truth, formula};

/// Averages what `observe` returns. It draws a point into the slice, so that an error can name it.
pub(crate) fn average<P: Point, O: Observation>(
    dimension: usize,
    what: &'static str,
    observe: impl Fn(&mut Stream, &mut [Lanes]) -> O + Sync,
    run: &Run,
) -> Result<Vec<Estimate>> {
    let run = &run.in_stages();
    let controls = Controls::fit(dimension, &observe, run);
    let residual = formula!(|_: &mut (), stream: &mut Stream, point: &mut [Lanes]| {
        controls.applied_to(observe(stream, point))
    });
    let simulate = |block: &mut Block| {
        Ok(observe_block::<P, _, _>(block, dimension, what, || (), &residual)?.0)
    };
    means(&simulate, O::IS_EVENT, controls.samples(), run)
}

/// Runs the blocks that are left after `spent` samples, and estimates each figure's mean.
fn means(
    simulate: &(dyn Fn(&mut Block) -> Result<Vec<Moments>> + Sync),
    are_events: bool,
    spent: u64,
    run: &Run,
) -> Result<Vec<Estimate>> {
    let estimate = |figure: &Moments| match are_events {
        true => Ok(figure.probability()),
        false => figure.mean(),
    };
    let judge = |figures: &Vec<Moments>| run.standing(figures.iter().flat_map(estimate));
    let outcome = run.after(spent).blocks(simulate, judge);
    let Outcome { tally, stop } = outcome?;
    let finished = |figure| {
        let mut estimate = estimate(figure)?.with_stop(stop);
        estimate.samples += spent;
        Ok(estimate)
    };
    tally.iter().map(finished).collect()
}

/// The moments of each figure over one block, and the state in which `observe` left it.
pub(crate) fn observe_block<P: Point, S, O: Observation>(
    block: &mut Block,
    dimension: usize,
    what: &'static str,
    start: impl Fn() -> S,
    observe: &impl Fn(&mut S, &mut Stream, &mut [Lanes]) -> O,
) -> Result<(Vec<Moments>, S)> {
    let (mut figures, mut state) = (vec![Accumulator::default(); O::COUNT], start());
    block.in_stretches(&mut |stream, samples| {
        fuse(formula!(|| {
            let mut point = P::zeros::<Lanes>(dimension);
            for live in rows_of(samples.len()) {
                let observation = (*observe)(&mut state, stream, point.as_mut());
                for (index, figure) in figures[..O::COUNT].iter_mut().enumerate() {
                    figure.push(observation.figure(index), live);
                }
            }
        }));
        Ok(())
    })?;
    if !figures.iter().all(Accumulator::is_finite) {
        return Err(first_fault(block, dimension, what, start(), observe));
    }
    Ok((figures.iter().map(Accumulator::finish).collect(), state))
}

/// Replays a block to find the value that was not finite, which spares the main loop a check.
#[cold]
fn first_fault<S, O: Observation>(
    block: &mut Block,
    dimension: usize,
    what: &'static str,
    mut state: S,
    observe: &dyn Fn(&mut S, &mut Stream, &mut [Lanes]) -> O,
) -> Error {
    block.rewind();
    let mut point = vec![Lanes::splat(0.0); dimension];
    for live in block.rows() {
        let observation = observe(&mut state, &mut block.stream, &mut point);
        for values in (0..O::COUNT).map(|index| observation.figure(index)) {
            if let Some(lane) = (!values.is_finite()).first().filter(|&lane| lane < live) {
                return Error::NotFinite {
                    what,
                    value: values[lane],
                    point: point_in_lane(&point, lane),
                };
            }
        }
    }
    Error::Overflow
}
