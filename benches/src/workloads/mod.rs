//! Our side of every workload, with its peers and targets: one module a library.

mod for_mc_core;

#[cfg(feature = "mcmc")]
mod for_mcmc;

#[cfg(feature = "markov")]
mod for_markov;

#[cfg(feature = "diag")]
mod for_diag;

#[cfg(feature = "stochproc")]
mod for_stochproc;

#[cfg(feature = "cli")]
mod for_cli;

use crate::Workload;

/// Every workload, in the order of the results.
pub fn workloads() -> Vec<Workload> {
    let libraries = [
        for_mc_core::workloads(),
        #[cfg(feature = "mcmc")]
        for_mcmc::workloads(),
        #[cfg(feature = "markov")]
        for_markov::workloads(),
        #[cfg(feature = "diag")]
        for_diag::workloads(),
        #[cfg(feature = "stochproc")]
        for_stochproc::workloads(),
        #[cfg(feature = "cli")]
        for_cli::workloads(),
    ];
    libraries.into_iter().flatten().collect()
}
