//! Laws made from a quantile function or from a `rand` distribution.

use rand::distr::Distribution;
use statrs::distribution::Continuous;

use super::{Density, Law};
use crate::{Lanes, Real, Stream, formula};

/// The law with a given quantile function, which is applied to uniform draws.
///
/// ```
/// use mc_core::{Run, expectation, formula, law::InverseTransform};
///
/// let weibull = InverseTransform::new(formula!(|u| (-(1.0 - u).ln()).sqrt()));
/// let mean = expectation(&weibull, |x| x, &Run::samples(100_000))?;
/// assert!(mean.agrees_with(0.886_226_925));
/// # Ok::<(), mc_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct InverseTransform<Q>(Q);

impl<Q: Fn(Lanes) -> Lanes + Sync> InverseTransform<Q> {
    /// The law of `quantile(U)`, where U is uniform on (0, 1) and never 0 or 1.
    pub fn new(quantile: Q) -> Self {
        Self(quantile)
    }
}

impl<Q: Fn(Lanes) -> Lanes + Sync> Law for InverseTransform<Q> {
    #[inline(always)]
    fn draw<R: Real>(&self, stream: &mut Stream) -> R {
        let u = stream.uniform::<R>();
        let draws = self.0(Lanes::from_fn(formula!(|lane| u.lane(lane % R::WIDTH))));
        R::from_fn(formula!(|lane| draws[lane]))
    }
}

/// Any `rand` distribution as a [`Law`], drawn one lane at a time.
///
/// It is a [`Density`] too if it is one of statrs's continuous laws.
///
/// ```
/// use mc_core::{Run, expectation, law::LaneByLane};
///
/// let claims = LaneByLane(rand_distr::Poisson::new(4.0)?);
/// assert!(expectation(&claims, |n| n, &Run::samples(10_000))?.agrees_with(4.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct LaneByLane<D>(pub D);

impl<D: Distribution<f64> + Sync> Law for LaneByLane<D> {
    fn draw<R: Real>(&self, stream: &mut Stream) -> R {
        R::from_fn(|_| self.0.sample(stream))
    }
}

impl<D: Distribution<f64> + Continuous<f64, f64> + Sync> Density for LaneByLane<D> {
    fn ln_kernel<R: Real>(&self, x: R) -> R {
        R::from_fn(|lane| self.0.ln_pdf(x.lane(lane)))
    }

    fn ln_constant(&self) -> f64 {
        0.0
    }
}
