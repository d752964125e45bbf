//! The law of a time in a simulated queue.

use std::fmt;
use std::sync::Arc;

use mc_core::engine::require;
use mc_core::{Estimate, LANES, Lanes, Law, Stream, Verdict};

use crate::amount::fill;
use crate::error::{require_scale, require_size};
use crate::law::Triangular;
use crate::supply::{Source, Supply};
use crate::{IntoAmount, Result};

/// How many rows of draws measure a law's mean: to about 0.1%, in a millisecond or so.
const PILOT_ROWS: usize = 1 << 15;
/// A run's few longest services are too few to stand for the tail beyond them.
const RARE_SERVICES: u64 = 10;

/// The law of the gaps between arrivals, of service times, or of patience.
///
/// The [named laws](crate::law) and [`Amount`](crate::Amount) convert for themselves.
#[derive(Clone)]
pub struct Timing {
    source: Source,
    mean: f64,
}

/// A [`Timing`], or a law that can become one.
pub trait IntoTiming {
    /// Checks the law.
    ///
    /// # Errors
    /// An invalid parameter, or a mean outside 1e-50 to 1e50.
    fn into_timing(self) -> Result<Timing>;
}

impl Timing {
    /// Any law at all. Its mean is measured from a million draws, but only to refuse a load of 1
    /// or more: no figure depends on it. A negative draw is an error whenever it comes.
    ///
    /// ```
    /// use stochproc::law::{Exp, InverseTransform};
    /// use stochproc::{Run, Tandem, Timing, formula};
    ///
    /// let service = Timing::from_law(InverseTransform::new(formula!(|u| u.sqrt())))?;
    /// let wait = Tandem::new(Exp::new(1.0)?, service)?.mean_wait(&Run::samples(1_000_000))?;
    /// assert!(wait.agrees_with(0.75));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// A draw outside 0 to 1e50, or a mean below 1e-50.
    pub fn from_law(law: impl Law + Send + 'static) -> Result<Self> {
        let timing = Self::with_mean(law, 1.0);
        let (mut supply, mut stream) = (timing.supply(), Stream::new(0, u64::MAX));
        let mut total = Lanes::default();
        for _ in 0..PILOT_ROWS {
            total += supply.next::<Lanes>(&mut stream)?;
        }
        let mean = total.total() / (PILOT_ROWS * LANES) as f64;
        require_scale("the mean time", mean)?;
        Ok(Self { mean, ..timing })
    }

    fn with_mean(law: impl Law + Send + 'static, mean: f64) -> Self {
        let fill = move |stream: &mut Stream, times: &mut [f64]| fill::<Lanes>(&law, stream, times);
        let source = Source::Other(Arc::new(fill));
        Self { source, mean }
    }

    /// The mean time.
    pub fn mean(&self) -> f64 {
        self.mean
    }

    pub(super) fn exponential_rate(&self) -> Option<f64> {
        self.source.exponential_rate()
    }

    /// The verdict on a steady-state mean such as `seen`, where these are the service times and the
    /// room is unlimited.
    ///
    /// A long wait needs one long service for each spare server. A jam adds its length squared to
    /// the total wait, so that has a variance only if jams have a fourth moment. With one spare
    /// server the wait is proportional to the mean square, of which the run must have met enough.
    pub(super) fn verdict_on_means(
        &self,
        arrival_rate: f64,
        servers: usize,
        seen: &Estimate,
    ) -> Verdict {
        let Source::Named(amount) = &self.source else {
            return Verdict::Trusted;
        };
        let spare = (servers as f64 - (arrival_rate * self.mean).floor()).max(1.0);
        let pareto_k = 2.0 / (1.0 + spare * (amount.tail_power() - 1.0));
        if pareto_k >= 0.5 {
            return Verdict::HeavyTail { pareto_k };
        }
        let seldom_met = || {
            let usual = amount.exceeded_with(libm::log(RARE_SERVICES as f64 / seen.samples as f64));
            match (amount.capped(usual).mean_square(), amount.mean_square()) {
                (Ok(usual), Ok(all)) => 1.0 - usual / all,
                _ => 1.0,
            }
        };
        if spare == 1.0 && seen.is_trusted() && is_felt(seldom_met(), seen) {
            return Verdict::TooFewHits {
                hits: RARE_SERVICES,
            };
        }
        Verdict::Trusted
    }

    /// Whether so much of the work lies beyond this much `time` in service that a queue which started
    /// empty then is still short of it, to the precision of `seen`.
    pub(super) fn outlasts(&self, time: f64, seen: &Estimate) -> bool {
        matches!(&self.source, Source::Named(amount) if is_felt(amount.area(time, f64::INFINITY) / self.mean, seen))
    }

    pub(super) fn supply(&self) -> Supply {
        Supply::new(self.source.clone())
    }
}

/// Whether this share of a figure is more than its standard error.
fn is_felt(share: f64, figure: &Estimate) -> bool {
    share > figure.relative_error().max(1e-6)
}

impl fmt::Debug for Timing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.source {
            Source::Named(amount) => amount.fmt(f),
            Source::Other(_) => write!(f, "Timing {{ mean: {}, .. }}", self.mean),
        }
    }
}

impl IntoTiming for Timing {
    fn into_timing(self) -> Result<Timing> {
        Ok(self)
    }
}

impl<L: IntoAmount> IntoTiming for L {
    fn into_timing(self) -> Result<Timing> {
        let amount = self.into_amount()?;
        let mean = amount.mean();
        require(mean.is_finite(), "the mean time", mean, "finite")?;
        let source = Source::Named(amount);
        Ok(Timing { source, mean })
    }
}

impl IntoTiming for Triangular {
    fn into_timing(self) -> Result<Timing> {
        use statrs::statistics::{Distribution, Min};
        let mean = self.mean().unwrap_or(f64::NAN);
        require_size("the minimum", Min::min(&self))?;
        require_scale("the mean time", mean)?;
        Ok(Timing::with_mean(self, mean))
    }
}
