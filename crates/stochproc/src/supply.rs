//! Draws from a law chosen at run time, at the speed of one known to the compiler.

use std::sync::Arc;

use mc_core::{LANES, Lanes, Real, Stream, formula};

use crate::error::require_size;
use crate::{Amount, Result};

/// How many values are drawn at once.
const BUFFERED: usize = 8 * LANES;

/// A law of values that must not be negative.
#[derive(Clone)]
pub(crate) enum Source {
    Named(Amount),
    Other(Arc<Fill>),
}

type Fill = dyn Fn(&mut Stream, &mut [f64]) + Send + Sync;

impl Source {
    /// The rate, if the law is exponential.
    pub fn exponential_rate(&self) -> Option<f64> {
        match self {
            Self::Named(amount) => amount.stages().filter(|s| s.0 == 1).map(|s| s.1),
            Self::Other(_) => None,
        }
    }
}

/// Values from one law, drawn on lanes a buffer at a time.
pub(crate) struct Supply {
    values: Aligned,
    used: usize,
    source: Source,
    /// The stream buffers exponentials itself, so they need only scaling by this mean.
    exponential: Option<f64>,
}

#[repr(align(64))]
struct Aligned([f64; BUFFERED]);

impl Supply {
    pub fn new(source: Source) -> Self {
        Self {
            values: Aligned([0.0; BUFFERED]),
            used: BUFFERED,
            exponential: source.exponential_rate().map(f64::recip),
            source,
        }
    }

    #[inline(always)]
    pub fn next<R: Real>(&mut self, stream: &mut Stream) -> Result<R> {
        if let Some(mean) = self.exponential {
            return Ok(stream.exponential::<R>() * mean);
        }
        let mut start = self.used;
        if start > BUFFERED - R::WIDTH {
            std::hint::cold_path();
            self.refill(stream)?;
            start = 0;
        }
        self.used = start + R::WIDTH;
        let values = &self.values.0[start..start + R::WIDTH];
        Ok(R::from_fn(formula!(|lane| values[lane])))
    }

    #[inline(never)]
    fn refill(&mut self, stream: &mut Stream) -> Result<()> {
        let values = &mut self.values.0;
        match &self.source {
            Source::Named(amount) => amount.fill::<Lanes>(stream, values),
            Source::Other(fill) => {
                fill(stream, values);
                // Without an early exit, the search for a bad value vectorises.
                let is_valid = |ok, &value: &f64| ok & (0.0..=1e50).contains(&value);
                if !values.iter().fold(true, is_valid) {
                    return values
                        .iter()
                        .try_for_each(|&time| require_size("a drawn time", time));
                }
            }
        }
        Ok(())
    }
}
