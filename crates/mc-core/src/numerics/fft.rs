//! The Fourier transform of real numbers.
//!
//! General libraries take their roots of unity from the platform's sine and cosine and pick kernels
//! by CPU, so their rounding differs between machines.
//!
//! Pairs of reals make complex numbers, which are dealt out to the lanes. Each lane transforms its
//! own share, and transforms of length 32 across the lanes then join them (Bailey's four steps).

use std::mem::swap;

use num_complex::Complex;
pub use num_complex::Complex64;

use crate::formula;
use crate::lanes::{LANES, Lanes, fuse, sin_cos_of_turns, vectorize};

type Row = Complex<Lanes>;

/// Transforms of one length, with the memory that they work in.
#[derive(Clone, Debug)]
pub struct Fft {
    along: Stockham,
    across: Stockham,
}

impl Fft {
    /// The least quick length that is at least `points`: 2048 times a power of two, times 1, 3, 5 or 9.
    pub fn length_for(points: usize) -> usize {
        let units = [1, 3, 5, 9].map(|odd| odd * 2 * LANES * LANES);
        let lengths = units.map(|unit| unit * points.div_ceil(unit).next_power_of_two());
        lengths.into_iter().fold(usize::MAX, usize::min)
    }

    /// For transforms whose length is [`length_for(points)`](Self::length_for).
    pub fn new(points: usize) -> Self {
        Self {
            along: Stockham::new(Self::length_for(points) / (2 * LANES)),
            across: Stockham::new(LANES),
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
        let mut chunks = reals.chunks(2 * LANES);
        for row in &mut self.along.rows {
            let (chunk, mut padded) = (chunks.next().unwrap_or_default(), [0.0; 2 * LANES]);
            padded[..chunk.len()].copy_from_slice(chunk);
            row.re = Lanes::from_fn(|lane| padded[2 * lane]);
            row.im = Lanes::from_fn(|lane| padded[2 * lane + 1]);
        }
        self.transform(&mut spectrum);
        spectrum
    }

    /// The reals that have this `spectrum`, times the number of points.
    ///
    /// # Panics
    /// Unless it is as long as those that [`forward`](Self::forward) gives.
    pub fn inverse(&mut self, mut spectrum: Vec<Complex64>) -> Vec<f64> {
        // The real part less the imaginary is Hartley's transform, which is its own inverse.
        let half = self.points() / 2;
        assert_eq!(spectrum.len(), half + 1, "the spectrum must fit");
        let hartley = |spectrum: &[Complex64], t: usize| match t <= half {
            true => spectrum[t].re - spectrum[t].im,
            false => spectrum[2 * half - t].re + spectrum[2 * half - t].im,
        };
        for (start, row) in (0..).step_by(2 * LANES).zip(&mut self.along.rows) {
            row.re = Lanes::from_fn(|lane| hartley(&spectrum, start + 2 * lane));
            row.im = Lanes::from_fn(|lane| hartley(&spectrum, start + 2 * lane + 1));
        }
        self.transform(&mut spectrum);
        let rising = spectrum.iter().map(|value| value.re - value.im);
        let falling = spectrum[1..half].iter().map(|value| value.re + value.im);
        rising.chain(falling.rev()).collect()
    }

    /// Writes the spectrum of the pairs of reals in `self.along.rows`.
    fn transform(&mut self, spectrum: &mut [Complex64]) {
        let (Self { along, across }, half) = (self, spectrum.len() - 1);
        let (count, blocks) = (half / LANES, half / LANES / LANES);
        along.transform();
        for (block, rows) in along.rows.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
            fuse(formula!(|| {
                for (k, row) in (block * LANES..).zip(rows.iter_mut()) {
                    *row = times(*row, roots(0, k, half));
                }
            }));
            for (k, row) in rows.iter().enumerate() {
                for (lane, column) in across.rows[..LANES].iter_mut().enumerate() {
                    (column.re[k], column.im[k]) = (row.re[lane], row.im[lane]);
                }
            }
            across.transform();
            for (index, row) in across.rows.iter().enumerate() {
                along.spare[index * blocks + block] = *row;
            }
        }
        // Each frequency and its mirror image part the spectra of the even and the odd reals.
        let rows = &along.spare;
        spectrum[half] = Complex64::from(rows[0].re[0] - rows[0].im[0]);
        let chunks = spectrum.as_chunks_mut::<LANES>().0;
        fuse(formula!(|| {
            for (index, values) in chunks.iter_mut().enumerate() {
                let (row, last) = (rows[index], &rows[count - 1 - index]);
                let next = &rows[(count - index) % count];
                let re = mirrored(&next.re, &last.re);
                let im = mirrored(&next.im, &last.im);
                let odd = Row::new(row.im + im, re - row.re);
                let odd = times(odd, roots(index * LANES, 1, 2 * half));
                let (re, im) = ((row.re + re + odd.re) * 0.5, (row.im - im + odd.im) * 0.5);
                for (lane, value) in values.iter_mut().enumerate() {
                    *value = Complex64::new(re[lane], im[lane]);
                }
            }
        }));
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
        let starts = (0..count).step_by(LANES);
        Self {
            rows: vec![Row::default(); count],
            spare: vec![Row::default(); count],
            roots: starts.map(|start| roots(start, 1, count)).collect(),
        }
    }

