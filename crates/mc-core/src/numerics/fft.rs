//! The Fourier transform of real numbers.
//!
//! General libraries take their roots of unity from the platform's sine and cosine and pick kernels
//! by CPU, so their rounding differs between machines.
//!
//! Pairs of reals make complex numbers, which are dealt out to the lanes. Each lane transforms its
//! own share, and transforms of length 16 across the lanes then join them (Bailey's four steps).

use std::mem::swap;

pub use num_complex::Complex64;

use crate::formula;
use crate::lanes::{sin_cos_of_turns, vectorize};

/// Half of the usual lanes, so that short transforms waste little.
const LANES: usize = 16;

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
struct Row {
    re: [f64; LANES],
    im: [f64; LANES],
}

impl Row {
    #[inline(always)]
    fn get(&self, lane: usize) -> Complex64 {
        Complex64::new(self.re[lane], self.im[lane])
    }

    #[inline(always)]
    fn set(&mut self, lane: usize, value: Complex64) {
        (self.re[lane], self.im[lane]) = (value.re, value.im);
    }

    #[inline(always)]
    fn fill(&mut self, value: impl Fn(usize) -> Complex64) {
        for lane in 0..LANES {
            self.set(lane, value(lane));
        }
    }
}

/// Transforms of one length, with the memory that they work in.
#[derive(Clone, Debug)]
pub struct Fft {
    along: Stockham,
    across: Stockham,
    /// The roots of unity that join the lanes, and those that part the even reals from the odd.
    joining: Vec<Row>,
    parting: Vec<Row>,
}

impl Fft {
    /// The least quick length that is at least `points`: 512 times a power of two, times 1, 3, 5 or 9.
    pub fn length_for(points: usize) -> usize {
        let units = [1, 3, 5, 9].map(|odd| odd * 2 * LANES * LANES);
        let lengths = units.map(|unit| unit * points.div_ceil(unit).next_power_of_two());
        lengths.into_iter().fold(usize::MAX, usize::min)
    }

    /// For transforms whose length is [`length_for(points)`](Self::length_for).
    pub fn new(points: usize) -> Self {
        let half = Self::length_for(points) / 2;
        Self {
            along: Stockham::new(half / LANES),
            across: Stockham::new(LANES),
            joining: roots(half / LANES, half, |row| [0, row]),
            parting: roots(half / LANES / 2, 2 * half, |row| [row * LANES, 1]),
        }
    }

    /// The length of the transform.
    pub fn points(&self) -> usize {
        2 * LANES * self.along.rows.len()
    }

    /// The sums of `reals[t] exp(−2πi kt / points)`, for k up to half the points. Reals are cut or
    /// padded with zeros to the length of the transform.
    pub fn forward(&mut self, reals: &[f64]) -> Vec<Complex64> {
        let mut spectrum = vec![Complex64::ZERO; self.points() / 2 + 1];
        let (whole, rest) = reals.as_chunks::<{ 2 * LANES }>();
        let mut last = [0.0; 2 * LANES];
        last[..rest.len()].copy_from_slice(rest);
        let padded = whole
            .iter()
            .chain([&last])
            .chain(std::iter::repeat(&[0.0; 2 * LANES]));
        for (row, reals) in self.along.rows.iter_mut().zip(padded) {
            row.fill(|lane| Complex64::new(reals[2 * lane], reals[2 * lane + 1]));
        }
        self.transform(&mut spectrum);
        spectrum
    }

