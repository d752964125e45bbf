//! Choosing between a density's usual formula and the one that keeps its digits at large counts and
//! shapes.

use std::sync::LazyLock;

use super::parts::{Parameter, over};
use crate::lanes::fuse;
pub(super) use crate::numerics::saddle::*;
use crate::{Number, Truth, formula};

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

/// `ln k!` for a usual formula: NaN unless k is a count, and perhaps merely finite if it is large.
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
        None if k as u64 as f64 == k => k,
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

/// `ln(Γ(x + k) / (Γ(x) xᵏ))` as a function of a small count k, for an x of any size.
#[inline(always)]
pub(super) fn ln_rising<N: Number>(x: impl Parameter<N>) -> impl Fn(N) -> N + Copy {
    let (ln_gamma, ln_x): (N, N) = (x.ln_gamma().into(), x.ln().into());
    formula!(move |k: N| {
        let end = k + x.into();
        unless_large(x, end.ln_gamma() - ln_gamma - k * ln_x, move || {
            let series = |inverse: N| (inverse.square() * (-1.0 / 360.0) + 1.0 / 12.0) * inverse;
            let inverse = over(1.0, x.into());
            (end - 0.5) * (k * inverse).ln_1p() - k + (series(over(1.0, end)) - series(inverse))
        })
    })
}
