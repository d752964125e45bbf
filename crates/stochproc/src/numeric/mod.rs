//! The numerical tools that ruin and queues share.

mod gamma;
mod quadrature;
mod root;
mod transform;
mod unimodal;

pub(crate) use gamma::IncompleteGamma;
pub(crate) use quadrature::integrate;
pub(crate) use root::crossing;
pub(crate) use transform::{Circle, power_series, scale_geometrically};
pub(crate) use unimodal::{MOST_STATES, law_from_ratios, poisson_law};
