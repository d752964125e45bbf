//! Tests of fit: their p-values, their size and their power.

#[path = "../../examples/fit_study/walk.rs"]
mod walk;

use approx::assert_relative_eq;
use diag::{Chains, Error, KsMethod, chi_square, ks_one_sample};
use mc_core::Stream;
use walk::Test::{ForChains, KsThinnedBy};
use walk::{CORRECT, FAULTY, NEARBY};

use crate::inputs::{autoregressions, uniforms};

/// A test of exactly 5% leaves 3% to 7% in 0.4% of studies of 1000 runs.
#[test]
fn the_test_for_chains_keeps_its_level_where_ks_does_not() -> diag::Result<()> {
    let rates = CORRECT.rejection_rates(1000, 2001, &[ForChains, KsThinnedBy(1)])?;
    assert!(
        (0.03..=0.07).contains(&rates[0]) && rates[1] > 0.5,
        "{rates:?}"
    );
    Ok(())
}

#[test]
fn the_test_for_chains_has_more_power_than_ks_thinned_to_the_same_size() -> diag::Result<()> {
    let tests = [ForChains, KsThinnedBy(15)];
    let sizes = CORRECT.rejection_rates(1000, 20_000, &tests)?;
    assert!(
        sizes.iter().all(|size| (0.03..=0.07).contains(size)),
        "{sizes:?}"
    );
    let powers = NEARBY.rejection_rates(1000, 20_000, &tests)?;
    assert!(powers[0] > powers[1], "{powers:?}");
    assert!(FAULTY.rejection_rates(1000, 20_000, &[ForChains])?[0] >= 0.95);
    Ok(())
}

#[test]
fn the_test_for_chains_holds_for_discrete_laws_and_many_short_chains() -> diag::Result<()> {
    let mut stream = Stream::new(1, 0);
    for (chains, draws) in [(1, 3000), (32, 20)] {
        let mut rejections = [0; 2];
        for _ in 0..1000 {
            // A die that is thrown again at one step in five.
            let mut face = 0;
            let mut step = |at: usize| {
                if at.is_multiple_of(draws) || stream.index(5) == 0 {
                    face = stream.index(6);
                }
                face as f64
            };
            let values: Vec<f64> = (0..chains * draws).map(&mut step).collect();
            for (faces, count) in [6.0, 9.0].into_iter().zip(&mut rejections) {
                let test =
                    Chains::from_slice(chains, &values)?.test_fit(|x| (x.floor() + 1.0) / faces)?;
                *count += usize::from(test.p_value <= 0.05);
            }
        }
        assert!(
            (30..=70).contains(&rejections[0]) && rejections[1] > 950,
            "{rejections:?}"
        );
    }
    Ok(())
}

#[test]
fn the_test_for_chains_refuses_draws_that_say_too_little() {
    let values = autoregressions(1, 500, 0.99);
    let test = Chains::from_slice(1, &values).unwrap().test_fit(|_| 0.5);
    assert!(matches!(test, Err(Error::TooDependent { .. })));
    for (draws, is_trusted) in [(1000, false), (10_000, true)] {
        let values = autoregressions(1, draws, 0.9);
        let test = Chains::from_slice(1, &values).unwrap().test_fit(|_| 0.5);
        assert_eq!(test.unwrap().is_trusted, is_trusted);
    }
}

/// A uniform sample at this KS distance.
fn at_distance(size: u32, distance: f64) -> diag::KsTest {
    let n = f64::from(size);
    let sample: Vec<f64> = (0..size)
        .map(|i| ((f64::from(i) + 0.5) / n).max(distance))
        .collect();
    ks_one_sample(&sample, |x| x).unwrap()
}

