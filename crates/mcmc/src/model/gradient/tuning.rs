//! Tuning Hamiltonian Monte Carlo from outside: each chain's step size after each transition, and the
//! centring, the metric and the path length after each adaptation window.

use std::f64::consts::FRAC_PI_2;

use diag::ndarray::Array2;
use mc_core::engine::Ellipsoid;
use mc_core::{LANES, Lanes, Number};

use super::{Gradient, centring, directions};
use crate::kernel::Metric;
use crate::model::chains::{Chain, Chains, gather};

/// The path that takes a standard normal to an independent point, on average over the jitter.
const QUARTER_TURN: f64 = 1.7;
const MOST_STEPS: f64 = 512.0;
/// The most rows of draws that a window learns from.
const MOST_ROWS: usize = 32;
/// The metric has settled if the logarithms of its widths change by less than this.
const SETTLED_CHANGE: f64 = 0.25;
/// Past this change, the old step size and path length say nothing of the new.
const UPHEAVAL: f64 = 1.0;

/// The kernel's settings, and what their adaptation remembers.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(in crate::model) struct Tuning {
    pub(super) metric: Metric,
    /// The typical step size, from which that of each chain may differ during warm-up.
    size: f64,
    /// The mean length of a path.
    length: f64,
    /// Paths are short at first, when most of their steps would be wasted.
    most_steps: f64,
    /// How fast each chain's step size adapts.
    rate: f64,
    /// The last window's path length, and its worst ESS for a unit of that.
    last: (f64, f64),
    /// A length past which paths were found not to pay.
    longest: f64,
    /// How often the step size was cut because of divergences.
    pub(in crate::model) cuts: u32,
    /// False once centring has been given up because of divergences.
    may_centre: bool,
}

impl Tuning {
    /// Settings for chains that have only just started, whose gradients hint at the scales.
    pub(in crate::model) fn new(chains: &mut Chains, density: &Gradient) -> Self {
        let gradients = gradients_at(density, &places(chains));
        let scale = |axis: usize| {
            let lanes = gradients.iter().flat_map(|row| *row[axis].as_array());
            let steepness = median(lanes.map(f64::abs).collect());
            steepness.max(1.0).sqrt().recip()
        };
        let dimension = gradients[0].len();
        let size = usual_size(dimension);
        chains
            .all
            .iter_mut()
            .for_each(|chain| chain.lengths[0] = size);
        Self {
            metric: Metric::diagonal((0..dimension).map(scale).collect()),
            size,
            length: QUARTER_TURN,
            most_steps: 4.0,
            rate: 2.0,
            last: (0.0, 0.0),
            longest: f64::MAX,
            cuts: 0,
            may_centre: true,
        }
    }

    /// The mean number of leapfrog steps in a path.
    pub(super) fn steps(&self) -> f64 {
        (self.length / self.size).clamp(1.0, self.most_steps)
    }

    /// The step `size` that follows a transition with this `chance` of acceptance.
    pub(super) fn adapted(&self, size: Lanes, chance: Lanes, wanted: f64) -> Lanes {
        (size * ((chance - wanted) * self.rate).exp())
            .max(1e-30)
            .min(4.0)
    }

    /// Gives every chain smaller steps, along the same path.
    pub(in crate::model) fn cut_steps(&mut self, chains: &mut [Chain]) {
        (self.size, self.cuts) = (0.55 * self.size, self.cuts + 1);
        for chain in chains {
            chain.lengths[0] = self.size;
        }
    }

    /// Has the next warm-up non-centre every parameter, and says whether that is a change. Any
    /// centring leaves a neck that narrows without end, which no step size suits.
    pub(in crate::model) fn give_up_centring(&mut self, density: &Gradient) -> bool {
        let is_centred = |(_, weights): (_, &[f64])| weights.iter().any(|&weight| weight != 0.0);
        let is_change = self.may_centre && density.traced().is_some_and(is_centred);
        if is_change {
            (self.may_centre, self.cuts, self.rate) = (false, 0, 2.0);
        }
        is_change
    }

