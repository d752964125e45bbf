//! What users hand in: a matrix, sequences, draws, claims, a law or a number.

pub mod argument;
pub mod claims;
pub mod draws;
pub mod labels;
mod law;
pub mod matrix;
pub mod sequences;
mod totals;
