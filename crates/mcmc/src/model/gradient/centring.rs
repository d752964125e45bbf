//! Learning how far to centre each hierarchical parameter (Gorinova, Moore and Hoffman, 2020).
//!
//! A parameter is μ + σ η, and its coordinate is a μ + σᶜ η. Strong data want it centred, with
//! a = c = 1, and weak data want a = c = 0. The variance of a coordinate times that of its gradient is
//! 1 if it is normal and independent of the rest, and otherwise larger. So that is made least.

use mc_core::{Lanes, Number};

use super::Gradient;
use super::tuning::variance;

const WEIGHTS: [f64; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];
/// A weight changes only for this much gain, so that noise does not move it.
const WORTHWHILE: f64 = 0.85;

/// Chooses the weights from rows of `points` and their `gradients`, and moves the points and the
/// `others` to the new coordinates. Gives the share of the parameters whose weight changed.
/// Unless it `may_centre`, every weight becomes 0.
pub(super) fn learn(
    density: &mut Gradient,
    points: &mut [Vec<Lanes>],
    gradients: &[Vec<Lanes>],
    others: &mut [Vec<Lanes>],
    may_centre: bool,
) -> f64 {
    let Gradient::Traced(traced, centring) = density else {
        return 0.0;
    };
    let mut priors_at = traced.runner(&traced.priors, centring);
    let priors = Vec::from_iter(
        points
            .iter()
            .chain(others.iter())
            .map(|point| priors_at(point, &[])),
    );
    let mut changes = 0;
    for (index, &axis) in traced.hierarchical.iter().enumerate() {
        let old = [centring[2 * index], centring[2 * index + 1]];
        let prior = |row: usize| [priors[row][2 * index], priors[row][2 * index + 1]];
        let moved = |z: Lanes, [mean, ln_scale]: [Lanes; 2], [a, c]: [f64; 2]| {
            let stretch = ((c - old[1]) * ln_scale).exp();
            (a * mean + stretch * (z - old[0] * mean), stretch)
        };
        let misfit = |weights: [f64; 2]| {
            let row = |row: usize| {
                let (z, stretch) = moved(points[row][axis], prior(row), weights);
                (z, gradients[row][axis] / stretch)
            };
            let (places, slopes): (Vec<_>, Vec<_>) = (0..points.len()).map(row).unzip();
            variance(places.into_iter()) * variance(slopes.into_iter())
        };
        let count = (points.len() * mc_core::LANES) as f64;
        let ln_typical = (0..points.len())
            .map(|row| prior(row)[1].total())
            .sum::<f64>()
            / count;
        // In units of the typical scale, the two weights are the same.
        let candidates = WEIGHTS.map(|c| [c * Number::exp((c - 1.0) * ln_typical), c]);
        let judged = candidates.map(|weights| (misfit(weights), weights));
        let best =
            (judged.into_iter().filter(|one| one.0 > 0.0)).min_by(|a, b| a.0.total_cmp(&b.0));
        let new = match best {
            _ if !may_centre => [0.0; 2],
            Some((least, new)) if least < WORTHWHILE * misfit(old) => new,
            _ => continue,
        };
        for (row, point) in points.iter_mut().chain(others.iter_mut()).enumerate() {
            point[axis] = moved(point[axis], prior(row), new).0;
        }
        centring[2 * index..][..2].copy_from_slice(&new);
        changes += usize::from(new[1] != old[1]);
    }
    changes as f64 / traced.hierarchical.len().max(1) as f64
}
