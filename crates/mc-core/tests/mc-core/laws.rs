//! Each law's draws and density, against statrs or a closed form.

use approx::assert_relative_eq;
use mc_core::law::*;
use mc_core::{Error, Lanes, Run, Stream, expectation, formula, importance, sample, simulate};
use rand::SeedableRng;
use rand::distr::Distribution;
use rand::rngs::StdRng;
use statrs::distribution::{Continuous, ContinuousCDF};

use crate::judge::{DRAWS, INFINITY, assert_agrees, draws, fits, normal_cdf};

#[track_caller]
fn assert_matches_statrs(law: impl Density + Continuous<f64, f64> + ContinuousCDF<f64, f64>) {
    let (rows, mut stream) = (draws(&law), Stream::new(1, 0));
    for &x in &rows[..200] {
        let (ours, theirs) = (law.ln_density(x), law.ln_pdf(x));
        assert_relative_eq!(ours, theirs, epsilon = 1e-9, max_relative = 1e-9);
        assert_eq!(law.ln_density(Lanes::splat(x))[7], ours);
    }
    let outside = [law.min() - 1.0, law.max() + 1.0, -INFINITY, INFINITY];
    assert_eq!(outside.map(|x| law.ln_density(x)), [-INFINITY; 4]);
    let one_by_one = (0..DRAWS / 5).map(|_| law.draw(&mut stream)).collect();
    assert!(fits(rows, |x| law.cdf(x)) && fits(one_by_one, |x| law.cdf(x)));
}

#[test]
fn closed_forms_match_statrs() {
    for (a, b) in [(1.0, 2.0), (0.05, 30.0), (200.0, 0.1)] {
        assert_matches_statrs(Uniform::new(-a, b).unwrap());
        assert_matches_statrs(Normal::new(a, b).unwrap());
        assert_matches_statrs(Exp::new(a).unwrap());
        assert_matches_statrs(LogNormal::new(a, b).unwrap());
        assert_matches_statrs(Weibull::new(a.min(50.0), b).unwrap());
        assert_matches_statrs(Pareto::new(a, b).unwrap());
        for mode in [-a, 0.0, b] {
            assert_matches_statrs(Triangular::new(-a, b, mode).unwrap());
        }
    }
    assert_matches_statrs(Normal::new(0.0, 1e-200).unwrap());
    assert_matches_statrs(Exp::new(1e200).unwrap());
}

#[test]
fn gamma_and_beta_match_statrs() {
    for shape in [0.4, 0.999, 1.0, 2.5, 1e3] {
        assert_matches_statrs(Gamma::new(shape, 3.0).unwrap());
        assert_matches_statrs(Beta::new(shape, 0.7).unwrap());
        assert_matches_statrs(Beta::new(2.0, shape).unwrap());
    }
}

#[test]
fn extreme_shapes_reach_their_limits() {
    let huge = draws(&Gamma::new(1e18, 1.0).unwrap());
    assert!(fits(huge, |x| normal_cdf((x - 1e18) / 1e9)));
    let run = Run::samples(DRAWS);
    let tiny = Gamma::new(1e-3, 1.0).unwrap();
    let below = expectation(&tiny, |x| x.lt(1e-100), &run).unwrap();
    assert_agrees(below, 1e-100f64.powf(1e-3) / libm::tgamma(1.001));
    let coin = Beta::new(1e-9, 3e-9).unwrap();
    assert_agrees(expectation(&coin, |x| x, &run).unwrap(), 0.25);
    assert!(
        draws(&Beta::new(1e308, 1e308).unwrap())
            .iter()
            .all(|&x| x == 0.5)
    );
}

#[test]
fn the_test_of_fit_catches_a_wrong_law() {
    assert!(fits(draws(&Normal::standard()), normal_cdf));
    assert!(!fits(draws(&Normal::new(0.05, 1.0).unwrap()), normal_cdf));
}

/// Thresholds out to one draw in a million, each within five standard errors.
#[test]
fn normal_and_exponential_draws_are_right_in_their_far_tails() {
    let run = Run::samples(100_000_000);
    let normal = formula!(|stream: &mut Stream| {
        let z: Lanes = stream.normal();
        [z.gt(3.0), z.lt(-4.0), z.gt(4.75), z.lt(-4.75)]
    });
    for (tail, z) in simulate(normal, &run)
        .unwrap()
        .into_iter()
        .zip([3.0, 4.0, 4.75, 4.75])
    {
        assert_agrees(tail, normal_cdf(-z));
    }
    let exponential = formula!(|stream: &mut Stream| {
        let x: Lanes = stream.exponential();
        [x.gt(7.0), x.gt(10.0), x.gt(14.0), x.lt(1e-6)]
    });
    let exact = [(-7f64).exp(), (-10f64).exp(), (-14f64).exp(), 1e-6];
    for (tail, exact) in simulate(exponential, &run).unwrap().into_iter().zip(exact) {
        assert_agrees(tail, exact);
    }
}

#[test]
fn a_discrete_law_has_its_weights() {
    let law = Discrete::from_weights(&[1e300, 0.0, 3e300, 6e300]).unwrap();
    let each = |x: Lanes| [0.0, 1.0, 2.0, 3.0].map(|value| x.equals(value));
    let [a, b, c, d] = expectation(&law, each, &Run::samples(DRAWS)).unwrap();
    assert_eq!(b.value, 0.0);
    for (share, exact) in [(a, 0.1), (c, 0.3), (d, 0.6)] {
        assert_agrees(share, exact);
    }
}

