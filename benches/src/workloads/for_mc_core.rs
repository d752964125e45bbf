//! The workloads of `mc-core`.

use crate::Workload;

pub(super) fn workloads() -> Vec<Workload> {
    vec![]
}
