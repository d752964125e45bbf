//! What one station recorded over one stretch of one simulation.

use std::ops::{Index, IndexMut};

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
    /// Histograms of the waits of those who were served, and of those who abandoned.
    pub served: Vec<f64>,
    pub abandoned: Vec<f64>,
}

/// A ledger as plain numbers, which a run can tally.
pub(super) type Packed = Vec<Vec<f64>>;

impl Ledger {
    pub fn pack(self) -> Packed {
        vec![
            self.sums.into(),
            self.occupancy,
            self.served,
            self.abandoned,
        ]
    }

    pub fn unpack(packed: &Packed) -> Self {
        let part = |index: usize| packed.get(index).cloned().unwrap_or_default();
        Self {
            sums: part(0).try_into().unwrap_or_default(),
            occupancy: part(1),
            served: part(2),
            abandoned: part(3),
        }
    }

    pub fn joined<'a>(ledgers: impl IntoIterator<Item = &'a Self>) -> Self {
        let absorb = |totals: &mut Vec<f64>, more: &[f64]| {
            totals.resize(totals.len().max(more.len()), 0.0);
            add_each(totals, more);
        };
        let mut whole = Self::default();
        for ledger in ledgers {
            add_each(&mut whole.sums, &ledger.sums);
            absorb(&mut whole.occupancy, &ledger.occupancy);
            absorb(&mut whole.served, &ledger.served);
            absorb(&mut whole.abandoned, &ledger.abandoned);
        }
        whole
    }

    /// The integral over time of `function` of the number present.
    pub fn integral(&self, function: impl Fn(f64) -> f64) -> f64 {
        let part = |(present, time): (usize, &f64)| function(present as f64) * time;
        self.occupancy.iter().enumerate().map(part).sum()
    }
}

fn add_each(totals: &mut [f64], more: &[f64]) {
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
