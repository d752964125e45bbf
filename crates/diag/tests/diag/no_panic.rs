//! Every entry point, given awkward numbers and sizes, returns an error or an answer without NaN.

use std::fmt::Debug;

use diag::{Chains, Draws, Thresholds, chi_square, ks_one_sample, ks_two_sample};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const FINITE: &[f64] = &[
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.5,
    0.1,
    1e9,
    5e-324,
    -1e-300,
    1e-170,
    1e300,
    f64::MAX,
    f64::MIN,
];

fn finite() -> impl Strategy<Value = f64> {
    prop_oneof![select(FINITE), -2.0..2.0]
}

fn number() -> impl Strategy<Value = f64> {
    prop_oneof![8 => finite(), 1 => select(&[f64::NAN, f64::INFINITY, f64::NEG_INFINITY][..])]
}

fn size() -> impl Strategy<Value = usize> {
    prop_oneof![4 => 0..5_usize, 1 => select(&[1 << 31, usize::MAX / 2, usize::MAX][..])]
}

/// Values picked from a few, so that ties, constants and extremes on their own are all common.
fn values(count: usize) -> impl Strategy<Value = Vec<f64>> {
    vec(finite(), 1..6).prop_flat_map(move |few| vec(select(few), count))
}

fn draws() -> impl Strategy<Value = Draws> {
    (select(&[1, 2, 3, 4, 16][..]), 1..30_usize, 1..3_usize).prop_flat_map(
        |(chains, draws, parameters)| {
            let shape = [chains, draws, parameters];
            values(chains * draws * parameters)
                .prop_map(move |values| Draws::from_vec(shape, values).unwrap())
        },
    )
}

#[track_caller]
fn check<T: Debug, E>(outcome: Result<T, E>) {
    if let Ok(answer) = outcome {
        assert!(!format!("{answer:?}").contains("NaN"), "{answer:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn constructors(shape in [size(), size(), size()], values in vec(number(), 0..9), a in number(), b in number()) {
        check(Chains::from_slice(shape[0], &values));
        check(Draws::from_chains(&values.chunks(shape[0].max(1)).collect::<Vec<_>>()));
        check(Draws::from_vec(shape, values));
        check(Thresholds::new(a, b));
    }

    #[test]
    fn diagnostics(draws in draws(), p in number(), count in size(), least_ess in finite()) {
        let summary = draws.summary_against(Thresholds::new(1.01, least_ess.abs()).unwrap());
        check(Ok::<_, ()>((&summary, summary.to_string(), summary.more_draws_needed(), draws.convergence(), summary.parameters()[0].estimate())));
        check(draws.clone().with_burn_in(count));
        check(draws.clone().with_thinning(count));
        check(draws.derive("y", |x| x[0] * p));
        check(draws.parameter(count));
        let x = draws.parameter(0).unwrap();
        [x.sd(), x.rhat(), x.rhat_split(), x.mcse_mean(), x.mcse_sd(), x.autocorrelation_time()].into_iter().for_each(check);
        [x.ess_bulk(), x.ess_tail(), x.ess_mean()].into_iter().for_each(check);
        check(x.suggested_thinning());
        check(x.autocorrelation(count));
        check(x.quantile(p));
        check(x.hdi(p));
        check(x.ess_quantile(p));
        check(x.mcse_quantile(p));
        check(x.rhat_nested(&(0..x.chain_count()).map(|chain| chain % count.max(1)).collect::<Vec<_>>()));
        check(x.test_fit(|x| (x * p).clamp(0.0, 1.0)));
    }

    #[test]
    fn tests_of_fit(a in vec(number(), 0..9), b in vec(number(), 0..9), p in number(), counts in vec(size(), 0..4), fitted in size()) {
        let tests = [ks_one_sample(&a, |x| (x * p).clamp(0.0, 1.0)), ks_one_sample(&a, |_| p), ks_two_sample(&a, &b)];
        for test in tests.into_iter().flatten() {
            for share in [test.distance, test.p_value, test.asymptotic_p_value()] {
                prop_assert!((0.0..=1.0).contains(&share));
            }
        }
        let counts: Vec<u64> = counts.into_iter().map(|count| count as u64).collect();
        check(chi_square(&counts, &a));
        let test = chi_square(&counts, &[p / 2.0, p / 2.0, 1.0 - p]);
        check(test.clone());
        check(test.and_then(|test| test.with_fitted_parameters(fitted)));
    }

    #[cfg(feature = "plot")]
    #[test]
    fn plots_of_draws(draws in draws(), count in size(), p in number()) {
        let x = draws.parameter(0).unwrap();
        let plots = [x.plot_trace(), x.plot_ranks(), x.plot_running_mean(), x.plot_histogram_with_density(|_| p)];
        for plot in plots.into_iter().chain(x.plot_autocorrelation(count)).chain(x.plot_scatter(x)) {
            check(plot.to_svg());
        }
        check(draws.pairs_svg(0..count));
    }

    #[cfg(feature = "plot")]
    #[test]
    fn plots_of_layers(points in vec((number(), number()), 0..4), a in number(), b in number(), options in any::<[bool; 6]>(), side in size()) {
        use diag::plot::{Layer, Plot, grid};
        let (points, xs): (_, Vec<f64>) = (|| points.clone(), points.iter().map(|point| point.0).collect());
        let rows = || xs.iter().map(|&x| (x.is_sign_positive().to_string(), x));
        let layers = [
            Layer::line(points()), Layer::steps(points()), Layer::points(points()), Layer::bars(points(), a),
            Layer::intervals(xs.iter().map(|&x| (x, a, b))), Layer::curve(a, b, |x| x), Layer::histogram(&xs),
            Layer::vertical(a), Layer::horizontal(a), Layer::row_bars(rows()), Layer::row_ticks(rows()),
        ];
        for layer in layers {
            let mut plot = Plot::new("x", "y").with_layer(layer.with_label("layer"));
            if options[0] { plot = plot.with_log_x() }
            if options[1] { plot = plot.with_log_y() }
            if options[2] { plot = plot.with_equal_aspect() }
            if options[3] && options[4] { plot = plot.with_x_range(a, b).with_y_range(a, b) }
            if options[5] { plot = plot.with_size((side as u32).saturating_mul(80), 160) }
            check(plot.to_svg());
            check(grid(&[plot], side));
        }
    }
}
