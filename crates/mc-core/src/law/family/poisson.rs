//! The Poisson law.

use super::parts::{LnDensity, Parameter, capped, times, unless};
use super::special::{deviance, ln_factorial, stirling_rest, unless_large};
use crate::{Number, formula};

/// The Poisson law.
#[inline(always)]
pub fn poisson<N: Number>(mean: impl Parameter<N>) -> impl LnDensity<N> {
    let mean = capped(mean);
    with_mean(mean.into(), mean.ln().into())
}

/// The Poisson law, by the logarithm of its mean.
#[inline(always)]
pub fn poisson_log<N: Number>(ln_mean: impl Parameter<N>) -> impl LnDensity<N> {
    with_mean(ln_mean.exp().into(), ln_mean.into())
}

#[inline(always)]
fn with_mean<N: Number>(mean: N, ln_mean: N) -> impl LnDensity<N> {
    let kernel = formula!(move |k: N| {
        let usual = times(k, ln_mean) - mean - ln_factorial(k);
        let large = move || -deviance(k, k - mean, ln_mean) - stirling_rest(k);
        unless(k.lt(0.0), unless_large(k, usual, large))
    });
    (formula!(|| N::from(0.0)), kernel)
}

pub(super) mod tails {
    use crate::law::family::sides::*;

    /// The tails of [`poisson`](crate::law::ln_density::poisson).
    pub fn poisson<N: Special>(mean: impl Parameter<N>) -> impl LnTails<N> {
        with_mean(mean.into(), mean.ln().into())
    }

    /// The tails of [`poisson_log`](crate::law::ln_density::poisson_log).
    pub fn poisson_log<N: Special>(ln_mean: impl Parameter<N>) -> impl LnTails<N> {
        with_mean(ln_mean.exp().into(), ln_mean.into())
    }

    fn with_mean<N: Special>(mean: N, ln_mean: N) -> impl LnTails<N> {
        counts(f64::INFINITY.into(), move |k: N, side| {
            of_gamma(k + 1.0, mean, ln_mean, side.other())
        })
    }
}
