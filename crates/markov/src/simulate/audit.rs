//! Looking for what the paths have missed.
//!
//! Paths cannot show a region that few or none have reached, however much it matters. The matrix can.
//! A chain that is quick to solve is solved. On any other, scouts start from the states where it
//! lingers longest and from random ones, and must find what the paths found.

use mc_core::engine::trust::thresholds::{LEAST_ERROR, SOLVED_STATES};
use mc_core::{Estimate, LANES, Stream, Verdict};

use crate::graph::Graph;
use crate::{Chain, Result};

/// How many steps ahead the search for slow states looks.
const STEPS_AHEAD: usize = 24;

/// Holds an estimate that its paths find no fault with against the solved mean and the solved
/// variance of a sample, or else has it `scouted`.
pub(super) fn audited(
    chain: &Chain,
    estimate: Estimate,
    solve: &dyn Fn() -> Result<(f64, f64)>,
    scouted: &dyn Fn() -> Result<Estimate>,
) -> Result<Estimate> {
    if !estimate.is_trusted() {
        return Ok(estimate);
    }
    let Some(Ok((mean, variance))) = (chain.len() <= SOLVED_STATES).then(solve) else {
        return scouted();
    };
    let std_error = (variance.max(0.0) / estimate.samples as f64).sqrt();
    Ok(
        match estimate.agrees_with(mean) && estimate.std_error >= LEAST_ERROR * std_error {
            true => estimate,
            false => estimate.doubted(Verdict::Unconfirmed),
        },
    )
}

/// Of these `states`, those from which the mean of `values` some steps later is lowest and highest.
/// Any other state counts as 0.
pub(super) fn extremes(
    graph: &Graph<f64>,
    states: &[usize],
    values: &mut dyn FnMut(usize) -> f64,
) -> [usize; 2] {
    let mut means = vec![0.0; graph.len()];
    states
        .iter()
        .for_each(|&state| means[state] = values(state));
    for _ in 0..STEPS_AHEAD {
        let mean = |&state: &usize| graph.row(state).map(|(to, p)| p * means[to]).sum();
        let next: Vec<f64> = states.iter().map(mean).collect();
        (states.iter().zip(next)).for_each(|(&state, mean)| means[state] = mean);
    }
    let (states, order) = (states.iter().copied(), |a: &usize, b: &usize| {
        means[*a].total_cmp(&means[*b])
    });
    [states.clone().min_by(order), states.max_by(order)].map(Option::unwrap_or_default)
}

/// Two of these `states` where the chain lingers: noise on them is slowest to average out there.
pub(super) fn traps(graph: &Graph<f64>, states: &[usize], stream: &mut Stream) -> [usize; 2] {
    extremes(graph, states, &mut |_| stream.uniform::<f64>() - 0.5)
}

/// A row of these `states`, at random.
pub(super) fn scattered(states: &[usize], stream: &mut Stream) -> [usize; LANES] {
    std::array::from_fn(|_| states[(stream.uniform::<f64>() * states.len() as f64) as usize])
}
