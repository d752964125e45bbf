//! When work is worth sharing between threads.

pub(crate) use mc_core::engine::Threads;

/// Fewer values than this are done sooner than a sleeping thread wakes.
pub(crate) const WORTH_SHARING: usize = 1 << 14;

/// The threads for work on so many values.
pub(crate) fn threads_for(values: usize) -> Threads {
    Threads::pool_if(values >= WORTH_SHARING)
}
