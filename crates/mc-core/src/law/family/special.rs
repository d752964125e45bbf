//! Keeping a density's digits where its terms are huge and nearly cancel, in the manner of Loader's
//! saddle-point form of the binomial law. The heavy parts are compiled once, and dispatch for
//! themselves.

use std::sync::LazyLock;

use super::parts::Parameter;
use crate::lanes::fuse;
use crate::{Number, Truth, formula};

pub(super) const HALF_LN_TAU: f64 = 0.918_938_533_204_672_8;

/// With counts and shapes below this, the usual formulas are right to about 1e-12.
const LARGE: usize = 1024;

/// The `usual` formula, unless `size` is large and it is finite.
#[inline(always)]
pub(super) fn unless_large<N: Number>(
    size: impl Parameter<N>,
    usual: N,
    large: impl FnOnce() -> N,
) -> N {
    if size.lt(LARGE as f64).is_sure() {
        return usual;
    }
    let large = apart(large);
    (size.into().lt(LARGE as f64) | !usual.is_finite()).select(usual, large)
}

/// Keeps what is seldom needed out of a caller's loop.
#[cold]
#[inline(never)]
fn apart<N>(work: impl FnOnce() -> N) -> N {
    work()
}

/// `ln(over / under)`, even if the ratio is beyond the range of `f64`.
#[inline(always)]
pub(super) fn ln_ratio<N: Number>(over: N, under: N) -> N {
    let ratio = over / under;
    let (usual, is_normal) = (ratio.ln(), ratio.ge(f64::MIN_POSITIVE) & ratio.le(f64::MAX));
    match is_normal.is_sure() {
        true => usual,
        false => apart(move || is_normal.select(usual, over.ln() - under.ln())),
    }
}

/// `ln k!`, which is NaN unless k is a count.
#[inline(always)]
pub(super) fn ln_factorial<N: Number>(k: N) -> N {
    match k.as_constant() {
        Some(k) => ln_factorial_of_one(k).into(),
        None => ln_factorial_of_any(k),
    }
}

#[inline]
fn ln_factorial_of_one(k: f64) -> f64 {
    static TABLE: LazyLock<[f64; LARGE]> =
        LazyLock::new(|| std::array::from_fn(|k| ln_factorial_of_any(k as f64)));
    match TABLE.get(k as u32 as usize) {
        Some(&tabled) if f64::from(k as u32) == k => tabled,
        _ => ln_factorial_of_any(k),
    }
}

#[inline(never)]
fn ln_factorial_of_any<N: Number>(k: N) -> N {
    fuse(formula!(|| {
        let is_count = k.ge(0.0) & k.equals(k.floor());
        is_count.select(k.lt(2.0).select(0.0, (k + 1.0).ln_gamma()), f64::NAN)
    }))
}

/// `ln x! − x ln x + x`, for any x from 0 up. It is about ½ ln 2πx.
pub(super) fn stirling_rest<N: Number>(x: N) -> N {
    match x.as_constant() {
        Some(x) => stirling_rest_of_any(x).into(),
        None => stirling_rest_of_any(x),
    }
}

#[inline(never)]
fn stirling_rest_of_any<N: Number>(x: N) -> N {
    fuse(formula!(|| {
        let (ln_x, inverse) = (x.ln(), N::from(1.0) / x);
        let mut series = N::from(0.0);
        for term in [
            1.0 / 1188.0,
            -1.0 / 1680.0,
            1.0 / 1260.0,
            -1.0 / 360.0,
            1.0 / 12.0,
        ] {
            series = series * inverse.square() + term;
        }
        let large = ln_x * 0.5 + HALF_LN_TAU + series * inverse;
        if x.ge(16.0).is_sure() {
            return large;
        }
        let small = (x + 1.0).ln_gamma() - x * ln_x + x;
        x.lt(16.0).select(x.equals(0.0).select(0.0, small), large)
    }))
}

/// `k ln(k / mean) − (k − mean)`, given the `excess` of k over the mean to its own precision.
#[inline(never)]
pub(super) fn deviance<N: Number>(k: N, excess: N, ln_mean: N) -> N {
    fuse(formula!(|| {
        // The logarithm is 2 atanh(v), whose first term cancels against the excess.
        let (v, mut series) = (excess / (k * 2.0 - excess), N::from(0.0));
        for power in (1..14).rev() {
            series = series * v.square() + 2.0 / f64::from(2 * power + 1);
        }
        let near = v * (excess + k * v.square() * series);
        let is_near = v.abs().lt(0.25);
        if is_near.is_sure() {
            return near;
        }
        let far = k.equals(0.0).select(0.0, k * (k.ln() - ln_mean)) - excess;
        is_near.select(near, far)
    }))
}

/// The log chance of so many successes and failures, which need not be whole, less
/// [`binomial_rest`]. `excess` is that of the successes over their mean.
pub(super) fn binomial_saddle<N: Number>([k, l]: [N; 2], excess: N, [ln_p, ln_q]: [N; 2]) -> N {
    let ln_trials = (k + l).ln();
    -deviance(k, excess, ln_trials + ln_p) - deviance(l, -excess, ln_trials + ln_q)
}

pub(super) fn binomial_rest<N: Number>([k, l]: [N; 2]) -> N {
    stirling_rest(k + l) - stirling_rest(k) - stirling_rest(l)
}
