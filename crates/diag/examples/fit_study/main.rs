//! The size and power of `Chains::test_fit`, beside those of KS on thinned draws.
//!
//! `cargo run --release -p diag --example fit_study [RUNS]`

mod walk;

use walk::Test::{ForChains, KsThinnedBy};
use walk::{CORRECT, FAULTY, NEARBY};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let runs = std::env::args()
        .nth(1)
        .map_or(Ok(1000), |runs| runs.parse())?;
    let thinned = [1, 5, 10, 15, 20, 30].map(KsThinnedBy);
    let tests = [&[ForChains], &thinned[..]].concat();
    println!("Share of {runs} walks rejected as Beta(2, 7) at the 5% level");
    for draws in [250, 500, 2001, 20_000] {
        let heading = format!("{draws} draws");
        println!(
            "\n{heading:<18}{:>14}{:>14}{:>14}",
            "correct", "faulty", "Beta(2.1, 7)"
        );
        let walks = [CORRECT, FAULTY, NEARBY].map(|walk| walk.rejection_rates(runs, draws, &tests));
        let rates = walks.into_iter().collect::<Result<Vec<_>, _>>()?;
        for (index, test) in tests.iter().enumerate() {
            print!("{:<18}", format!("{test:?}"));
            rates
                .iter()
                .for_each(|rates| print!("{:>13.1}%", 100.0 * rates[index]));
            println!();
        }
    }
    Ok(())
}
