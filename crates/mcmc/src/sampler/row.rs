//! The chains that one thread advances together, and the loop that does so.

use mc_core::engine::{Series, TimeAverage, fuse};
use mc_core::{Real, Stream, formula};

use super::record::Recorder;
use super::trace::Trace;
use crate::kernel::Counter;
use crate::{Kernel, Result, State, Step};

/// Acceptances are counted for this many steps, and then averaged like any other figure.
const COUNTING_STEPS: u64 = 32;
/// Of a state with more coordinates, so many are watched, evenly spread.
const MOST_COORDINATES: usize = 1000;

/// What one call of a kernel's step moves: 32 chains in lanes, or one plain chain.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Row<R, S, M> {
    pub state: S,
    pub memory: M,
    pub ledger: Ledger<R>,
}

pub(crate) type RowOf<K> = Row<<K as Kernel>::Real, <K as Kernel>::State, <K as Kernel>::Memory>;

/// The part of a row that is the same for every kernel.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Ledger<R> {
    /// How many lanes are chains that were asked for.
    pub live: usize,
    pub averages: Vec<TimeAverage<R>>,
    /// The steps until the next one that is recorded.
    pub wait: u64,
    /// The steps taken since the start.
    clock: u64,
    pub stream: Stream,
    counters: Vec<Counter<R>>,
    rates: Vec<TimeAverage<R>>,
}

impl<R: Real> Ledger<R> {
    pub(crate) fn new(live: usize, rates: usize, stream: Stream, wait: u64) -> Self {
        Self {
            live,
            averages: Vec::new(),
            wait,
            clock: 0,
            stream,
            counters: vec![Counter::zero(); rates],
            rates: vec![TimeAverage::default(); rates],
        }
    }

    /// The series of the averages, and of the acceptance rates.
    pub(crate) fn tally(&self, burn_in: u64) -> (Vec<Series>, Vec<Series>) {
        let mut rates = self.rates.clone();
        count(&mut self.counters.clone(), &mut rates, self.clock > burn_in);
        let series = |all: &[TimeAverage<R>]| all.iter().map(|one| one.series(self.live)).collect();
        (series(&self.averages), series(&rates))
    }

    fn is_spoilt(&self) -> bool {
        !self.averages.iter().all(TimeAverage::is_finite)
    }

    /// The log density and the coordinates of the live chains.
    fn snapshot(&self, ln_density: R, coordinates: &[R]) -> Vec<f64> {
        let spacing = coordinates.len().div_ceil(MOST_COORDINATES).max(1);
        let mut values = Vec::with_capacity(self.live * (coordinates.len() / spacing + 2));
        for figure in std::iter::once(&ln_density).chain(coordinates.iter().step_by(spacing)) {
            values.extend_from_slice(&figure.as_slice()[..self.live]);
        }
        values
    }
}

/// Empties the counters, into the rates if the burn-in `is_over`.
#[inline(never)]
fn count<R: Real>(counters: &mut [Counter<R>], rates: &mut [TimeAverage<R>], is_over: bool) {
    fuse_lanes::<R, _>(formula!(|| {
        for (counter, rate) in counters.iter_mut().zip(rates) {
            let tried = counter.tried as f64;
            if is_over {
                rate.push_weighted(counter.accepted * tried.max(1.0).recip(), R::from(tried));
            }
            *counter = Counter::zero();
        }
    }));
}

/// Compiles work on lanes for each vector level, and work on one number just once.
#[inline(always)]
pub(super) fn fuse_lanes<R: Real, T>(work: impl FnOnce() -> T) -> T {
    if const { R::WIDTH == 1 } {
        work()
    } else {
        fuse(work)
    }
}

/// A row at work, whatever its kernel. All that is built on this is compiled once.
pub(super) trait Moving: Send {
    /// The number of chains, and the steps until the next one that is recorded.
    fn live_and_wait(&self) -> (usize, u64);
    fn advance(&mut self, steps: u64, trace: &mut Trace) -> Result<()>;
    fn tally(&self) -> (Vec<Series>, Vec<Series>);
}

#[repr(align(64))] // Threads must not share a cache line.
pub(super) struct Running<'a, K: Kernel, Rec: ?Sized> {
    pub kernel: &'a K,
    pub row: &'a mut RowOf<K>,
    pub recording: Recording<K::State, Rec>,
}

/// Which steps of a row count, and where they go.
pub(crate) struct Recording<S, Rec: ?Sized> {
    pub recorder: Box<Rec>,
    pub burn_in: u64,
    pub thinning: u64,
    /// Small states are copied here, so that one dynamic call records many.
    tile: Vec<S>,
}

impl<S: Clone, Rec: ?Sized> Recording<S, Rec> {
    const IS_DYNAMIC: bool = size_of::<&Rec>() > size_of::<usize>();
    const IS_TILED: bool =
        Self::IS_DYNAMIC && !std::mem::needs_drop::<S>() && size_of::<S>() <= 1024;

