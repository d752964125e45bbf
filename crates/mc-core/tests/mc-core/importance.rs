//! Importance sampling.

use std::f64::consts::TAU;

use approx::assert_relative_eq;
use mc_core::law::{Exp, Normal, Uniform};
use mc_core::{Error, Importance, Lanes, Run, Stop, Verdict, formula, importance};

use crate::judge::{INFINITY, assert_agrees, is_honest, normal_cdf};

#[test]
fn far_tails_keep_their_relative_accuracy() {
    for z in [6.0, 30.0] {
        let (target, proposal) = (Normal::standard(), Normal::new(z, 1.0).unwrap());
        let tail = importance(
            &target,
            &proposal,
            |x| x.gt(z),
            &Run::to_relative_error(0.01),
        )
        .unwrap();
        assert_agrees(tail, normal_cdf(-z));
        assert_eq!(tail.stop, Stop::TargetReached);
    }
}

#[test]
fn self_normalised_intervals_cover_at_any_offset() {
    for (ln_height, offset) in [(0.0, 0.0), (-1e6, 1e9)] {
        let ln_target = formula!(|x: Lanes| ln_height - (x - 1.0).square() / 2.0);
        let sampler = Importance::new(Normal::new(0.0, 2.0).unwrap(), ln_target);
        let at = |seed| {
            sampler
                .mean(|x| x + offset, &Run::samples(2000).with_seed(seed))
                .unwrap()
        };
        assert!(is_honest(1.0 + offset, |seed| at(seed).estimates));
        assert!(is_honest(ln_height + TAU.ln() / 2.0, |seed| at(seed).ln_constant));
    }
}

#[test]
fn the_weights_have_their_known_effective_number() {
    let sampler = Importance::new(Normal::new(0.0, 2.0).unwrap(), |x: Lanes| -x * x / 2.0);
    let outcome = sampler
        .integral(|x| [x * x, x], &Run::samples(1_000_000))
        .unwrap();
    assert_agrees(outcome.estimates[0], TAU.sqrt());
    assert_relative_eq!(
        outcome.effective_samples,
        1e6 * 7f64.sqrt() / 4.0,
        max_relative = 0.005
    );
    assert!(outcome.pareto_k.unwrap() < 0.0);
}

#[test]
fn a_posterior_far_narrower_than_its_proposal_is_still_found() {
    let ln_target = formula!(|x: Lanes| -((x - 0.3) * 2e4).square() / 2.0);
    let sampler = Importance::new(Uniform::standard(), ln_target);
    let posterior = sampler.mean(|x| x, &Run::samples(8_000_000)).unwrap();
    assert_agrees(posterior.estimates, 0.3);
    assert_agrees(posterior.ln_constant, (TAU.sqrt() / 2e4).ln());
    assert!(
        !sampler
            .mean(|x| x, &Run::samples(1000))
            .unwrap()
            .estimates
            .is_trusted()
    );
}

#[test]
fn a_proposal_with_too_light_a_tail_is_not_trusted() {
    let sampler = Importance::new(Exp::new(8.0).unwrap(), |x: Lanes| -x);
    let outcome = sampler.mean(|x| x.lt(0.1), &Run::samples(200_000)).unwrap();
    assert!(outcome.pareto_k.unwrap() > 0.5 && !outcome.estimates.is_trusted());
    assert!(!outcome.ln_constant.is_trusted());
}

#[test]
fn a_constant_shows_no_variation_and_equal_weights_are_no_fault() {
    let run = Run::samples(10_000);
    let uneven = Importance::new(Uniform::standard(), |x| x);
    let three = uneven.mean(|_| Lanes::splat(3.0), &run).unwrap().estimates;
    assert_eq!((three.value, three.verdict), (3.0, Verdict::NoVariation));
    let even = Importance::new(Uniform::standard(), |_| Lanes::splat(1.0));
    assert_agrees(even.mean(|x| x, &run).unwrap().estimates, 0.5);
}

#[test]
fn weights_that_are_all_zero_or_not_finite_are_errors() {
    let with = |ln_weight: f64, elsewhere: f64| {
        let ln_target = |x: Lanes| x.lt(0.01).select(ln_weight, elsewhere);
        Importance::new(Uniform::standard(), ln_target).mean(|x| x, &Run::samples(10_000))
    };
    assert_eq!(
        with(-INFINITY, -INFINITY),
        Err(Error::NoWeight { samples: 10_000 })
    );
    for fault in [f64::NAN, INFINITY] {
        assert!(matches!(with(fault, 0.0), Err(Error::NotFinite { point, .. }) if point[0] < 0.01));
    }
}
