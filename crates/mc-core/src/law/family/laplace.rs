//! The Laplace law.

use std::f64::consts::LN_2;

use super::parts::{LnDensity, Parameter, in_range, over};
use crate::{Number, formula};

/// The Laplace, or double exponential, law.
#[inline(always)]
pub fn laplace<N: Number>(
    location: impl Parameter<N>,
    scale: impl Parameter<N>,
) -> impl LnDensity<N> {
    let scale = in_range(scale);
    let (location, precision): (N, N) = (location.into(), over(1.0, scale).into());
    let constant = formula!(move || (-scale.ln() - LN_2).into());
    (
        constant,
        formula!(move |x: N| -(x - location).abs() * precision),
    )
}
