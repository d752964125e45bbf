//! Student's law, and Cauchy's.

use std::f64::consts::PI;

use super::parts::{HUGE, LnDensity, Parameter, in_range, over, shifted};
use super::special::HALF_LN_TAU;
use crate::{Number, Truth, formula};

/// Student's law with `freedom` degrees of freedom.
#[inline(always)]
pub fn student_t<N: Number>(
    freedom: impl Parameter<N>,
    location: impl Parameter<N>,
    scale: impl Parameter<N>,
) -> impl LnDensity<N> {
    let freedom = in_range(freedom).min(HUGE);
    let shrink: N = over(1.0, freedom.sqrt()).into();
    let power: N = ((freedom + 1.0) * -0.5).into();
    let constant = formula!(move || ln_peak(freedom).into());
    let kernel = formula!(move |z: N| power * ln_1p_square(z * shrink));
    shifted(location, scale, (constant, kernel))
}

/// The Cauchy law.
#[inline(always)]
pub fn cauchy<N: Number>(
    location: impl Parameter<N>,
    scale: impl Parameter<N>,
) -> impl LnDensity<N> {
    let kernel = formula!(|z: N| -ln_1p_square(z));
    shifted(location, scale, (|| N::from(-LN_PI), kernel))
}

const LN_PI: f64 = 1.144_729_885_849_400_2;

/// The log density at the centre, for a scale of 1.
#[inline(always)]
fn ln_peak<N: Number>(freedom: N) -> N {
    let (half, inverse) = (freedom * 0.5, over(1.0, freedom));
    let usual = (half + 0.5).ln_gamma() - half.ln_gamma() - (freedom * PI).ln() * 0.5;
    // Where those would cancel, their asymptotic series has converged.
    let series = (inverse.square() * -0.05 + 1.0 / 24.0) * inverse.square() - 0.25;
    freedom
        .lt(100.0)
        .select(usual, series * inverse - HALF_LN_TAU)
}

/// `ln(1 + z²)`, even where the square overflows.
#[inline(always)]
fn ln_1p_square<N: Number>(z: N) -> N {
    let is_far = z.square().gt(HUGE);
    is_far.select(z.abs(), z.square()).ln_1p() * is_far.select(2.0, 1.0)
}
