//! The workloads of `stochproc`.

use crate::Workload;

pub(super) fn workloads() -> Vec<Workload> {
    vec![]
}
