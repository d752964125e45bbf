//! Bounds on ψ from the Pollaczek-Khinchine formula.
//!
//! The worst loss is a geometric sum of ladder heights, the amounts by which each new low of the
//! surplus passes the last. Rounding them down, and then up, to a lattice bounds ψ from both sides.
//! If T(z) generates their tail and ρ is ψ(0), then ρT / (1 − ρ + ρ(1 − z)T) generates ψ.

use std::convert::Infallible;

use mc_core::engine::Threads;
use mc_core::formula;
use mc_core::numerics::{Complex64, least_integer};

use super::Insurer;
use crate::Bounded;
use crate::numeric::{Circle, TABLE, power_series, scale_geometrically};

/// The most that wraps round onto a node, as a fraction of Lundberg's bound there.
const WRAP_AROUND: f64 = 1e-7;
/// A relative allowance for the rounding in the claim law's own functions.
const LAW_ERROR: f64 = 1e-9;
/// Tilting by this much over the whole lattice would overflow.
const STEEPEST: usize = 691;
/// Smaller lattices are done sooner than a thread pool wakes.
const PARALLEL_CELLS: usize = 1 << 13;

/// Bounds on ψ at 0, `mesh`, 2 `mesh`, ….
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Lattice {
    pub mesh: f64,
    pub lower: Vec<f64>,
    pub upper: Vec<f64>,
}

impl Lattice {
    /// The size of the first lattice, which shows how fine the next must be.
    pub(super) const FIRST_CELLS: usize = 1024;

    /// For an insurer with a net profit.
    pub(super) fn new(insurer: &Insurer, mesh: f64, cells: usize) -> Self {
        let (ruin, safety) = insurer.first_ruin();
        let tail = ladder_tail(insurer, mesh, cells);
        // Tilting makes ψ about level, so that rounding is small beside it however far it falls.
        let tilt = lattice_adjustment(&tail, insurer.loading());
        let circle = Circle::new(cells + cells * 2 / 5 + 2).damped(tilt, WRAP_AROUND);
        let (spectrum, size) = circle.evaluate(tail);
        let solve = |side| {
            let series = Series {
                circle: &circle,
                ruin,
                safety,
                side,
            };
            series.bounds(&spectrum, size, tilt, cells)
        };
        let (lower, upper) = (|| solve(Side::Lower), || solve(Side::Upper));
        let (lower, upper) = Threads::pool_if(cells > PARALLEL_CELLS).join(lower, upper);
        Self { mesh, lower, upper }
    }

    pub(super) fn cells(&self) -> usize {
        self.upper.len() - 1
    }

    /// The largest surplus that it covers.
    pub(super) fn reach(&self) -> f64 {
        self.mesh * self.cells() as f64
    }

    /// The errors of the two bounds are opposite, so on a fine mesh their mean is far closer.
    pub(super) fn node(&self, index: usize) -> Bounded {
        let (lower, upper) = (self.lower[index], self.upper[index]);
        let value = match lower {
            0.0 => upper / 2.0,
            _ => lower.sqrt() * upper.sqrt(),
        };
        Bounded::from_lattice(lower, value, upper)
    }

    pub(super) fn at(&self, surplus: f64) -> Bounded {
        let position = (surplus / self.mesh).min(self.cells() as f64);
        let (left, right) = (
            self.node(position.floor() as usize),
            self.node(position.ceil() as usize),
        );
        let value = left.value + position.fract() * (right.value - left.value);
        Bounded::from_lattice(right.lower, value, left.upper)
    }
}

/// The chance that a ladder height exceeds each node, but with 0 in place of the leading 1.
fn ladder_tail(insurer: &Insurer, mesh: f64, cells: usize) -> Vec<f64> {
    let (amounts, mut tail) = (insurer.amounts(), vec![0.0; cells + 1]);
    let mean = amounts.mean();
    let fill = |first: usize, values: &mut [f64]| {
        amounts.mean_excesses(first + 1, mesh, values);
        values.iter_mut().for_each(|value| *value /= mean);
    };
    Threads::Pool.for_each_chunk(&mut tail[1..], PARALLEL_CELLS, fill);
    tail
}

