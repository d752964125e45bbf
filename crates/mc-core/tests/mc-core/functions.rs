//! Every accuracy bound that the lane functions state.

use mc_core::{LANES, Lanes, Real, Stream, sum_over};

use crate::judge::INFINITY;

/// Special values, then numbers of every size, then numbers crowded where formulas change.
fn arguments() -> Vec<f64> {
    let edges = [
        0.0,
        5e-324,
        f64::MIN_POSITIVE,
        f64::EPSILON,
        0.5,
        0.5f64.sqrt(),
        1.0,
        2f64.sqrt(),
        2.0,
        8.0,
        40.0,
        708.396_418_532_264_1,
        709.782_712_893_384,
        745.133_219_101_941_1,
        1e9,
        f64::MAX,
        INFINITY,
        f64::NAN,
    ];
    let mut all: Vec<f64> = edges
        .iter()
        .flat_map(|x| [x.next_down(), *x, x.next_up()])
        .collect();
    let mut stream = Stream::new(1, 0);
    for _ in 0..10_000 {
        let mut u = || stream.uniform::<f64>();
        let quarter_turns = (1e8f64.powf(u())).round() * std::f64::consts::FRAC_PI_2;
        all.extend([
            (2098.0 * u() - 1074.0).exp2(),
            750.0 * u(),
            10.0 * u(),
            u(),
            1e9 * u(),
        ]);
        all.extend([
            quarter_turns,
            1.0 + (-50.0 * u()).exp2(),
            1.0 - (-50.0 * u()).exp2(),
        ]);
    }
    let negatives: Vec<f64> = all.iter().map(|x| -x).collect();
    all.extend(negatives);
    all
}

fn by_rows(values: &[f64], function: impl Fn(Lanes) -> Lanes) -> Vec<f64> {
    let row = |chunk: &[f64]| function(Lanes::from_fn(|lane| chunk[lane % chunk.len()]));
    let results = values
        .chunks(LANES)
        .flat_map(|chunk| *row(chunk).as_array());
    results.take(values.len()).collect()
}

/// How many numbers apart the two are. Infinities and NaN must match exactly.
fn ulps(ours: f64, theirs: f64) -> f64 {
    match ours.is_finite() && theirs.is_finite() {
        true => {
            let larger = ours.abs().max(theirs.abs());
            (ours - theirs).abs() / (larger - larger.next_down())
        }
        false if ours == theirs || ours.is_nan() && theirs.is_nan() => 0.0,
        false => INFINITY,
    }
}

#[track_caller]
fn assert_within(bound: f64, ours: impl Fn(Lanes) -> Lanes, theirs: impl Fn(f64) -> f64) {
    let arguments = arguments();
    for (&x, y) in arguments.iter().zip(by_rows(&arguments, ours)) {
        assert!(
            ulps(y, theirs(x)) <= bound,
            "at {x:e}: {y:e}, not {:e}",
            theirs(x)
        );
    }
}

#[test]
fn logarithms_keep_their_bounds() {
    assert_within(2.0, Lanes::ln, f64::ln);
    assert_within(3.0, Lanes::ln_1p, f64::ln_1p);
}

#[test]
fn exponentials_keep_their_bounds() {
    assert_within(2.0, Lanes::exp, f64::exp);
    assert_within(3.0, Lanes::exp_m1, f64::exp_m1);
}

#[test]
fn sine_and_cosine_keep_their_bounds() {
    assert_within(2.0, Lanes::sin, f64::sin);
    assert_within(2.0, Lanes::cos, f64::cos);
}

#[test]
fn exact_functions_are_exact() {
    assert_within(0.0, Lanes::sqrt, f64::sqrt);
    assert_within(0.0, Lanes::floor, f64::floor);
    assert_within(0.0, Lanes::abs, f64::abs);
    let nan = Lanes::splat(f64::NAN);
    assert!(nan.min(0.0).is_nan().all() && nan.max(0.0).is_nan().all());
}

#[test]
fn ln_gamma_keeps_its_bound() {
    let arguments = arguments();
    for (&x, ours) in arguments.iter().zip(by_rows(&arguments, Lanes::ln_gamma)) {
        let theirs = if x < 0.0 { f64::NAN } else { libm::lgamma(x) };
        let is_near = (ours - theirs).abs() <= 2e-14 * theirs.abs().max(1.0) && theirs.is_finite();
        assert!(
            is_near || ulps(ours, theirs) == 0.0,
            "at {x:e}: {ours:e}, not {theirs:e}"
        );
    }
}

#[test]
fn powers_keep_their_bounds() {
    let arguments = arguments();
    for y in [0.0, 0.5, 1.0, -0.9, 2.5, -30.0, 1e-9, INFINITY, f64::NAN] {
        for (&x, ours) in arguments.iter().zip(by_rows(&arguments, |x| x.powf(y))) {
            let theirs = if x < 0.0 && y != 0.0 {
                f64::NAN
            } else {
                x.abs().powf(y)
            };
            let bound = 2.0 + 3.0 * (y * x.ln()).abs().min(750.0);
            // Within the bound of overflow, either side of it is right.
            let distance = ulps(ours.clamp(0.0, f64::MAX), theirs.clamp(0.0, f64::MAX));
            assert!(distance <= bound, "{x:e} to {y}: {ours:e}, not {theirs:e}");
        }
    }
    for n in [0, 1, 2, 3, 7, 30, -1, -2, -11] {
        for (&x, ours) in arguments.iter().zip(by_rows(&arguments, |x| x.powi(n))) {
            let (n, theirs) = (f64::from(n), x.powf(n.into()));
            let is_in_range = x.powf(n.abs()).is_normal() || !x.is_finite() || x == 0.0;
            assert!(
                !is_in_range || ulps(ours, theirs) <= n.abs(),
                "{x:e} to {n}: {ours:e}"
            );
        }
    }
}

#[test]
fn one_number_gives_the_bits_of_its_lane() {
    fn all<R: Real>(x: R) -> [R; 6] {
        [
            x.ln(),
            x.ln_1p(),
            x.exp(),
            x.exp_m1(),
            x.ln_gamma(),
            x.powf(R::from(0.7)),
        ]
    }
    for row in arguments().as_chunks::<LANES>().0 {
        let together = all(Lanes::from(*row));
        for (lane, &x) in row.iter().enumerate() {
            for (alone, row) in all(x).into_iter().zip(&together) {
                let are_nan = alone.is_nan() && row[lane].is_nan();
                assert!(
                    are_nan || alone.to_bits() == row[lane].to_bits(),
                    "at {x:e}"
                );
            }
        }
    }
}

#[test]
fn a_sum_over_data_counts_each_row_once() {
    for rows in [0, 1, 31, 32, 33, 100] {
        let column: Vec<f64> = (1..=rows).map(f64::from).collect();
        let total = sum_over([&column], |[x]| x);
        assert_eq!(total, f64::from(rows * (rows + 1) / 2));
    }
    assert!(sum_over([&[1.0], &[]], |[x, _]| x).is_nan());
}
