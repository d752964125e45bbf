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
