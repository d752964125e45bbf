//! What users hand in: a matrix, sequences, draws, claims or a number.

pub mod argument;
pub mod claims;
pub mod draws;
pub mod labels;
pub mod matrix;
pub mod sequences;
mod totals;
