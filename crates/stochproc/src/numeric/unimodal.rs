//! Laws on 0, 1, 2, … that are known by the ratios of neighbouring probabilities.

use mc_core::engine::require_within;

use crate::Result;

/// The most probabilities that one law may have.
pub(crate) const MOST_STATES: f64 = 1e7;

/// The law on `0..=last` whose probability at n is `ratio(n)` times that at n − 1. It ends where
/// the probabilities underflow.
///
/// Working outwards from the `mode` needs no factorials and no subtraction, so nothing overflows
/// and small probabilities keep their digits.
pub(crate) fn law_from_ratios(
    mode: f64,
    last: usize,
    ratio: impl Fn(usize) -> f64,
) -> Result<Vec<f64>> {
    let check = |states: f64| require_within("the number of states", states, MOST_STATES);
    let mode = mode.min(last as f64);
    check(mode)?;
    let mode = mode as usize;
    let mut law = vec![0.0; mode + 1];
    let (mut first, mut weight) = (mode, 1.0);
    law[mode] = weight;
    while first > 0 && weight >= f64::MIN_POSITIVE {
        weight /= ratio(first);
        first -= 1;
        law[first] = weight;
    }
    weight = 1.0;
    while law.len() <= last && weight >= f64::MIN_POSITIVE {
        check(law.len() as f64)?;
        weight *= ratio(law.len());
        law.push(weight);
    }
    let total: f64 = law[first..].iter().sum();
    law[first..].iter_mut().for_each(|weight| *weight /= total);
    Ok(law)
}

/// The Poisson law, as far as its probabilities can be told from 0.
pub(crate) fn poisson_law(mean: f64) -> Result<Vec<f64>> {
    law_from_ratios(mean, usize::MAX, |n| mean / n as f64)
}
