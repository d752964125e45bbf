//! Tests of whether draws follow a law.

mod chain;
mod chi_square;
mod hypergeometric;
mod kolmogorov;
mod ks;
mod lattice;

pub use chain::ChainTest;
pub use chi_square::{ChiSquareTest, chi_square};
pub use ks::{KsMethod, KsTest, ks_one_sample, ks_two_sample};

use crate::error::{Error, Result};

/// How far rounding or quadrature may take a distribution function out of range or out of order.
const CDF_SLACK: f64 = 1e-8;

/// A value of a user's distribution function.
#[derive(Clone, Copy, Debug)]
struct CdfPoint {
    at: f64,
    value: f64,
}

impl CdfPoint {
    fn new(cdf: impl Fn(f64) -> f64, at: f64) -> Result<Self> {
        let value = cdf(at);
        if !(-CDF_SLACK..=1.0 + CDF_SLACK).contains(&value) {
            return Err(Error::CdfOutOfRange { at, value });
        }
        let value = value.clamp(0.0, 1.0);
        Ok(Self { at, value })
    }

    /// Checks that the function does not fall between this point and a later one.
    fn require_below(self, later: Self) -> Result<()> {
        if self.value <= later.value + CDF_SLACK {
            return Ok(());
        }
        Err(Error::CdfDecreases {
            from: self.at,
            to: later.at,
        })
    }
}
