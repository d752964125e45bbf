//! What one station recorded over one stretch of one simulation.

use std::ops::{Index, IndexMut};

use crate::histogram::Bins;

/// The running totals.
#[derive(Clone, Copy)]
pub(super) enum Sum {
    Arrivals,
    Blocked,
    /// Customers whose wait has ended, in service or in abandoning.
    Admitted,
    Delayed,
    Abandoned,
    Wait,
    Sojourn,
    /// The gaps between arrivals, and their squares.
    Gap,
    GapSquared,
    /// The time that has passed, and its integrals of the numbers busy, on duty and waiting.
    Time,
    Busy,
    OnDuty,
    Waiting,
    /// Customers who left the network from here, and their whole time in it.
    Exits,
    Journey,
}

const SUMS: usize = Sum::Journey as usize + 1;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Ledger {
    sums: [f64; SUMS],
    /// The time spent with each number present.
    pub occupancy: Vec<f64>,
    pub served: Waits,
    pub abandoned: Waits,
}

/// A histogram takes about 12 kB, which a day of many short periods cannot spare for each.
const LISTED_WAITS: usize = 256;

/// Some customers' waits: the first few in a list, and the rest in a histogram.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Waits {
    listed: Vec<f64>,
    counts: Vec<f64>,
}

impl Waits {
    #[inline(always)]
    pub(super) fn record(&mut self, bins: Bins, wait: f64) {
        if self.listed.len() < LISTED_WAITS && wait > 0.0 {
            self.listed.push(wait);
        } else {
            bins.count(&mut self.counts, wait);
        }
    }

    /// How many are longer than `time`.
    pub(super) fn above(&self, bins: Bins, time: f64) -> f64 {
        let listed = self.listed.iter().filter(|&&wait| wait > time);
        listed.count() as f64 + bins.above(&self.counts, time)
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        self.listed.extend(&other.listed);
        add_all(&mut self.counts, &other.counts);
    }

    pub(super) fn into_histogram(mut self, bins: Bins) -> Vec<f64> {
        self.listed
            .iter()
            .for_each(|&wait| bins.count(&mut self.counts, wait));
        self.counts
    }
}

/// A ledger as plain numbers, which a run can tally.
pub(super) type Packed = Vec<Vec<f64>>;

impl Ledger {
    pub(super) fn pack(self) -> Packed {
        vec![
            self.sums.into(),
            self.occupancy,
            self.served.listed,
            self.served.counts,
            self.abandoned.listed,
            self.abandoned.counts,
        ]
    }

    pub(super) fn unpack(packed: &Packed) -> Self {
        let part = |index: usize| packed.get(index).cloned().unwrap_or_default();
        let waits = |index| Waits {
            listed: part(index),
            counts: part(index + 1),
        };
        Self {
            sums: part(0).try_into().unwrap_or_default(),
            occupancy: part(1),
            served: waits(2),
            abandoned: waits(4),
        }
    }

    pub(super) fn joined<'a>(ledgers: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut whole = Self::default();
        for ledger in ledgers {
            whole.sums = std::array::from_fn(|sum| whole.sums[sum] + ledger.sums[sum]);
            add_all(&mut whole.occupancy, &ledger.occupancy);
            whole.served.absorb(&ledger.served);
            whole.abandoned.absorb(&ledger.abandoned);
        }
        whole
    }

    /// The integral over time of `function` of the number present.
    pub(super) fn integral(&self, function: impl Fn(f64) -> f64) -> f64 {
        let part = |(present, time): (usize, &f64)| function(present as f64) * time;
        self.occupancy.iter().enumerate().map(part).sum()
    }
}

fn add_all(totals: &mut Vec<f64>, more: &[f64]) {
    totals.resize(totals.len().max(more.len()), 0.0);
    totals
        .iter_mut()
        .zip(more)
        .for_each(|(total, more)| *total += more);
}

impl Index<Sum> for Ledger {
    type Output = f64;

    fn index(&self, sum: Sum) -> &f64 {
        &self.sums[sum as usize]
    }
}

impl IndexMut<Sum> for Ledger {
    fn index_mut(&mut self, sum: Sum) -> &mut f64 {
        &mut self.sums[sum as usize]
    }
}
