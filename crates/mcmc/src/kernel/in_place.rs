//! Metropolis-Hastings by small changes to a large state.

use std::fmt::Debug;
use std::marker::PhantomData;

use mc_core::Stream;

use super::{Kernel, Proposed, Step};
use crate::{Error, Result};

/// Proposes a change and makes it only if it is accepted, so that the state is never copied.
///
/// ```
/// use mcmc::{InPlace, Proposed, Run, Sampler};
///
/// // Fifty Ising spins in a ring, at inverse temperature 0.5.
/// let flip = InPlace::new(
///     |_: &Vec<f64>, stream| Proposed::symmetric(stream.index(50)),
///     |spins, &k| -2.0 * 0.5 * spins[k] * (spins[(k + 49) % 50] + spins[(k + 1) % 50]),
///     |spins, k| spins[k] = -spins[k],
/// );
/// let mut sampler = Sampler::new(flip, vec![1.0; 50]).with_thinning(50);
/// let alike = sampler.estimate(|spins| spins[0] * spins[1], &Run::samples(20_000))?;
/// assert!(alike.agrees_with(0.5f64.tanh()));
/// # Ok::<(), mcmc::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct InPlace<S, C, P, L, A> {
    propose: P,
    ln_ratio: L,
    apply: A,
    types: PhantomData<fn(&S) -> C>,
}

impl<S, C, P, L, A> InPlace<S, C, P, L, A>
where
    P: Fn(&S, &mut Stream) -> Proposed<C>,
    L: Fn(&S, &C) -> f64,
    A: Fn(&mut S, C),
{
    /// `propose` describes a change, `ln_ratio` says by how much it would raise the log density,
    /// and `apply` makes it.
    pub fn new(propose: P, ln_ratio: L, apply: A) -> Self {
        Self {
            propose,
            ln_ratio,
            apply,
            types: PhantomData,
        }
    }
}

impl<S, C, P, L, A> Kernel for InPlace<S, C, P, L, A>
where
    S: Clone + Debug + Send + Sync,
    P: Fn(&S, &mut Stream) -> Proposed<C> + Sync,
    L: Fn(&S, &C) -> f64 + Sync,
    A: Fn(&mut S, C) + Sync,
{
    type Real = f64;
    type State = S;
    type Memory = ();

    #[inline(always)]
    fn start(&self, _: &S) -> Result<()> {
        Ok(())
    }

    #[inline(always)]
    fn step(&self, state: &mut S, (): &mut (), step: &mut Step<f64>) -> Result<()> {
        let Proposed {
            candidate: change,
            ln_hastings,
        } = (self.propose)(state, step.stream);
        let mut ln_ratio = (self.ln_ratio)(state, &change);
        if let Some(term) = ln_hastings.filter(|_| ln_ratio != f64::NEG_INFINITY) {
            ln_ratio += term;
        }
        if ln_ratio.is_nan() {
            return Err(Error::not_finite("log ratio of a change", ln_ratio, state));
        }
        if step.accept(ln_ratio) {
            (self.apply)(state, change);
        }
        Ok(())
    }
}
