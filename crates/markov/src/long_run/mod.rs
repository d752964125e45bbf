//! Where a chain settles, and how fast.

mod mixing;
mod spectrum;
pub(crate) mod stationary;
