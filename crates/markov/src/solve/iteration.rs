//! Iteration, for chains whose fill would not fit, with a proven bound on every entry's error.
//!
//! An island is a set of states that the chain seldom leaves; most chains are a single one. A
//! well-visited state of each, its anchor, is set aside. The systems on the other states are then well
//! conditioned however rare the exits and crossings are, and the anchors are removed last, by reduction.

use super::equations::{Equations, LEAST_VALUE, UNPROVEN};
use super::plan::Plan;
use super::reduction::Reduction;
use super::source::DenseSource;
use super::{Side, Solved, Tuning};
use crate::Result;
use crate::graph::{Components, Graph};
use crate::number::{Number, Widen, add_multiple, dot, normalise};

/// A move with less than this share of its state's outflow does not hold an island together.
const WEAK: f64 = 1e-5;
/// Each anchor costs a solve and a vector. With more islands than this, only the first has one.
const MAX_ANCHORS: usize = 32;

pub(super) struct Iteration<T: Widen> {
    anchors: Vec<Anchor>,
    right: Equations,
    left: Equations,
    /// The chain watched only at the anchors.
    watched: Reduction<T>,
    /// The bound on the relative error of its answers, and of the excursions.
    bound: f64,
}

struct Anchor {
    state: usize,
    /// The weight from each state that is no anchor into this one, and the other way. Its own is 1.
    inward: Vec<f64>,
    outward: Vec<f64>,
    /// The time in each state for a unit of time in the anchor, until any anchor is next visited.
    excursion: Vec<f64>,
}

impl<T: Widen> Iteration<T> {
    pub(super) fn new(inner: &Graph<T>, exits: &[T]) -> Result<Self> {
        let len = inner.len();
        let exits: Vec<f64> = exits.iter().map(T::approximate).collect();
        let inward = inner.reversed_with(0.0, T::approximate);
        let inner = inward.reversed();
        let mut held = vec![false; len];

        // A few sweeps towards the balance show roughly where the chain spends its time.
        let outflows = Vec::from_iter((0..len).map(|state| inner.outflow(state) + exits[state]));
        let mut guess: Vec<f64> = outflows.iter().map(|outflow| outflow.recip()).collect();
        let (whole, nothing) = (
            Equations::new(inward, &inner, &exits, &held),
            vec![0.0; len],
        );
        for _ in 0..2 + libm::cbrt(len as f64) as usize / 8 {
            whole.sweep(&nothing, &mut guess);
            normalise(&mut guess);
        }
        drop(whole);
        let states = choose_anchors(&inner, |state| guess[state] * outflows[state]);

        states.iter().for_each(|&state| held[state] = true);
        let others = inner.filtered(|from, to| !held[from] && !held[to]);
        let left = Equations::new(others.reversed(), &inner, &exits, &held);
        let right = Equations::new(others, &inner, &exits, &held);
        let (mut anchors, mut bound) = (Vec::new(), 0.0f64);
        for &state in &states {
            let (mut inward, mut outward) = (nothing.clone(), nothing.clone());
            for other in (0..len).filter(|&other| !held[other]) {
                inward[other] = inner.weight_or_zero(other, state);
            }
            let moves = inner.row(state).filter(|&(to, _)| !held[to]);
            moves.for_each(|(to, &weight)| outward[to] = weight);
            (inward[state], outward[state]) = (1.0, 1.0);
            // With a single anchor, the excursion is the balance.
            let start =
                (states.len() == 1).then(|| guess.iter().map(|x| x / guess[state]).collect());
            let (excursion, error) = left.solve_reached(&right, &outward, start)?;
            bound = bound.max(error);
            anchors.push(Anchor {
                state,
                inward,
                outward,
                excursion,
            });
        }
        Ok(Self {
            watched: watch(&anchors, &inner, &exits)?,
            // An answer on the anchors is a ratio of sums of products with one weight from each.
            bound: 2.0 * anchors.len() as f64 * (bound + long_sum_rounding(len)),
            anchors,
            right,
            left,
        })
    }

    /// The stationary law, up to scale, of a block that has no exit.
    pub(super) fn balance(&self) -> Solved<T::Wide> {
        let mut values = vec![T::Wide::zero(); self.anchors[0].excursion.len()];
        for (anchor, time) in self.anchors.iter().zip(self.watched.balance()) {
            for (value, &share) in values.iter_mut().zip(&anchor.excursion) {
                value.add_product(&time, &T::Wide::from_f64(share));
            }
        }
        Solved {
            values,
            error_bound: Some(self.bound),
        }
    }

