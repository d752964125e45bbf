//! The metric of Hamiltonian dynamics: a guess at the target's covariance.

use mc_core::Lanes;
use mc_core::engine::keep_rows_whole;

/// A scale for each coordinate and, in units of those, a few directions with variances of their own.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Metric {
    /// A coordinate whose scale is 0 stays where it is.
    pub(crate) scales: Vec<f64>,
    /// Orthogonal unit vectors, each with its variance.
    pub(crate) directions: Vec<(Vec<f64>, f64)>,
}

impl Metric {
    pub(crate) fn diagonal(scales: Vec<f64>) -> Self {
        let directions = Vec::new();
        Self { scales, directions }
    }

    /// Multiplies the part of `vector` along each direction by a function of its variance.
    #[inline(always)]
    pub(super) fn stretch(&self, vector: &mut [Lanes], factor: impl Fn(f64) -> f64) {
        for (direction, variance) in &self.directions {
            let mut along = Lanes::splat(0.0);
            for (&entry, &slope) in vector.iter().zip(direction) {
                keep_rows_whole::<Lanes>();
                along += entry * slope;
            }
            along *= factor(*variance) - 1.0;
            for (entry, &slope) in vector.iter_mut().zip(direction) {
                keep_rows_whole::<Lanes>();
                *entry += along * slope;
            }
        }
    }
}
