//! Draws from a law chosen at run time, at the speed of one known to the compiler.

use std::sync::Arc;

use mc_core::law::AnyLaw;
use mc_core::{LANES, Real, Stream, formula};

use crate::Result;
use crate::error::require_size;

/// How many values are drawn at once.
const BUFFERED: usize = 8 * LANES;

/// A law of values that must not be negative, chosen at run time.
#[derive(Clone)]
pub(crate) struct Drawn {
    pub law: Arc<dyn AnyLaw + Send>,
    /// The draws of a named law need no checking.
    pub is_named: bool,
    pub exponential_rate: Option<f64>,
}

impl Drawn {
    pub(crate) fn new(law: impl AnyLaw + Send + 'static) -> Self {
        Self {
            law: Arc::new(law),
            is_named: false,
            exponential_rate: None,
        }
    }
}

/// Values from one law, drawn on lanes a buffer at a time.
pub(crate) struct Supply {
    values: Aligned,
    used: usize,
    drawn: Drawn,
    /// The stream buffers exponentials itself, so they need only scaling by this mean.
    exponential: Option<f64>,
}

#[repr(align(64))]
struct Aligned([f64; BUFFERED]);

impl Supply {
    pub(crate) fn new(drawn: Drawn) -> Self {
        Self {
            values: Aligned([0.0; BUFFERED]),
            used: BUFFERED,
            exponential: drawn.exponential_rate.map(f64::recip),
            drawn,
        }
    }

    #[inline(always)]
    pub(crate) fn next<R: Real>(&mut self, stream: &mut Stream) -> Result<R> {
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
        self.drawn.law.fill(stream, values);
        // Without an early exit, the search for a bad value vectorises.
        let is_valid = |ok, &value: &f64| ok & (0.0..=1e50).contains(&value);
        if !self.drawn.is_named && !values.iter().fold(true, is_valid) {
            (values.iter()).try_for_each(|&time| require_size("a drawn time", time))?;
        }
        Ok(())
    }
}
