//! Weighted directed graphs, stored by rows: the one form that every chain takes, dense or sparse.

mod components;

pub(crate) use components::{Component, Components};
use rayon::prelude::*;

use crate::number::{Number, every, sum};

/// A state's edges are in order of their destination, and no weight is zero.
#[derive(Clone, Debug)]
pub(crate) struct Graph<W> {
    row_starts: Vec<usize>,
    weights: Vec<W>,
    /// Where each row's destinations begin. Full rows share one list, so that a dense matrix takes
    /// no more memory than its entries.
    column_starts: Vec<usize>,
    columns: Vec<u32>,
    full_row_start: Option<usize>,
}

impl<W> Graph<W> {
    pub(crate) fn new() -> Self {
        Self {
            row_starts: vec![0],
            weights: Vec::new(),
            column_starts: Vec::new(),
            columns: Vec::new(),
            full_row_start: None,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.column_starts.len()
    }

    pub(crate) fn edge_count(&self) -> usize {
        self.weights.len()
    }

    /// Adds the next state, with its edges in order of destination.
    pub(crate) fn push_row(&mut self, edges: impl IntoIterator<Item = (usize, W)>) {
        self.column_starts.push(self.columns.len());
        for (to, weight) in edges {
            self.columns.push(to as u32);
            self.weights.push(weight);
        }
        self.row_starts.push(self.weights.len());
    }

    #[inline]
    pub(crate) fn weights(&self, from: usize) -> &[W] {
        &self.weights[self.row_starts[from]..self.row_starts[from + 1]]
    }

    #[inline]
    pub(crate) fn successors(&self, from: usize) -> &[u32] {
        &self.columns[self.column_starts[from]..][..self.weights(from).len()]
    }

    #[inline]
    pub(crate) fn row(&self, from: usize) -> impl Iterator<Item = (usize, &W)> + Clone {
        let successors = self.successors(from).iter();
        successors.map(|&to| to as usize).zip(self.weights(from))
    }

    /// The edges that lead to another state.
    #[inline]
    pub(crate) fn moves(&self, from: usize) -> impl Iterator<Item = (usize, &W)> + Clone {
        self.row(from).filter(move |&(to, _)| to != from)
    }

    /// If a state leads to every other, its weights before and after the diagonal, each run with its
    /// first destination.
    #[inline]
    pub(crate) fn around_diagonal(&self, from: usize) -> Option<[(usize, &[W]); 2]> {
        let weights = self.weights(from);
        let own = usize::from(self.successors(from).get(from) == Some(&(from as u32)));
        let is_full = weights.len() == self.len()
            || weights.len() + 1 == self.len() && self.weight(from, from).is_none();
        is_full.then(|| [(0, &weights[..from]), (from + 1, &weights[from + own..])])
    }

    pub(crate) fn edges(&self) -> impl Iterator<Item = (usize, usize, &W)> {
        (0..self.len()).flat_map(|from| self.row(from).map(move |(to, weight)| (from, to, weight)))
    }

    pub(crate) fn weight(&self, from: usize, to: usize) -> Option<&W> {
        let successors = self.successors(from);
        if successors.len() == self.len() {
            return Some(&self.weights(from)[to]);
        }
        let place = successors.binary_search(&(to as u32)).ok()?;
        Some(&self.weights(from)[place])
    }

    /// The graph with every edge turned round and its weight mapped.
    pub(crate) fn reversed_with<V: Clone>(&self, blank: V, map: impl Fn(&W) -> V) -> Graph<V> {
        let mut row_starts = vec![0; self.len() + 1];
        self.edges().for_each(|(_, to, _)| row_starts[to + 1] += 1);
        for state in 0..self.len() {
            row_starts[state + 1] += row_starts[state];
        }
        let column_starts = row_starts[..self.len()].to_vec();
        let mut next = column_starts.clone();
        let mut columns = vec![0; self.edge_count()];
        let mut weights = vec![blank; self.edge_count()];
        self.edges().for_each(|(from, to, weight)| {
            columns[next[to]] = from as u32;
            weights[next[to]] = map(weight);
            next[to] += 1;
        });
        Graph {
            row_starts,
            weights,
            column_starts,
            columns,
            full_row_start: None,
        }
    }

    /// The graph with only the edges `(from, to)` that pass a test.
    pub(crate) fn filtered(&self, test: impl Fn(usize, usize) -> bool) -> Self
    where
        W: Clone,
    {
        let mut graph = Self::new();
        for from in 0..self.len() {
            let kept = self.row(from).filter(|&(to, _)| test(from, to));
            graph.push_row(kept.map(|(to, weight)| (to, weight.clone())));
        }
        graph
    }

    /// Marks the states that `seeds` lead to, themselves included, by paths that enter only states
    /// that are `open`.
    pub(crate) fn reach(&self, seeds: &[bool], open: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut reached = seeds.to_vec();
        let mut pending: Vec<usize> = (0..self.len()).filter(|&state| seeds[state]).collect();
        while let Some(from) = pending.pop() {
            for (to, _) in self.row(from) {
                if !reached[to] && open(to) {
                    reached[to] = true;
                    pending.push(to);
                }
            }
        }
        reached
    }

    /// Breadth-first search along the edges into states that are `open`. Calls `discover(from, to,
    /// weight)` on each edge of the tree, and keeps each state's distance in `depths`, where
    /// [`UNSEEN`] marks those not yet found.
    pub(crate) fn search(
        &self,
        root: usize,
        depths: &mut [u32],
        open: impl Fn(usize) -> bool,
        mut discover: impl FnMut(usize, usize, &W),
    ) {
        depths[root] = 0;
        let mut queue = std::collections::VecDeque::from([root]);
        while let Some(from) = queue.pop_front() {
            for (to, weight) in self.row(from) {
                if depths[to] == UNSEEN && open(to) {
                    depths[to] = depths[from] + 1;
                    discover(from, to, weight);
                    queue.push_back(to);
                }
            }
        }
    }
}

/// The depth of a state that a search has not found.
pub(crate) const UNSEEN: u32 = u32::MAX;

impl<N: Number> Graph<N> {
    /// Adds the next state from its row of a matrix.
    pub(crate) fn push_dense_row(&mut self, row: &[N]) {
        if !every(row, |weight| !weight.is_zero()) {
            let edges = row.iter().cloned().enumerate();
            return self.push_row(edges.filter(|(_, weight)| !weight.is_zero()));
        }
        let start = *self.full_row_start.get_or_insert_with(|| {
            // The later rows are likely to be full too. If there is no room, they may yet be refused.
            let later_rows = row.len().saturating_sub(self.column_starts.len());
            let entries = later_rows.saturating_mul(row.len());
            let has_room = self.weights.try_reserve_exact(entries).is_ok();
            // First touching memory costs more than filling it, so all threads share that.
            if has_room && self.column_starts.is_empty() && (1 << 20..=1 << 25).contains(&entries) {
                self.weights
                    .par_extend(rayon::iter::repeat_n(N::zero(), entries));
                self.weights.clear();
            }
            self.columns.extend(0..row.len() as u32);
            self.columns.len() - row.len()
        });
        self.column_starts.push(start);
        self.weights.extend_from_slice(row);
        self.row_starts.push(self.weights.len());
    }

