//! Detailed balance, and Kolmogorov's criterion, each with the witness of its failure.

use mc_core::engine::require_non_negative;

use crate::graph::{Component, Graph, UNSEEN};
use crate::number::Number;
use crate::{Process, Result, Scalar, Time};

/// The relative tolerance of [`Process::is_reversible`] for `f64`: room for the rounding of a
/// million entries round one cycle.
pub const REVERSIBILITY_TOLERANCE: f64 = 1e-9;

/// A cycle that is likelier one way round than the other.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cycle<T = f64> {
    /// Its states in the likelier direction, from the lowest. The last leads back to the first.
    pub states: Vec<usize>,
    /// The product of the entries in that direction. On a long cycle it may leave the range of `f64`.
    pub forward: T,
    /// The product in the other direction.
    pub backward: T,
    /// The natural logarithm of `forward`, which is right however long the cycle is.
    pub ln_forward: f64,
    /// The natural logarithm of `backward`: minus infinity only if some edge is one-way.
    pub ln_backward: f64,
}

/// Two states between which more probability flows one way than the other.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Imbalance<T = f64> {
    /// The state that sends more.
    pub from: usize,
    /// The state that sends less.
    pub to: usize,
    /// `law[from] × p[from][to]`.
    pub forward: T,
    /// `law[to] × p[to][from]`.
    pub backward: T,
}

impl<K: Time, T: Scalar> Process<K, T> {
    /// Whether every class passes [Kolmogorov's criterion](Self::kolmogorov), within
    /// [`REVERSIBILITY_TOLERANCE`] for `f64` and exactly for fractions.
    pub fn is_reversible(&self) -> bool {
        self.violating_cycle().is_none()
    }

    /// The first cycle that shows the chain not to be [reversible](Self::is_reversible).
    pub fn violating_cycle(&self) -> Option<Cycle<T>> {
        let tolerance = if T::EXACT {
            0.0
        } else {
            REVERSIBILITY_TOLERANCE
        };
        self.check_classes(tolerance).flatten().next()
    }

    /// Kolmogorov's criterion, which needs no stationary law: is each cycle as likely as its reverse?
    ///
    /// There is one verdict for each of the [`classes`](Self::classes): `None` if it passes, or a
    /// cycle whose two products differ by more than the relative `tolerance`. The cycles tested are
    /// those that one edge closes in a spanning tree. Every other cycle is a combination of these.
    ///
    /// ```
    /// let e = 1e-9;
    /// let stay = 1.0 - 3.0 * e;
    /// let chain = markov::Chain::from_rows([[stay, 2.0 * e, e], [e, stay, 2.0 * e], [2.0 * e, e, stay]])?;
    ///
    /// let cycle = chain.kolmogorov(1e-6)?[0].clone().expect("it is not reversible");
    /// assert_eq!(cycle.states, [0, 1, 2]);
    /// assert_eq!(cycle.forward / cycle.backward, 8.0);
    /// # Ok::<(), markov::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the tolerance is negative or not finite.
    ///
    /// # Complexity
    /// Linear in the edges.
    pub fn kolmogorov(&self, tolerance: f64) -> Result<Vec<Option<Cycle<T>>>> {
        require_non_negative("the tolerance", tolerance)?;
        Ok(self.check_classes(tolerance).collect())
    }

    /// Checks that `law[i] p[i][j] = law[j] p[j][i]` for every pair, within the relative `tolerance`.
    /// Returns `None` if so, and otherwise the first pair that fails. The law need not sum to 1.
    ///
    /// # Errors
    /// If the law or the tolerance is negative or not finite, or the law is all 0.
    pub fn detailed_balance(&self, law: &[T], tolerance: f64) -> Result<Option<Imbalance<T>>> {
        self.states.require_measure("the law", law)?;
        require_non_negative("the tolerance", tolerance)?;
        Ok(self.imbalance(|state| law[state].widen(), tolerance))
    }

    pub(crate) fn imbalance(
        &self,
        law: impl Fn(usize) -> T::Wide,
        tolerance: f64,
    ) -> Option<Imbalance<T>> {
        let inward = self.graph.reversed();
        let margin = margin(tolerance);
        (0..self.len()).find_map(|from| {
            two_way(&self.graph, &inward, from).find_map(|(to, there, back)| {
                let forward = law(from).times(&there.widen());
                let backward = back.map_or_else(T::Wide::zero, |back| law(to).times(&back.widen()));
                (forward > backward.times(&margin)).then(|| Imbalance {
                    from,
                    to,
                    forward: T::narrow(&forward),
                    backward: T::narrow(&backward),
                })
            })
        })
    }

