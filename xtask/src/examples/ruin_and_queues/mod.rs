//! Stochastic processes: an insurer's surplus, and queues.

use super::Example;

pub const EXAMPLES: &[Example] = &[];
