//! Draws and densities of the named laws that have closed forms.

use std::f64::consts::TAU;

use statrs::statistics::{Distribution, Mode};

use super::{Density, Dirac, Exp, Law, LogNormal, Normal, Pareto, Triangular, Uniform, Weibull};
use crate::{Real, Stream, Truth};

/// `ln_kernel`, but minus infinity where the point is `outside` the support.
#[inline(always)]
pub(super) fn unless<R: Real>(outside: R::Mask, ln_kernel: R) -> R {
    outside.select(f64::NEG_INFINITY, ln_kernel)
}

/// `ln(x^exponent)`, which is 0 for a zero exponent even where x is 0.
#[inline(always)]
pub(super) fn ln_power<R: Real>(x: R, exponent: f64) -> R {
    if exponent == 0.0 {
        R::from(0.0)
    } else {
        x.ln() * exponent
    }
}

impl Law for Dirac {
    #[inline(always)]
    fn draw<R: Real>(&self, _: &mut Stream) -> R {
        R::from(self.v())
    }
}

impl Law for Uniform {
    #[inline(always)]
    fn draw<R: Real>(&self, stream: &mut Stream) -> R {
        stream.uniform::<R>() * (self.max() - self.min()) + self.min()
    }
}

impl Density for Uniform {
    #[inline(always)]
    fn ln_kernel<R: Real>(&self, x: R) -> R {
        unless(x.lt(self.min()) | x.gt(self.max()), R::from(0.0))
    }

    fn ln_constant(&self) -> f64 {
        -libm::log(self.max() - self.min())
    }
}

#[inline(always)]
fn mean_and_deviation(normal: &Normal) -> (f64, f64) {
    normal
        .mean()
        .zip(normal.std_dev())
        .expect("a normal law has both")
}

impl Law for Normal {
    #[inline(always)]
    fn draw<R: Real>(&self, stream: &mut Stream) -> R {
        let (mean, deviation) = mean_and_deviation(self);
        stream.normal::<R>() * deviation + mean
    }
}

impl Density for Normal {
    #[inline(always)]
    fn ln_kernel<R: Real>(&self, x: R) -> R {
        let (mean, deviation) = mean_and_deviation(self);
        ((x - mean) * deviation.recip()).square() * -0.5
    }

    fn ln_constant(&self) -> f64 {
        -libm::log(mean_and_deviation(self).1 * TAU.sqrt())
    }
}

impl Law for Exp {
    #[inline(always)]
    fn draw<R: Real>(&self, stream: &mut Stream) -> R {
        stream.exponential::<R>() * self.rate().recip()
    }
}

impl Density for Exp {
    #[inline(always)]
    fn ln_kernel<R: Real>(&self, x: R) -> R {
        unless(x.lt(0.0), x * -self.rate())
    }

    fn ln_constant(&self) -> f64 {
        libm::log(self.rate())
    }
}

impl Law for LogNormal {
    #[inline(always)]
    fn draw<R: Real>(&self, stream: &mut Stream) -> R {
        (stream.normal::<R>() * self.scale() + self.location()).exp()
    }
}

impl Density for LogNormal {
    #[inline(always)]
    fn ln_kernel<R: Real>(&self, x: R) -> R {
        let ln_x = x.ln();
        unless(
            x.le(0.0),
            ((ln_x - self.location()) * self.scale().recip()).square() * -0.5 - ln_x,
        )
    }

    fn ln_constant(&self) -> f64 {
        -libm::log(self.scale() * TAU.sqrt())
    }
}

impl Law for Weibull {
    #[inline(always)]
    fn draw<R: Real>(&self, stream: &mut Stream) -> R {
        (stream.exponential::<R>().ln() * self.shape().recip()).exp() * self.scale()
    }
}

impl Density for Weibull {
    #[inline(always)]
    fn ln_kernel<R: Real>(&self, x: R) -> R {
        let ln_ratio = (x * self.scale().recip()).ln();
        let ln_hazard = if self.shape() == 1.0 {
            R::from(0.0)
        } else {
            ln_ratio * (self.shape() - 1.0)
        };
        unless(
            x.lt(0.0) | x.equals(f64::INFINITY),
            ln_hazard - (ln_ratio * self.shape()).exp(),
        )
    }

    fn ln_constant(&self) -> f64 {
        libm::log(self.shape() / self.scale())
    }
}

impl Law for Pareto {
    #[inline(always)]
    fn draw<R: Real>(&self, stream: &mut Stream) -> R {
        (stream.exponential::<R>() * self.shape().recip()).exp() * self.scale()
    }
}

impl Density for Pareto {
    #[inline(always)]
    fn ln_kernel<R: Real>(&self, x: R) -> R {
        unless(
            x.lt(self.scale()),
            (x * self.scale().recip()).ln() * -(self.shape() + 1.0),
        )
    }

    fn ln_constant(&self) -> f64 {
        libm::log(self.shape() / self.scale())
    }
}

#[inline(always)]
fn corners(triangle: &Triangular) -> (f64, f64, f64) {
    (
        triangle.min(),
        triangle.mode().expect("a triangle has a peak"),
        triangle.max(),
    )
}

impl Law for Triangular {
    #[inline(always)]
    fn draw<R: Real>(&self, stream: &mut Stream) -> R {
        let (min, mode, max) = corners(self);
        let (u, rise) = (stream.uniform::<R>(), (mode - min) / (max - min));
        let is_rising = u.lt(rise);
        let distance = is_rising.select(u * rise, (-u + 1.0) * (1.0 - rise)).sqrt() * (max - min);
        is_rising.select(distance + min, -distance + max)
    }
}

impl Density for Triangular {
    #[inline(always)]
    fn ln_kernel<R: Real>(&self, x: R) -> R {
        let (min, mode, max) = corners(self);
        let slope = x
            .lt(mode)
            .select((x - min) / (mode - min), (x - max) / (mode - max));
        unless(
            x.lt(min) | x.gt(max),
            x.equals(mode).select(1.0, slope).ln(),
        )
    }

    fn ln_constant(&self) -> f64 {
        libm::log(2.0 / (self.max() - self.min()))
    }
}
