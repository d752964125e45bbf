//! Measures the default sampler against dimension, for the table in the guide.
//!
//! The target is normal, with neighbouring coordinates correlated at 0.9.

use std::time::Instant;

use mcmc::{Fit, Model, formula, vector};

fn main() -> mcmc::Result<()> {
    println!("dimension  seconds  least ESS  ESS a second  converged");
    for dimension in [1, 2, 5, 10, 20, 50, 100, 200, 500] {
        let mut model = Model::new(
            vector("x", dimension),
            formula!(|x| {
                let mut squares = x[0].square();
                for pair in x.windows(2) {
                    squares += (pair[1] - 0.9 * pair[0]).square() * (1.0 / 0.19);
                }
                -0.5 * squares
            }),
        )?;
        let start = Instant::now();
        let fit = model.sample()?;
        let seconds = start.elapsed().as_secs_f64();

        let converged = matches!(fit, Fit::Converged(_));
        let (Fit::Converged(posterior) | Fit::NotConverged(posterior)) = fit;
        let bulk = posterior
            .summary
            .parameters()
            .iter()
            .map(|row| row.ess_bulk.map_or(0.0, |ess| ess.value));
        let ess = bulk.fold(f64::INFINITY, f64::min);
        println!(
            "{dimension:9} {seconds:8.3} {ess:10.0} {:13.0}  {converged}",
            ess / seconds
        );
    }
    Ok(())
}
