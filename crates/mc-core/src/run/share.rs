//! One machine's part of a job, and the bytes that it travels as.

use super::flat::{flat_fields, words_of};
use super::{Flat, Tally};
use crate::stream::mix;
use crate::{Error, Result};

/// Numbers that differ by less than this share of their size differ by rounding.
const ROUNDING: f64 = 1e-9;

/// The version of a share's bytes, as their first word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u64)]
pub(super) enum Format {
    /// It holds the seed and the budget only within the fingerprint, and some tallies in part.
    First = u64::from_le_bytes(*b"ergodic1"),
    Second = u64::from_le_bytes(*b"ergodic2"),
}

/// One machine's part of a job: see [`Run::share`](super::Run::share).
///
/// It travels as bytes, or through any `serde` format with the feature of that name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "Vec<u8>", try_from = "Vec<u8>")
)]
pub struct Share {
    pub(super) format: Format,
    pub(super) index: u64,
    pub(super) count: u64,
    /// One for each simulation of the job, in order.
    pub(super) records: Vec<Record>,
}

/// The part of one simulation that a share has done.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Record {
    pub fingerprint: u64,
    words: Vec<u64>,
}

flat_fields!(Record { fingerprint, words });

/// The seed, the budget and the number of tasks of a simulation.
pub(super) type Plan = [u64; 3];
/// The tallies of some tasks, each with their number.
pub(super) type Subtrees<T> = Vec<(u64, T)>;

impl Record {
    pub(super) fn new<T: Tally>(plan: Plan, probe: &T, subtrees: &Subtrees<T>) -> Self {
        let mut words = words_of(&plan);
        subtrees.write(&mut words);
        let fingerprint = Format::Second.fingerprint(plan, probe);
        Self { fingerprint, words }
    }

    /// Its tallies, unless they are of another type or it shows another plan.
    pub(super) fn subtrees<T: Tally>(&self, format: Format, plan: Plan) -> Option<Subtrees<T>> {
        let words = &mut &self.words[..];
        let subtrees = match format {
            Format::First => (0..usize::read(words)?)
                .map(|_| Some((u64::read(words)?, T::read_format_1(words)?)))
                .collect(),
            Format::Second => Plan::read(words)
                .filter(|&own| own == plan)
                .and(Vec::read(words)),
        };
        subtrees.filter(|_| words.is_empty())
    }
}

impl Format {
    pub(super) fn words_of(self, tally: &impl Tally) -> Vec<u64> {
        let mut words = Vec::new();
        match self {
            Self::First => tally.write_format_1(&mut words),
            Self::Second => tally.write(&mut words),
        }
        words
    }

    /// What a simulation is known by, given the tally of its first samples.
    pub(super) fn fingerprint(self, [seed, budget, tasks]: Plan, probe: &impl Tally) -> u64 {
        digest(&[seed, budget, tasks, digest(&self.words_of(probe))])
    }

    /// Whether it holds the same of two tallies, but for rounding.
    pub(super) fn holds_alike<T: Tally>(self, tallies: [&T; 2]) -> bool {
        let [first, second] = tallies.map(|tally| self.words_of(tally));
        // Counts read as subnormal numbers.
        let is_near = |a: f64, b: f64| a.is_normal() && (a - b).abs() <= ROUNDING * a.abs();
        let is_alike = |(&a, &b)| a == b || is_near(f64::from_bits(a), f64::from_bits(b));
        first.len() == second.len() && first.iter().zip(&second).all(is_alike)
    }
}

impl Share {
    /// The share as bytes, with a version and a checksum.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut body = vec![self.index, self.count];
        self.records.write(&mut body);
        let words = [self.format as u64, digest(&body)].into_iter().chain(body);
        words.flat_map(u64::to_le_bytes).collect()
    }

    /// The share that [`to_bytes`](Self::to_bytes) wrote, in this release or an earlier one.
    ///
    /// # Errors
    /// [`Error::DamagedShare`] if the bytes were cut short or changed, or are of a later version.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (words, rest) = bytes.as_chunks();
        let words: Vec<u64> = words.iter().copied().map(u64::from_le_bytes).collect();
        let read = || {
            let ([version, checksum], mut body) = words.split_first_chunk()?;
            let formats = [Format::First, Format::Second];
            let format = formats
                .into_iter()
                .find(|&format| format as u64 == *version)?;
            (rest.is_empty() && *checksum == digest(body)).then_some(())?;
            let ([index, count], records) = Flat::read(&mut body)?;
            Some(Self {
                format,
                index,
                count,
                records,
            })
        };
        read().ok_or(Error::DamagedShare)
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
    words
        .iter()
        .fold(Format::First as u64, |hash, word| mix(hash ^ word))
}
