//! Chains made from something else: rounded rows, observed sequences, or a target law.

pub(crate) mod fit;
mod hastings;
pub(crate) mod repair;
