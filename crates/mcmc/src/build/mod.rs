//! Writing a model: what is a parameter, what is observed, and what is derived.

mod builder;
mod check;
mod choice;
mod constraint;
mod data;
mod family;
mod functions;
mod matrix;
mod prior;
#[cfg(test)]
mod tests;
mod traced;
mod univariate;
mod vector;

pub use builder::{Builder, Likelihood, Prior};
pub use choice::{Categorical, Mixture, categorical, categorical_logit, mixture, ordered_logistic};
pub use data::{Data, Form, List, Table, Value};
pub use ergodic_autodiff::{Condition, Expr, Matrix, Number, Ode, Truth, dot};
pub use family::*;
pub use functions::{ln_sum_exp, max, min, scale_rows, softmax, sum};
pub use matrix::{
    MatrixLaw, correlation_cholesky, correlation_matrix, covariance_cholesky, covariance_matrix,
    inverse_wishart, lkj, lkj_cholesky, wishart,
};
pub(crate) use traced::Traced;
pub use univariate::Univariate;
pub use vector::{
    VectorLaw, dirichlet, multi_normal, multi_normal_cholesky, multi_normal_precision, multinomial,
    multinomial_logit, simplex, sum_to_zero, unit_vector, zero_sum_normal,
};

pub use crate::Model;
