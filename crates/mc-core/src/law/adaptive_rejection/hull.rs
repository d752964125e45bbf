//! The envelope and the squeeze of a concave log density.
//!
//! Between two points the function lies above their chord, and below each neighbouring chord.

use crate::error::{not_a_law, not_finite};
use crate::{Error, Result};

/// The share of the envelope's mass that may lie above the squeeze.
const LOOSENESS: f64 = 0.005;
/// A tail is followed until the log density has fallen this far, in search of another mode.
const FULL_FALL: f64 = 700.0;
/// Once it has fallen this far, a formula that overflows into NaN ends the search.
const NEGLIGIBLE_FALL: f64 = 40.0;
/// A level piece is given this fall, so that one formula draws from all.
const LEAST_FALL: f64 = 1e-30;
const FARTHEST: f64 = 1e300;
const MOST_SWEEPS: u32 = 2500;
const MOST_POINTS: usize = 100_000;

/// A point and the log density there.
type Seen = (f64, f64);

/// An interval over which the envelope is one line, which is highest at `top`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    pub from: f64,
    pub to: f64,
    pub top: f64,
    pub ln_top: f64,
    pub reciprocal_slope: f64,
    /// The ratio of the envelope at the other end to that at the top, less 1.
    pub fall_m1: f64,
    /// The squeeze at the top.
    pub ln_squeeze: f64,
    pub squeeze_slope: f64,
    ln_mass: f64,
}

impl Piece {
    /// The piece under the line from `outer` through `inner`, which is at one of its ends.
    fn under(outer: Seen, inner: Seen, from: f64, to: f64) -> Self {
        let slope = (inner.1 - outer.1) / (inner.0 - outer.0);
        let size = slope.abs().max(LEAST_FALL / (to - from));
        let top = if slope > 0.0 { to } else { from };
        let ln_top = inner.1 + slope * (top - inner.0);
        let fall_m1 = libm::expm1(-size * (to - from));
        Self {
            from,
            to,
            top,
            ln_top,
            reciprocal_slope: if slope > 0.0 { size } else { -size }.recip(),
            fall_m1,
            ln_squeeze: f64::NEG_INFINITY,
            squeeze_slope: 0.0,
            ln_mass: ln_top + libm::log(-fall_m1 / size),
        }
    }

    pub(super) fn ln_envelope(&self, x: f64) -> f64 {
        self.ln_top + (x - self.top) / self.reciprocal_slope
    }
}

/// The pieces' masses, as shares of the largest.
pub(super) fn masses(pieces: &[Piece]) -> impl Iterator<Item = f64> {
    let largest = ln_largest(pieces);
    pieces
        .iter()
        .map(move |piece| libm::exp(piece.ln_mass - largest))
}

fn ln_largest(pieces: &[Piece]) -> f64 {
    let ln_masses = pieces.iter().map(|piece| piece.ln_mass);
    ln_masses.fold(f64::NEG_INFINITY, f64::max)
}

/// Adds points, where the envelope is loosest, until it is tight.
pub(super) fn envelope(
    domain: (f64, f64),
    starts: &[f64],
    ln_density: &dyn Fn(f64) -> f64,
) -> Result<Vec<Piece>> {
    let mut hull = Hull {
        domain,
        points: Vec::new(),
        ln_density,
    };
    hull.add(starts.iter().copied())?;
    hull.follow_tail(-1.0)?;
    hull.follow_tail(1.0)?;
    for _ in 0..MOST_SWEEPS {
        let looser: Vec<(f64, f64)> = if hull.points.len() < 3 {
            hull.edges()
                .windows(2)
                .map(|pair| (pair[0], pair[1]))
                .collect()
        } else {
            let (pieces, ln_squeezed) = hull.pieces();
            let unit = ln_largest(&pieces);
            let gap = |(mass, ln_squeezed): (f64, &f64)| mass - libm::exp(ln_squeezed - unit);
            let gaps: Vec<f64> = masses(&pieces).zip(&ln_squeezed).map(gap).collect();
            let gap: f64 = gaps.iter().sum();
            if gap <= LOOSENESS * masses(&pieces).sum::<f64>() {
                return Ok(pieces);
            }
            let least = 0.5 * gap / pieces.len() as f64;
            let loose =
                |&(piece, gap): &(&Piece, f64)| gap >= least || piece.ln_mass == f64::INFINITY;
            let loose = pieces.iter().zip(gaps).filter(loose);
            loose.map(|(piece, _)| (piece.from, piece.to)).collect()
        };
        let before = (hull.points.len(), hull.domain);
        let middles = looser
            .into_iter()
            .map(|(from, to)| (from, from.midpoint(to), to));
        hull.add(
            middles
                .filter(|(from, x, to)| from < x && x < to)
                .map(|(_, x, _)| x),
        )?;
        if before == (hull.points.len(), hull.domain) || hull.points.len() > MOST_POINTS {
            break;
        }
    }
    Err(not_a_law("it is too narrow or too noisy for f64", None))
}

