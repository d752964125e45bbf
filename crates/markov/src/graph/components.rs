//! Strongly connected components, by Tarjan's algorithm with an explicit stack.

use super::Graph;

/// A partition of some of a graph's states. Every edge between two parts leads to the earlier one.
#[derive(Clone, Debug)]
pub(crate) struct Components {
    /// The states, part after part, ascending within each.
    members: Vec<usize>,
    starts: Vec<usize>,
    /// Each state's position in `members`.
    places: Vec<u32>,
    owners: Vec<u32>,
}

/// The owner and the place of a state that is left out.
const OUTSIDE: u32 = u32::MAX;

/// One part of [`Components`], whose states have local numbers from 0.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Component<'a> {
    pub members: &'a [usize],
    start: usize,
    places: &'a [u32],
}

impl Component<'_> {
    pub(crate) fn len(&self) -> usize {
        self.members.len()
    }

    /// The local number of a state that is in this part.
    #[inline]
    pub(crate) fn local(&self, state: usize) -> Option<usize> {
        let local = (self.places[state] as usize).wrapping_sub(self.start);
        (local < self.members.len()).then_some(local)
    }

    #[inline]
    pub(crate) fn contains(&self, state: usize) -> bool {
        self.local(state).is_some()
    }

    /// Whether no edge leaves it.
    pub(crate) fn is_closed<W>(&self, graph: &Graph<W>) -> bool {
        let stays = |&from: &usize| graph.row(from).all(|(to, _)| self.contains(to));
        self.len() == graph.len() || self.members.iter().all(stays)
    }
}

impl Components {
    /// The components of the graph that remains when only the `included` states are kept.
    pub(crate) fn new<W>(graph: &Graph<W>, included: &[bool]) -> Self {
        let len = graph.len();
        let is_full = |state: usize| !included[state] || graph.around_diagonal(state).is_some();
        let (owners, count) = if (0..len).all(is_full) {
            let owners = included.iter().map(|&kept| if kept { 0 } else { OUTSIDE });
            (owners.collect(), usize::from(included.contains(&true)))
        } else {
            tarjan(graph, included)
        };

        let mut starts = vec![0; count + 1];
        let kept = || (0..len).filter(|&state| included[state]);
        kept().for_each(|state| starts[owners[state] as usize + 1] += 1);
        for part in 0..count {
            starts[part + 1] += starts[part];
        }
        let mut next = starts.clone();
        let mut members = vec![0; starts[count]];
        let mut places = vec![OUTSIDE; len];
        for state in kept() {
            let place = &mut next[owners[state] as usize];
            members[*place] = state;
            places[state] = *place as u32;
            *place += 1;
        }
        Self {
            members,
            starts,
            places,
            owners,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub(crate) fn get(&self, part: usize) -> Component<'_> {
        let start = self.starts[part];
        Component {
            members: &self.members[start..self.starts[part + 1]],
            start,
            places: &self.places,
        }
    }

    /// The part that holds an included state.
    pub(crate) fn owner(&self, state: usize) -> usize {
        self.owners[state] as usize
    }
}

/// Each state's component, numbered as they are completed, and their count.
fn tarjan<W>(graph: &Graph<W>, included: &[bool]) -> (Vec<u32>, usize) {
    const NEW: u32 = 0;
    const FINISHED: u32 = u32::MAX;

    struct Visit {
        state: usize,
        next_edge: usize,
        /// The earliest unfinished state known to be within reach.
        low: u32,
    }

    // A state's rank is its height on the stack of unfinished states, from 1.
    let mut ranks: Vec<u32> = (included.iter())
        .map(|&kept| if kept { NEW } else { FINISHED })
        .collect();
    let mut owners = vec![OUTSIDE; graph.len()];
    let mut count = 0;
    let mut unfinished = Vec::new();
    let mut path: Vec<Visit> = Vec::new();

    for root in 0..graph.len() {
        let mut entering = (ranks[root] == NEW).then_some(root);
        loop {
            if let Some(state) = entering.take() {
                unfinished.push(state);
                ranks[state] = unfinished.len() as u32;
                path.push(Visit {
                    state,
                    next_edge: 0,
                    low: ranks[state],
                });
            }
            let Some(visit) = path.last_mut() else { break };
            let mut low = visit.low;
            let edges = &graph.successors(visit.state)[visit.next_edge..];
            let fresh = edges.iter().position(|&to| {
                let rank = ranks[to as usize];
                if rank != NEW {
                    low = low.min(rank);
                }
                rank == NEW
            });
            if let Some(edge) = fresh {
                visit.low = low;
                visit.next_edge += edge + 1;
                entering = Some(edges[edge] as usize);
                continue;
            }
            let rank = ranks[visit.state];
            path.pop();
            if low == rank {
                for state in unfinished.drain(rank as usize - 1..) {
                    ranks[state] = FINISHED;
                    owners[state] = count;
                }
                count += 1;
            } else if let Some(parent) = path.last_mut() {
                parent.low = parent.low.min(low);
            }
        }
    }
    (owners, count as usize)
}
