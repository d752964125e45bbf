//! Loops over Markov chains. The size is the number of steps after burn-in, over all chains, and
//! the answer is the mean of each coordinate.

use std::array::from_fn;

use rand::RngExt;
use rand::rngs::SmallRng;
use rand_distr::{Distribution, Exp1, StandardNormal};

use super::{BATCHES, rng};
use crate::inputs::{FAILURE_HOURS, growth_rows, poisson_rows};
use crate::{Answer, Clock, Figure, Result};

/// The number of chains, where a workload does not say otherwise.
pub const CHAINS: usize = 64;

/// The steps dropped from the start of each chain, where a workload does not say otherwise.
pub const BURN_IN: usize = 500;

/// Target N(3, 5²), normal steps of deviation 2, from 100.
pub fn mh_normal(steps: usize, clock: &mut Clock) -> Result<Answer> {
    let log_density = |[x]: [f64; 1]| -0.02 * (x - 3.0) * (x - 3.0);
    let chain = || metropolis([100.0], log_density, normal_steps([2.0]));
    Ok(clock.time(|| means(CHAINS, BURN_IN, steps, chain)))
}

/// Target ln x + 6 ln(1 − x) on (0, 1), steps U(−0.2, 0.2), from 0.1.
pub fn mh_beta(steps: usize, clock: &mut Clock) -> Result<Answer> {
    Ok(clock.time(|| means(CHAINS, BURN_IN, steps, beta_walk)))
}

/// [`mh_beta`] with one chain.
pub fn mh_single(steps: usize, clock: &mut Clock) -> Result<Answer> {
    Ok(clock.time(|| means(1, BURN_IN, steps, beta_walk)))
}

fn beta_walk() -> impl FnMut(&mut SmallRng) -> [f64; 1] {
    let log_density = |[x]: [f64; 1]| {
        if 0.0 < x && x < 1.0 {
            x.ln() + 6.0 * (1.0 - x).ln()
        } else {
            f64::NEG_INFINITY
        }
    };
    metropolis([0.1], log_density, |[x], rng| {
        [x + 0.4 * (rng.random::<f64>() - 0.5)]
    })
}

/// The Weibull likelihood of [`FAILURE_HOURS`], flat in shape > 0 and scale > 0, with normal steps
/// of deviations (0.15, 450), from (1.5, 2500).
pub fn mh_weibull(steps: usize, clock: &mut Clock) -> Result<Answer> {
    let log_hours = FAILURE_HOURS.map(f64::ln);
    let (count, sum_of_logs) = (log_hours.len() as f64, log_hours.iter().sum::<f64>());
    let log_density = |[shape, scale]: [f64; 2]| {
        if shape <= 0.0 || scale <= 0.0 {
            return f64::NEG_INFINITY;
        }
        let log_scale = scale.ln();
        let hazards = log_hours.iter().map(|t| (shape * (t - log_scale)).exp());
        count * (shape.ln() - shape * log_scale) + (shape - 1.0) * sum_of_logs
            - hazards.sum::<f64>()
    };
    let chain = || metropolis([1.5, 2500.0], log_density, normal_steps([0.15, 450.0]));
    Ok(clock.time(|| means(CHAINS, BURN_IN, steps, chain)))
}

/// The Poisson regression Σ y (a + b x) − exp(a + b x) on [`poisson_rows`], flat in a and b: 4
/// chains, 50 steps of burn-in, normal steps of deviations (0.012, 0.02), from (0.5, 0.3).
pub fn mh_data(steps: usize, clock: &mut Clock) -> Result<Answer> {
    let (xs, ys) = poisson_rows();
    let sum_y: f64 = ys.iter().sum();
    let sum_xy: f64 = xs.iter().zip(&ys).map(|(x, y)| x * y).sum();
    let log_density = |[a, b]: [f64; 2]| {
        a * sum_y + b * sum_xy - xs.iter().map(|x| (a + b * x).exp()).sum::<f64>()
    };
    let chain = || metropolis([0.5, 0.3], log_density, normal_steps([0.012, 0.02]));
    Ok(clock.time(|| means(4, 50, steps, chain)))
}

