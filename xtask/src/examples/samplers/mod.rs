//! Markov chain Monte Carlo: Metropolis, Hastings and Gibbs.

mod cholesky;
mod figures;
mod gibbs;
mod hastings;
mod mixture;
mod polytope;
mod reset;
mod walk;
mod weibull;

use crate::lesson::Example;

pub(super) const EXAMPLES: &[Example] = &[
    walk::EXAMPLE,
    reset::EXAMPLE,
    hastings::EXAMPLE,
    weibull::EXAMPLE,
    gibbs::EXAMPLE,
    cholesky::EXAMPLE,
    mixture::EXAMPLE,
    polytope::EXAMPLE,
];