/// A little less than the adjustment coefficient, for one cell, of the heights rounded up. Heights
/// end with the lattice, so even a heavy tail has one.
fn lattice_adjustment(tail: &[f64], loading: f64) -> f64 {
    let tilt = |fall: usize| fall as f64 / tail.len() as f64;
    let is_safe = |tilt: f64| libm::expm1(tilt) * (1.0 + power_series(tail, tilt)) <= loading;
    let Ok(too_steep) = least_integer::<Infallible>(0, STEEPEST, |fall| Ok(!is_safe(tilt(fall))));
    tilt(too_steep - 1)
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Lower,
    Upper,
}

/// The generating function of one bound.
struct Series<'a> {
    circle: &'a Circle,
    ruin: f64,
    safety: f64,
    side: Side,
}

impl Series<'_> {
    /// The bound at each node, from the values of T − 1 and their root mean square.
    fn bounds(&self, values: &[Complex64], size: f64, tilt: f64, cells: usize) -> Vec<f64> {
        let (mut bounds, rounding) = self.coefficients(values, size, cells + 1);
        let points = self.circle.points() as f64;
        let sign = if self.side == Side::Lower { -1.0 } else { 1.0 };
        bounds
            .iter_mut()
            .for_each(|x| *x += sign * rounding * points);
        let factor = (1.0 + sign * LAW_ERROR) / points;
        scale_geometrically(&mut bounds, factor, -self.circle.ln_radius());
        bounds[0] = self.ruin;
        // ψ never rises, so each bound also holds for the nodes on one side of it.
        if self.side == Side::Upper {
            let mut least = self.ruin;
            for bound in &mut bounds {
                least = if *bound < least { *bound } else { least };
                *bound = least.max(f64::MIN_POSITIVE);
            }
            return bounds;
        }
        // Wrap-around only ever adds, so only this side allows for it.
        let mut wrapped = 2.0 * WRAP_AROUND * libm::exp(-tilt * cells as f64);
        let (growth, mut most) = (libm::exp(tilt), 0.0);
        for bound in bounds.iter_mut().rev() {
            most = if *bound - wrapped > most {
                *bound - wrapped
            } else {
                most
            };
            *bound = most.min(self.ruin);
            wrapped *= growth;
        }
        bounds
    }

    /// This series' first damped coefficients, from the values of T − 1. With them is a bound on the
    /// rounding error of each, from the normwise error of an FFT (Higham, *Accuracy and Stability
    /// of Numerical Algorithms*, chapter 24) and the Cauchy-Schwarz inequality.
    fn coefficients(&self, values: &[Complex64], size: f64, count: usize) -> (Vec<f64>, f64) {
        let Self {
            ruin, safety, side, ..
        } = *self;
        let shrink = libm::exp(-2.0 * self.circle.ln_radius());
        let (mut squares, mut gains) = ([0.0; TABLE], [0.0; TABLE]);
        let series = formula!(|value: Complex64, one_minus_z: Complex64, slot: usize| {
            // Heights rounded down have the tail (T − 1)/z. They are strictly too small, so the
            // chance of reaching a node bounds ψ there, which multiplies the series by z again.
            let (tail, step) = match side {
                Side::Upper => (value + 1.0, one_minus_z),
                Side::Lower => (value, one_minus_z * (1.0 - one_minus_z).conj() * shrink),
            };
            let divisor = step * tail * ruin + safety;
            let gain = divisor.norm_sqr().recip();
            let value = tail * divisor.conj() * (gain * ruin);
            squares[slot] += value.norm_sqr();
            gains[slot] += gain * gain;
            value
        });
        let coefficients = self.circle.interpolate(values, (0, count), series);
        let points = self.circle.points() as f64;
        let [result, gain] =
            [squares, gains].map(|sums| (2.0 * sums.iter().sum::<f64>() / points).sqrt());
        let unit = 4.0 * f64::EPSILON * f64::from(self.circle.points().ilog2() + 1);
        let rounding = unit * (ruin * safety * gain * size + result * (1.0 + gain.sqrt()));
        (coefficients, rounding)
    }
}