    /// Solves in place, and returns the bound on the relative error.
    pub(super) fn solve(&self, side: Side, values: &mut [T::Wide]) -> Result<f64> {
        let len = values.len();
        let (mut at_anchors, mut share_bound) = (Vec::new(), 0.0f64);
        for anchor in &self.anchors {
            // Each entry of the right-hand side has a share in the anchor's.
            at_anchors.push(match side {
                Side::Right => weighted_total(values, &anchor.excursion),
                Side::Left => {
                    let guess = (self.anchors.len() == 1).then(|| vec![1.0; len]);
                    let (shares, bound) =
                        (self.right).solve_reached(&self.left, &anchor.inward, guess)?;
                    share_bound = share_bound.max(bound);
                    weighted_total(values, &shares)
                }
            });
        }
        self.watched.solve(side, &mut at_anchors);

        // The rest is solved in units of the greatest anchor's value.
        let unit = (at_anchors.iter().cloned()).fold(T::Wide::zero(), Number::greater);
        let in_units = |value: &T::Wide| value.over(&unit).approximate();
        let mut known: Vec<f64> = values.iter().map(in_units).collect();
        let (equations, mut guess) = match side {
            Side::Right => (&self.right, vec![1.0; len]),
            Side::Left => (&self.left, vec![0.0; len]),
        };
        for (anchor, value) in self.anchors.iter().zip(at_anchors.iter().map(in_units)) {
            known[anchor.state] = 0.0;
            if side == Side::Right {
                add_multiple(&mut known, &value, &anchor.inward);
            } else {
                add_multiple(&mut known, &value, &anchor.outward);
                add_multiple(&mut guess, &value, &anchor.excursion);
            }
        }
        let (solution, bound) = equations.solve(&known, guess)?;
        for (value, x) in values.iter_mut().zip(solution) {
            *value = unit.times(&T::Wide::from_f64(x));
        }
        Ok(bound + share_bound + self.bound)
    }
}

/// The state with the greatest `flow` in each island, the greatest first. The islands are the closed
/// classes of the moves that are not weak.
fn choose_anchors(inner: &Graph<f64>, flow: impl Fn(usize) -> f64) -> Vec<usize> {
    let least = Vec::from_iter((0..inner.len()).map(|state| WEAK * inner.outflow(state)));
    let strong = inner.filtered(|from, to| inner.weight_or_zero(from, to) >= least[from]);
    let parts = Components::new(&strong, &vec![true; inner.len()]);
    let by_flow = |a: &usize, b: &usize| flow(*a).total_cmp(&flow(*b));
    let mut anchors: Vec<usize> = ((0..parts.len()).map(|part| parts.get(part)))
        .filter(|part| part.is_closed(&strong))
        .filter_map(|island| island.members.iter().copied().max_by(by_flow))
        .collect();
    anchors.sort_by(|a, b| by_flow(b, a));
    if anchors.len() > MAX_ANCHORS {
        anchors.truncate(1);
    }
    anchors
}

/// The chain on the anchors, where each moves to wherever its excursions end.
fn watch<T: Widen>(anchors: &[Anchor], inner: &Graph<f64>, exits: &[f64]) -> Result<Reduction<T>> {
    let mut graph = Graph::new();
    for from in anchors {
        let excursion: Vec<T::Wide> = from
            .excursion
            .iter()
            .map(|&x| Number::from_f64(x))
            .collect();
        let into = |to: &Anchor| match to.state == from.state {
            true => T::Wide::zero(),
            false => weighted_total(&excursion, &to.inward).plus(&Number::from_f64(
                inner.weight_or_zero(from.state, to.state),
            )),
        };
        // One more state stands for the outside.
        let row = (anchors.iter().map(into)).chain([weighted_total(&excursion, exits)]);
        let narrow = |weight: T::Wide| match weight.is_zero() || weight.approximate() >= LEAST_VALUE
        {
            true => Ok(T::narrow(&weight)),
            false => Err(UNPROVEN),
        };
        graph.push_dense_row(&row.map(narrow).collect::<Result<Vec<T>>>()?);
    }
    graph.push_row([]);
    let included = Vec::from_iter((0..graph.len()).map(|state| state < anchors.len()));
    let parts = Components::new(&graph, &included);
    let (graph, states) = (&graph, parts.get(0));
    let (plan, source) = (Plan::dense(states.len()), DenseSource { graph, states });
    Ok(Reduction::new(plan, Tuning::default(), &source))
}

fn weighted_total<N: Number>(values: &[N], weights: &[f64]) -> N {
    let weights: Vec<N> = weights.iter().map(|&weight| N::from_f64(weight)).collect();
    dot(&weights, values)
}

fn long_sum_rounding(terms: usize) -> f64 {
    f64::EPSILON * (terms as f64).sqrt()
}
