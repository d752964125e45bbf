//! Which closed class a chain ends in.

use crate::error::require_table_fits;
use crate::graph::Graph;
use crate::number::Number;
use crate::passage::hitting::not;
use crate::solve::dense::threads_for;
use crate::solve::{Side, System};
use crate::{ByState, Class, Hitting, Process, Result, Scalar, Time};

impl<K: Time, T: Scalar> Process<K, T> {
    /// Asks about the first hit of any closed class, which is certain.
    pub fn absorption(&self) -> Hitting<'_, K, T> {
        Hitting {
            process: self,
            target: self.mark_closed(|_| true),
        }
    }

    /// For each of the [`closed_classes`](Self::closed_classes), in their order, the probability of
    /// ending in it.
    ///
    /// # Errors
    /// As for [`Hitting`], and [`TooLarge`](mc_core::Error::TooLarge) past 250 million values.
    pub fn absorption_probabilities(&self) -> Result<Vec<ByState<T>>> {
        let classes: Vec<_> = self.closed_classes().collect();
        require_table_fits(classes.len(), self.len())?;
        if classes.len() == 1 {
            return Ok(vec![ByState::new(&self.states, vec![T::one(); self.len()])]);
        }
        let transient = not(&self.mark_closed(|_| true));
        let system = System::new(&self.graph, &transient, self.tuning)?;
        let inward = self.graph.reversed();

        let ends = ends(&inward, &classes);
        let solve = |index: usize| {
            let mut entering = vec![T::Wide::zero(); self.len()];
            let edges = classes[index]
                .states()
                .iter()
                .flat_map(|&to| inward.row(to));
            for (from, weight) in edges.filter(|&(from, _)| transient[from]) {
                entering[from].add(&weight.widen());
            }
            let solved = system.solve(Side::Right, entering)?;
            self.probabilities(solved, |state| ends[state] == End::Only(index))
        };
        let threads = threads_for(classes.len().saturating_mul(self.graph.edge_count()));
        threads.map(0..classes.len(), solve).into_iter().collect()
    }
}

/// The closed classes that a state can end in.
#[derive(Clone, Copy, PartialEq)]
enum End {
    Unknown,
    Only(usize),
    Several,
}

/// Works back from the classes. A state changes at most twice, so the time is linear in the edges.
fn ends<W>(inward: &Graph<W>, classes: &[Class]) -> Vec<End> {
    let mut ends = vec![End::Unknown; inward.len()];
    let mut pending = Vec::new();
    for (index, class) in classes.iter().enumerate() {
        class
            .states()
            .iter()
            .for_each(|&state| ends[state] = End::Only(index));
        pending.extend(class.states());
    }
    while let Some(to) = pending.pop() {
        for (from, _) in inward.row(to) {
            if ends[from] != ends[to] && ends[from] != End::Several {
                ends[from] = if ends[from] == End::Unknown {
                    ends[to]
                } else {
                    End::Several
                };
                pending.push(from);
            }
        }
    }
    ends
}
