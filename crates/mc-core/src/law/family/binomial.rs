//! The binomial law, and Bernoulli's.

use super::parts::{LnDensity, Parameter, times, unless};
use super::special::{binomial_rest, binomial_saddle, ln_factorial, unless_large};
use crate::{Number, Truth, formula};

/// The number of successes in `trials`, each with this probability.
#[inline(always)]
pub fn binomial<N: Number>(
    trials: impl Parameter<N>,
    probability: impl Parameter<N>,
) -> impl LnDensity<N> {
    let logs = [probability.ln().into(), (-probability).ln_1p().into()];
    let p: N = probability.into();
    with_chances(trials, logs, move || [p, -p + 1.0])
}

/// The number of successes in `trials`, each with these log odds.
#[inline(always)]
pub fn binomial_logit<N: Number>(
    trials: impl Parameter<N>,
    log_odds: impl Parameter<N>,
) -> impl LnDensity<N> {
    let softplus = log_odds.softplus_by_sign();
    let (ln_p, ln_q): (N, N) = (
        (-softplus((-1.0).into())).into(),
        (-softplus(1.0.into())).into(),
    );
    with_chances(trials, [ln_p, ln_q], move || [ln_p.exp(), ln_q.exp()])
}

/// An outcome of 1 or 0, where 1 has this probability.
#[inline(always)]
pub fn bernoulli<N: Number>(probability: impl Parameter<N>) -> impl LnDensity<N> {
    let [ln_q, ln_p] = ln_chances::<N>(probability);
    let kernel = formula!(move |k: N| k.equals(1.0).select(ln_p, ln_q) + ln_ways_of_one(k));
    (formula!(|| N::from(0.0)), kernel)
}

/// An outcome of 1 or 0, where 1 has these log odds.
#[inline(always)]
pub fn bernoulli_logit<N: Number>(log_odds: impl Parameter<N>) -> impl LnDensity<N> {
    let softplus = Into::<N>::into(log_odds).softplus_by_sign();
    let kernel = formula!(move |k: N| ln_ways_of_one(k) - softplus(k * -2.0 + 1.0));
    (formula!(|| N::from(0.0)), kernel)
}

/// Of 0 and of 1. Both are NaN unless `p` is a probability.
#[inline(always)]
fn ln_chances<N: Number>(p: impl Parameter<N>) -> [N; 2] {
    let p = (p.ge(0.0) & p.le(1.0)).select(p, f64::NAN);
    [(-p).ln_1p().into(), p.ln().into()]
}

/// Minus infinity below 0 and above 1, NaN between them, and 0 at them.
#[inline(always)]
fn ln_ways_of_one<N: Number>(k: N) -> N {
    let inside = (k.equals(0.0) | k.equals(1.0)).select(0.0, f64::NAN);
    unless(k.lt(0.0) | k.gt(1.0), inside)
}

#[inline(always)]
fn with_chances<N: Number>(
    trials: impl Parameter<N>,
    [ln_p, ln_q]: [N; 2],
    chances: impl Fn() -> [N; 2] + Copy,
) -> impl LnDensity<N> {
    let ln_orders: N = ln_factorial(trials).into();
    let kernel = formula!(move |k: N| {
        let l = trials.into() - k;
        let ln_ways = ln_orders - ln_factorial(k) - ln_factorial(l);
        let usual = ln_ways + times(k, ln_p) + times(l, ln_q);
        let large = move || {
            let [p, q] = chances();
            binomial_saddle([k, l], k * q - l * p, [ln_p, ln_q]) + binomial_rest([k, l])
        };
        unless(k.lt(0.0) | l.lt(0.0), unless_large(trials, usual, large))
    });
    // This is NaN, even outside the support, if the trials are no count.
    (formula!(move || ln_orders * 0.0), kernel)
}

pub(super) mod tails {
    use crate::law::family::sides::*;

    /// The tails of [`binomial`](crate::law::ln_density::binomial).
    pub fn binomial<N: Special>(
        trials: impl Parameter<N>,
        probability: impl Parameter<N>,
    ) -> impl LnTails<N> {
        binomial_logit(trials, probability.ln() - (-probability).ln_1p())
    }

    /// The tails of [`binomial_logit`](crate::law::ln_density::binomial_logit).
    pub fn binomial_logit<N: Special>(
        trials: impl Parameter<N>,
        log_odds: impl Parameter<N>,
    ) -> impl LnTails<N> {
        let (trials, log_odds): (N, N) = (trials.into(), log_odds.into());
        counts(trials, move |k, side| {
            of_beta(k + 1.0, trials - k, log_odds, side.other())
        })
    }

    /// The tails of [`bernoulli`](crate::law::ln_density::bernoulli).
    pub fn bernoulli<N: Special>(probability: impl Parameter<N>) -> impl LnTails<N> {
        let [ln_q, ln_p] = super::ln_chances::<N>(probability);
        counts(N::from(1.0), move |_, side| side.of(ln_q, ln_p))
    }

    /// The tails of [`bernoulli_logit`](crate::law::ln_density::bernoulli_logit).
    pub fn bernoulli_logit<N: Special>(log_odds: impl Parameter<N>) -> impl LnTails<N> {
        let softplus = Into::<N>::into(log_odds).softplus_by_sign();
        counts(N::from(1.0), move |_, side| {
            -softplus(side.of(1.0, -1.0).into())
        })
    }
}
