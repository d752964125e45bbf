//! Numerical inversion, with polynomial pieces as in Derflinger, Hörmann and Leydold's PINV.

mod pieces;
mod survey;

use std::hint::{black_box, cold_path};

use pieces::{DEGREE, Measure};
use rand::Rng;
use rand::distr::Distribution;

use super::Law;
use super::guide::Guide;
use super::noise::{AnyRng, Noise};
use crate::lanes::vectorize;
use crate::require::require_range;
use crate::{Real, Result, Stream, Truth, formula};

/// Any law of one number, from its log density or its distribution function.
///
/// It builds a table of the quantile function once, in a millisecond or two, and never calls the
/// function again. A draw `x` made from the uniform `u` has `|F(x) − u|` below 1e-10, apart from
/// the rounding of `x` itself. It is a `rand` distribution too.
///
/// ```
/// use mc_core::{Run, expectation, law::Inversion};
///
/// let beta = Inversion::from_ln_density((0.0, 1.0), |x| x.ln() + 6.0 * (1.0 - x).ln())?;
/// assert!(expectation(&beta, |x| x, &Run::samples(100_000))?.agrees_with(2.0 / 9.0));
///
/// let line = (f64::NEG_INFINITY, f64::INFINITY);
/// let logistic = Inversion::from_cdf(line, |x| 1.0 / (1.0 + (-x).exp()))?;
/// assert!((logistic.quantile(0.75) - 3f64.ln()).abs() < 1e-9);
/// # Ok::<(), mc_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Inversion {
    guide: Guide,
    pieces: Vec<Piece>,
    /// Where the first piece starts and the last one ends.
    range: (f64, f64),
}

/// The quantile function over one part of the unit interval, in one cache line.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(64))]
struct Piece {
    start: f64,
    reciprocal_length: f64,
    /// In the fraction of the part that lies below `u`, lowest power first.
    coefficients: [f64; DEGREE + 1],
}

impl Inversion {
    /// The law on `domain` with this log density, which need not be normalised.
    ///
    /// Either end may be infinite. The density may have many modes, gaps, jumps, and poles at the
    /// ends, at any place and scale. It is found by a search of some 50,000 points, which climbs
    /// every hill that it meets. A bump can escape if it shows over less than a 1000th of its distance
    /// from 0, or from the nearer end.
    ///
    /// # Errors
    /// An empty domain; a log density that is NaN or +∞ where the law has mass, with the point;
    /// [`NotALaw`](crate::Error::NotALaw) if no mass is found or it is not finite.
    pub fn from_ln_density(domain: (f64, f64), ln_density: impl Fn(f64) -> f64) -> Result<Self> {
        require_range("the domain", domain)?;
        let (cells, ln_unit) = survey::of_density(domain, &ln_density)?;
        Self::fitted(&Measure::Density(&ln_density, ln_unit), &cells)
    }

    /// The law with this distribution function, cut to `domain`. It may have jumps.
    ///
    /// # Errors
    /// An empty domain; a value that is NaN, with the point; [`NotALaw`](crate::Error::NotALaw) if
    /// the function falls, does not reach 0 or 1 at an infinite end, or rises by less than 1e-4.
    pub fn from_cdf(domain: (f64, f64), cdf: impl Fn(f64) -> f64) -> Result<Self> {
        require_range("the domain", domain)?;
        let cells = survey::of_cdf(domain, &cdf)?;
        Self::fitted(&Measure::Cdf(&cdf), &cells)
    }

    fn fitted(measure: &Measure, cells: &[(f64, f64)]) -> Result<Self> {
        let fits = pieces::fit(measure, cells)?;
        let guide = Guide::new(fits.iter().map(|fit| fit.mass));
        let pieces = fits.iter().enumerate().map(|(part, fit)| {
            let (start, length) = guide.span(part);
            Piece {
                start,
                reciprocal_length: length.recip().min(f64::MAX),
                coefficients: fit.coefficients,
            }
        });
        Ok(Self {
            pieces: pieces.collect(),
            guide,
            range: (cells[0].0, cells[cells.len() - 1].1),
        })
    }

    /// The quantile function. It is NaN unless `u` is from 0 to 1.
    #[inline(always)]
    pub fn quantile<R: Real>(&self, u: R) -> R {
        let inside = self.quantile_inside(R::from(0.0).max(u).min(1f64.next_down()));
        (u.ge(0.0) & u.le(1.0)).select(inside, f64::NAN)
    }

    #[inline(always)]
    fn quantile_inside<R: Real>(&self, u: R) -> R {
        self.look_up(&u).max(self.range.0).min(self.range.1)
    }

    /// Lane by lane, which is faster than gathering the pieces into rows.
    #[inline(never)]
    fn look_up<R: Real>(&self, u: &R) -> R {
        vectorize(formula!(|| {
            let cells = self.guide.cell(*u);
            let (cells, uniforms) = (black_box(&cells), black_box(u));
            R::from_fn(formula!(|lane| {
                let u = uniforms.lane(lane);
                let mut piece = &self.pieces[self.guide.first_part(cells.lane(lane))];
                if piece.fraction_below(u) >= 1.0 {
                    cold_path();
                    piece = &self.pieces[self.guide.find(u)];
                }
                pieces::evaluate(&piece.coefficients, piece.fraction_below(u))
            }))
        }))
    }
}

impl Piece {
    #[inline(always)]
    fn fraction_below(&self, u: f64) -> f64 {
        (u - self.start) * self.reciprocal_length
    }
}

impl Law for Inversion {
    #[inline(always)]
    fn draw<R: Real>(&self, stream: &mut Stream) -> R {
        self.quantile_inside(stream.uniform())
    }
}

impl Distribution<f64> for Inversion {
    fn sample<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        self.quantile_inside(AnyRng(rng).uniform())
    }
}
