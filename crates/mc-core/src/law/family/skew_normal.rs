//! The skew normal law.

use std::f64::consts::LN_2;

use super::parts::{HUGE, LnDensity, Parameter, shifted};
use super::special::HALF_LN_TAU;
use crate::{Special, formula};

/// The skew normal law, whose standard density is 2 φ(z) Φ(`slant` · z).
#[inline(always)]
pub fn skew_normal<N: Special>(
    location: impl Parameter<N>,
    scale: impl Parameter<N>,
    slant: impl Parameter<N>,
) -> impl LnDensity<N> {
    let slant: N = slant.into();
    let kernel =
        formula!(move |z: N| (slant * z.saturate(-HUGE, HUGE)).ln_normal_cdf() - z.square() * 0.5);
    shifted(location, scale, (|| N::from(LN_2 - HALF_LN_TAU), kernel))
}

pub(super) mod tails {
    use crate::law::family::sides::*;
    use crate::numerics::Integral;

    /// The tails of [`skew_normal`](crate::law::ln_density::skew_normal).
    pub fn skew_normal<N: Special>(
        location: impl Parameter<N>,
        scale: impl Parameter<N>,
        slant: impl Parameter<N>,
    ) -> impl LnTails<N> {
        let slant: N = slant.into();
        shifted(location, scale, move |z: N, side| {
            let sign = side.of(1.0, -1.0);
            N::ln_integral(
                Integral::SkewNormalBelow,
                [z * sign, slant * sign, 0.0.into()],
            )
        })
    }
}
