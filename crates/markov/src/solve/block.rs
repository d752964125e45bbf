//! One strongly connected set of states, prepared by the method that suits it.

use super::iteration::Iteration;
use super::plan::{Links, Plan};
use super::reduction::Reduction;
use super::source::{DenseSource, SparseSource, isolate};
use super::{Side, Solved, Tuning, require_exact_work_fits};
use crate::graph::{Component, Graph};
use crate::number::{Number, Widen};
use crate::{Error, Result};

/// A graph wider than this is not even searched for an order.
const MAX_WIDTH: usize = 50_000;
/// Iteration is tried first when reduction would take more multiplications than this for each edge.
const WORK_PER_EDGE: f64 = 3e4;
/// Reduction this cheap is always taken.
const SMALL_WORK: f64 = 3e9;

pub(super) enum Block<T: Widen> {
    /// One state, and the weight with which it leaves.
    Single(T),
    Reduced(Box<Reduction<T>>),
    Iterated(Box<Iteration<T>>),
}

impl<T: Widen> Block<T> {
    pub(super) fn new(graph: &Graph<T>, states: Component, tuning: Tuning) -> Result<Self> {
        if let [state] = *states.members {
            return Ok(Self::Single(graph.outflow(state)));
        }
        let len = states.len();
        let edges: usize = states.members.iter().map(|&s| graph.weights(s).len()).sum();
        let affordable = |plan: &Plan| require_exact_work_fits(graph, states.members, plan.work());
        if tuning.prefers_dense(len, edges) {
            let plan = Plan::dense(len);
            affordable(&plan)?;
            let source = DenseSource { graph, states };
            return Ok(Self::Reduced(Reduction::new(plan, tuning, &source).into()));
        }

        let (inner, exits) = isolate(graph, states);
        let links = Links::new(&inner);
        let width = links.width();
        let plan = || {
            let plan = (width <= MAX_WIDTH)
                .then(|| Plan::sparse(&links, tuning.padding, tuning.max_entries));
            plan.flatten()
        };
        let costly = |work: f64| tuning.iterate || work > SMALL_WORK + WORK_PER_EDGE * edges as f64;
        let looks_costly = costly((width as f64).powi(3) / 3.0);
        let mut planned = if looks_costly { None } else { plan() };
        let mut failure = Error::Core(mc_core::Error::TooLarge {
            name: "the number of states in a densely linked class of an exact chain",
            size: len as f64,
            limit: tuning.max_entries.sqrt(),
        });
        if !T::EXACT && planned.as_ref().is_none_or(|plan| costly(plan.work())) {
            match Iteration::new(&inner, &exits) {
                Ok(iteration) => return Ok(Self::Iterated(Box::new(iteration))),
                Err(error) => failure = error,
            }
        }
        if looks_costly {
            planned = plan();
        }
        let plan = planned.ok_or(failure)?;
        affordable(&plan)?;
        let source = SparseSource::new(&inner, &exits, &plan);
        Ok(Self::Reduced(Reduction::new(plan, tuning, &source).into()))
    }

    /// Replaces the non-negative `values` by the solution that has them as its right-hand side, and
    /// returns the bound on its relative error if it was found by iteration.
    pub(super) fn solve(&self, side: Side, values: &mut [T::Wide]) -> Result<Option<f64>> {
        match self {
            Self::Single(outflow) => values[0] = values[0].over(&outflow.widen()),
            Self::Reduced(reduction) => reduction.solve(side, values),
            Self::Iterated(iteration) => return iteration.solve(side, values).map(Some),
        }
        Ok(None)
    }

    /// The stationary law, up to scale, of a block that has no exit.
    pub(super) fn balance(&self) -> Solved<T::Wide> {
        match self {
            Self::Single(_) => Solved::direct(vec![T::Wide::one()]),
            Self::Reduced(reduction) => Solved::direct(reduction.balance()),
            Self::Iterated(iteration) => iteration.balance(),
        }
    }
}
