//! The distribution function of the skew normal law.
//!
//! It is Φ(z) − 2 T(z, slant), with Owen's T, but those cancel in the light tail. So the part of
//! Owen's integral that is left over is taken instead.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, PI};

use super::normal::{ln_normal_cdf, ln_scaled_normal_cdf};
use super::quadrature;
use super::saddle::HALF_LN_TAU;

/// The log chance of lying below `z`, and its derivatives in `z` and in the `slant`.
pub(super) fn ln_cdf(z: f64, slant: f64) -> [f64; 3] {
    let (tilt, norm) = (slant * z, libm::hypot(1.0, slant));
    if !(z * norm).is_finite() {
        let limit = if z > 0.0 { 0.0 } else { f64::NEG_INFINITY };
        return [if (z + norm).is_nan() { f64::NAN } else { limit }, 0.0, 0.0];
    }
    let ln_rest = libm::log(owen_rest(z.abs() * norm, slant.abs() / norm) / PI) - libm::log(norm);
    let rest = libm::exp(ln_rest - 0.5 * tilt * tilt);
    // Far below 0 the squares are kept apart, since they cancel from the derivatives.
    let with_slopes = |ln_chance: f64, ln_scaled: f64, by_z: f64, by_slant: f64| {
        let by_z = libm::exp(LN_2 - HALF_LN_TAU + by_z - ln_scaled);
        let by_slant = libm::exp(by_slant - ln_scaled - 2.0 * libm::log(norm)) / PI;
        [ln_chance, by_z, -by_slant]
    };
    let (square, tilt_square) = (0.5 * z * z, 0.5 * tilt * tilt);
    let mirrored = || 2.0 * libm::exp(ln_scaled_normal_cdf(-z.abs())) - rest;
    if z <= 0.0 {
        let by_z = ln_scaled_normal_cdf(tilt);
        if slant >= 0.0 {
            return with_slopes(ln_rest - square - tilt_square, ln_rest, by_z, 0.0);
        }
        let ln_scaled = libm::log(mirrored());
        return with_slopes(ln_scaled - square, ln_scaled, by_z, -tilt_square);
    }
    let above = libm::exp(-square) * if slant < 0.0 { rest } else { mirrored() };
    let ln_chance = match above < 0.5 {
        true => libm::log1p(-above),
        false => libm::log(libm::erf(z * FRAC_1_SQRT_2) + libm::exp(-square) * rest),
    };
    let by_z = ln_normal_cdf(tilt) - square;
    with_slopes(ln_chance, ln_chance, by_z, -square - tilt_square)
}

/// The integral over v > 0 of `exp(−depth² q / 2) / (1 + q)`, where q = v (2 `sine` + v).
fn owen_rest(depth: f64, sine: f64) -> f64 {
    let width = (1.0 / depth / (depth * sine + 1.0)).max(f64::MIN_POSITIVE);
    let mut edges = vec![0.0, width.min(1.0)];
    while let Some(&edge) = edges
        .last()
        .filter(|&&edge| edge < (40.0 * width).min(1e17))
    {
        edges.push(3.0 * edge);
    }
    let integrand = |v: f64| {
        let q = v * (2.0 * sine + v);
        libm::exp(-0.5 * depth * (depth * q)) / (1.0 + q)
    };
    quadrature(&edges, &integrand).unwrap_or(f64::NAN)
}
