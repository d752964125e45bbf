//! The chains that one thread advances together.

use mc_core::engine::{Process, Series, TimeAverage, fuse};
use mc_core::{Real, Stream, formula};

use super::record::Recorder;
use crate::kernel::Counter;
use crate::{Error, Kernel, Result, State, Step};

/// Acceptances are counted for this many steps, and then averaged like any other figure.
const COUNTING_STEPS: u64 = 32;

/// What one call of a kernel's step moves: 32 chains in lanes, or one plain chain.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Row<R, S, M> {
    pub state: S,
    pub memory: M,
    /// How many lanes are chains that were asked for.
    pub live: usize,
    pub averages: Vec<TimeAverage<R>>,
    /// The steps until the next one that is recorded.
    pub wait: u64,
    /// The steps taken since the start.
    clock: u64,
    stream: Stream,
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
        let state = S::gather(starts)?;
        Ok(Self {
            memory: kernel.start(&state)?,
            state,
            live: starts.len(),
            averages: Vec::new(),
            wait,
            clock: 0,
            stream,
            counters: vec![Counter::zero(); kernel.rates()],
            rates: vec![TimeAverage::default(); kernel.rates()],
        })
    }
}

#[inline(always)]
fn push_counts<R: Real>(counters: &[Counter<R>], rates: &mut [TimeAverage<R>]) {
    for (counter, rate) in counters.iter().zip(rates) {
        let tried = counter.tried as f64;
        rate.push_weighted(counter.accepted * tried.max(1.0).recip(), R::from(tried));
    }
}

/// A row at work for one run.
#[repr(align(64))] // Threads must not share a cache line.
pub(super) struct Running<'a, K: Kernel, Rec> {
    pub kernel: &'a K,
    pub row: &'a mut RowOf<K>,
    pub recorder: Rec,
    pub burn_in: u64,
    pub thinning: u64,
}

impl<K: Kernel, Rec: Recorder<K::Real, K::State>> Running<'_, K, Rec> {
    fn is_spoilt(&self) -> bool {
        !self.row.averages.iter().all(TimeAverage::is_finite)
    }

    #[inline(never)]
    fn take_steps(&mut self, steps: u64) -> Result<()> {
        fuse(formula!(|| self.step_and_record(steps)))
    }

    #[inline(always)]
    fn step_and_record(&mut self, steps: u64) -> Result<()> {
        let Row {
            state,
            memory,
            averages,
            wait,
            clock,
            stream,
            counters,
            rates,
            ..
        } = &mut *self.row;
        let (kernel, averages, counters) = (self.kernel, &mut averages[..], &mut counters[..]);
        let end = *clock + steps;
        while *clock < end {
            let counted = clock.wrapping_sub(self.burn_in) % COUNTING_STEPS;
            let stretch = (COUNTING_STEPS - counted).min(end - *clock);
            for _ in 0..stretch {
                kernel.step(state, memory, &mut Step::new(stream, counters))?;
                *wait -= 1;
                if *wait == 0 {
                    *wait = self.thinning;
                    self.recorder.record(state, averages)?;
                }
            }
            *clock += stretch;
            if counted + stretch == COUNTING_STEPS {
                if *clock > self.burn_in {
                    push_counts(counters, rates);
                }
                counters.fill(Counter::zero());
            }
        }
        Ok(())
    }
}

impl<K: Kernel, Rec: Recorder<K::Real, K::State>> Process for Running<'_, K, Rec> {
    /// The series of the averages, and of the acceptance rates.
    type Tally = (Vec<Series>, Vec<Series>);
    type Error = Error;

    fn width(&self) -> usize {
        self.row.live
    }

    fn advance(&mut self, steps: u64) -> Result<()> {
        let before = (!self.row.averages.is_empty()).then(|| self.row.clone());
        self.take_steps(steps)?;
        // Replaying to find a value that was not finite spares every step a check.
        let Some(before) = before.filter(|_| self.is_spoilt()) else {
            return Ok(());
        };
        *self.row = before;
        for _ in 0..steps {
            self.take_steps(1)?;
            if self.is_spoilt() {
                self.recorder.find_fault(&self.row.state)?;
                break;
            }
        }
        Err(mc_core::Error::Overflow.into())
    }

    fn tally(&self) -> Self::Tally {
        let mut rates = self.row.rates.clone();
        if self.row.clock > self.burn_in {
            push_counts(&self.row.counters, &mut rates);
        }
        let series = |averages: &[TimeAverage<K::Real>]| {
            averages
                .iter()
                .map(|average| average.series(self.row.live))
                .collect()
        };
        (series(&self.row.averages), series(&rates))
    }
}
