//! Stochastic processes: an insurer's surplus, and queues.

mod compound;
mod queue;
mod ruin;
mod tandem;

chapter!("Ruin and queues": compound, ruin, queue, tandem);
