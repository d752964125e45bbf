//! How a Metropolis-Hastings kernel comes by its candidates.

use mc_core::engine::require_length;
use mc_core::{JointDensity, JointLaw, Real, Stream, Truth};

use crate::transform::Transform;
use crate::{Coordinates, Error, Result, State};

/// A way to propose the next state.
pub trait Proposal<R: Real, S: State<R>>: Sync {
    /// Whether it draws from a part of the density that the target leaves out.
    const HOLDS_THE_PRIOR: bool = false;

    /// Checks that it can propose from a starting state.
    ///
    /// # Errors
    /// If it cannot.
    fn check(&self, _start: &S) -> Result<()> {
        Ok(())
    }

    /// Overwrites `candidate`, and returns the Hastings term
    /// `ln q(state | candidate) − ln q(candidate | state)`, or `None` if it is always 0.
    fn propose(&self, state: &S, candidate: &mut S, stream: &mut Stream) -> Option<R>;
}

/// A candidate, with its Hastings term or the promise that it needs none.
#[derive(Clone, Copy, Debug)]
pub struct Proposed<S, R = f64> {
    pub(super) candidate: S,
    pub(super) ln_hastings: Option<R>,
}

/// The log densities of proposing a move and its reverse, up to a common constant.
#[derive(Clone, Copy, Debug)]
pub struct Hastings<R> {
    /// Of proposing the candidate from the current state.
    pub ln_forward: R,
    /// Of proposing the current state from the candidate.
    pub ln_backward: R,
}

impl<S, R: Real> Proposed<S, R> {
    /// A move that is exactly as likely to be proposed as its reverse.
    #[inline(always)]
    pub fn symmetric(candidate: S) -> Self {
        Self {
            candidate,
            ln_hastings: None,
        }
    }

    /// Any other move.
    #[inline(always)]
    pub fn asymmetric(candidate: S, hastings: Hastings<R>) -> Self {
        Self {
            candidate,
            ln_hastings: Some(hastings.ln_backward - hastings.ln_forward),
        }
    }
}

/// The proposal of [`Metropolis::proposing`](super::Metropolis::proposing).
#[derive(Clone, Debug)]
pub struct Closure<F>(pub(super) F);

impl<R: Real, S: State<R>, F> Proposal<R, S> for Closure<F>
where
    F: Fn(S::View<'_>, &mut Stream) -> Proposed<S, R> + Sync,
{
    #[inline(always)]
    fn propose(&self, state: &S, candidate: &mut S, stream: &mut Stream) -> Option<R> {
        let proposed = self.0(state.view(), stream);
        *candidate = proposed.candidate;
        proposed.ln_hastings
    }
}

/// Proposes from one law, whatever the current state. Its tails should be at least as heavy as
/// the target's.
#[derive(Clone, Debug)]
pub struct Independent<L>(pub L);

impl<R: Real, S: Coordinates<R>, L: JointDensity> Proposal<R, S> for Independent<L> {
    fn check(&self, start: &S) -> Result<()> {
        require_length(
            "the proposal",
            self.0.dimension(),
            start.coordinates().len(),
        )?;
        // The chain could never leave such a start.
        match (!self
            .0
            .joint_ln_kernel(start.coordinates())
            .gt(f64::NEG_INFINITY))
        .first()
        {
            Some(lane) => Err(Error::outside("proposal", &start.chain(lane))),
            None => Ok(()),
        }
    }

    #[inline(always)]
    fn propose(&self, state: &S, candidate: &mut S, stream: &mut Stream) -> Option<R> {
        self.0.draw_into(stream, candidate.coordinates_mut());
        Some(
            self.0.joint_ln_kernel(state.coordinates())
                - self.0.joint_ln_kernel(candidate.coordinates()),
        )
    }
}

/// Proposes from the prior, for a target that is the likelihood alone: the prior's density cancels
/// against the Hastings term. See [`Metropolis::from_prior`](super::Metropolis::from_prior).
#[derive(Clone, Debug)]
pub struct FromPrior<L>(pub L);

impl<R: Real, S: Coordinates<R>, L: JointLaw> Proposal<R, S> for FromPrior<L> {
    const HOLDS_THE_PRIOR: bool = true;

    fn check(&self, start: &S) -> Result<()> {
        Ok(require_length(
            "the prior",
            self.0.dimension(),
            start.coordinates().len(),
        )?)
    }

    #[inline(always)]
    fn propose(&self, _: &S, candidate: &mut S, stream: &mut Stream) -> Option<R> {
        self.0.draw_into(stream, candidate.coordinates_mut());
        None
    }
}

/// The proposal of [`Metropolis::unconstrained`](super::Metropolis::unconstrained).
#[derive(Clone, Debug)]
pub struct Transformed<Q> {
    pub(super) transforms: Vec<Transform>,
    pub(super) proposal: Q,
}

impl<Q> Transformed<Q> {
    /// The state on the unconstrained coordinates, with the log Jacobian there.
    #[inline(always)]
    fn freed<R: Real, S: Coordinates<R>>(&self, state: &S) -> (S, R) {
        let (mut free, mut ln_jacobian) = (state.clone(), R::from(0.0));
        for (x, transform) in free.coordinates_mut().iter_mut().zip(&self.transforms) {
            let (y, term) = transform.unconstrain(*x);
            *x = y;
            ln_jacobian += term;
        }
        (free, ln_jacobian)
    }
}

impl<R: Real, S: Coordinates<R>, Q: Proposal<R, S>> Proposal<R, S> for Transformed<Q> {
    fn check(&self, start: &S) -> Result<()> {
        self.proposal.check(&self.freed(start).0)
    }

    #[inline(always)]
    fn propose(&self, state: &S, candidate: &mut S, stream: &mut Stream) -> Option<R> {
        let (free, ln_jacobian) = self.freed(state);
        let mut ln_hastings = self
            .proposal
            .propose(&free, candidate, stream)
            .unwrap_or(R::from(0.0))
            - ln_jacobian;
        for (axis, (y, transform)) in candidate
            .coordinates_mut()
            .iter_mut()
            .zip(&self.transforms)
            .enumerate()
        {
            let (x, term) = transform.constrain(*y);
            // A coordinate that stays put must not be rounded on its way there and back.
            *y = y
                .equals(free.coordinates()[axis])
                .select(state.coordinates()[axis], x);
            ln_hastings += term;
        }
        Some(ln_hastings)
    }
}
