//! A density on (0, 1), as bins of equal probability, and how it adapts to an integrand.

use crate::{LANES, Lanes, formula};

pub(super) const BINS: usize = 256;
/// The least and the most of a measured profile that one stage acts on.
const TRUST: (f64, f64) = (0.25, 0.95);
/// Bins widen by at most this share of the distance. Otherwise a wide one could hold a sliver of the
/// integrand beside a jump, which few samples would meet, with a large weight.
const GRADING: f64 = 0.5;

/// The start and the width of each bin.
#[derive(Clone)]
pub(super) struct Grid([[f64; 2]; BINS]);

impl Grid {
    pub(super) fn even() -> Self {
        let width = 1.0 / BINS as f64;
        Self(std::array::from_fn(|bin| [bin as f64 * width, width]))
    }

    /// Turns uniform draws into its own, divides `weight` by their density, and notes their bins.
    #[inline(always)]
    pub(super) fn draw(&self, uniform: Lanes, weight: &mut Lanes, bins: &mut [u8; LANES]) -> Lanes {
        /// Adding this to a small whole number puts it in the low bits.
        const TWO_TO_52: f64 = (1u64 << 52) as f64;
        let position = uniform * BINS as f64;
        let whole = position.floor();
        for (bin, shifted) in bins.iter_mut().zip((whole + TWO_TO_52).as_array()) {
            *bin = shifted.to_bits() as u8;
        }
        let bins = std::hint::black_box(bins);
        let start = Lanes::from_fn(formula!(|lane| self.0[usize::from(bins[lane])][0]));
        let width = Lanes::from_fn(formula!(|lane| self.0[usize::from(bins[lane])][1]));
        *weight *= width * BINS as f64;
        (start + (position - whole) * width).min(1f64.next_down())
    }

    /// Moves towards the density that minimises the variance, but nowhere below `least_density`.
    ///
    /// `seen` has each bin's sum of squared weighted values and their number. The fewer equal values
    /// the squares are worth, the more their profile is smoothed and the less it is trusted.
    pub(super) fn adapt(&mut self, seen: &[[f64; 2]], fourth_powers: f64, least_density: f64) {
        let [squares, counts] = [0, 1].map(|k| Vec::from_iter(seen.iter().map(|bin| bin[k])));
        let effective = squares.iter().sum::<f64>().powi(2) / fourth_powers;
        if !effective.is_normal() {
            return;
        }
        let window = (BINS as f64 / (8.0 * libm::cbrt(effective))) as usize;
        let twice_smoothed = |values| smoothed(&smoothed(values, window), window);
        let means = twice_smoothed(&squares)
            .into_iter()
            .zip(twice_smoothed(&counts));
        let profile: Vec<f64> = means.map(|(sum, count)| sum / count.max(1e-9)).collect();
        let level = profile.iter().sum::<f64>() / BINS as f64;
        let scatter = profile
            .iter()
            .map(|p| (p / level - 1.0).powi(2))
            .sum::<f64>()
            / BINS as f64;
        let unevenness = effective.recip() - counts.iter().sum::<f64>().recip();
        let noise = unevenness * BINS as f64 / (3 * window + 1) as f64;
        let trust = (1.0 - noise / scatter.max(f64::MIN_POSITIVE)).clamp(TRUST.0, TRUST.1);
        let wanted = |p: &f64| (1.0 + trust * (p / level - 1.0)).sqrt();
        let total: f64 = profile.iter().map(wanted).sum();
        // The width that a new bin should have, within each present one.
        let mut widths: Vec<f64> = (profile.iter().zip(&self.0))
            .map(|(p, [_, width])| {
                (width * total / wanted(p)).min(least_density.recip()) / BINS as f64
            })
            .collect();
        let forwards = (1..BINS).map(|bin| (bin - 1, bin));
        for (from, to) in forwards.clone().chain(forwards.rev().map(|(a, b)| (b, a))) {
            let distance = self.0[from][1].midpoint(self.0[to][1]);
            widths[to] = widths[to].min(widths[from] + GRADING * distance);
        }
        let masses = self.0.iter().zip(widths).map(|(bin, width)| bin[1] / width);
        self.divide(&masses.collect::<Vec<_>>());
    }

    /// Cuts new bins of equal mass, given the masses of the present ones.
    fn divide(&mut self, masses: &[f64]) {
        let share = masses.iter().sum::<f64>() / BINS as f64;
        let (mut edges, mut old, mut before) = (vec![0.0], 0, 0.0);
        for new in 1..BINS {
            while old < BINS - 1 && before + masses[old] < new as f64 * share {
                before += masses[old];
                old += 1;
            }
            let [start, width] = self.0[old];
            edges.push(start + width * ((new as f64 * share - before) / masses[old]).min(1.0));
        }
        edges.push(1.0);
        if edges.is_sorted_by(|a, b| a < b) {
            self.0 = std::array::from_fn(|bin| [edges[bin], edges[bin + 1] - edges[bin]]);
        }
    }
}

/// The mean of each value and up to `window` neighbours on either side.
fn smoothed(values: &[f64], window: usize) -> Vec<f64> {
    let mut below = vec![0.0];
    below.extend(values.iter().scan(0.0, |sum, value| {
        *sum += value;
        Some(*sum)
    }));
    let mean_around = |bin: usize| {
        let (from, to) = (bin.saturating_sub(window), BINS.min(bin + window + 1));
        (below[to] - below[from]) / (to - from) as f64
    };
    (0..BINS).map(mean_around).collect()
}
