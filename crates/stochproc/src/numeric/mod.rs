//! The numerical tools that ruin and queues share.

mod transform;
mod unimodal;

pub(crate) use transform::{Circle, TABLE, power_series, scale_geometrically};
pub(crate) use unimodal::{MOST_STATES, law_from_ratios, poisson_law};
