//! Power iteration, for a chain with no zero off its diagonal that soon forgets its start.
//!
//! A dozen passes over the matrix then cost less than reducing it. Like reduction, they never
//! subtract or read the diagonal. An answer is given only with a proven bound on every entry's
//! relative error; `None` leaves the chain to reduction.

use super::dense::{ENTRY_WORK, threads_for};
use super::{Solved, Tuning};
use crate::graph::Graph;
use crate::number::{Number, Widen, all_tame, dot, sum};

/// Reduction costs about one pass for this many states.
const STATES_PER_PASS: usize = 50;
/// Hardly any chain settles in fewer passes, so they are not begun.
const LEAST_PASSES: usize = 12;
/// The rows that are compared before the first pass.
const SAMPLED_ROWS: usize = 12;
/// Power iteration is tried if the moves of every sampled row share this much probability with the next one.
const LEAST_OVERLAP: f64 = 0.1;
/// A stationary law is kept if its error is proven to be within this many times one pass's rounding.
const MOST_AMPLIFICATION: f64 = 100.0;

/// The stationary law, up to scale, of a chain that is one class.
///
/// The ratios of the true law to a guess `x` are a fixed point, but for the last step's change, of
/// averaging by `x`'s time reversal. If any two rows of that share probability `α`, the ratios
/// differ by at most the change over `α` (Dobrushin).
pub(super) fn balance<T: Widen>(graph: &Graph<T>, tuning: Tuning) -> Option<Solved<T::Wide>> {
    let mut iteration = PowerIteration::new(graph, Vec::from_iter(0..graph.len()), tuning)?;
    let outflows = iteration.map_rows(|state| graph.outflow(state));
    let per_time = |flows: &[T]| quotients(flows, &outflows);
    let mut flows = vec![T::one(); graph.len()];
    let (law, inflows, change) = loop {
        let law = per_time(&flows);
        let inflows = iteration.column_sums(&law, &flows, |_, flow, _| flow);
        let change = spread(&inflows, &flows);
        if iteration.has_settled(change)? {
            break (law, inflows, change);
        }
        flows = inflows;
    };

    // Each row of the reversal is held against one measure, a multiple of the flows.
    let (multiple, total) = (iteration.overlap / 2.0, sum(&flows));
    let unit = T::from_f64(multiple).over(&total);
    let measure: Vec<T> = flows.iter().map(|flow| flow.times(&unit)).collect();
    let shared = iteration.column_sums(&law, &inflows, |from, flow, inflow| {
        let cap = measure[from].times(inflow);
        if cap < flow { cap } else { flow }
    });
    let overlap = 2.0 * range(&shared, &inflows).0 - multiple;
    let bound = (change + 2.0 * iteration.rounding) / overlap;

    let law = per_time(&inflows);
    let proven = overlap > 0.0 && bound <= MOST_AMPLIFICATION * iteration.rounding;
    let in_range = [&law, &inflows, &outflows].map(|values| is_in_range(values));
    (proven && in_range == [true; 3]).then(|| Solved {
        values: law.into_iter().map(Into::into).collect(),
        error_bound: Some(bound),
    })
}

/// Solves the right system on the `included` states in place, and returns the bound on the error.
///
/// From each state it follows the reward of the `k`th move, the chance of leaving with that move, and
/// the chance of lasting until it. Once reward and leaving are in the same ratio from every state,
/// they stay so, and the reward still to come is that ratio times the chance of lasting.
pub(super) fn gather<T: Widen>(
    graph: &Graph<T>,
    included: &[bool],
    values: &mut [T::Wide],
    tuning: Tuning,
) -> Option<f64> {
    let states = (0..graph.len()).filter(|&state| included[state]).collect();
    let mut iteration = PowerIteration::new(graph, states, tuning)?;
    let states = iteration.states.clone();
    let outside = Vec::from_iter(included.iter().map(|&is| T::from_f64(f64::from(!is))));
    let (outflows, exits): (Vec<T>, Vec<T>) = iteration
        .map_rows(|state| (graph.outflow(state), weigh(graph, state, &outside)))
        .into_iter()
        .unzip();
    let rewards = Vec::from_iter(states.iter().map(|&state| T::narrow(&values[state])));

    let mut totals = vec![T::zero(); states.len()];
    let mut current = [rewards, exits, outflows.clone()].map(|sums| quotients(&sums, &outflows));
    while !iteration.has_settled(spread(&current[0], &current[1]))? {
        (totals.iter_mut().zip(&current[0])).for_each(|(total, reward)| total.add(reward));
        let by_state = current.map(|local| {
            let mut whole = vec![T::zero(); graph.len()];
            (states.iter().zip(local)).for_each(|(&state, value)| whole[state] = value);
            whole
        });
        let sums = iteration.map_rows(|state| by_state.each_ref().map(|v| weigh(graph, state, v)));
        current = std::array::from_fn(|k| {
            let rows = sums.iter().zip(&outflows);
            rows.map(|(sums, outflow)| sums[k].over(outflow)).collect()
        });
    }
    if !(is_in_range(&outflows) && current.iter().all(|values| is_in_range(values))) {
        return None;
    }

    let [rewards, leaving, lasting] = current;
    let ratio = sum(&rewards).over(&sum(&leaving));
    for ((&state, total), lasting) in states.iter().zip(totals).zip(lasting) {
        values[state] = total.plus(&ratio.times(&lasting)).into();
    }
    Some(spread(&rewards, &leaving) + 3.0 * iteration.passes as f64 * iteration.rounding)
}

