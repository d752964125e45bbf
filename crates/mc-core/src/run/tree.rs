//! Merging along a fixed binary tree, which rounds alike however the tasks were shared out.

use super::Tally;

/// The complete subtrees over a stretch of tasks, oldest first, each with its number of leaves.
#[derive(Clone)]
pub(super) struct Tree<T> {
    subtrees: Vec<(u64, T)>,
    next_task: u64,
}

impl<T: Tally> Tree<T> {
    pub(super) fn starting_at(task: u64) -> Self {
        Self {
            subtrees: Vec::new(),
            next_task: task,
        }
    }

    pub(super) fn next_task(&self) -> u64 {
        self.next_task
    }

    /// Adds the tally of the next `leaves` tasks, which form a complete subtree.
    pub(super) fn push(&mut self, mut leaves: u64, mut tally: T) {
        self.next_task += leaves;
        while self.next_task.is_multiple_of(2 * leaves)
            && let Some((_, sibling)) = self.subtrees.pop_if(|(size, _)| *size == leaves)
        {
            (leaves, tally) = (2 * leaves, joined(tally, sibling));
        }
        self.subtrees.push((leaves, tally));
    }

    pub(super) fn subtrees(&self) -> &Vec<(u64, T)> {
        &self.subtrees
    }

    /// The tally of all its tasks, if it has any.
    pub(super) fn root(self) -> Option<T> {
        let tallies = self.subtrees.into_iter().map(|(_, tally)| tally);
        tallies.rev().reduce(joined)
    }
}

fn joined<T: Tally>(later: T, mut earlier: T) -> T {
    earlier.merge(later);
    earlier
}
