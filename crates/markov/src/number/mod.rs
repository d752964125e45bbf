//! The arithmetic that every algorithm is written over, once.

mod float;
#[cfg(any(test, feature = "exact"))]
mod fraction;
mod wide;

use std::fmt::Debug;

#[cfg(any(test, feature = "exact"))]
pub use fraction::Fraction;
use mc_core::engine::vectorize;
pub(crate) use mc_core::numerics::{rows, rows_mut};
use ndarray::{ArrayView2, ArrayViewMut2};
pub(crate) use wide::Wide;

/// A scalar's companion that cannot overflow or underflow, and its reading from text.
pub(crate) trait Widen: Number {
    type Wide: Number + From<Self>;

    fn narrow(wide: &Self::Wide) -> Self;
    fn from_decimal(text: &str) -> Option<Self>;
    fn widen(&self) -> Self::Wide;
}

pub(crate) trait Number: Clone + Debug + PartialOrd + Send + Sync + 'static {
    /// Whether arithmetic is free of rounding.
    const EXACT: bool = false;

    fn zero() -> Self;
    fn from_f64(value: f64) -> Self;
    fn approximate(&self) -> f64;
    fn plus(&self, other: &Self) -> Self;
    fn minus(&self, other: &Self) -> Self;
    fn times(&self, other: &Self) -> Self;
    fn over(&self, other: &Self) -> Self;
    fn is_zero(&self) -> bool;
    fn is_finite(&self) -> bool;

    /// The natural logarithm, right even where the value is beyond the range of `f64`.
    fn logarithm(&self) -> f64;

    /// Whether products and quotients of such non-negative values stay within the type's range.
    ///
    /// A computation whose every operand was tame has lost nothing to underflow or overflow.
    #[inline(always)]
    fn is_tame(&self) -> bool {
        true
    }

    /// The length of an exact value's denominator, which sets the cost of arithmetic on it.
    fn bits(&self) -> f64 {
        0.0
    }

    /// Runs a loop over such numbers, with vector instructions unless they are of no use.
    #[inline(always)]
    fn vectorize<R>(work: impl FnOnce() -> R) -> R {
        if Self::EXACT { work() } else { vectorize(work) }
    }

    /// `sum += left × right`.
    fn add_matrix_product(
        mut sum: ArrayViewMut2<Self>,
        left: ArrayView2<Self>,
        right: ArrayView2<Self>,
    ) {
        Self::vectorize(
            #[inline(always)]
            || {
                for (sum, factors) in rows_mut(&mut sum).zip(rows(left)) {
                    for (factor, row) in factors.iter().zip(rows(right)) {
                        add_multiple(sum, factor, row);
                    }
                }
            },
        );
    }

    fn one() -> Self {
        Self::from_f64(1.0)
    }

    fn infinity() -> Self {
        Self::from_f64(f64::INFINITY)
    }

    #[inline(always)]
    fn is_positive(&self) -> bool {
        *self > Self::zero()
    }

    /// Finite and not negative, as a probability or a rate must be.
    #[inline(always)]
    fn is_weight(&self) -> bool {
        (*self >= Self::zero()) & self.is_finite()
    }

    fn greater(self, other: Self) -> Self {
        if other > self { other } else { self }
    }

    fn distance(&self, other: &Self) -> Self {
        if self > other {
            self.minus(other)
        } else {
            other.minus(self)
        }
    }

    #[inline(always)]
    fn add(&mut self, other: &Self) {
        *self = self.plus(other);
    }

    #[inline(always)]
    fn add_product(&mut self, a: &Self, b: &Self) {
        self.add(&a.times(b));
    }
}

/// Independent partial sums, so that additions overlap and fill a vector.
const PARTIAL_SUMS: usize = 8;

/// The sum, taken pairwise so that rounding does not build up over a million terms.
pub(crate) fn sum<N: Number>(terms: &[N]) -> N {
    if terms.len() > 512 {
        let (left, right) = terms.split_at(terms.len() / 2);
        return sum(left).plus(&sum(right));
    }
    let (chunks, rest) = terms.as_chunks::<PARTIAL_SUMS>();
    let mut total = N::zero();
    if let Some((first, chunks)) = chunks.split_first() {
        let mut partial = first.clone();
        for chunk in chunks {
            partial.iter_mut().zip(chunk).for_each(|(p, t)| p.add(t));
        }
        partial.iter().for_each(|p| total.add(p));
    }
    rest.iter().for_each(|term| total.add(term));
    total
}

/// `Σ weights[i] × values[i]`, in the type of the values.
#[inline(always)]
pub(crate) fn dot<N: Number, V: Number + From<N>>(weights: &[N], values: &[V]) -> V {
    let (weight_chunks, weights) = weights.as_chunks::<PARTIAL_SUMS>();
    let (value_chunks, values) = values.as_chunks::<PARTIAL_SUMS>();
    let mut total = V::zero();
    if !weight_chunks.is_empty() {
        let mut partial: [V; PARTIAL_SUMS] = std::array::from_fn(|_| V::zero());
        for (weights, values) in weight_chunks.iter().zip(value_chunks) {
            for lane in 0..PARTIAL_SUMS {
                partial[lane].add_product(&weights[lane].clone().into(), &values[lane]);
            }
        }
        partial.iter().for_each(|p| total.add(p));
    }
    for (weight, value) in weights.iter().zip(values) {
        total.add_product(&weight.clone().into(), value);
    }
    total
}

/// `sums += factor × terms`, in the type of the sums.
#[inline(always)]
pub(crate) fn add_multiple<N: Number, V: Number + From<N>>(
    sums: &mut [V],
    factor: &V,
    terms: &[N],
) {
    if !factor.is_zero() {
        for (sum, term) in sums.iter_mut().zip(terms) {
            sum.add_product(factor, &term.clone().into());
        }
    }
}

/// Divides every value by `divisor`.
#[inline(always)]
pub(crate) fn divide<N: Number>(values: &mut [N], divisor: &N) {
    for value in values {
        *value = value.over(divisor);
    }
}

/// Scales the values so that they sum to 1.
pub(crate) fn normalise<N: Number>(values: &mut [N]) {
    let total = sum(values);
    divide(values, &total);
}

/// Like `Iterator::all` but without the early exit, which would prevent vectorising.
#[inline(always)]
pub(crate) fn every<N>(values: &[N], test: impl Fn(&N) -> bool) -> bool {
    values.iter().fold(true, |all, value| all & test(value))
}

pub(crate) fn all_tame<N: Number>(values: &[N]) -> bool {
    N::vectorize(
        #[inline(always)]
        || every(values, N::is_tame),
    )
}

pub(crate) fn all_weights<N: Number>(values: &[N]) -> bool {
    N::vectorize(
        #[inline(always)]
        || every(values, N::is_weight),
    )
}
