//! Writing a model: what is a parameter, what is observed, and what is derived.

// Until the sampler takes a traced model.
#![allow(dead_code)]

mod builder;
mod check;
mod data;
mod family;
mod functions;
mod prior;
#[cfg(test)]
mod tests;
mod traced;
mod univariate;

pub use builder::{Builder, Likelihood, Prior};
pub use data::{Data, Form, Table, Value};
pub use ergodic_autodiff::{Condition, Expr, Matrix, Number, Ode, Truth, dot};
pub use family::*;
pub use functions::{ln_sum_exp, max, min, softmax, sum};
#[allow(unused_imports)]
pub(crate) use traced::Traced;
pub use univariate::Univariate;

pub use crate::Model;
