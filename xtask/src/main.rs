//! Reproduces the worked examples and compares speed with peers.

mod examples;
mod lesson;
mod reproduce;

use std::process::{Command, ExitCode};

use clap::Parser;
use xtask::{Result, finish};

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
    #[command(disable_help_flag = true)]
    BenchCompare {
        #[arg(allow_hyphen_values = true)]
        options: Vec<String>,
    },
}

fn main() -> ExitCode {
    finish(match Task::parse() {
        Task::ReproduceAll(options) => reproduce::run(None, &options),
        Task::Reproduce { name, options } => reproduce::run(Some(&name), &options),
        Task::BenchCompare { options } => bench_compare(&options),
    })
}

/// The comparison is a program of its own, so that no other task compiles the workloads.
fn bench_compare(options: &[String]) -> Result<()> {
    let status = Command::new(env!("CARGO"))
        .args("run --release --quiet --bin bench-compare --features benches --".split(' '))
        .args(options)
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .status()?;
    std::process::exit(status.code().unwrap_or(1))
}
