//! The regularised incomplete gamma and beta functions.
//!
//! statrs's call the platform's maths library, have no logarithm of a tail that underflows, and stop
//! too soon for shapes in the millions.

use super::crossing;

/// The two sides of a point under the gamma law with rate 1.
#[derive(Clone, Copy, Debug)]
pub struct IncompleteGamma {
    /// The chance of lying below it.
    pub below: f64,
    /// The logarithm of the chance of lying above it.
    pub ln_above: f64,
}

impl IncompleteGamma {
    /// Takes about √`shape` steps.
    pub fn new(shape: f64, x: f64) -> Self {
        let ln_front = shape * libm::log(x) - x - libm::lgamma(shape);
        if x < shape + 1.0 {
            let below = (libm::exp(ln_front) * series(shape, x)).min(1.0);
            let ln_above = libm::log1p(-below);
            return Self { below, ln_above };
        }
        // Legendre's fraction.
        let first = x + 1.0 - shape;
        let terms = |n: f64| (n * (shape - n), first + 2.0 * n);
        let ln_above = match x {
            ..1e300 => ln_front - libm::log(continued_fraction(first, terms)),
            _ => f64::NEG_INFINITY,
        };
        let below = -libm::expm1(ln_above);
        Self { below, ln_above }
    }

    /// The chances of lying below the point, and above it.
    pub fn sides(self) -> (f64, f64) {
        (self.below, libm::exp(self.ln_above))
    }
}

/// The chance that a beta number with these shapes is at most `x`, which is from 0 to 1.
pub fn beta_cdf(a: f64, b: f64, x: f64) -> f64 {
    let ln_beta = libm::lgamma(a) + libm::lgamma(b) - libm::lgamma(a + b);
    let front = libm::exp(a * libm::log(x) + b * libm::log1p(-x) - ln_beta);
    // The fraction of DLMF 8.17.22, which converges quickly below the mean.
    let lower_tail = |a: f64, b: f64, x: f64| {
        let terms = |n: f64| {
            let m = (n / 2.0).floor();
            let top = if n == 2.0 * m {
                m * (b - m)
            } else {
                -(a + m) * (a + b + m)
            };
            (top * x / ((a + n - 1.0) * (a + n)), 1.0)
        };
        front / (a * continued_fraction(1.0, terms))
    };
    match x < (a + 1.0) / (a + b + 2.0) {
        true => lower_tail(a, b, x),
        false => 1.0 - lower_tail(b, a, 1.0 - x),
    }
}

/// The inverse of [`beta_cdf`].
pub fn beta_quantile(a: f64, b: f64, level: f64) -> f64 {
    crossing(0.0, 1.0, |x| beta_cdf(a, b, x) - level)
}

/// The sum of xⁿ / (a (a + 1) … (a + n)).
fn series(shape: f64, x: f64) -> f64 {
    let (mut term, mut sum, mut divisor) = (1.0 / shape, 0.0, shape);
    while term > sum * f64::EPSILON / 4.0 {
        sum += term;
        divisor += 1.0;
        term *= x / divisor;
    }
    sum
}

/// `first + a₁/(b₁ + a₂/(b₂ + …))`, where `terms(n)` is `(aₙ, bₙ)`, by Lentz's method.
fn continued_fraction(first: f64, terms: impl Fn(f64) -> (f64, f64)) -> f64 {
    let (mut value, mut forward, mut backward) = (first, first, 0.0);
    for n in (1..100_000).map(f64::from) {
        let (numerator, denominator) = terms(n);
        backward = 1.0 / (denominator + numerator * backward);
        forward = denominator + numerator / forward;
        value *= forward * backward;
        if (forward * backward - 1.0).abs() <= f64::EPSILON {
            break;
        }
    }
    value
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn matches_the_elementary_cases() {
        for x in [1e-3, 0.7, 2.9, 3.1, 40.0, 1e5] {
            let two = IncompleteGamma::new(2.0, x);
            assert_relative_eq!(two.ln_above, x.ln_1p() - x, max_relative = 1e-12);
            let half = IncompleteGamma::new(0.5, x);
            assert_relative_eq!(half.below, libm::erf(x.sqrt()), max_relative = 1e-14);
        }
        assert_eq!(IncompleteGamma::new(2.0, 0.0).below, 0.0);
        assert_eq!(IncompleteGamma::new(2.0, f64::INFINITY).below, 1.0);
        for x in [1e-9, 0.3, 0.5, 0.999] {
            let arcsine = f64::sqrt(x).asin() * std::f64::consts::FRAC_2_PI;
            assert_relative_eq!(beta_cdf(0.5, 0.5, x), arcsine, max_relative = 1e-13);
            assert_relative_eq!(beta_quantile(7.0, 1.0, x).powi(7), x, max_relative = 1e-12);
        }
        assert_relative_eq!(beta_cdf(3e6, 3e6, 0.5), 0.5, max_relative = 1e-7);
    }
}
