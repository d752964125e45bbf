//! Stochastic processes: an insurer's surplus, and queues.

mod compound;
mod queue;
mod ruin;
mod tandem;

use crate::lesson::Example;

pub(super) const EXAMPLES: &[Example] = &[
    compound::EXAMPLE,
    ruin::EXAMPLE,
    queue::EXAMPLE,
    tandem::EXAMPLE,
];
