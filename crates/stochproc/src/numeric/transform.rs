//! Passing between a power series and its values on a circle, by FFT.
//!
//! Coefficients past the length of the transform wrap round onto the first ones. A radius below
//! that of convergence damps them, at the price of magnifying the rounding in late coefficients.

use std::cell::Cell;
use std::f64::consts::PI;

use mc_core::engine::vectorize;
use mc_core::formula;
use mc_core::numerics::{Complex64, Fft};

/// Powers and roots of unity are products of two factors, one of them from a table this long.
pub(crate) const TABLE: usize = 256;

/// A transform this long holds 18 MB. Longer ones are not kept.
const LONGEST_KEPT: usize = 1 << 19;

/// Fresh memory costs more than a transform, and one length tends to be asked for again and again,
/// so each thread keeps its last, with room for a spectrum.
fn with_fft<T>(points: usize, work: impl FnOnce(&mut Fft, &mut Vec<Complex64>) -> T) -> T {
    thread_local!(static LAST: Cell<Option<(Fft, Vec<Complex64>)>> = const { Cell::new(None) });
    let last = LAST.take().filter(|last| last.0.points() == points);
    let mut kept = last.unwrap_or_else(|| (Fft::new(points), Vec::new()));
    let result = work(&mut kept.0, &mut kept.1);
    LAST.set((points <= LONGEST_KEPT).then_some(kept));
    result
}

/// Equally spaced points z on a circle about 0.
pub(crate) struct Circle {
    ln_radius: f64,
    points: usize,
}

impl Circle {
    /// At least `points` points on the unit circle.
    pub(crate) fn new(points: usize) -> Self {
        Self {
            ln_radius: 0.0,
            points: Fft::length_for(points),
        }
    }

    /// Sets the radius so that, if the kth coefficient is at most exp(−k `decay`), what wraps round
    /// onto it is at most `wrap_around` times that.
    pub(crate) fn damped(self, decay: f64, wrap_around: f64) -> Self {
        let ln_radius = decay + libm::log(wrap_around) / self.points() as f64;
        Self { ln_radius, ..self }
    }

    pub(crate) fn points(&self) -> usize {
        self.points
    }

    pub(crate) fn ln_radius(&self) -> f64 {
        self.ln_radius
    }

    /// The series' values on half of the circle, and their root mean square.
    pub(crate) fn evaluate(&self, mut coefficients: Vec<f64>) -> (Vec<Complex64>, f64) {
        scale_geometrically(&mut coefficients, 1.0, self.ln_radius);
        let size = coefficients.iter().map(|x| x * x).sum::<f64>().sqrt();
        (
            with_fft(self.points, |fft, _| fft.forward(&coefficients)),
            size,
        )
    }

    /// These coefficients of the series whose values are `function` of the given ones. Each is still
    /// multiplied by the number of points and by its power of the radius.
    ///
    /// The function also takes 1 − z, which keeps its digits near z = 1, where the answers are
    /// decided, and a slot below [`TABLE`], so that any sums that it keeps can be vectors.
    pub(crate) fn interpolate(
        &self,
        values: &[Complex64],
        (first, count): (usize, usize),
        mut function: impl FnMut(Complex64, Complex64, usize) -> Complex64,
    ) -> Vec<f64> {
        let one_minus_root = |index: usize| {
            let (sine, cosine) = libm::sincos(PI * index as f64 / self.points() as f64);
            Complex64::new(sine, cosine) * (2.0 * sine)
        };
        let of_product = |a: Complex64, b: Complex64| a + b - a * b;
        let table: Vec<_> = (0..TABLE).map(one_minus_root).collect();
        let radius = Complex64::from(-libm::expm1(self.ln_radius));
        with_fft(self.points, |fft, results| {
            results.resize(values.len(), Complex64::ZERO);
            let chunks = results.chunks_mut(TABLE).zip(values.chunks(TABLE));
            for (start, (results, values)) in (0..).step_by(TABLE).zip(chunks) {
                let first = of_product(radius, one_minus_root(start));
                vectorize(formula!(|| {
                    let inputs = values.iter().zip(&table);
                    for ((result, (&value, &step)), slot) in
                        results.iter_mut().zip(inputs).zip(0..TABLE)
                    {
                        *result = function(value, of_product(first, step), slot);
                    }
                }));
            }
            let (all, mut wanted) = (fft.inverse(results), Vec::with_capacity(count));
            wanted.extend(all.clone().skip(first % self.points).take(count));
            wanted.extend(all.take(count - wanted.len()));
            wanted
        })
    }
}

fn powers(ln_ratio: f64, count: usize) -> Vec<f64> {
    let power = |k| libm::exp(ln_ratio * k as f64);
    (0..count.min(TABLE)).map(power).collect()
}

/// Multiplies the kth value by `factor · exp(k · ln_ratio)`.
pub(crate) fn scale_geometrically(values: &mut [f64], factor: f64, ln_ratio: f64) {
    let powers = powers(ln_ratio, values.len());
    for (start, chunk) in (0..).step_by(TABLE).zip(values.chunks_mut(TABLE)) {
        let first = factor * libm::exp(ln_ratio * f64::from(start));
        for (value, power) in chunk.iter_mut().zip(&powers) {
            *value *= first * power;
        }
    }
}

/// The value of a series at `exp(ln_point)`.
pub(crate) fn power_series(coefficients: &[f64], ln_point: f64) -> f64 {
    // Horner's rule on whole chunks leaves independent sums, which vectorise.
    let mut sums = [0.0; TABLE];
    let stride = libm::exp(ln_point * TABLE as f64);
    for chunk in coefficients.chunks(TABLE).rev() {
        for (sum, coefficient) in sums.iter_mut().zip(chunk) {
            *sum = *sum * stride + coefficient;
        }
    }
    let powers = powers(ln_point, coefficients.len());
    powers
        .iter()
        .zip(sums)
        .map(|(power, sum)| power * sum)
        .sum()
}
