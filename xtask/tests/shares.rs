//! Every crate's simulations can be split over machines. This is the one place that has them all.

use markov::Chain;
use mc_core::law::{Exp, Gamma, LogNormal};
use mc_core::numerics::normal_tail;
use mc_core::{Lanes, Method, Run, Share, formula, importance, integrate_by};
use mcmc::density::normal;
use mcmc::{Metropolis, Model, REAL, RandomWalk, Sampler, Target, vector};
use stochproc::{Insurer, Period, Premium, Queue, Tandem};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The results of one simulation of each kind, printed to the last bit.
fn job(run: &Run) -> Result<Vec<String>> {
    let mut results = Vec::new();
    let mut keep = |result: &dyn std::fmt::Debug| results.push(format!("{result:?}"));

    let (target, proposal) = (Gamma::new(3.5, 1.0)?, Exp::new(0.25)?);
    keep(&importance(&target, &proposal, |x| x, run)?);
    keep(&integrate_by(
        Method::Vegas,
        (0.0, f64::INFINITY),
        |x| (-x).exp(),
        run,
    )?);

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

/// Version 0.2.0 wrote them, for `job` with 3200 samples and seed 3.
fn stored() -> Result<[Share; 2]> {
    let files: [&[u8]; 2] = [
        include_bytes!("stored/format-1-0.share"),
        include_bytes!("stored/format-1-1.share"),
    ];
    let shares = [Share::from_bytes(files[0])?, Share::from_bytes(files[1])?];
    assert!(shares[0].to_bytes() == files[0]);
    Ok(shares)
}

/// The first value in each result, to twelve digits.
fn values(results: &[String]) -> Vec<String> {
    let value = |result: &String| {
        let (_, rest) = result.split_once("value: ")?;
        Some(format!(
            "{:.11e}",
            rest.split(',').next()?.parse::<f64>().ok()?
        ))
    };
    results.iter().filter_map(value).collect()
}

#[test]
fn shares_of_format_1_merge_with_each_other_and_with_new_ones() -> Result<()> {
    let run = Run::samples(3200).with_seed(3);
    let (alone, [first, second]) = (values(&job(&run)?), stored()?);
    assert_eq!(alone.len(), 9);
    for second in [second, run.share(1, 2, job)?] {
        assert_eq!(values(&run.merge([first.clone(), second], job)?), alone);
    }
    Ok(())
}

#[test]
fn shares_of_format_1_from_another_seed_budget_or_job_are_refused() -> Result<()> {
    let is_foreign =
        |merged: Result<Vec<String>>| merged.is_err_and(|e| e.to_string().contains("another job"));
    for run in [
        Run::samples(3200),
        Run::samples(3199).with_seed(3),
        Run::samples(6400).with_seed(3),
    ] {
        assert!(is_foreign(run.merge(stored()?, job)));
    }
    let nearly = |run: &Run| {
        importance(&Gamma::new(3.500_01, 1.0)?, &Exp::new(0.25)?, |x| x, run)?;
        Err("the first simulation was taken for the stored one".into())
    };
    assert!(is_foreign(
        Run::samples(3200).with_seed(3).merge(stored()?, nearly)
    ));
    Ok(())
}

/// The figures that pass through an FFT, a matrix product or a special function.
fn solved_figures() -> Result<String> {
    let insurer = Insurer::new(1.0, LogNormal::new(0.0, 1.0)?, Premium::Loading(0.2))?;
    let ruin = insurer.ruin_probability(30.0, &Run::samples(1000))?;
    let claims = insurer.claims().total(10.0)?.expected_shortfall(0.99)?;

    let mut model = Model::new(vector("x", 7), |x: &[Lanes]| {
        let steps = x.windows(2).map(|pair| normal(pair[0], 1.0).at(pair[1]));
        normal(0.0, 1.0).at(x[0]) + steps.sum::<Lanes>()
    })?;
    let posterior = model.sample()?.converged()?;
    let first = posterior.draws.parameter(0)?;
    let fit = diag::ks_one_sample(&first.to_vec()[..300], |x| normal_tail(-x))?;
    let diagnostics = (&posterior.summary, first.autocorrelation(50)?, fit);

    let gap =
        Chain::from_rows([[0.7, 0.3, 0.0], [0.1, 0.2, 0.7], [0.4, 0.0, 0.6]])?.spectral_gap()?;
    Ok(format!("{ruin:?} {claims:?} {diagnostics:?} {gap:?}"))
}

/// glibc picks its sine, exponential and logarithm by CPU. So this test runs itself again, as if on
/// a CPU without fused multiply-add.
#[test]
fn no_bit_comes_from_the_platform() -> Result<()> {
    const WITHOUT_FMA: &str = "glibc.cpu.hwcaps=-AVX2,-FMA,-FMA4";
    let mut figures = job(&Run::samples(20_000))?;
    figures.push(solved_figures()?);
    if std::env::var("GLIBC_TUNABLES").as_deref() == Ok(WITHOUT_FMA) {
        println!("{}", figures.join("\n"));
        return Ok(());
    }
    let child = std::process::Command::new(std::env::current_exe()?)
        .args(["no_bit_comes_from_the_platform", "--nocapture"])
        .env("GLIBC_TUNABLES", WITHOUT_FMA)
        .output()?;
    let printed = String::from_utf8(child.stdout)?;
    for figure in figures {
        assert!(printed.contains(&figure), "this changed: {figure:.300}");
    }
    Ok(())
}
