use statrs::distribution::{Discrete as _, DiscreteCDF, Poisson};
use statrs::function::gamma::gamma_ur;
use stochproc::law::*;
use stochproc::{Amount, CompoundPoisson, Run};

use crate::{Outcome, assert_agrees, assert_close, exp};

/// The chance that Exp(1) claims exceed `level`, and their mean excess, by summing over their number.
fn exponential_tail(expected: f64, level: f64) -> (f64, f64) {
    let count = Poisson::new(expected).unwrap();
    let reach = 12.0 * expected.sqrt() + 30.0;
    let counts = (expected - reach).max(1.0) as u64..(expected + reach) as u64;
    counts.fold((0.0, 0.0), |(tail, excess), n| {
        let (chance, shape) = (count.pmf(n), n as f64);
        let above = gamma_ur(shape, level);
        let mean_above = shape * gamma_ur(shape + 1.0, level);
        (
            tail + chance * above,
            excess + chance * (mean_above - level * above),
        )
    })
}

#[test]
fn the_law_at_time_ten() -> Outcome {
    let claims = CompoundPoisson::new(1.0, exp(1.0))?;
    assert_close(claims.total(10.0)?.cdf(15.0)?, 0.865779832003916, 1e-6);
    assert_close(claims.total(10.0)?.cdf(0.0)?, (-10f64).exp(), 1e-6);
    assert_agrees(
        claims.simulate_cdf(10.0, 15.0, &Run::samples(100_000))?,
        0.865779832003916,
    );
    assert_eq!(claims.total(0.0)?.quantile(0.99)?, 0.0);
    Ok(())
}

#[test]
fn quantiles_and_shortfalls_from_a_rare_claim_to_thousands() -> Outcome {
    for expected in [0.05, 3.0, 800.0, 20_000.0] {
        let total = CompoundPoisson::new(expected, exp(1.0))?.total(1.0)?;
        assert_close(total.variance(), 2.0 * expected, 1e-12);
        for level in [0.96, 0.995, 0.999_999] {
            let quantile = total.quantile(level)?;
            let (tail, excess) = exponential_tail(expected, quantile);
            assert_close(tail, 1.0 - level, 1e-3);
            assert_close(
                total.expected_shortfall(level)?,
                quantile + excess / (1.0 - level),
                1e-5,
            );
        }
    }
    Ok(())
}

#[test]
fn atoms_stay_atoms() -> Outcome {
    let total = CompoundPoisson::new(4.0, Observed::new([0.0, 0.3])?)?.total(1.0)?;
    let count = Poisson::new(2.0)?;
    for claims in 0..6 {
        assert_close(total.cdf(0.3 * claims as f64)?, count.cdf(claims), 1e-9);
        assert_close(
            total.cdf(0.3 * claims as f64 + 0.29)?,
            count.cdf(claims),
            1e-9,
        );
    }
    assert_close(total.quantile(0.9)?, 1.2, 1e-12);

    let capped = Amount::new(exp(1.0))?.with_limit(0.7)?;
    let total = CompoundPoisson::new(1.0, capped)?.total(1.0)?;
    assert_close(
        total.cdf(0.7)? - total.cdf(0.7 - 1e-9)?,
        (-1.7f64).exp(),
        1e-6,
    );
    Ok(())
}

#[test]
fn heavy_tails_agree_with_simulation_and_with_one_large_claim() -> Outcome {
    for shape in [0.2, 0.7, 1.5, 3.0] {
        let claims = CompoundPoisson::new(50.0, Lomax::new(shape, 1.0)?)?;
        let total = claims.total(1.0)?;
        for level in [0.1, 0.9] {
            let run = Run::samples(100_000);
            assert_agrees(
                claims.simulate_cdf(1.0, total.quantile(level)?, &run)?,
                level,
            );
        }
        let (quantile, shortfall) = (
            total.quantile(1.0 - 1e-7)?,
            total.expected_shortfall(1.0 - 1e-7)?,
        );
        let (largest, rest) = (
            5e8f64.powf(1.0 / shape),
            if shape > 1.0 { total.mean() } else { 0.0 },
        );
        assert_close(quantile, largest + rest, 2e-3);
        match shape > 1.0 {
            true => assert_close(shortfall, largest * shape / (shape - 1.0) + rest, 2e-3),
            false => assert_eq!(shortfall, f64::INFINITY),
        }
    }
    Ok(())
}

#[test]
fn a_total_equal_to_the_level_does_not_exceed_it() -> Outcome {
    let in_cents = CompoundPoisson::new(0.5, Observed::new([100.1, 250.37])?)?;
    assert_close(
        in_cents.total(1.0)?.cdf(100.1)?,
        1.25 * (-0.5f64).exp(),
        1e-6,
    );

    let tenths = CompoundPoisson::new(1.0, Dirac::new(0.1)?)?;
    let simulated = tenths.simulate_cdf(1.0, 0.3, &Run::samples(100_000))?;
    assert_agrees(simulated, Poisson::new(1.0)?.cdf(3));
    Ok(())
}

