//! The workloads of `diag`.

use crate::Workload;

pub(super) fn workloads() -> Vec<Workload> {
    vec![]
}
