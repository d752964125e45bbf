//! The tail of the standard normal law, and its inverse.

use std::f64::consts::FRAC_1_SQRT_2;

use super::saddle::HALF_LN_TAU;

/// The chance that a standard normal number exceeds `z`.
pub fn normal_tail(z: f64) -> f64 {
    libm::erfc(z * FRAC_1_SQRT_2) / 2.0
}

pub(super) fn ln_normal_cdf(z: f64) -> f64 {
    match z {
        0.0.. => libm::log1p(-normal_tail(z)),
        -30.0.. => libm::log(normal_tail(-z)),
        _ => ln_scaled_normal_cdf(z) - 0.5 * z * z,
    }
}

/// [`ln_normal_cdf`] without the −z²/2 of its lower tail.
pub(super) fn ln_scaled_normal_cdf(z: f64) -> f64 {
    match z {
        -30.0.. => ln_normal_cdf(z) + 0.5 * z.min(0.0) * z,
        // Laplace's continued fraction for the density over the tail.
        _ => -HALF_LN_TAU - libm::log((1..12).rev().fold(-z, |rest, k| f64::from(k) / rest - z)),
    }
}

/// The standard normal quantile at a `level` inside (0, 1), by Wichura's algorithm AS 241.
pub fn normal_quantile(level: f64) -> f64 {
    let ratio = |ratio: &Ratio, x: f64| {
        let [over, under] = ratio.map(|terms| terms.iter().fold(0.0, |sum, term| sum * x + term));
        over / under
    };
    let offset = level - 0.5;
    if offset.abs() <= 0.425 {
        return offset * ratio(&CENTRE, 0.180625 - offset * offset);
    }
    match (-libm::log(level.min(1.0 - level))).sqrt() {
        depth @ ..=5.0 => ratio(&TAIL, depth - 1.6).copysign(offset),
        depth => ratio(&FAR_TAIL, depth - 5.0).copysign(offset),
    }
}

/// Two polynomials, highest power first.
type Ratio = [[f64; 8]; 2];

#[rustfmt::skip]
const CENTRE: Ratio = [
    [2509.0809287301227, 33430.57558358813, 67265.7709270087, 45921.95393154987,
     13731.69376550946, 1971.5909503065513, 133.14166789178438, 3.3871328727963665],
    [5226.495278852854, 28729.085735721943, 39307.89580009271, 21213.794301586597,
     5394.196021424751, 687.1870074920579, 42.31333070160091, 1.0],
];
#[rustfmt::skip]
const TAIL: Ratio = [
    [0.0007745450142783414, 0.022723844989269184, 0.2417807251774506, 1.2704582524523684,
     3.6478483247632045, 5.769497221460691, 4.630337846156546, 1.4234371107496835],
    [1.0507500716444169e-09, 0.0005475938084995345, 0.015198666563616457, 0.14810397642748008,
     0.6897673349851, 1.6763848301838038, 2.053191626637759, 1.0],
];
#[rustfmt::skip]
const FAR_TAIL: Ratio = [
    [2.0103343992922881e-07, 2.7115555687434876e-05, 0.0012426609473880784, 0.026532189526576124,
     0.29656057182850487, 1.7848265399172913, 5.463784911164114, 6.657904643501103],
    [2.0442631033899397e-15, 1.421511758316446e-07, 1.8463183175100548e-05, 0.0007868691311456133,
     0.014875361290850615, 0.1369298809227358, 0.599832206555888, 1.0],
];

#[test]
fn the_quantile_inverts_the_tail() {
    for level in [1e-300, 1e-20, 2e-11, 1e-3, 0.07, 0.08, 0.4, 0.5, 0.9, 0.99] {
        let z = normal_quantile(level);
        let error = normal_tail(-z) / level - 1.0;
        assert!(error.abs() < 1e-15 * (1.0 + z * z), "{level}: {error}");
    }
}