    /// Learns from the draws of a window, and says whether the settings have settled. If they have and
    /// it `may_end`, they stay as they were tried, with one step size for all chains.
    pub(in crate::model) fn learn(
        &mut self,
        chains: &mut Chains,
        density: &mut Gradient,
        may_end: bool,
        must_end: bool,
    ) -> bool {
        let size = median(chains.all.iter().map(|chain| chain.lengths[0]).collect());
        let (mut points, tried) = (draws(chains), self.steps() * size);
        chains.shape = extent(&points);
        let wanted = self.next_length(chains, tried);
        let mut gradients = gradients_at(density, &points);

        let (mut places, mut recentred) = (places(chains), 0.0);
        let old_centring = density.traced().map(|(_, centring)| centring.to_vec());
        if !must_end {
            recentred = centring::learn(
                density,
                &mut points,
                &gradients,
                &mut places,
                self.may_centre,
            );
        }
        let has_moved = density.traced().map(|traced| traced.1) != old_centring.as_deref();
        if has_moved {
            gradients = gradients_at(density, &points);
        }
        let metric = self.learned_metric(&points, &gradients, density);
        let change = distance(&self.metric, &metric, &points);
        let is_settled = change < SETTLED_CHANGE
            && recentred < 0.1
            && self.rate < 1.0
            && wanted.min(self.longest) < 1.4 * tried.max(size);
        if must_end || may_end && is_settled {
            if let (Gradient::Traced(_, centring), Some(old)) = (density, old_centring) {
                *centring = old;
            }
            // A little below the median suits the chains in the harder places too.
            (self.size, self.length, self.most_steps) = (0.95 * size, wanted, MOST_STEPS);
            chains
                .all
                .iter_mut()
                .for_each(|chain| chain.lengths[0] = self.size);
            return true;
        }
        if has_moved {
            for (row, place) in chains.all.chunks_mut(LANES).zip(&places) {
                let ln_density = density.at(place);
                for (lane, chain) in row.iter_mut().enumerate() {
                    chain.place = place.iter().map(|x| x[lane]).collect();
                    chain.ln_density = ln_density[lane];
                }
            }
            chains.shape = extent(&points);
        }
        (self.metric, self.most_steps) = (metric, (2.0 * self.most_steps).min(MOST_STEPS));
        if change > UPHEAVAL {
            let usual = usual_size(self.metric.scales.len());
            (self.size, self.length, self.rate) = (usual.min(8.0 * size), QUARTER_TURN, 2.0);
            (self.last, self.longest) = ((0.0, 0.0), f64::MAX);
            let growth = self.size / size;
            chains
                .all
                .iter_mut()
                .for_each(|chain| chain.lengths[0] *= growth);
        } else {
            (self.size, self.length, self.rate) =
                (size, wanted, (0.5 * self.rate).clamp(0.25, 0.75));
        }
        false
    }

    /// The path length after which the slowest coordinate would be uncorrelated, were the target
    /// normal. Where a longer path has not paid for its gradients, it is the shorter one.
    fn next_length(&mut self, chains: &Chains, tried: f64) -> f64 {
        let (widths, steps) = (
            chains.shape.widths(),
            (chains.all.len() * (chains.length() - 1)) as f64,
        );
        let jumps = |axis: usize| {
            chains
                .all
                .iter()
                .flat_map(move |chain| chain.draws[axis].windows(2).map(|two| two[1] - two[0]))
        };
        let moved = jumps(0).filter(|&jump| jump != 0.0).count() as f64 / steps;
        // One less the correlation between two draws in a row.
        let forgetting = |axis: usize| {
            jumps(axis)
                .map(|jump| (jump / widths[axis]).square())
                .sum::<f64>()
                / (2.0 * steps)
        };
        let least = (0..widths.len())
            .map(forgetting)
            .fold(f64::INFINITY, f64::min);
        // The least of many is low by chance.
        let least =
            (least * (1.0 + (2.0 * Number::ln(widths.len() as f64) / steps).sqrt())).min(1.5);
        let efficiency = least / (2.0 - least) / tried;
        if tried > 1.3 * self.last.0 && efficiency < 0.8 * self.last.1 {
            self.longest = self.last.0;
        }
        self.last = (tried, efficiency);
        let angle = libm::acos((1.0 - least / moved.max(0.3)).max(-1.0));
        (tried * (FRAC_PI_2 / angle).clamp(0.6, 2.0)).clamp(1.0, self.longest.max(QUARTER_TURN))
    }