    /// The reals that have this `spectrum`, times the number of points. It is used as working memory.
    ///
    /// # Panics
    /// Unless it is as long as those that [`forward`](Self::forward) gives.
    pub fn inverse<'a>(
        &mut self,
        spectrum: &'a mut [Complex64],
    ) -> impl Iterator<Item = f64> + Clone + use<'a> {
        // The real part less the imaginary is Hartley's transform, which is its own inverse.
        let half = self.points() / 2;
        assert_eq!(spectrum.len(), half + 1, "the spectrum must fit");
        let (first, second) = self.along.rows.split_at_mut(half / LANES / 2);
        for (row, values) in first
            .iter_mut()
            .zip(spectrum.as_chunks::<{ 2 * LANES }>().0)
        {
            let real = |t: usize| values[t].re - values[t].im;
            row.fill(|lane| Complex64::new(real(2 * lane), real(2 * lane + 1)));
        }
        for (row, values) in second
            .iter_mut()
            .zip(spectrum.as_rchunks::<{ 2 * LANES }>().1.iter().rev())
        {
            let real = |t: usize| values[2 * LANES - 1 - t].re + values[2 * LANES - 1 - t].im;
            row.fill(|lane| Complex64::new(real(2 * lane), real(2 * lane + 1)));
        }
        self.transform(spectrum);
        let rising = spectrum.iter().map(|value| value.re - value.im);
        rising.chain(
            spectrum[1..half]
                .iter()
                .rev()
                .map(|value| value.re + value.im),
        )
    }

    /// Writes the spectrum of the pairs of reals in `self.along.rows`.
    fn transform(&mut self, spectrum: &mut [Complex64]) {
        let Self { along, across, .. } = self;
        along.transform();
        let blocks = along.rows.as_chunks_mut::<LANES>().0;
        let count = blocks.len();
        for (block, (rows, roots)) in blocks
            .iter_mut()
            .zip(self.joining.chunks(LANES))
            .enumerate()
        {
            vectorize(formula!(|| {
                for (row, roots) in rows.iter_mut().zip(roots) {
                    // Otherwise the compiler makes vectors across the rows, by gathering.
                    let old = *std::hint::black_box(&*row);
                    row.fill(formula!(|lane| old.get(lane) * roots.get(lane)));
                }
            }));
            for (lane, column) in across.rows[..LANES].iter_mut().enumerate() {
                column.fill(|k| rows[k].get(lane));
            }
            across.transform();
            for (index, row) in across.rows.iter().enumerate() {
                along.spare[index * count + block] = *row;
            }
        }
        // Each frequency and its mirror image part the spectra of the even and the odd reals.
        let (rows, half) = (&along.spare, spectrum.len() - 1);
        let (rising, falling) = spectrum.split_at_mut(half / 2 + 1);
        rising[half / 2] = rows[rows.len() / 2].get(0).conj();
        let rising = rising.as_chunks_mut::<LANES>().0.iter_mut();
        let falling = falling.as_chunks_mut::<LANES>().0.iter_mut().rev();
        vectorize(formula!(|| {
            for (index, (rising, falling)) in rising.zip(falling).enumerate() {
                let (last, mut mirrored) = (&rows[rows.len() - 1 - index], Row::default());
                mirrored.fill(formula!(|lane| last.get((LANES - lane) % LANES)));
                mirrored.set(0, rows[(rows.len() - index) % rows.len()].get(0));
                part(
                    [&rows[index], &mirrored, &self.parting[index]],
                    rising,
                    falling,
                );
            }
        }));
    }
}

#[inline(always)]
fn part(
    [row, mirrored, roots]: [&Row; 3],
    rising: &mut [Complex64; LANES],
    falling: &mut [Complex64; LANES],
) {
    for lane in 0..LANES {
        let (value, image) = (row.get(lane) * 0.5, mirrored.get(lane).conj() * 0.5);
        let (even, odd) = (value + image, quarter_turn(value - image) * roots.get(lane));
        (rising[lane], falling[LANES - 1 - lane]) = (even + odd, (even - odd).conj());
    }
}

/// A transform in each lane, in Stockham's order, which needs no permutation.
#[derive(Clone, Debug)]
struct Stockham {
    rows: Vec<Row>,
    spare: Vec<Row>,
    roots: Vec<Row>,
}

impl Stockham {
    fn new(count: usize) -> Self {
        Self {
            rows: vec![Row::default(); count],
            spare: vec![Row::default(); count],
            roots: roots(count / LANES, count, |row| [row * LANES, 1]),
        }
    }

    fn transform(&mut self) {
        let (count, mut stride) = (self.rows.len(), 1);
        while let Some(radix) = [4, 2, 3, 5].into_iter().find(|r| count % (r * stride) == 0) {
            vectorize(formula!(|| self.pass(radix, stride)));
            swap(&mut self.rows, &mut self.spare);
            stride *= radix;
        }
    }

