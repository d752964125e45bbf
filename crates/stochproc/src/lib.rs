//! Ruin probabilities and queues, by formula and by simulation.
