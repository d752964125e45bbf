//! Each question against a closed form.

use std::f64::consts::PI;

use super::{assert_close, assert_same_rows, assert_within, walk};
use crate::{Chain, Error, Generator, Result};

const INF: f64 = f64::INFINITY;

fn two_states(a: f64, b: f64) -> Chain {
    Chain::from_rows([[1.0 - a, a], [b, 1.0 - b]]).unwrap()
}

fn ring(len: usize, forward: f64, backward: f64) -> Chain {
    let stay = 1.0 - forward - backward;
    let moves = |k| {
        [
            (k, (k + 1) % len, forward),
            ((k + 1) % len, k, backward),
            (k, k, stay),
        ]
    };
    Chain::from_edges(len, (0..len).flat_map(moves)).unwrap()
}

#[test]
fn metropolis_and_hastings_matrices() -> Result<()> {
    let target = [0.2, 0.3, 0.5];
    let metropolis = Chain::metropolis(&target, &Chain::from_rows([[1.0 / 3.0; 3]; 3])?)?;
    let expected = [15.0, 15.0, 15.0, 10.0, 20.0, 15.0, 6.0, 9.0, 30.0].map(|x| x / 45.0);
    assert_same_rows(&metropolis, &expected);

    let skewed = Chain::from_rows([[0.6, 0.3, 0.1]; 3])?;
    let expected = [0.6, 0.3, 0.1, 0.2, 0.7, 0.1, 0.04, 0.06, 0.9];
    assert_same_rows(&Chain::hastings(&target, &skewed)?, &expected);
    assert!(matches!(
        Chain::metropolis(&target, &skewed),
        Err(Error::AsymmetricProposal { .. })
    ));
    Ok(())
}

#[test]
fn a_long_cycle_is_judged_though_its_products_underflow() {
    assert!(ring(5000, 0.25, 0.25).is_reversible());
    let cycle = ring(5000, 0.25, 0.2499).violating_cycle().unwrap();
    assert!(cycle.states.into_iter().eq(0..5000));
    let logarithms = [0.25f64, 0.2499].map(|p| 5000.0 * p.ln());
    assert_close(&[cycle.ln_forward, cycle.ln_backward], &logarithms);
}

#[test]
fn reversal_turns_a_ring_round() -> Result<()> {
    let reversed = ring(5, 0.5, 0.125).reversed()?.to_rows()?;
    assert_close(&reversed.concat(), &ring(5, 0.125, 0.5).to_rows()?.concat());
    let steep = walk(500, |_| 0.1);
    assert_same_rows(&steep.reversed()?, &steep.to_rows()?.concat());
    assert!(matches!(
        two_states(0.5, 0.0).reversed(),
        Err(Error::Transient { .. })
    ));
    Ok(())
}

#[test]
fn rewards_can_be_finite_where_the_hit_is_uncertain() -> Result<()> {
    let fork = Chain::from_rows([
        [0.25; 4],
        [0.0, 1.0, 0.0, 0.0],
        [0.0, 0.0, 1.0, 0.0],
        [0.0, 0.0, 0.0, 1.0],
    ])?;
    let hitting = fork.hitting([1])?;
    for (rewards, totals) in [
        ([-3.0, 9.0, 0.0, 0.0], [-4.0, 0.0, 0.0, 0.0]),
        ([3.0, 9.0, -1.0, 0.0], [-INF, 0.0, -INF, 0.0]),
    ] {
        assert_close(&hitting.reward(&rewards)?, &totals);
    }
    assert!(matches!(
        hitting.reward(&[0.0, 0.0, -1.0, 1.0]),
        Err(Error::UndefinedReward { .. })
    ));
    Ok(())
}

#[test]
fn a_nearly_fixed_time_keeps_its_variance() -> Result<()> {
    let delay = 1e-15;
    let moves = (0..1000).flat_map(|k| [(k, k, delay), (k, k + 1, 1.0 - delay)]);
    let line = Chain::from_edges(1001, moves.chain([(1000, 1000, 1.0)]))?;
    assert_within(
        &line.absorption().time_variance()?[..1],
        &[1000.0 * delay],
        1e-12,
    );
    Ok(())
}

#[test]
fn stepping_and_squaring_follow_the_closed_form() -> Result<()> {
    let (a, b) = (3e-12, 1e-12);
    for steps in [0, 1, 7, 1000, 123_456_789_012, u64::MAX] {
        let moved = -0.75 * (steps as f64 * f64::ln_1p(-a - b)).exp_m1();
        assert_close(
            &two_states(a, b).law_after(0, steps)?,
            &[1.0 - moved, moved],
        );
    }
    Ok(())
}

