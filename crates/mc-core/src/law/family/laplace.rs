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

pub(super) mod tails {
    use crate::law::family::sides::*;

    /// The tails of [`laplace`](crate::law::ln_density::laplace).
    pub fn laplace<N: Special>(
        location: impl Parameter<N>,
        scale: impl Parameter<N>,
    ) -> impl LnTails<N> {
        shifted(location, scale, |z: N, side| {
            symmetric(z, side, |distance| -distance - super::LN_2)
        })
    }
}
