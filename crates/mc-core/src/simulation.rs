//! Averages over independent draws.

use crate::average::{Layout, average, in_batches};
use crate::engine::{Block, fuse};
use crate::point::figures_like;
use crate::{
    Error, JointLaw, LANES, Lanes, Observation, Point, Result, Run, Stream, Truth, View, formula,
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
    let means = average(Layout::of::<O>("result", 0), &in_batches(observe), run)?;
    Ok(O::arrange(&means))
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
        let point = &mut point[..law.dimension()];
        law.draw_into(stream, point);
        let mut size = Lanes::splat(0.0);
        for &coordinate in point.iter() {
            size += coordinate.abs();
        }
        AtDraw(function(L::Point::view(point)), size)
    });
    let layout = Layout::of::<O>("function", law.dimension());
    let means = average(layout, &in_batches(observe), run)?;
    Ok(O::arrange(&means))
}

/// An observation, and a number that is NaN where its draw is. A comparison would hide that NaN.
struct AtDraw<O>(O, Lanes);

impl<O: Observation> Observation for AtDraw<O> {
    figures_like!(O);

    const IS_EVENT: bool = O::IS_EVENT;
    const CONTROLS: usize = O::CONTROLS;

    #[inline(always)]
    fn figure(&self, index: usize) -> Lanes {
        self.1.is_nan().select(self.1, self.0.figure(index))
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
/// An invalid budget, too many draws to keep, or a draw that is not finite.
pub fn sample<L: JointLaw>(law: &L, run: &Run) -> Result<Vec<f64>> {
    let dimension = law.dimension();
    let fill = |block: &mut Block, kept: &mut [f64]| {
        block.in_stretches(&mut |stream, draws| {
            fuse(formula!(|| {
                let kept = &mut kept[draws.start * dimension..draws.end * dimension];
                let mut point = L::Point::zeros::<Lanes>(dimension);
                let point = point.as_mut();
                for row in kept.chunks_mut(LANES * dimension.max(1)) {
                    law.draw_into(stream, point);
                    for (axis, coordinate) in point.iter().enumerate() {
                        if let Some(lane) = (!coordinate.is_finite()).first() {
                            return Err(Error::NotFinite {
                                what: "draw",
                                value: std::hint::black_box(coordinate)[lane],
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
        })
    };
    Ok(run.keeping(dimension, fill)?.0)
}
