//! Inputs that other libraries get wrong. Most alter U, four chains of 100 uniform draws.

use approx::assert_relative_eq;
use diag::{Chains, Draws, Error, Problem, Undefined, ks_one_sample, ks_two_sample};

use crate::inputs::{altered, uniforms};

fn u_with(f: impl Fn(usize, usize, f64) -> f64) -> diag::Result<Draws> {
    Draws::from_vec([4, 100, 1], altered(uniforms(400), 100, f))
}

#[test]
fn reference_figures_hold_at_any_scale_and_shift() -> diag::Result<()> {
    let changes = [
        (1.0, 0.0, 1e-9),
        (2_f64.powi(-70), 0.0, 1e-9),
        (2_f64.powi(-1000), 0.0, 1e-9),
        (2_f64.powi(1023), 0.0, 1e-9),
        (1.0, 1e9, 1e-6),
    ];
    for (scale, shift, tolerance) in changes {
        let draws = u_with(|_, _, u| u * scale + shift)?;
        let x = draws.parameter(0)?;
        let figures = [
            (x.rhat()?, 0.998_474_785_6),
            (x.rhat_split()?, 0.996_809_332_8),
            (x.ess_bulk()?.value, 395.654_741_6),
            (x.ess_tail()?.value, 331.310_306_1),
            (x.ess_mean()?.value, 403.071_033_5),
            (x.mcse_mean()? / scale, 0.014_304_813_75),
        ];
        for (ours, expected) in figures {
            assert_relative_eq!(ours, expected, max_relative = tolerance);
        }
        assert!(!x.ess_bulk()?.capped);
    }
    Ok(())
}

#[test]
fn constant_draws_have_a_reason_for_a_figure() -> diag::Result<()> {
    let row = u_with(|_, _, _| 0.1)?.summary().parameters()[0].clone();
    assert_eq!((row.mean, row.sd), (0.1, Ok(0.0)));
    assert_eq!([row.rhat, row.mcse_mean], [Err(Undefined::Constant); 2]);
    assert_eq!([row.ess_bulk, row.ess_tail], [Err(Undefined::Constant); 2]);
    assert_eq!(row.problem, Some(Problem::Undefined(Undefined::Constant)));
    Ok(())
}

#[test]
fn a_frozen_chain_is_named() -> diag::Result<()> {
    let draws = u_with(|chain, _, u| if chain == 3 { 0.5 } else { u })?;
    let (x, summary) = (draws.parameter(0)?, draws.summary());
    assert_relative_eq!(x.rhat()?, 1.525_098_224, max_relative = 1e-9);
    assert_relative_eq!(x.rhat_split()?, 0.9965, max_relative = 1e-4);
    assert_eq!(
        summary.parameters()[0].problem,
        Some(Problem::Stuck { chains: vec![3] })
    );
    assert!(summary.to_string().contains("chain 3 is stuck"));
    Ok(())
}

#[test]
fn chains_frozen_apart_have_infinite_rhat() -> diag::Result<()> {
    let draws = u_with(|chain, _, _| [0.1, 0.2, 0.7, 1.9][chain])?;
    let x = draws.parameter(0)?;
    assert_eq!([x.rhat()?, x.rhat_split()?], [f64::INFINITY; 2]);
    let all = Problem::Stuck {
        chains: vec![0, 1, 2, 3],
    };
    assert_eq!(draws.summary().parameters()[0].problem, Some(all));
    Ok(())
}

#[test]
fn antithetic_draws_are_capped() -> diag::Result<()> {
    let draws = u_with(|_, t, u| u + if t % 2 == 0 { 1.0 } else { -1.0 })?;
    let x = draws.parameter(0)?;
    for ess in [x.ess_bulk()?, x.ess_mean()?] {
        assert_relative_eq!(ess.value, 1_040.823_997, max_relative = 1e-9);
        assert!(ess.capped);
    }
    assert_relative_eq!(x.ess_tail()?.value, 459.217_927_7, max_relative = 1e-9);
    assert!(draws.summary().to_string().contains("1041*"));
    Ok(())
}

#[test]
fn a_draw_that_is_not_finite_is_located() {
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        let error = u_with(|chain, t, u| if (chain, t) == (2, 17) { bad } else { u }).unwrap_err();
        assert!(matches!(
            error,
            Error::NotFinite {
                chain: 2,
                draw: 17,
                parameter: 0,
                ..
            }
        ));
        assert_eq!(
            error.to_string(),
            format!("chain 2, draw 17 of parameter 0 is {bad}")
        );
    }
}

#[test]
fn chains_too_short_to_judge_say_so() -> diag::Result<()> {
    let values = uniforms(44);
    let reason = Undefined::TooFewDraws {
        needed: 12,
        found: 11,
    };
    assert_eq!(Chains::from_slice(4, &values)?.ess_bulk(), Err(reason));
    Ok(())
}

#[test]
fn ks_looks_at_both_sides_of_a_step() -> diag::Result<()> {
    for sample in [[0.1, 0.2, 0.3], [0.9, 0.8, 0.7]] {
        let test = ks_one_sample(&sample, |x| x)?;
        assert_relative_eq!(test.distance, 0.7, max_relative = 1e-12);
        assert_relative_eq!(test.p_value, 0.054, max_relative = 1e-12);
    }
    Ok(())
}

#[test]
fn a_tiny_exact_p_value_keeps_its_digits() -> diag::Result<()> {
    let grid = |n: u32, shift: f64| -> Vec<f64> {
        (0..n)
            .map(|i| (f64::from(i) + 0.5) / f64::from(n) + shift)
            .collect()
    };
    let test = ks_two_sample(&grid(600, 0.0), &grid(700, 0.3))?;
    assert_eq!(test.distance, 211.0 / 700.0);
    assert_relative_eq!(
        test.p_value / 2.114_737_756_699_276e-26,
        1.0,
        max_relative = 1e-12
    );
    Ok(())
}

#[test]
fn ties_change_the_p_value() -> diag::Result<()> {
    let test = ks_two_sample(&[1.0, 1.0, 2.0, 2.0, 2.0], &[2.0, 3.0, 3.0, 3.0, 4.0])?;
    assert!(test.distance == 0.8 && test.has_ties);
    assert_relative_eq!(test.p_value, 12.0 / 252.0, max_relative = 1e-12);
    Ok(())
}
