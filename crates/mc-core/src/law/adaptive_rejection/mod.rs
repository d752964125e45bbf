//! Adaptive rejection sampling, in Gilks's form that needs no derivative.

mod hull;

use hull::Piece;
use rand::Rng;
use rand::distr::Distribution;

use super::Law;
use super::guide::Guide;
use super::noise::{AnyRng, Noise};
use crate::require::{require, require_range};
use crate::{Error, LANES, Real, Result, Stream, Truth, formula};

/// How far the log density may pass the envelope before rounding is not to blame.
const ROUNDING: f64 = 1e-3;
/// At so many equally likely points, building holds the density between its two bounds.
const PROBES: u32 = 1024;
/// So many rejections in a row cannot happen under a concave log density.
const MOST_TRIES: u32 = 1000;

/// Exact draws from a log-concave density, with an envelope that it makes itself.
///
/// The envelope adapts when the sampler is built, until 99.5% of tries are accepted without calling
/// the density. It is then fixed, so that threads share it and a seed gives the same draws. It is a
/// `rand` distribution too.
///
/// ```
/// use mc_core::{Run, expectation, law::AdaptiveRejection};
///
/// let gamma = AdaptiveRejection::new((0.0, f64::INFINITY), &[1.0], |x| 499.0 * x.ln() - x)?;
/// assert!(expectation(&gamma, |x| x, &Run::samples(100_000))?.agrees_with(500.0));
/// # Ok::<(), mc_core::Error>(())
/// ```
///
/// Building checks concavity far into both tails, and in every thousandth of the mass. If a try
/// later finds a still narrower spike above the envelope, the simulation ends with an error. `rand`
/// has no way to give one, so `sample` then panics with it.
#[derive(Clone, Debug)]
pub struct AdaptiveRejection<F> {
    ln_density: F,
    pieces: Vec<Piece>,
    guide: Guide,
}

impl<F: Fn(f64) -> f64> AdaptiveRejection<F> {
    /// A sampler for a concave log density, which need not be normalised, on `domain`.
    ///
    /// Either end may be infinite. `starts` has one or more points where the density is not 0; they
    /// need not be near the mode.
    ///
    /// # Errors
    /// [`NotLogConcave`](crate::Error::NotLogConcave), or a log density that is NaN or +∞, with the
    /// point; [`NotALaw`](crate::Error::NotALaw) if the mass is not finite; an empty domain; no
    /// start, or one outside the domain or the support.
    pub fn new(domain: (f64, f64), starts: &[f64], ln_density: F) -> Result<Self> {
        require_range("the domain", domain)?;
        require(
            !starts.is_empty(),
            "the number of starts",
            0.0,
            "at least 1",
        )?;
        for &start in starts {
            let is_inside = domain.0 < start && start < domain.1;
            require(is_inside, "a start", start, "inside the domain")?;
            let is_possible = ln_density(start) != f64::NEG_INFINITY;
            require(is_possible, "a start", start, "where the density is not 0")?;
        }
        let pieces = hull::envelope(domain, starts, &ln_density)?;
        let guide = Guide::new(hull::masses(&pieces));
        for u in (0..PROBES).map(|probe| (f64::from(probe) + 0.5) / f64::from(PROBES)) {
            let (piece, (start, mass)) = (&pieces[guide.find(u)], guide.span(guide.find(u)));
            let offset = libm::log1p((u - start) / mass * piece.fall_m1) * piece.reciprocal_slope;
            let (point, squeeze) = (
                piece.top + offset,
                piece.ln_squeeze + offset * piece.squeeze_slope,
            );
            let bounds = squeeze - ROUNDING..=piece.ln_envelope(point) + ROUNDING;
            if piece.from < point && point < piece.to && !bounds.contains(&ln_density(point)) {
                return Err(Error::NotLogConcave { point });
            }
        }
        Ok(Self {
            ln_density,
            pieces,
            guide,
        })
    }

    #[inline(always)]
    fn draw_from<R: Real>(&self, noise: &mut impl Noise, refuse: fn(Error) -> f64) -> R {
        let (x, ln_height, is_under_squeeze) = self.try_once::<R>(noise);
        if is_under_squeeze.all() {
            return x;
        }
        let (x, ln_height, is_under_squeeze) =
            std::hint::black_box((x, ln_height, is_under_squeeze));
        R::from_fn(|lane| match is_under_squeeze.lane(lane) {
            true => x.lane(lane),
            false => self
                .settle(x.lane(lane), ln_height.lane(lane), noise)
                .unwrap_or_else(refuse),
        })
    }

    /// A uniform point under the envelope, and whether it is surely under the density.
    #[inline(always)]
    fn try_once<R: Real>(&self, noise: &mut impl Noise) -> (R, R, R::Mask) {
        let (choice, mut chosen) = (noise.uniform::<R>(), [&self.pieces[0]; LANES]);
        for (piece, &u) in chosen
            .iter_mut()
            .zip(std::hint::black_box(&choice).as_slice())
        {
            *piece = &self.pieces[self.guide.find(u)];
        }
        macro_rules! each {
            ($field:ident) => {
                R::from_fn(formula!(|lane| chosen[lane].$field))
            };
        }
        let ln_fall = (noise.uniform::<R>() * each!(fall_m1)).ln_1p();
        let offset = ln_fall * each!(reciprocal_slope);
        let ln_height = each!(ln_top) + ln_fall - noise.exponential::<R>();
        let squeeze = each!(ln_squeeze) + offset * each!(squeeze_slope);
        (each!(top) + offset, ln_height, ln_height.lt(squeeze))
    }

    /// Asks the density about a try, and goes on trying until one is accepted.
    #[cold]
    fn settle(&self, mut x: f64, mut ln_height: f64, noise: &mut impl Noise) -> Result<f64> {
        for _ in 0..MOST_TRIES {
            let piece =
                &self.pieces[self.pieces.partition_point(|piece| piece.from <= x).max(1) - 1];
            let is_inside = piece.from <= x && x <= piece.to;
            let ln_value = if is_inside {
                (self.ln_density)(x)
            } else {
                f64::NEG_INFINITY
            };
            let is_at_edge = x == piece.from || x == piece.to;
            if !is_at_edge && (ln_value.is_nan() || ln_value > piece.ln_envelope(x) + ROUNDING) {
                break;
            }
            if ln_height < ln_value {
                return Ok(x);
            }
            let is_under_squeeze;
            (x, ln_height, is_under_squeeze) = self.try_once::<f64>(noise);
            if is_under_squeeze {
                return Ok(x);
            }
        }
        Err(Error::NotLogConcave { point: x })
    }
}

impl<F: Fn(f64) -> f64 + Sync> Law for AdaptiveRejection<F> {
    #[inline(always)]
    fn draw<R: Real>(&self, stream: &mut Stream) -> R {
        self.draw_from(stream, |_| f64::NAN)
    }
}

impl<F: Fn(f64) -> f64> Distribution<f64> for AdaptiveRejection<F> {
    fn sample<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        self.draw_from(&mut AnyRng(rng), |error| panic!("{error}"))
    }
}