    fn transform(&mut self) {
        let (count, mut stride) = (self.rows.len(), 1);
        while let Some(radix) = [4, 2, 3, 5].into_iter().find(|r| count % (r * stride) == 0) {
            fuse(formula!(|| self.pass(radix, stride)));
            swap(&mut self.rows, &mut self.spare);
            stride *= radix;
        }
    }

    /// Splits each of `stride` interleaved transforms into `radix` shorter ones.
    #[inline(always)]
    fn pass(&mut self, radix: usize, stride: usize) {
        let (rows, gap) = (&self.rows, self.rows.len() / radix);
        let turned = formula!(|row: Row, power: usize| {
            let (root, lane) = (&self.roots[power / LANES], power % LANES);
            times(row, Row::new(root.re[lane].into(), root.im[lane].into()))
        });
        for (group, outputs) in self.spare.chunks_exact_mut(radix * stride).enumerate() {
            let first = group * stride;
            for offset in 0..stride {
                let input = formula!(|k: usize| rows[first + offset + k * gap]);
                if radix == 4 {
                    let (a, b) = sum_and_difference(input(0), input(2));
                    let (c, d) = sum_and_difference(input(1), input(3));
                    let (a, c) = sum_and_difference(a, c);
                    let (b, d) = sum_and_difference(b, Row::new(d.im, -d.re));
                    outputs[offset] = a;
                    outputs[offset + stride] = turned(b, first);
                    outputs[offset + 2 * stride] = turned(c, 2 * first);
                    outputs[offset + 3 * stride] = turned(d, 3 * first);
                    continue;
                }
                for j in 0..radix {
                    let mut sum = input(0);
                    for k in 1..radix {
                        sum = sum_and_difference(sum, turned(input(k), j * k % radix * gap)).0;
                    }
                    outputs[offset + j * stride] = turned(sum, j * first);
                }
            }
        }
    }
}

/// `exp(−2πi (first + lane × step) / count)`.
#[inline(never)]
fn roots(first: usize, step: usize, count: usize) -> Row {
    vectorize(formula!(|| {
        let powers = Lanes::from_fn(|lane| lane as f64) * step as f64 + first as f64;
        let (turns, mut row) = (powers / -(count as f64), Row::default());
        for lane in 0..LANES {
            (row.im[lane], row.re[lane]) = sin_cos_of_turns(turns[lane]);
        }
        row
    }))
}

/// The first lane of `next`, and then those of `last` backwards.
#[inline(always)]
fn mirrored(next: &Lanes, last: &Lanes) -> Lanes {
    Lanes::from_fn(formula!(|lane| match lane {
        0 => next[0],
        _ => last[LANES - lane],
    }))
}

#[inline(always)]
fn times(a: Row, b: Row) -> Row {
    Row::new(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re)
}

#[inline(always)]
fn sum_and_difference(a: Row, b: Row) -> (Row, Row) {
    let sum = Row::new(a.re + b.re, a.im + b.im);
    (sum, Row::new(a.re - b.re, a.im - b.im))
}

#[test]
fn matches_the_definition_and_inverts() {
    for points in [1, 2, 3, 5, 9, 12, 64].map(|units| units * 2048) {
        let (mut fft, mut stream) = (Fft::new(points), crate::Stream::new(1, 0));
        let reals: Vec<f64> = (0..points - 70).map(|_| stream.normal()).collect();
        let spectrum = fft.forward(&reals);
        for k in [0, 1, 31, 32, 777, points / 4, points / 2 - 1, points / 2] {
            let angle = |t: usize| -std::f64::consts::TAU * (k * t % points) as f64 / points as f64;
            let term = |(t, &real): (usize, &f64)| Complex64::cis(angle(t)) * real;
            let sum: Complex64 = reals.iter().enumerate().map(term).sum();
            assert!((spectrum[k] - sum).norm() < 1e-10, "{points}, {k}");
        }
        let padded = reals.iter().chain(&[0.0; 70]);
        for (back, real) in fft.inverse(spectrum).into_iter().zip(padded) {
            assert!((back / points as f64 - real).abs() < 1e-14, "{points}");
        }
    }
}
