//! A simulated figure with its error bar, and the accumulators that produce one.

mod accumulator;
mod interval;
mod moments;
mod series;
mod spread;
mod tail;
mod time_average;

use std::fmt;

pub use accumulator::Accumulator;
pub use moments::Moments;
pub use series::{Series, WarmUp};
pub use tail::tail_verdict;
pub use time_average::TimeAverage;

use crate::Stop;

/// With fewer hits than this, the standard error is itself too uncertain to rely on.
const ENOUGH_HITS: u64 = 30;

/// A simulated figure, with its error bar and a verdict on that error bar.
///
/// It prints as `0.29845 ± 0.00046` (one standard error), followed by any warning.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The figure.
    pub value: f64,
    /// Its standard error.
    pub std_error: f64,
    /// A 95% confidence interval.
    pub interval: (f64, f64),
    /// How many samples were taken.
    pub samples: u64,
    /// How many independent, equally weighted samples they are worth.
    pub effective_samples: f64,
    /// Whether the error bar can be trusted.
    pub verdict: Verdict,
    /// Why the run ended.
    pub stop: Stop,
}

/// Whether an error bar can be trusted, and if not, why.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Verdict {
    /// No check found fault with it.
    Trusted,
    /// Every sample had the same value. A rare event that was never seen looks the same.
    NoVariation,
    /// Too few samples were taken, or too few differed from the rest.
    TooFewHits {
        /// How many samples the figure rests on.
        hits: u64,
    },
    /// The largest samples fall off so slowly that the variance may be infinite. The figure is then
    /// usually too near the bulk of the samples, and its error bar too short.
    HeavyTail {
        /// The fitted shape of the tail. The variance is infinite from ½ up, and the mean from 1.
        pareto_k: f64,
    },
    /// The chains differ too much from each other for their length.
    ChainsDisagree,
    /// The chains were still moving away from their start.
    Drifting,
    /// The model can also be solved or bounded, and that did not confirm the figure. The samples may
    /// have missed a rare region that matters.
    Unconfirmed,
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
        .resting_on(rarer)
    }

    /// Whether no check found fault with the error bar.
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

    pub(crate) fn resting_on(self, hits: u64) -> Self {
        if hits < ENOUGH_HITS {
            self.doubted(Verdict::TooFewHits { hits })
        } else {
            self
        }
    }
}

impl fmt::Display for Estimate {
    /// Prints two digits of the standard error, and the value to the same place.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            value, std_error, ..
        } = *self;
        let exponent = |x: f64| x.log10().floor() as i32;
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
            text += &format!(" ({})", self.verdict);
        }
        match self.stop {
            Stop::CapReached => text += " (target error not reached)",
            Stop::Cancelled => text += " (cancelled)",
            Stop::Completed | Stop::TargetReached => {}
        }
        f.pad(&text)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Trusted => write!(f, "trusted"),
            Self::NoVariation => write!(f, "no variation seen"),
            Self::TooFewHits { hits } => write!(f, "not to be trusted: it rests on {hits} samples"),
            Self::HeavyTail { pareto_k } => write!(
                f,
                "not to be trusted: a heavy tail, with Pareto k {pareto_k:.2}"
            ),
            Self::ChainsDisagree => write!(
                f,
                "not to be trusted: the chains disagree, so run them for longer"
            ),
            Self::Drifting => write!(
                f,
                "not to be trusted: still drifting from the start, so run for longer"
            ),
            Self::Unconfirmed => write!(
                f,
                "not to be trusted: solving the model does not confirm it, so the paths may have missed a rare event"
            ),
        }
    }
}
