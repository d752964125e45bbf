//! What each family of laws contributes: its tail, the area under that, and its draws.

use mc_core::engine::vectorize;
use mc_core::numerics::{IncompleteGamma, normal_tail};
use mc_core::{Law, Real, Stream, formula};

use crate::law::{Exp, ExpMixture, Gamma, LogNormal, Lomax, Observed, Uniform, Weibull};

/// The law of a loss, before any deductible or limit.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Family {
    Exp(Exp),
    ExpMixture(ExpMixture),
    Gamma(Gamma),
    LogNormal(LogNormal),
    Weibull(Weibull),
    Lomax(Lomax),
    Uniform(Uniform),
    Observed(Observed),
}

impl Family {
    /// The logarithm of the chance of exceeding `x`, which is at least 0.
    pub fn ln_survival(&self, x: f64) -> f64 {
        match self {
            Self::Exp(law) => -law.rate() * x,
            Self::ExpMixture(law) => law.ln_survival(x),
            Self::Gamma(law) => IncompleteGamma::new(law.shape(), law.rate() * x).ln_above,
            Self::LogNormal(law) => libm::log(normal_tail(standardised(law, x))),
            Self::Weibull(law) => -libm::pow(x / law.scale(), law.shape()),
            Self::Lomax(law) => law.ln_survival(x),
            Self::Uniform(law) => libm::log((1.0 - x / law.max()).max(0.0)),
            Self::Observed(law) => libm::log(law.survival(x)),
        }
    }

    /// The area under the survival function from `from` ≥ 0 to `to`, which may be infinite.
    pub fn area(&self, from: f64, to: f64) -> f64 {
        let gamma_sides = |shape: f64, x: f64| {
            let sides = IncompleteGamma::new(shape, x);
            (sides.below, libm::exp(sides.ln_above))
        };
        match self {
            Self::Exp(law) => {
                libm::exp(-law.rate() * from) * -libm::expm1(law.rate() * (from - to)) / law.rate()
            }
            Self::ExpMixture(law) => law.area(from, to),
            Self::Gamma(law) => self.area_by_parts(from, to, law.shape() / law.rate(), |x| {
                gamma_sides(law.shape() + 1.0, law.rate() * x)
            }),
            Self::LogNormal(law) => {
                let mean = libm::exp(law.location() + law.scale() * law.scale() / 2.0);
                self.area_by_parts(from, to, mean, |x| {
                    let z = standardised(law, x) - law.scale();
                    (normal_tail(-z), normal_tail(z))
                })
            }
            Self::Weibull(law) => {
                let shape = 1.0 + law.shape().recip();
                self.area_by_parts(from, to, law.scale() * libm::tgamma(shape), |x| {
                    gamma_sides(shape, -self.ln_survival(x))
                })
            }
            Self::Lomax(law) => law.area(from, to),
            Self::Uniform(law) => {
                let (from, to) = (from.min(law.max()), to.min(law.max()));
                (to - from) * (law.max() - from.midpoint(to)) / law.max()
            }
            Self::Observed(law) => law.area(from, to),
        }
    }

    /// The area, given the shares of the mean that come from below and from above a point.
    fn area_by_parts(
        &self,
        from: f64,
        to: f64,
        mean: f64,
        shares: impl Fn(f64) -> (f64, f64),
    ) -> f64 {
        let edge = |x: f64| x * libm::exp(self.ln_survival(x));
        let (start, end, far_edge) = match to {
            f64::INFINITY => (shares(from), (1.0, 0.0), 0.0),
            _ => (shares(from), shares(to), edge(to)),
        };
        // The difference of the smaller pair keeps more digits.
        let between = if end.0 < start.1 {
            end.0 - start.0
        } else {
            start.1 - end.1
        };
        (mean * between + (far_edge - edge(from))).max(0.0)
    }

    /// The largest value there can be.
    pub fn largest(&self) -> f64 {
        match self {
            Self::Uniform(law) => law.max(),
            Self::Observed(law) => law.largest(),
            _ => f64::INFINITY,
        }
    }

    /// Whether the tail falls more slowly than every exponential.
    pub fn is_heavy_tailed(&self) -> bool {
        match self {
            Self::LogNormal(_) | Self::Lomax(_) => true,
            Self::Weibull(law) => law.shape() < 1.0,
            _ => false,
        }
    }

    /// Fills `draws`, `R::WIDTH` at a time.
    pub fn fill<R: Real>(&self, stream: &mut Stream, draws: &mut [f64]) {
        match self {
            Self::Exp(law) => fill::<R>(law, stream, draws),
            Self::ExpMixture(law) => fill::<R>(law, stream, draws),
            Self::Gamma(law) => fill::<R>(law, stream, draws),
            Self::LogNormal(law) => fill::<R>(law, stream, draws),
            Self::Weibull(law) => fill::<R>(law, stream, draws),
            Self::Lomax(law) => fill::<R>(law, stream, draws),
            Self::Uniform(law) => fill::<R>(law, stream, draws),
            Self::Observed(law) => fill::<R>(law, stream, draws),
        }
    }
}

/// Fills `draws` from `law`, `R::WIDTH` at a time.
#[inline(never)]
pub(crate) fn fill<R: Real>(law: &impl Law, stream: &mut Stream, draws: &mut [f64]) {
    vectorize(formula!(|| {
        for row in draws.chunks_exact_mut(R::WIDTH) {
            row.copy_from_slice(law.draw::<R>(stream).as_slice());
        }
    }));
}

fn standardised(law: &LogNormal, x: f64) -> f64 {
    (libm::log(x) - law.location()) / law.scale()
}
