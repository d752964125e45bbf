//! How often the 95% intervals for M/M/1 cover the exact figure, and whether a long run is biased:
//! `cargo run --release -p stochproc --example coverage [RUNS] [Tandem|Queue]`.

use rayon::prelude::*;
use stochproc::law::Exp;
use stochproc::{Estimate, Mmc, Queue, Result, Run, Tandem};

const USUAL: u64 = 1_000_000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let runs = std::env::args()
        .nth(1)
        .map_or(Ok(1000), |runs| runs.parse())?;
    println!(
        "| Load | Simulator | Budget | Figure | Covered | Trusted | At 100 times the budget |"
    );
    println!("|---|---|---|---|---|---|---|");
    for load in [0.5, 0.8, 0.95] {
        let (gaps, service) = (Exp::new(load)?, Exp::new(1.0)?);
        let (line, queue) = (Tandem::new(gaps, service)?, Queue::new(gaps, service)?);
        let solved = Mmc::new(load, 1.0)?.solve()?;
        let wait = ("mean wait", solved.measures().mean_wait);
        let percentile = ("95% wait", solved.wait_quantile(0.95)?);
        for run in [Run::samples(USUAL), Run::to_relative_error(0.03)] {
            study(load, "Tandem", &run, runs, [wait], |run| {
                Ok([line.mean_wait(run)?])
            })?;
            study(load, "Queue", &run, runs, [wait, percentile], |run| {
                let report = queue.simulate(run)?;
                Ok([report.measures().mean_wait, report.wait_quantile(0.95)?])
            })?;
        }
    }
    Ok(())
}

fn study<const N: usize>(
    load: f64,
    simulator: &str,
    run: &Run,
    runs: u64,
    exact: [(&str, f64); N],
    simulate: impl Fn(&Run) -> Result<[Estimate; N]> + Sync,
) -> Result<()> {
    if std::env::args()
        .nth(2)
        .is_some_and(|only| only != simulator)
    {
        return Ok(());
    }
    let seeded = |seed| simulate(&run.clone().with_seed(seed));
    let all = (1..=runs)
        .into_par_iter()
        .map(seeded)
        .collect::<Result<Vec<_>>>()?;
    let (budget, long) = match run.has_target() {
        true => ("to 3%", None),
        false => ("1e6", Some(simulate(&Run::samples(100 * USUAL))?)),
    };
    for (index, (figure, exact)) in exact.into_iter().enumerate() {
        let percent = |holds: &dyn Fn(&Estimate) -> bool| {
            100.0 * all.iter().filter(|run| holds(&run[index])).count() as f64 / runs as f64
        };
        let (covered, trusted) = (
            percent(&|e| e.covers(exact)),
            percent(&Estimate::is_trusted),
        );
        let long = long.map_or(String::new(), |long| {
            format!("{} for {exact:.4}", long[index])
        });
        println!(
            "| {load} | `{simulator}` | {budget} | {figure} | {covered:.1}% | {trusted:.0}% | {long} |"
        );
    }
    Ok(())
}
