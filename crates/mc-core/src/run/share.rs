//! Splitting a job over machines, and putting it together again.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::flat::{flat_fields, words_of};
use super::tree::Tree;
use super::{Flat, Outcome, Run, Stop, Tally};
use crate::require::require;
use crate::stream::mix;
use crate::{Error, Result};

/// The first word of a share's bytes. Its last byte is the version of the format.
const FORMAT: u64 = u64::from_le_bytes(*b"ergodic1");

/// One machine's part of a job: see [`Run::share`].
///
/// It travels as bytes, or through any `serde` format with the feature of that name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "Vec<u8>", try_from = "Vec<u8>")
)]
pub struct Share {
    index: u64,
    count: u64,
    /// One for each simulation of the job, in order.
    records: Vec<Record>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Record {
    fingerprint: u64,
    subtrees: Vec<u64>,
}

flat_fields!(Share {
    index,
    count,
    records
});
flat_fields!(Record {
    fingerprint,
    subtrees
});

impl Share {
    /// The share as bytes, with a version and a checksum.
    pub fn to_bytes(&self) -> Vec<u8> {
        let body = words_of(self);
        let words = [FORMAT, digest(&body)].into_iter().chain(body);
        words.flat_map(u64::to_le_bytes).collect()
    }

    /// The share that [`to_bytes`](Self::to_bytes) wrote.
    ///
    /// # Errors
    /// [`Error::DamagedShare`] if the bytes were cut short or changed, or are of another version.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (words, rest) = bytes.as_chunks();
        let words: Vec<u64> = words.iter().copied().map(u64::from_le_bytes).collect();
        match (&words[..], rest) {
            ([FORMAT, checksum, body @ ..], []) if *checksum == digest(body) => {
                Self::read(&mut &*body).ok_or(Error::DamagedShare)
            }
            _ => Err(Error::DamagedShare),
        }
    }
}

impl From<Share> for Vec<u8> {
    fn from(share: Share) -> Self {
        share.to_bytes()
    }
}

impl TryFrom<Vec<u8>> for Share {
    type Error = Error;

    fn try_from(bytes: Vec<u8>) -> Result<Self> {
        Self::from_bytes(&bytes)
    }
}

fn digest(words: &[u64]) -> u64 {
    words.iter().fold(FORMAT, |hash, word| mix(hash ^ word))
}

/// What the runners do in place of all the work, while a job is shared or merged.
pub(super) enum Sharing {
    Computing(Mutex<Share>),
    /// The records not yet used, share by share.
    Merging(Mutex<Vec<VecDeque<Record>>>),
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Sharing {
    /// How many shares there are.
    pub fn count(&self) -> u64 {
        match self {
            Self::Computing(share) => locked(share).count,
            Self::Merging(shares) => locked(shares).len() as u64,
        }
    }
}

impl<'a> Run<'a> {
    /// Does share `index` of `count` of a job, for [`merge`](Self::merge) to complete.
    ///
    /// The job is any code that passes the run it is given to simulations, one after another. Here
    /// they do only this share's blocks, or rows of chains, so what the job returns is discarded.
    /// A simulation that later ones depend on must be given [`unshared`](Self::unshared).
    ///
    /// ```
    /// use mc_core::{Run, Share, formula, integrate};
    ///
    /// let job = |run: &Run| integrate((0.0, 1.0), formula!(|x| x.exp()), run);
    /// let run = Run::samples(1_000_000).with_seed(7);
    /// let mut shares = Vec::new();
    /// for machine in 0..3 {
    ///     let bytes = run.share(machine, 3, job)?.to_bytes();
    ///     shares.push(Share::from_bytes(&bytes)?);
    /// }
    /// assert_eq!(run.merge(shares, job)?, job(&run)?);
    /// # Ok::<(), mc_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// An index not below the count, a target error for a budget, [`Error::ShareCancelled`], or
    /// the job's own error.
    pub fn share<T, E: From<Error>>(
        &self,
        index: u64,
        count: u64,
        job: impl FnOnce(&Self) -> Result<T, E>,
    ) -> Result<Share, E> {
        let expected = "below the number of shares";
        require(index < count, "the share's index", index as f64, expected)?;
        let records = Vec::new();
        let run = self.sharing(Sharing::Computing(Mutex::new(Share {
            index,
            count,
            records,
        })))?;
        job(&run)?;
        match run.sharing.as_deref() {
            Some(Sharing::Computing(share)) => Ok(locked(share).clone()),
            _ => unreachable!("the run was set to compute a share"),
        }
    }

