//! The uniform law, the triangular, and a constant.

use std::f64::consts::LN_2;

use statrs::statistics::Mode;

use super::parts::{LnDensity, Parameter, density, unless};
use crate::law::{Dirac, Law, Tail, Triangular, Uniform};
use crate::{Number, Real, Stream, Truth, formula};

/// The uniform law.
#[inline(always)]
pub fn uniform<N: Number>(min: impl Parameter<N>, max: impl Parameter<N>) -> impl LnDensity<N> {
    let (min, max): (N, N) = (min.into(), max.into());
    let kernel = formula!(move |x: N| unless(x.lt(min) | x.gt(max), N::from(0.0)));
    (formula!(move || -(max - min).ln()), kernel)
}

/// The triangular law.
#[inline(always)]
pub fn triangular<N: Number>(
    min: impl Parameter<N>,
    max: impl Parameter<N>,
    mode: impl Parameter<N>,
) -> impl LnDensity<N> {
    let (min, max, mode): (N, N, N) = (min.into(), max.into(), mode.into());
    let kernel = formula!(move |x: N| {
        let height = x
            .lt(mode)
            .select((x - min) / (mode - min), (x - max) / (mode - max));
        unless(
            x.lt(min) | x.gt(max),
            x.equals(mode).select(1.0, height).ln(),
        )
    });
    let is_valid = min.le(mode) & mode.le(max);
    (
        formula!(move || is_valid.select(-(max - min).ln() + LN_2, f64::NAN)),
        kernel,
    )
}

density!(law: Uniform => uniform(law.min(), law.max()));
density!(law: Triangular => triangular(law.min(), law.max(), peak(law)));

#[inline(always)]
fn peak(law: &Triangular) -> f64 {
    law.mode().expect("a triangle has a peak")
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

impl Law for Triangular {
    #[inline(always)]
    fn draw<R: Real>(&self, stream: &mut Stream) -> R {
        let (min, mode, max) = (self.min(), peak(self), self.max());
        let (u, rise) = (stream.uniform::<R>(), (mode - min) / (max - min));
        let is_rising = u.lt(rise);
        let distance = is_rising.select(u * rise, (-u + 1.0) * (1.0 - rise)).sqrt() * (max - min);
        is_rising.select(distance + min, -distance + max)
    }
}

impl Tail for Uniform {
    fn ln_survival(&self, x: f64) -> f64 {
        libm::log((1.0 - (x - self.min()) / (self.max() - self.min())).clamp(0.0, 1.0))
    }

    fn area(&self, from: f64, to: f64) -> f64 {
        let (min, max) = (self.min(), self.max());
        let (start, end) = (from.clamp(min, max), to.clamp(min, max));
        (to.min(min) - from.min(min)) + (end - start) * (max - start.midpoint(end)) / (max - min)
    }

    fn largest(&self) -> f64 {
        self.max()
    }
}
