//! Transients stay out of answers, and mass that the chains have missed is used or reported.
//! The study of trust runs such cases over many seeds.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};

use mcmc::density::{cauchy, gamma, normal};
use mcmc::*;

use crate::{assert_agrees, run};

type Density<'a> = &'a (dyn Fn(&[Lanes]) -> Lanes + Sync);

/// Normal steps of one size from one start. All cases share this type, so it is compiled once.
fn walk<'a>(
    ln_density: Density<'a>,
    step: f64,
    start: &[f64],
) -> Sampler<impl Kernel<Real = Lanes, State = Vec<Lanes>> + use<'a>> {
    let target = Target::new(vec![REAL; start.len()], ln_density).unwrap();
    Sampler::new(
        Metropolis::new(target, RandomWalk::normal(step).unwrap()),
        start.to_vec(),
    )
}

fn first(x: &[Lanes]) -> Lanes {
    x[0]
}

/// A standard normal in each coordinate, and a share of the mass in another about `far`.
fn mixture(x: &[Lanes], share: f64, far: f64) -> Lanes {
    let near = normal(0.0, 1.0).sum(x) + (1.0 - share).ln();
    near.max(normal(far, 1.0).sum(x) + share.ln())
}

fn not_converged(fit: Fit) -> Posterior {
    match fit {
        Fit::NotConverged(posterior) => posterior,
        Fit::Converged(posterior) => panic!("{posterior}"),
    }
}

#[test]
fn kept_draws_lose_their_transient_and_keep_their_number() -> Result<()> {
    let far: Density = &|x| normal(500.0, 1.0).at(x[0]);
    let draws = walk(far, 1.0, &[0.0]).sample(&run(128_000))?.draws;
    assert!(draws.summary().is_converged() && draws.draws_per_chain() == 2000);
    assert!((draws.parameter(0)?.sd().unwrap() - 1.0).abs() < 0.03);

    let fixed = walk(far, 1.0, &[0.0])
        .with_burn_in(1000)
        .sample(&run(128_000))?
        .draws;
    assert_eq!(fixed.doubt(), Verdict::Drifting);
    assert!(fixed.with_burn_in(600)?.summary().is_converged());
    Ok(())
}

#[test]
fn a_coordinate_that_is_not_observed_must_settle_too() -> Result<()> {
    let linked: Density = &|x| normal(1000.0, 100.0).at(x[1]) + normal(x[1] / 1000.0, 1.0).at(x[0]);
    let mean = |start| walk(linked, 1.0, &[0.0, start]).estimate(first, &run(1_000_000));
    assert!(!mean(0.0)?.is_trusted() && !mean(950.0)?.is_trusted());

    // This one arrives, and what came before is left out.
    let late: Density = &|x| normal(1000.0, 1.0).at(x[1]) + normal(x[1] / 1e4, 1.0).at(x[0]);
    assert_agrees(
        walk(late, 1.0, &[0.0; 2]).estimate(first, &run(2_000_000))?,
        0.1,
    );
    Ok(())
}

#[test]
fn a_sampler_says_where_the_mode_that_it_missed_is() -> Result<()> {
    let two: Density = &|x| mixture(x, 0.7, 12.0);
    let mut sampler = walk(two, 0.5, &[0.0; 2]);
    assert_eq!(
        sampler.estimate(first, &run(400_000))?.verdict,
        Verdict::UnseenMass
    );
    let Some(Unseen::Mode { place, share }) = sampler.unseen() else {
        panic!()
    };
    assert!((place[1] - 12.0).abs() < 0.01 && (share - 0.7).abs() < 0.03);
    assert!(
        !sampler
            .sample(&run(400_000))?
            .draws
            .summary()
            .is_converged()
    );
    assert_agrees(
        sampler.without_search().estimate(first, &run(400_000))?,
        0.0,
    );

    let negligible: Density = &|x| mixture(x, 1e-9, 12.0);
    assert_agrees(
        walk(negligible, 1.0, &[0.0]).estimate(first, &run(400_000))?,
        0.0,
    );
    let floor: Density = &|x| normal(0.0, 1.0).at(x[0]).max(-80.0);
    let mean = walk(floor, 1.0, &[0.0]).estimate(first, &run(400_000))?;
    assert_eq!(mean.verdict, Verdict::UnreachableMass);
    // NaN where only the search goes.
    let undefined: Density = &|x| (400.0 - x[0].square()).ln() * 200.0;
    assert_agrees(
        walk(undefined, 1.0, &[0.0]).estimate(first, &run(400_000))?,
        0.0,
    );
    Ok(())
}

