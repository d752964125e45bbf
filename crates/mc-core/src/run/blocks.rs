//! The runner for independent samples.

use std::ops::Range;
use std::sync::Mutex;
use std::time::Instant;

use super::pace::{Pace, ROUND_SECONDS};
use super::target::Probation;
use super::tree::Tree;
use super::{Kept, Outcome, Progress, Run, Standing, Stop, Tally, Watch};
use crate::require::allocate;
use crate::{Error, LANES, Stream};

/// A run of a given count is cut into about this many blocks, if their size allows.
const USUAL_BLOCKS: u64 = 64;
/// The blocks of a run to a target grow with it, so that it doubles in this many.
const BLOCKS_TO_DOUBLE: u64 = 32;
const SMALLEST_BLOCK: u64 = 256;
const LARGEST_BLOCK: u64 = 16_384;
/// The number of samples at which a target error is first tested.
pub(crate) const FIRST_TEST: u64 = 4096;
/// The most tallies held at once.
const LARGEST_ROUND: u64 = 2048;

/// A fixed share of a run's samples, with a stream of its own.
pub struct Block<'a> {
    /// Its place in the run, from 0.
    pub index: u64,
    /// How many samples come before it: always whole rows.
    pub first: u64,
    /// How many samples it must take.
    pub samples: usize,
    /// Its random numbers.
    pub stream: Stream,
    seed: u64,
    /// Counts some samples, and says whether the run has been cancelled.
    poll: Option<&'a (dyn Fn(u64) -> bool + Sync)>,
}

impl Block<'_> {
    /// How many lanes count in each row of samples: all of them, but for the last row.
    #[inline(always)]
    pub fn rows(&self) -> impl Iterator<Item = usize> + use<> {
        rows_of(self.samples)
    }

    /// Has `work` take the samples, a stretch of whole rows at a time, so that a slow block can hear
    /// a cancellation. It then ends early, and `samples` becomes the number taken.
    pub(crate) fn in_stretches(
        &mut self,
        work: &mut dyn FnMut(&mut Stream, Range<usize>) -> crate::Result<()>,
    ) -> crate::Result<()> {
        let Some(is_cancelled) = self.poll else {
            return work(&mut self.stream, 0..self.samples);
        };
        let (mut done, mut length) = (0, LANES);
        while done < self.samples {
            let (start, end) = (Instant::now(), self.samples.min(done + length));
            work(&mut self.stream, done..end)?;
            if end < self.samples && is_cancelled((end - done) as u64) {
                self.samples = end;
            }
            if start.elapsed().as_secs_f64() < ROUND_SECONDS / 8.0 {
                length *= 8;
            }
            done = end;
        }
        Ok(())
    }

    /// Goes back to its first random number.
    pub(crate) fn rewind(&mut self) {
        self.stream = Stream::new(self.seed, self.index);
    }
}

/// How many lanes count in each row of so many samples.
#[inline(always)]
pub(crate) fn rows_of(samples: usize) -> impl Iterator<Item = usize> {
    (0..samples.div_ceil(LANES)).map(move |row| LANES.min(samples - row * LANES))
}

