//! The binomial law, and the negative binomial.

use super::parts::{HUGE, LnDensity, Parameter, in_range, over, times, unless};
use super::special::{binomial_rest, binomial_saddle, ln_factorial, ln_ratio, unless_large};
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
    // With one mask for every choice, the derivative is right at even odds too.
    let is_low = log_odds.lt(0.0);
    let ln_likelier = -is_low.select(log_odds, -log_odds).exp().ln_1p();
    let ln_p: N = (ln_likelier + is_low.select(log_odds, 0.0)).into();
    let ln_q: N = (ln_likelier - is_low.select(0.0, log_odds)).into();
    with_chances(trials, [ln_p, ln_q], move || [ln_p.exp(), ln_q.exp()])
}

/// An outcome of 1 or 0, where 1 has these log odds.
#[inline(always)]
pub fn bernoulli_logit<N: Number>(log_odds: impl Parameter<N>) -> impl LnDensity<N> {
    binomial_logit(1.0, log_odds)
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

/// The negative binomial law, with variance `mean + mean² / size`.
#[inline(always)]
pub fn negative_binomial<N: Number>(
    mean: impl Parameter<N>,
    size: impl Parameter<N>,
) -> impl LnDensity<N> {
    let size = in_range(size).min(HUGE);
    let ln_gamma: N = size.ln_gamma().into();
    let (mean, size): (N, N) = (mean.min(HUGE).into(), size.into());
    let (odds, ln_odds) = (mean / size, ln_ratio(mean, size));
    let ln_q = -odds.lt(HUGE).select(odds.ln_1p(), ln_odds);
    let ln_p = ln_odds + ln_q;
    let kernel = formula!(move |k: N| {
        let ln_ways = (k + size).ln_gamma() - ln_gamma - ln_factorial(k);
        let large = move || {
            let excess = (k - mean) * over(1.0, odds + 1.0);
            let saddle = binomial_saddle([k, size], excess, [ln_p, ln_q]);
            saddle + binomial_rest([k, size]) + ln_ratio(size, k + size)
        };
        let usual = ln_ways + times(k, ln_p) + size * ln_q;
        unless(k.lt(0.0), unless_large(k + size, usual, large))
    });
    (formula!(|| N::from(0.0)), kernel)
}