#[test]
fn a_multivariate_normal_has_its_moments_and_density() {
    let law = MultivariateNormal::new([1.0, -1.0], &[[1.0, 1.0], [1.0, 4.0]]).unwrap();
    let products = |[x, y]: [Lanes; 2]| [x, y, x * x, x * y, y * y];
    let moments = expectation(&law, products, &Run::samples(DRAWS)).unwrap();
    for (moment, exact) in moments.into_iter().zip([1.0, -1.0, 2.0, 0.0, 5.0]) {
        assert_agrees(moment, exact);
    }
    let ln_density = law.joint_ln_kernel(&[2.0, 1.0]) + law.joint_ln_constant();
    let exact = -2.0 / 3.0 - (std::f64::consts::TAU * 3f64.sqrt()).ln();
    assert_relative_eq!(ln_density, exact, max_relative = 1e-14);
    let singular = MultivariateNormal::new([0.0; 2], &[[1.0, 2.0], [2.0, 1.0]]);
    assert_eq!(singular, Err(Error::NotPositiveDefinite));
}

#[test]
fn mixtures_of_few_and_many_have_their_law() {
    for count in [1, 3, 20] {
        let part = |k: i32| (Normal::new(f64::from(3 * k), 1.0).unwrap(), f64::from(k));
        let law = Mixture::new((0..=count).map(part)).unwrap();
        let mixed = |of: &dyn Fn(Normal) -> f64| {
            let terms = (0..=count).map(part).map(|(law, weight)| weight * of(law));
            terms.sum::<f64>() / f64::from(count * (count + 1) / 2)
        };
        let cdf = |x| mixed(&|law| law.cdf(x));
        let by_rand = (&law)
            .sample_iter(StdRng::seed_from_u64(1))
            .take(10_000)
            .collect();
        assert!(fits(draws(&law), cdf) && fits(by_rand, cdf));
        assert_relative_eq!(
            law.ln_density(4.0),
            mixed(&|law| law.pdf(4.0)).ln(),
            epsilon = 1e-14
        );
        assert!(law.ln_density(-100.0).is_finite() && law.ln_density(INFINITY) == -INFINITY);
    }
}

#[test]
fn unlike_components_mix_and_serve_as_a_proposal() {
    let near = Either::Left(Uniform::new(-1.0, 1.0).unwrap());
    let wide = Either::Right(Normal::new(0.0, 3.0).unwrap());
    let proposal = Mixture::new([(near, 1.0), (wide, 2.0)]).unwrap();
    let variance = importance(
        &Normal::standard(),
        &proposal,
        |x| x * x,
        &Run::samples(DRAWS),
    );
    assert_agrees(variance.unwrap(), 1.0);
}

/// Applies `statistic` to draws from a stream and from `rand`, which should make it uniform.
#[track_caller]
fn assert_uniform<L, const D: usize>(law: &L, statistic: impl Fn([f64; D]) -> f64)
where
    L: JointLaw + Distribution<[f64; D]>,
{
    let rows = draws(law)
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(&statistic)
        .collect();
    let by_rand = law.sample_iter(StdRng::seed_from_u64(1)).take(10_000);
    assert!(fits(rows, |u| u) && fits(by_rand.map(statistic).collect(), |u| u));
}

#[test]
fn shapes_are_filled_evenly() {
    let sphere = Sphere::new([1.0, 2.0, 3.0], 2.0).unwrap();
    assert_uniform(&sphere, |[_, _, z]| (z - 1.0) / 4.0);
    let ball = Ball::new([0.0; 10], 3.0).unwrap();
    assert_uniform(&ball, |x: [f64; 10]| {
        (x.iter().map(|x| x * x / 9.0).sum::<f64>()).powi(5)
    });
    assert_uniform(&Ball::new([0.5], 0.5).unwrap(), |[x]| x);
    let triangle = Simplex::new(&[[1.0, 0.0], [3.0, 0.0], [1.0, 5.0]]).unwrap();
    assert_uniform(&triangle, |[x, y]| ((x - 1.0) / 2.0 + y / 5.0).powi(2));

    let shares = draws(&Simplex::of_probabilities(11).unwrap());
    assert!(
        shares
            .chunks(11)
            .all(|p| (p.iter().sum::<f64>() - 1.0).abs() < 1e-15)
    );
    assert!(fits(shares.into_iter().step_by(11).collect(), |p| 1.0
        - (1.0 - p).powi(10)));
    let volume = std::f64::consts::PI.powi(5) / 120.0 * 3f64.powi(10);
    assert_relative_eq!(ball.joint_ln_constant(), -volume.ln(), max_relative = 1e-14);
}

#[test]
fn a_draw_that_is_not_finite_is_an_error_even_inside_an_event() {
    let (law, run) = (
        InverseTransform::new(|u| (u - 0.5).sqrt()),
        Run::samples(100),
    );
    assert!(matches!(
        expectation(&law, |x| x.gt(0.1), &run),
        Err(Error::NotFinite { .. })
    ));
    assert!(matches!(sample(&law, &run), Err(Error::NotFinite { .. })));
    assert!(sample(&Normal::new(0.0, INFINITY).unwrap(), &run).is_err());
}
