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

chapter!("Markov chain Monte Carlo": walk, reset, hastings, weibull, gibbs, cholesky, mixture, polytope);
