//! Finite mixtures.

use std::sync::OnceLock;

use rand::Rng;
use rand::distr::Distribution;

use super::guide::Guide;
use super::noise::{AnyRng, Noise};
use super::{Density, Law};
use crate::require::{require, require_non_negative};
use crate::{Real, Result, Stream, Truth};

/// Up to this many components, drawing a row of each and choosing beats going lane by lane.
const FEW: usize = 6;

/// A law that draws from one of several components, chosen by weight.
///
/// It has a density, and is a `rand` distribution, if its components are. For components of
/// different types, see [`Either`].
///
/// ```
/// use mc_core::law::{Mixture, Normal};
/// use mc_core::{Run, expectation};
///
/// let law = Mixture::new([(Normal::new(-10.0, 1.0)?, 0.3), (Normal::new(10.0, 1.0)?, 0.7)])?;
/// assert!(expectation(&law, |x| x.gt(0.0), &Run::samples(100_000))?.agrees_with(0.7));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Mixture<L> {
    /// Those with any weight, each with its probability.
    components: Vec<(L, f64)>,
    guide: Guide,
    /// Each one's log probability plus its density's constant, once a density is asked for.
    ln_factors: OnceLock<Vec<f64>>,
}

impl<L> Mixture<L> {
    /// The mixture of these `(law, weight)` pairs. The weights need not sum to 1.
    ///
    /// # Errors
    /// A weight that is negative or not finite, or no positive weight.
    pub fn new(components: impl IntoIterator<Item = (L, f64)>) -> Result<Self> {
        let mut components: Vec<_> = components.into_iter().collect();
        for (index, &(_, weight)) in components.iter().enumerate() {
            require_non_negative(format_args!("weight {index}"), weight)?;
        }
        components.retain(|&(_, weight)| weight > 0.0);
        require(!components.is_empty(), "the total weight", 0.0, "positive")?;
        let weights = || components.iter().map(|&(_, weight)| weight);
        let largest = weights().fold(0.0, f64::max);
        let total: f64 = weights().map(|weight| weight / largest).sum();
        for (_, weight) in &mut components {
            *weight = *weight / largest / total;
        }
        Ok(Self {
            guide: Guide::new(components.iter().map(|&(_, weight)| weight)),
            components,
            ln_factors: OnceLock::new(),
        })
    }

    #[inline(always)]
    fn component_at(&self, u: f64) -> &L {
        &self.components[self.guide.find(u)].0
    }
}

impl<L: Law> Law for Mixture<L> {
    #[inline(always)]
    fn draw<R: Real>(&self, stream: &mut Stream) -> R {
        let u = stream.uniform::<R>();
        if R::WIDTH == 1 || self.components.len() > FEW {
            return R::from_fn(|lane| self.component_at(u.lane(lane)).draw(stream));
        }
        let mut draws = R::from(0.0);
        for (index, (law, _)) in self.components.iter().enumerate() {
            let has_reached = u.ge(self.guide.span(index).0);
            draws = has_reached.select(law.draw::<R>(stream), draws);
        }
        draws
    }
}

impl<L: Density> Density for Mixture<L> {
    #[inline(always)]
    fn ln_kernel<R: Real>(&self, x: R) -> R {
        let ln_factors = self.ln_factors.get_or_init(|| {
            let ln_factor = |(law, weight): &(L, f64)| libm::log(*weight) + law.ln_constant();
            self.components.iter().map(ln_factor).collect()
        });
        // The sum is kept in units of its largest term so far, so that no tail underflows.
        let (mut largest, mut sum) = (R::from(f64::NEG_INFINITY), R::from(0.0));
        for ((law, _), &ln_factor) in self.components.iter().zip(ln_factors) {
            let term = law.ln_kernel(x) + ln_factor;
            let gap = term.equals(largest).select(0.0, (term - largest).abs());
            let ratio = (-gap).exp();
            sum = term.gt(largest).select(sum * ratio + 1.0, sum + ratio);
            largest = largest.max(term);
        }
        largest + sum.ln()
    }

    fn ln_constant(&self) -> f64 {
        0.0
    }
}

impl<L: Distribution<f64>> Distribution<f64> for Mixture<L> {
    fn sample<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        self.component_at(AnyRng(rng).uniform()).sample(rng)
    }
}

/// A law of one of two types, so that a [`Mixture`] can hold both. It nests, for more types.
///
/// ```
/// use mc_core::law::{Dirac, Either, Exp, Mixture};
/// use mc_core::{Run, expectation};
///
/// let (nothing, claim) = (Either::Left(Dirac::new(0.0)?), Either::Right(Exp::new(0.01)?));
/// let loss = Mixture::new([(nothing, 0.9), (claim, 0.1)])?;
/// assert!(expectation(&loss, |x| x, &Run::samples(100_000))?.agrees_with(10.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Either<A, B> {
    /// A law of the first type.
    Left(A),
    /// A law of the second.
    Right(B),
}

macro_rules! whichever {
    ($either:expr, $law:ident => $result:expr) => {
        match $either {
            Either::Left($law) => $result,
            Either::Right($law) => $result,
        }
    };
}

impl<A: Law, B: Law> Law for Either<A, B> {
    #[inline(always)]
    fn draw<R: Real>(&self, stream: &mut Stream) -> R {
        whichever!(self, law => law.draw(stream))
    }
}

impl<A: Density, B: Density> Density for Either<A, B> {
    #[inline(always)]
    fn ln_kernel<R: Real>(&self, x: R) -> R {
        whichever!(self, law => law.ln_kernel(x))
    }

    fn ln_constant(&self) -> f64 {
        whichever!(self, law => law.ln_constant())
    }
}

impl<A: Distribution<f64>, B: Distribution<f64>> Distribution<f64> for Either<A, B> {
    fn sample<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        whichever!(self, law => law.sample(rng))
    }
}
