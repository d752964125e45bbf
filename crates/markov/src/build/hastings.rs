//! The chains that Metropolis's and Hastings's rules make from a target and a proposal.

use crate::graph::Graph;
use crate::number::Number;
use crate::structure::reversibility::two_way;
use crate::{Chain, Error, Result, Scalar};

/// How far apart a symmetric proposal's two directions may be, in proportion.
const SYMMETRY_TOLERANCE: f64 = 1e-12;

impl<T: Scalar> Chain<T> {
    /// The chain that proposes `j` from `i` by `proposal`, and accepts with probability
    /// `min(1, target[j] q[j][i] / (target[i] q[i][j]))`. It is in detailed balance with `target`,
    /// which need not sum to 1. From a state where the target is 0, every move is accepted.
    ///
    /// ```
    /// use markov::Chain;
    ///
    /// let proposal = Chain::from_rows([[0.6, 0.3, 0.1]; 3])?;
    /// let sampler = Chain::hastings(&[2.0, 3.0, 5.0], &proposal)?;
    /// assert!((sampler.stationary()?[2] - 0.5).abs() < 1e-15);
    /// # Ok::<(), markov::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the target has the wrong length, is negative or not finite somewhere, or is all 0.
    pub fn hastings(target: &[T], proposal: &Self) -> Result<Self> {
        proposal.states.require_measure("the target", target)?;
        let inward = proposal.graph.reversed();
        let graph = Graph::from_fn(proposal.len(), |from, edges| {
            let mut stay = proposal.graph.weight_or_zero(from, from);
            for (to, there, back) in two_way(&proposal.graph, &inward, from) {
                let mut accepted = there.clone();
                if !target[from].is_zero() {
                    let back = back.map_or_else(T::Wide::zero, T::widen);
                    let balancing = target[to].widen().times(&back).over(&target[from].widen());
                    let refused = there.widen().minus(&balancing);
                    // A refusal that is only rounding would give a periodic chain a self-loop.
                    if refused.is_positive() && !is_last_digit(&refused, &there.widen()) {
                        accepted = T::narrow(&balancing);
                        stay.add(&T::narrow(&refused));
                    }
                }
                edges.push((to, accepted));
            }
            edges.push((from, stay));
        });
        Ok(Self::from_graph(&proposal.states, graph))
    }

    /// The chain of [`hastings`](Self::hastings) for a symmetric proposal, where the acceptance
    /// probability is `min(1, target[j] / target[i])`.
    ///
    /// # Errors
    /// Also [`Error::AsymmetricProposal`], for which that rule would miss the target.
    pub fn metropolis(target: &[T], proposal: &Self) -> Result<Self> {
        let tolerance = if T::EXACT { 0.0 } else { SYMMETRY_TOLERANCE };
        match proposal.imbalance(|_| T::Wide::one(), tolerance) {
            None => Self::hastings(target, proposal),
            Some(pair) => Err(Error::AsymmetricProposal {
                from: proposal.label(pair.from),
                to: proposal.label(pair.to),
                forward: pair.forward.to_f64(),
                backward: pair.backward.to_f64(),
            }),
        }
    }
}

fn is_last_digit<N: Number>(part: &N, whole: &N) -> bool {
    !N::EXACT && part.over(whole).approximate() <= 2.0 * f64::EPSILON
}
