//! Every crate's simulations can be split over machines. This is the one place that has them all.

use markov::Chain;
use mc_core::law::{Exp, LogNormal};
use mc_core::{Run, formula};
use mcmc::{Metropolis, REAL, RandomWalk, Sampler, Target};
use stochproc::{Insurer, Period, Premium, Queue, Tandem};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The results of one simulation of each kind, printed to the last bit.
fn job(run: &Run) -> Result<Vec<String>> {
    let mut results = Vec::new();
    let mut keep = |result: &dyn std::fmt::Debug| results.push(format!("{result:?}"));

    let die = Chain::from_rows([[0.25; 4]; 4])?;
    keep(
        &die.hitting([1])?
            .simulate_probability_before([2, 3], 0, run)?,
    );
    keep(&die.simulate_average(&[0.0, 1.0, 2.0, 3.0], 0, run)?);
    keep(&die.simulate_path(0, run)?);

    let sampler = || -> Result<_> {
        let target = Target::new(REAL, formula!(|x| -0.5 * x * x))?;
        let kernel = Metropolis::new(target, RandomWalk::normal(2.0)?);
        Ok(Sampler::new(kernel, 10.0).with_burn_in(500))
    };
    keep(&sampler()?.estimate(|x| x * x, run)?);
    keep(&sampler()?.sample(run)?.draws.parameter(0)?.to_vec());

    let (gaps, services) = (Exp::new(0.8)?, Exp::new(1.0)?);
    keep(&Tandem::new(gaps, services)?.simulate(run)?.mean_sojourn);
    keep(
        &Queue::new(gaps, services)?
            .with_servers(2)?
            .simulate(run)?
            .measures(),
    );
    let day = Queue::from_periods([Period::new(5.0, 0.5)?], services)?;
    keep(&day.simulate(run)?.measures());
    let insurer = Insurer::new(1.0, LogNormal::new(0.0, 1.0)?, Premium::Loading(0.2))?;
    keep(&insurer.ruin_probability_by(5.0, 10.0, run)?);
    Ok(results)
}

#[test]
fn shares_of_every_crate_merge_to_the_bits_of_one_machine() -> Result<()> {
    let run = Run::samples(100_000).with_seed(3);
    let alone = job(&run)?;
    for count in [2, 3] {
        let shares = (0..count).map(|index| run.share(index, count, job));
        let merged = run.merge(shares.collect::<Result<Vec<_>>>()?, job)?;
        assert!(merged == alone, "{count} shares differ from one machine");
    }
    Ok(())
}
