//! Monte Carlo on vector lanes, with honest error bars.