struct Hull<'a> {
    /// The domain, less whatever has been found to have no density.
    domain: (f64, f64),
    points: Vec<Seen>,
    ln_density: &'a dyn Fn(f64) -> f64,
}

impl Hull<'_> {
    fn add(&mut self, places: impl Iterator<Item = f64>) -> Result<()> {
        let seen: Vec<Seen> = places.map(|x| (x, (self.ln_density)(x))).collect();
        self.insert(seen)
    }

    fn insert(&mut self, seen: Vec<Seen>) -> Result<()> {
        if let Some(&(x, value)) = seen.iter().find(|p| p.1.is_nan() || p.1 == f64::INFINITY) {
            return Err(not_finite("log density", value, x));
        }
        self.points
            .extend(seen.iter().filter(|point| point.1.is_finite()));
        self.points.sort_by(|a, b| a.0.total_cmp(&b.0));
        self.points.dedup_by_key(|point| point.0);
        for &(point, _) in seen.iter().filter(|point| !point.1.is_finite()) {
            match self.points.partition_point(|known| known.0 < point) {
                0 => self.domain.0 = self.domain.0.max(point),
                all if all == self.points.len() => self.domain.1 = self.domain.1.min(point),
                _ => return Err(Error::NotLogConcave { point }),
            }
        }
        let dips = |three: &&[Seen]| {
            let [before, middle, after] = [three[0], three[1], three[2]];
            let along = (middle.0 - before.0) / (after.0 - before.0);
            let back = (after.0 - middle.0) / (after.0 - before.0);
            let size = (before.1 * back).abs() + (after.1 * along).abs();
            middle.1 < before.1 * back + after.1 * along - 1e-7 - 1e-13 * size
        };
        match self.points.windows(3).find(dips) {
            Some(three) => Err(Error::NotLogConcave { point: three[1].0 }),
            None => Ok(()),
        }
    }

    /// Steps towards one end of the domain, twice as far each time, until the density has died.
    fn follow_tail(&mut self, direction: f64) -> Result<()> {
        let (end, start) = match direction < 0.0 {
            true => (self.domain.0, self.points[0]),
            false => (self.domain.1, self.points[self.points.len() - 1]),
        };
        let heights = self.points.iter().map(|point| point.1);
        let mut peak = heights.fold(f64::NEG_INFINITY, f64::max);
        let (mut step, mut last, mut seen) =
            (1f64.max(start.0.abs() / 1024.0), start.1, Vec::new());
        while seen.is_empty() || peak - last < FULL_FALL {
            let x = start.0 + direction * step;
            if (end - x) * direction <= 0.0 {
                break;
            }
            if x.abs() > FARTHEST {
                self.insert(seen)?;
                return Err(not_a_law("its mass is infinite", Some(end)));
            }
            let height = (self.ln_density)(x);
            let has_overflowed = !height.is_finite() && peak - last > NEGLIGIBLE_FALL;
            last = if has_overflowed {
                f64::NEG_INFINITY
            } else {
                height
            };
            seen.push((x, last));
            (peak, step) = (peak.max(last), 2.0 * step);
        }
        self.insert(seen)
    }

    /// The ends of the domain, with the points between them.
    fn edges(&self) -> Vec<f64> {
        let places = self.points.iter().map(|point| point.0);
        [self.domain.0]
            .into_iter()
            .chain(places)
            .chain([self.domain.1])
            .collect()
    }

    /// The envelope over three points or more, and the log mass of the squeeze under each piece.
    fn pieces(&self) -> (Vec<Piece>, Vec<f64>) {
        let (points, edges) = (&self.points, self.edges());
        let piece = |next: usize| {
            let under = |outer: usize, inner: usize| {
                Some(Piece::under(
                    *points.get(outer)?,
                    points[inner],
                    edges[next],
                    edges[next + 1],
                ))
            };
            let from_left = next
                .checked_sub(2)
                .and_then(|outer| under(outer, outer + 1));
            let lines = from_left.into_iter().chain(under(next + 1, next));
            let mut piece = (lines.min_by(|a, b| a.ln_mass.total_cmp(&b.ln_mass)))
                .expect("three points give every piece a neighbouring chord");
            if next == 0 || next == points.len() {
                return (piece, f64::NEG_INFINITY);
            }
            let (left, right) = (points[next - 1], points[next]);
            piece.squeeze_slope = (right.1 - left.1) / (right.0 - left.0);
            piece.ln_squeeze = if piece.top == left.0 { left.1 } else { right.1 };
            (piece, Piece::under(left, right, left.0, right.0).ln_mass)
        };
        (0..=points.len()).map(piece).unzip()
    }
}
