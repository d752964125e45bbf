//! The default sampler, with default settings, on posteriors whose means are known.

use mcmc::density::{cauchy, normal};
use mcmc::*;

use crate::{assert_agrees, run};

// Rubin's eight schools. The exact means are by quadrature.
const EFFECTS: [f64; 8] = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
const ERRORS: [f64; 8] = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];

fn eight_schools(is_centred: bool) -> Result<Fit> {
    let parameters = (scalar("mu"), scalar("tau").positive(), vector("school", 8));
    Model::new(
        parameters,
        formula!(|(mu, tau, schools)| {
            let mut sum = normal(0.0, 5.0).at(mu) + cauchy(0.0, 5.0).at(tau);
            sum += if is_centred {
                normal(mu, tau).sum(schools)
            } else {
                normal(0.0, 1.0).sum(schools)
            };
            for (k, &school) in schools.iter().enumerate() {
                let theta = if is_centred {
                    school
                } else {
                    mu + tau * school
                };
                sum -= 0.5 * ((theta - EFFECTS[k]) / ERRORS[k]).square();
            }
            sum
        }),
    )?
    .sample_within(&run(600_000))
}

#[test]
fn eight_schools_is_right_or_reported() -> Result<()> {
    for is_centred in [false, true] {
        match eight_schools(is_centred)? {
            Fit::Converged(posterior) => {
                assert_agrees(posterior.mean("mu")?, 4.396_820_71);
                assert_agrees(posterior.mean("tau")?, 3.597_705_48);
            }
            Fit::NotConverged(posterior) => assert!(is_centred, "{posterior}"),
        }
    }
    Ok(())
}

#[test]
fn twenty_scales_and_a_tight_pair() -> Result<()> {
    let scales: [f64; 20] = std::array::from_fn(|k| 10f64.powf(12.0 * k as f64 / 19.0 - 6.0));
    for (first, second) in [(0, 1), (0, 19), (18, 19)] {
        let mut model = Model::new(
            vector("x", 20),
            formula!(|x| {
                let z = |k: usize| x[k] / scales[k] - 3.0;
                let mut squares = (z(second) - 0.999 * z(first)).square() / (1.0 - 0.999 * 0.999);
                for k in (0..20).filter(|&k| k != second) {
                    squares += z(k).square();
                }
                -0.5 * squares
            }),
        )?;
        let posterior = model.sample()?.converged()?;
        for (row, scale) in posterior.summary.parameters().iter().zip(scales) {
            assert_agrees(row.estimate(), 3.0 * scale);
            // Five standard errors of a deviation, at an ESS of 4000.
            assert!((row.sd.unwrap() / scale - 1.0).abs() < 0.056, "{posterior}");
        }
        let gap = |x: &[f64]| (x[first] / scales[first] - x[second] / scales[second]).powi(2);
        assert_agrees(
            posterior.draws.derive("gap", gap)?.summary().parameters()[0].estimate(),
            0.002,
        );
    }
    Ok(())
}

#[test]
fn every_kind_of_bound_has_its_jacobian() -> Result<()> {
    let parameters = (
        scalar("p").between(0.0, 1.0),
        scalar("above").between(5.0, f64::INFINITY),
        scalar("below").between(f64::NEG_INFINITY, -1.0),
    );
    let mut model = Model::plain(parameters, |(p, above, below): (f64, f64, f64)| {
        p.ln() + 6.0 * (1.0 - p).ln() - above + below
    })?;
    let posterior = model.sample()?.converged()?;
    for (name, exact) in [("p", 2.0 / 9.0), ("above", 6.0), ("below", -2.0)] {
        assert_agrees(posterior.mean(name)?, exact);
    }
    Ok(())
}

#[test]
fn starts_are_found_away_from_the_origin() -> Result<()> {
    let mut model = Model::new(scalar("x"), |x| {
        x.gt(1000.0).select(1000.0 - x, f64::NEG_INFINITY)
    })?;
    assert_agrees(model.sample()?.converged()?.mean("x")?, 1001.0);
    let nowhere = Model::new(scalar("x"), |_| Lanes::splat(f64::NEG_INFINITY))?.sample();
    assert!(matches!(nowhere, Err(Error::NoStart)));
    Ok(())
}

