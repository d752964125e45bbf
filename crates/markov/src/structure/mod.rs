//! What a chain's moves show without solving it: reversibility, and a drawing.

pub(crate) mod dot;
pub(crate) mod reversibility;
