//! Independent draws: integrals, inversion, importance and rejection sampling.

mod area;
mod ball;
mod expectation;
mod importance;
mod inverse;
mod rejection;

use crate::lesson::Example;

pub(super) const EXAMPLES: &[Example] = &[
    area::EXAMPLE,
    expectation::EXAMPLE,
    inverse::EXAMPLE,
    importance::EXAMPLE,
    rejection::EXAMPLE,
    ball::EXAMPLE,
];