impl Run<'_> {
    /// Runs `simulate` on each block of independent samples, and merges the tallies.
    ///
    /// With a target error, `judge` is asked at fixed counts, the powers of two among them, for the
    /// [`standing`](Self::standing) of the tally so far.
    ///
    /// # Errors
    /// An invalid budget, or the error of the first block that fails.
    pub fn blocks<T: Tally, E: From<Error> + Send, S: Into<Standing>>(
        &self,
        simulate: impl Fn(&mut Block) -> Result<T, E> + Sync,
        judge: impl Fn(&T) -> S,
    ) -> Result<Outcome<T>, E> {
        // Trait objects, so that the runner is compiled once for a tally and not once a formula.
        self.all_blocks(&simulate, &|tally| judge(tally).into())
    }

    /// Like [`blocks`](Self::blocks), but each block also writes `width` numbers a sample into
    /// its own part of the vector that is returned.
    ///
    /// # Errors
    /// As [`blocks`](Self::blocks); a target error for a budget; [`Error::TooManyToKeep`].
    pub fn keeping<T: Tally, E: From<Error> + Send>(
        &self,
        width: usize,
        simulate: impl Fn(&mut Block, &mut [f64]) -> Result<T, E> + Sync,
    ) -> Result<(Vec<f64>, Outcome<T>), E> {
        self.count_for("keeping draws")?;
        let values = self.cap.saturating_mul(width as u64);
        // Zeroed memory is first touched by the thread that fills it, but cannot be had fallibly.
        drop(allocate(values)?);
        if self.sharing.is_some() {
            let fill = |block: &mut Block| {
                let mut part = vec![0.0; block.samples * width];
                let tally = simulate(block, &mut part)?;
                Ok::<_, E>((Kept(part), tally))
            };
            let Outcome { tally, stop } = self.blocks(fill, |_| false)?;
            let (Kept(kept), tally) = tally;
            return Ok((kept, Outcome { tally, stop }));
        }
        let mut kept = vec![0.0; values as usize];
        let parts = kept.chunks_mut((self.block_size(0) as usize).saturating_mul(width.max(1)));
        let parts: Vec<_> = parts.map(|part| Mutex::new(Some(part))).collect();
        let fill = |block: &mut Block| {
            let part = parts
                .get(block.index as usize)
                .and_then(|part| part.lock().ok()?.take());
            let tally = simulate(block, part.unwrap_or_default())?;
            Ok::<_, E>((block.samples as u64, tally))
        };
        let Outcome { tally, stop } = self.blocks(fill, |_| false)?;
        let (samples, tally) = tally;
        kept.truncate(samples as usize * width);
        Ok((kept, Outcome { tally, stop }))
    }

    fn all_blocks<T: Tally, E: From<Error> + Send>(
        &self,
        simulate: &(dyn Fn(&mut Block) -> Result<T, E> + Sync),
        judge: &dyn Fn(&T) -> Standing,
    ) -> Result<Outcome<T>, E> {
        self.validate()?;
        let Some(sharing) = self.sharing_of::<T>() else {
            let (tree, stop) = self.some_blocks(0, 0..self.cap, simulate, judge)?;
            let tally = tree.root().expect("a run has at least one block");
            return Ok(Outcome { tally, stop });
        };
        let size = self.block_size(0);
        let affordable = self.cap / sharing.count() / USUAL_BLOCKS;
        let probed = affordable.clamp(SMALLEST_BLOCK, size).min(self.cap);
        let probe = simulate(&mut self.block(0, 0..probed, None))?;
        self.in_shares(sharing, self.cap.div_ceil(size), probe, |own| {
            let samples = own.start * size..own.end.saturating_mul(size).min(self.cap);
            self.some_blocks(own.start, samples, simulate, judge)
        })
    }

    /// Takes these samples, of which the first opens block `first_block`.
    fn some_blocks<T: Tally, E: Send>(
        &self,
        first_block: u64,
        samples: Range<u64>,
        simulate: &(dyn Fn(&mut Block) -> Result<T, E> + Sync),
        judge: &dyn Fn(&T) -> Standing,
    ) -> Result<(Tree<T>, Stop), E> {
        let (mut tree, mut pace) = (Tree::starting_at(first_block), Pace::default());
        let (mut next, mut probation) = (samples.start, Probation::default());
        loop {
            let test = self.next_test(next, FIRST_TEST, samples.end);
            let (mut round, most) = (Vec::new(), pace.tasks().min(LARGEST_ROUND));
            while next < test && (round.len() as u64) < most {
                let end = next.saturating_add(self.block_size(next)).min(samples.end);
                round.push((tree.next_task() + round.len() as u64, next..end));
                next = end;
            }
            let progress = |taken: u64| Progress {
                done: taken - samples.start,
                cap: samples.end - samples.start,
            };
            let watch = Watch::new(self, progress(round[0].1.start));
            let poll = watch.as_ref().map(|watch| |samples| watch.poll(samples));
            let tallies = pace.round(round.len() as u64, &mut round, |(index, samples)| {
                let poll = poll.as_ref().map(|poll| poll as _);
                let mut block = self.block(*index, samples.clone(), poll);
                let tally = simulate(&mut block)?;
                Ok((tally, block.first + (block.samples as u64) < samples.end))
            });
            for tally in tallies {
                let (tally, is_cut_short) = tally?;
                tree.push(1, tally);
                if is_cut_short {
                    return Ok((tree, Stop::Cancelled));
                }
            }
            let is_due = self.has_target() && next == test;
            let is_accurate = is_due
                && (tree.clone().root())
                    .is_some_and(|tally| probation.allows_stop(judge(&tally), next));
            if let Some(stop) = self.stop_after(progress(next), is_accurate) {
                return Ok((tree, stop));
            }
        }
    }

    #[inline]
    fn block<'b>(
        &self,
        index: u64,
        samples: Range<u64>,
        poll: Option<&'b (dyn Fn(u64) -> bool + Sync)>,
    ) -> Block<'b> {
        Block {
            index,
            first: samples.start,
            samples: (samples.end - samples.start) as usize,
            stream: Stream::new(self.seed, index),
            seed: self.seed,
            poll,
        }
    }

    /// The size of the block that follows `done` samples.
    fn block_size(&self, done: u64) -> u64 {
        let size = match self.has_target() {
            true => (1 << done.max(1).ilog2()) / BLOCKS_TO_DOUBLE,
            false => self.cap / USUAL_BLOCKS,
        };
        size.clamp(SMALLEST_BLOCK, LARGEST_BLOCK)
            .next_power_of_two()
    }
}
