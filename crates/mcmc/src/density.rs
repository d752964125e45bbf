//! Log densities whose parameters may be lanes, for writing a model as its formula.
//!
//! Each argument is an `f64` or [`Lanes`]. Making a density does the work that depends on its
//! parameters alone, so make it once, outside a loop over data:
//!
//! ```
//! use mcmc::{Lanes, density::{cauchy, normal}};
//!
//! let (x, y) = ([1.0, 2.0, 3.0], [2.1, 3.9, 6.2]);
//! let ln_posterior = |slope: Lanes, sigma: Lanes| {
//!     let noise = normal(0.0, sigma);
//!     let mut sum = cauchy(0.0, 2.5).at(sigma);
//!     for (x, y) in x.into_iter().zip(y) {
//!         sum += noise.at(y - slope * x);
//!     }
//!     sum
//! };
//! assert!(ln_posterior(2.0.into(), 0.2.into())[0] > ln_posterior(3.0.into(), 0.2.into())[0]);
//! ```
//!
//! Continuous densities are normalised, and minus infinity outside their support. Laws of counts
//! leave out the factorials that depend on the data alone. An invalid parameter gives NaN, which a
//! sampler reports. For a half-normal or half-Cauchy prior, declare the parameter positive.

use std::f64::consts::{LN_2, PI};

use mc_core::{Lanes, Real, Truth, formula};

const HALF_LN_TAU: f64 = 0.918_938_533_204_672_8;

/// Large, but not so large that its product with a logarithm overflows.
const HUGE: f64 = 1e300;

/// `f64` or [`Lanes`].
#[diagnostic::on_unimplemented(note = "a parameter is `f64` or `Lanes`: write `1.0`, not `1`")]
pub trait Number: Real + Into<Lanes> {}

impl<T: Real + Into<Lanes>> Number for T {}

/// A log density with its parameters fixed.
#[derive(Clone, Copy, Debug)]
pub struct Term<F> {
    constant: Lanes,
    kernel: F,
}

impl<F: Fn(Lanes) -> Lanes> Term<F> {
    /// The log density at `x`.
    #[inline(always)]
    pub fn at(&self, x: impl Into<Lanes>) -> Lanes {
        (self.kernel)(x.into()) + self.constant
    }

    /// The log density of independent `values`.
    #[inline(always)]
    pub fn sum(&self, values: impl IntoIterator<Item: Value>) -> Lanes {
        let (mut sum, mut count) = (Lanes::splat(0.0), 0.0);
        for value in values {
            sum += (self.kernel)(value.lanes());
            count += 1.0;
        }
        sum + count * self.constant
    }
}

/// An item of [`Term::sum`]: `f64`, an integer or [`Lanes`], or a reference to one.
pub trait Value {
    /// The item, in every lane.
    fn lanes(self) -> Lanes;
}

macro_rules! values {
    ($Widened:ty: $($Number:ty),+) => {$(
        impl Value for $Number {
            #[inline(always)]
            fn lanes(self) -> Lanes {
                Lanes::from(self as $Widened)
            }
        }

        impl Value for &$Number {
            #[inline(always)]
            fn lanes(self) -> Lanes {
                (*self).lanes()
            }
        }
    )+};
}

values!(Lanes: Lanes);
values!(f64: f64, i32, i64, u8, u32, u64, usize);

// A constant parameter is worked on as one number, and only then spread over the lanes.

/// A positive parameter that may have underflowed to 0 or overflowed, as the nearest number that
/// has not. The density is then vanishingly small, where ∞ − ∞ would make it NaN.
#[inline(always)]
fn in_range<N: Number>(parameter: N) -> N {
    parameter
        .equals(0.0)
        .select(f64::MIN_POSITIVE, parameter.min(HUGE))
}

#[inline(always)]
fn ln(x: impl Number) -> Lanes {
    x.ln().into()
}

#[inline(always)]
fn ln_gamma(x: impl Number) -> Lanes {
    x.ln_gamma().into()
}

#[inline(always)]
fn inverse<N: Number>(x: N) -> Lanes {
    (N::from(1.0) / x).into()
}

/// `count · ln_rate`, which is 0 for a count of 0 even if the rate is 0.
#[inline(always)]
fn times(count: Lanes, ln_rate: Lanes) -> Lanes {
    (count.equals(0.0) & !ln_rate.is_nan()).select(0.0, count * ln_rate)
}

