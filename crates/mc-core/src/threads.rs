//! Sharing work between threads. Results never depend on the choice.
//!
//! Rayon's generic code is large, and would be compiled again for every closure. Here jobs reach it
//! as trait objects, so a job should be worth far more than a dynamic call.

use std::sync::Mutex;

use rayon::prelude::*;

/// Up to this many jobs, any idle thread can take any one of them.
const SEPARATE_JOBS: usize = 4096;

/// Whether a piece of work is spread over rayon's current pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Threads {
    /// It is done in order, on the calling thread.
    One,
    /// It is shared.
    Pool,
}

impl Threads {
    /// The pool, if the work is worth waking it.
    pub fn pool_if(is_worth_it: bool) -> Self {
        if is_worth_it { Self::Pool } else { Self::One }
    }

    /// How many threads that is.
    pub fn count(self) -> usize {
        match self {
            Self::One => 1,
            Self::Pool => rayon::current_num_threads(),
        }
    }

    /// Runs both jobs.
    pub fn join<A: Send, B: Send>(
        self,
        first: impl FnOnce() -> A + Send,
        second: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        let (mut first, mut second, mut a, mut b) = (Some(first), Some(second), None, None);
        self.both(&mut || a = first.take().map(|job| job()), &mut || {
            b = second.take().map(|job| job())
        });
        a.zip(b).expect("both have run")
    }

    /// Runs a job for each index below `count`.
    pub fn repeat(self, count: usize, job: &(dyn Fn(usize) + Sync)) {
        if self == Self::One || count < 2 {
            return (0..count).for_each(job);
        }
        let together = count.div_ceil(SEPARATE_JOBS);
        (0..count)
            .into_par_iter()
            .with_max_len(together)
            .for_each(job);
    }

    /// Runs a job for each item, and returns the results in order.
    pub fn map<T: Send, U: Send>(
        self,
        items: impl IntoIterator<Item = T>,
        job: impl Fn(T) -> U + Sync,
    ) -> Vec<U> {
        let mut slots = Vec::from_iter(items.into_iter().map(|item| (Some(item), None)));
        let together = slots.len().div_ceil(SEPARATE_JOBS).max(1);
        self.for_each_chunk(&mut slots, together, |_, slots| {
            for (item, result) in slots {
                *result = item.take().map(&job);
            }
        });
        let results = slots.into_iter();
        results.map(|slot| slot.1.expect("it has run")).collect()
    }

    /// Runs a job for each piece of `size` items, and gives it the position of the piece's first.
    pub fn for_each_chunk<T: Send>(
        self,
        items: &mut [T],
        size: usize,
        job: impl Fn(usize, &mut [T]) + Sync,
    ) {
        let pieces = Vec::from_iter(items.chunks_mut(size).map(Mutex::new));
        self.repeat(pieces.len(), &|index| {
            job(
                index * size,
                &mut pieces[index].lock().expect("one job has it"),
            );
        });
    }

    fn both(self, first: &mut (dyn FnMut() + Send), second: &mut (dyn FnMut() + Send)) {
        match self {
            Self::One => (first(), second()),
            Self::Pool => rayon::join(first, second),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order_and_chunks_know_their_place() {
        for threads in [Threads::One, Threads::Pool] {
            let expected = Vec::from_iter(0..3 * SEPARATE_JOBS);
            assert_eq!(threads.map(&expected, |&index| index), expected);
            let mut places = vec![0; expected.len()];
            threads.for_each_chunk(&mut places, 7, |first, chunk| {
                (first..)
                    .zip(chunk)
                    .for_each(|(index, place)| *place = index);
            });
            assert_eq!(places, expected);
            assert_eq!(threads.join(|| 1, || "two"), (1, "two"));
        }
    }
}
