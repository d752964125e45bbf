//! The Gumbel law.

use super::parts::{LnDensity, Parameter, capped, shifted};
use crate::{Number, formula};

/// The Gumbel law of a maximum, whose long tail is the upper one.
#[inline(always)]
pub fn gumbel<N: Number>(
    location: impl Parameter<N>,
    scale: impl Parameter<N>,
) -> impl LnDensity<N> {
    let kernel = formula!(|z: N| capped(-z) - (-z).exp());
    shifted(location, scale, (|| N::from(0.0), kernel))
}

pub(super) mod tails {
    use crate::law::family::sides::*;

    /// The tails of [`gumbel`](crate::law::ln_density::gumbel).
    pub fn gumbel<N: Special>(
        location: impl Parameter<N>,
        scale: impl Parameter<N>,
    ) -> impl LnTails<N> {
        shifted(location, scale, |z: N, side| {
            from_ln_hazard(-z, side.other())
        })
    }
}
