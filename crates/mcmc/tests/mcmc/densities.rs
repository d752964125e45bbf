//! The lane-wide log densities against statrs.

use approx::assert_relative_eq;
use mcmc::Lanes;
use mcmc::density::*;
use statrs::distribution::{self as reference, Continuous, Discrete};
use statrs::function::factorial::{ln_binomial, ln_factorial};

#[track_caller]
fn compare(ours: Term<impl Fn(Lanes) -> Lanes>, theirs: impl Fn(f64) -> f64, points: &[f64]) {
    for &x in points {
        assert_relative_eq!(
            ours.at(x)[7],
            theirs(x),
            epsilon = 1e-12,
            max_relative = 1e-12
        );
    }
    let sum: f64 = points[1..].iter().map(|&x| theirs(x)).sum();
    assert_relative_eq!(ours.sum(&points[1..])[7], sum, max_relative = 1e-12);
}

#[test]
fn continuous_densities() {
    macro_rules! compare {
        ($($ours:expr => $theirs:expr,)+) => {$(
            compare($ours, |x| $theirs.unwrap().ln_pdf(x), &[-1.5, 0.01, 0.4, 0.93, 3.0]);
        )+};
    }
    let (a, b) = (Lanes::splat(2.5), 0.7);
    compare! {
        normal(a, b) => reference::Normal::new(2.5, b),
        lognormal(b, a) => reference::LogNormal::new(b, 2.5),
        student_t(a, 1.0, b) => reference::StudentsT::new(1.0, b, 2.5),
        cauchy(b, a) => reference::Cauchy::new(b, 2.5),
        laplace(a, b) => reference::Laplace::new(2.5, b),
        exponential(a) => reference::Exp::new(2.5),
        gamma(a, b) => reference::Gamma::new(2.5, b),
        inverse_gamma(a, b) => reference::InverseGamma::new(2.5, b),
        beta(a, b) => reference::Beta::new(2.5, b),
        weibull(a, b) => reference::Weibull::new(2.5, b),
    }
}

#[test]
fn counts_leave_out_their_factorials() {
    let counts = [0.0, 1.0, 4.0, 9.0];
    let of_nine = |p| {
        move |k: f64| {
            reference::Binomial::new(p, 9).unwrap().ln_pmf(k as u64) - ln_binomial(9, k as u64)
        }
    };
    compare(binomial(9.0, 0.3), of_nine(0.3), &counts);
    compare(
        binomial_logit(9.0, (0.3f64 / 0.7).ln()),
        of_nine(0.3),
        &counts,
    );
    let of_mean_two =
        |k: f64| reference::Poisson::new(2.0).unwrap().ln_pmf(k as u64) + ln_factorial(k as u64);
    compare(poisson(2.0), of_mean_two, &counts);
    compare(poisson_log(2f64.ln()), of_mean_two, &counts);
    let spread = |k: f64| {
        reference::NegativeBinomial::new(3.0, 0.6)
            .unwrap()
            .ln_pmf(k as u64)
            + ln_factorial(k as u64)
    };
    compare(negative_binomial(2.0, 3.0), spread, &counts);
}

#[test]
fn extreme_and_invalid_parameters() {
    assert_eq!(bernoulli_logit(1000.0).at(0.0)[0], -1000.0);
    assert_eq!(bernoulli_logit(-1000.0).at(0.0)[0], 0.0);
    assert_eq!(binomial(3.0, 1.0).at(3.0)[0], 0.0);
    assert_eq!(poisson(0.0).at(0.0)[0], 0.0);
    for overflowed in [0.0, f64::INFINITY] {
        let values = [
            normal(0.0, overflowed).at(1.0),
            student_t(3.0, 0.0, overflowed).at(1.0),
            exponential(overflowed).at(1.0),
            gamma(2.0, overflowed).at(1.0),
            weibull(2.0, overflowed).at(9.0),
            poisson(overflowed).sum([3_u32]),
            negative_binomial(overflowed, 2.0).at(3.0),
            binomial_logit(2.0, overflowed.ln()).at(1.0),
        ];
        assert!(
            values.iter().all(|value| value[0] < -600.0),
            "{:?}",
            values.map(|value| value[0])
        );
    }
    assert!(normal(0.0, -1.0).at(0.0)[0].is_nan() && poisson(-1.0).at(0.0)[0].is_nan());
}
