//! Snapshots of a row's whole state, which become sparser as a run grows.

use mc_core::engine::Kept;

use crate::trust::{Snapshots, most_snapshots};

/// Only so many chains are watched, which bounds the memory.
const MOST_WATCHED: usize = 256;
/// The steps between the first snapshots.
const FIRST_SPACING: u64 = 8;

/// The log density and then each coordinate, chain by chain. Where the log density is not known,
/// it is NaN.
pub(super) type Columns = Vec<Kept<Vec<f64>>>;

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Trace {
    /// The steps from one snapshot to the next: whole draws.
    pub spacing: u64,
    /// The steps until the next.
    pub wait: u64,
    most: usize,
    /// Each as figure × chain.
    snapshots: Vec<Vec<f64>>,
}

impl Trace {
    /// For the row that begins with the `first` of so many chains, whose next draw comes after
    /// `wait` steps.
    pub(super) fn new(first: usize, chains: usize, wait: u64, thinning: u64) -> Self {
        Self {
            spacing: FIRST_SPACING.next_multiple_of(thinning),
            wait: if first < MOST_WATCHED { wait } else { u64::MAX },
            most: most_snapshots(chains),
            snapshots: Vec::new(),
        }
    }

    pub(super) fn push(&mut self, snapshot: Vec<f64>) {
        self.snapshots.push(snapshot);
        self.wait = self.spacing;
        if self.snapshots.len() == self.most {
            self.snapshots = self.snapshots.drain(..).step_by(2).collect();
            self.spacing = self.spacing.saturating_mul(2);
        }
    }

    pub(super) fn drop_first(&mut self, count: usize) {
        self.snapshots.drain(..count.min(self.snapshots.len()));
    }

    pub(super) fn columns(&self, live: usize) -> Columns {
        // A state whose size changes has only its first coordinates watched.
        let size = self.snapshots.iter().map(Vec::len).min().unwrap_or(0);
        let path = |index: usize| {
            self.snapshots
                .iter()
                .map(|snapshot| snapshot[index])
                .collect()
        };
        (0..size)
            .step_by(live)
            .map(|first| Kept((first..first + live).map(path).collect()))
            .collect()
    }
}

pub(super) fn snapshots(columns: Columns) -> Snapshots {
    let mut columns = columns.into_iter().map(|column| column.0);
    Snapshots {
        ln_density: columns.next(),
        coordinates: columns.collect(),
    }
}
