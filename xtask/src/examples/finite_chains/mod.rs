//! Finite chains: their matrices, hitting analysis and reversibility.

mod drawing;
mod finite;
mod kolmogorov;
mod stock;

use crate::lesson::Example;

pub(super) const EXAMPLES: &[Example] = &[finite::EXAMPLE, stock::EXAMPLE, kolmogorov::EXAMPLE];
