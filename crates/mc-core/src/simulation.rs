//! Averages over independent draws.

use crate::engine::{Accumulator, Block, Moments, vectorize};
use crate::point::point_in_lane;
use crate::{
    Error, Estimate, JointDensity, JointLaw, Lanes, Observation, Point, Result, Run, Stream, Truth,
    View, formula,
};

/// The mean of whatever `experiment` returns, where each lane is one independent trial.
///
/// ```
/// use mc_core::{Lanes, Run, formula, simulate};
///
/// let both_late = formula!(|stream: &mut mc_core::Stream| {
///     let (bus, train): (Lanes, Lanes) = (stream.exponential(), stream.exponential());
///     bus.gt(1.0) & train.gt(1.0)
/// });
/// assert!(simulate(both_late, &Run::samples(100_000))?.agrees_with((-2f64).exp()));
/// # Ok::<(), mc_core::Error>(())
/// ```
///
/// # Errors
/// An invalid budget, or a result that is not finite.
pub fn simulate<O: Observation>(
    experiment: impl Fn(&mut Stream) -> O + Sync,
    run: &Run,
) -> Result<O::Estimates> {
    let observe = formula!(|stream: &mut Stream, _: &mut [Lanes]| experiment(stream));
    Ok(O::arrange(&average::<[f64; 0], O>(
        0, "result", observe, run,
    )?))
}

/// The mean of `function` under `law`, or the probability of an event.
///
/// ```
/// use mc_core::{Run, expectation, formula, law::Normal};
///
/// let scores = [Normal::new(1.0, 1.0)?, Normal::new(0.0, 1.0)?];
/// let auc = expectation(&scores, formula!(|[x, y]| x.gt(y)), &Run::samples(100_000))?;
/// assert!(auc.agrees_with(0.760_249_939));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// An invalid budget, or a value that is not finite, with its point.
pub fn expectation<L: JointLaw, O: Observation>(
    law: &L,
    function: impl Fn(View<L::Point>) -> O + Sync,
    run: &Run,
) -> Result<O::Estimates> {
    let observe = formula!(|stream: &mut Stream, point: &mut [Lanes]| {
        law.draw_into(stream, point);
        function(L::Point::view(point))
    });
    Ok(O::arrange(&average::<L::Point, O>(
        law.dimension(),
        "function",
        observe,
        run,
    )?))
}

/// The mean of `function` under `target`, from weighted draws of `proposal`.
///
/// The proposal must cover every point where the target and the function are both non-zero.
///
/// ```
/// use mc_core::{Run, formula, importance, law::Normal};
///
/// let (target, proposal) = (Normal::new(0.0, 1.0)?, Normal::new(6.0, 1.0)?);
/// let tail = importance(&target, &proposal, formula!(|x| x.gt(6.0)), &Run::samples(100_000))?;
/// assert!(tail.agrees_with(9.865_876e-10) && tail.relative_error() < 0.01);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// An invalid budget, laws of different dimensions, or a weighted value that is not finite.
pub fn importance<Q: JointDensity, O: Observation>(
    target: &impl JointDensity<Point = Q::Point>,
    proposal: &Q,
    function: impl Fn(View<Q::Point>) -> O + Sync,
    run: &Run,
) -> Result<O::Estimates> {
    let (found, expected) = (proposal.dimension(), target.dimension());
    if found != expected {
        return Err(Error::WrongLength {
            name: "the proposal",
            found,
            expected,
        });
    }
    let ln_constant = target.joint_ln_constant() - proposal.joint_ln_constant();
    let observe = formula!(|stream: &mut Stream, point: &mut [Lanes]| {
        proposal.draw_into(stream, point);
        let ln_weight =
            target.joint_ln_kernel(point) - proposal.joint_ln_kernel(point) + ln_constant;
        Weighted(function(Q::Point::view(point)), ln_weight.exp())
    });
    Ok(O::arrange(&average::<Q::Point, _>(
        found,
        "weighted function",
        observe,
        run,
    )?))
}

/// An observation times a weight. Where the weight is 0, the observation may be anything.
struct Weighted<O>(O, Lanes);

