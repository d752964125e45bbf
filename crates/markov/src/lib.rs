//! Finite Markov chains, solved with small relative error.
//!
//! ```
//! use markov::Chain;
//!
//! let weather = Chain::from_rows([[0.8, 0.15, 0.05], [0.4, 0.4, 0.2], [0.2, 0.3, 0.5]])?
//!     .with_labels(["sun", "cloud", "rain"])?;
//!
//! println!("{:.3}", weather.stationary()?);
//! let days = weather.hitting(["rain"])?.mean_time()?;
//! println!("After a sunny day, rain is {:.1} days away", days["sun"]);
//! # assert!((days["sun"] - 12.5).abs() < 1e-13);
//! # Ok::<(), markov::Error>(())
//! ```
//!
//! A [`Chain`] moves in steps and a [`Generator`] in continuous time. Both are a [`Process`], whose
//! page lists what you can ask. Dense and sparse chains are the same type, up to millions of states.
//!
//! Answers come from state reduction, which never subtracts, so a probability of 1e-200 has as many
//! correct digits as one of 1/2. Whether an answer is 0, 1 or infinite is decided from the graph.
//! With the `exact` feature, the same code runs on `Fraction`s.

mod absorption;
mod by_state;
mod classes;
mod continuous;
mod dot;
mod error;
mod evolution;
mod fit;
mod graph;
mod hastings;
mod hitting;
mod matrix;
mod mixing;
mod number;
mod passage;
mod process;
mod repair;
mod reversibility;
mod simulate;
mod solve;
mod spectrum;
mod states;
mod stationary;
#[cfg(test)]
mod tests;

pub use by_state::ByState;
pub use classes::Class;
pub use dot::Dot;
pub use error::{Error, Result};
pub use fit::{Counts, NeverLeft};
pub use hitting::Hitting;
pub use matrix::Matrix;
pub use mc_core::{Estimate, Progress, Run, Stop, Verdict};
#[cfg(any(test, feature = "exact"))]
pub use number::Fraction;
pub use number::Scalar;
pub use process::{Chain, Continuous, Discrete, Generator, Process, Time};
pub use repair::{Repair, Repaired};
pub use reversibility::{Cycle, Imbalance, REVERSIBILITY_TOLERANCE};
pub use states::{Start, State, States};
