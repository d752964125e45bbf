//! The law of the two-sample Kolmogorov-Smirnov distance.
//!
//! Merging samples of sizes m and n traces a path on a lattice. After k of the N = m + n values,
//! i of them from the first sample, the gap between the distribution functions is |iN − km| / mn.
//! If the laws are the same, every path is equally likely. Ties hide the path until they end.

use std::ops::Range;

use super::KsMethod;
use super::hypergeometric::hypergeometric_mean;
use super::kolmogorov::{VANISHES_FROM, corrected_tail};

/// The most lattice points visited for an exact p-value.
const MOST_POINTS: f64 = 1e8;
/// Larger tied samples are stood in for by samples of this size.
const STAND_IN_SIZE: i64 = 30_000;
/// The expansion needs both samples to be this large.
const LEAST_FOR_EXPANSION: i64 = 3000;

pub(super) struct Lattice {
    /// The smaller size, which makes for the narrower lattice.
    m: i64,
    n: i64,
    /// The largest |iN − km| on the observed path.
    gap: i64,
    /// For each k, whether the gap can be seen: whether values k and k + 1 differ.
    visible: Vec<bool>,
}

impl Lattice {
    /// The samples are sorted, and neither is empty.
    pub(super) fn new(first: &[f64], second: &[f64]) -> Self {
        if first.len() > second.len() {
            return Self::new(second, first);
        }
        let (m, n) = (first.len() as i64, second.len() as i64);
        let next = |sample: &[f64], at: usize| sample.get(at).copied().unwrap_or(f64::INFINITY);
        let (mut i, mut j, mut gap, mut previous) = (0, 0, 0, f64::NEG_INFINITY);
        let step = |_| {
            let (a, b) = (next(first, i), next(second, j));
            let value = a.min(b);
            let visible = value != previous;
            gap = gap.max(i64::from(visible) * (i as i64 * n - j as i64 * m).abs());
            (i, j, previous) = (i + usize::from(a <= b), j + usize::from(a > b), value);
            visible
        };
        let visible = (0..=m + n).map(step).collect();
        Self { m, n, gap, visible }
    }

    pub(super) fn distance(&self) -> f64 {
        self.gap as f64 / (self.m * self.n) as f64
    }

    pub(super) fn effective_size(&self) -> f64 {
        (self.m * self.n) as f64 / (self.m + self.n) as f64
    }

    pub(super) fn has_ties(&self) -> bool {
        self.visible.contains(&false)
    }

    /// The gap at which D √(effective size) is 1.
    fn unit(&self) -> f64 {
        ((self.m * self.n) as f64 * (self.m + self.n) as f64).sqrt()
    }

    /// The share of paths with a visible gap at least as large as the observed one.
    pub(super) fn tail(&self) -> (f64, KsMethod) {
        let (total, z) = ((self.m + self.n) as f64, self.gap as f64 / self.unit());
        let width = (2.0 * self.reach() as f64 / total).min(self.m as f64);
        if self.gap == 0 {
            (1.0, KsMethod::Exact)
        } else if z * z >= VANISHES_FROM {
            (0.0, KsMethod::Exact)
        } else if self.m == self.n && !self.has_ties() {
            (self.exact_tail_by_reflection(), KsMethod::Exact)
        } else if self.cost_by_runs() <= MOST_POINTS.min(total * width) {
            (self.exact_tail_by_runs(), KsMethod::Exact)
        } else if total * width <= MOST_POINTS || self.n <= STAND_IN_SIZE {
            (self.exact_tail(), KsMethod::Exact)
        } else if self.has_ties() || self.m < LEAST_FOR_EXPANSION {
            (self.stand_in().exact_tail(), KsMethod::Expansion)
        } else {
            (self.expanded_tail(), KsMethod::Expansion)
        }
    }

    /// The gap out to which paths are followed. While hidden, a path may go past the observed gap
    /// and return, but those that go this much further are a negligible part of the tail.
    fn reach(&self) -> i64 {
        let hidden = if self.has_ties() {
            6.0 * self.unit()
        } else {
            0.0
        };
        libm::hypot(self.gap as f64, hidden) as i64 + 2 * (self.m + self.n)
    }

    /// The values of i after k values for which |iN − km| < `gap`.
    #[inline]
    fn nearer_than(&self, gap: i64, k: i64) -> Range<usize> {
        let total = self.m + self.n;
        let (first, last) = (k * self.m - gap + total, k * self.m + gap - 1);
        let start = first.div_euclid(total).max(k - self.n).max(0);
        start as usize..(last / total).min(k).min(self.m) as usize + 1
    }

