//! Building and viewing draws.

use approx::assert_relative_eq;
use diag::ndarray::{Array3, Axis};
use diag::{Chains, Draws, Error};

use crate::inputs::{autoregressions, uniforms};

#[test]
fn any_layout_is_taken_over_and_gives_the_same_summary() -> diag::Result<()> {
    let values = Array3::from_shape_vec((3, 101, 19), uniforms(3 * 101 * 19)).unwrap();
    let expected = Draws::new(values.clone())?.summary();
    // Each of these permutations is its own inverse.
    for axes in [[2, 1, 0], [0, 2, 1], [1, 0, 2]] {
        let mut stored = values
            .view()
            .permuted_axes(axes)
            .as_standard_layout()
            .into_owned()
            .permuted_axes(axes);
        let address = stored.as_ptr();
        let draws = Draws::new(stored)?;
        assert_eq!(
            (draws.view().as_ptr(), draws.summary()),
            (address, expected.clone())
        );

        stored = draws.into_array();
        stored.invert_axis(Axis(1));
        let copied = stored.as_standard_layout().into_owned();
        assert_eq!(Draws::new(stored)?.summary(), Draws::new(copied)?.summary());
    }
    Ok(())
}

#[test]
fn threads_and_vector_level_change_no_bit() -> diag::Result<()> {
    for shape in [[4, 30_001, 1], [8, 500, 20]] {
        let draws = Draws::from_vec(shape, autoregressions(1, shape.iter().product(), 0.995))?;
        let expected = draws.summary();
        for threads in [1, 2, 7] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
            assert_eq!(pool.unwrap().install(|| draws.summary()), expected);
        }
        for level in mc_core::SimdLevel::available() {
            level.select();
            assert_eq!(draws.summary(), expected);
        }
    }
    Ok(())
}

#[test]
fn burn_in_and_thinning_select_draws() -> diag::Result<()> {
    let draws = Draws::from_vec([2, 7, 1], (0..14).map(f64::from).collect())?;
    let kept = draws.clone().with_burn_in(2)?.with_thinning(2)?;
    assert_eq!(
        kept.parameter("x")?.to_vec(),
        [2.0, 4.0, 6.0, 9.0, 11.0, 13.0]
    );
    assert_eq!(
        draws.parameter(0)?.with_thinning(usize::MAX)?.to_vec(),
        [0.0, 7.0]
    );
    assert!(draws.clone().with_burn_in(7).is_err() && draws.with_thinning(0).is_err());
    Ok(())
}

#[test]
fn mistakes_are_explained() {
    let two = || Draws::from_vec([1, 2, 2], vec![0.0; 4]).unwrap();
    let errors: [(Error, &str); 7] = [
        (
            Draws::from_chains(&[vec![1.0; 3], vec![1.0; 2]]).unwrap_err(),
            "chain 1 has 2 draws, but chain 0 has 3",
        ),
        (
            Draws::from_vec([2, 2, 2], vec![0.0; 7]).unwrap_err(),
            "7 values do not fill 2 chains × 2 draws × 2 parameters",
        ),
        (
            Draws::from_vec([2, 0, 2], vec![]).unwrap_err(),
            "there are no draws",
        ),
        (
            two().with_names(["a"]).unwrap_err(),
            "the length of the list of parameter names is 1, but must be 2",
        ),
        (
            two().with_names(["a", "a"]).unwrap_err(),
            "the name \"a\" is given to two parameters",
        ),
        (
            two().parameter("mu").unwrap_err(),
            "there is no parameter \"mu\"",
        ),
        (
            two().parameter(0).unwrap().quantile(95.0).unwrap_err(),
            "the probability is 95, but must be from 0 to 1",
        ),
    ];
    for (error, message) in errors {
        assert_eq!(error.to_string(), message);
    }
}

/// The bounds are about five standard errors.
#[test]
fn an_autoregression_shows_its_known_memory() -> diag::Result<()> {
    let values = autoregressions(4, 100_000, 0.8);
    let x = Chains::from_slice(4, &values)?;
    for (lag, correlation) in (0..).zip(x.autocorrelation(20)?) {
        assert_relative_eq!(correlation, 0.8_f64.powi(lag), epsilon = 0.017);
    }
    assert_relative_eq!(x.autocorrelation_time()?, 9.0, max_relative = 0.08);
    let thinned = x.with_thinning(x.suggested_thinning()?)?;
    assert!(thinned.autocorrelation(1)?[1].abs() < 0.05 && thinned.draws_per_chain() > 4000);
    assert_eq!(
        Chains::from_slice(4, &uniforms(40_000))?.suggested_thinning()?,
        1
    );
    Ok(())
}

#[test]
fn the_hdi_of_an_exponential_starts_at_zero() -> diag::Result<()> {
    let quantiles = (0..10_000).map(|i| -(1.0 - (f64::from(i) + 0.5) / 1e4).ln());
    let values: Vec<f64> = quantiles.collect();
    let x = Chains::from_slice(1, &values)?;
    let (low, high) = x.hdi(0.9)?;
    assert!(low < 1e-4 && (high - 10_f64.ln()).abs() < 1e-3);
    assert_eq!(x.hdi(1.0)?, (values[0], values[9999]));
    Ok(())
}

#[test]
fn nested_rhat_works_on_one_draw_a_chain() -> diag::Result<()> {
    let x = Chains::from_slice(4, &[0.0, 2.0, 4.0, 6.0])?;
    // The means 1 and 5 have variance 8, and each pair has variance 2.
    assert_relative_eq!(x.rhat_nested(&[7, 7, 9, 9])?, 5_f64.sqrt());
    for labels in [&[0, 0, 0, 0][..], &[0, 0, 0, 1], &[0, 1, 2, 3], &[0, 1]] {
        assert!(x.rhat_nested(labels).is_err());
    }
    Ok(())
}
