//! The ends of 95% intervals.

use crate::numerics::{beta_quantile, crossing};

const TAIL: f64 = 0.025;
const NORMAL_QUANTILE: f64 = 1.959_963_984_540_054;
/// Below this many hits the interval is the exact one.
const FEWEST_FOR_WILSON: u64 = 30;
/// How far a unit of skewness moves an end of the interval, as a share of its distance z from the
/// value: (2z² + 1)/6z.
pub(crate) const SKEW_SHIFT: f64 = NORMAL_QUANTILE / 3.0 + 1.0 / (6.0 * NORMAL_QUANTILE);

/// The 97.5% point of Student's law, to five digits.
pub(super) fn student_quantile(degrees_of_freedom: u64) -> f64 {
    let nu = degrees_of_freedom as f64;
    match degrees_of_freedom {
        1..30 => (nu / beta_quantile(nu / 2.0, 0.5, 2.0 * TAIL) - nu).sqrt(),
        // The Cornish-Fisher expansion in 1/ν, which takes nanoseconds.
        _ => NORMAL_QUANTILE + (2.372_271 + (2.822_499 + 2.555_85 / nu) / nu) / nu,
    }
}

/// The interval for a probability, given `hits` in `trials`.
pub(super) fn binomial(hits: u64, trials: u64) -> (f64, f64) {
    if trials == 0 {
        return (0.0, 1.0);
    }
    if hits > trials - hits {
        let (low, high) = binomial(trials - hits, trials);
        return (1.0 - high, 1.0 - low);
    }
    let (k, n) = (hits as f64, trials as f64);
    if hits < FEWEST_FOR_WILSON {
        let low = if hits == 0 {
            0.0
        } else {
            where_cdf_is(1.0 - TAIL, hits - 1, n)
        };
        return (low, where_cdf_is(TAIL, hits, n));
    }
    let z_squared = NORMAL_QUANTILE * NORMAL_QUANTILE;
    let half_width = NORMAL_QUANTILE * (k * (n - k) / n + z_squared / 4.0).sqrt();
    let centre = k + z_squared / 2.0;
    (
        (centre - half_width) / (n + z_squared),
        (centre + half_width) / (n + z_squared),
    )
}

/// The probability of a hit at which at most `hits` in `trials` has probability `level`.
fn where_cdf_is(level: f64, hits: u64, trials: f64) -> f64 {
    let cdf = |p: f64| {
        let mut term = libm::exp(trials * libm::log1p(-p));
        let mut sum = term;
        for count in 0..hits {
            term *= (trials - count as f64) / (count + 1) as f64 * p / (1.0 - p);
            sum += term;
        }
        sum
    };
    // Under 30 hits, no bound lies beyond 60 expected hits.
    crossing(0.0, f64::min(60.0 / trials, 1.0), |p| level - cdf(p))
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;
    use statrs::distribution::{Beta, ContinuousCDF};

    use super::*;

    #[test]
    fn student_quantiles_match_tables() {
        for (nu, quantile) in [
            (1, 12.706_205),
            (10, 2.228_139),
            (30, 2.042_272),
            (120, 1.979_930),
        ] {
            assert_relative_eq!(student_quantile(nu), quantile, max_relative = 1e-5);
        }
    }

    #[test]
    fn exact_intervals_are_beta_quantiles() {
        for (k, n) in [(1, 2), (3, 10), (29, 58), (29, 1000), (990, 1000)] {
            let cdf = |a: u64, b: u64, p| Beta::new(a as f64, b as f64).unwrap().cdf(p);
            let (low, high) = binomial(k, n);
            assert_relative_eq!(cdf(k, n - k + 1, low), TAIL, max_relative = 1e-8);
            assert_relative_eq!(cdf(k + 1, n - k, high), 1.0 - TAIL, max_relative = 1e-8);
        }
    }

    #[test]
    fn no_hits_in_very_many_trials_keeps_relative_accuracy() {
        let (low, high) = binomial(0, 10u64.pow(18));
        assert_eq!(low, 0.0);
        assert_relative_eq!(high * 1e18, -TAIL.ln(), max_relative = 1e-12);
    }
}
