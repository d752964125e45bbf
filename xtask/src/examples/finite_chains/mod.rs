//! Finite chains: their matrices, hitting analysis and reversibility.

use super::Example;

pub const EXAMPLES: &[Example] = &[];
