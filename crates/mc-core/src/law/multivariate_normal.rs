//! The multivariate normal law, through the Cholesky factor of its covariance.

use std::f64::consts::TAU;

use super::{JointDensity, JointLaw};
use crate::numerics::Cholesky;
use crate::require::{require, require_finite, require_length};
use crate::{Error, Point, Real, Result, Stream};

/// The normal law with a given mean and covariance.
///
/// ```
/// use mc_core::{Run, expectation, law::MultivariateNormal};
///
/// let law = MultivariateNormal::new([1.0, -1.0], &[[1.0, 1.0], [1.0, 4.0]])?;
/// let covariance = expectation(&law, |[x, y]| (x - 1.0) * (y + 1.0), &Run::samples(100_000))?;
/// assert!(covariance.agrees_with(1.0));
/// # Ok::<(), mc_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct MultivariateNormal<P> {
    mean: P,
    factor: Cholesky,
}

impl<P: Point> MultivariateNormal<P> {
    /// The law with this mean and these rows of the covariance matrix.
    ///
    /// # Errors
    /// Sizes that differ, an entry that is not finite, or a covariance that is not symmetric
    /// (to 1e-10 of the two deviations' product) and positive definite.
    ///
    /// # Complexity
    /// O(d³) here, and O(d²) a draw.
    pub fn new(mean: P, covariance: &[impl AsRef<[f64]>]) -> Result<Self> {
        let dimension = mean.coordinates().len();
        require_length("the covariance", covariance.len(), dimension)?;
        for row in covariance {
            require_length("a row of the covariance", row.as_ref().len(), dimension)?;
        }
        let matrix = |row: usize, column: usize| covariance[row].as_ref()[column];
        require_finite("the mean", mean.coordinates())?;
        for row in 0..dimension {
            for column in 0..dimension {
                let entry = matrix(row, column);
                require(
                    entry.is_finite(),
                    format_args!("covariance ({row}, {column})"),
                    entry,
                    "finite",
                )?;
                let scale = matrix(row, row).sqrt() * matrix(column, column).sqrt();
                if (entry - matrix(column, row)).abs() > 1e-10 * scale {
                    return Err(Error::NotSymmetric { row, column });
                }
            }
        }
        let factor = Cholesky::new(dimension, matrix).ok_or(Error::NotPositiveDefinite)?;
        Ok(Self { mean, factor })
    }
}

impl<P: Point> JointLaw for MultivariateNormal<P> {
    type Point = P;

    fn dimension(&self) -> usize {
        self.factor.rows().len()
    }

    #[inline(always)]
    fn draw_into<R: Real>(&self, stream: &mut Stream, point: &mut [R]) {
        for coordinate in point.iter_mut() {
            *coordinate = stream.normal();
        }
        // From the last row up, each coordinate needs only noise that is still in place.
        for (row, weights) in self.factor.rows().iter().enumerate().rev() {
            let mut sum = R::from(0.0);
            for (&noise, &weight) in point.iter().zip(weights) {
                sum += noise * weight;
            }
            point[row] = sum + self.mean.coordinates()[row];
        }
    }
}

impl<P: Point> JointDensity for MultivariateNormal<P> {
    #[inline(always)]
    fn joint_ln_kernel<R: Real>(&self, point: &[R]) -> R {
        let mut noise = P::zeros::<R>(self.dimension());
        let (noise, mut squares) = (noise.as_mut(), R::from(0.0));
        for (row, weights) in self.factor.rows().iter().enumerate() {
            let mut rest = point[row] - self.mean.coordinates()[row];
            for (&earlier, &weight) in noise[..row].iter().zip(weights) {
                rest -= earlier * weight;
            }
            noise[row] = rest * weights[row].recip();
            squares += noise[row].square();
        }
        squares * -0.5
    }

    fn joint_ln_constant(&self) -> f64 {
        let diagonal = self.factor.rows().iter().filter_map(|row| row.last());
        diagonal.map(|entry| -libm::log(entry * TAU.sqrt())).sum()
    }
}
