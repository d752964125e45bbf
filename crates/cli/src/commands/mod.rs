//! One module a command. Each has its `Options`, and a `run` that returns what to print.

pub mod chain;
pub mod draws;
pub mod fit;
pub mod queue;
pub mod ruin;
