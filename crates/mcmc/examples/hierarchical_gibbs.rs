//! Failure rates of six machines that borrow strength from each other, by Gibbs sampling.
//!
//! failures ~ Poisson(rate × years), rate ~ Gamma(2, b), b ~ Gamma(1, 1). Every conditional is gamma.

use mcmc::law::Gamma;
use mcmc::{Gibbs, Lanes, Law, Run, Sampler, Scan, formula};

const FAILURES: [f64; 6] = [0.0, 3.0, 1.0, 14.0, 7.0, 2.0];
const YEARS: [f64; 6] = [1.5, 8.0, 0.5, 12.0, 20.0, 4.0];
const SHAPE: f64 = 2.0;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let rate_laws = FAILURES
        .iter()
        .map(|failures| Gamma::new(SHAPE + failures, 1.0))
        .collect::<Result<Vec<_>, _>>()?;
    let b_law = Gamma::new(1.0 + 6.0 * SHAPE, 1.0)?;

    // Given b the rates are independent, so they form one block.
    let draw_rates = Gibbs::new(formula!(|[b, rates @ ..]: &mut [Lanes; 7], stream| {
        for machine in 0..6 {
            rates[machine] = rate_laws[machine].draw::<Lanes>(stream) / (*b + YEARS[machine]);
        }
    }));
    let draw_b = Gibbs::new(formula!(|[b, rates @ ..]: &mut [Lanes; 7], stream| {
        *b = b_law.draw::<Lanes>(stream) / (1.0 + rates.iter().copied().sum::<Lanes>());
    }));

    let mut sampler = Sampler::new(Scan::in_order((draw_rates, draw_b)), [1.0; 7]);
    let names = ["b".to_string()]
        .into_iter()
        .chain((0..6).map(|machine| format!("rate[{machine}]")));
    println!(
        "{}",
        sampler
            .sample(&Run::samples(128_000))?
            .draws
            .with_names(names)?
            .summary()
    );

    let worse = sampler.estimate(|state| state[3].gt(state[4]), &Run::to_absolute_error(1e-3))?;
    println!("P(machine 2 fails more often than machine 3) = {worse}");
    Ok(())
}