    /// Splits each of `stride` interleaved transforms into `radix` shorter ones.
    #[inline(always)]
    fn pass(&mut self, radix: usize, stride: usize) {
        let (rows, gap) = (&self.rows, self.rows.len() / radix);
        let root = formula!(|power: usize| self.roots[power / LANES].get(power % LANES));
        for (group, outputs) in self.spare.chunks_exact_mut(radix * stride).enumerate() {
            let first = group * stride;
            if radix == 4 {
                let roots = [root(first), root(2 * first), root(3 * first)];
                let (front, back) = outputs.split_at_mut(2 * stride);
                let ((a, b), (c, d)) = (front.split_at_mut(stride), back.split_at_mut(stride));
                for (k, at) in (first..first + stride).enumerate() {
                    let inputs = [
                        &rows[at],
                        &rows[at + gap],
                        &rows[at + 2 * gap],
                        &rows[at + 3 * gap],
                    ];
                    butterfly(inputs, roots, &mut a[k], &mut b[k], &mut c[k], &mut d[k]);
                }
                continue;
            }
            // The other radices come last and seldom, so the definition will do.
            for (j, outputs) in outputs.chunks_exact_mut(stride).enumerate() {
                let mut roots = [Complex64::ZERO; 5];
                for (k, slot) in roots[..radix].iter_mut().enumerate() {
                    *slot = root(j * (first + k * gap) % rows.len());
                }
                for (output, at) in outputs.iter_mut().zip(first..) {
                    let mut sum = Row::default();
                    for (k, root) in roots[..radix].iter().enumerate() {
                        let (old, input) = (sum, &rows[at + k * gap]);
                        sum.fill(formula!(|lane| old.get(lane) + input.get(lane) * root));
                    }
                    *output = sum;
                }
            }
        }
    }
}

/// The outputs are separate arguments, so that the compiler knows that they do not overlap.
#[inline(always)]
fn butterfly(
    inputs: [&Row; 4],
    roots: [Complex64; 3],
    a: &mut Row,
    b: &mut Row,
    c: &mut Row,
    d: &mut Row,
) {
    for lane in 0..LANES {
        let input = formula!(|k: usize| inputs[k].get(lane));
        let evens = (input(0) + input(2), input(0) - input(2));
        let odds = (input(1) + input(3), quarter_turn(input(1) - input(3)));
        a.set(lane, evens.0 + odds.0);
        b.set(lane, (evens.1 + odds.1) * roots[0]);
        c.set(lane, (evens.0 - odds.0) * roots[1]);
        d.set(lane, (evens.1 - odds.1) * roots[2]);
    }
}

#[inline(always)]
fn quarter_turn(value: Complex64) -> Complex64 {
    Complex64::new(value.im, -value.re)
}

/// Rows of `exp(−2πi (first + lane × step) / order)`, given each one's `[first, step]`.
fn roots(rows: usize, order: usize, powers: fn(usize) -> [usize; 2]) -> Vec<Row> {
    let mut rows = vec![Row::default(); rows];
    vectorize(formula!(|| {
        for (index, row) in rows.iter_mut().enumerate() {
            let [first, step] = powers(index).map(|power| power as f64);
            row.fill(formula!(|lane| {
                let power = first + f64::from(lane as u32) * step;
                let (sine, cosine) = sin_cos_of_turns(power / order as f64);
                Complex64::new(cosine, -sine)
            }));
        }
    }));
    rows
}

#[test]
fn matches_the_definition_and_inverts() {
    for points in [1, 2, 3, 5, 9, 12, 64].map(|units| units * 512) {
        let (mut fft, mut stream) = (Fft::new(points), crate::Stream::new(1, 0));
        let reals: Vec<f64> = (0..points - 70).map(|_| stream.normal()).collect();
        let mut spectrum = fft.forward(&reals);
        for k in [0, 1, 15, 16, 177, points / 4, points / 2 - 1, points / 2] {
            let angle = |t: usize| -std::f64::consts::TAU * (k * t % points) as f64 / points as f64;
            let term = |(t, &real): (usize, &f64)| Complex64::cis(angle(t)) * real;
            let sum: Complex64 = reals.iter().enumerate().map(term).sum();
            assert!((spectrum[k] - sum).norm() < 1e-10, "{points}, {k}");
        }
        let padded = reals.iter().chain(&[0.0; 70]);
        for (back, real) in fft.inverse(&mut spectrum).zip(padded) {
            assert!((back / points as f64 - real).abs() < 1e-14, "{points}");
        }
    }
}
