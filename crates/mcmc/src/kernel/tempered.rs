//! Parallel tempering.

use mc_core::engine::{require, require_some};
use mc_core::{Real, Truth};

use super::handover::Handover;
use super::{Kernel, Step, TargetOf};
use crate::target::start_at;
use crate::{LogDensity, Powered, Result, State};

/// Runs a kernel on ever flatter powers of the target, and swaps states between neighbouring
/// powers, so that a chain crosses between far-apart modes by way of the flat ones.
///
/// The acceptance rates are first those of the swaps, from the power 1 down, and then each
/// kernel's. If a swap rate is below about 0.2, put more powers there.
///
/// ```
/// use mcmc::{Metropolis, REAL, RandomWalk, Run, Sampler, Target, Tempered, formula};
///
/// let two_modes = Target::new(REAL, formula!(|x| -0.5 * (x.abs() - 10.0).square()))?;
/// let kernel = Tempered::new(two_modes, [1.0, 0.25, 0.06, 0.015], |flattened, power| {
///     Ok(Metropolis::new(flattened, RandomWalk::normal(2.4 / power.sqrt())?))
/// })?;
/// let right = Sampler::new(kernel, -10.0).estimate(|x| x.gt(0.0), &Run::samples(200_000))?;
/// assert!(right.agrees_with(0.5));
/// # Ok::<(), mcmc::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Tempered<T, K> {
    target: T,
    levels: Vec<(f64, K)>,
}

impl<T: LogDensity + Clone, K: Kernel<Real = T::Real, State = T::State>> Tempered<T, K> {
    /// `powers` fall from 1 and stay positive. For each, `kernel` is given the target to that
    /// power, and the power itself, and makes a kernel that leaves that law invariant.
    ///
    /// # Errors
    /// Powers that are not so, or the error of `kernel`.
    pub fn new(
        target: T,
        powers: impl IntoIterator<Item = f64>,
        mut kernel: impl FnMut(Powered<T>, f64) -> Result<K>,
    ) -> Result<Self> {
        let mut levels: Vec<(f64, K)> = Vec::new();
        for power in powers {
            match levels.last() {
                None => require(power == 1.0, "the first power", power, "1")?,
                Some(&(last, _)) => require(
                    (f64::MIN_POSITIVE..last).contains(&power),
                    "a power",
                    power,
                    "positive, and below the one before",
                )?,
            }
            levels.push((
                power,
                kernel(
                    Powered {
                        target: target.clone(),
                        power,
                    },
                    power,
                )?,
            ));
        }
        require_some("powers", levels.len())?;
        Ok(Self { target, levels })
    }
}

/// What is kept for one power.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Replica<R, S, M> {
    state: S,
    /// Of the target itself, not of its power.
    ln_density: R,
    memory: M,
}

impl<R: Real, T: LogDensity<Real = R>, K: Kernel<Real = R, State = T::State>> Kernel
    for Tempered<T, K>
{
    type Real = R;
    type State = T::State;
    /// The replicas, and room for a state.
    type Memory = (Vec<Replica<R, T::State, K::Memory>>, T::State);
    const HAS_HIDDEN_CHAINS: bool = true;

    fn start(&self, state: &T::State) -> Result<Self::Memory> {
        let ln_density = start_at(&self.target, state)?;
        let replica = |(_, kernel): &(f64, K)| {
            Ok(Replica {
                state: state.clone(),
                ln_density,
                memory: kernel.start(state)?,
            })
        };
        Ok((
            self.levels.iter().map(replica).collect::<Result<_>>()?,
            state.clone(),
        ))
    }

    #[inline(always)]
    fn step(
        &self,
        state: &mut T::State,
        (replicas, spare): &mut Self::Memory,
        step: &mut Step<R>,
    ) -> Result<()> {
        let swaps = self.levels.len() - 1;
        replicas[0].state.clone_from(state);
        let mut earlier_rates = swaps;
        for ((power, kernel), replica) in self.levels.iter().zip(replicas.iter_mut()) {
            let id = self.target.id().map(|id| id.raised_to(*power));
            let mut handover = Handover::of(id, replica.ln_density * *power);
            handover.step(
                kernel,
                &mut replica.state,
                &mut replica.memory,
                &mut step.inner(earlier_rates),
            )?;
            replica.ln_density = match handover.get(id) {
                Some(flattened) => flattened / *power,
                None => self.target.stand_at(&replica.state)?,
            };
            earlier_rates += kernel.rates();
        }
        // With even pairs and odd pairs in turn, a state keeps its direction along the ladder.
        for pair in (0..swaps).step_by(2).chain((1..swaps).step_by(2)) {
            let [cold, hot] = &mut replicas[pair..pair + 2] else {
                unreachable!("a pair is two")
            };
            let gap = self.levels[pair].0 - self.levels[pair + 1].0;
            let swapped = step
                .inner(pair)
                .accept((hot.ln_density - cold.ln_density) * gap);
            exchange(&mut cold.state, &mut hot.state, spare, swapped);
            let densities = [cold.ln_density, hot.ln_density];
            cold.ln_density = swapped.select(densities[1], densities[0]);
            hot.ln_density = swapped.select(densities[0], densities[1]);
        }
        state.clone_from(&replicas[0].state);
        Ok(())
    }

    /// The hotter replicas must not be reset.
    #[inline(always)]
    fn refresh(&self, state: &T::State, (replicas, _): &mut Self::Memory) -> Result<()> {
        replicas[0].ln_density = self.target.stand_at(state)?;
        Ok(())
    }

    fn revalue(&self, _: &T::State, (replicas, _): &mut Self::Memory) -> Result<Vec<[R; 2]>> {
        let revalue = |replica: &mut Replica<R, T::State, K::Memory>| {
            let present = start_at(&self.target, &replica.state)?;
            Ok([std::mem::replace(&mut replica.ln_density, present), present])
        };
        replicas.iter_mut().map(revalue).collect()
    }

    fn targets(&self) -> Vec<TargetOf<'_, T::Real, T::State>> {
        vec![Some(&self.target)]
    }

    fn rates(&self) -> usize {
        self.levels
            .iter()
            .map(|(_, kernel)| 1 + kernel.rates())
            .sum::<usize>()
            - 1
    }
}

#[inline(always)]
fn exchange<R: Real, S: State<R>>(first: &mut S, second: &mut S, spare: &mut S, mask: R::Mask) {
    spare.clone_from(first);
    first.adopt(second, mask);
    second.adopt(spare, mask);
}