#[test]
fn weights_count_as_repeated_amounts() -> Outcome {
    let repeated = Observed::new([1.0, 1.0, 1.0, 2.5, 7.0, 7.0])?;
    let weighted = Observed::weighted([(7.0, 0.2), (1e9, 0.0), (1.0, 0.3), (2.5, 0.1)])?;
    let repeated = CompoundPoisson::new(3.0, repeated)?.total(1.0)?;
    let weighted = CompoundPoisson::new(3.0, weighted)?.total(1.0)?;
    assert!((weighted.mean() - 9.75).abs() < 1e-12);
    for level in [0.5, 0.9, 0.995] {
        assert!((weighted.quantile(level)? - repeated.quantile(level)?).abs() < 1e-9);
    }
    assert!(Observed::weighted([(1.0, 0.0)]).is_err());
    assert!(Observed::weighted([(1.0, 2.0), (3.0, -1.0)]).is_err());
    Ok(())
}

/// The chance that so many expected claims of each amount total at most `level`, case by case.
fn by_cases(rates: &[(f64, f64)], level: f64) -> f64 {
    let [(amount, rate), others @ ..] = rates else {
        return 1.0;
    };
    let counts = Poisson::new(*rate).unwrap();
    let cases = (0..=(level / amount + 1e-9) as u64).map(|n| (counts.pmf(n), n as f64));
    let likely = cases.take_while(|&(chance, n)| n < *rate || chance > 1e-12);
    let likely = likely.filter(|case| case.0 > 1e-12);
    likely
        .map(|(chance, n)| chance * by_cases(others, level - n * amount))
        .sum()
}

#[test]
fn atoms_off_any_lattice_are_exact() -> Outcome {
    let roots = |count: u32| (2..count + 2).map(|k| 100.0 * f64::from(k).sqrt());
    let with_giant = |count| Vec::from_iter([1e9].into_iter().chain(roots(count)));
    let cases: [(f64, Vec<f64>, &[f64]); 7] = [
        (
            2.0,
            vec![1e6, 1.0],
            &[0.0, 999_999.0, 1e6, 1_000_010.0, 2e6 + 1.0],
        ),
        (
            2000.0,
            vec![1e9, 1.0],
            &[1e12 + 900.0, 1e12 + 1000.0, 1.01e12 - 1.0],
        ),
        (1e-3, vec![3e15, 7e7, 0.3e5], &[7e7 - 1.0, 7e7, 3e15]),
        (
            30.0,
            roots(3).collect(),
            &[5000.0, 2000.0, 5146.26, 5146.27],
        ),
        (
            0.5,
            roots(200).collect(),
            &[199.9999, 200.0, 499.9999, 500.0],
        ),
        (
            5.0,
            roots(30).collect(),
            &[199.9999, 200.0, 699.9999, 700.0],
        ),
        (
            3.0,
            with_giant(100),
            &[1e9 - 1.0, 1e9, 1e9 + 499.9999, 1e9 + 500.0],
        ),
    ];
    for (rate, amounts, levels) in cases {
        let total = CompoundPoisson::new(rate, Observed::new(amounts.clone())?)?.total(1.0)?;
        let rates = Vec::from_iter(amounts.iter().map(|&x| (x, rate / amounts.len() as f64)));
        for &level in levels {
            let exact = match (amounts.len(), level - 1e9) {
                (101, ..0.0) => (-rates[0].1).exp(),
                (101, rest) => {
                    (-rates[0].1).exp() * (1.0 + rates[0].1 * by_cases(&rates[1..], rest))
                }
                _ => by_cases(&rates, level),
            };
            let error = total.cdf(level)? - exact;
            assert!(
                error.abs() < 1e-7,
                "rate {rate}, at {level}: out by {error}"
            );
        }
    }
    let total = CompoundPoisson::new(2.0, Observed::new([1.0, 1e6])?)?.total(1.0)?;
    assert_eq!(
        [total.quantile(0.5)?, total.quantile(0.6)?],
        [1e6, 1e6 + 1.0]
    );
    // Above the median lie the rest of its atom and all that is larger.
    let below = (-1f64).exp() * (1.0 + (0.5 * 1f64.exp() - 1.0) * 1e6);
    assert_close(
        total.expected_shortfall(0.5)?,
        2.0 * (total.mean() - below),
        1e-9,
    );
    Ok(())
}

#[test]
fn small_claims_beside_one_at_the_limit_are_resolved() -> Outcome {
    let (loss, limit) = (ExpMixture::new([(1.0, 1.0), (1.0, 1e-20)])?, 1e7);
    let total = CompoundPoisson::new(2.0, Amount::new(loss)?.with_limit(limit)?)?.total(1.0)?;
    let one = (-1f64).exp();
    assert_close(total.cdf(limit - 1.0)?, one, 1e-6);
    assert_close(
        total.cdf(limit + 2.0)?,
        one * (2.0 - exponential_tail(1.0, 2.0).0),
        1e-6,
    );
    Ok(())
}
