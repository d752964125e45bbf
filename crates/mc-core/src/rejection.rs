//! Rejection sampling that checks its envelope on every try.

use std::hint::black_box;

use crate::engine::{Block, fuse};
use crate::lanes::{ROUGH_LN_ERROR, rough_ln};
use crate::point::point_in_lane;
use crate::require::require;
use crate::{
    Error, Estimate, JointDensity, LANES, Lanes, Mask, Point, Result, Run, Stream, Truth, View,
    formula,
};

/// How far the target may pass the envelope, in logarithms, before rounding is not to blame.
const ROUNDING: f64 = 1e-9;
/// An acceptance rate below one in so many is refused, once `BENEFIT_OF_DOUBT` hits are overdue.
const MOST_TRIES_A_HIT: u64 = 1_000_000;
const BENEFIT_OF_DOUBT: u64 = 32;

/// Draws from a density `f` by accepting draws of a proposal `q`, where `f ≤ bound · q`.
///
/// ```
/// use mc_core::{Lanes, Rejection, Run, formula, law::Uniform};
///
/// let ln_beta = formula!(|x: Lanes| 56f64.ln() + x.ln() + 6.0 * (1.0 - x).ln());
/// let accepted = Rejection::new(Uniform::standard(), 3.2, ln_beta)?.sample(&Run::samples(10_000))?;
/// assert_eq!(accepted.draws.len(), 10_000);
/// assert!(accepted.acceptance.agrees_with(1.0 / 3.2));
/// # Ok::<(), mc_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Rejection<Q, F> {
    proposal: Q,
    bound: f64,
    ln_target: F,
}

/// The outcome of rejection sampling.
#[derive(Clone, Debug, PartialEq)]
pub struct Accepted {
    /// The draws, one point's coordinates after another's.
    pub draws: Vec<f64>,
    /// The probability that a try is accepted: the target's total mass over the bound.
    pub acceptance: Estimate,
}

impl<Q: JointDensity, F: Fn(View<Q::Point>) -> Lanes + Sync> Rejection<Q, F> {
    /// A sampler for the log density `ln_target`, which need not be normalised.
    ///
    /// # Errors
    /// A bound that is not positive and finite, or a proposal with no coordinates.
    pub fn new(proposal: Q, bound: f64, ln_target: F) -> Result<Self> {
        require(
            bound > 0.0 && bound.is_finite(),
            "the bound",
            bound,
            "positive and finite",
        )?;
        require(proposal.dimension() > 0, "the dimension", 0.0, "at least 1")?;
        Ok(Self {
            proposal,
            bound,
            ln_target,
        })
    }

    /// Tries until it has as many draws as the run has samples.
    ///
    /// # Errors
    /// [`Error::EnvelopeTooLow`] or a NaN density, with the point; [`Error::TooFewAccepted`]
    /// below one try in a million; an invalid budget; too many draws to keep.
    pub fn sample(&self, run: &Run) -> Result<Accepted> {
        let fill = |block: &mut Block, kept: &mut [f64]| {
            let mut counts = (0, 0);
            block.in_stretches(&mut |stream, draws| {
                counts = fuse(formula!(|| self.fill(stream, kept, counts, draws.end)))?;
                Ok(())
            })?;
            Result::<_>::Ok((counts.0 as u64, counts.1))
        };
        let (draws, outcome) = run.keeping(self.proposal.dimension(), fill)?;
        let (hits, tries) = outcome.tally;
        Ok(Accepted {
            draws,
            acceptance: Estimate::from_simulated_hits(hits, tries).with_stop(outcome.stop),
        })
    }

    /// Fills `kept` until it has the `wanted` draws, and adds to the counts of the hits and the
    /// tries, those of the last row's surplus included.
    #[inline(always)]
    fn fill(
        &self,
        stream: &mut Stream,
        kept: &mut [f64],
        (mut hits, mut tries): (usize, u64),
        wanted: usize,
    ) -> Result<(usize, u64)> {
        let dimension = self.proposal.dimension();
        let ln_bound = libm::log(self.bound) + self.proposal.joint_ln_constant();
        let mut point = Q::Point::zeros::<Lanes>(dimension);
        let point = point.as_mut();
        while hits < wanted {
            self.proposal.draw_into(stream, point);
            let ln_target = (self.ln_target)(Q::Point::view(point));
            let ln_ratio = ln_target - self.proposal.joint_ln_kernel(point) - ln_bound;
            let height = stream.uniform::<Lanes>();
            let margin = ln_ratio - height.map(formula!(|u| rough_ln(u)));
            // One test finds both a close call and a fault.
            let doubt = (ROUGH_LN_ERROR - margin.abs()).max(ln_ratio - ROUNDING);
            let accepts = match doubt.lt(0.0).all() {
                true => margin.gt(0.0),
                false => self.judge(&black_box(ln_ratio), &black_box(height), point)?,
            };
            let room = &mut kept[hits * point.len()..];
            match room.get_mut(..LANES * point.len()) {
                Some(room) => hits += compact(point, accepts, room),
                None => hits += compact_last(point, accepts, room),
            }
            tries += LANES as u64;
            if tries >= (hits as u64 + BENEFIT_OF_DOUBT) * MOST_TRIES_A_HIT {
                let hits = hits as u64;
                return Err(Error::TooFewAccepted { hits, tries });
            }
        }
        Ok((hits, tries))
    }

    /// Decides a row of tries exactly, unless one of them shows a fault.
    #[cold]
    fn judge(&self, ln_ratio: &Lanes, height: &Lanes, point: &[Lanes]) -> Result<Mask> {
        let Some(lane) = (!ln_ratio.le(ROUNDING)).first() else {
            return Ok(ln_ratio.gt(height.ln()));
        };
        let (value, point) = (ln_ratio[lane], point_in_lane(point, lane));
        let (what, needed) = ("log density", self.bound * libm::exp(value));
        Err(match value.is_nan() {
            true => Error::NotFinite { what, value, point },
            false => Error::EnvelopeTooLow { point, needed },
        })
    }
}

/// Writes the accepted points to the front of `room`, which could hold all, and counts them.
#[inline(always)]
fn compact(point: &[Lanes], accepts: Mask, room: &mut [f64]) -> usize {
    let mut hits = 0;
    // Every try is written, without a branch; the next one overwrites a rejected one.
    for (lane, accepted) in accepts.ones().enumerate() {
        for (axis, coordinate) in point.iter().enumerate() {
            room[hits % LANES * point.len() + axis] = coordinate[lane];
        }
        hits += accepted;
    }
    hits
}

/// As [`compact`], at the end of a block, where some may not fit.
#[inline(never)]
fn compact_last(point: &[Lanes], accepts: Mask, room: &mut [f64]) -> usize {
    let mut spare = vec![0.0; LANES * point.len()];
    let hits = compact(point, accepts, &mut spare);
    room.copy_from_slice(&spare[..room.len()]);
    hits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rough_logarithm_keeps_its_bound() {
        for u in (0..370_000).map(|step| (-1e-4 * f64::from(step)).exp()) {
            assert!((rough_ln(u) - u.ln()).abs() < ROUGH_LN_ERROR, "at {u}");
        }
    }
}