/// Passes over the rows of some states, for as long as they promise to beat reduction.
struct PowerIteration<'a, T> {
    graph: &'a Graph<T>,
    states: Vec<usize>,
    /// The least probability that two sampled rows share.
    overlap: f64,
    /// A bound on the relative error that one pass adds.
    rounding: f64,
    passes: usize,
    max_passes: usize,
    last_spread: f64,
}

impl<'a, T: Widen> PowerIteration<'a, T> {
    fn new(graph: &'a Graph<T>, states: Vec<usize>, tuning: Tuning) -> Option<Self> {
        let max_passes = match tuning.iterate {
            true => 200,
            false => states.len() / STATES_PER_PASS,
        };
        let is_full = |&state: &usize| graph.around_diagonal(state).is_some();
        if T::EXACT || max_passes < LEAST_PASSES || states.len() < 2 || !states.iter().all(is_full)
        {
            return None;
        }
        let moves = |&state: &usize| {
            let (mut row, outflow) = (vec![0.0; graph.len()], graph.outflow(state));
            (graph.moves(state)).for_each(|(to, w)| row[to] = w.over(&outflow).approximate());
            row
        };
        // An odd stride meets both sides of a chain whose states alternate in kind.
        let stride = (states.len() / SAMPLED_ROWS) | 1;
        let sample: Vec<Vec<f64>> = states.iter().step_by(stride).map(moves).collect();
        let shared = |pair: &[Vec<f64>]| pair[0].iter().zip(&pair[1]).map(|(a, b)| a.min(*b)).sum();
        let overlap = sample.windows(2).map(shared).fold(1.0, f64::min);
        (overlap >= LEAST_OVERLAP).then(|| Self {
            graph,
            states,
            overlap,
            rounding: f64::EPSILON * (graph.len() / 16 + 64) as f64,
            passes: 0,
            max_passes,
            last_spread: f64::INFINITY,
        })
    }

    /// Whether the `spread` is down to rounding, or `None` if it is falling too slowly to get there.
    fn has_settled(&mut self, spread: f64) -> Option<bool> {
        let goal = f64::EPSILON * (16 + self.graph.len().isqrt()) as f64;
        let rate = spread / std::mem::replace(&mut self.last_spread, spread);
        self.passes += 1;
        let passes_left = self.max_passes.saturating_sub(self.passes);
        let forecast = (0..passes_left).fold(spread, |spread, _| spread * rate);
        // Zeros in a right-hand side take two moves to fill.
        (spread <= goal || forecast <= goal || self.passes <= 2).then_some(spread <= goal)
    }

    fn map_rows<R: Send>(&self, job: impl Fn(usize) -> R + Send + Sync) -> Vec<R> {
        let work = ENTRY_WORK * self.graph.len();
        threads_for(self.states.len() * work).map(&self.states, |&state| job(state))
    }

    /// For each state `to`, the sum of `term(from, law[from] × weight, by_column[to])` over the others.
    fn column_sums(
        &self,
        law: &[T],
        by_column: &[T],
        term: impl Fn(usize, T, &T) -> T + Sync,
    ) -> Vec<T> {
        sum_by_halves(&self.states, law.len(), &|from, sums: &mut [T]| {
            let sides = self.graph.around_diagonal(from).expect("rows are full");
            let mass = law[from].clone();
            T::vectorize(
                #[inline(always)]
                || {
                    for (first, weights) in sides {
                        let columns = sums[first..].iter_mut().zip(&by_column[first..]);
                        for ((sum, own), weight) in columns.zip(weights) {
                            sum.add(&term(from, mass.times(weight), own));
                        }
                    }
                },
            );
        })
    }
}

/// The sum of the rows that `add` supplies, along a tree that does not depend on the threads.
fn sum_by_halves<T: Number>(
    rows: &[usize],
    width: usize,
    add: &(impl Fn(usize, &mut [T]) + Sync),
) -> Vec<T> {
    if rows.len() <= 64 {
        let mut sums = vec![T::zero(); width];
        rows.iter().for_each(|&row| add(row, &mut sums));
        return sums;
    }
    let (upper, lower) = rows.split_at(rows.len() / 2);
    let (mut sums, others) = threads_for(ENTRY_WORK * rows.len() * width).join(
        || sum_by_halves(upper, width, add),
        || sum_by_halves(lower, width, add),
    );
    (sums.iter_mut().zip(&others)).for_each(|(sum, other)| sum.add(other));
    sums
}

/// `Σ weight × values[to]` over the moves from a state.
fn weigh<T: Number>(graph: &Graph<T>, from: usize, values: &[T]) -> T {
    let [(_, before), (next, after)] = graph.around_diagonal(from).expect("rows are full");
    T::vectorize(
        #[inline(always)]
        || dot::<T, T>(before, &values[..from]).plus(&dot(after, &values[next..])),
    )
}

fn quotients<T: Number>(over: &[T], under: &[T]) -> Vec<T> {
    over.iter().zip(under).map(|(a, b)| a.over(b)).collect()
}

/// The least and the greatest ratio.
fn range<T: Number>(over: &[T], under: &[T]) -> (f64, f64) {
    let ratios = over.iter().zip(under).map(|(a, b)| a.over(b).approximate());
    ratios.fold((f64::INFINITY, 0.0), |(low, high), ratio| {
        (low.min(ratio), high.max(ratio))
    })
}

/// By what share the greatest ratio exceeds the least.
fn spread<T: Number>(over: &[T], under: &[T]) -> f64 {
    let (low, high) = range(over, under);
    (high / low - 1.0).abs()
}

/// Beside such values, whatever was lost to underflow is nothing.
fn is_in_range<T: Number>(values: &[T]) -> bool {
    all_tame(values) && values.iter().all(T::is_positive)
}
