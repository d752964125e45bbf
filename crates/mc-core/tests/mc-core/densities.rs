//! Every log density against high-precision values, on each kind of number.

use mc_core::law::density::*;
use mc_core::law::ln_density::{self, LnDensity};
use mc_core::{Lanes, Number};

use crate::dual::Dual;

/// The log density of a family, at the last of the numbers and with the others as parameters.
fn evaluate<N: Number>(family: &str, numbers: &[N]) -> N {
    macro_rules! families {
        ($($name:ident($($parameter:ident),+))+) => {
            match (family, numbers) {
                $((stringify!($name), &[$($parameter),+, x]) => {
                    ln_density::$name::<N>($($parameter),+).at(x)
                })+
                _ => panic!("{family} with {} numbers", numbers.len()),
            }
        };
    }
    families! {
        normal(a, b) lognormal(a, b) student_t(a, b, c) cauchy(a, b) laplace(a, b) exponential(a)
        gamma(a, b) inverse_gamma(a, b) beta(a, b) weibull(a, b) pareto(a, b) lomax(a, b)
        uniform(a, b) triangular(a, b, c) poisson(a) poisson_log(a) binomial(a, b)
        binomial_logit(a, b) bernoulli_logit(a) negative_binomial(a, b)
    }
}

fn references() -> impl Iterator<Item = (&'static str, Vec<f64>, f64)> {
    let lines = include_str!("densities.txt").lines();
    lines.filter(|line| !line.starts_with('#')).map(|line| {
        let (family, numbers) = line.split_once(' ').unwrap();
        let mut numbers = Vec::from_iter(numbers.split(' ').map(|x| x.parse().unwrap()));
        let exact = numbers.pop().unwrap();
        (family, numbers, exact)
    })
}

#[test]
fn every_density_is_normalised_and_keeps_its_digits() {
    for (family, numbers, exact) in references() {
        let ours = evaluate(family, &numbers);
        // A chance near 1 keeps the digits of its logarithm too.
        let unit = if exact.abs() < 1e-9 {
            exact.abs()
        } else {
            exact.abs().max(1.0)
        };
        assert!(
            (ours - exact).abs() <= 2e-12 * unit,
            "{family}{numbers:?}: {ours}, not {exact}"
        );

        let alone = numbers.iter().map(|&x| Lanes::splat(x));
        let among_others = numbers
            .iter()
            .map(|&x| Lanes::from_fn(|lane| [x, 1e4][lane % 2]));
        let traced = numbers.iter().map(|&x| Dual::from(x));
        let others = [
            evaluate(family, &Vec::from_iter(alone))[6],
            evaluate(family, &Vec::from_iter(among_others))[6],
            evaluate(family, &Vec::from_iter(traced)).0,
        ];
        assert_eq!(others, [ours; 3], "{family}{numbers:?}");
    }
}

/// In both regimes of each family, and where a shape of 1, a count of 0 or even odds could
/// send `select` to a constant.
#[test]
fn every_derivative_is_that_of_finite_differences() {
    let special = [
        ("gamma", vec![1.0, 2.0, 3.0]),
        ("beta", vec![1.0, 1.0, 0.3]),
        ("weibull", vec![1.0, 2.0, 2.0]),
        ("student_t", vec![4.0, 1.0, 1.0, 1.0]),
    ];
    let is_moderate = |x: &f64| *x == 0.0 || (1e-3..1e6).contains(&x.abs());
    let moderate = references().map(|(family, numbers, _)| (family, numbers));
    let moderate = moderate.filter(|(_, numbers)| numbers.iter().all(is_moderate));
    let mut unchecked: Vec<_> = references().map(|row| row.0).collect();
    for (family, numbers) in moderate.chain(special) {
        for (index, &x) in numbers.iter().enumerate() {
            let with = |x: Dual| {
                let mut numbers = Vec::from_iter(numbers.iter().map(|&x| Dual::from(x)));
                numbers[index] = x;
                evaluate(family, &numbers)
            };
            let step = 1e-5 * if x == 0.0 { 1.0 } else { x.abs() };
            let difference = (with((x + step).into()).0 - with((x - step).into()).0) / (2.0 * step);
            // There is none in a count, or at an end of the support.
            if difference.is_finite() {
                let slope = with(Dual(x, 1.0)).1;
                let allowed = 1e-6 * difference.abs() + 1e-11 / step;
                let place = format!("{family}{numbers:?}, in number {index}");
                assert!(
                    (slope - difference).abs() <= allowed,
                    "{place}: {slope}, not {difference}"
                );
                unchecked.retain(|&other| other != family);
            }
        }
    }
    assert_eq!(unchecked, [""; 0]);
    assert_eq!(Dual(1.0, 1.0).powf(3.0.into()).1, 3.0);
    assert_eq!(Dual::from(2.0).powf(Dual(0.0, 1.0)).1, 2f64.ln());
}

#[test]
fn what_is_no_count_is_given_no_number() {
    for k in [2.5, 2000.5, f64::NAN] {
        let values = [
            poisson(10.0).at(k),
            poisson_log(1.0).sum([1.0, k]),
            binomial(5000.0, 0.3).at(k),
            binomial(k, 0.3).at(1.0),
            binomial_logit(3000.0, 0.3).at(k),
            bernoulli_logit(0.3).at(k.fract()),
            negative_binomial(2.0, 3.0).at(k),
        ];
        assert!(values.iter().all(|value| value[0].is_nan()), "{k}");
    }
    let impossible = [
        poisson(10.0).at(-1.0),
        binomial(3.0, 0.5).at(4.0),
        binomial(5000.0, 0.0).at(1.0),
        negative_binomial(2.0, 3.0).at(-5.0),
        beta(2000.0, 3.0).at(0.0),
        gamma(2000.0, 3.0).at(0.0),
    ];
    assert_eq!(impossible.map(|value| value[0]), [f64::NEG_INFINITY; 6]);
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
