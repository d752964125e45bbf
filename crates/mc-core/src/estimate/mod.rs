//! A simulated figure with its error bar, and the accumulators that produce one.

mod accumulator;
mod interval;
mod moments;
mod series;
mod time_average;
mod weighted;

use std::fmt;

pub use accumulator::Accumulator;
pub(crate) use accumulator::WAITING_ROWS;
pub(crate) use interval::SKEW_SHIFT;
pub use moments::Moments;
pub use series::{Series, WarmUp};
pub use time_average::TimeAverage;

use crate::Stop;
use crate::trust::{self, Check, Tails, Verdict};

/// A simulated figure, with its error bar and a verdict on that error bar.
///
/// It prints as `0.29845 ± 0.00046` (one standard error), followed by any warning.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The figure.
    pub value: f64,
    /// Its standard error, allowing for the part of a tail that the run has not met.
    pub std_error: f64,
    /// A 95% confidence interval, which is longer on the side of a longer tail.
    pub interval: (f64, f64),
    /// How many samples were taken.
    pub samples: u64,
    /// How many independent, equally weighted samples they are worth.
    pub effective_samples: f64,
    /// Whether the error bar can be trusted.
    pub verdict: Verdict,
    /// Why the run ended.
    pub stop: Stop,
    /// What the check that failed counted, and the limit on that.
    pub(crate) counted: Option<[f64; 2]>,
}

impl Estimate {
    /// An estimate whose standard error has this many degrees of freedom, with Student's interval.
    pub fn from_std_error(
        value: f64,
        std_error: f64,
        degrees_of_freedom: u64,
        samples: u64,
    ) -> Self {
        let (half_width, verdict) = match degrees_of_freedom {
            0 => (f64::INFINITY, Verdict::TooFewHits { hits: samples }),
            _ if std_error == 0.0 => (0.0, Verdict::NoVariation),
            _ => (
                interval::student_quantile(degrees_of_freedom) * std_error,
                Verdict::Trusted,
            ),
        };
        Self {
            value,
            std_error: if degrees_of_freedom == 0 {
                f64::INFINITY
            } else {
                std_error
            },
            interval: (value - half_width, value + half_width),
            samples,
            effective_samples: samples as f64,
            verdict,
            stop: Stop::Completed,
            counted: None,
        }
    }

    /// The probability of an event that came about `hits` times in independent `trials`.
    ///
    /// With under 30 hits or misses the interval is Clopper and Pearson's exact one, and otherwise
    /// Wilson's. With none, the standard error is half the exact bound, never 0.
    pub fn from_hits(hits: u64, trials: u64) -> Self {
        let hits = hits.min(trials);
        let rarer = hits.min(trials - hits);
        let value = hits as f64 / trials.max(1) as f64;
        let interval = interval::binomial(hits, trials);
        let std_error = match rarer {
            0 => (interval.1 - interval.0) / 2.0,
            _ => (value * (1.0 - value) / trials as f64).sqrt(),
        };
        let estimate = Self::from_std_error(value, std_error, u64::MAX, trials);
        Self {
            interval,
            ..estimate
        }
        .doubted(trust::hits(rarer as f64).verdict())
    }

    /// As [`from_hits`](Self::from_hits), for a simulation: a count that is only just enough may
    /// be so by luck, and widens the error bar.
    pub fn from_simulated_hits(hits: u64, trials: u64) -> Self {
        let rarer = hits.min(trials.saturating_sub(hits));
        let estimate = Self::from_hits(hits, trials).checked(trust::hits(rarer as f64));
        estimate.within(0.0, 1.0)
    }

    /// Whether the error bar has passed every check that applies.
    pub fn is_trusted(&self) -> bool {
        self.verdict == Verdict::Trusted
    }

    /// The standard error as a fraction of the value.
    pub fn relative_error(&self) -> f64 {
        if self.std_error == 0.0 {
            0.0
        } else {
            self.std_error / self.value.abs()
        }
    }

    /// Whether the 95% interval holds `exact`.
    pub fn covers(&self, exact: f64) -> bool {
        (self.interval.0..=self.interval.1).contains(&exact)
    }

    /// Whether `exact` is within five standard errors, which a correct simulation with a trusted
    /// error bar fails less than once in 10,000 runs.
    pub fn agrees_with(&self, exact: f64) -> bool {
        (self.value - exact).abs() <= 5.0 * self.std_error
    }

    /// The estimate of `factor` times the figure.
    #[must_use]
    pub fn scaled(self, factor: f64) -> Self {
        let (low, high) = (self.interval.0 * factor, self.interval.1 * factor);
        let interval = (low.min(high), low.max(high));
        Self {
            value: self.value * factor,
            std_error: self.std_error * factor.abs(),
            interval,
            ..self
        }
    }

