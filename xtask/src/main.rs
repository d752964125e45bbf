//! Reproduces the worked examples and compares speed with peers.

#[cfg(feature = "benches")]
mod bench_compare;
mod examples;
mod output;
mod reproduce;

use std::process::ExitCode;

use clap::Parser;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Reproduces the worked examples and compares speed with peers.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run every worked example, and write report.html and results.json
    ReproduceAll(reproduce::Options),
    /// Run one worked example
    Reproduce {
        /// The example, such as `area`, or one of its figures, such as `area.star`
        name: String,
        #[command(flatten)]
        options: reproduce::Options,
    },
    /// Time each workload against its peers, and write results.json and chart.svg
    #[cfg(feature = "benches")]
    BenchCompare(bench_compare::Options),
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::ReproduceAll(options) => reproduce::run(None, &options),
        Task::Reproduce { name, options } => reproduce::run(Some(&name), &options),
        #[cfg(feature = "benches")]
        Task::BenchCompare(options) => bench_compare::run(&options),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