    /// Follows the share of the paths to each point that have shown the gap. It is an average of
    /// the shares at the two points before, so nothing overflows and nothing is subtracted.
    fn exact_tail(&self) -> f64 {
        let (m, total, reach) = (self.m, self.m + self.n, self.reach());
        let counts: Vec<f64> = (0..=m).map(|i| i as f64).collect();
        // Point i is at index i + 1, so that point 0 has a neighbour.
        let (mut shares, mut next) = (vec![0.0; counts.len() + 1], vec![0.0; counts.len() + 1]);
        for k in 1..=total {
            let points = self.nearer_than(reach, k);
            let row = &mut next[1..];
            let (k_real, weight) = (k as f64, 1.0 / k as f64);
            let before = shares[points.start..]
                .iter()
                .zip(&shares[points.start + 1..]);
            let here = row[points.clone()].iter_mut().zip(&counts[points.clone()]);
            for ((share, i), (by_first, by_second)) in here.zip(before) {
                *share = (i * by_first + (k_real - i) * by_second) * weight;
            }
            if self.visible[k as usize] {
                let inside = self.nearer_than(self.gap, k);
                row[points.start..inside.start.min(points.end)].fill(1.0);
                row[inside.end.max(points.start)..points.end].fill(1.0);
            }
            std::mem::swap(&mut shares, &mut next);
        }
        shares[counts.len()].min(1.0)
    }

    /// The same, a whole run of ties at a time, which is much cheaper where runs are long.
    fn exact_tail_by_runs(&self) -> f64 {
        let (mut start, mut inside, mut shares) = (0, 0..1, vec![0.0]);
        for k in (1..self.visible.len()).filter(|&k| self.visible[k]) {
            let before = |i: usize| {
                if inside.contains(&i) {
                    shares[i - inside.start]
                } else {
                    1.0
                }
            };
            let points = self.nearer_than(self.gap, k as i64);
            let share = |i| hypergeometric_mean(k, i, k - start, |in_run| before(i - in_run));
            (shares, inside, start) = (points.clone().map(share).collect(), points, k);
        }
        shares[0].min(1.0)
    }

    /// About how long that takes, counted in points of [`exact_tail`](Self::exact_tail).
    fn cost_by_runs(&self) -> f64 {
        let runs = self.visible.iter().filter(|&&visible| visible).count() as f64;
        let points = 2.0 * self.gap as f64 / (self.m + self.n) as f64 + 1.0;
        let terms = 20.0 * (self.effective_size() / runs).sqrt() + 10.0;
        3.0 * runs * points * terms
    }

    /// For equal sizes with no ties, paths are counted by reflecting them in the two bounds
    /// (Gnedenko and Korolyuk).
    fn exact_tail_by_reflection(&self) -> f64 {
        let (n, bound) = (self.n, self.gap / self.n);
        // The paths that end `shift` from the diagonal, as a share of those that end on it.
        let (mut share, mut weight, mut tail) = (1.0, 2.0, 0.0);
        for shift in 1..=n {
            share *= (n - shift + 1) as f64 / (n + shift) as f64;
            if share <= tail * f64::EPSILON {
                break;
            }
            if shift % bound == 0 {
                tail += weight * share;
                weight = -weight;
            }
        }
        tail.min(1.0)
    }

    /// Smaller samples with the same scaled gap, and ties over the same shares of the values.
    fn stand_in(&self) -> Self {
        let (m, n) = (self.m.min(STAND_IN_SIZE), self.n.min(STAND_IN_SIZE));
        let shrink = (m + n) as f64 / (self.m + self.n) as f64;
        let mut visible = vec![false; (m + n) as usize + 1];
        for k in (0..self.visible.len()).filter(|&k| self.visible[k]) {
            visible[(k as f64 * shrink).round() as usize] = true;
        }
        let mut smaller = Self {
            m,
            n,
            gap: 0,
            visible,
        };
        let z = self.gap as f64 / self.unit();
        smaller.gap = ((z * smaller.unit()) as i64).max(1);
        smaller
    }

