//! Rejection, adaptive rejection and numerical inversion.

use std::f64::consts::PI;

use mc_core::law::{AdaptiveRejection, Beta, Gamma, Inversion, Uniform};
use mc_core::{Error, Lanes, Rejection, Run, expectation, sample};
use rand::SeedableRng;
use rand::distr::Distribution;
use rand::rngs::StdRng;
use statrs::distribution::ContinuousCDF;

use crate::judge::{DRAWS, INFINITY, LINE, UNIT, assert_agrees, draws, fits, normal_cdf};

const POSITIVE: (f64, f64) = (0.0, INFINITY);

fn ln_beta(x: Lanes) -> Lanes {
    (56.0 * x * (1.0 - x).powi(6)).ln()
}

fn beta_cdf(x: f64) -> f64 {
    Beta::new(2.0, 7.0).unwrap().cdf(x)
}

fn ln_two_normals(x: f64, gap: f64) -> f64 {
    let (a, b) = (-x * x / 2.0, -(x - gap).powi(2) / 2.0);
    a.max(b) + (-(a - b).abs()).exp().ln_1p()
}

#[test]
fn an_envelope_that_just_touches_gives_the_law() {
    let peak = ln_beta(Lanes::splat(1.0 / 7.0))[0].exp();
    let sampler = Rejection::new(Uniform::standard(), peak, ln_beta).unwrap();
    let accepted = sampler.sample(&Run::samples(200_001)).unwrap();
    assert_eq!(accepted.draws.len(), 200_001);
    assert_agrees(accepted.acceptance, 0.315_203_296_467_764);
    assert!(fits(accepted.draws, beta_cdf));
}

#[test]
fn an_envelope_too_low_or_far_too_high_is_an_error() {
    let with_bound =
        |bound| Rejection::new(Uniform::standard(), bound, ln_beta)?.sample(&Run::samples(100));
    let Err(Error::EnvelopeTooLow { point, needed }) = with_bound(1.0) else {
        panic!("the bound of 1 passed");
    };
    assert!(needed > 1.0 && (ln_beta(Lanes::splat(point[0]))[0] - needed.ln()).abs() < 1e-12);
    assert!(matches!(with_bound(1e8), Err(Error::TooFewAccepted { .. })));
}

#[test]
fn rejection_keeps_the_coordinates_of_a_point_together() {
    let under_diagonal = |[x, y]: [Lanes; 2]| y.lt(x).select(0.0, -INFINITY);
    let sampler = Rejection::new([Uniform::standard(); 2], 1.0, under_diagonal).unwrap();
    let points = sampler.sample(&Run::samples(DRAWS)).unwrap().draws;
    assert!(fits(points.chunks(2).map(|p| p[1] / p[0]).collect(), |u| u));
}

#[track_caller]
fn assert_exact(
    domain: (f64, f64),
    start: f64,
    ln_density: fn(f64) -> f64,
    cdf: impl Fn(f64) -> f64,
) {
    let law = AdaptiveRejection::new(domain, &[start], ln_density).unwrap();
    let by_rand = (&law)
        .sample_iter(StdRng::seed_from_u64(1))
        .take(10_000)
        .collect();
    assert!(fits(draws(&law), &cdf) && fits(by_rand, cdf));
}

#[test]
fn adaptive_rejection_draws_any_log_concave_law_from_any_start() {
    assert_exact(LINE, 0.0, |x| -x * x / 2.0, normal_cdf);
    assert_exact(
        LINE,
        0.0,
        |x| -(x - 1e6).powi(2) / 2.0,
        |x| normal_cdf(x - 1e6),
    );
    assert_exact(
        LINE,
        5.0,
        |x| -(x * 1e9).powi(2) / 2.0,
        |x| normal_cdf(x * 1e9),
    );
    assert_exact(
        LINE,
        0.0,
        |x| -(x / 1e12).powi(2) / 2.0,
        |x| normal_cdf(x / 1e12),
    );
    assert_exact(POSITIVE, 3.0, |x| -x, |x| 1.0 - (-x).exp());
    assert_exact(
        LINE,
        3.0,
        |x| -x.abs(),
        |x| 0.5 - 0.5 * x.signum() * (-x.abs()).exp_m1(),
    );
    assert_exact(UNIT, 0.9, |x| x.ln() + 6.0 * (1.0 - x).ln(), beta_cdf);
    assert_exact(UNIT, 0.5, |_| 7.0, |x| x);
    assert_exact(
        LINE,
        0.5,
        |x| {
            if (0.0..1.0).contains(&x) {
                0.0
            } else {
                -INFINITY
            }
        },
        |x| x,
    );
    assert_exact(LINE, 0.0, |x| -x - (-x).exp(), |x| (-(-x).exp()).exp());
}

