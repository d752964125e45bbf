//! Sobol' points with Joe and Kuo's direction numbers, under a nested scramble.

use std::sync::LazyLock;

use rand::Rng;
use sobol::Sobol;
use sobol::params::JoeKuoD6;

use crate::engine::{allocate, require, vectorize};
use crate::stream::in_unit_interval;
use crate::{Real, Result, Stream, formula};

const MOST_DIMENSIONS: usize = 1000;

/// Each axis's direction numbers. Here and below, the lowest bit of a word is the first binary
/// digit of its number, because carries in a multiplication move upwards.
static DIRECTIONS: LazyLock<Vec<Vec<u64>>> = LazyLock::new(|| {
    let axes = Sobol::<u64>::init_direction_vals(MOST_DIMENSIONS, 64, &JoeKuoD6::standard());
    let reversed = |axis: Vec<u64>| axis.into_iter().map(u64::reverse_bits).collect();
    axes.into_iter().map(reversed).collect()
});

/// The first `count` points of a scrambled Sobol' sequence in the open unit cube, one point's
/// coordinates after another's.
///
/// Each point is uniform, with 52 random digits. A power of two of them is evenly spread.
///
/// ```
/// let mut eighths: Vec<_> = mc_core::sobol_points(1, 8, 42)?.iter().map(|x| (8.0 * x) as u8).collect();
/// eighths.sort();
/// assert_eq!(eighths, [0, 1, 2, 3, 4, 5, 6, 7]);
/// # Ok::<(), mc_core::Error>(())
/// ```
///
/// # Errors
/// More than 1000 dimensions, or too many values to keep.
pub fn sobol_points(dimension: usize, count: u64, seed: u64) -> Result<Vec<f64>> {
    let scrambles = Scrambles::<1>::new(dimension, &mut Stream::new(seed, 0))?;
    let values = count.saturating_mul(dimension as u64);
    let mut points = allocate(values)?;
    points.resize(values as usize, 0.0);
    let mut cursor = scrambles.starting_at(0);
    vectorize(formula!(|| {
        for point in points.chunks_exact_mut(dimension.max(1)) {
            cursor.next_into(point);
        }
    }));
    Ok(points)
}

pub(super) fn require_dimension(dimension: usize) -> Result<()> {
    let (is_known, expected) = (dimension <= MOST_DIMENSIONS, "at most 1000 for this method");
    require(is_known, "the dimension", dimension as f64, expected)
}

/// The keys of `W` independent scrambles, axis by axis.
pub(super) struct Scrambles<const W: usize>(Vec<[[u64; W]; 4]>);

impl<const W: usize> Scrambles<W> {
    pub(super) fn new(dimension: usize, stream: &mut Stream) -> Result<Self> {
        require_dimension(dimension)?;
        let keys = (0..dimension).map(|_| [[0; W]; 4].map(|key| key.map(|_| stream.next_u64())));
        Ok(Self(keys.collect()))
    }

    pub(super) fn starting_at(&self, index: u64) -> Cursor<'_, W> {
        let gray_code = index ^ index >> 1;
        let digits_along = |directions: &Vec<u64>| {
            let bits =
                (0..u64::BITS - index.leading_zeros()).filter(|bit| gray_code >> bit & 1 == 1);
            bits.fold(0, |digits, bit| digits ^ directions[bit as usize])
        };
        Cursor {
            keys: &self.0,
            directions: &DIRECTIONS,
            digits: DIRECTIONS[..self.0.len()]
                .iter()
                .map(digits_along)
                .collect(),
            index,
        }
    }
}

/// A place in the sequence, which is walked in the order of the Gray code.
pub(super) struct Cursor<'a, const W: usize> {
    keys: &'a [[[u64; W]; 4]],
    directions: &'a [Vec<u64>],
    digits: Vec<u64>,
    pub index: u64,
}

impl<const W: usize> Cursor<'_, W> {
    /// Writes the next point, under one scramble in each lane.
    #[inline(always)]
    pub(super) fn next_into<R: Real>(&mut self, point: &mut [R]) {
        self.index += 1;
        let changed = self.index.trailing_zeros() as usize;
        let axes = self.digits.iter_mut().zip(self.keys).zip(self.directions);
        for (coordinate, ((digits, [a, b, c, d]), directions)) in point.iter_mut().zip(axes) {
            let plain = *digits;
            *coordinate = R::from_fn(formula!(|lane| {
                let keys = [a[lane], b[lane], c[lane], d[lane]];
                in_unit_interval(scrambled(plain, keys).reverse_bits())
            }));
            *digits ^= directions[changed];
        }
    }
}

/// Flips each digit by a hash of the digits before it: Owen's scramble, after Laine and Karras.
/// The last key alone makes the result exactly uniform.
#[inline(always)]
fn scrambled(mut digits: u64, keys: [u64; 4]) -> u64 {
    digits = digits.wrapping_add(keys[0]);
    digits ^= digits.wrapping_mul(keys[1] << 1);
    digits = digits.wrapping_add(keys[1] >> 32).wrapping_mul(keys[2] | 1);
    digits ^= digits.wrapping_mul(keys[0] >> 32 << 1);
    digits ^ keys[3]
}
