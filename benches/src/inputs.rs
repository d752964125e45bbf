//! Inputs that both sides of a workload share. `peers/python/inputs.py` gives the same numbers.

/// Hours to failure of the 43 components in `mh-weibull`.
pub const FAILURE_HOURS: [f64; 43] = [
    293., 1902., 1272., 2987., 469., 3185., 1711., 8277., 356., 822., 2303., 317., 1066., 1181.,
    923., 7756., 2656., 879., 1232., 697., 3368., 486., 6767., 484., 438., 1860., 113., 6062.,
    590., 1633., 2425., 367., 712., 953., 1989., 768., 600., 3041., 1814., 141., 10511., 7796.,
    1462.,
];

/// An endless run of uniform numbers in (0, 1), by SplitMix64, which NumPy can match bit for bit.
pub fn uniforms(seed: u64) -> impl Iterator<Item = f64> {
    (1..).map(move |index: u64| {
        let z = seed.wrapping_add(index.wrapping_mul(0x9E37_79B9_7F4A_7C15));
        let z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        (((z ^ (z >> 31)) >> 12) as f64 + 0.5) / (1u64 << 52) as f64
    })
}

/// The 10,000 rows of `mh-data`: predictors x in (−1, 1), and counts that are Poisson with mean
/// exp(0.5 + 0.3 x).
pub fn poisson_rows() -> (Vec<f64>, Vec<f64>) {
    let rows = uniforms(1).zip(uniforms(2)).take(10_000);
    rows.map(|(u, mut mass_left)| {
        let x = 2.0 * u - 1.0;
        let mean = (0.5 + 0.3 * x).exp();
        let (mut count, mut mass) = (0.0, (-mean).exp());
        while mass_left > mass {
            mass_left -= mass;
            count += 1.0;
            mass *= mean / count;
        }
        (x, count)
    })
    .unzip()
}

/// The 200 rows of `mh-large`: times from 0 to 10, and sizes on the logistic curve
/// 10 / (1 + exp(5 − t)) with noise U(−1, 1).
pub fn growth_rows() -> Vec<(f64, f64)> {
    let row = |(index, u): (u32, f64)| {
        let time = f64::from(index) / 20.0;
        (time, 10.0 / (1.0 + (5.0 - time).exp()) + 2.0 * u - 1.0)
    };
    (0..200).zip(uniforms(3)).map(row).collect()
}

/// The 434 rows of `mh-adaptive`: an uncentred predictor x in (74, 126), and responses
/// 26 + 0.6 x with noise U(−31, 31).
pub fn regression_rows() -> (Vec<f64>, Vec<f64>) {
    let rows = uniforms(4).zip(uniforms(5)).take(434);
    let row = |x: f64, v: f64| (x, 26.0 + 0.6 * x + 62.0 * (v - 0.5));
    rows.map(|(u, v)| row(74.0 + 52.0 * u, v)).unzip()
}
