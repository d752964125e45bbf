//! The Weibull law.

use super::parts::{HUGE, LnDensity, Parameter, area_by_parts, density, in_range, times, unless};
use super::special::ln_ratio;
use crate::law::{Law, Tail, Weibull};
use crate::numerics::IncompleteGamma;
use crate::{Number, Real, Stream, formula};

/// The Weibull law.
#[inline(always)]
pub fn weibull<N: Number>(shape: impl Parameter<N>, scale: impl Parameter<N>) -> impl LnDensity<N> {
    let (shape, scale) = (in_range(shape).min(HUGE), in_range(scale));
    let kernel = formula!(move |x: N| {
        let (shape, ln_z) = (shape.into(), ln_ratio(x, scale.into()));
        let inside = times(shape - 1.0, ln_z) - (shape * ln_z).exp();
        unless(x.lt(0.0) | x.equals(f64::INFINITY), inside)
    });
    (
        formula!(move || shape.ln().into() - scale.ln().into()),
        kernel,
    )
}

density!(law: Weibull => weibull(law.shape(), law.scale()));

impl Law for Weibull {
    #[inline(always)]
    fn draw<R: Real>(&self, stream: &mut Stream) -> R {
        (stream.exponential::<R>().ln() * self.shape().recip()).exp() * self.scale()
    }
}

impl Tail for Weibull {
    fn ln_survival(&self, x: f64) -> f64 {
        -libm::pow(x / self.scale(), self.shape())
    }

    fn area(&self, from: f64, to: f64) -> f64 {
        let shape = 1.0 + self.shape().recip();
        area_by_parts(self, (from, to), self.scale() * libm::tgamma(shape), |x| {
            IncompleteGamma::new(shape, -self.ln_survival(x)).sides()
        })
    }

    fn is_heavy_tailed(&self) -> bool {
        self.shape() < 1.0
    }
}