    /// Adds the next state from edges in any order, and empties the list. Zeros are dropped and
    /// parallel edges summed, but a negative weight stays negative for validation to find.
    pub(crate) fn push_unsorted_row(&mut self, edges: &mut Vec<(usize, N)>) {
        edges.retain(|(_, weight)| !weight.is_zero());
        edges.sort_by_key(|&(to, _)| to);
        edges.dedup_by(|(to, weight), (kept_to, kept)| {
            if to == kept_to {
                match (kept.is_weight(), weight.is_weight()) {
                    (true, false) => std::mem::swap(kept, weight),
                    (false, true) => {}
                    _ => kept.add(weight),
                }
            }
            to == kept_to
        });
        self.push_row(edges.drain(..));
    }

    /// The graph whose edges from each state are those that `fill` lists, in any order.
    pub(crate) fn from_fn(len: usize, mut fill: impl FnMut(usize, &mut Vec<(usize, N)>)) -> Self {
        let mut graph = Self::new();
        let mut edges = Vec::new();
        for from in 0..len {
            fill(from, &mut edges);
            graph.push_unsorted_row(&mut edges);
        }
        graph
    }

    pub(crate) fn reversed(&self) -> Self {
        self.reversed_with(N::zero(), N::clone)
    }

    pub(crate) fn weight_or_zero(&self, from: usize, to: usize) -> N {
        self.weight(from, to).cloned().unwrap_or_else(N::zero)
    }

    /// The total weight of the edges that lead to other states.
    pub(crate) fn outflow(&self, from: usize) -> N {
        let weights = self.weights(from);
        match self.successors(from).binary_search(&(from as u32)) {
            Ok(own) => sum(&weights[..own]).plus(&sum(&weights[own + 1..])),
            Err(_) => sum(weights),
        }
    }
}
