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

    /// Calls `f` on pieces of `items`, each with the position of its first.
    pub fn for_each_chunk<T: Send>(self, items: &mut [T], f: impl Fn(usize, &mut [T]) + Sync) {
        let call = |(index, chunk)| f(index * WORTH_SHARING, chunk);
        match self {
            Self::One => items.chunks_mut(WORTH_SHARING).enumerate().for_each(call),
            Self::Pool => (items.par_chunks_mut(WORTH_SHARING).enumerate()).for_each(call),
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
