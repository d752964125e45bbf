//! The law of a time in a simulated queue.

use std::fmt;
use std::sync::Arc;

use mc_core::{LANES, Lanes, Law, Real, Stream, formula};

use crate::amount::fill;
use crate::error::{require, require_scale, require_size};
use crate::law::Triangular;
use crate::{Amount, IntoAmount, Result};

/// How many times are drawn at once.
const BUFFERED: usize = 8 * LANES;
/// How many buffers of draws measure a law's mean: to about 0.1%, in a millisecond or so.
const PILOT_BUFFERS: usize = 4096;

/// The law of the gaps between arrivals, of service times, or of patience.
///
/// The [named laws](crate::law) and [`Amount`] convert for themselves.
#[derive(Clone)]
pub struct Timing {
    source: Source,
    mean: f64,
}

#[derive(Clone)]
enum Source {
    Named(Amount),
    Other(Arc<Fill>),
}

type Fill = dyn Fn(&mut Stream, &mut [f64]) + Send + Sync;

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
        let mut supply = Supply::new(&Self::with_mean(law, 1.0));
        let (mut stream, mut total) = (Stream::new(0, u64::MAX), 0.0);
        for _ in 0..PILOT_BUFFERS {
            supply.refill(&mut stream)?;
            total += supply.times.0.iter().sum::<f64>();
        }
        let mean = total / (PILOT_BUFFERS * BUFFERED) as f64;
        require_scale("the mean time", mean)?;
        Ok(Self {
            mean,
            ..supply.timing
        })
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

    /// The rate, if the law is exponential.
    pub(super) fn exponential_rate(&self) -> Option<f64> {
        match &self.source {
            Source::Named(amount) => amount.stages().filter(|s| s.0 == 1).map(|s| s.1),
            Source::Other(_) => None,
        }
    }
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

/// Times from one law, drawn on lanes a buffer at a time, so that a law chosen at run time costs
/// no more than one known to the compiler.
pub(super) struct Supply {
    times: Aligned,
    used: usize,
    timing: Timing,
}

#[repr(align(64))]
struct Aligned([f64; BUFFERED]);

impl Supply {
    pub fn new(timing: &Timing) -> Self {
        Self {
            times: Aligned([0.0; BUFFERED]),
            used: BUFFERED,
            timing: timing.clone(),
        }
    }

    #[inline(always)]
    pub fn next<R: Real>(&mut self, stream: &mut Stream) -> Result<R> {
        let mut start = self.used;
        if start > BUFFERED - R::WIDTH {
            std::hint::cold_path();
            self.refill(stream)?;
            start = 0;
        }
        self.used = start + R::WIDTH;
        let times = &self.times.0[start..start + R::WIDTH];
        Ok(R::from_fn(formula!(|lane| times[lane])))
    }

    #[inline(never)]
    fn refill(&mut self, stream: &mut Stream) -> Result<()> {
        let times = &mut self.times.0;
        match &self.timing.source {
            Source::Named(amount) => amount.fill::<Lanes>(stream, times),
            Source::Other(fill) => {
                fill(stream, times);
                // Without an early exit, the search for a bad time vectorises.
                if !times
                    .iter()
                    .fold(true, |ok, &time| ok & (time >= 0.0) & (time <= 1e50))
                {
                    return times
                        .iter()
                        .try_for_each(|&time| require_size("a drawn time", time));
                }
            }
        }
        Ok(())
    }
}