#[test]
fn trouble_is_reported() -> Result<()> {
    let short = Model::new(scalar("x"), |x| -x * x)?.sample_within(&run(640))?;
    assert!(
        short
            .converged()
            .unwrap_err()
            .to_string()
            .contains("warm-up")
    );

    let flat = Model::new((scalar("x"), scalar("free")), |(x, _)| -x * x)?.sample();
    assert_eq!(
        flat.unwrap_err().to_string(),
        "free is unbounded: the target seems to have infinite mass"
    );

    let unguarded = Model::new(scalar("sigma"), |sigma| sigma.ln() - sigma)?.sample();
    assert!(
        unguarded
            .unwrap_err()
            .to_string()
            .starts_with("the log density is NaN at sigma = -")
    );
    Ok(())
}

/// One model type serves all these cases, which keeps the tests quick to build.
fn fit_one(range: (f64, f64), ln_density: fn(f64) -> f64) -> Result<Estimate> {
    Model::plain(scalar("x").between(range.0, range.1), ln_density)?
        .sample()?
        .converged()?
        .mean("x")
}

#[test]
fn mass_that_rounds_onto_a_bound_is_refused() -> Result<()> {
    let at_bound = |result: Result<Estimate>| match result {
        Err(Error::Interrupted { cause, .. }) => matches!(*cause, Error::AtBound { .. }),
        _ => false,
    };
    assert!(at_bound(fit_one((0.0, 1.0), |x| -0.95 * (1.0 - x).ln())));
    assert!(at_bound(fit_one(POSITIVE, |x| -0.99 * x.ln() - x)));
    assert_agrees(fit_one((0.0, 1.0), |x| -0.5 * (1.0 - x).ln())?, 2.0 / 3.0);
    Ok(())
}

#[test]
fn a_mean_under_a_heavy_tail_is_not_trusted() -> Result<()> {
    let is_heavy = |mean: Estimate| matches!(mean.verdict, Verdict::HeavyTail { .. });
    assert!(is_heavy(fit_one((1.0, f64::INFINITY), |x| -2.2 * x.ln())?));
    assert_agrees(fit_one((1.0, f64::INFINITY), |x| -6.0 * x.ln())?, 1.25);

    let pareto = Target::plain((1.0, f64::INFINITY), |x| -2.2 * x.ln())?;
    let mut sampler = Sampler::new(
        Metropolis::unconstrained(pareto, RandomWalk::normal(3.0)?),
        2.0,
    );
    assert!(is_heavy(sampler.estimate(|&x| x, &run(200_000))?));
    Ok(())
}

#[test]
fn warm_up_waits_for_the_last_chain_to_arrive() -> Result<()> {
    for seed in 0..40 {
        for (mean, sd) in [(1000.0, 1.0), (2e13, 1e10)] {
            let mut model = Model::new(scalar("x"), |x| normal(mean, sd).at(x))?;
            let fit = model.sample_within(&Run::samples(4_000_000).with_seed(seed))?;
            let found = fit.converged()?.draws.parameter("x")?.sd().unwrap();
            assert!((found / sd - 1.0).abs() < 0.05, "seed {seed}: {found}");
        }
    }
    Ok(())
}

#[test]
fn bounds_so_far_off_that_rounding_shows_are_an_error() {
    let sample = |low, high| {
        let x = scalar("x").between(low, high);
        Model::new(x, |x| normal(0.3, 0.1).at(x))?.sample()
    };
    for (low, high) in [(-1e15, 1e15), (-1e16, 1e16), (-1e14, f64::INFINITY)] {
        let message = sample(low, high).unwrap_err().to_string();
        assert!(message.contains("x varies too little"), "{message}");
    }
    let posterior = sample(-1e10, 1e10).unwrap().converged().unwrap();
    assert!(posterior.mean("x").unwrap().agrees_with(0.3));
}
