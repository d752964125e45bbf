//! The envelope of a checkpoint, and knowing a target by its log densities.
//!
//! A checkpoint is the eight bytes of [`MAGIC`], the format version and the CRC-32 of the rest
//! (both as little-endian `u32`), and then the contents in the `postcard` encoding.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

const MAGIC: &[u8; 8] = b"ergodic\0";
const VERSION: u32 = 2;
/// Two log densities are the same if they differ by no more than this share of their size.
const ROUNDING: f64 = 1e-10;

pub(crate) const MISMATCHED: Error = Error::Checkpoint("is of another target, kernel or setting");
pub(crate) const NOT_STARTED: Error = Error::Checkpoint("needs chains that have begun a run");

pub(crate) fn encode(contents: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_stdvec(contents).map_err(|_| Error::Checkpoint("cannot hold a state of this type"))
}

pub(crate) fn decode<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    match postcard::take_from_bytes(body) {
        Ok((contents, [])) => Ok(contents),
        _ => Err(MISMATCHED),
    }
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

/// The format version, and the body to [`decode`].
pub(crate) fn open(bytes: &[u8]) -> Result<(u32, &[u8])> {
    let damaged = Error::Checkpoint("is damaged or cut short");
    let rest = bytes
        .strip_prefix(MAGIC)
        .ok_or(Error::Checkpoint("does not begin as one does"))?;
    let (version, rest) = rest.split_first_chunk().ok_or(damaged.clone())?;
    let (checksum, body) = rest.split_first_chunk().ok_or(damaged.clone())?;
    let version = u32::from_le_bytes(*version);
    if !(1..=VERSION).contains(&version) {
        return Err(Error::Checkpoint(
            "has a format version that this release does not know",
        ));
    }
    if u32::from_le_bytes(*checksum) != crc32fast::hash(body) {
        return Err(damaged);
    }
    Ok((version, body))
}

/// Whether a `gap` between numbers of this `size` is no more than rounding.
pub(crate) fn is_rounding(gap: f64, size: f64) -> bool {
    gap.abs() <= ROUNDING * (1.0 + size.abs()) && gap.is_finite()
}

/// The constant by which log densities have risen, if stored and present values differ by no more
/// than that and rounding. A release may normalise a density, or sum it in another order.
pub(crate) fn common_shift(pairs: &[[f64; 2]]) -> Option<f64> {
    let &[was, is] = pairs.first()?;
    let size = pairs
        .as_flattened()
        .iter()
        .fold(0.0, |most, x| x.abs().max(most));
    let agrees = |&[stored, present]: &[f64; 2]| is_rounding((present - stored) - (is - was), size);
    pairs.iter().all(agrees).then_some(is - was)
}
