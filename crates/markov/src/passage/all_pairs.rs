//! Mean passage times between all pairs of states, without subtraction and in cubic time.
//!
//! Watching the chain only on half of its states leaves the times within that half unchanged, so
//! they follow by recursion. The times into it from the other half follow by back-substitution.

use mc_core::engine::require_within;
use ndarray::{Array2, ArrayView2, Axis};

use crate::number::{Number, all_tame, rows, rows_mut};
use crate::solve::dense::{add_product, gather_back, quarters, reduce, spread_column, threads_for};
use crate::solve::{Solved, require_exact_work_fits};
use crate::{ByState, Process, Result, Scalar, Time};

const MAX_STATES: f64 = 10_000.0;

impl<K: Time, T: Scalar> Process<K, T> {
    /// The mean time from every state to every state, as `times[from][to]`. The diagonal is 0.
    ///
    /// ```
    /// let times = markov::Chain::from_rows([[0.75, 0.25], [0.5, 0.5]])?.mean_passage_times()?;
    /// assert_eq!((times[0][1], times[1][0]), (4.0, 2.0));
    /// # Ok::<(), markov::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`TooLarge`](mc_core::Error::TooLarge) past 10,000 states, and
    /// [`Error::Overflow`](crate::Error::Overflow).
    ///
    /// # Complexity
    /// Cubic in the states, for all pairs together.
    pub fn mean_passage_times(&self) -> Result<Vec<ByState<T>>> {
        let len = self.len();
        require_within("the number of states for all pairs", len as f64, MAX_STATES)?;
        require_exact_work_fits(&self.graph, &Vec::from_iter(0..len), (len as f64).powi(3))?;
        // Only an irreducible chain is free of infinite times, which plain floats cannot multiply by 0.
        if let Some(times) = self
            .is_irreducible()
            .then(|| self.passage_times::<T>())
            .flatten()
        {
            return Ok(rows(times.view())
                .map(|row| ByState::new(&self.states, row.to_vec()))
                .collect());
        }
        let times = self
            .passage_times::<T::Wide>()
            .expect("wide numbers are always tame");
        let answer =
            |row: &[T::Wide]| ByState::from_solved(&self.states, Solved::direct(row.to_vec()));
        rows(times.view()).map(answer).collect()
    }

    fn passage_times<N: Number + From<T>>(&self) -> Option<Array2<N>> {
        let len = self.len();
        let mut weights = Array2::from_elem((len, len), N::zero());
        for (from, to, weight) in self.graph.edges().filter(|(from, to, _)| from != to) {
            weights[[from, to]] = weight.clone().into();
        }
        let watched = Watched {
            weights: weights.view(),
            exits: &vec![N::zero(); len],
            durations: &vec![N::one(); len],
            block: self.tuning.block,
        };
        is_tame(weights.view()).then(|| watched.times()).flatten()
    }
}

/// A chain watched on some of its states.
struct Watched<'a, N> {
    weights: ArrayView2<'a, N>,
    /// The weight of never being seen again.
    exits: &'a [N],
    /// The time that passes, detours included, for each unit of watched time in a state.
    durations: &'a [N],
    block: usize,
}

impl<N: Number> Watched<'_, N> {
    /// `None` if some value was not tame.
    fn times(&self) -> Option<Array2<N>> {
        let len = self.exits.len();
        let mut times = vec![N::zero(); len * len];
        if len > 1 {
            let half = len / 2;
            let (into_first, into_second) = threads_for(len.pow(3))
                .join(|| self.times_into(0, half), || self.times_into(half, len));
            for (columns, into) in [(0..half, into_first?), (half..len, into_second?)] {
                for (place, row) in rows(into.view()).enumerate() {
                    let from = (columns.end + place) % len;
                    times[from * len..][columns.clone()].clone_from_slice(row);
                }
            }
        }
        Array2::from_shape_vec((len, len), times).ok()
    }

    /// The times into the states `start..end`. Its rows begin at state `end` and wrap round.
    fn times_into(&self, start: usize, end: usize) -> Option<Array2<N>> {
        let len = self.exits.len();
        let removed = len - (end - start);
        let rotated = |values: &[N]| [&values[end..], &values[..end]].concat();
        let mut weights = Vec::with_capacity(len * len);
        for row in rows(self.weights)
            .skip(end)
            .chain(rows(self.weights).take(end))
        {
            weights.extend_from_slice(&row[end..]);
            weights.extend_from_slice(&row[..end]);
        }
        let mut weights = Array2::from_shape_vec((len, len), weights).ok()?;
        let (mut exits, mut durations) = (rotated(self.exits), rotated(self.durations));
        reduce(weights.view_mut(), &mut exits, removed, self.block);

        let [corner, onward, inward, rest] = quarters(weights.view(), removed);
        let (gathered, durations) = durations.split_at_mut(removed);
        spread_column(corner, inward, gathered, durations, N::infinity());
        if !([corner, onward, inward].into_iter().all(is_tame) && all_tame(gathered)) {
            return None;
        }
        let within = Watched {
            weights: rest,
            exits: &exits[removed..],
            durations,
            block: self.block,
        }
        .times()?;

        let mut times = Array2::from_elem((len, end - start), N::zero());
        let (mut outside, mut inside) = times.view_mut().split_at(Axis(0), removed);
        for (row, time) in rows_mut(&mut outside).zip(&*gathered) {
            row.fill(time.clone());
        }
        add_product(outside.view_mut(), onward, within.view());
        gather_back(corner, outside.view_mut());
        inside.assign(&within);
        is_tame(outside.view()).then_some(times)
    }
}

fn is_tame<N: Number>(matrix: ArrayView2<N>) -> bool {
    rows(matrix).all(all_tame)
}
