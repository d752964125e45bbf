//! The workloads of `markov`.

use crate::Workload;

pub(super) fn workloads() -> Vec<Workload> {
    vec![]
}