    fn learned_metric(
        &self,
        points: &[Vec<Lanes>],
        gradients: &[Vec<Lanes>],
        density: &Gradient,
    ) -> Metric {
        let along = |rows: &[Vec<Lanes>], axis: usize| variance(rows.iter().map(|row| row[axis]));
        let scale = |(axis, &old): (usize, &f64)| match (along(points, axis)
            / along(gradients, axis))
        .sqrt()
        .sqrt()
        {
            scale if scale.is_normal() => scale,
            // A constant gradient says nothing.
            _ => Some(along(points, axis).sqrt())
                .filter(|scale| scale.is_normal())
                .unwrap_or(old),
        };
        let scales = Vec::from_iter(self.metric.scales.iter().enumerate().map(scale));
        let standardised = |rows: &[Vec<Lanes>], power: i32| {
            let mut matrix = Array2::zeros((rows.len() * LANES, scales.len()));
            for (axis, scale) in scales.iter().enumerate() {
                let centre = mean(rows.iter().map(|row| row[axis]));
                let values = rows
                    .iter()
                    .flat_map(|row| *((row[axis] - centre) * scale.powi(power)).as_array());
                matrix
                    .column_mut(axis)
                    .iter_mut()
                    .zip(values)
                    .for_each(|(entry, value)| *entry = value);
            }
            matrix
        };
        let mut directions = directions::learn(
            standardised(points, -1).view(),
            standardised(gradients, 1).view(),
        );
        // A direction costs two operations a coordinate, and pays less the less clear it is.
        let work = density
            .traced()
            .map_or(usize::MAX, |(traced, _)| traced.density.work());
        let affordable = work / (4 * scales.len());
        let is_vital = |variance: f64| !(0.125..8.0).contains(&variance);
        let vital = directions
            .iter()
            .take_while(|direction| is_vital(direction.1))
            .count();
        directions.truncate(vital.max(affordable));
        Metric { scales, directions }
    }
}

/// The step size at which a standard normal of this dimension is well accepted.
fn usual_size(dimension: usize) -> f64 {
    1.2 / (dimension as f64).sqrt().sqrt()
}

/// How much two metrics differ where it matters: the logarithm of the factor between the lengths that
/// they give to the `points`, and a part of the largest between their scales, less among many.
fn distance(old: &Metric, new: &Metric, points: &[Vec<Lanes>]) -> f64 {
    let ln_ratio = |a: f64, b: f64| Number::ln(a / b).abs();
    let squared_length = |metric: &Metric| {
        let along = |direction: &[f64], point: &[Lanes]| -> Lanes {
            (point.iter().zip(direction).zip(&metric.scales))
                .map(|((&x, slope), scale)| x * (slope / scale))
                .sum()
        };
        let axes = metric.scales.iter().enumerate();
        let diagonal =
            axes.map(|(axis, scale)| variance(points.iter().map(|point| point[axis] / *scale)));
        let directions = metric.directions.iter().map(|(direction, own)| {
            let projections = Vec::from_iter(points.iter().map(|point| along(direction, point)));
            variance(projections.into_iter()) * (own.recip() - 1.0)
        });
        diagonal.chain(directions).sum::<f64>()
    };
    let scales = old
        .scales
        .iter()
        .zip(&new.scales)
        .map(|(&a, &b)| ln_ratio(a, b));
    (ln_ratio(squared_length(old), squared_length(new)) / 2.0)
        .max(scales.fold(0.0, f64::max) / (2.0 + Number::ln(old.scales.len() as f64) / 3.0))
}

/// Where the chains stand, in rows.
fn places(chains: &Chains) -> Vec<Vec<Lanes>> {
    let rows = chains.all.chunks(LANES);
    rows.map(|row| gather(row, |chain| &chain.place)).collect()
}

/// The latest draws, in rows.
fn draws(chains: &Chains) -> Vec<Vec<Lanes>> {
    let (count, length) = (chains.all.len(), chains.length());
    let row = |row: usize| {
        let draw = |axis: usize, index: usize| {
            chains.all[index % count].draws[axis][length - 1 - index / count % length]
        };
        let axes = 0..chains.all[0].place.len();
        axes.map(|axis| Lanes::from_fn(|lane| draw(axis, row * LANES + lane)))
            .collect()
    };
    (0..(count * length / LANES).clamp(1, MOST_ROWS))
        .map(row)
        .collect()
}

fn gradients_at(density: &Gradient, points: &[Vec<Lanes>]) -> Vec<Vec<Lanes>> {
    let (mut evaluate, mut gradients) = (density.evaluator(), points.to_vec());
    for (point, gradient) in points.iter().zip(&mut gradients) {
        evaluate(point, gradient);
    }
    gradients
}

fn extent(points: &[Vec<Lanes>]) -> Ellipsoid {
    let along = |axis: usize| points.iter().map(move |point| point[axis]);
    let axes = (0..points[0].len())
        .map(|axis| (mean(along(axis)), variance(along(axis)).sqrt().max(1e-150)));
    let (centre, widths): (Vec<_>, Vec<_>) = axes.unzip();
    Ellipsoid::upright(centre, &widths)
}

fn mean(rows: impl ExactSizeIterator<Item = Lanes>) -> f64 {
    let count = (rows.len() * LANES) as f64;
    rows.sum::<Lanes>().total() / count
}

pub(super) fn variance(rows: impl ExactSizeIterator<Item = Lanes> + Clone) -> f64 {
    let centre = mean(rows.clone());
    mean(rows.map(|row| (row - centre).square()))
}

fn median(mut values: Vec<f64>) -> f64 {
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}
