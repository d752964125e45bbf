//! Independent draws: integrals, inversion, importance and rejection sampling.

mod area;
mod ball;
mod expectation;
mod importance;
mod inverse;
mod rejection;

chapter!("Monte Carlo": area, expectation, inverse, importance, rejection, ball);
