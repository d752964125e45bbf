//! The law of the one-sample Kolmogorov-Smirnov distance D, and its limit.
//!
//! Throughout, z = D √n. Far tails are computed as tails, never as one minus something.

use std::f64::consts::{PI, TAU};

use super::KsMethod;

/// From this z² on, a sample that strays so far to both sides is under 1e-10 of the tail.
const ONE_SIDED_FROM: f64 = 4.0;
/// From this z² on, the tail is below the least `f64`.
pub(super) const VANISHES_FROM: f64 = 375.0;
/// The largest samples for which the two exact methods take a few milliseconds.
const LARGEST_FOR_BAND: usize = 2000;
const LARGEST_FOR_SUM: usize = 100_000;

/// P(D ≥ `distance`) for `size` draws from a continuous law.
pub(super) fn one_sample_tail(size: usize, distance: f64) -> (f64, KsMethod) {
    let n = size as f64;
    let z = distance * n.sqrt();
    let one_sided = z * z >= ONE_SIDED_FROM || distance >= 0.5;
    let (tail, method) = match one_sided {
        _ if distance <= 0.5 / n => (1.0, KsMethod::Exact),
        _ if distance >= 1.0 || z * z >= VANISHES_FROM => (0.0, KsMethod::Exact),
        true if size <= LARGEST_FOR_SUM => (2.0 * one_sided_tail(size, distance), KsMethod::Exact),
        true => (
            corrected_tail(z, 1.0 / (6.0 * n.sqrt()), n),
            KsMethod::Expansion,
        ),
        false if size <= LARGEST_FOR_BAND => (1.0 - within_band(size, distance), KsMethod::Exact),
        false => (1.0 - pelz_good(n, z), KsMethod::Expansion),
    };
    (tail.clamp(0.0, 1.0), method)
}

/// The tail of Kolmogorov's limit law, by whichever of its two series converges at once.
pub(super) fn limit_tail(z: f64) -> f64 {
    if z < 0.1 {
        1.0
    } else if z < 1.0 {
        1.0 - pelz_good(f64::INFINITY, z)
    } else {
        let term = |k: f64| libm::exp(-2.0 * (k * z).powi(2));
        2.0 * (term(1.0) - term(2.0) + term(3.0) - term(4.0))
    }
}

/// The limit law with its two leading corrections: a `shift` for the steps of the sample, and the
/// fourth-order term of the large-deviation rate, 4z⁴/9n, which rules the far tail.
pub(super) fn corrected_tail(z: f64, shift: f64, n: f64) -> f64 {
    limit_tail(((z + shift).powi(2) + 2.0 * z.powi(4) / (9.0 * n)).sqrt())
}

/// P(D⁺ ≥ d), by Birnbaum and Tingey's sum of positive terms.
fn one_sided_tail(size: usize, d: f64) -> f64 {
    let n = size as f64;
    let ln_factorial = libm::lgamma(n + 1.0);
    let term = |j: f64| {
        let ln_choices = ln_factorial - libm::lgamma(j + 1.0) - libm::lgamma(n - j + 1.0);
        let (below, above) = (d + j / n, ((n - j) / n - d).max(0.0));
        libm::exp(
            ln_choices + (j - 1.0) * libm::log(below) + (n - j) * libm::log(above) + libm::log(d),
        )
    };
    let last = ((n * (1.0 - d)) as usize).min(size - 1);
    (0..=last).map(|j| term(j as f64)).sum()
}

