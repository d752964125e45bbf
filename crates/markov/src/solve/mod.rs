//! The linear systems behind every long-run and hitting question.
//!
//! With `w` the weights between different states and `d[i] = Σ w[i][j]` over every other state, the
//! two systems on a set of states are
//!
//! - right: `d[i] x[i] − Σ w[i][j] x[j] = b[i]`, the reward gathered from `i` until the set is left;
//! - left: `d[j] x[j] − Σ x[i] w[i][j] = b[j]`, the time spent in `j` when `b` flows in.
//!
//! Neither reads the diagonal, so they serve probabilities and rates alike.

mod block;
pub(crate) mod dense;
mod equations;
mod factors;
mod iteration;
mod krylov;
mod plan;
mod source;
mod stepping;

use std::cell::OnceCell;

use block::Block;
use mc_core::engine::require_within;
use rayon::prelude::*;

use crate::graph::{Component, Components, Graph};
use crate::number::{Number, normalise};
use crate::{Result, Scalar};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Side {
    Right,
    Left,
}

/// The thresholds between methods. Tests shrink them to drive small chains down every path.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tuning {
    /// A dense matrix of this many states or fewer is not split further.
    pub block: usize,
    /// A set with fewer than this many pairs of states for each edge is one dense front.
    pub sparsity: usize,
    /// The zeros that a front may take in to grow.
    pub padding: usize,
    /// The most entries that the fronts of a sparse chain may hold.
    pub max_entries: f64,
    /// Whether to try iteration even where reduction is cheap.
    pub iterate: bool,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            block: 16,
            sparsity: 24,
            padding: 24,
            max_entries: 4e8,
            iterate: false,
        }
    }
}

impl Tuning {
    fn prefers_dense(self, states: usize, edges: usize) -> bool {
        states * states < self.sparsity * edges
    }
}

/// Values, with the bound on their relative error if iteration had a part in them.
pub(crate) struct Solved<N> {
    pub values: Vec<N>,
    pub error_bound: Option<f64>,
}

impl<N> Solved<N> {
    pub fn direct(values: Vec<N>) -> Self {
        Self {
            values,
            error_bound: None,
        }
    }
}

/// The bound for a result that is built from two others without subtraction.
pub(crate) fn add_bounds(first: Option<f64>, second: Option<f64>) -> Option<f64> {
    first.into_iter().chain(second).reduce(|a, b| a + b)
}

/// Refuses exact arithmetic that would take more than a few minutes. An answer's digits grow to
/// about the sum of those of the rows, and each operation costs a greatest common divisor.
pub(crate) fn require_exact_work_fits<T: Scalar>(
    graph: &Graph<T>,
    states: &[usize],
    work: f64,
) -> Result<()> {
    if !T::EXACT {
        return Ok(());
    }
    let bits = states.iter().map(|&state| row_bits(graph, state).max(1.0));
    require_exact_cost_fits(work, bits.sum())
}

/// The length of the longest denominator in a row.
pub(crate) fn row_bits<T: Scalar>(graph: &Graph<T>, state: usize) -> f64 {
    graph.weights(state).iter().map(T::bits).fold(0.0, f64::max)
}

/// Refuses `operations` on fractions of `bits` each that would take more than a few minutes.
pub(crate) fn require_exact_cost_fits(operations: f64, bits: f64) -> Result<()> {
    let what = "the number of word operations for an exact answer";
    Ok(require_within(
        what,
        operations * (1.0 + bits / 64.0).powf(1.5),
        5e9,
    )?)
}

/// Runs `count` independent jobs of about `work` multiplications each, on all cores if that pays.
pub(crate) fn map_jobs<R: Send, C: FromIterator<R> + FromParallelIterator<R>>(
    count: usize,
    work: usize,
    job: impl Fn(usize) -> R + Send + Sync,
) -> C {
    if count > 1 && count.saturating_mul(work) >= dense::PARALLEL_WORK {
        (0..count).into_par_iter().map(job).collect()
    } else {
        (0..count).map(job).collect()
    }
}

