//! One truth value for each lane.

use std::hint::black_box;
use std::ops::{BitAnd, BitOr, Not};

use super::dispatch::row_of;
use super::{LANES, Lanes};
use crate::formula;

/// The outcome of comparing [`Lanes`]. Combine masks with `&`, `|` and `!`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(align(64))]
// All ones or all zeros, as wide as a number: the form that vector comparisons produce.
pub struct Mask([i64; LANES]);

impl Mask {
    /// Fills each lane from its index.
    #[inline(always)]
    pub fn from_fn(mut lane: impl FnMut(usize) -> bool) -> Self {
        Self(row_of(formula!(|index| -i64::from(lane(index)))))
    }

    /// Whether one lane is true. Panics unless `lane` is below [`LANES`].
    #[inline(always)]
    pub fn lane(&self, lane: usize) -> bool {
        self.0[lane] < 0
    }

    /// Takes `if_true` in the true lanes and `if_false` in the others.
    ///
    /// Both sides are computed, but a NaN on the side not taken does no harm.
    #[inline(always)]
    pub fn select(self, if_true: impl Into<Lanes>, if_false: impl Into<Lanes>) -> Lanes {
        let (if_true, if_false) = (if_true.into(), if_false.into());
        Lanes::from_fn(formula!(|lane| {
            // Reading both first makes this a choice of values, not of addresses.
            let (yes, no) = (if_true[lane], if_false[lane]);
            if self.lane(lane) { yes } else { no }
        }))
    }

    /// Whether some lane is true.
    #[inline(always)]
    pub fn any(self) -> bool {
        // Folding to one vector first leaves a quarter as much to pass through memory.
        const QUARTER: usize = LANES / 4;
        let mut folded = [0; QUARTER];
        for (lane, word) in folded.iter_mut().enumerate() {
            let words = &self.0[lane..];
            *word = (words[0] | words[QUARTER]) | (words[2 * QUARTER] | words[3 * QUARTER]);
        }
        let mut union = 0;
        for word in black_box(&folded) {
            union |= word;
        }
        union != 0
    }

    /// Whether every lane is true.
    #[inline(always)]
    pub fn all(self) -> bool {
        !(!self).any()
    }

    /// How many lanes are true.
    #[inline(always)]
    pub fn count(self) -> usize {
        let mut count = 0;
        for word in self.words() {
            count -= word;
        }
        count as usize
    }

    /// Each lane as 1 or 0, for a scalar loop to count with.
    #[inline(always)]
    pub(crate) fn ones(&self) -> impl Iterator<Item = usize> {
        self.words().iter().map(|word| word.wrapping_neg() as usize)
    }

    /// The lanes, read back from memory. Otherwise a loop across them tempts the compiler to take
    /// the whole computation behind the mask apart into scalars.
    #[inline(always)]
    fn words(&self) -> &[i64; LANES] {
        black_box(&self.0)
    }
}

impl BitAnd for Mask {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self::from_fn(formula!(|lane| self.lane(lane) & other.lane(lane)))
    }
}

impl BitOr for Mask {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self::from_fn(formula!(|lane| self.lane(lane) | other.lane(lane)))
    }
}

impl Not for Mask {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self::from_fn(formula!(|lane| !self.lane(lane)))
    }
}