#[test]
fn a_huge_log_density_does_not_overflow() {
    let ln_gamma = |x: f64| 499.0 * x.ln() - x;
    let law = AdaptiveRejection::new(POSITIVE, &[1.0], ln_gamma).unwrap();
    let run = Run::samples(2_000_000);
    assert_agrees(expectation(&law, |x| x, &run).unwrap(), 500.0);
    for tail in expectation(&law, |x| [x.lt(463.797_18), x.gt(537.339_72)], &run).unwrap() {
        assert_agrees(tail, 0.05);
    }
    let inverted = Inversion::from_ln_density(POSITIVE, ln_gamma).unwrap();
    assert!((inverted.quantile(0.05) - 463.797_18).abs() < 1e-5);
}

#[test]
fn adaptive_rejection_refuses_what_is_not_log_concave() {
    let refuses = |starts: &[f64], ln_density: &dyn Fn(f64) -> f64| {
        matches!(
            AdaptiveRejection::new(LINE, starts, ln_density),
            Err(Error::NotLogConcave { .. })
        )
    };
    assert!(refuses(&[-1.0, 3.0, 7.0], &|x| ln_two_normals(x, 6.0)));
    assert!(refuses(&[0.0], &|x| ln_two_normals(x, 2.5)));
    assert!(refuses(&[0.0], &|x| ln_two_normals(x, 50.0)));
    assert!(refuses(&[0.0], &|x| -15.0 * (x * x / 29.0).ln_1p()));
    assert!(matches!(
        AdaptiveRejection::new(LINE, &[0.0], |x| x),
        Err(Error::NotALaw {
            point: Some(INFINITY),
            ..
        })
    ));
}

#[test]
fn a_spike_or_a_notch_is_an_error_and_never_a_nan_draw() {
    let bell = |x: f64, mean: f64, sd: f64| (-((x - mean) / sd).powi(2) / 2.0).exp() / sd;
    for (weight, mean, sd) in [(0.01, 1.3, 0.001), (1e-3, -0.4, 0.001), (-1e-3, 0.7, 0.01)] {
        let ln_density = |x| (0.99 * bell(x, 0.0, 1.0) + weight * bell(x, mean, sd)).ln();
        let law = AdaptiveRejection::new(LINE, &[0.0], ln_density);
        assert!(matches!(law, Err(Error::NotLogConcave { .. })), "{mean}");
    }

    // This one appears only after building, so that a try must meet it.
    let is_built = std::sync::OnceLock::new();
    let spiked = |x: f64| -x * x / 2.0 + f64::from(is_built.get().is_some() && x > 1.0);
    let law = AdaptiveRejection::new(LINE, &[0.0], spiked).unwrap();
    is_built.set(()).unwrap();
    assert!(sample(&law, &Run::samples(100_000)).is_err());
    let by_rand = || {
        (&law)
            .sample_iter(StdRng::seed_from_u64(1))
            .take(100_000)
            .sum::<f64>()
    };
    let message = std::panic::catch_unwind(by_rand).unwrap_err();
    assert!(
        message
            .downcast_ref::<String>()
            .unwrap()
            .contains("not concave")
    );
}

/// The error in probability, on a fine grid and far into both tails, beyond the rounding of x.
#[track_caller]
fn assert_inverts(law: mc_core::Result<Inversion>, cdf: impl Fn(f64) -> f64) {
    let (law, tails) = (law.unwrap(), (1..16).map(|power| 0.1f64.powi(power)));
    let grid = (0..=5000).map(|k| f64::from(k) / 5000.0);
    for u in tails.flat_map(|u| [u, 1.0 - u]).chain(grid) {
        let x = law.quantile(u);
        let slack = 4.0 * f64::EPSILON * x.abs();
        let is_near = cdf(x - slack) - 1e-10 <= u && u <= cdf(x + slack) + 1e-10;
        assert!(is_near, "the quantile at {u} is {x}, where F is {}", cdf(x));
    }
}

#[track_caller]
fn assert_inverts_both(
    domain: (f64, f64),
    ln_density: impl Fn(f64) -> f64,
    cdf: impl Fn(f64) -> f64,
) {
    assert_inverts(Inversion::from_ln_density(domain, ln_density), &cdf);
    assert_inverts(Inversion::from_cdf(domain, &cdf), &cdf);
}

#[test]
fn inversion_is_accurate_at_any_place_and_scale() {
    assert_inverts_both(UNIT, |x| x.ln() + 6.0 * (1.0 - x).ln(), beta_cdf);
    assert_inverts_both((2.0, 4.0), |_| -1e4, |x| x / 2.0 - 1.0);
    for (mean, sd) in [
        (0.0, 1.0),
        (1e4, 1.0),
        (-3.3, 1e-4),
        (0.0, 1e-100),
        (1e50, 1e49),
    ] {
        let z = |x: f64| (x - mean) / sd;
        assert_inverts_both(LINE, |x| -z(x).powi(2) / 2.0, |x| normal_cdf(z(x)));
    }
}

