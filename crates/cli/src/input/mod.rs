//! What each kind of table means: a matrix, sequences, draws or claims.

pub mod draws;
pub mod labels;
pub mod matrix;
pub mod sequences;