impl<O: Observation> Observation for Weighted<O> {
    const COUNT: usize = O::COUNT;
    const IS_EVENT: bool = false;
    type Estimates = O::Estimates;

    #[inline(always)]
    fn figure(&self, index: usize) -> Lanes {
        self.1
            .equals(0.0)
            .select(0.0, self.0.figure(index) * self.1)
    }

    fn arrange(estimates: &[Estimate]) -> O::Estimates {
        O::arrange(estimates)
    }
}

/// Draws from `law` and keeps the draws, one point's coordinates after another's.
///
/// ```
/// use mc_core::{Run, law::Gamma, sample};
///
/// let claims = sample(&Gamma::new(2.0, 0.5)?, &Run::samples(1000))?;
/// assert_eq!(claims.len(), 1000);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// An invalid budget, too many draws to keep, or a draw that is NaN.
pub fn sample<L: JointLaw>(law: &L, run: &Run) -> Result<Vec<f64>> {
    let dimension = law.dimension();
    let fill = |block: &mut Block, kept: &mut [f64]| {
        vectorize(formula!(|| {
            let mut point = L::Point::zeros::<Lanes>(dimension);
            let point = point.as_mut();
            for row in kept.chunks_mut(crate::LANES * dimension.max(1)) {
                law.draw_into(&mut block.stream, point);
                for (axis, coordinate) in point.iter().enumerate() {
                    if coordinate.is_nan().any() {
                        return Err(Error::NotFinite {
                            what: "draw",
                            value: f64::NAN,
                            point: Vec::new(),
                        });
                    }
                    for (slot, &value) in
                        row.chunks_exact_mut(point.len()).zip(coordinate.as_array())
                    {
                        slot[axis] = value;
                    }
                }
            }
            Ok(())
        }))
    };
    Ok(run.keeping(dimension, fill)?.0)
}

/// Averages what `observe` returns. It draws a point into the slice, so that an error can name it.
pub(crate) fn average<P: Point, O: Observation>(
    dimension: usize,
    what: &'static str,
    observe: impl Fn(&mut Stream, &mut [Lanes]) -> O + Sync,
    run: &Run,
) -> Result<Vec<Estimate>> {
    let simulate_block = |block: &mut Block| {
        let mut figures = vec![Accumulator::default(); O::COUNT];
        vectorize(formula!(|| {
            let mut point = P::zeros::<Lanes>(dimension);
            for live in block.rows() {
                let observation = observe(&mut block.stream, point.as_mut());
                for (index, figure) in figures[..O::COUNT].iter_mut().enumerate() {
                    figure.push(observation.figure(index), live);
                }
            }
        }));
        if !figures.iter().all(Accumulator::is_finite) {
            block.stream = Stream::new(run.seed(), block.index);
            return Err(first_fault(block, dimension, what, &observe));
        }
        Ok(figures.iter().map(Accumulator::finish).collect::<Vec<_>>())
    };
    let estimate = |figure: &Moments| {
        if O::IS_EVENT {
            Ok(figure.probability())
        } else {
            figure.mean()
        }
    };
    let is_accurate =
        |figure: &Moments| estimate(figure).is_ok_and(|estimate| run.is_met_by(&estimate));
    let outcome = run.blocks(simulate_block, |figures| figures.iter().all(is_accurate))?;
    outcome
        .tally
        .iter()
        .map(|figure| Ok(estimate(figure)?.with_stop(outcome.stop)))
        .collect()
}

/// Replays a block to find the value that was not finite, which spares the main loop a check.
#[cold]
fn first_fault<O: Observation>(
    block: &mut Block,
    dimension: usize,
    what: &'static str,
    observe: &impl Fn(&mut Stream, &mut [Lanes]) -> O,
) -> Error {
    let mut point = vec![Lanes::splat(0.0); dimension];
    for _ in block.rows() {
        let observation = observe(&mut block.stream, &mut point);
        for values in (0..O::COUNT).map(|index| observation.figure(index)) {
            if let Some(lane) = (!values.is_finite()).first() {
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