#[test]
fn a_model_weighs_far_modes() -> Result<()> {
    for (dimension, share, far) in [
        (1, 0.9, 20.0),
        (1, 0.2, -5000.0),
        (6, 0.5, 50.0),
        (2, 1e-12, 20.0),
    ] {
        let mut model = Model::new(vector("x", dimension), |x| mixture(x, share, far))?;
        assert_agrees(model.sample()?.converged()?.mean("x[0]")?, share * far);
    }
    let mut split = Model::plain(scalar("x"), |x: f64| -0.5 * (x.abs() - 10.0).powi(2))?
        .with_starts([[-10.0], [10.0], [10.0]])?;
    assert_agrees(split.sample()?.converged()?.mean("x")?, 0.0);
    // The prior draws chains to a wide mode of no mass, between itself and the data.
    let parameters = (scalar("mu"), scalar("sigma").positive());
    let mut model = Model::new(parameters, |(mu, sigma)| {
        normal(0.0, 10.0).at(mu)
            + cauchy(0.0, 5.0).at(sigma)
            + 50.0 * normal(mu, sigma).sum([249.0, 251.0])
    })?;
    assert_agrees(model.sample()?.converged()?.mean("mu")?, 249.974);
    Ok(())
}

#[test]
fn a_funnel_whose_neck_is_never_entered_has_not_converged() -> Result<()> {
    let mut model = Model::new((scalar("tau").positive(), vector("x", 8)), |(tau, x)| {
        let mut sum = gamma(0.01, 0.01).at(tau) + normal(0.0, tau).sum(x);
        for (&x, y) in x.iter().zip([2.0, -2.0].repeat(4)) {
            sum += normal(x, 1.0).at(y);
        }
        sum
    })?;
    let posterior = not_converged(model.sample_within(&run(200_000))?);
    assert!(!posterior.mean("tau")?.is_trusted());
    assert!(
        posterior.to_string().contains("lies where tau is beyond"),
        "{posterior}"
    );
    Ok(())
}

#[test]
fn a_cauchy_tail_costs_the_mean_but_not_the_quantiles() -> Result<()> {
    let posterior = Model::new(scalar("x"), |x| cauchy(0.0, 1.0).at(x))?
        .sample()?
        .converged()?;
    assert!(!posterior.mean("x")?.is_trusted());
    assert!(posterior.summary.parameters()[0].median.abs() < 0.1);
    Ok(())
}

#[test]
fn an_improper_posterior_is_an_error_however_low_its_plateau() -> Result<()> {
    let mut model = Model::plain(scalar("tau").positive(), |tau: f64| {
        let variance = 1.0 + tau * tau;
        -tau.ln() - 4.0 * (variance.ln() + 100.0 / variance)
    })?;
    let message = model.sample().unwrap_err().to_string();
    assert!(message.starts_with("tau is unbounded"), "{message}");
    Ok(())
}

#[test]
fn a_bound_far_from_a_narrow_ridge_does_no_harm() -> Result<()> {
    let mut model = Model::new(
        (scalar("epoch").positive(), scalar("period")),
        |(epoch, period)| {
            let residual = |n: f64| normal(epoch + period * n, 2e-4).at(2_459_000.5 + 3.5 * n);
            (0..20).map(f64::from).map(residual).sum()
        },
    )?;
    let posterior = model.sample()?.converged()?;
    assert_agrees(posterior.mean("epoch")?, 2_459_000.5);
    assert_agrees(posterior.mean("period")?, 3.5);
    Ok(())
}

#[test]
fn the_log_density_is_kept_beside_the_draws() -> Result<()> {
    let posterior = Model::plain(scalar("x").positive(), |x: f64| -x)?
        .sample()?
        .converged()?;
    let draws = posterior.draws.with_burn_in(7)?.with_thinning(3)?;
    assert_eq!(draws.names(), ["x"]);
    for (&x, &ln_density) in draws.view().iter().zip(draws.ln_density().unwrap()) {
        assert!((ln_density - (x.ln() - x)).abs() < 1e-12);
    }
    Ok(())
}

#[test]
fn chains_refuse_to_go_on_after_a_panic() -> Result<()> {
    let calls = AtomicU64::new(0);
    let fragile: Density = &|x| {
        assert_ne!(
            calls.fetch_add(1, Ordering::Relaxed) % 10_000,
            500,
            "on purpose"
        );
        -x[0].square()
    };
    let mut sampler = walk(fragile, 1.0, &[0.0]);
    assert!(catch_unwind(AssertUnwindSafe(|| sampler.estimate(first, &run(6400)))).is_err());
    assert!(matches!(
        sampler.refine(first, &run(6400)),
        Err(Error::Panicked)
    ));
    assert!(matches!(sampler.sample(&run(6400)), Err(Error::Panicked)));

    calls.store(0, Ordering::Relaxed);
    let mut model = Model::new(vector("x", 1), fragile)?;
    assert!(catch_unwind(AssertUnwindSafe(|| model.sample())).is_err());
    assert!(matches!(model.sample(), Err(Error::Panicked)));
    Ok(())
}
