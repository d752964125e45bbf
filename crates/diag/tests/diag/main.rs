//! Tests of `diag` through its public API.

mod cases;
mod draws;
mod fit;
mod inputs;
mod no_panic;
#[cfg(feature = "plot")]
mod plot;
mod posterior;
mod summary;
