//! One long path, drawn in parallel.
//!
//! Each segment of the path has its own stream, and is first drawn from a guessed state, several at
//! a time. It is then redrawn from the true state with the same random numbers, but only until the
//! two versions meet, which usually takes a few steps. The result is exactly the sequential path.

use mc_core::engine::Threads;
use mc_core::engine::{Lockstep, allocate};
use mc_core::{Run, Stream};

use super::Sampler;
use crate::{Chain, Error, Result, Start};

const SEGMENT: usize = 4096;
/// The segments that one thread draws in turn, so that their table look-ups overlap.
const INTERLEAVED: usize = 4;
const GROUP: usize = SEGMENT * INTERLEAVED;
/// Marks a step that has no draft.
const BLANK: usize = usize::MAX;

impl Chain {
    /// A path of `run`'s number of states, the first being the start. A cancelled run returns the
    /// path so far.
    ///
    /// ```
    /// use markov::{Chain, Run};
    ///
    /// let weather = Chain::from_rows([[0.9, 0.1], [0.5, 0.5]])?.with_labels(["dry", "wet"])?;
    /// for day in weather.simulate_path("wet", &Run::samples(7).with_seed(1))? {
    ///     println!("{}", weather.states().label(day));
    /// }
    /// # Ok::<(), markov::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `start` is not a state or a law, or the budget is not a count from 1 to 2³¹.
    pub fn simulate_path(&self, start: impl Start<f64>, run: &Run) -> Result<Vec<usize>> {
        let length = run.count_for("a path")?;
        drop(allocate(length)?);
        let sampler = Sampler::from_start(self, start)?;
        let mut path = [Path {
            states: vec![0; length as usize],
            sampler,
            seed: run.seed(),
            wanted: 0,
            drawn: 0,
            redrawn: 0,
        }];
        run.lengthen(&mut path, |()| false)?;
        let [
            Path {
                mut states, wanted, ..
            },
        ] = path;
        states.truncate(wanted);
        Ok(states)
    }
}

struct Path<'a> {
    sampler: Sampler<'a>,
    seed: u64,
    states: Vec<usize>,
    /// How many states have been asked for, and how many drawn, which is whole segments.
    wanted: usize,
    drawn: usize,
    /// How many steps had to be drawn in sequence.
    redrawn: usize,
}

impl Lockstep for Path<'_> {
    type Tally = ();
    type Error = Error;

    fn width(&self) -> usize {
        1
    }

    fn advance(&mut self, steps: u64) -> Result<()> {
        self.wanted += steps as usize;
        let goal = self.wanted.next_multiple_of(GROUP).min(self.states.len());
        while self.drawn < goal {
            // Doubling limits what is wasted before drafts are seen to fail.
            self.draw_to(goal.min((2 * self.drawn).max(GROUP)));
        }
        Ok(())
    }

    fn tally(&self) {}
}

impl Path<'_> {
    fn draw_to(&mut self, end: usize) {
        let start = self.drawn;
        let (sampler, seed) = (&self.sampler, self.seed);
        let stream_at = |position: usize| Stream::new(seed, (position / SEGMENT) as u64);

        // Drafts are wasted on a chain that is slow to forget its start, so they stop if they fail.
        let worth_drafting = start > 0 && self.redrawn < GROUP + start / 3;
        let guess = self.states[start.saturating_sub(1)];
        let drafted = if worth_drafting {
            (end - start) / GROUP * GROUP
        } else {
            0
        };
        let draft = |offset: usize, states: &mut [usize]| {
            let first = start + offset;
            let mut streams: [_; INTERLEAVED] =
                std::array::from_fn(|k| stream_at(first + k * SEGMENT));
            let mut current = [guess; INTERLEAVED];
            for step in 0..SEGMENT {
                for (k, stream) in streams.iter_mut().enumerate() {
                    current[k] = sampler.next(current[k], stream);
                    states[k * SEGMENT + step] = current[k];
                }
            }
        };
        let (drafts, blanks) = self.states[start..end].split_at_mut(drafted);
        Threads::pool_if(drafted > 4 * GROUP).for_each_chunk(drafts, GROUP, draft);
        blanks.fill(BLANK);

        for first in (start..end).step_by(SEGMENT) {
            let mut stream = stream_at(first);
            if first == 0 {
                self.states[0] = sampler.first(&mut stream);
            }
            let mut state = self.states[first.max(1) - 1];
            for slot in &mut self.states[first.max(1)..end.min(first + SEGMENT)] {
                state = sampler.next(state, &mut stream);
                if std::mem::replace(slot, state) == state {
                    break;
                }
                self.redrawn += 1;
            }
        }
        self.drawn = end;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drafts_do_not_change_the_path() -> Result<()> {
        let forgetful = Chain::from_rows([[0.2, 0.3, 0.5], [0.6, 0.0, 0.4], [0.1, 0.8, 0.1]])?;
        let periodic = Chain::from_edges(3, [(0, 1, 1.0), (1, 2, 1.0), (2, 0, 1.0)])?;
        for chain in [forgetful, periodic] {
            let path = chain.simulate_path(1, &Run::samples(300_001).with_seed(5))?;
            let sampler = Sampler::from_start(&chain, 1)?;
            let mut stream = Stream::new(5, 0);
            let mut expected = vec![sampler.first(&mut stream)];
            for step in 1..300_001 {
                if step % SEGMENT == 0 {
                    stream = Stream::new(5, (step / SEGMENT) as u64);
                }
                expected.push(sampler.next(expected[step - 1], &mut stream));
            }
            assert!(path == expected);
        }
        Ok(())
    }
}
