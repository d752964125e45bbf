//! What only continuous time has: the jump chain, and the law at a time by uniformisation.

use mc_core::engine::{require_non_negative, require_within};
use ndarray::Array2;

use crate::graph::Graph;
use crate::number::{add_multiple, normalise, rows_mut};
use crate::transient::steps::{
    Stepper, prefers_squaring, product, stochastic_product, times_matrix, to_dense,
};
use crate::{ByState, Chain, Generator, Result, Scalar, Start};

/// The ticks counted in a short interval, which holds 1/16 of one on average at most.
const SHORT_TERMS: usize = 12;

impl<T: Scalar> Generator<T> {
    /// The chain of the states visited, without the times spent in them. An absorbing state stays put.
    ///
    /// ```
    /// let rates = markov::Generator::from_rows([[-4.0, 1.0, 3.0], [0.0; 3], [2.0, 0.0, -2.0]])?;
    /// assert_eq!(rates.jump_chain().to_rows()?, [[0.0, 0.25, 0.75], [0.0, 1.0, 0.0], [1.0, 0.0, 0.0]]);
    /// # Ok::<(), markov::Error>(())
    /// ```
    pub fn jump_chain(&self) -> Chain<T> {
        let graph = Graph::from_fn(self.len(), |from, edges| {
            let outflow = self.graph.outflow(from);
            edges.extend(
                self.graph
                    .row(from)
                    .map(|(to, rate)| (to, rate.over(&outflow))),
            );
            if edges.is_empty() {
                edges.push((from, T::one()));
            }
        });
        Chain::from_graph(&self.states, graph)
    }
}

impl Generator {
    /// The law of the state at a time.
    ///
    /// The chain is run as a discrete one that steps at the ticks of a Poisson clock. Nothing is
    /// subtracted and no term above 1e-300 is dropped, so small probabilities keep their digits.
    ///
    /// ```
    /// let bulb = markov::Generator::from_labelled_edges([("lit", "dead", 0.5)])?;
    /// assert!((bulb.law_at("lit", 200.0)?["lit"] / (-100f64).exp() - 1.0).abs() < 1e-12);
    /// # Ok::<(), markov::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `start` is not a state or a law, or `time` is negative or not finite, and
    /// [`TooLarge`](mc_core::Error::TooLarge) for more than a few minutes of work.
    ///
    /// # Complexity
    /// With `t` the time multiplied by the greatest exit rate, the lesser of `t × edges` and
    /// `n³ log t`. So a small chain may be as stiff as you like.
    pub fn law_at(&self, start: impl Start<f64>, time: f64) -> Result<ByState> {
        let start = start.law_over(&self.states)?;
        require_non_negative("the time", time)?;
        let outflows: Vec<f64> = (0..self.len())
            .map(|state| self.graph.outflow(state))
            .collect();
        let fastest = outflows.iter().fold(0.0, |a: f64, &b| a.max(b));
        // A clock a little faster than every state keeps the chance of staying free of cancellation.
        let share = |rate: f64| rate / fastest * (15.0 / 16.0);
        let ticks = time * fastest * (16.0 / 15.0);
        if ticks == 0.0 {
            return Ok(ByState::new(&self.states, start));
        }
        require_within("the number of expected jumps", ticks, 1e100)?;
        let uniformised = Graph::from_fn(self.len(), |from, edges| {
            edges.extend(self.graph.row(from).map(|(to, &rate)| (to, share(rate))));
            edges.push((from, 1.0 - share(outflows[from])));
        });

        // The intervals outnumber the ticks and the states, so no likely path crowds one of them.
        let doublings = libm::log2(16.0 * ticks.max(self.len() as f64)).ceil();
        let steps = ticks + 38.0 * ticks.sqrt() + 200.0;
        let mut law = if prefers_squaring(&uniformised, steps, doublings + SHORT_TERMS as f64)? {
            let mut matrix = over_short_time(&uniformised, ticks / libm::exp2(doublings));
            for _ in 0..doublings as usize {
                matrix = stochastic_product(matrix.view(), matrix.view());
            }
            times_matrix(&start, matrix.view())
        } else {
            over_ticks(&uniformised, start, ticks)
        };
        normalise(&mut law);
        Ok(ByState::new(&self.states, law))
    }
}

/// The transition matrix over a time with `mean` ticks, by Horner's rule.
fn over_short_time(uniformised: &Graph<f64>, mean: f64) -> Array2<f64> {
    let step = to_dense(uniformised);
    let mut matrix = Array2::eye(step.nrows());
    for term in (1..=SHORT_TERMS).rev() {
        matrix = product(step.view(), matrix.view()) * (mean / term as f64);
        matrix.diag_mut().mapv_inplace(|entry| entry + 1.0);
    }
    rows_mut(&mut matrix.view_mut()).for_each(normalise);
    matrix
}

/// The law after a Poisson number of steps, up to scale.
fn over_ticks(uniformised: &Graph<f64>, mut law: Vec<f64>, mean: f64) -> Vec<f64> {
    // Weights are relative to the mode's, since the first, e^−mean, may underflow.
    let (mut first, mut weight) = (mean as u64, 1.0);
    while first > 0 && weight > 1e-300 {
        weight *= first as f64 / mean;
        first -= 1;
    }
    let mut stepper = Stepper::new(uniformised);
    (0..first).for_each(|_| stepper.step(&mut law));
    let mut total = vec![0.0; law.len()];
    for count in first + 1.. {
        add_multiple(&mut total, &weight, &law);
        weight *= mean / count as f64;
        if count as f64 > mean && weight < 1e-300 {
            break;
        }
        stepper.step(&mut law);
    }
    total
}
