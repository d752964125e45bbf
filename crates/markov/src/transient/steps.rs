//! The law of a chain after a number of steps, and of the step at which it first hits a target.

use mc_core::engine::require_within;
use ndarray::{Array2, ArrayView2};

use crate::error::require_table_fits;
use crate::graph::Graph;
use crate::number::{Number, add_multiple, normalise, rows, rows_mut};
use crate::solve::dense::add_product;
use crate::solve::{require_exact_cost_fits, row_bits};
use crate::{ByState, Chain, DiscreteTime, Hitting, Result, Scalar, Start};

/// The most multiplications along edges that a question may take: a few minutes' worth.
const MAX_WORK: f64 = 2e11;
/// A multiplication in a matrix product costs this much of one along an edge.
const PRODUCT_COST: f64 = 1.0 / 40.0;

impl<T: Scalar> Chain<T> {
    /// The law of the state after `steps` steps.
    ///
    /// ```
    /// let flip = markov::Chain::from_rows([[0.0, 1.0], [1.0, 0.0]])?;
    /// assert_eq!(flip.law_after(0, 1_000_000_000_001)?[..], [0.0, 1.0]);
    /// # Ok::<(), markov::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `start` is not a state or a law, and [`TooLarge`](mc_core::Error::TooLarge) for more
    /// than a few minutes of work.
    ///
    /// # Complexity
    /// The lesser of `steps × edges` and `n³ log(steps)`.
    pub fn law_after(&self, start: impl Start<T>, steps: u64) -> Result<ByState<T>> {
        let mut law = start.law_over(&self.states)?;
        let doublings = steps.checked_ilog2().unwrap_or(0);
        if prefers_squaring(&self.graph, steps as f64, doublings.into())? {
            let mut power = to_dense(&self.graph);
            for bit in 0..=doublings {
                if steps >> bit & 1 == 1 {
                    law = times_matrix(&law, power.view());
                }
                if bit < doublings {
                    power = stochastic_product(power.view(), power.view());
                }
            }
        } else {
            let mut stepper = Stepper::new(&self.graph);
            (0..steps).for_each(|_| stepper.step(&mut law));
        }
        normalise(&mut law);
        Ok(ByState::new(&self.states, law))
    }
}

impl<T: Scalar> Hitting<'_, DiscreteTime, T> {
    /// The first-passage law: entry `n`, up to `steps`, is the probability that the hit comes at
    /// step `n` exactly. Running totals give the probability of a hit by then.
    ///
    /// ```
    /// let coin = markov::Chain::from_rows([[0.5, 0.5], [0.5, 0.5]])?;
    /// assert_eq!(coin.hitting([1])?.time_law(0, 3)?, [0.0, 0.5, 0.25, 0.125]);
    /// # Ok::<(), markov::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Chain::law_after`](crate::Process::law_after).
    pub fn time_law(&self, start: impl Start<T>, steps: usize) -> Result<Vec<T>> {
        let graph = &self.process.graph;
        let mut waiting = start.law_over(&self.process.states)?;
        require_table_fits(steps, 1)?;
        require_work_fits(graph, step_work(graph) * steps as f64, steps as f64)?;
        let targets: Vec<usize> = (0..graph.len())
            .filter(|&state| self.target[state])
            .collect();
        let mut stepper = Stepper::new(graph);
        let hits = (0..=steps).map(|step| {
            if step > 0 {
                stepper.step(&mut waiting);
            }
            let mut hit = T::zero();
            for &state in &targets {
                hit.add(&std::mem::replace(&mut waiting[state], T::zero()));
            }
            hit
        });
        Ok(hits.collect())
    }
}

fn step_work<T>(graph: &Graph<T>) -> f64 {
    (graph.edge_count() + 2 * graph.len()) as f64
}

/// Refuses too much work. Exact numbers grow by the digits of every distinct denominator
/// at each of the `steps`.
fn require_work_fits<T: Scalar>(graph: &Graph<T>, work: f64, steps: f64) -> Result<()> {
    if T::EXACT {
        let mut bits: Vec<f64> = (0..graph.len())
            .map(|state| row_bits(graph, state))
            .collect();
        bits.sort_by(f64::total_cmp);
        bits.dedup();
        require_exact_cost_fits(work, bits.iter().sum::<f64>() * steps)?;
    }
    Ok(require_within(
        "the number of multiplications",
        work,
        MAX_WORK,
    )?)
}

/// Whether so many matrix `products` are cheaper than so many `steps`, unless both cost too much.
pub(crate) fn prefers_squaring<T: Scalar>(
    graph: &Graph<T>,
    steps: f64,
    products: f64,
) -> Result<bool> {
    let len = graph.len() as f64;
    let stepping = step_work(graph) * steps;
    let product = if T::EXACT {
        len
    } else {
        len * PRODUCT_COST + 1.0
    } * len
        * len;
    let squaring = (products + 1.0) * (product + 100.0);
    require_work_fits(graph, stepping.min(squaring), steps)?;
    Ok(squaring < stepping)
}

/// Moves laws on by one step.
pub(crate) struct Stepper<'a, T> {
    graph: &'a Graph<T>,
    next: Vec<T>,
}

impl<'a, T: Number> Stepper<'a, T> {
    pub(crate) fn new(graph: &'a Graph<T>) -> Self {
        let next = vec![T::zero(); graph.len()];
        Self { graph, next }
    }

    pub(crate) fn step(&mut self, law: &mut Vec<T>) {
        let (graph, next) = (self.graph, &mut self.next[..]);
        next.fill(T::zero());
        T::vectorize(
            #[inline(always)]
            || {
                for (from, mass) in law.iter().enumerate().filter(|(_, mass)| !mass.is_zero()) {
                    match graph.weights(from) {
                        row if row.len() == next.len() => add_multiple(next, mass, row),
                        _ => graph
                            .row(from)
                            .for_each(|(to, p)| next[to].add_product(mass, p)),
                    }
                }
            },
        );
        std::mem::swap(law, &mut self.next);
    }
}

pub(crate) fn to_dense<T: Number>(graph: &Graph<T>) -> Array2<T> {
    let mut matrix = Array2::from_elem((graph.len(), graph.len()), T::zero());
    for (from, to, weight) in graph.edges() {
        matrix[[from, to]] = weight.clone();
    }
    matrix
}

pub(crate) fn times_matrix<T: Number>(law: &[T], matrix: ArrayView2<T>) -> Vec<T> {
    let mut product = vec![T::zero(); law.len()];
    for (mass, row) in law.iter().zip(rows(matrix)) {
        add_multiple(&mut product, mass, row);
    }
    product
}

pub(crate) fn product<T: Number>(left: ArrayView2<T>, right: ArrayView2<T>) -> Array2<T> {
    let mut product = Array2::from_elem(left.dim(), T::zero());
    add_product(product.view_mut(), left, right);
    product
}

/// The product of two transition matrices. Its rows are brought back to a sum of 1, since repeated
/// squaring would double their rounding error each time.
pub(crate) fn stochastic_product<T: Number>(
    left: ArrayView2<T>,
    right: ArrayView2<T>,
) -> Array2<T> {
    let mut product = product(left, right);
    rows_mut(&mut product.view_mut()).for_each(normalise);
    product
}
