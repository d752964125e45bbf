//! The Laplace law.

use std::f64::consts::LN_2;

use super::parts::{LnDensity, Parameter, shifted};
use crate::{Number, formula};

/// The Laplace, or double exponential, law.
#[inline(always)]
pub fn laplace<N: Number>(
    location: impl Parameter<N>,
    scale: impl Parameter<N>,
) -> impl LnDensity<N> {
    let kernel = formula!(|z: N| -z.abs());
    shifted(location, scale, (|| N::from(-LN_2), kernel))
}