/// The stationary law of a closed class, in the order of its members.
pub(crate) fn stationary<T: Scalar>(
    graph: &Graph<T>,
    class: Component,
    tuning: Tuning,
) -> Result<Solved<T::Wide>> {
    let is_whole = class.len() == graph.len();
    let mut law = match is_whole.then(|| stepping::balance(graph, tuning)).flatten() {
        Some(law) => law,
        None => Block::new(graph, class, tuning)?.balance(),
    };
    normalise(&mut law.values);
    law.error_bound = add_bounds(law.error_bound, law.error_bound);
    Ok(law)
}

/// A [`System`] for a few solves, which is factorised only when stepping fails one.
pub(crate) struct LazySystem<'a, T: Scalar> {
    graph: &'a Graph<T>,
    included: Vec<bool>,
    tuning: Tuning,
    factorised: OnceCell<Result<System<T>>>,
}

impl<'a, T: Scalar> LazySystem<'a, T> {
    pub fn new(graph: &'a Graph<T>, included: &[bool], tuning: Tuning) -> Self {
        Self {
            graph,
            included: included.to_vec(),
            tuning,
            factorised: OnceCell::new(),
        }
    }

    /// As [`System::solve`].
    pub fn solve(&self, side: Side, mut values: Vec<T::Wide>) -> Result<Solved<T::Wide>> {
        let (graph, included, tuning) = (self.graph, &self.included, self.tuning);
        if (values.iter().zip(included)).all(|(value, included)| !included || value.is_zero()) {
            return Ok(Solved::direct(values));
        }
        if side == Side::Right
            && self.factorised.get().is_none()
            && let error_bound @ Some(_) = stepping::gather(graph, included, &mut values, tuning)
        {
            return Ok(Solved {
                values,
                error_bound,
            });
        }
        let system = (self.factorised).get_or_init(|| System::new(graph, included, tuning));
        system.as_ref().map_err(Clone::clone)?.solve(side, values)
    }
}

/// The systems on a set of states that is surely left, factorised once.
///
/// Each strongly connected part is a block of its own, so acyclic structure causes no fill.
pub(crate) struct System<T: Scalar> {
    parts: Components,
    blocks: Vec<Block<T>>,
    /// The edges from one part to another.
    between: Graph<T>,
}

impl<T: Scalar> System<T> {
    pub fn new(graph: &Graph<T>, included: &[bool], tuning: Tuning) -> Result<Self> {
        let parts = Components::new(graph, included);
        let work = graph.edge_count() / parts.len().max(1);
        let blocks: Result<_> = map_jobs(parts.len(), work, |part| {
            Block::new(graph, parts.get(part), tuning)
        });
        let mut between = Graph::new();
        for from in 0..graph.len() {
            let edges = if included[from] && parts.len() > 1 {
                usize::MAX
            } else {
                0
            };
            let crossing = (graph.row(from).take(edges))
                .filter(|&(to, _)| included[to] && parts.owner(to) != parts.owner(from));
            between.push_row(crossing.map(|(to, weight)| (to, weight.clone())));
        }
        Ok(Self {
            parts,
            blocks: blocks?,
            between,
        })
    }

    /// Solves for a non-negative right-hand side. States outside the set keep their values.
    pub fn solve(&self, side: Side, mut values: Vec<T::Wide>) -> Result<Solved<T::Wide>> {
        let mut error_bound = None;
        let mut local = Vec::new();
        for step in 0..self.parts.len() {
            let part = match side {
                Side::Right => step,
                Side::Left => self.parts.len() - 1 - step,
            };
            let members = self.parts.get(part).members;
            local.clear();
            for &from in members {
                let mut value = values[from].clone();
                if side == Side::Right {
                    for (to, weight) in self.between.row(from) {
                        value.add_product(&weight.widen(), &values[to]);
                    }
                }
                local.push(value);
            }
            if local.iter().all(Number::is_zero) {
                continue;
            }
            error_bound = add_bounds(error_bound, self.blocks[part].solve(side, &mut local)?);
            for (&from, value) in members.iter().zip(local.drain(..)) {
                if side == Side::Left {
                    for (to, weight) in self.between.row(from) {
                        values[to].add_product(&weight.widen(), &value);
                    }
                }
                values[from] = value;
            }
        }
        Ok(Solved {
            values,
            error_bound,
        })
    }
}
