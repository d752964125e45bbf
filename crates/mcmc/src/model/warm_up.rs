//! Learning the posterior's covariance from all chains together, window by window.

use mc_core::{Number, Real};
use nalgebra::{DMatrix, DVector};

/// Warm-up ends here even if it has not settled. The diagnostics then have the last word.
const MOST_WINDOWS: u32 = 32;
/// The factor by which each window is longer than the last.
const GROWTH: f64 = 1.15;
/// Windows agree if no mean moves by more than this many standard deviations.
const SETTLED_SHIFT: f64 = 0.3;
/// Nor may a standard deviation change by more than this factor.
const SETTLED_STRETCH: f64 = 1.25;
/// Nor may the lowest chain's log density rise by more than this, plus 2√dimension. One chain that
/// is still on its way in widens the covariance, and so hides from the other tests.
const SETTLED_CLIMB: f64 = 6.0;

/// How far warm-up has come.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct WarmUp {
    windows: u32,
    /// The last window's mean.
    centre: Vec<f64>,
    /// The lowest log density of any chain at the end of the last window.
    lowest: f64,
}

/// What one window taught.
pub(super) struct Lesson {
    /// How much longer each direction became.
    pub stretch: Vec<f64>,
    pub is_last: bool,
}

impl WarmUp {
    /// The sweeps in the next window: enough for its later half to pin down a covariance.
    pub fn window(&self, dimension: usize, chains: usize) -> usize {
        let first = (2048.max(192 * dimension) / chains).max(24);
        2 * (first as f64 * GROWTH.powi(self.windows as i32) / 2.0) as usize
    }

    /// Replaces `directions` by the Cholesky factor of the covariance in the later half of a window,
    /// which has one series for each chain and coordinate. `lowest` is the least log density at its end.
    pub fn learn(
        &mut self,
        series: &[Vec<f64>],
        lowest: f64,
        directions: &mut DMatrix<f64>,
    ) -> Lesson {
        let (dimension, half) = (directions.nrows(), series[0].len() / 2);
        let count = series.len() / dimension * half;
        let mut points = DMatrix::from_fn(dimension, count, |axis, point| {
            series[point / half * dimension + axis][half + point % half]
        });
        let centre = points.column_mean();
        points
            .column_iter_mut()
            .for_each(|mut point| point -= &centre);
        // In units of the old directions the covariance is near the identity, so that scales which
        // differ by many orders of magnitude cost no digits.
        let whitening = directions
            .solve_lower_triangular(&DMatrix::identity(dimension, dimension))
            .expect("the diagonal is positive");
        let points = &whitening * points;
        let mut covariance = &points * points.transpose() / count as f64;
        // A direction in which no chain has moved shrinks, but does not vanish.
        covariance.set_diagonal(
            &covariance
                .diagonal()
                .map(|variance| variance * (1.0 + 1e-10) + 1e-20),
        );
        let change = covariance
            .cholesky()
            .map_or(DMatrix::identity(dimension, dimension), |factor| {
                factor.unpack()
            });
        let learned = &*directions * &change;
        let is_usable =
            learned.iter().all(|entry| entry.is_finite()) && learned.diagonal().min() > 1e-200;
        let stretch: Vec<f64> = change
            .diagonal()
            .iter()
            .map(|&factor| if is_usable { factor } else { 1.0 })
            .collect();
        if is_usable {
            *directions = learned;
        }

        let last_centre = std::mem::replace(&mut self.centre, centre.as_slice().to_vec());
        let climb = lowest - std::mem::replace(&mut self.lowest, lowest);
        let is_settled = !last_centre.is_empty()
            && climb < SETTLED_CLIMB + 2.0 * (dimension as f64).sqrt()
            && (whitening * (centre - DVector::from_vec(last_centre))).amax() < SETTLED_SHIFT
            && stretch
                .iter()
                .all(|&factor| factor.max(factor.recip()) < SETTLED_STRETCH);
        self.windows += 1;
        Lesson {
            stretch,
            is_last: is_settled || self.windows == MOST_WINDOWS,
        }
    }
}

/// The one step length that all chains use once warm-up is over: the geometric mean of their own.
pub(super) fn common_length<'a, R: Real>(lengths: impl Iterator<Item = &'a R>) -> f64 {
    let logs: Vec<f64> = lengths
        .flat_map(R::as_slice)
        .map(|&length| Number::ln(length))
        .collect();
    Number::exp(logs.iter().sum::<f64>() / logs.len() as f64)
}
