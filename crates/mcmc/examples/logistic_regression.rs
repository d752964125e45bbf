//! How does the dose change the chance of a response? A logistic regression, with no tuning.

use mcmc::density::{bernoulli_logit, normal};
use mcmc::{Model, Stream, formula, scalar};

fn main() -> mcmc::Result<()> {
    // 200 simulated patients, whose log odds are −3 + 0.05 × dose.
    let mut stream = Stream::new(1, 0);
    let patient = |dose: f64| {
        let chance = 1.0 / (1.0 + (3.0 - 0.05 * dose).exp());
        (dose, f64::from(stream.uniform::<f64>() < chance))
    };
    let patients: Vec<_> = (0..200)
        .map(|index| 0.5 * f64::from(index))
        .map(patient)
        .collect();

    let mut model = Model::new(
        (scalar("intercept"), scalar("slope")),
        formula!(|(intercept, slope)| {
            let mut sum = normal(0.0, 10.0).at(intercept) + normal(0.0, 1.0).at(slope);
            for &(dose, responded) in &patients {
                sum += bernoulli_logit(intercept + slope * dose).at(responded);
            }
            sum
        }),
    )?;
    let posterior = model.sample()?.converged()?;
    println!("{posterior}");

    let median_dose = posterior
        .draws
        .derive("dose with even odds", |draw| -draw[0] / draw[1])?;
    println!("{}", median_dose.summary());
    Ok(())
}