#[test]
fn one_sample_p_values_match_references() {
    // By Durbin's matrix in 60-digit arithmetic.
    let exact = [
        (2, 0.3, 0.98),
        (3, 0.4, 0.594_666_666_666_67),
        (5, 0.13, 0.999_906_688),
        (10, 0.274, 0.371_520_384_543_5),
        (67, 0.1123, 0.341_058_642_194_41),
        (100, 0.19, 1.233_992_638_275_7e-3),
        (100, 0.21, 2.394_734_521_463_8e-4),
        (100, 0.45, 5.324_995_419_657_1e-19),
        (323, 0.0317, 0.891_223_749_300_64),
    ];
    for (size, distance, p_value) in exact {
        let test = at_distance(size, distance);
        assert_eq!(test.method, KsMethod::Exact);
        assert_relative_eq!(test.p_value / p_value, 1.0, max_relative = 1e-9);
    }
    // By SciPy's `kstwo`.
    let large = [
        (2001, 0.0894, 2.294_882_418_7e-14, 1e-8),
        (5000, 0.02, 0.036_139_413_953, 1e-8),
        (50_000, 0.05, 4.497_854_714_3e-109, 1e-8),
        (1_000_000, 0.001, 0.269_821_074_43, 1e-8),
        (1_000_000, 0.01, 2.737_330_441_5e-87, 1e-4),
    ];
    for (size, distance, p_value, tolerance) in large {
        assert_relative_eq!(
            at_distance(size, distance).p_value / p_value,
            1.0,
            max_relative = tolerance
        );
    }
}

/// The published distances have four decimals, which limits the agreement.
#[test]
fn asymptotic_p_values_match_published_ones() {
    let published = [
        (323, 0.0317, 0.9026),
        (67, 0.1123, 0.3671),
        (212, 0.0569, 0.4989),
        (2001, 0.0894, 2.487e-14),
    ];
    for (size, distance, p_value) in published {
        let [high, low] =
            [-5e-5, 5e-5].map(|error| at_distance(size, distance + error).asymptotic_p_value());
        assert!((low..high).contains(&p_value), "{size}: {low} to {high}");
    }
}

#[test]
fn the_distance_is_that_of_a_full_scan() -> diag::Result<()> {
    for size in [1, 2, 3, 10, 1000, 50_000] {
        let mut sample = uniforms(size);
        let test = ks_one_sample(&sample, |x| x)?;
        sample.sort_by(f64::total_cmp);
        let gap = |(i, u): (usize, &f64)| {
            (u - i as f64 / size as f64).max((i + 1) as f64 / size as f64 - u)
        };
        assert_relative_eq!(
            test.distance,
            sample.iter().enumerate().map(gap).fold(0.0, f64::max)
        );
    }
    let coin = ks_one_sample(&[0.0, 1.0, 0.0, 1.0], |x| (x.floor() + 1.0) / 2.0)?;
    assert!(coin.distance == 0.0 && coin.has_ties);
    Ok(())
}

#[test]
fn a_function_that_is_no_cdf_is_refused() {
    let sample = uniforms(100);
    let error = |cdf: fn(f64) -> f64| ks_one_sample(&sample, cdf).unwrap_err();
    assert!(matches!(
        error(|x| 4.0 * x * (1.0 - x)),
        Error::CdfDecreases { .. }
    ));
    assert!(matches!(error(|x| 2.0 * x), Error::CdfOutOfRange { .. }));
    assert!(matches!(
        error(|x| (x - 0.5).sqrt()),
        Error::CdfOutOfRange { .. }
    ));
}

/// The p-values are SciPy's.
#[test]
fn chi_square_matches_references_and_pools_thin_cells() -> diag::Result<()> {
    let far = chi_square(&[900, 100, 500], &[1.0 / 3.0; 3])?;
    assert_relative_eq!(
        far.p_value / 1.061_123_153_746e-139,
        1.0,
        max_relative = 1e-9
    );
    let pooled = chi_square(&[1, 39, 35, 20, 3, 2], &[0.01, 0.49, 0.3, 0.17, 0.02, 0.01])?;
    assert_relative_eq!(pooled.p_value, 0.129_812_176_855, max_relative = 1e-10);
    assert_relative_eq!(
        pooled.with_fitted_parameters(1)?.p_value,
        0.043_308_142_810_8,
        max_relative = 1e-10
    );
    assert!(pooled.with_fitted_parameters(2).is_err());
    assert_eq!(chi_square(&[50, 50], &[0.5, 0.5])?.p_value, 1.0);
    assert_eq!(chi_square(&[50, 50, 1], &[0.5, 0.5, 0.0])?.p_value, 0.0);
    assert!(
        chi_square(&[3, 4], &[0.5, 0.5]).is_err() && chi_square(&[50, 50], &[0.5, 0.4]).is_err()
    );
    Ok(())
}
