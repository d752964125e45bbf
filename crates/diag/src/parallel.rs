//! When work is worth sharing between threads. Results never depend on the choice.

use rayon::prelude::*;

/// Fewer values than this are done sooner than a sleeping thread wakes.
const WORTH_SHARING: usize = 1 << 14;

/// Whether a piece of work is spread over rayon's current pool.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Threads {
    One,
    Pool,
}

impl Threads {
    pub fn for_size(values: usize) -> Self {
        Self::Pool.limited_to(values)
    }

    /// The choice for a part of the work that covers so many values.
    pub fn limited_to(self, values: usize) -> Self {
        if values < WORTH_SHARING {
            Self::One
        } else {
            self
        }
    }

    pub fn join<A: Send, B: Send>(
        self,
        a: impl FnOnce() -> A + Send,
        b: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        match self {
            Self::One => (a(), b()),
            Self::Pool => rayon::join(a, b),
        }
    }

    /// `f(0)`, `f(1)`, ... up to `count`, in order.
    pub fn map<T: Send>(self, count: usize, f: impl Fn(usize) -> T + Send + Sync) -> Vec<T> {
        match self {
            Self::One => (0..count).map(f).collect(),
            Self::Pool => (0..count).into_par_iter().map(f).collect(),
        }
    }
}