#[inline(always)]
fn unless(outside: mc_core::Mask, ln_density: Lanes) -> Lanes {
    outside.select(f64::NEG_INFINITY, ln_density)
}

/// `ln(1 + exp(x))`, without overflow.
#[inline(always)]
fn softplus(x: Lanes) -> Lanes {
    x.max(0.0) + (1.0 + (-x.abs()).exp()).ln()
}

/// The law of `location + scale · z`, where z has the log density `constant + kernel(z)`.
#[inline(always)]
fn shifted(
    location: impl Number,
    scale: impl Number,
    constant: Lanes,
    kernel: impl Fn(Lanes) -> Lanes,
) -> Term<impl Fn(Lanes) -> Lanes> {
    let scale = in_range(scale);
    let (location, precision) = (location.into(), inverse(scale));
    Term {
        constant: constant - ln(scale),
        kernel: formula!(move |x: Lanes| kernel((x - location) * precision)),
    }
}

/// The normal law.
#[inline(always)]
pub fn normal(mean: impl Number, deviation: impl Number) -> Term<impl Fn(Lanes) -> Lanes> {
    let deviation = in_range(deviation);
    let (mean, factor) = (mean.into(), -0.5 * inverse(deviation).square());
    Term {
        constant: -HALF_LN_TAU - ln(deviation),
        kernel: formula!(move |x: Lanes| (x - mean).square() * factor),
    }
}

/// The law of a number whose logarithm is normal with this mean and deviation.
#[inline(always)]
pub fn lognormal(mean: impl Number, deviation: impl Number) -> Term<impl Fn(Lanes) -> Lanes> {
    let Term { constant, kernel } = normal(mean, deviation);
    let kernel = formula!(move |x: Lanes| {
        let ln_x = x.ln();
        unless(x.le(0.0), kernel(ln_x) - ln_x)
    });
    Term { constant, kernel }
}

/// Student's law with `freedom` degrees of freedom.
#[inline(always)]
pub fn student_t(
    freedom: impl Number,
    location: impl Number,
    scale: impl Number,
) -> Term<impl Fn(Lanes) -> Lanes> {
    let freedom = in_range(freedom);
    let constant =
        ln_gamma((freedom + 1.0) * 0.5) - ln_gamma(freedom * 0.5) - 0.5 * ln(freedom * PI);
    let (power, shrink) = (-0.5 * (freedom.into() + 1.0), inverse(freedom));
    shifted(
        location,
        scale,
        constant,
        formula!(move |z: Lanes| power * (z * z * shrink).ln_1p()),
    )
}

/// The Cauchy law.
#[inline(always)]
pub fn cauchy(location: impl Number, scale: impl Number) -> Term<impl Fn(Lanes) -> Lanes> {
    shifted(
        location,
        scale,
        -ln(PI),
        formula!(|z: Lanes| -(1.0 + z * z).ln()),
    )
}

/// The Laplace, or double exponential, law.
#[inline(always)]
pub fn laplace(location: impl Number, scale: impl Number) -> Term<impl Fn(Lanes) -> Lanes> {
    shifted(
        location,
        scale,
        Lanes::splat(-LN_2),
        formula!(|z: Lanes| -z.abs()),
    )
}

/// The exponential law.
#[inline(always)]
pub fn exponential(rate: impl Number) -> Term<impl Fn(Lanes) -> Lanes> {
    let rate = in_range(rate);
    Term {
        constant: ln(rate),
        kernel: formula!(move |x: Lanes| unless(x.lt(0.0), -x * rate.into())),
    }
}

/// The gamma law, with mean `shape / rate`.
#[inline(always)]
pub fn gamma(shape: impl Number, rate: impl Number) -> Term<impl Fn(Lanes) -> Lanes> {
    let (shape, rate) = (in_range(shape), in_range(rate));
    let kernel = formula!(move |x: Lanes| unless(
        x.lt(0.0),
        times(shape.into() - 1.0, x.ln()) - x * rate.into()
    ));
    Term {
        constant: shape.into() * ln(rate) - ln_gamma(shape),
        kernel,
    }
}

