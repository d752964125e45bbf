//! Finite Markov chains, solved with small relative error.
