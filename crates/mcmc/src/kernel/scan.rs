//! Several kernels as one.

use mc_core::engine::{require_length, require_some};
use mc_core::law::Discrete;
use mc_core::{Law, Real};

use super::handover::Handover;
use super::{Kernel, Step, TargetOf};
use crate::{Result, State};

/// Applies several kernels, all in order or one at random.
///
/// Each must leave the same joint law invariant. One that moves only a block may be given just
/// the terms of the log density in which that block appears. Kernels that are given clones of one
/// target share its evaluations.
///
/// ```
/// use mcmc::{Gibbs, Lanes, Metropolis, REAL, RandomWalk, Run, Sampler, Scan, Target, formula};
///
/// // x is standard normal, and y given x is normal about x.
/// let joint = Target::new([REAL; 2], formula!(|[x, y]| -0.5 * (x * x + (y - x).square())))?;
/// let move_x = Metropolis::new(joint, RandomWalk::normal(1.5)?.on(0..1));
/// let draw_y = Gibbs::new(|[x, y]: &mut [Lanes; 2], stream| *y = *x + stream.normal::<Lanes>());
/// let mut sampler = Sampler::new(Scan::in_order((move_x, draw_y)), [0.0, 0.0]);
/// assert!(sampler.estimate(|[_, y]| y * y, &Run::samples(200_000))?.agrees_with(2.0));
/// # Ok::<(), mcmc::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scan<K> {
    kernels: K,
    choice: Option<Discrete>,
    weights: Vec<f64>,
    /// How many acceptance rates come before each kernel's, and last, how many there are.
    earlier_rates: Vec<usize>,
}

impl<K: Kernels> Scan<K> {
    /// One step applies each kernel once.
    pub fn in_order(kernels: K) -> Self {
        let mut earlier_rates = vec![0];
        for (index, rates) in kernels.rates().into_iter().enumerate() {
            earlier_rates.push(earlier_rates[index] + rates);
        }
        Self {
            kernels,
            choice: None,
            weights: Vec::new(),
            earlier_rates,
        }
    }

    /// One step applies one kernel, chosen with these weights. The 32 chains of a row share the
    /// choice, which leaves each of them a valid chain.
    ///
    /// # Errors
    /// Weights that are negative, all zero, or not one for each kernel.
    pub fn at_random(kernels: K, weights: &[f64]) -> Result<Self> {
        require_length("the list of weights", weights.len(), kernels.count())?;
        Ok(Self {
            choice: Some(Discrete::from_weights(weights)?),
            weights: weights.to_vec(),
            ..Self::in_order(kernels)
        })
    }
}

impl<K: Kernels> Kernel for Scan<K> {
    type Real = K::Real;
    type State = K::State;
    type Memory = (K::Memory, Handover<K::Real>);
    const HAS_HIDDEN_CHAINS: bool = K::HAS_HIDDEN_CHAINS;

    fn start(&self, state: &K::State) -> Result<Self::Memory> {
        require_some("kernels", self.kernels.count())?;
        Ok((self.kernels.start(state)?, Handover::empty()))
    }

    #[inline(always)]
    fn step(
        &self,
        state: &mut K::State,
        (memory, handover): &mut Self::Memory,
        step: &mut Step<K::Real>,
    ) -> Result<()> {
        let chosen = match (&self.choice, &mut step.witness) {
            (Some(law), None) => Some(law.draw::<f64>(step.stream) as usize),
            // A trial run must see the weights and every kernel, however seldom it is chosen.
            (_, Some(witness)) => {
                witness
                    .ratios
                    .extend(self.weights.iter().map(|&weight| K::Real::from(weight)));
                None
            }
            (None, None) => None,
        };
        for index in chosen.map_or(0..self.kernels.count(), |index| index..index + 1) {
            self.kernels.step(
                index,
                state,
                memory,
                handover,
                &mut step.inner(self.earlier_rates[index]),
            )?;
        }
        Ok(())
    }

    /// Each inner kernel is refreshed just before its step.
    #[inline(always)]
    fn refresh(&self, _: &K::State, (_, handover): &mut Self::Memory) -> Result<()> {
        *handover = Handover::empty();
        Ok(())
    }

    fn revalue(
        &self,
        state: &K::State,
        (memory, _): &mut Self::Memory,
    ) -> Result<Vec<[K::Real; 2]>> {
        self.kernels.revalue(state, memory)
    }

    fn targets(&self) -> Vec<TargetOf<'_, K::Real, K::State>> {
        self.kernels.targets()
    }

    fn rates(&self) -> usize {
        self.earlier_rates[self.kernels.count()]
    }
}

