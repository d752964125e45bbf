//! The runner for independent samples.

use std::sync::Mutex;

use super::pace::Pace;
use super::{Outcome, Progress, Run, Tally};
use crate::error::allocate;
use crate::{Error, LANES, Stream};

/// A run is cut into about this many blocks, if their size allows.
const USUAL_BLOCKS: u64 = 64;
const SMALLEST_BLOCK: u64 = 256;
const LARGEST_BLOCK: u64 = 16_384;
/// The size of a block when the final count is not known.
const TARGET_BLOCK: u64 = 4096;
/// The most tallies held at once.
const LARGEST_ROUND: u64 = 2048;

/// A fixed share of a run's samples, with a stream of its own.
#[derive(Debug)]
pub struct Block {
    /// Its place in the run, from 0.
    pub index: u64,
    /// How many samples it must take.
    pub samples: usize,
    /// Its random numbers.
    pub stream: Stream,
}

impl Block {
    /// How many lanes count in each row of samples: all of them, but for the last row.
    #[inline(always)]
    pub fn rows(&self) -> impl Iterator<Item = usize> + use<> {
        let samples = self.samples;
        (0..samples.div_ceil(LANES)).map(move |row| LANES.min(samples - row * LANES))
    }
}

impl Run<'_> {
    /// Runs `simulate` on each block of independent samples, and merges the tallies.
    ///
    /// With a target error, `is_accurate` is asked at fixed counts whether the tally so far will
    /// do; see [`is_met_by`](Self::is_met_by).
    ///
    /// # Errors
    /// An invalid budget, or the error of the first block that fails.
    pub fn blocks<T: Tally, E: From<Error> + Send>(
        &self,
        simulate: impl Fn(&mut Block) -> Result<T, E> + Sync,
        is_accurate: impl Fn(&T) -> bool,
    ) -> Result<Outcome<T>, E> {
        self.validate()?;
        let size = self.block_size();
        let blocks = self.cap.div_ceil(size);
        let simulate_block = |&mut index: &mut u64| {
            let samples = size.min(self.cap - index * size) as usize;
            simulate(&mut Block {
                index,
                samples,
                stream: Stream::new(self.seed, index),
            })
        };
        let (mut tree, mut pace, mut done) = (Tree(Vec::new()), Pace::default(), 0);
        loop {
            let test = self.next_test(done, 2, blocks);
            let count = pace.tasks().min(LARGEST_ROUND).min(test - done);
            let mut indices: Vec<u64> = (done..done + count).collect();
            for tally in pace.round(count, &mut indices, simulate_block) {
                done += 1;
                tree.push(tally?, done);
            }
            let is_accurate =
                self.has_target() && done == test && is_accurate(&tree.clone().root());
            let progress = Progress {
                done: self.cap.min(done.saturating_mul(size)),
                cap: self.cap,
            };
            if let Some(stop) = self.stop_after(progress, is_accurate) {
                return Ok(Outcome {
                    tally: tree.root(),
                    stop,
                });
            }
        }
    }

    /// Like [`blocks`](Self::blocks), but each block also writes `width` numbers a sample into
    /// its own part of the vector that is returned.
    ///
    /// # Errors
    /// As [`blocks`](Self::blocks), and [`Error::TooManyToKeep`].
    pub fn keeping<T: Tally, E: From<Error> + Send>(
        &self,
        width: usize,
        simulate: impl Fn(&mut Block, &mut [f64]) -> Result<T, E> + Sync,
    ) -> Result<(Vec<f64>, Outcome<T>), E> {
        let values = self.cap.saturating_mul(width as u64);
        // Zeroed memory is first touched by the thread that fills it, but cannot be had fallibly.
        drop(allocate(values)?);
        let mut kept = vec![0.0; values as usize];
        let parts = kept.chunks_mut(self.block_size() as usize * width.max(1));
        let parts: Vec<_> = parts.map(|part| Mutex::new(Some(part))).collect();
        let fill = |block: &mut Block| {
            let part = parts
                .get(block.index as usize)
                .and_then(|part| part.lock().ok()?.take());
            Ok::<_, E>((
                block.samples as u64,
                simulate(block, part.unwrap_or_default())?,
            ))
        };
        let Outcome {
            tally: (samples, tally),
            stop,
        } = self.blocks(fill, |_| false)?;
        kept.truncate(samples as usize * width);
        Ok((kept, Outcome { tally, stop }))
    }

    fn block_size(&self) -> u64 {
        let largest = if self.has_target() {
            TARGET_BLOCK
        } else {
            LARGEST_BLOCK
        };
        (self.cap / USUAL_BLOCKS)
            .clamp(SMALLEST_BLOCK, largest)
            .next_power_of_two()
    }
}

/// The roots of the complete subtrees of a fixed binary tree over block indices, oldest first.
/// Merging along it gives the same rounding however the blocks were shared out.
#[derive(Clone)]
struct Tree<T>(Vec<T>);

impl<T: Tally> Tree<T> {
    /// Adds the tally that brings the number of blocks to `count`.
    fn push(&mut self, tally: T, count: u64) {
        let completed = self.0.len() - count.trailing_zeros() as usize;
        let subtree = self.0.drain(completed..).rfold(tally, Self::joined);
        self.0.push(subtree);
    }

    fn root(self) -> T {
        self.0
            .into_iter()
            .rev()
            .reduce(Self::joined)
            .expect("a run has at least one block")
    }

    fn joined(later: T, mut earlier: T) -> T {
        earlier.merge(later);
        earlier
    }
}
