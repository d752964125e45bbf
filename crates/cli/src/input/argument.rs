//! Numbers on the command line.

use anyhow::{Context, Result};
use markov::Scalar;

use crate::output::quoted;

pub(crate) fn number(text: &str) -> Result<f64> {
    let number = <f64 as Scalar>::parse(text).ok();
    number.with_context(|| format!("{} is not a number like 0.25, 25% or 1/4", quoted(text)))
}
