//! Statistical checks that the tests share.

use mc_core::{Estimate, JointLaw, Run, sample};

pub(crate) const INFINITY: f64 = f64::INFINITY;
pub(crate) const LINE: (f64, f64) = (-INFINITY, INFINITY);
pub(crate) const UNIT: (f64, f64) = (0.0, 1.0);
pub(crate) const DRAWS: u64 = 50_000;

pub(crate) fn draws(law: &impl JointLaw) -> Vec<f64> {
    sample(law, &Run::samples(DRAWS)).unwrap()
}

/// Whether the Kolmogorov-Smirnov test passes, at a false-alarm level of 1e-6.
pub(crate) fn fits(mut draws: Vec<f64>, cdf: impl Fn(f64) -> f64) -> bool {
    draws.sort_by(f64::total_cmp);
    let count = draws.len() as f64;
    let is_near = |(rank, &x): (usize, &f64)| {
        (cdf(x) * count - (rank as f64 + 0.5)).abs() + 0.5 < 2.7 * count.sqrt()
    };
    draws.iter().enumerate().all(is_near)
}

pub(crate) fn normal_cdf(x: f64) -> f64 {
    0.5 * libm::erfc(-x / std::f64::consts::SQRT_2)
}

/// Trusted, and within five standard errors: a false alarm under once in 10,000.
#[track_caller]
pub(crate) fn assert_agrees(estimate: Estimate, exact: f64) {
    let holds = estimate.is_trusted() && estimate.agrees_with(exact);
    assert!(holds, "{estimate} is not {exact}");
}

/// Whether, over 1000 seeds, nearly all intervals are trusted and 92% to 98% of those cover `exact`.
/// For true 95% intervals, that fails about once in 10,000.
pub(crate) fn is_honest(exact: f64, estimate: impl Fn(u64) -> Estimate) -> bool {
    let trusted: Vec<_> = (0..1000)
        .map(estimate)
        .filter(Estimate::is_trusted)
        .collect();
    let covering = trusted
        .iter()
        .filter(|estimate| estimate.covers(exact))
        .count();
    println!("{covering} of {} trusted intervals cover", trusted.len());
    trusted.len() >= 950 && (0.92..0.98).contains(&(covering as f64 / trusted.len() as f64))
}

pub(crate) fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.unwrap().install(work)
}
