//! Capital from a list of claims: `cargo run --release -p stochproc --example capital`.

use stochproc::law::Observed;
use stochproc::{Amount, Insurer, Premium, Result, Run};

/// Invented motor losses, in thousands.
const LOSSES: [f64; 30] = [
    1.2, 0.4, 3.1, 0.8, 14.5, 2.2, 0.6, 1.9, 5.4, 0.3, 2.7, 41.0, 1.1, 0.9, 7.8, 1.5, 3.6, 0.7,
    2.0, 118.0, 1.3, 4.4, 0.5, 9.6, 1.7, 2.9, 0.8, 23.5, 1.0, 6.1,
];
const LOSSES_A_YEAR: f64 = 250.0;

fn main() -> Result<()> {
    let gross = Amount::new(Observed::new(LOSSES)?)?.with_deductible(0.5)?;
    let reinsured = gross.clone().with_limit(25.0)?;
    let run = Run::to_relative_error(0.005);

    for (title, claims) in [("Paying in full", gross), ("Paying up to 25", reinsured)] {
        let insurer = Insurer::new(LOSSES_A_YEAR, claims, Premium::Loading(0.15))?;
        let year = insurer.claims().total(1.0)?;
        println!(
            "{title}, for a premium of {:.0} a year",
            insurer.premium_rate()
        );
        println!("  a year's claims, mean         {:.0}", year.mean());
        println!(
            "  99.5% quantile                {:.0}",
            year.quantile(0.995)?
        );
        println!(
            "  99% expected shortfall        {:.0}",
            year.expected_shortfall(0.99)?
        );
        println!(
            "  ruin ever, from 500           {}",
            insurer.ruin_probability(500.0, &run)?
        );
        println!(
            "  capital for 0.5%, ever        {}",
            insurer.capital(0.005)?
        );
        println!(
            "  capital for 0.5% in one year  {}",
            insurer.capital_by(0.005, 1.0, &run)?
        );
    }
    Ok(())
}
