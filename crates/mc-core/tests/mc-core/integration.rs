//! The methods of integration.

use std::f64::consts::{E, PI};

use mc_core::law::Normal;
use mc_core::{
    Controlled, Error, Lanes, Method, Run, Stop, Verdict, expectation, formula, integrate,
    integrate_by, sobol_points,
};

use crate::genz::{FAMILIES, Integrand, METHODS};
use crate::judge::{INFINITY, LINE, UNIT, assert_agrees, fits, is_honest};

/// 360 runs a method, of which true 95% intervals leave under 89% covering once in 100,000.
#[test]
fn every_method_covers_on_a_sample_of_genz_integrands() {
    for method in METHODS {
        let (mut trusted, mut covering) = (0, 0);
        for seed in 0..360 {
            let integrand =
                Integrand::random(FAMILIES[seed % 6], [2, 5, 10][seed / 6 % 3], seed as u64);
            let run = Run::to_relative_error(5e-3)
                .with_cap(1 << 16)
                .with_seed(seed as u64);
            let integral = integrand.integrate(method, &run).unwrap();
            trusted += u32::from(integral.is_trusted());
            covering += u32::from(integral.is_trusted() && integral.covers(integrand.exact()));
        }
        assert!(
            trusted >= 324 && 100 * covering >= 89 * trusted,
            "{method:?}: {covering} of {trusted}"
        );
    }
}

#[test]
fn every_method_takes_infinite_sides_vectors_and_absolute_targets() {
    let region = [LINE, (1.0, INFINITY), (-INFINITY, 2.0), (-1.0, 3.0)];
    let integrand = formula!(|[a, b, c, d]: [Lanes; 4]| {
        let density = (c - a * a).exp() / (b * b * b);
        [density, density * d * d]
    });
    let mass = PI.sqrt() * 0.5 * E * E;
    for method in METHODS {
        let integrals =
            integrate_by(method, region, integrand, &Run::to_absolute_error(0.2)).unwrap();
        for (integral, exact) in integrals.into_iter().zip([4.0 * mass, 28.0 / 3.0 * mass]) {
            assert_agrees(integral, exact);
            assert!(integral.std_error <= 0.2 && integral.stop == Stop::TargetReached);
        }
    }
}

#[test]
fn a_constant_is_exact_and_marked() {
    for method in METHODS {
        let three =
            integrate_by(method, UNIT, |_| Lanes::splat(3.0), &Run::samples(10_000)).unwrap();
        assert_eq!((three.value, three.verdict), (3.0, Verdict::NoVariation));
    }
}

#[test]
fn every_method_names_a_point_where_the_integrand_is_nan() {
    for method in METHODS {
        let holed = |[x, y]: [Lanes; 2]| (x - 2.01).sqrt() + y;
        let result = integrate_by(method, [(2.0, 3.0), UNIT], holed, &Run::samples(100_000));
        let is_named = matches!(&result, Err(Error::NotFinite { point, .. }) if point[0] < 2.01);
        assert!(is_named, "{method:?}: {result:?}");
    }
}

#[test]
fn a_pole_of_infinite_variance_is_never_trusted_and_wrong() {
    for method in METHODS {
        for seed in 0..10 {
            let run = Run::samples(200_000).with_seed(seed);
            let integral = integrate_by(method, UNIT, formula!(|x| x.powf(-0.9)), &run).unwrap();
            assert!(
                !integral.is_trusted() || integral.agrees_with(10.0),
                "{method:?}: {integral}"
            );
        }
    }
}

#[test]
fn a_run_to_a_target_does_not_stop_on_having_missed_a_pole() {
    for method in [Method::Sobol, Method::Vegas] {
        let (mut trusted, mut covering) = (0, 0);
        for (power, seed) in (0..60).flat_map(|seed| [0.3, 0.5, 0.8].map(|power| (power, seed))) {
            let run = Run::to_relative_error(0.01)
                .with_cap(1 << 17)
                .with_seed(seed);
            let integral = integrate_by(method, UNIT, formula!(|x| x.powf(-power)), &run).unwrap();
            trusted += u32::from(integral.is_trusted());
            covering += u32::from(integral.is_trusted() && integral.covers(1.0 / (1.0 - power)));
        }
        assert!(
            trusted >= 40 && 10 * covering >= 9 * trusted,
            "{method:?}: {covering} of {trusted}"
        );
    }
}