/// P(D < d), by Durbin's chain: a Poisson process that stays within nd of its mean at each of n
/// steps, given that it ends there.
fn within_band(size: usize, d: f64) -> f64 {
    /// More arrivals than this in a step have probability under 1e-19.
    const MOST_ARRIVALS: usize = 20;
    let n = size as f64;
    let middle = (n * d) as usize;
    let (states, overhang) = (2 * middle + 1, (middle + 1) as f64 - n * d);

    // The chance of each number of arrivals, and the part of it that crosses an edge mid-step.
    let (mut whole, mut cut) = (
        [libm::exp(-1.0); MOST_ARRIVALS + 1],
        [libm::exp(-1.0); MOST_ARRIVALS + 1],
    );
    for k in 1..=MOST_ARRIVALS {
        whole[k] = whole[k - 1] / k as f64;
        cut[k] = cut[k - 1] * overhang / k as f64;
    }
    // What the two edges both cut has been taken away twice.
    let both_edges = (2.0 * overhang - 1.0).max(0.0);
    let corner = whole
        .get(states)
        .map_or(0.0, |p| p * both_edges.powi(states as i32));

    // k arrivals lead from state i to state i + k − 1.
    let (mut mass, mut next) = (vec![0.0; states], vec![0.0; states]);
    mass[middle] = 1.0;
    for _ in 0..size {
        next[..states - 1].copy_from_slice(&mass[1..]);
        next[states - 1] = corner * mass[0] / whole[0];
        next.iter_mut().for_each(|mass| *mass *= whole[0]);
        for k in 1..=MOST_ARRIVALS.min(states) {
            for (to, from) in next[k - 1..].iter_mut().zip(&mass) {
                *to += whole[k] * from;
            }
            next[k - 1] -= cut[k] * mass[0];
            next[states - 1] -= cut[k] * mass[states - k];
        }
        std::mem::swap(&mut mass, &mut next);
    }
    mass[middle] * libm::exp(libm::lgamma(n + 1.0) + n - n * libm::log(n))
}

/// P(D < z/√n), by Pelz and Good's expansion in 1/√n, whose error is of order 1/n².
fn pelz_good(n: f64, z: f64) -> f64 {
    let [z2, z4, z6, z8] = [2, 4, 6, 8].map(|power| z.powi(power));
    let mut orders = [0.0; 4];
    for k in (1..=12).map(f64::from) {
        let a = (PI * (k - 0.5)).powi(2);
        let weight = libm::exp(-a / (2.0 * z2));
        let second = 6.0 * z6 + 2.0 * z4 + a * (2.0 * z4 - 5.0 * z2 + a * (1.0 - 2.0 * z2));
        let third =
            a * (135.0 * z4 - 96.0 * z6 + a * (212.0 * z4 - 60.0 * z2 + a * (5.0 - 30.0 * z2)));
        orders[0] += weight;
        orders[1] += weight * (a - z2) / (6.0 * z * z2);
        orders[2] += weight * second / (72.0 * z6);
        orders[3] += weight * (third - 30.0 * z6 - 90.0 * z8) / (6480.0 * z * z8);

        let b = (PI * k).powi(2);
        let weight = b * libm::exp(-b / (2.0 * z2));
        orders[2] -= weight / (36.0 * z2);
        orders[3] += weight * (3.0 * z2 - b) / (216.0 * z * z4);
    }
    TAU.sqrt() / z
        * orders
            .iter()
            .rfold(0.0, |sum, order| order + sum / n.sqrt())
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn the_methods_agree_where_they_hand_over() {
        for size in [17, 100, LARGEST_FOR_BAND] {
            let d = (ONE_SIDED_FROM / size as f64).sqrt();
            let sum = 2.0 * one_sided_tail(size, d);
            assert_relative_eq!(1.0 - within_band(size, d), sum, max_relative = 1e-8);
        }
        let n = LARGEST_FOR_BAND as f64;
        for z in [0.3, 0.6, 1.0, 1.4, 1.99] {
            let exact = 1.0 - within_band(LARGEST_FOR_BAND, z / n.sqrt());
            assert_relative_eq!(1.0 - pelz_good(n, z), exact, max_relative = 5e-6);
        }
        let n = LARGEST_FOR_SUM as f64;
        for z in [2.0, 5.0, 10.0, 18.0] {
            let exact = 2.0 * one_sided_tail(LARGEST_FOR_SUM, z / n.sqrt());
            let expansion = corrected_tail(z, 1.0 / (6.0 * n.sqrt()), n);
            assert_relative_eq!(expansion / exact, 1.0, max_relative = 3e-3);
        }
    }
}