    pub(crate) fn new(recorder: Box<Rec>, burn_in: u64, thinning: u64) -> Self {
        Self {
            recorder,
            burn_in,
            thinning,
            tile: Vec::new(),
        }
    }
}

/// The one loop that is compiled for each kernel and vector level.
#[inline(never)]
pub(crate) fn take_steps<K: Kernel, Rec: Recorder<K::Real, K::State> + ?Sized>(
    kernel: &K,
    (state, memory): (&mut K::State, &mut K::Memory),
    ledger: &mut Ledger<K::Real>,
    recording: &mut Recording<K::State, Rec>,
    steps: u64,
) -> Result<()> {
    if Recording::<K::State, Rec>::IS_TILED {
        recording
            .tile
            .resize(COUNTING_STEPS as usize, state.clone());
    }
    fuse_lanes::<K::Real, _>(formula!(|| step_and_record(
        kernel, state, memory, ledger, recording, steps
    )))
}

#[inline(always)]
fn step_and_record<K: Kernel, Rec: Recorder<K::Real, K::State> + ?Sized>(
    kernel: &K,
    state: &mut K::State,
    memory: &mut K::Memory,
    ledger: &mut Ledger<K::Real>,
    recording: &mut Recording<K::State, Rec>,
    steps: u64,
) -> Result<()> {
    let Ledger {
        averages,
        wait,
        clock,
        stream,
        counters,
        rates,
        ..
    } = ledger;
    let Recording {
        recorder,
        burn_in,
        thinning,
        tile,
    } = recording;
    let (counters, tile, end) = (&mut counters[..], &mut tile[..], *clock + steps);
    while *clock < end {
        let counted = clock.wrapping_sub(*burn_in) % COUNTING_STEPS;
        let (stretch, mut filled) = ((COUNTING_STEPS - counted).min(end - *clock), 0);
        for _ in 0..stretch {
            if let Err(error) = kernel.step(state, memory, &mut Step::new(stream, counters)) {
                return recorder.record(&tile[..filled], averages).and(Err(error));
            }
            *wait -= 1;
            if *wait == 0 {
                *wait = *thinning;
                if Recording::<K::State, Rec>::IS_TILED {
                    tile[filled] = state.clone();
                    filled += 1;
                } else {
                    recorder.record(std::slice::from_ref(state), averages)?;
                }
            }
        }
        if filled > 0 {
            recorder.record(&tile[..filled], averages)?;
        }
        *clock += stretch;
        if counted + stretch == COUNTING_STEPS && !counters.is_empty() {
            count(counters, rates, *clock > *burn_in);
        }
    }
    Ok(())
}

impl<K: Kernel, Rec: Recorder<K::Real, K::State> + ?Sized> Running<'_, K, Rec> {
    fn take_steps(&mut self, steps: u64) -> Result<()> {
        let Row {
            state,
            memory,
            ledger,
        } = &mut *self.row;
        take_steps(
            self.kernel,
            (state, memory),
            ledger,
            &mut self.recording,
            steps,
        )
    }

    fn follow(&mut self, mut steps: u64, trace: &mut Trace) -> Result<()> {
        while trace.wait <= steps {
            self.take_steps(trace.wait)?;
            steps -= trace.wait;
            trace.push(snapshot(self.kernel, self.row));
        }
        trace.wait -= steps;
        self.take_steps(steps)
    }
}

fn snapshot<K: Kernel>(kernel: &K, row: &mut RowOf<K>) -> Vec<f64> {
    let target = kernel.targets().into_iter().flatten().next();
    let ln_density = match (kernel.held_density(&mut row.memory), target) {
        (Some((_, held)), _) => *held,
        (None, Some(target)) => target.ln_density(&row.state),
        (None, None) => K::Real::from(f64::NAN),
    };
    let coordinates = match (row.state.visible(), target) {
        ([], Some(target)) => target.coordinates(&row.state),
        (visible, _) => visible,
    };
    row.ledger.snapshot(ln_density, coordinates)
}

impl<K: Kernel, Rec: Recorder<K::Real, K::State> + ?Sized> Moving for Running<'_, K, Rec> {
    fn live_and_wait(&self) -> (usize, u64) {
        (self.row.ledger.live, self.row.ledger.wait)
    }

    fn advance(&mut self, steps: u64, trace: &mut Trace) -> Result<()> {
        let before = (!self.row.ledger.averages.is_empty()).then(|| self.row.clone());
        let result = self.follow(steps, trace);
        self.recording.recorder.flush();
        result?;
        // Replaying to find a value that was not finite spares every step a check.
        let Some(before) = before.filter(|_| self.row.ledger.is_spoilt()) else {
            return Ok(());
        };
        *self.row = before;
        for _ in 0..steps {
            self.take_steps(1)?;
            if self.row.ledger.is_spoilt() {
                self.recording.recorder.find_fault(&self.row.state)?;
                break;
            }
        }
        Err(mc_core::Error::Overflow.into())
    }

    fn tally(&self) -> (Vec<Series>, Vec<Series>) {
        self.row.ledger.tally(self.recording.burn_in)
    }
}