    /// Completes a job from all its shares, in any order, with the bits that one machine gives.
    ///
    /// The job runs again, and its simulations read the shares instead of doing the work. Each
    /// repeats a small probe of its samples: a share belongs to it if the seed, the budget and the
    /// probe's result agree. So two jobs are taken for one if they differ only in events too rare
    /// for the probe to meet; give those different seeds.
    ///
    /// # Errors
    /// [`Error::MissingShare`], [`Error::RepeatedShare`], [`Error::ForeignShare`], or the job's
    /// own error.
    pub fn merge<T, E: From<Error>>(
        &self,
        shares: impl IntoIterator<Item = Share>,
        job: impl FnOnce(&Self) -> Result<T, E>,
    ) -> Result<T, E> {
        let shares = in_order(shares.into_iter().collect())?;
        let records = shares.into_iter().map(|share| share.records.into());
        let run = self.sharing(Sharing::Merging(Mutex::new(records.collect())))?;
        let result = job(&run)?;
        if let Some(Sharing::Merging(shares)) = run.sharing.as_deref()
            && let Some(index) = locked(shares).iter().position(|left| !left.is_empty())
        {
            let index = index as u64;
            return Err(Error::ForeignShare { index }.into());
        }
        Ok(result)
    }

    /// The same run, done in full by every machine that shares a job.
    ///
    /// It is for a pilot or a warm-up on which later simulations depend, and for any run whose
    /// results are not all in its tally.
    #[must_use]
    pub fn unshared(&self) -> Self {
        Self {
            sharing: None,
            ..self.clone()
        }
    }

    /// Whether it is part of a shared job, after which a simulation's rows cannot be continued.
    pub fn is_shared(&self) -> bool {
        self.sharing.is_some()
    }

    fn sharing(&self, sharing: Sharing) -> Result<Self> {
        self.count_for("a run across machines")?;
        Ok(Self {
            sharing: Some(Arc::new(sharing)),
            ..self.clone()
        })
    }

    /// Has `compute` do this machine's part of `tasks`, or reads all of them from the shares.
    pub(super) fn in_shares<T: Tally, E: From<Error>>(
        &self,
        sharing: &Sharing,
        tasks: u64,
        probe: T,
        compute: impl FnOnce(Range<u64>) -> Result<(Tree<T>, Stop), E>,
    ) -> Result<Outcome<T>, E> {
        self.count_for("a run across machines")?;
        let fingerprint = digest(&[self.seed, self.cap, tasks, digest(&words_of(&probe))]);
        let count = sharing.count();
        let first_task = |index: u64| (tasks as u128 * index as u128 / count as u128) as u64;
        let mut tree = Tree::starting_at(0);
        match sharing {
            Sharing::Computing(share) => {
                let index = locked(share).index;
                let own = first_task(index)..first_task(index + 1);
                if !own.is_empty() {
                    tree = match compute(own)? {
                        (_, Stop::Cancelled) => return Err(Error::ShareCancelled { index }.into()),
                        (tree, _) => tree,
                    };
                }
                locked(share).records.push(Record {
                    fingerprint,
                    subtrees: words_of(tree.subtrees()),
                });
            }
            Sharing::Merging(shares) => {
                for (index, records) in (0..).zip(locked(shares).iter_mut()) {
                    let record = records.pop_front();
                    let subtrees = record
                        .filter(|record| record.fingerprint == fingerprint)
                        .and_then(|record| Vec::<(u64, T)>::read(&mut &record.subtrees[..]))
                        .ok_or(Error::ForeignShare { index })?;
                    for (leaves, tally) in subtrees {
                        tree.push(leaves, tally);
                    }
                }
            }
        }
        Ok(Outcome {
            // With more machines than tasks, some have only the probe to go on with.
            tally: tree.root().unwrap_or(probe),
            stop: Stop::Completed,
        })
    }
}

/// Sorts the shares, and checks that they are each part of one split, once.
fn in_order(mut shares: Vec<Share>) -> Result<Vec<Share>> {
    shares.sort_by_key(|share| share.index);
    let count = shares.first().map_or(1, |share| share.count);
    if let Some(&Share { index, .. }) = shares.iter().find(|share| share.count != count) {
        return Err(Error::ForeignShare { index });
    }
    if let Some(pair) = shares.windows(2).find(|two| two[0].index == two[1].index) {
        let index = pair[0].index;
        return Err(Error::RepeatedShare { index });
    }
    let is_present = |&index: &u64| shares.get(index as usize).is_some_and(|s| s.index == index);
    match (0..count).find(|index| !is_present(index)) {
        Some(index) => Err(Error::MissingShare { index, count }),
        None => Ok(shares),
    }
}
