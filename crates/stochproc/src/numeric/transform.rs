//! Passing between a power series and its values on a circle, by FFT.
//!
//! Coefficients past the length of the transform wrap round onto the first ones. A radius below
//! that of convergence damps them, at the price of magnifying the rounding in late coefficients.

use std::f64::consts::PI;
use std::sync::{Arc, Mutex};

use realfft::num_complex::Complex64;
use realfft::{RealFftPlanner, RealToComplex};

/// Powers and roots of unity are products of two factors, one of them from a table this long.
const TABLE: usize = 256;

/// A plan this long takes 6 MB. Longer ones are not kept.
const LONGEST_KEPT: usize = 1 << 19;

type Plan = Arc<dyn RealToComplex<f64>>;

/// Planning costs as much as two transforms, and one length tends to be asked for again and again,
/// so the last plan is kept.
fn plan(points: usize) -> Plan {
    static LAST: Mutex<Option<Plan>> = Mutex::new(None);
    let last = LAST.lock().ok().and_then(|last| last.clone());
    last.filter(|plan| plan.len() == points).unwrap_or_else(|| {
        let plan = RealFftPlanner::new().plan_fft_forward(points);
        if points <= LONGEST_KEPT
            && let Ok(mut last) = LAST.lock()
        {
            *last = Some(plan.clone());
        }
        plan
    })
}

/// Equally spaced points z on a circle about 0.
pub(crate) struct Circle {
    ln_radius: f64,
    forward: Plan,
}

impl Circle {
    /// At least `points` points on the unit circle.
    pub fn new(points: usize) -> Self {
        let sizes = [2, 6, 10, 18].map(|odd| odd * points.div_ceil(odd).next_power_of_two());
        let points = sizes.into_iter().fold(usize::MAX, usize::min);
        Self {
            ln_radius: 0.0,
            forward: plan(points),
        }
    }

    /// Sets the radius so that, if the kth coefficient is at most exp(−k `decay`), what wraps round
    /// onto it is at most `wrap_around` times that.
    pub fn damped(self, decay: f64, wrap_around: f64) -> Self {
        let ln_radius = decay + libm::log(wrap_around) / self.points() as f64;
        Self { ln_radius, ..self }
    }

    pub fn points(&self) -> usize {
        self.forward.len()
    }

    pub fn ln_radius(&self) -> f64 {
        self.ln_radius
    }

    /// The series' values on half of the circle, and their root mean square.
    pub fn evaluate(&self, mut coefficients: Vec<f64>) -> (Vec<Complex64>, f64) {
        scale_geometrically(&mut coefficients, 1.0, self.ln_radius);
        let size = coefficients.iter().map(|x| x * x).sum::<f64>().sqrt();
        coefficients.resize(self.points(), 0.0);
        let mut values = self.forward.make_output_vec();
        let outcome = self.forward.process(&mut coefficients, &mut values);
        outcome.expect("the buffers have the plan's lengths");
        (values, size)
    }

    /// The coefficients of the series with these values on half of the circle, each still
    /// multiplied by the number of points and by its power of the radius.
    pub fn interpolate(&self, mut values: Vec<Complex64>) -> Vec<f64> {
        // The real part less the imaginary is Hartley's transform, which is its own inverse. So
        // the forward plan serves both ways.
        let unfold = |values: &[Complex64], reals: &mut [f64]| {
            for (real, value) in reals.iter_mut().rev().zip(&values[1..]) {
                *real = value.re + value.im;
            }
            for (real, value) in reals.iter_mut().zip(values) {
                *real = value.re - value.im;
            }
        };
        let mut reals = self.forward.make_input_vec();
        unfold(&values, &mut reals);
        let outcome = self.forward.process(&mut reals, &mut values);
        outcome.expect("the buffers have the plan's lengths");
        unfold(&values, &mut reals);
        reals
    }

    /// Calls `visit` with each value and with 1 − z there, which keeps its
    /// digits near z = 1, where the answers are decided.
    #[inline(always)]
    pub fn for_each(
        &self,
        values: &mut [Complex64],
        mut visit: impl FnMut(&mut Complex64, Complex64),
    ) {
        let one_minus_root = |index: usize| {
            let (sine, cosine) = libm::sincos(PI * index as f64 / self.points() as f64);
            Complex64::new(sine, cosine) * (2.0 * sine)
        };
        let of_product = |a: Complex64, b: Complex64| a + b - a * b;
        let table: Vec<_> = (0..TABLE.min(values.len())).map(one_minus_root).collect();
        let radius = Complex64::from(-libm::expm1(self.ln_radius));
        for (start, chunk) in (0..).step_by(TABLE).zip(values.chunks_mut(TABLE)) {
            let first = of_product(radius, one_minus_root(start));
            for (value, &step) in chunk.iter_mut().zip(&table) {
                visit(value, of_product(first, step));
            }
        }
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
