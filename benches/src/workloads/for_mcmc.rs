//! The workloads of `mcmc`.

use crate::Workload;

pub(super) fn workloads() -> Vec<Workload> {
    vec![]
}
