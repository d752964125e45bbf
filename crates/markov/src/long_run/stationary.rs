//! Where a chain spends its time in the long run.

use crate::chain::by_state::narrow;
use crate::graph::Graph;
use crate::number::Number;
use crate::solve::{self, Solved, add_bounds};
use crate::{ByState, Class, Error, Process, Result, Scalar, StateKey, Time};

impl<K: Time, T: Scalar> Process<K, T> {
    /// The stationary law, with small relative error in every entry. Transient states have exactly 0.
    ///
    /// ```
    /// // A machine that fails once in 1e17 steps. Its first row rounds to (1, 1e-17).
    /// let machine = markov::Chain::from_rows([[1.0 - 1e-17, 1e-17], [0.5, 0.5]])?;
    /// assert_eq!(machine.stationary()?[1], 2e-17);
    /// # Ok::<(), markov::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::SeveralClosedClasses`]: use [`stationary_laws`](Self::stationary_laws). Like every
    /// solved answer, [`Error::NotConverged`] for a huge, densely linked chain that mixes badly, and
    /// [`TooLarge`](mc_core::Error::TooLarge) for fractions that would take too long.
    ///
    /// # Complexity
    /// `n³/3` multiplications for a dense chain, about `n^1.5` for a planar one, and `n` for a path.
    pub fn stationary(&self) -> Result<ByState<T>> {
        self.only_closed_class()?;
        ByState::from_solved(&self.states, self.class_laws()?)
    }

    /// One stationary law for each of the [`closed_classes`](Self::closed_classes), in their order.
    /// Every stationary law is a mixture of these.
    ///
    /// # Errors
    /// As for [`stationary`](Self::stationary), but never for having several.
    pub fn stationary_laws(&self) -> Result<impl Iterator<Item = ByState<T>>> {
        let laws = self.class_laws()?;
        Ok(self.closed_classes().map(move |class| {
            let mut law = vec![T::zero(); self.len()];
            for &state in class.states() {
                law[state] = T::narrow(&laws.values[state]);
            }
            ByState::new(&self.states, law).with_error_bound(laws.error_bound)
        }))
    }

    /// The mean time from entering a state until entering it again. It is infinite if the state is
    /// transient. In discrete time, staying put counts as a return after one step; in continuous
    /// time, an absorbing state is never entered again.
    ///
    /// # Errors
    /// [`Error::UnknownState`], [`Error::Overflow`], and as for [`stationary`](Self::stationary).
    pub fn mean_return_time(&self, state: impl StateKey) -> Result<T> {
        let state = self.states.index(state)?;
        let home =
            (self.closed_classes()).find_map(|class| Some((class, class.component.local(state)?)));
        let Some((class, local)) = home else {
            return Ok(T::infinity());
        };
        let law = solve::stationary(&self.graph, class.component, self.tuning)?;
        let mut frequency = law.values[local].clone();
        if !K::DISCRETE {
            frequency = frequency.times(&self.graph.outflow(state).widen());
        }
        if frequency.is_zero() {
            return Ok(T::infinity());
        }
        narrow(&T::Wide::one().over(&frequency), &self.states, state)
    }

    /// The chain as seen in a film of its stationary run played backwards: `π[j] p[j][i] / π[i]`.
    ///
    /// # Errors
    /// [`Error::Transient`], and as for [`stationary_laws`](Self::stationary_laws).
    pub fn reversed(&self) -> Result<Self> {
        if let Some(class) = self.classes().find(|class| !class.is_closed()) {
            let state = self.label(class.states()[0]);
            return Err(Error::Transient { state });
        }
        let law = self.class_laws()?.values;
        let inward = self.graph.reversed();
        let graph = Graph::from_fn(self.len(), |from, edges| {
            edges.extend(inward.row(from).map(|(to, weight)| {
                let flow = law[to].times(&weight.widen());
                (to, T::narrow(&flow.over(&law[from])))
            }));
        });
        Ok(Self::from_graph(&self.states, graph))
    }

    pub(crate) fn only_closed_class(&self) -> Result<Class<'_>> {
        only(self.closed_classes())
    }

    /// Each recurrent state's probability under the stationary law of its own class.
    pub(crate) fn class_laws(&self) -> Result<Solved<T::Wide>> {
        let mut laws = Solved::direct(vec![T::Wide::zero(); self.len()]);
        for class in self.closed_classes() {
            let law = solve::stationary(&self.graph, class.component, self.tuning)?;
            laws.error_bound = add_bounds(laws.error_bound, law.error_bound);
            for (&state, probability) in class.states().iter().zip(law.values) {
                laws.values[state] = probability;
            }
        }
        Ok(laws)
    }
}

/// The one class among some `closed` ones.
pub(crate) fn only<'a>(mut closed: impl Iterator<Item = Class<'a>>) -> Result<Class<'a>> {
    match (closed.next(), closed.count()) {
        (Some(class), 0) => Ok(class),
        (_, others) => Err(Error::SeveralClosedClasses { count: others + 1 }),
    }
}