#[test]
fn sobol_points_fill_every_box_of_their_net() {
    let points = sobol_points(1000, 1024, 3).unwrap();
    let is_one_each = |mut cells: Vec<u32>| {
        cells.sort_unstable();
        cells.iter().copied().eq(0..cells.len() as u32)
    };
    let axis = |axis: usize| points.iter().skip(axis).step_by(1000);
    assert!(is_one_each(
        axis(0).take(8).map(|x| (8.0 * x) as u32).collect()
    ));
    assert!((0..1000).all(|k| is_one_each(axis(k).map(|x| (1024.0 * x) as u32).collect())));
    for columns in (0..=10).map(|power| 1 << power) {
        let (across, down) = (f64::from(columns), f64::from(1024 / columns));
        let cell = |(x, y): (&f64, &f64)| (x * across) as u32 + columns * (y * down) as u32;
        assert!(is_one_each(axis(0).zip(axis(1)).map(cell).collect()));
    }
    assert!(fits(points[..1000].to_vec(), |u| u));
    assert!(fits(
        axis(5).map(|x| (x * 2f64.powi(40)).fract()).collect(),
        |u| u
    ));
}

#[test]
fn the_sobol_error_falls_as_the_power_three_halves() {
    let smooth = formula!(|x: Lanes| x.exp());
    let at = |samples| integrate_by(Method::Sobol, UNIT, smooth, &Run::samples(samples)).unwrap();
    let (coarse, fine) = (at(1 << 12), at((1 << 20) + 12_345));
    assert_agrees(fine, E - 1.0);
    assert!(fine.samples == 1 << 20 && coarse.std_error / fine.std_error > 2000.0);
}

/// All scrambles may miss a jump that is near the edge of a cell, and a target selects those runs.
#[test]
fn sobol_does_not_stop_on_a_jump_that_its_scrambles_missed() {
    let covers = |&seed: &u64| {
        let jump: f64 = mc_core::Stream::new(seed, 9).uniform();
        let step = formula!(|x: Lanes| x + x.lt(jump).select(1.0, 0.0));
        let run = Run::to_absolute_error(1e-5).with_seed(seed);
        integrate_by(Method::Sobol, UNIT, step, &run)
            .unwrap()
            .covers(0.5 + jump)
    };
    assert!((0..300).filter(covers).count() >= 267);
}

#[test]
fn sobol_gains_in_hundreds_of_dimensions() {
    let product = formula!(|point: &[Lanes]| {
        let factors = (1..)
            .zip(point)
            .map(|(k, &x)| 1.0 + (x - 0.5) / f64::from(k));
        factors.product::<Lanes>()
    });
    let run = Run::samples(1 << 15);
    let integral = integrate_by(Method::Sobol, vec![UNIT; 300], product, &run).unwrap();
    assert_agrees(integral, 1.0);
    assert!(integral.effective_samples > 100.0 * integral.samples as f64);
}

#[test]
fn vegas_finds_a_peak_of_any_height_within_its_budget() {
    for height in [1.0, 1e-250] {
        let peak = formula!(|point: [Lanes; 8]| {
            height * (-25.0 * point.iter().map(|&x| (x - 0.5).square()).sum::<Lanes>()).exp()
        });
        let integral =
            integrate_by(Method::Vegas, [UNIT; 8], peak, &Run::samples(1_000_000)).unwrap();
        assert_agrees(integral, 2.485_565_843_23e-4 * height);
        assert!(
            integral.samples <= 1_000_000 && integral.relative_error() < 5e-4,
            "{integral}"
        );
    }
}