/// Where the chains of [`mh_large`] start.
pub const GROWTH_START: [f64; 4] = [10.0, 1.0, 5.0, 0.5];
/// The deviations of their normal steps.
pub const GROWTH_STEPS: [f64; 4] = [0.1, 0.04, 0.05, 0.03];

/// A logistic curve through [`growth_rows`] with Student errors of 4 degrees of freedom, flat in
/// its positive top, rate, middle and sigma.
pub fn mh_large(steps: usize, clock: &mut Clock) -> Result<Answer> {
    let rows = growth_rows();
    let log_density = |point: [f64; 4]| {
        if point.iter().any(|&x| x <= 0.0) {
            return f64::NEG_INFINITY;
        }
        let [top, rate, middle, sigma] = point;
        let precision = 1.0 / sigma;
        let terms = rows.iter().map(|(time, size)| {
            let error = (size - top / (1.0 + (rate * (middle - time)).exp())) * precision;
            (1.0 + 0.25 * error * error).ln()
        });
        -(rows.len() as f64) * sigma.ln() - 2.5 * terms.sum::<f64>()
    };
    let chain = || metropolis(GROWTH_START, log_density, normal_steps(GROWTH_STEPS));
    Ok(clock.time(|| means(CHAINS, BURN_IN, steps, chain)))
}

/// Gibbs sweeps on the normal with means (1, −1), deviations (1, 2) and correlation 0.5, from the
/// means.
pub fn gibbs_normal(sweeps: usize, clock: &mut Clock) -> Result<Answer> {
    let deviation = 0.75_f64.sqrt();
    let chain = || {
        let mut y = -1.0;
        #[inline(always)]
        move |rng: &mut SmallRng| {
            let x = 0.25 * y + (1.25 + deviation * normal(rng));
            y = x + (2.0 * deviation * normal(rng) - 2.0);
            [x, y]
        }
    };
    Ok(clock.time(|| means(CHAINS, BURN_IN, sweeps, chain)))
}

#[inline(always)]
fn normal(rng: &mut SmallRng) -> f64 {
    StandardNormal.sample(rng)
}

fn normal_steps<const D: usize>(
    deviations: [f64; D],
) -> impl Fn([f64; D], &mut SmallRng) -> [f64; D] {
    #[inline(always)]
    move |mut x, rng| {
        for (x, deviation) in x.iter_mut().zip(deviations) {
            *x += deviation * normal(rng);
        }
        x
    }
}

/// A chain, as the function that takes its next step.
///
/// Left to itself the compiler may or may not inline the step, or branch on its outcome, and the
/// wrong choice costs up to half as much again. So both are fixed at what measures fastest.
fn metropolis<const D: usize>(
    mut state: [f64; D],
    log_density: impl Fn([f64; D]) -> f64,
    propose: impl Fn([f64; D], &mut SmallRng) -> [f64; D],
) -> impl FnMut(&mut SmallRng) -> [f64; D] {
    let mut current = log_density(state);
    #[inline(always)]
    move |rng| {
        let candidate = propose(state, rng);
        let proposed = log_density(candidate);
        // −ln U is exponential, and the ziggurat is quicker than a logarithm.
        if current - proposed < Exp1.sample(rng) {
            std::hint::black_box(());
            (state, current) = (candidate, proposed);
        }
        state
    }
}

/// Runs the chains one after another and averages each coordinate.
fn means<const D: usize, Step: FnMut(&mut SmallRng) -> [f64; D]>(
    chains: usize,
    burn_in: usize,
    steps: usize,
    new_chain: impl Fn() -> Step,
) -> Answer {
    let mut rng = rng();
    let batch = steps / BATCHES;
    let mut totals = [[0.0; D]; BATCHES];
    for totals in totals.chunks_mut(BATCHES / chains) {
        let mut step = new_chain();
        for _ in 0..burn_in {
            step(&mut rng);
        }
        for total in totals {
            let mut sum = [0.0; D];
            for _ in 0..batch {
                let state = step(&mut rng);
                sum = from_fn(|i| sum[i] + state[i]);
            }
            *total = sum;
        }
    }
    let mean = |i| {
        Figure::mean_of(
            totals
                .iter()
                .map(|total: &[f64; D]| total[i] / batch as f64),
        )
    };
    (0..D).map(mean).collect()
}
