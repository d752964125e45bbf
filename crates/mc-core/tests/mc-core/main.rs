//! Tests through the public API. Each statistical one is seeded and states its false-alarm level.

mod any_density;
mod densities;
mod dual;
mod error_bars;
mod functions;
#[path = "../../examples/genz/family.rs"]
mod genz;
mod importance;
mod integration;
mod judge;
mod laws;
mod no_panic;
mod processes;
mod runs;
mod search;
mod shares;
