//! The regularised incomplete gamma function.
//!
//! Tilting a gamma law needs the logarithm of its tail far past the point where the tail itself
//! underflows, which statrs does not give.

/// The two sides of `x` under the gamma law with rate 1.
pub(crate) struct IncompleteGamma {
    pub below: f64,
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
        let ln_above = match x {
            ..1e300 => ln_front - libm::log(continued_fraction(shape, x)),
            _ => f64::NEG_INFINITY,
        };
        let below = -libm::expm1(ln_above);
        Self { below, ln_above }
    }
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

/// Legendre's fraction x + 1 − a + 1 (a − 1)/(x + 3 − a + 2 (a − 2)/(…)), by Lentz's method.
fn continued_fraction(shape: f64, x: f64) -> f64 {
    let first = x + 1.0 - shape;
    let (mut value, mut forward, mut backward) = (first, first, 0.0);
    for n in (1..100_000).map(f64::from) {
        let (numerator, denominator) = (n * (shape - n), first + 2.0 * n);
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
    }
}
