//! The gamma law, and the beta law that is built on it.

use super::named::{ln_power, unless};
use super::{Beta, Density, Gamma, Law};
use crate::lanes::vectorize;
use crate::{Real, Stream, Truth, formula};

/// Gamma with rate 1 and a shape of at least 1, by Marsaglia and Tsang's rejection.
/// Lanes that have accepted wait for the others, which takes about two rounds.
#[inline(never)]
fn from_shape_one_up<R: Real>(shape: f64, stream: &mut Stream) -> R {
    let centre = shape - 1.0 / 3.0;
    let width = (9.0 * centre).sqrt().recip();
    if width == 0.0 {
        return R::from(shape);
    }
    vectorize(formula!(|| {
        let mut draws = R::from(f64::NAN);
        loop {
            let z = stream.normal::<R>();
            let root = z * width + 1.0;
            let cube = root * root * root;
            let ln_ratio = z * z * 0.5 + (cube.ln() - (cube - 1.0)) * centre;
            let accepts = draws.is_nan() & ln_ratio.gt(-stream.exponential::<R>());
            draws = accepts.select(cube * centre, draws);
            if !draws.is_nan().any() {
                return draws;
            }
        }
    }))
}

/// Gamma with rate 1, as `(g, e)` for the draw `g exp(e)`, because a small shape underflows.
#[inline(always)]
fn in_parts<R: Real>(shape: f64, stream: &mut Stream) -> (R, Option<R>) {
    if shape >= 1.0 {
        return (from_shape_one_up(shape, stream), None);
    }
    (
        from_shape_one_up(shape + 1.0, stream),
        Some(stream.exponential::<R>() * -shape.recip()),
    )
}

impl Law for Gamma {
    #[inline(always)]
    fn draw<R: Real>(&self, stream: &mut Stream) -> R {
        match in_parts::<R>(self.shape(), stream) {
            (draws, None) => draws * self.rate().recip(),
            (draws, Some(exponent)) => draws * exponent.exp() * self.rate().recip(),
        }
    }
}

impl Density for Gamma {
    #[inline(always)]
    fn ln_kernel<R: Real>(&self, x: R) -> R {
        unless(
            x.lt(0.0) | x.equals(f64::INFINITY),
            ln_power(x, self.shape() - 1.0) - x * self.rate(),
        )
    }

    fn ln_constant(&self) -> f64 {
        self.shape() * libm::log(self.rate()) - libm::lgamma(self.shape())
    }
}

impl Law for Beta {
    #[inline(always)]
    fn draw<R: Real>(&self, stream: &mut Stream) -> R {
        let (a, a_exponent) = in_parts::<R>(self.shape_a(), stream);
        let (mut b, b_exponent) = in_parts::<R>(self.shape_b(), stream);
        if a_exponent.is_some() || b_exponent.is_some() {
            let zero = R::from(0.0);
            b *= (b_exponent.unwrap_or(zero) - a_exponent.unwrap_or(zero)).exp();
        }
        // The sum of two draws could overflow where their ratio does not.
        R::from(1.0) / (b / a + 1.0)
    }
}

impl Density for Beta {
    #[inline(always)]
    fn ln_kernel<R: Real>(&self, x: R) -> R {
        let ln_kernel =
            ln_power(x, self.shape_a() - 1.0) + ln_power(-x + 1.0, self.shape_b() - 1.0);
        unless(x.lt(0.0) | x.gt(1.0), ln_kernel)
    }

    fn ln_constant(&self) -> f64 {
        let (a, b) = (self.shape_a(), self.shape_b());
        libm::lgamma(a + b) - libm::lgamma(a) - libm::lgamma(b)
    }
}
