//! Draws from full conditionals.

use std::marker::PhantomData;

use mc_core::{Lanes, Real, Stream, Truth};

use super::{Kernel, Step};
use crate::{Error, Result, State};

/// Redraws part of the state from its law given the rest.
///
/// One closure may update one coordinate, a block or all of them in turn. A [`Scan`](super::Scan)
/// joins several, in order or at random, and any of them may be a Metropolis step.
///
/// ```
/// use mcmc::{Gibbs, Lanes, Run, Sampler, formula};
///
/// // Two standard normals with correlation 0.6.
/// let sweep = Gibbs::new(formula!(|[x, y]: &mut [Lanes; 2], stream| {
///     *x = 0.6 * *y + 0.8 * stream.normal::<Lanes>();
///     *y = 0.6 * *x + 0.8 * stream.normal::<Lanes>();
/// }));
/// let correlation = Sampler::new(sweep, [0.0, 0.0]).estimate(|[x, y]| x * y, &Run::samples(200_000))?;
/// assert!(correlation.agrees_with(0.6));
/// # Ok::<(), mcmc::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Gibbs<R, S, F> {
    update: F,
    state: PhantomData<fn(&S) -> R>,
}

impl<S: State<Lanes>, F: Fn(&mut S, &mut Stream)> Gibbs<Lanes, S, F> {
    /// An update of 32 chains at once.
    pub fn new(update: F) -> Self {
        Self {
            update,
            state: PhantomData,
        }
    }
}

impl<S: State<f64>, F: Fn(&mut S, &mut Stream)> Gibbs<f64, S, F> {
    /// An update of one chain, whose state may be any type.
    pub fn plain(update: F) -> Self {
        Self {
            update,
            state: PhantomData,
        }
    }
}

impl<R: Real, S: State<R>, F: Fn(&mut S, &mut Stream) + Sync> Kernel for Gibbs<R, S, F> {
    type Real = R;
    type State = S;
    type Memory = ();

    #[inline(always)]
    fn start(&self, _: &S) -> Result<()> {
        Ok(())
    }

    #[inline(always)]
    fn step(&self, state: &mut S, (): &mut (), step: &mut Step<R>) -> Result<()> {
        (self.update)(state, step.stream);
        let mut size = R::from(0.0);
        for coordinate in state.visible() {
            size += coordinate.abs();
        }
        match size.is_nan().first() {
            Some(lane) => Err(Error::not_finite(
                "draw from a conditional",
                f64::NAN,
                &state.chain(lane),
            )),
            None => Ok(()),
        }
    }

    #[inline(always)]
    fn rates(&self) -> usize {
        0
    }
}