/// The law of a number whose inverse is gamma with this shape, and `scale` as its rate.
#[inline(always)]
pub fn inverse_gamma(shape: impl Number, scale: impl Number) -> Term<impl Fn(Lanes) -> Lanes> {
    let (shape, scale) = (in_range(shape), in_range(scale));
    let kernel = formula!(move |x: Lanes| unless(
        x.le(0.0),
        -(shape.into() + 1.0) * x.ln() - scale.into() / x
    ));
    Term {
        constant: gamma(shape, scale).constant,
        kernel,
    }
}

/// The beta law.
#[inline(always)]
pub fn beta(a: impl Number, b: impl Number) -> Term<impl Fn(Lanes) -> Lanes> {
    let (a, b) = (in_range(a), in_range(b));
    let kernel = formula!(move |x: Lanes| {
        unless(
            x.lt(0.0) | x.gt(1.0),
            times(a.into() - 1.0, x.ln()) + times(b.into() - 1.0, (-x).ln_1p()),
        )
    });
    Term {
        constant: ln_gamma(a.into() + b.into()) - ln_gamma(a) - ln_gamma(b),
        kernel,
    }
}

/// The Weibull law.
#[inline(always)]
pub fn weibull(shape: impl Number, scale: impl Number) -> Term<impl Fn(Lanes) -> Lanes> {
    let shape = in_range(shape);
    let kernel = formula!(move |z: Lanes| {
        let (shape, ln_z) = (shape.into(), z.min(HUGE).ln());
        unless(z.lt(0.0), times(shape - 1.0, ln_z) - (shape * ln_z).exp())
    });
    shifted(0.0, scale, ln(shape), kernel)
}

/// The number of successes in `trials`, each with this probability.
#[inline(always)]
pub fn binomial(trials: f64, probability: impl Number) -> Term<impl Fn(Lanes) -> Lanes> {
    let (success, failure) = (ln(probability), (-probability).ln_1p().into());
    let kernel = formula!(move |k: Lanes| unless(
        k.lt(0.0) | k.gt(trials),
        times(k, success) + times(trials - k, failure)
    ));
    Term {
        constant: Lanes::splat(0.0),
        kernel,
    }
}

/// The number of successes in `trials`, each with these log odds.
#[inline(always)]
pub fn binomial_logit(trials: f64, log_odds: impl Number) -> Term<impl Fn(Lanes) -> Lanes> {
    let log_odds = log_odds.max(-HUGE).min(HUGE);
    let kernel = formula!(move |k: Lanes| unless(k.lt(0.0) | k.gt(trials), k * log_odds.into()));
    Term {
        constant: -trials * softplus(log_odds.into()),
        kernel,
    }
}

/// An outcome of 1 or 0, where 1 has these log odds.
#[inline(always)]
pub fn bernoulli_logit(log_odds: impl Number) -> Term<impl Fn(Lanes) -> Lanes> {
    binomial_logit(1.0, log_odds)
}

/// The Poisson law.
#[inline(always)]
pub fn poisson(mean: impl Number) -> Term<impl Fn(Lanes) -> Lanes> {
    let mean = mean.min(HUGE);
    let ln_mean = ln(mean);
    Term {
        constant: -mean.into(),
        kernel: formula!(move |k: Lanes| unless(k.lt(0.0), times(k, ln_mean))),
    }
}

/// The Poisson law, by the logarithm of its mean.
#[inline(always)]
pub fn poisson_log(ln_mean: impl Number) -> Term<impl Fn(Lanes) -> Lanes> {
    let ln_mean = ln_mean.max(-HUGE).min(HUGE);
    Term {
        constant: -ln_mean.exp().into(),
        kernel: formula!(move |k: Lanes| unless(k.lt(0.0), k * ln_mean.into())),
    }
}

/// The negative binomial law, with variance `mean + mean² / size`.
#[inline(always)]
pub fn negative_binomial(mean: impl Number, size: impl Number) -> Term<impl Fn(Lanes) -> Lanes> {
    let size = in_range(size);
    let ratio = (mean.into() * inverse(size)).min(HUGE);
    let (ln_total, ln_ratio) = (ratio.ln_1p(), ratio.ln());
    let kernel = formula!(move |k: Lanes| unless(
        k.lt(0.0),
        (k + size.into()).ln_gamma() + times(k, ln_ratio - ln_total)
    ));
    Term {
        constant: -size.into() * ln_total - ln_gamma(size),
        kernel,
    }
}