    /// The estimate of a smooth, monotone `function` of the figure, such as the square root of a
    /// variance. The standard error is scaled as the interval is.
    #[must_use]
    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        let (value, low, high) = (
            function(self.value),
            function(self.interval.0),
            function(self.interval.1),
        );
        let stretch = (high - low).abs() / (self.interval.1 - self.interval.0);
        let (std_error, interval) = match stretch.is_finite() {
            true => (self.std_error * stretch, (low.min(high), low.max(high))),
            false if self.std_error == 0.0 => (0.0, (value, value)),
            false => (f64::INFINITY, (f64::NEG_INFINITY, f64::INFINITY)),
        };
        Self {
            value,
            std_error,
            interval,
            ..self
        }
    }

    /// Records why the run ended.
    #[must_use]
    pub fn with_stop(self, stop: Stop) -> Self {
        Self { stop, ..self }
    }

    /// Records a doubt about the error bar, unless an earlier one stands.
    #[must_use]
    pub fn doubted(self, verdict: Verdict) -> Self {
        if self.is_trusted() {
            Self { verdict, ..self }
        } else {
            self
        }
    }

    /// Applies a check. A failure is a doubt, unless an earlier one stands, and a narrow pass
    /// widens the error bar.
    #[must_use]
    pub fn checked(self, check: Check) -> Self {
        match (self.is_trusted(), check.has_passed()) {
            (false, _) => self,
            (true, true) => self.widened(check.widening()),
            (true, false) => Self {
                counted: check.counted(),
                ..self.doubted(check.verdict())
            },
        }
    }

    /// Allows for the variance and the skewness of the samples' tails, and applies their check.
    #[must_use]
    pub fn with_tails(self, tails: Tails) -> Self {
        let widened = self.widened((1.0 + tails.unseen_variance).sqrt());
        widened.skewed(tails.skewness).checked(tails.check())
    }

    /// Allows for a part of the figure that the run may have missed, of up to this size and sign.
    #[must_use]
    pub fn with_unseen(self, unseen: f64) -> Self {
        let (low, high) = self.interval;
        Self {
            std_error: libm::hypot(self.std_error, unseen / 2.0),
            interval: (low + unseen.min(0.0), high + unseen.max(0.0)),
            ..self
        }
    }

    /// Cuts the interval to the range that the figure is known to lie in.
    #[must_use]
    pub fn within(self, least: f64, most: f64) -> Self {
        let interval = (self.interval.0.max(least), self.interval.1.min(most));
        Self { interval, ..self }
    }

    /// Lengthens the interval on the side to which the figure is skewed, by the first term of
    /// the Cornish-Fisher expansion of Student's statistic (Johnson, 1978).
    pub(crate) fn skewed(self, skewness: f64) -> Self {
        let longer = 1.0 + SKEW_SHIFT * skewness.abs();
        match skewness {
            0.0.. => self.stretched(longer.recip(), longer),
            ..0.0 => self.stretched(longer, longer.recip()),
            _ => self,
        }
    }

    pub(crate) fn widened(self, factor: f64) -> Self {
        Self {
            std_error: self.std_error * factor,
            ..self.stretched(factor, factor)
        }
    }

    fn stretched(self, below: f64, above: f64) -> Self {
        let end = |end: f64, factor: f64| match factor {
            1.0 => end,
            _ => self.value + (end - self.value) * factor,
        };
        let interval = (end(self.interval.0, below), end(self.interval.1, above));
        Self { interval, ..self }
    }
}

impl fmt::Display for Estimate {
    /// Prints two digits of the standard error, and the value to the same place.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            value, std_error, ..
        } = *self;
        let exponent = |x: f64| libm::log10(x).floor() as i32;
        let mut text = if std_error.is_normal() && value.is_finite() {
            // An error of 0.0996 rounds to 0.10, not 0.100.
            let last = exponent(std_error / 0.995) - 1;
            let leading = exponent(value.abs().max(std_error)).max(last + 1);
            if (-4..9).contains(&leading) {
                format!("{value:.0$} ± {std_error:.0$}", (-last).max(0) as usize)
            } else {
                let (unit, digits) = (10f64.powi(leading), (leading - last) as usize);
                format!(
                    "({:.digits$} ± {:.digits$})e{leading}",
                    value / unit,
                    std_error / unit
                )
            }
        } else {
            format!("{value} ± {std_error}")
        };
        if !self.is_trusted() {
            text += &format!(" ({})", self.verdict.explain(self.counted));
        }
        match self.stop {
            Stop::CapReached => text += " (target error not reached)",
            Stop::Cancelled => text += " (cancelled)",
            Stop::Completed | Stop::TargetReached => {}
        }
        f.pad(&text)
    }
}
