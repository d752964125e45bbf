//! Markov chain Monte Carlo: Metropolis, Hastings and Gibbs.

use super::Example;

pub const EXAMPLES: &[Example] = &[];