    /// For large samples with no ties. The shift is none for equal sizes, and tends to that of
    /// one sample as the other grows.
    fn expanded_tail(&self) -> f64 {
        let (m, n) = (self.m, self.n);
        let (mut divisor, mut rest) = (n, m);
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        let shift = (n + 2 * m - 3 * divisor) as f64 / (6.0 * self.unit());
        let balance = self.effective_size() / (m + n) as f64;
        let size = self.effective_size() / (1.0 - balance);
        corrected_tail(self.gap as f64 / self.unit(), shift, size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_exact_tail_counts_every_division_of_the_values() {
        let pools = [
            [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0],
            [1.0, 1.0, 1.0, 2.0, 3.0, 3.0, 3.0, 3.0, 4.0],
            [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0],
        ];
        for (pool, m) in pools
            .into_iter()
            .flat_map(|pool| (1..9).map(move |m| (pool, m)))
        {
            let divide = |chosen: u32| {
                let side = |bit| {
                    (0..9)
                        .filter(move |at| chosen >> at & 1 == bit)
                        .map(|at| pool[at])
                };
                Lattice::new(&side(1).collect::<Vec<_>>(), &side(0).collect::<Vec<_>>())
            };
            let all: Vec<Lattice> = (0..512_u32)
                .filter(|c| c.count_ones() == m)
                .map(divide)
                .collect();
            for one in &all {
                let as_large = all.iter().filter(|other| other.gap >= one.gap).count();
                let mut tails = vec![one.tail().0];
                if one.gap > 0 {
                    tails.extend([one.exact_tail(), one.exact_tail_by_runs()]);
                }
                for tail in tails {
                    assert!((tail - as_large as f64 / all.len() as f64).abs() < 1e-14);
                }
            }
        }
    }

    /// A lattice on which `z` is about the scaled gap, with ties in runs of `run`.
    fn lattice(m: i64, n: i64, z: f64, run: usize) -> Lattice {
        let shift = z * ((m + n) as f64 / (m * n) as f64).sqrt();
        let cells = (m + n) as f64 / run as f64;
        let grid = |size: i64, shift: f64| -> Vec<f64> {
            let even = (0..size).map(|i| (i as f64 + 0.37) / size as f64);
            let bent = even.map(|u| u + shift * (1.0 - (2.0 * u - 1.0).abs()) + shift * 1e-6);
            bent.map(|u| if run > 1 { (u * cells).floor() } else { u })
                .collect()
        };
        Lattice::new(&grid(m, 0.0), &grid(n, shift))
    }

    #[test]
    fn the_two_exact_methods_agree_far_into_the_tail() {
        for (m, n, run) in [(2000, 2500, 7), (2000, 2500, 900), (40, 50_000, 10_000)] {
            for z in [0.7, 2.5, 12.0] {
                let lattice = lattice(m, n, z, run);
                let ratio = lattice.exact_tail_by_runs() / lattice.exact_tail();
                assert!((ratio - 1.0).abs() < 1e-9, "{m}, {n}, {z}, {run}: {ratio}");
            }
        }
    }

    #[test]
    fn reflection_agrees_with_the_lattice() {
        for (n, z) in [
            (5, 0.8),
            (3000, 0.05),
            (3000, 0.7),
            (3000, 2.5),
            (3000, 12.0),
        ] {
            let lattice = lattice(n, n, z, 1);
            let ratio = lattice.exact_tail_by_reflection() / lattice.exact_tail();
            assert!((ratio - 1.0).abs() < 1e-9, "{n}, {z}: {ratio}");
        }
    }

    #[test]
    fn the_approximations_are_close_where_they_take_over() {
        let cases = [
            (40_000, 40_000, 1),
            (35_000, 40_001, 1),
            (3000, 90_001, 1),
            (300, 400_000, 1),
            (35_000, 40_001, 20),
            (3000, 90_001, 5),
            (90_000, 100_001, 2000),
            (300_000, 300_001, 100_000),
        ];
        for (m, n, run) in cases {
            for (z, with_ties) in [(1.4, 0.03), (3.0, 0.05), (8.0, 0.1)] {
                let lattice = lattice(m, n, z, run);
                let approximate = if run == 1 && m >= LEAST_FOR_EXPANSION {
                    lattice.expanded_tail()
                } else {
                    lattice.stand_in().exact_tail()
                };
                let exact = if run > 100 {
                    lattice.exact_tail_by_runs()
                } else {
                    lattice.exact_tail()
                };
                let error = (approximate / exact - 1.0).abs();
                assert!(
                    error < if run == 1 { 0.01 } else { with_ties },
                    "{m}, {n}, {z}, {run}"
                );
            }
        }
    }
}
