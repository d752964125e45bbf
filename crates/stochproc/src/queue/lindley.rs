//! Lindley's recursion for a row of lines of single servers.

use mc_core::engine::{Lockstep, Tally, vectorize};
use mc_core::{Real, Stream, formula};

use super::Timing;
use crate::supply::Supply;
use crate::{Error, Result};

/// One customer's visit to one station, on each lane.
pub(super) struct Visit<R> {
    pub station: usize,
    /// The time since the last customer came here.
    pub gap: R,
    pub wait: R,
    pub sojourn: R,
    /// The last customer's sojourn.
    pub last_sojourn: R,
    /// The time between the last customer's leaving and this one's.
    pub departure_gap: R,
}

/// What to record about the customers. Both methods must be inlined.
pub(super) trait Watch<R>: Send {
    type Tally: Tally;

    #[inline(always)]
    fn visit(&mut self, _: &Visit<R>) {}

    /// A customer leaves the last station after this much waiting and this much time in all.
    #[inline(always)]
    fn leave(&mut self, _wait: R, _sojourn: R, _departure_gap: R) {}

    fn tally(&self) -> Self::Tally;
}

/// Lines that start empty and advance a customer at a time.
pub(super) struct Lines<R, W> {
    stream: Stream,
    gaps: Supply,
    services: Vec<Supply>,
    /// The sojourn of each station's last customer.
    sojourns: Vec<R>,
    watch: W,
}

impl<R: Real, W: Watch<R>> Lines<R, W> {
    pub(super) fn new(gaps: &Timing, services: &[Timing], stream: Stream, watch: W) -> Self {
        Self {
            stream,
            gaps: gaps.supply(),
            services: services.iter().map(Timing::supply).collect(),
            sojourns: vec![R::from(0.0); services.len()],
            watch,
        }
    }

    #[inline(always)]
    fn repeat(&mut self, steps: u64, sojourns: &mut [R]) -> Result<()> {
        for _ in 0..steps {
            self.step(sojourns)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn step(&mut self, sojourns: &mut [R]) -> Result<()> {
        let mut gap: R = self.gaps.next(&mut self.stream)?;
        // Adding to minus zero changes nothing, so it costs nothing.
        let (mut total_wait, mut total_sojourn) = (R::from(-0.0), R::from(-0.0));
        for (station, last) in sojourns.iter_mut().enumerate() {
            let service: R = self.services[station].next(&mut self.stream)?;
            let overlap = *last - gap;
            let wait = overlap.max(0.0);
            let visit = Visit {
                station,
                gap,
                wait,
                sojourn: wait + service,
                last_sojourn: *last,
                departure_gap: service + (wait - overlap),
            };
            self.watch.visit(&visit);
            (*last, gap) = (visit.sojourn, visit.departure_gap);
            total_wait += wait;
            total_sojourn += visit.sojourn;
        }
        self.watch.leave(total_wait, total_sojourn, gap);
        Ok(())
    }
}

impl<R: Real, W: Watch<R>> Lockstep for Lines<R, W> {
    type Tally = W::Tally;
    type Error = Error;

    fn width(&self) -> usize {
        R::WIDTH
    }

    fn advance(&mut self, steps: u64) -> Result<()> {
        let mut sojourns = std::mem::take(&mut self.sojourns);
        let outcome = match &mut sojourns[..] {
            // A lone station's state can stay in registers, and its loop vanishes.
            [only] => vectorize(formula!(|| {
                let mut local = [*only];
                self.repeat(steps, &mut local)?;
                *only = local[0];
                Ok(())
            })),
            all => vectorize(formula!(|| self.repeat(steps, all))),
        };
        self.sojourns = sojourns;
        outcome
    }

    fn tally(&self) -> W::Tally {
        self.watch.tally()
    }
}