#[test]
fn inversion_is_accurate_for_heavy_tails_and_poles() {
    assert_inverts_both(LINE, |x| -(x * x).ln_1p(), |x| 0.5 + x.atan() / PI);
    assert_inverts_both((1.0, INFINITY), |x| -1.2 * x.ln(), |x| 1.0 - x.powf(-0.2));
    assert_inverts_both(UNIT, |x| -0.9 * x.ln(), |x| x.powf(0.1));
    let gamma = Gamma::new(0.5, 1.0).unwrap();
    let law = Inversion::from_ln_density(POSITIVE, |x| -0.5 * x.ln() - x).unwrap();
    assert!(fits(draws(&law), |x| gamma.cdf(x)));
    let arcsine = Inversion::from_ln_density(UNIT, |x| -0.5 * (x * (1.0 - x)).ln()).unwrap();
    let by_rand = arcsine
        .sample_iter(StdRng::seed_from_u64(1))
        .take(10_000)
        .collect();
    assert!(fits(by_rand, |x| x.sqrt().asin() * 2.0 / PI));
}

#[test]
fn inversion_is_accurate_for_modes_gaps_jumps_and_overflowing_formulas() {
    for gap in [6.0, 1000.0] {
        let cdf = |x| (normal_cdf(x) + normal_cdf(x - gap)) / 2.0;
        assert_inverts_both(LINE, |x| ln_two_normals(x, gap), cdf);
    }
    let steps =
        |x: f64| f64::from((0.1..0.3).contains(&x)) + 3.0 * f64::from((2.7..2.9).contains(&x));
    let cdf = |x: f64| ((x - 0.1).clamp(0.0, 0.2) + 3.0 * (x - 2.7).clamp(0.0, 0.2)) / 0.8;
    assert_inverts_both(LINE, |x| steps(x).ln(), cdf);
    let logistic = |x: f64| ((-x).exp() / (1.0 + (-x).exp()).powi(2)).ln();
    assert_inverts_both(LINE, logistic, |x| 1.0 / (1.0 + (-x).exp()));
    let waves =
        |x: f64| (x + (1.0 - (100.0 * x).cos()) / 100.0) / (1.0 + (1.0 - 100f64.cos()) / 100.0);
    assert_inverts_both(UNIT, |x| (100.0 * x).sin().ln_1p(), waves);
}

#[test]
fn a_jump_in_a_distribution_function_is_an_atom() {
    let cdf = |x: f64| if x < 0.0 { 0.0 } else { 1.0 - 0.3 * (-x).exp() };
    let run = Run::samples(DRAWS);
    for domain in [LINE, POSITIVE] {
        let law = Inversion::from_cdf(domain, cdf).unwrap();
        assert_agrees(expectation(&law, |x| x.equals(0.0), &run).unwrap(), 0.7);
    }
    let die = Inversion::from_cdf(LINE, |x| x.floor().clamp(0.0, 6.0) / 6.0).unwrap();
    assert_eq!([0.1, 0.4, 0.99].map(|u| die.quantile(u)), [1.0, 3.0, 6.0]);
}

#[test]
fn inversion_refuses_what_is_not_a_law() {
    let is_refused = |law| matches!(law, Err(Error::NotALaw { .. }));
    assert!(is_refused(Inversion::from_ln_density(LINE, |_| 0.0)));
    assert!(is_refused(Inversion::from_ln_density(UNIT, |x| -x.ln())));
    assert!(is_refused(Inversion::from_ln_density(
        (1.0, INFINITY),
        |x| -x.ln()
    )));
    assert!(is_refused(
        Inversion::from_ln_density(UNIT, |x| -0.9 * (1.0 - x).ln())
    ));
    assert!(is_refused(Inversion::from_ln_density(UNIT, |_| -INFINITY)));
    assert!(is_refused(Inversion::from_cdf(UNIT, |x| x + 0.2
        * (10.0 * x).sin()
        * (1.0 - x))));
    assert!(is_refused(
        Inversion::from_cdf(LINE, |x| 0.5 * normal_cdf(x))
    ));
    let holed = Inversion::from_ln_density(LINE, |x| -(x * x - 1.0).sqrt());
    assert!(matches!(holed, Err(Error::NotFinite { point, .. }) if point[0].abs() < 1.0));
}

#[test]
fn inversion_finds_a_far_bump_across_a_gap_where_the_density_underflows() {
    for distance in [1e4, -3.3e4, 77_777.0] {
        let bump = |x: f64| (-0.5 * x * x).exp();
        let law = Inversion::from_ln_density(LINE, |x| (bump(x) + bump(x - distance)).ln());
        let far = law
            .unwrap()
            .quantile(if distance > 0.0 { 0.75 } else { 0.25 });
        assert!((far - distance).abs() < 1e-6, "{far}");
    }
}
