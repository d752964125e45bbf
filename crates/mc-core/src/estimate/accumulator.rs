//! Gathering one block's independent samples.

use std::hint::black_box;

use super::Moments;
use super::weighted::WeightedMoments;
use crate::lanes::{fuse, vectorize};
use crate::run::rows_of;
use crate::trust::Extremes;
use crate::{LANES, Lanes, Mask, formula};

/// Rows wait in the cache until there are this many, so that the sums can stay in registers.
pub(crate) const WAITING_ROWS: usize = 16;
/// While the largest value is between this and its reciprocal, squares keep their digits.
const LARGEST_SQUARED: f64 = 1e60;

/// Gathers one block's independent samples, a row at a time.
#[derive(Clone, Debug)]
pub struct Accumulator {
    rows: [Lanes; WAITING_ROWS],
    waiting: usize,
    sums: Sums,
}

#[derive(Clone, Copy, Debug)]
struct Sums {
    count: u64,
    /// Sums are of deviations from the first sample, so that a large mean costs no digits.
    origin: f64,
    /// They are in units of 2 to this power, so that no square overflows or underflows.
    exponent: i32,
    sum: Lanes,
    squares: Lanes,
    highest: Lanes,
    lowest: Lanes,
}

impl Default for Accumulator {
    fn default() -> Self {
        let zero = Lanes::splat(0.0);
        Self {
            rows: [zero; WAITING_ROWS],
            waiting: 0,
            sums: Sums {
                count: 0,
                origin: 0.0,
                exponent: 0,
                sum: zero,
                squares: zero,
                highest: Lanes::splat(f64::NEG_INFINITY),
                lowest: Lanes::splat(f64::INFINITY),
            },
        }
    }
}

impl Accumulator {
    /// Adds the first `live` lanes of `values`.
    #[inline(always)]
    pub fn push(&mut self, values: Lanes, live: usize) {
        self.rows[self.waiting % WAITING_ROWS] = values;
        self.waiting += 1;
        if self.waiting == WAITING_ROWS || live < LANES {
            self.settle(live);
        }
    }

    /// Adds so many `samples` from every `stride`th of these rows.
    #[inline(never)]
    pub(crate) fn extend(&mut self, rows: &[Lanes], stride: usize, samples: usize) {
        if (self.waiting, stride, samples) == (0, 1, WAITING_ROWS * LANES) {
            return self.sums.add(rows);
        }
        fuse(formula!(|| {
            for (row, live) in rows_of(samples).enumerate() {
                self.push(rows[row * stride], live);
            }
        }));
    }

    /// Whether every value so far was finite.
    pub fn is_finite(&self) -> bool {
        self.settled().squares.is_finite().all()
    }

    /// The block's tally.
    pub fn finish(&self) -> Moments {
        let sums = self.settled();
        let scale = libm::scalbn(1.0, -sums.exponent);
        let (sum, squares) = (sums.sum.total(), sums.squares.total());
        let bulk = WeightedMoments::from_sums(sums.origin * scale, sums.count as f64, sum, squares);
        let tails = [sums.highest * scale, sums.lowest * -scale].map(Extremes::of_lanes);
        Moments::new(bulk, tails, sums.exponent)
    }

    /// Sums the waiting rows, of which the last has `live` lanes.
    #[inline(never)]
    fn settle(&mut self, live: usize) {
        let whole = self.waiting - usize::from(live < LANES);
        self.sums.add(&self.rows[..whole]);
        if whole < self.waiting && live > 0 {
            self.sums.add_part(self.rows[whole], live);
        }
        self.waiting = 0;
    }

    fn settled(&self) -> Sums {
        let mut sums = self.sums;
        sums.add(&self.rows[..self.waiting]);
        sums
    }
}

impl Sums {
    #[inline(never)]
    fn add(&mut self, rows: &[Lanes]) {
        let Some(first_row) = rows.first() else {
            return;
        };
        if self.count == 0 {
            self.origin = first_row[0];
        }
        self.count += (rows.len() * LANES) as u64;
        vectorize(formula!(|| {
            let (mut highest, mut lowest) = (self.highest, self.lowest);
            for &row in rows {
                (highest, lowest) = (highest.max(row), lowest.min(row));
            }
            (self.highest, self.lowest) = (highest, lowest);
            let size = black_box(self.highest).max(-black_box(self.lowest)) * self.scale();
            if size.gt(LARGEST_SQUARED).any() || !size.gt(LARGEST_SQUARED.recip()).any() {
                self.choose_unit();
            }
            let (mut sum, mut squares, scale) = (self.sum, self.squares, self.scale());
            for &row in rows {
                let deviation = row * scale - self.origin * scale;
                sum += deviation;
                squares += deviation * deviation;
            }
            (self.sum, self.squares) = (sum, squares);
        }));
    }

    /// Spare lanes take the origin, which adds nothing to the sums, and keep their extremes.
    fn add_part(&mut self, row: Lanes, live: usize) {
        let is_live = Mask::from_fn(|lane| lane < live);
        let before = *self;
        let origin = if self.count == 0 { row[0] } else { self.origin };
        self.add(&[is_live.select(row, origin)]);
        self.count = before.count + live as u64;
        self.highest = is_live.select(self.highest, before.highest);
        self.lowest = is_live.select(self.lowest, before.lowest);
    }

    #[inline(always)]
    fn scale(&self) -> f64 {
        f64::from_bits(((1023 - self.exponent) as u64) << 52)
    }

    #[cold]
    fn choose_unit(&mut self) {
        let sizes = self.highest.max(-self.lowest);
        let largest = sizes.as_array().iter().copied().fold(0.0, f64::max);
        if largest > 0.0 && largest.is_finite() {
            let exponent = libm::ilogb(largest).clamp(-1000, 1000);
            let change = self.exponent - exponent;
            self.sum = self.sum.map(|sum| libm::scalbn(sum, change));
            self.squares = self.squares.map(|sum| libm::scalbn(sum, 2 * change));
            self.exponent = exponent;
        }
    }
}
