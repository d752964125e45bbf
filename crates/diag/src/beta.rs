//! Central quantiles of the beta law, for shapes as large as an ESS.
//!
//! statrs ends its continued fraction after 140 terms, which is too soon for shapes in the
//! millions.

/// The quantile at a `level` well inside (0, 1), for shapes of at least 1.
pub(crate) fn beta_quantile(a: f64, b: f64, level: f64) -> f64 {
    let (mut low, mut high) = (0.0_f64, 1.0);
    for _ in 0..60 {
        let middle = low.midpoint(high);
        if cdf(a, b, middle) < level {
            low = middle;
        } else {
            high = middle;
        }
    }
    high
}

/// By the hypergeometric series, summed on the side of the mean where its terms fall.
fn cdf(a: f64, b: f64, x: f64) -> f64 {
    let lower_tail = |a: f64, b: f64, x: f64| {
        let ln_beta = libm::lgamma(a) + libm::lgamma(b) - libm::lgamma(a + b);
        let (mut sum, mut term, mut k) = (0.0, 1.0, 0.0);
        while term > sum * f64::EPSILON {
            sum += term;
            term *= x * (a + b + k) / (a + 1.0 + k);
            k += 1.0;
        }
        (a * x.ln() + b * (-x).ln_1p() - ln_beta).exp() * sum / a
    };
    if x < (a + 1.0) / (a + b + 2.0) {
        lower_tail(a, b, x)
    } else {
        1.0 - lower_tail(b, a, 1.0 - x)
    }
}
