//! The beta law.

use super::gamma::in_parts;
use super::parts::{HUGE, LnDensity, Parameter, density, in_range, times, unless};
use super::special::{binomial_rest, binomial_saddle, unless_large};
use crate::law::{Beta, Law};
use crate::{Number, Real, Stream, formula};

/// The beta law.
#[inline(always)]
pub fn beta<N: Number>(a: impl Parameter<N>, b: impl Parameter<N>) -> impl LnDensity<N> {
    let (a, b) = (in_range(a).min(HUGE), in_range(b).min(HUGE));
    let ln_gammas = formula!(move || a.ln_gamma().into() + b.ln_gamma().into());
    let (a, b): (N, N) = (a.into(), b.into());
    let constant = formula!(move || {
        let large = move || binomial_rest([a, b]) + a.ln() + b.ln() - (a + b).ln();
        unless_large(a + b, (a + b).ln_gamma() - ln_gammas(), large)
    });
    let kernel = formula!(move |x: N| {
        let (ln_p, ln_q) = (x.ln(), (-x).ln_1p());
        let large = move || {
            // At an end whose shape is 1, any finite logarithm cancels.
            let [ln_p, ln_q] = [ln_p, ln_q].map(|ln| ln.max(-750.0));
            binomial_saddle([a, b], a * (-x + 1.0) - b * x, [ln_p, ln_q]) - ln_p - ln_q
        };
        let usual = times(a - 1.0, ln_p) + times(b - 1.0, ln_q);
        unless(x.lt(0.0) | x.gt(1.0), unless_large(a + b, usual, large))
    });
    (constant, kernel)
}

density!(law: Beta => beta(law.shape_a(), law.shape_b()));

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
