//! One reproduced number, and the rules it must pass.

use mc_core::Estimate;
use serde_json::{Value, json};

/// A simulated figure lies within this many standard errors of the exact one.
pub(crate) const STANDARD_ERRORS: f64 = 5.0;
/// Its standard error is at most this share of its value, so that a wide bar cannot pass.
pub(crate) const PRECISION: f64 = 0.003;
/// A solved figure is exact to this relative error.
pub(crate) const SOLVED_TOLERANCE: f64 = 1e-12;

/// Our value of a figure beside the exact one: an entry of `results.json`.
pub(crate) struct Figure {
    pub(crate) id: String,
    pub(crate) label: &'static str,
    value: f64,
    exact: f64,
    published: Option<f64>,
    precision: f64,
    pub(super) estimate: Option<Estimate>,
}

impl Figure {
    pub(super) fn new(id: String, label: &'static str, value: f64, exact: f64) -> Self {
        Self {
            id,
            label,
            value,
            estimate: None,
            exact,
            published: None,
            precision: PRECISION,
        }
    }

    /// Records what the tutorial printed for this very figure. It is shown, never judged.
    pub(crate) fn with_published(&mut self, value: f64) -> &mut Self {
        self.published = Some(value);
        self
    }

    /// Allows a standard error of this share of the value, in place of 0.3%.
    pub(crate) fn with_precision(&mut self, share: f64) -> &mut Self {
        self.precision = share;
        self
    }

    /// The rule that the figure breaks, if any. Each test is written so that NaN fails it.
    pub(crate) fn fault(&self) -> Option<String> {
        let gap = (self.value - self.exact).abs();
        let Some(Estimate { std_error, .. }) = self.estimate else {
            let exact = gap <= SOLVED_TOLERANCE * self.exact.abs();
            return (!exact).then(|| format!("is {:e}, not {:e}", self.value, self.exact));
        };
        let precise = std_error <= self.precision * self.value.abs();
        let close = gap <= STANDARD_ERRORS * std_error && gap.is_finite();
        if !close {
            let distance = gap / std_error;
            Some(format!("is {distance:.1} standard errors from exact"))
        } else if !precise {
            let (share, limit) = (100.0 * std_error / self.value.abs(), 100.0 * self.precision);
            Some(format!(
                "has a standard error of {share:.2}%, over {limit}%"
            ))
        } else {
            None
        }
    }

    pub(crate) fn to_json(&self) -> Value {
        json!({
            "id": self.id,
            "value": self.value,
            "std_error": self.estimate.map(|estimate| estimate.std_error),
            "exact": self.exact,
            "published": self.published,
        })
    }

    /// Ours, exact, their gap and the published value, as the table and the report show them.
    pub(crate) fn cells(&self) -> [String; 4] {
        let gap = self.value - self.exact;
        let (ours, gap) = match &self.estimate {
            Some(estimate) => (
                estimate.to_string(),
                format!("{:+.1} s.e.", gap / estimate.std_error),
            ),
            None if gap == 0.0 => (rounded(self.value), "0".into()),
            None => (rounded(self.value), format!("{gap:+.0e}")),
        };
        let published = self.published.map_or(String::new(), rounded);
        [ours, rounded(self.exact), gap, published]
    }
}

/// Below this size, a figure is written with an exponent.
const TINY: f64 = 1e-4;

/// Twelve significant digits, less any trailing zeros.
fn rounded(value: f64) -> String {
    let value: f64 = format!("{value:.11e}").parse().unwrap_or(value);
    if value != 0.0 && value.abs() < TINY {
        format!("{value:e}")
    } else {
        value.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(value: f64, std_error: Option<f64>, exact: f64) -> bool {
        let mut figure = Figure::new(String::new(), "", value, exact);
        figure.estimate = std_error.map(|error| Estimate::from_std_error(value, error, 99, 100));
        figure.fault().is_none()
    }

    #[test]
    fn a_simulated_figure_must_be_close_and_precise() {
        assert!(passes(-1.0049, Some(0.001), -1.0));
        assert!(!passes(1.0051, Some(0.001), 1.0));
        assert!(!passes(1.0, Some(0.0031), 1.0));
        assert!(!passes(f64::NAN, Some(0.001), 1.0));
        assert!(!passes(1.0, Some(f64::NAN), 1.0));
        assert!(!passes(f64::INFINITY, Some(f64::INFINITY), 1.0));
    }

    #[test]
    fn a_solved_figure_must_be_exact_and_zero_must_be_zero() {
        assert!(passes(7.0 + 6e-12, None, 7.0));
        assert!(!passes(7.0 + 8e-12, None, 7.0));
        assert!(passes(0.0, None, 0.0));
        assert!(!passes(1e-300, None, 0.0));
        assert!(!passes(f64::NAN, None, 1.0));
    }
}
