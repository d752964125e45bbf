//! The chains that one thread advances together.

use mc_core::engine::{Process, Series, TimeAverage, vectorize};
use mc_core::{Real, Stream, formula};

use super::record::Recorder;
use crate::kernel::Counter;
use crate::{Error, Kernel, Result, State, Step};

/// Acceptances are counted for this many steps, and then averaged like any other figure.
const COUNTING_STEPS: u64 = 16;

/// The chains of one stream: 32 in lanes, or a few plain ones. Plain chains take turns, so that
/// the CPU can overlap their steps.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Row<R, S, M> {
    pub units: Vec<Unit<R, S, M>>,
    pub stream: Stream,
    /// The steps taken since the start.
    pub clock: u64,
    /// The steps until the next one that is recorded.
    pub wait: u64,
}

/// What one call of a kernel's step moves.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Unit<R, S, M> {
    pub state: S,
    pub memory: M,
    /// How many lanes are chains that were asked for.
    pub live: usize,
    pub averages: Vec<TimeAverage<R>>,
    counters: Vec<Counter<R>>,
    rates: Vec<TimeAverage<R>>,
}

pub(crate) type RowOf<K> = Row<<K as Kernel>::Real, <K as Kernel>::State, <K as Kernel>::Memory>;

impl<R: Real, S: State<R>, M> Row<R, S, M> {
    pub fn new(
        kernel: &impl Kernel<Real = R, State = S, Memory = M>,
        starts: &[S::One],
        stream: Stream,
        wait: u64,
    ) -> Result<Self> {
        let unit = |starts: &[S::One]| {
            let state = S::gather(starts)?;
            let (counters, rates) = (
                vec![Counter::zero(); kernel.rates()],
                vec![TimeAverage::default(); kernel.rates()],
            );
            Ok(Unit {
                memory: kernel.start(&state)?,
                state,
                live: starts.len(),
                averages: Vec::new(),
                counters,
                rates,
            })
        };
        let units = starts.chunks(R::WIDTH).map(unit).collect::<Result<_>>()?;
        Ok(Self {
            units,
            stream,
            clock: 0,
            wait,
        })
    }

    pub fn chains(&self) -> usize {
        self.units.iter().map(|unit| unit.live).sum()
    }
}

impl<R: Real, S, M> Unit<R, S, M> {
    /// The series of each average and of each acceptance rate.
    fn tally(&self, is_burning_in: bool) -> Tally {
        let mut rates = self.rates.clone();
        if !is_burning_in {
            push_counts(&self.counters, &mut rates);
        }
        let series = |averages: &[TimeAverage<R>]| {
            averages
                .iter()
                .map(|average| average.series(self.live))
                .collect()
        };
        (series(&self.averages), series(&rates))
    }
}

#[inline(always)]
fn push_counts<R: Real>(counters: &[Counter<R>], rates: &mut [TimeAverage<R>]) {
    for (counter, rate) in counters.iter().zip(rates) {
        let tried = counter.tried as f64;
        rate.push_weighted(counter.accepted * tried.max(1.0).recip(), R::from(tried));
    }
}

/// The series of the averages, and of the acceptance rates.
pub(super) type Tally = (Vec<Series>, Vec<Series>);

/// A row at work for one run.
pub(super) struct Running<'a, K: Kernel, Rec> {
    pub kernel: &'a K,
    pub row: &'a mut RowOf<K>,
    pub recorder: Rec,
    pub burn_in: u64,
    pub thinning: u64,
}

impl<K: Kernel, Rec: Recorder<K::Real, K::State>> Running<'_, K, Rec> {
    #[inline(always)]
    fn take_steps(&mut self, steps: u64) -> Result<()> {
        let Row {
            units,
            stream,
            clock,
            wait,
        } = &mut *self.row;
        for _ in 0..steps {
            *clock += 1;
            *wait -= 1;
            let records = *wait == 0;
            for Unit {
                state,
                memory,
                averages,
                counters,
                ..
            } in units.iter_mut()
            {
                self.kernel
                    .step(state, memory, &mut Step { stream, counters })?;
                if records {
                    self.recorder.record(state, averages)?;
                }
            }
            if records {
                *wait = self.thinning;
            }
            if clock.wrapping_sub(self.burn_in) % COUNTING_STEPS == 0 {
                for unit in units.iter_mut() {
                    if *clock > self.burn_in {
                        push_counts(&unit.counters, &mut unit.rates);
                    }
                    unit.counters.fill(Counter::zero());
                }
            }
        }
        Ok(())
    }
}

impl<K: Kernel, Rec: Recorder<K::Real, K::State>> Process for Running<'_, K, Rec> {
    type Tally = Tally;
    type Error = Error;

    fn width(&self) -> usize {
        self.row.chains()
    }

    fn advance(&mut self, steps: u64) -> Result<()> {
        vectorize(formula!(|| self.take_steps(steps)))
    }

    fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        for unit in &self.row.units {
            mc_core::engine::Tally::merge(&mut tally, unit.tally(self.row.clock < self.burn_in));
        }
        tally
    }
}
