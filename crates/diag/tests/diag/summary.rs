//! The verdict, on chains with known faults.

use diag::ndarray::Array3;
use diag::{Draws, Problem, Summary, Thresholds, Verdict};

use crate::inputs::{altered, autoregressions, uniforms};

fn summary_with(chains: usize, fault: impl Fn(usize, usize, f64) -> f64) -> Summary {
    let values = altered(autoregressions(chains, 1000, 0.3), 1000, fault);
    Draws::from_vec([chains, 1000, 1], values)
        .unwrap()
        .summary()
}

fn problem_with(chains: usize, fault: impl Fn(usize, usize, f64) -> f64) -> Option<Problem> {
    summary_with(chains, fault).parameters()[0].problem.clone()
}

#[test]
fn healthy_chains_pass_even_if_discrete() {
    for chains in [1, 4, 128] {
        assert_eq!(problem_with(chains, |_, _, x| x), None);
        assert_eq!(problem_with(chains, |_, _, x| f64::from(x > 0.0)), None);
    }
    // A rare event that some chains never see.
    assert_eq!(problem_with(128, |_, _, x| f64::from(x > 0.64)), None);
    assert_eq!(summary_with(4, |_, _, x| x).more_draws_needed(), Some(0));
}

#[test]
fn one_stuck_chain_among_many_is_found_though_rhat_misses_it() {
    let summary = summary_with(128, |chain, _, x| if chain == 77 { 0.2 } else { x });
    let row = &summary.parameters()[0];
    assert!(row.rhat.unwrap() < 1.01);
    assert_eq!(row.problem, Some(Problem::Stuck { chains: vec![77] }));
    assert_eq!(summary.more_draws_needed(), None);
}

#[test]
fn stray_chains_are_named() {
    let stray = |chains: &[usize]| {
        Some(Problem::Stray {
            chains: chains.to_vec(),
        })
    };
    assert_eq!(
        problem_with(4, |c, _, x| if c == 1 { x + 1.0 } else { x }),
        stray(&[1])
    );
    assert_eq!(
        problem_with(4, |c, _, x| if c == 2 { x * 5.0 } else { x }),
        stray(&[2])
    );
    assert_eq!(
        problem_with(32, |c, _, x| if c % 13 == 5 { x - 9.0 } else { x }),
        stray(&[5, 18, 31])
    );
    let evenly_divided = problem_with(8, |c, _, x| x + 9.0 * (c % 2) as f64);
    assert!(matches!(evenly_divided, Some(Problem::NotMixed { .. })));
}

#[test]
fn leftover_warm_up_is_recognised() {
    let transient = |t: usize| 2.0 * (-(t as f64) / 150.0).exp();
    assert_eq!(
        problem_with(4, |_, t, x| x + transient(t)),
        Some(Problem::Drifting)
    );
    let from_both_sides = |c: usize, t, x| x + transient(t) * [1.0, -1.0][c % 2];
    assert_eq!(problem_with(16, from_both_sides), Some(Problem::Drifting));
}

#[test]
fn the_forecast_of_more_draws_is_about_right() -> diag::Result<()> {
    let thresholds = Thresholds::new(1.01, 20_000.0)?;
    let run = |draws| {
        Draws::from_vec([16, draws, 1], autoregressions(16, draws, 0.8))
            .map(|d| d.summary_against(thresholds))
    };
    let short = run(2000)?;
    assert!(matches!(
        short.parameters()[0].problem,
        Some(Problem::LowEss { .. })
    ));
    let total = 2000 + short.more_draws_needed().unwrap();
    assert!(run(total * 5 / 4)?.is_converged() && !run(total * 3 / 4)?.is_converged());
    Ok(())
}

#[test]
fn the_table_lines_up_and_names_stay_text() -> diag::Result<()> {
    let values = altered(uniforms(4 * 500 * 3), 1500, |chain, at, u| {
        if chain == 1 && at % 3 > 0 { 0.5 } else { u }
    });
    let summary = Draws::from_vec([4, 500, 3], values)?
        .with_names(["μ", "標準偏差", "a\n\u{1b}b"])?
        .with_chain_names(["a.csv", "b.csv", "c.csv", "d.csv"])?
        .summary();
    let text = summary.to_string();
    let widths: Vec<usize> = text
        .lines()
        .take(4)
        .map(unicode_width::UnicodeWidthStr::width)
        .collect();
    assert_eq!(widths, [0, 0, 3, 3].map(|flag| widths[0] + flag), "{text}");
    assert!(!text.contains('\u{1b}'));
    assert!(
        matches!(&summary.advice()[..], [one] if one.contains("chain b.csv is stuck") && one.contains("Also affected"))
    );
    Ok(())
}

/// Intervals that cover exactly 95% leave 93% to 97% in 0.4% of such studies.
#[test]
fn estimates_cover_the_true_mean_and_carry_the_verdict() -> diag::Result<()> {
    let values = Array3::from_shape_vec((1000, 4, 500), autoregressions(4000, 500, 0.5)).unwrap();
    let summary = Draws::new(values.permuted_axes([1, 2, 0]))?.summary();
    let covered = summary
        .parameters()
        .iter()
        .filter(|row| row.estimate().covers(0.0))
        .count();
    assert!((930..=970).contains(&covered), "{covered}");

    let verdict = |fault: fn(usize, usize, f64) -> f64| {
        summary_with(4, fault).parameters()[0].estimate().verdict
    };
    assert_eq!(verdict(|_, _, x| x), Verdict::Trusted);
    assert_eq!(
        verdict(|chain, _, x| x + chain as f64),
        Verdict::ChainsDisagree
    );
    assert_eq!(verdict(|_, _, _| 1.0), Verdict::NoVariation);
    Ok(())
}
