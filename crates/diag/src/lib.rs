//! Diagnostics, tests and plots for MCMC draws.
