//! The logistic law.

use super::parts::{LnDensity, Parameter, shifted};
use crate::{Number, formula};

/// The logistic law.
#[inline(always)]
pub fn logistic<N: Number>(
    location: impl Parameter<N>,
    scale: impl Parameter<N>,
) -> impl LnDensity<N> {
    let kernel = formula!(|z: N| -z.abs() - (-z.abs()).exp().ln_1p() * 2.0);
    shifted(location, scale, (|| N::from(0.0), kernel))
}

pub(super) mod tails {
    use crate::law::family::sides::*;

    /// The tails of [`logistic`](crate::law::ln_density::logistic).
    pub fn logistic<N: Special>(
        location: impl Parameter<N>,
        scale: impl Parameter<N>,
    ) -> impl LnTails<N> {
        shifted(location, scale, |z: N, side| {
            -z.softplus_by_sign()(side.of(-1.0, 1.0).into())
        })
    }
}