#[test]
fn antithetic_pairs_cancel_a_slope() {
    let at = |method| integrate_by(method, UNIT, |x| x.exp(), &Run::samples(10_000)).unwrap();
    assert!(at(Method::Antithetic).std_error < at(Method::Plain).std_error / 7.0);
}

#[test]
fn controls_shrink_the_error_and_leave_it_honest() {
    // The second repeats the first, and the last is constant.
    let controlled = formula!(|x: Lanes| {
        let controls = [
            x - 0.5,
            1e6 * (x - 0.5),
            x * x - 1.0 / 3.0,
            Lanes::splat(0.0),
        ];
        Controlled(x.exp(), controls)
    });
    let at = |seed| integrate(UNIT, controlled, &Run::samples(2000).with_seed(seed)).unwrap();
    assert!(is_honest(E - 1.0, at));
    assert!(at(0).std_error < 2e-4 && at(0).samples == 2000);
    for method in METHODS {
        let integral = integrate_by(method, UNIT, controlled, &Run::samples(50_000)).unwrap();
        assert_agrees(integral, E - 1.0);
        assert!(integral.std_error < 5e-5, "{method:?}: {integral}");
    }
}

#[test]
fn each_figure_of_an_array_may_bring_its_controls() {
    let both = |z: Lanes| {
        [
            Controlled(z.gt(0.0), [z]),
            Controlled(z.abs().gt(1.0), [z * z - 1.0]),
        ]
    };
    let [half, outside] = expectation(&Normal::standard(), both, &Run::samples(100_000)).unwrap();
    assert_agrees(half, 0.5);
    assert_agrees(outside, 0.317_310_507_862_914);
    assert!(half.std_error < 1e-3 && outside.std_error < 1.1e-3);
}

#[test]
fn a_far_second_bump_is_found_and_sampled() {
    for (distance, side) in [(100.0, LINE), (-1000.0, LINE), (300.0, (-20.0, INFINITY))] {
        let bump = |x: Lanes| (-0.5 * x * x).exp() / (8.0 * PI).sqrt();
        // No run goes as far out as the search does.
        let both = |x: Lanes| {
            x.abs()
                .gt(1e15)
                .select(f64::NAN, bump(x) + bump(x - distance))
        };
        for method in METHODS {
            for run in [Run::samples(100_000), Run::to_relative_error(0.01)] {
                assert_agrees(integrate_by(method, side, both, &run).unwrap(), 1.0);
            }
        }
    }
}

#[test]
fn a_narrow_bump_on_a_level_stretch_is_found_and_sampled() {
    let both = |x: Lanes| 1e-6 + (-0.5 * (x - 300.0).square()).exp() / (2.0 * PI).sqrt();
    for method in METHODS {
        assert_agrees(
            integrate_by(method, (0.0, 1e6), both, &Run::samples(100_000)).unwrap(),
            2.0,
        );
    }
}

#[test]
fn mass_beyond_the_last_float_is_not_trusted() {
    let run = Run::to_relative_error(1e-3).with_cap(1 << 22);
    let verdict = |side, integrand: &(dyn Fn(Lanes) -> Lanes + Sync)| {
        integrate_by(Method::Vegas, side, integrand, &run)
            .unwrap()
            .verdict
    };
    assert_ne!(verdict((1.0, INFINITY), &|x| 1.0 / x), Verdict::Trusted);
    assert_ne!(
        verdict((1.0, INFINITY), &|x| x.powf(-1.1)),
        Verdict::Trusted
    );
    assert_ne!(verdict(UNIT, &|x| (1.0 - x).powf(-0.9)), Verdict::Trusted);
    // No sample shows that this one diverges.
    let faint = verdict((-INFINITY, -1.0), &|x| x.exp() - 1e-9 / x);
    assert_eq!(faint, Verdict::UnreachableMass);
    // This one only seems to, through cancellation.
    let run = Run::samples(100_000);
    let cancelling = integrate(UNIT, |x| (x.exp() - 1.0 - x) / (x * x), &run).unwrap();
    assert_agrees(cancelling, 0.599_620_322_995_359);
}
