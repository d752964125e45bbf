//! Times every integration method on Genz's test integrands, and prints a Markdown table:
//! `cargo run --release -p mc-core --example genz`.

#[expect(dead_code, reason = "the tests and the study use the exact integrals")]
mod family;

use std::time::Instant;

use family::{FAMILIES, Family, Integrand, METHODS};
use mc_core::{Result, Run};

const DIMENSIONS: [usize; 3] = [2, 5, 10];

fn cells() -> impl Iterator<Item = ((Family, f64), usize)> {
    FAMILIES
        .into_iter()
        .flat_map(|family| DIMENSIONS.map(|dimension| (family, dimension)))
}

/// The median over five integrands of the milliseconds to a relative standard error of 1e-4. A run
/// that reaches its cap first is extrapolated as n^−½, and marked.
fn main() -> Result<()> {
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
