//! `bench-compare`: every workload against every peer.

mod chart;

use std::process::ExitCode;

use benches::{ONE_THREAD, Outcome, Row, compare, workloads};
use clap::Parser;
use clap::builder::PossibleValuesParser;
use serde_json::json;
use xtask::{Result, finish, in_target, progress_bar, write};

/// Times each workload against its peers, and writes results.json and chart.svg.
#[derive(Parser)]
#[command(bin_name = "cargo xtask bench-compare")]
struct Options {
    /// Time only this workload; may be repeated
    #[arg(long, value_name = "WORKLOAD", value_parser = workload_names())]
    only: Vec<String>,
    /// Time only against this peer, such as `loop` or `one-thread`; may be repeated
    #[arg(long)]
    peer: Vec<String>,
}

fn workload_names() -> PossibleValuesParser {
    PossibleValuesParser::new(workloads().iter().map(|workload| workload.name))
}

fn main() -> ExitCode {
    finish(run(&Options::parse()))
}

/// A missed target or a missing peer is reported. Only differing answers and crashes are errors.
fn run(options: &Options) -> Result<()> {
    let chosen = |names: &[String], name| names.is_empty() || names.iter().any(|n| n == name);
    let workloads = workloads();
    let pairs: Vec<_> = workloads
        .iter()
        .filter(|workload| chosen(&options.only, workload.name))
        .flat_map(|workload| workload.peers.iter().map(move |peer| (workload, peer)))
        .filter(|(_, peer)| chosen(&options.peer, peer.name))
        .collect();
    if pairs.is_empty() {
        return Err("no chosen workload has a chosen peer".into());
    }

    println!("{}", Row::header());
    let bar = progress_bar(pairs.len());
    let mut rows = Vec::new();
    for (workload, peer) in bar.wrap_iter(pairs.into_iter()) {
        bar.set_message(format!("{} against {}", workload.name, peer.name));
        let row = compare(workload, peer);
        bar.suspend(|| println!("{row}"));
        rows.push(row);
    }

    let count = |test: fn(&Row) -> bool| rows.iter().filter(|row| test(row)).count();
    println!(
        "\nTargets met: {}. Missed: {}. Peers missing: {}.",
        count(|row| row.met_target() == Some(true)),
        count(|row| row.met_target() == Some(false)),
        count(|row| matches!(row.outcome, Outcome::Missing(_))),
    );
    let failed = count(|row| matches!(row.outcome, Outcome::Failed(_)));

    let (scaling, peers): (Vec<_>, Vec<_>) = rows
        .into_iter()
        .partition(|row| row.peer.name == ONE_THREAD);
    let folder = in_target("bench-compare");
    write(&folder, "results.json", &to_json(&peers)?)?;
    write(&folder, "scaling.json", &to_json(&scaling)?)?;
    write(&folder, "chart.svg", &chart::plot(&peers).to_svg()?)?;
    match failed {
        0 => Ok(()),
        _ => Err(format!("{failed} of the comparisons failed").into()),
    }
}

fn to_json(rows: &[Row]) -> Result<String> {
    let record = |row: &Row| {
        let (ours_seconds, peer_seconds) = match row.outcome {
            Outcome::Timed { ours, peer } => (Some(ours), Some(peer)),
            _ => (None, None),
        };
        json!({
            "workload": row.workload.name,
            "peer": row.peer.name,
            "threads": row.threads,
            "ours_seconds": ours_seconds,
            "peer_seconds": peer_seconds,
        })
    };
    let records: Vec<_> = rows.iter().map(record).collect();
    Ok(serde_json::to_string_pretty(&records)? + "\n")
}