/// Kernels on one state: a tuple of up to eight, or a vector of one type.
pub trait Kernels: Sync {
    /// See [`Kernel::Real`].
    type Real: Real;
    /// See [`Kernel::State`].
    type State: State<Self::Real>;
    /// Every kernel's memory.
    type Memory: Clone + Send;
    /// Whether any has [`Kernel::HAS_HIDDEN_CHAINS`].
    const HAS_HIDDEN_CHAINS: bool;

    /// How many there are.
    fn count(&self) -> usize;
    /// Each one's [`Kernel::rates`].
    fn rates(&self) -> Vec<usize>;
    /// All their [`Kernel::targets`].
    fn targets(&self) -> Vec<TargetOf<'_, Self::Real, Self::State>>;

    /// Revalues them all.
    ///
    /// # Errors
    /// As [`Kernel::revalue`].
    fn revalue(
        &self,
        state: &Self::State,
        memory: &mut Self::Memory,
    ) -> Result<Vec<[Self::Real; 2]>>;

    /// Starts them all.
    ///
    /// # Errors
    /// As [`Kernel::start`].
    fn start(&self, state: &Self::State) -> Result<Self::Memory>;

    /// Refreshes one of them, and takes its step.
    ///
    /// # Errors
    /// As [`Kernel::step`].
    fn step(
        &self,
        index: usize,
        state: &mut Self::State,
        memory: &mut Self::Memory,
        handover: &mut Handover<Self::Real>,
        step: &mut Step<Self::Real>,
    ) -> Result<()>;
}

impl<K: Kernel> Kernels for Vec<K> {
    type Real = K::Real;
    type State = K::State;
    type Memory = Vec<K::Memory>;
    const HAS_HIDDEN_CHAINS: bool = K::HAS_HIDDEN_CHAINS;

    #[inline(always)]
    fn count(&self) -> usize {
        self.len()
    }

    fn rates(&self) -> Vec<usize> {
        self.iter().map(K::rates).collect()
    }

    fn targets(&self) -> Vec<TargetOf<'_, K::Real, K::State>> {
        self.iter().flat_map(K::targets).collect()
    }

    fn revalue(&self, state: &K::State, memory: &mut Self::Memory) -> Result<Vec<[K::Real; 2]>> {
        let each = self
            .iter()
            .zip(memory)
            .map(|(kernel, memory)| kernel.revalue(state, memory));
        Ok(each.collect::<Result<Vec<_>>>()?.concat())
    }

    fn start(&self, state: &K::State) -> Result<Self::Memory> {
        self.iter().map(|kernel| kernel.start(state)).collect()
    }

    #[inline(always)]
    fn step(
        &self,
        index: usize,
        state: &mut K::State,
        memory: &mut Self::Memory,
        handover: &mut Handover<K::Real>,
        step: &mut Step<K::Real>,
    ) -> Result<()> {
        handover.step(&self[index], state, &mut memory[index], step)
    }
}

macro_rules! tuples {
    ($($($K:ident $index:tt),+;)+) => {$(
        impl<A: Kernel, $($K: Kernel<Real = A::Real, State = A::State>),+> Kernels for (A, $($K),+) {
            type Real = A::Real;
            type State = A::State;
            type Memory = (A::Memory, $($K::Memory),+);
            const HAS_HIDDEN_CHAINS: bool = A::HAS_HIDDEN_CHAINS $(|| $K::HAS_HIDDEN_CHAINS)+;

            #[inline(always)]
            fn count(&self) -> usize {
                [0, $($index),+].len()
            }

            fn rates(&self) -> Vec<usize> {
                vec![self.0.rates(), $(self.$index.rates()),+]
            }

            fn targets(&self) -> Vec<TargetOf<'_, A::Real, A::State>> {
                [self.0.targets(), $(self.$index.targets()),+].concat()
            }

            fn revalue(&self, state: &A::State, memory: &mut Self::Memory) -> Result<Vec<[A::Real; 2]>> {
                Ok([self.0.revalue(state, &mut memory.0)?, $(self.$index.revalue(state, &mut memory.$index)?),+].concat())
            }

            fn start(&self, state: &A::State) -> Result<Self::Memory> {
                Ok((self.0.start(state)?, $(self.$index.start(state)?),+))
            }

            #[inline(always)]
            fn step(&self, index: usize, state: &mut A::State, memory: &mut Self::Memory, handover: &mut Handover<A::Real>, step: &mut Step<A::Real>) -> Result<()> {
                match index {
                    $($index => handover.step(&self.$index, state, &mut memory.$index, step),)+
                    _ => handover.step(&self.0, state, &mut memory.0, step),
                }
            }
        }
    )+};
}

tuples! {
    B 1;
    B 1, C 2;
    B 1, C 2, D 3;
    B 1, C 2, D 3, E 4;
    B 1, C 2, D 3, E 4, F 5;
    B 1, C 2, D 3, E 4, F 5, G 6;
    B 1, C 2, D 3, E 4, F 5, G 6, H 7;
}
