//! Awkward numbers and sizes give an error or an answer without NaN, and never a panic or a hang.

use mc_core::law::*;
use mc_core::{
    Controlled, Estimate, Importance, Lanes, Rejection, Result, Run, Share, expectation,
    importance, integrate_by, sample, sobol_points,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::genz::METHODS;
use crate::judge::{INFINITY, UNIT};

fn awkward() -> impl Strategy<Value = f64> {
    let sizes = [
        0.0,
        5e-324,
        1e-300,
        1e-17,
        0.5,
        1.0,
        1.0,
        3.0,
        1e17,
        1e300,
        f64::MAX,
        INFINITY,
        f64::NAN,
    ];
    (select(sizes.to_vec()), select(vec![1.0, 1.0, 1.0, -1.0])).prop_map(|(size, sign)| size * sign)
}

fn budget() -> impl Strategy<Value = Run<'static>> {
    (select(vec![0, 1, 2, 33, 300, 3000]), awkward(), 0..4).prop_map(|(cap, target, kind)| {
        match kind {
            0 => Run::to_relative_error(target).with_cap(cap),
            1 => Run::to_absolute_error(target).with_cap(cap),
            _ => Run::samples(cap),
        }
    })
}

#[track_caller]
fn assert_sane(estimate: Result<Estimate>) {
    let Ok(e) = estimate else { return };
    let numbers = [
        e.value,
        e.std_error,
        e.interval.0,
        e.interval.1,
        e.effective_samples,
    ];
    assert!(
        !numbers.iter().any(|x| x.is_nan()) && !e.to_string().is_empty(),
        "{e:?}"
    );
}

#[track_caller]
fn assert_draws<E>(law: Result<impl JointLaw, E>, run: &Run) {
    let Ok(law) = law else { return };
    assert!(sample(&law, run).into_iter().flatten().all(f64::is_finite));
}

#[track_caller]
fn assert_averages<E>(law: Result<impl Density, E>, run: &Run) {
    let Ok(law) = law else { return };
    assert_sane(expectation(&law, |x| x, run));
    assert_sane(importance(&law, &Normal::standard(), |x| x, run));
    assert_draws(Result::<_>::Ok(law), run);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn named_laws(a in awkward(), b in awkward(), c in awkward(), run in budget()) {
        assert_averages(Uniform::new(a, b), &run);
        assert_averages(Normal::new(a, b), &run);
        assert_averages(Exp::new(a), &run);
        assert_averages(LogNormal::new(a, b), &run);
        assert_averages(Weibull::new(a, b), &run);
        assert_averages(Pareto::new(a, b), &run);
        assert_averages(Gamma::new(a, b), &run);
        assert_averages(Beta::new(a, b), &run);
        assert_averages(Triangular::new(a, b, c), &run);
        assert_draws(Dirac::new(a), &run);
    }

    #[test]
    fn composed_laws(numbers in vec(awkward(), 0..4), a in awkward(), run in budget()) {
        assert_draws(Discrete::from_weights(&numbers), &run);
        assert_averages(Mixture::new(numbers.iter().map(|&weight| (Normal::standard(), weight))), &run);
        assert_draws(Ball::new(numbers.clone(), a), &run);
        assert_draws(Sphere::new(numbers.clone(), a), &run);
        assert_draws(Simplex::new(&numbers), &run);
        assert_draws(Simplex::new(&[numbers.clone(), vec![a]]), &run);
        assert_draws(Simplex::of_probabilities(a as usize), &run);
        assert_draws(MultivariateNormal::new(numbers.clone(), &vec![numbers.clone(); numbers.len()]), &run);
        assert_draws(MultivariateNormal::new(0.0, &[[a]]), &run);
    }

    #[test]
    fn laws_of_any_function(low in awkward(), high in awkward(), a in awkward(), b in awkward()) {
        let (domain, run) = ((-low, high), Run::samples(100));
        assert_draws(AdaptiveRejection::new(domain, &[a], |x| -b * (x - a).abs()), &run);
        assert_draws(AdaptiveRejection::new(domain, &[0.25], |x| a - b * x * x), &run);
        assert_draws(Inversion::from_ln_density(domain, |x| -b * (x - a).abs()), &run);
        assert_draws(Inversion::from_cdf(domain, |x| (b * (x - a)).clamp(0.0, 1.0)), &run);
        if let Ok(law) = Inversion::from_cdf(UNIT, |x| x) {
            prop_assert_eq!(law.quantile(a).is_nan(), !(0.0..=1.0).contains(&a));
        }
    }

    #[test]
    fn integrals(sides in vec((awkward(), awkward()), 0..3), a in awkward(), b in awkward(), run in budget()) {
        let sides: Vec<_> = sides.into_iter().map(|(low, high)| (-low, high)).collect();
        for method in METHODS {
            let integrand = |point: &[Lanes]| a * point.iter().copied().sum::<Lanes>().cos();
            assert_sane(integrate_by(method, sides.clone(), integrand, &run));
            assert_sane(integrate_by(method, UNIT, |x| x.lt(0.1).select(a, b), &run));
            assert_sane(integrate_by(method, UNIT, |x| Controlled(a * x, [b * (x - 0.5)]), &run));
        }
    }

    #[test]
    fn weights(a in awkward(), b in awkward(), run in budget()) {
        let sampler = Importance::new(Uniform::standard(), |x: Lanes| a * x);
        for outcome in [sampler.mean(|x| b * x, &run), sampler.integral(|x| b * x, &run)] {
            assert_sane(outcome.clone().map(|outcome| outcome.estimates));
            assert_sane(outcome.map(|outcome| outcome.ln_constant));
        }
    }

    #[test]
    fn sizes(a in awkward(), b in awkward(), bytes in vec(any::<u8>(), 0..40)) {
        prop_assert!(sobol_points(a as usize, b as u64, 0).into_iter().flatten().all(|x| 0.0 < x && x < 1.0));
        assert_sane(Ok(Estimate::from_hits(a as u64, b as u64)));
        prop_assert!(Share::from_bytes(&bytes).is_err());
        let job = |run: &Run| integrate_by(METHODS[0], UNIT, |x| x, run);
        let share = Run::samples(100).share(a as u64, b as u64, job);
        assert_sane(Run::samples(100).merge(share, job));
        let sampler = Rejection::new(Uniform::standard(), a, |x: Lanes| x * b + a.ln());
        if let Ok(sampler) = sampler && b > -1e17 {
            assert_sane(sampler.sample(&Run::samples(10)).map(|accepted| accepted.acceptance));
        }
    }
}
