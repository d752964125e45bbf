//! Holds every integration method against Genz's test integrands, and prints a Markdown table.
//!
//! ```sh
//! cargo run --release -p mc-core --example genz -- coverage 1000   # runs for each cell
//! cargo run --release -p mc-core --example genz -- time
//! ```

mod family;

use std::time::Instant;

use family::{FAMILIES, Family, Integrand, METHODS};
use mc_core::{Method, Result, Run};

const DIMENSIONS: [usize; 3] = [2, 5, 10];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match &arguments[..] {
        [study, runs] if study == "coverage" => Ok(coverage(runs.parse()?, "")?),
        [study, runs, only] if study == "coverage" => Ok(coverage(runs.parse()?, only)?),
        [study] if study == "time" => Ok(time()?),
        _ => Err("usage: genz coverage RUNS [PART OF A ROW'S NAME] | genz time".into()),
    }
}

fn cells() -> impl Iterator<Item = ((Family, f64), usize)> {
    FAMILIES
        .into_iter()
        .flat_map(|family| DIMENSIONS.map(|dimension| (family, dimension)))
}

/// Each run has an integrand of its own. A cell has the percentage of trusted intervals that cover
/// the exact value, then the percentage of runs that are not trusted.
fn coverage(runs: u64, only: &str) -> Result<()> {
    println!("| Method | Family | d | 10⁴ points | 10⁶ points | To 1% | To a tight target |");
    println!("|---|---|---|---|---|---|---|");
    for method in METHODS {
        let tight = if method == Method::Sobol { 1e-5 } else { 1e-3 };
        let budgets = [
            Run::samples(10_000),
            Run::samples(1_000_000),
            Run::to_relative_error(1e-2).with_cap(1 << 21),
            Run::to_relative_error(tight).with_cap(1 << 21),
        ];
        for (family, dimension) in cells() {
            let name = format!("| {method:?} | {:?} | {dimension} |", family.0);
            if !name.contains(only) {
                continue;
            }
            print!("{name}");
            for budget in &budgets {
                let (mut trusted, mut covering) = (0.0, 0.0);
                for seed in 0..runs {
                    let integrand = Integrand::random(family, dimension, seed);
                    let integral = integrand.integrate(method, &budget.clone().with_seed(seed))?;
                    trusted += f64::from(integral.is_trusted());
                    covering +=
                        f64::from(integral.is_trusted() && integral.covers(integrand.exact()));
                }
                let untrusted = 100.0 - 100.0 * trusted / runs as f64;
                print!(" {:.1}, {untrusted:.1} |", 100.0 * covering / trusted);
            }
            println!();
        }
    }
    Ok(())
}

/// The median over five integrands of the milliseconds to a relative standard error of 1e-4. A run
/// that reaches its cap first is extrapolated as n^−½, and marked.
fn time() -> Result<()> {
    const TARGET: f64 = 1e-4;
    println!("| Family | d | Plain | Antithetic | Sobol | Vegas |\n|---|---|---|---|---|---|");
    for (family, dimension) in cells() {
        print!("| {:?} | {dimension} |", family.0);
        for method in METHODS {
            let mut times = Vec::new();
            for seed in 0..5 {
                let run = Run::to_relative_error(TARGET).with_cap(1 << 23);
                let (integrand, start) =
                    (Integrand::random(family, dimension, seed), Instant::now());
                let integral = integrand.integrate(method, &run.with_seed(seed))?;
                let shortfall = (integral.relative_error() / TARGET).max(1.0).powi(2);
                times.push((
                    1e3 * start.elapsed().as_secs_f64() * shortfall,
                    shortfall > 1.0,
                ));
            }
            times.sort_by(|a, b| a.0.total_cmp(&b.0));
            let (time, is_extrapolated) = times[2];
            let (mark, decimals) = (
                if is_extrapolated { "~" } else { "" },
                usize::from(time < 10.0),
            );
            print!(" {mark}{time:.decimals$} |");
        }
        println!();
    }
    Ok(())
}
