//! Saving running chains, and resuming them to the same bits.
//!
//! A checkpoint is the eight bytes of [`MAGIC`], the format version and the CRC-32 of the rest
//! (both as little-endian `u32`), and then the contents in the `postcard` encoding.

use mc_core::Stream;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{RowOf, Sampler};
use crate::{Error, Kernel, Result, Step};

const MAGIC: &[u8; 8] = b"ergodic\0";
const VERSION: u32 = 1;
/// The steps of the trial run that tells one kernel from another.
const TRIAL_STEPS: usize = 32;

pub(crate) const MISMATCHED: Error = Error::Checkpoint("is of another target, kernel or setting");
pub(crate) const NOT_STARTED: Error = Error::Checkpoint("needs chains that have begun a run");

/// A type that a checkpoint can hold: anything that serde can write and read.
pub trait Saved: Serialize + DeserializeOwned {}

impl<T: Serialize + DeserializeOwned> Saved for T {}

fn encode(contents: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_stdvec(contents).map_err(|_| Error::Checkpoint("cannot hold a state of this type"))
}

pub(crate) fn seal(contents: &impl Serialize) -> Result<Vec<u8>> {
    let body = encode(contents)?;
    Ok([
        &MAGIC[..],
        &VERSION.to_le_bytes(),
        &crc32fast::hash(&body).to_le_bytes(),
        &body,
    ]
    .concat())
}

pub(crate) fn open<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let damaged = Error::Checkpoint("is damaged or cut short");
    let rest = bytes
        .strip_prefix(MAGIC)
        .ok_or(Error::Checkpoint("does not begin as one does"))?;
    let (version, rest) = rest.split_first_chunk().ok_or(damaged.clone())?;
    let (checksum, body) = rest.split_first_chunk().ok_or(damaged.clone())?;
    if u32::from_le_bytes(*version) != VERSION {
        return Err(Error::Checkpoint(
            "has a format version that this release does not know",
        ));
    }
    if u32::from_le_bytes(*checksum) != crc32fast::hash(body) {
        return Err(damaged);
    }
    match postcard::take_from_bytes(body) {
        Ok((contents, [])) => Ok(contents),
        _ => Err(MISMATCHED),
    }
}

/// The number of chains, the burn-in and the thinning.
type Settings = (usize, Option<u64>, u64);

impl<K: Kernel<Real: Saved, State: Saved, Memory: Saved>> Sampler<K> {
    /// The chains, their streams and their running averages, as bytes to store. Draws that earlier
    /// runs returned are not in it.
    ///
    /// ```
    /// use mcmc::{Metropolis, REAL, RandomWalk, Run, Sampler, Target};
    ///
    /// let kernel = Metropolis::new(Target::new(REAL, |x| -x * x)?, RandomWalk::normal(1.0)?);
    /// let mut first = Sampler::new(kernel.clone(), 0.0);
    /// first.estimate(|x| x, &Run::samples(64_000))?;
    /// let bytes = first.checkpoint()?;
    ///
    /// let mut resumed = Sampler::new(kernel.clone(), 0.0).resume(&bytes)?;
    /// let in_two = resumed.refine(|x| x, &Run::samples(64_000))?;
    /// assert_eq!(in_two, Sampler::new(kernel, 0.0).estimate(|x| x, &Run::samples(128_000))?);
    /// # Ok::<(), mcmc::Error>(())
    /// ```
    ///
    /// # Errors
    /// Chains that have not begun, or that have failed.
    pub fn checkpoint(&self) -> Result<Vec<u8>> {
        let rows = self.running_rows()?;
        seal(&(self.settings(), self.trial(&rows[0])?, rows))
    }

    /// Takes up the chains of a [`checkpoint`](Self::checkpoint). Call it after the other settings.
    ///
    /// # Errors
    /// [`Error::Checkpoint`] if it is damaged, of an unknown version, or of another target, kernel
    /// or setting. A short trial run from the saved state must give the bits that it gave before.
    pub fn resume(self, checkpoint: &[u8]) -> Result<Self> {
        let (settings, trial, rows): (Settings, u32, Vec<RowOf<K>>) = open(checkpoint)?;
        if settings != self.settings()
            || rows.first().and_then(|row| self.trial(row).ok()) != Some(trial)
        {
            return Err(MISMATCHED);
        }
        Ok(Self {
            rows,
            ..self.afresh()
        })
    }

    pub(crate) fn running_rows(&self) -> Result<&[RowOf<K>]> {
        self.failure.clone().map_or(Ok(()), Err)?;
        if self.rows.is_empty() {
            Err(NOT_STARTED)
        } else {
            Ok(&self.rows)
        }
    }

    fn settings(&self) -> Settings {
        (self.chains, self.burn_in, self.thinning)
    }

    /// A hash of everything that a few steps from a row's state give. Closures cannot be compared,
    /// but their effects can.
    fn trial(&self, row: &RowOf<K>) -> Result<u32> {
        let (mut state, mut stream, mut ratios) =
            (row.state.clone(), Stream::new(0, 0), Vec::new());
        let mut memory = self.kernel.start(&state)?;
        let mut step = Step::new(&mut stream, &mut []);
        step.ratios = Some(&mut ratios);
        // A fault that the chains themselves have not met must not cost them their checkpoint.
        let steps = (0..TRIAL_STEPS)
            .take_while(|_| self.kernel.step(&mut state, &mut memory, &mut step).is_ok());
        Ok(crc32fast::hash(&encode(&(steps.count(), &state, &ratios))?))
    }
}