#[test]
fn spectral_gaps() -> Result<()> {
    let circulant = |len: usize, forward: f64, backward: f64| {
        let angle = 2.0 * PI / len as f64;
        let real = 1.0 - (forward + backward) * (1.0 - angle.cos());
        1.0 - real.hypot((forward - backward) * angle.sin())
    };
    let streak = |len: usize, stay: f64| {
        let moves = |k: usize| {
            [
                (k, 0, 0.3),
                (k, k, stay),
                (k, (k + 1).min(len - 1), 0.7 - stay),
            ]
        };
        Chain::from_edges(len, (0..len).flat_map(moves))
    };
    let ruin = (1..200).flat_map(|k| [(k, k - 1, 0.9), (k, if k < 199 { k + 1 } else { 0 }, 0.1)]);
    for (chain, gap) in [
        (two_states(0.3, 0.1), 0.4),
        (two_states(0.3, 0.7), 1.0),
        (two_states(1e-30, 0.0), 1e-30),
        (Chain::from_rows([[1e-18, 1.0], [1.0, 0.0]])?, 1e-18),
        (ring(40, 0.25, 0.25), circulant(40, 0.25, 0.25)),
        (ring(17, 0.6, 0.1), circulant(17, 0.6, 0.1)),
        (walk(100, |_| 0.1), 1.0 - 0.6 * (PI / 100.0).cos()),
        (walk(400, |_| 0.1), 1.0 - 0.6 * (PI / 400.0).cos()),
        (
            Chain::from_edges(200, ruin.chain([(0, 0, 1.0)]))?,
            1.0 - 0.6 * (PI / 200.0).cos(),
        ),
        (streak(4, 0.0)?, 1.0),
    ] {
        assert_within(&[chain.spectral_gap()?], &[gap], 1e-11);
    }

    // Every eigenvalue but one is `stay`, in a single Jordan block: the most sensitive kind.
    for len in [3, 4, 5, 8, 20, 60] {
        for stay in [0.0, 0.01, 0.1, 0.4, 0.69] {
            match streak(len, stay)?.spectral_gap() {
                Ok(gap) => assert_within(&[gap], &[1.0 - stay], 1e-6),
                Err(error) => assert_eq!(error, Error::IllConditioned),
            }
        }
    }
    Ok(())
}

#[test]
fn mixing_times() -> Result<()> {
    for (a, b) in [
        (0.3f64, 0.1),
        (0.5, 0.5),
        (0.25, 0.25),
        (1e-3, 2e-3),
        (1e-7, 0.0),
        (1e-25, 1e-26),
    ] {
        for distance in [0.25, 1e-3] {
            let steps = ((distance * (a + b) / a.max(b)).ln() / (-a - b).ln_1p())
                .ceil()
                .max(1.0);
            assert_within(&[two_states(a, b).mixing_time(distance)?], &[steps], 1e-12);
        }
    }
    Ok(())
}

#[test]
fn asymptotic_variances() -> Result<()> {
    for (a, b) in [(0.3f64, 0.1), (0.75, 0.75), (1e-17, 3e-17), (1e-20, 0.5)] {
        let rates = Generator::from_rows([[-a, a], [b, -b]])?;
        let found = [
            two_states(a, b).asymptotic_variance(&[5.0, 6.0])?,
            rates.asymptotic_variance(&[5.0, 6.0])?,
        ];
        assert_close(
            &found,
            &[2.0 - a - b, 2.0].map(|k| a * b * k / (a + b).powi(3)),
        );
    }
    assert_eq!(
        ring(3, 1.0, 0.0).asymptotic_variance(&[0.0, 1.0, 5.0])?,
        0.0
    );
    Ok(())
}

#[test]
fn a_poisson_process() -> Result<()> {
    let counter = Generator::from_edges(301, (0..300).map(|k| (k, k + 1, 2.0)))?;
    let law = counter.law_at(0, 15.0)?;
    let terms = (1..=200).scan((-30f64).exp(), |mass, k| {
        Some(std::mem::replace(mass, *mass * 30.0 / f64::from(k)))
    });
    assert_close(&law[..200], &terms.collect::<Vec<_>>());
    let arrival = counter.hitting([100])?;
    assert_close(
        &[arrival.mean_time()?[0], arrival.time_variance()?[0]],
        &[50.0, 25.0],
    );
    Ok(())
}

#[test]
fn a_stiff_generator() -> Result<()> {
    let (fail, mend) = (1e-9, 1e3);
    let unit = Generator::from_rows([[-fail, fail], [mend, -mend]])?;
    for time in [0.0, 1e-12, 1e-3, 1.0, 1e12] {
        let down = -fail / (fail + mend) * (-(fail + mend) * time).exp_m1();
        assert_close(&unit.law_at(0, time)?, &[1.0 - down, down]);
    }
    assert_close(&[unit.mean_return_time(1)?], &[1.0 / fail + 1.0 / mend]);
    let wearing = Generator::from_edges(4, [(0, 1, 1e6), (1, 0, 1e6), (1, 2, 2e-9), (2, 3, 1.0)])?;
    assert_within(&wearing.law_at(0, 5e9)?[..1], &[0.5 * (-5f64).exp()], 1e-12);
    Ok(())
}

#[test]
fn labels_stay_text_in_graphviz() -> Result<()> {
    let dot = two_states(0.5, 0.5)
        .with_labels(["\"];x\\N", "&lt;\0"])?
        .dot()
        .to_string();
    assert!(dot.contains(r#"0 [label="\"];x\\N"];"#), "{dot}");
    assert!(dot.contains("1 [label=\"&amp;lt;\u{fffd}\"];"), "{dot}");
    Ok(())
}
