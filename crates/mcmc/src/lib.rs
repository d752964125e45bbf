//! Markov chain Monte Carlo on vector lanes.
