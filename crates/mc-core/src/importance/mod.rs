//! Importance sampling, with the weights kept as logarithms.

mod weights;

use weights::{Averaging, reweigh};

use crate::average::Layout;
use crate::engine::fuse;
use crate::require::require_length;
use crate::{
    Estimate, JointDensity, Lanes, Observation, Point, Result, Run, Stream, View, formula,
};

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
    require_length("the proposal", proposal.dimension(), target.dimension())?;
    let ln_constant = target.joint_ln_constant();
    let ln_target = formula!(|point: &[Lanes]| target.joint_ln_kernel(point) + ln_constant);
    Ok(weigh(Averaging::Plain, proposal, ln_target, function, run)?.estimates)
}

/// Importance sampling from a log density that need not be normalised, such as a posterior's.
///
/// The log density may be as far from 0 as it likes: no weight overflows or underflows for that.
///
/// ```
/// use mc_core::{Importance, Lanes, Run, formula, law::Normal};
///
/// let ln_posterior = formula!(|x: Lanes| -5000.0 - 2.0 * (x - 1.0).square());
/// let sampler = Importance::new(Normal::new(0.0, 2.0)?, ln_posterior);
/// let posterior = sampler.mean(|x| x, &Run::samples(100_000))?;
/// assert!(posterior.estimates.agrees_with(1.0));
/// assert!(posterior.ln_constant.agrees_with(-4999.774_209));
/// assert!(posterior.effective_samples > 25_000.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Importance<Q, F> {
    proposal: Q,
    ln_target: F,
}

/// The outcome of importance sampling.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reweighted<E = Estimate> {
    /// The figures asked for, in the shape that the function returns.
    pub estimates: E,
    /// The logarithm of the target's normalising constant: of its integral, or the evidence.
    pub ln_constant: Estimate,
    /// How many equally weighted draws the weights are worth: (Σw)²/Σw².
    pub effective_samples: f64,
    /// The shape of the weights' tail, unless the largest are equal. Above ½, the proposal's tails
    /// are too light for the target.
    pub pareto_k: Option<f64>,
}

impl<Q: JointDensity, F: Fn(View<Q::Point>) -> Lanes + Sync> Importance<Q, F> {
    /// A sampler that weights draws of `proposal`, which must cover the target.
    pub fn new(proposal: Q, ln_target: F) -> Self {
        Self {
            proposal,
            ln_target,
        }
    }

    /// The mean of `function` under the normalised target, Σwf/Σw, whose bias falls as 1/n.
    ///
    /// # Errors
    /// An invalid budget; a weight or a weighted value that is NaN or infinite, with its point;
    /// [`NoWeight`](crate::Error::NoWeight).
    pub fn mean<O: Observation>(
        &self,
        function: impl Fn(View<Q::Point>) -> O + Sync,
        run: &Run,
    ) -> Result<Reweighted<O::Estimates>> {
        self.average(Averaging::SelfNormalised, function, run)
    }

    /// The integral of `function` times the target as it is given, Σwf/n, which is unbiased.
    ///
    /// # Errors
    /// As [`mean`](Self::mean), and an integral too large for `f64`.
    pub fn integral<O: Observation>(
        &self,
        function: impl Fn(View<Q::Point>) -> O + Sync,
        run: &Run,
    ) -> Result<Reweighted<O::Estimates>> {
        self.average(Averaging::Plain, function, run)
    }

    fn average<O: Observation>(
        &self,
        averaging: Averaging,
        function: impl Fn(View<Q::Point>) -> O + Sync,
        run: &Run,
    ) -> Result<Reweighted<O::Estimates>> {
        let ln_target = formula!(|point: &[Lanes]| (self.ln_target)(Q::Point::view(point)));
        weigh(averaging, &self.proposal, ln_target, function, run)
    }
}

/// The only part that is compiled for each formula.
fn weigh<Q: JointDensity, O: Observation>(
    averaging: Averaging,
    proposal: &Q,
    ln_target: impl Fn(&[Lanes]) -> Lanes + Sync,
    function: impl Fn(View<Q::Point>) -> O + Sync,
    run: &Run,
) -> Result<Reweighted<O::Estimates>> {
    let ln_constant = proposal.joint_ln_constant();
    let draw = |stream: &mut Stream, point: &mut [Lanes], values: &mut [Lanes]| {
        fuse(formula!(|| {
            proposal.draw_into(stream, point);
            values[O::COUNT] = ln_target(point) - proposal.joint_ln_kernel(point) - ln_constant;
            let observation = function(Q::Point::view(point));
            for (index, value) in values[..O::COUNT].iter_mut().enumerate() {
                *value = observation.figure(index);
            }
        }));
    };
    let layout = Layout::of::<O>("weighted function", proposal.dimension());
    let found = reweigh(averaging, layout, &draw, run)?;
    Ok(Reweighted {
        estimates: O::arrange(&found.estimates),
        ln_constant: found.ln_constant,
        effective_samples: found.effective_samples,
        pareto_k: found.pareto_k,
    })
}