    fn check_classes(&self, tolerance: f64) -> impl Iterator<Item = Option<Cycle<T>>> {
        let mut check = Check {
            graph: &self.graph,
            inward: self.graph.reversed(),
            margin: margin(tolerance),
            depths: vec![UNSEEN; self.len()],
            parents: vec![0; self.len()],
            potentials: vec![T::Wide::one(); self.len()],
        };
        self.classes().map(move |class| {
            let states = check.violation(class.component)?;
            Some(Cycle::new(&self.graph, states))
        })
    }
}

fn margin<N: Number>(tolerance: f64) -> N {
    N::one().plus(&N::from_f64(tolerance))
}

/// Each move from a state, with its weight there and, if there is one, back.
pub(crate) fn two_way<'a, T>(
    graph: &'a Graph<T>,
    inward: &'a Graph<T>,
    from: usize,
) -> impl Iterator<Item = (usize, &'a T, Option<&'a T>)> {
    let mut returns = inward.row(from).peekable();
    graph.moves(from).map(move |(to, there)| {
        while returns.next_if(|&(source, _)| source < to).is_some() {}
        let back = returns.next_if(|&(source, _)| source == to);
        (to, there, back.map(|(_, back)| back))
    })
}

struct Check<'a, T: Scalar> {
    graph: &'a Graph<T>,
    inward: Graph<T>,
    margin: T::Wide,
    depths: Vec<u32>,
    parents: Vec<usize>,
    /// The law that balances the tree's edges. Its exponent is kept apart, like a logarithm's
    /// integer part, so it cannot underflow and yet loses no digits when it is far from 1.
    potentials: Vec<T::Wide>,
}

impl<T: Scalar> Check<'_, T> {
    /// A cycle of the class that is likelier than its reverse.
    fn violation(&mut self, class: Component) -> Option<Vec<usize>> {
        if class.len() < 3 {
            return None;
        }
        let (graph, inward) = (self.graph, &self.inward);
        let edges = || {
            class.members.iter().flat_map(move |&from| {
                let inside =
                    two_way(graph, inward, from).filter(move |edge| class.contains(edge.0));
                inside.map(move |(to, there, back)| (from, to, there, back))
            })
        };

        // A one-way edge is closed by the shortest path back, which the tree from its end holds.
        let one_way = edges().find(|edge| edge.3.is_none());
        let root = one_way.map_or(class.members[0], |edge| edge.1);
        let open = |state| class.contains(state);
        graph.search(root, &mut self.depths, open, |from, to, there| {
            self.parents[to] = from;
            if let (None, Some(back)) = (one_way, graph.weight(to, from)) {
                self.potentials[to] = self.potentials[from]
                    .times(&there.widen())
                    .over(&back.widen());
            }
        });

        let flow = |from: usize, weight: &T| self.potentials[from].times(&weight.widen());
        let in_tree = |a: usize, b: usize| a != root && self.parents[a] == b;
        let (from, to, ..) = one_way.or_else(|| {
            edges().find(|&(from, to, there, back)| {
                let backward = back.map(|back| flow(to, back).times(&self.margin));
                Some(flow(from, there)) > backward && !in_tree(from, to) && !in_tree(to, from)
            })
        })?;

        // Go from `to` up the tree to the common ancestor, then down to `from`.
        let (mut up, mut down) = (vec![to], vec![from]);
        loop {
            let (a, b) = (up[up.len() - 1], down[down.len() - 1]);
            if a == b {
                up.extend(down.iter().rev().skip(1));
                return Some(up);
            } else if self.depths[a] > self.depths[b] {
                up.push(self.parents[a]);
            } else {
                down.push(self.parents[b]);
            }
        }
    }
}

impl<T: Scalar> Cycle<T> {
    fn new(graph: &Graph<T>, mut states: Vec<usize>) -> Self {
        let lowest = (0..states.len()).min_by_key(|&place| states[place]);
        states.rotate_left(lowest.unwrap_or(0));
        let (mut forward, mut backward) = (T::Wide::one(), T::Wide::one());
        for (&from, &to) in states.iter().zip(states.iter().cycle().skip(1)) {
            forward = forward.times(&graph.weight_or_zero(from, to).widen());
            backward = backward.times(&graph.weight_or_zero(to, from).widen());
        }
        Self {
            states,
            forward: T::narrow(&forward),
            backward: T::narrow(&backward),
            ln_forward: forward.logarithm(),
            ln_backward: backward.logarithm(),
        }
    }
}
