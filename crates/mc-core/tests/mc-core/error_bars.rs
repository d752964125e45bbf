//! Whether intervals cover, and whether the verdict catches those that would not.

use approx::assert_relative_eq;
use mc_core::engine::{Accumulator, Tally};
use mc_core::law::{Exp, LaneByLane, LogNormal, Normal, Pareto};
use mc_core::{
    Estimate, LANES, Lanes, Run, Stream, Verdict, expectation, formula, integrate, volume,
};

use crate::judge::{UNIT, assert_agrees, is_honest};

const EXP_INTEGRAL: f64 = std::f64::consts::E - 1.0;

fn exp_integral(run: Run) -> Estimate {
    integrate(UNIT, formula!(|x| x.exp()), &run).unwrap()
}

#[test]
fn intervals_cover_for_a_count_and_for_a_target() {
    for run in [
        Run::samples(100),
        Run::samples(10_000),
        Run::to_relative_error(2e-3),
    ] {
        assert!(is_honest(EXP_INTEGRAL, |seed| exp_integral(
            run.clone().with_seed(seed)
        )));
    }
    let event = |seed| volume(UNIT, |x| x.lt(0.01), &Run::samples(5000).with_seed(seed)).unwrap();
    assert!(is_honest(0.01, event));
}

#[test]
fn the_check_of_coverage_catches_a_bias_of_one_error() {
    let estimate = |seed| exp_integral(Run::samples(10_000).with_seed(seed));
    assert!(!is_honest(EXP_INTEGRAL + 0.005, estimate));
}

#[test]
fn there_is_no_bias_at_a_hundred_million_samples() {
    assert_agrees(exp_integral(Run::samples(100_000_000)), EXP_INTEGRAL);
}

#[test]
fn moments_match_two_passes_for_any_count_offset_and_scale() {
    for (count, offset, scale) in [
        (2, 0.0, 1.0),
        (33, 1e9, 1.0),
        (1000, 0.0, 1e-250),
        (2049, 5.0, 1e250),
    ] {
        let mut stream = Stream::new(1, 0);
        // Bounded noise has no tail to allow for.
        let noise: Vec<f64> = (0..count)
            .map(|_| offset + (3.0 * stream.normal::<f64>()).tanh())
            .collect();
        let blocks = noise.chunks(700).map(|block| {
            let mut accumulator = Accumulator::default();
            for row in block.chunks(LANES) {
                let values = Lanes::from_fn(|lane| row.get(lane).map_or(f64::NAN, |x| x * scale));
                accumulator.push(values, row.len());
            }
            accumulator.finish()
        });
        let merged = blocks.reduce(|mut all, later| {
            all.merge(later);
            all
        });
        let ours = merged.unwrap().mean().unwrap();
        let n = f64::from(count);
        let mean = noise.iter().sum::<f64>() / n;
        let variance = noise.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / (n - 1.0);
        assert_relative_eq!(ours.value / scale, mean, max_relative = 1e-12);
        assert_relative_eq!(
            ours.std_error / scale,
            (variance / n).sqrt(),
            max_relative = 1e-9
        );
    }
}

#[test]
fn values_of_every_size_in_one_run_keep_their_mean() {
    let spike = formula!(|x: Lanes| 1e-200 * (-1e3 * x).exp());
    assert_agrees(
        integrate(UNIT, spike, &Run::samples(4_000_000)).unwrap(),
        1e-203,
    );
}

#[test]
fn infinite_variance_is_not_trusted_in_either_tail_or_behind_an_offset() {
    for seed in 0..20 {
        let run = Run::samples(100_000).with_seed(seed);
        let poles = formula!(|x: Lanes| [x.powf(-0.9), 1000.0 - x.powf(-0.9)]);
        for integral in integrate(UNIT, poles, &run).unwrap() {
            assert!(
                matches!(integral.verdict, Verdict::HeavyTail { .. }),
                "{integral}"
            );
        }
    }
}

#[test]
fn the_fitted_shape_is_that_of_a_pareto_law() {
    for k in [0.2, 1.0, 3.0] {
        let law = Pareto::new(1.0, 1.0 / k).unwrap();
        let simulate = |block: &mut mc_core::engine::Block| {
            let mut accumulator = Accumulator::default();
            for live in block.rows() {
                accumulator.push(mc_core::Law::draw(&law, &mut block.stream), live);
            }
            Ok::<_, mc_core::Error>(accumulator.finish())
        };
        let moments = Run::samples(200_000)
            .blocks(simulate, |_| false)
            .unwrap()
            .tally;
        // Four of the fit's standard errors.
        assert!((moments.pareto_k().unwrap() - k).abs() < (1.0 + k) / 4.0);
    }
}

#[test]
fn light_tails_and_counts_are_trusted() {
    let at = |samples, seed| Run::samples(samples).with_seed(seed);
    let (normal, exponential) = (Normal::standard(), Exp::new(1.0).unwrap());
    assert!(is_honest(0.0, |seed| expectation(
        &normal,
        |x| x,
        &at(200, seed)
    )
    .unwrap()));
    assert!(is_honest(1.0, |seed| expectation(
        &exponential,
        |x| x,
        &at(1000, seed)
    )
    .unwrap()));
    let counts = LaneByLane(rand_distr::Poisson::new(1.0).unwrap());
    assert!(is_honest(1.0, |seed| expectation(
        &counts,
        |x| x,
        &at(1000, seed)
    )
    .unwrap()));
    let skewed = LogNormal::new(0.0, 1.0).unwrap();
    assert!(is_honest(0.5f64.exp(), |seed| expectation(
        &skewed,
        |x| x,
        &at(30_000, seed)
    )
    .unwrap()));
}

#[test]
fn a_figure_that_rests_on_a_few_samples_is_not_trusted() {
    let rare = formula!(|x: Lanes| [x.lt(1e-4).select(7.0, 0.0), x.lt(1e-4).select(0.0, 1.0)]);
    for integral in integrate(UNIT, rare, &Run::samples(100_000)).unwrap() {
        assert!(
            matches!(integral.verdict, Verdict::TooFewHits { hits: 1..30 }),
            "{integral}"
        );
    }
    assert!(!exp_integral(Run::samples(29)).is_trusted());
    assert_eq!(exp_integral(Run::samples(1)).std_error, f64::INFINITY);
}

#[test]
fn no_hits_gives_the_exact_binomial_bound() {
    let none = volume(UNIT, |x| x.lt(0.0), &Run::samples(1000)).unwrap();
    assert!(none.value == 0.0 && none.std_error > 0.0 && !none.is_trusted());
    assert_relative_eq!(
        none.interval.1,
        1.0 - 0.025f64.powf(1e-3),
        max_relative = 1e-10
    );
}

#[test]
fn an_estimate_prints_to_the_place_of_its_error() {
    let printed = |value, error| Estimate::from_std_error(value, error, 99, 100).to_string();
    assert_eq!(printed(0.298_451, 0.000_456), "0.29845 ± 0.00046");
    assert_eq!(printed(9.8659e-10, 2.5e-12), "(9.866 ± 0.025)e-10");
    assert_eq!(printed(3.0, 0.0), "3 ± 0 (no variation seen)");
}
