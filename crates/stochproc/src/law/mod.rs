//! The laws of claims and of times: those of `mc-core`, and three more.
//!
//! | Law | Arguments of `new` |
//! |---|---|
//! | [`Exp`] | rate |
//! | [`Gamma`] | shape, rate |
//! | [`LogNormal`] | mean and standard deviation of the logarithm |
//! | [`Weibull`] | shape, scale |
//! | [`Pareto`] | scale, shape |
//! | [`Lomax`] | shape, scale |
//! | [`ExpMixture`] | pairs of weight and rate |
//! | [`Observed`] | the amounts; `weighted` takes pairs of amount and weight |
//! | [`Uniform`] | min, max |
//! | [`Dirac`] | the constant |
//!
//! Each of these is an [`Amount`](crate::Amount). A queue also takes [`Triangular`] times, and any
//! other law through [`Timing::from_law`](crate::Timing::from_law).

mod exp_mixture;
mod lomax;
mod observed;

pub use exp_mixture::ExpMixture;
pub(crate) use exp_mixture::Phase;
pub use lomax::Lomax;
pub use mc_core::law::{
    Dirac, Discrete, Exp, Gamma, InverseTransform, LaneByLane, LogNormal, Pareto, Triangular,
    Uniform, Weibull,
};
pub use observed::Observed;
