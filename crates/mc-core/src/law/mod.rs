//! Probability laws that draw a whole row at once.
//!
//! The named laws are [`statrs`]'s types. Mind the order of their arguments:
//!
//! | Law | Arguments of `new` |
//! |---|---|
//! | [`Uniform`] | min, max |
//! | [`Normal`] | mean, standard deviation |
//! | [`Exp`] | rate |
//! | [`LogNormal`] | mean and standard deviation of the logarithm |
//! | [`Weibull`] | shape, scale |
//! | [`Pareto`] | scale, shape |
//! | [`Gamma`] | shape, rate |
//! | [`Beta`] | both shapes |
//! | [`Triangular`] | min, max, mode |
//! | [`Dirac`] | the constant |
//!
//! | To draw from | Use |
//! |---|---|
//! | Any density or distribution function | [`Inversion`] |
//! | A log-concave density, exactly | [`AdaptiveRejection`] |
//! | A quantile function; a `rand` distribution | [`InverseTransform`]; [`LaneByLane`] |
//! | Weighted values; weighted laws | [`Discrete`]; [`Mixture`] |
//! | Space | [`MultivariateNormal`], [`Ball`], [`Sphere`], [`Simplex`] |
//!
//! An array, a vector or a pair of laws is the [`JointLaw`] of independent coordinates.

mod adapters;
mod adaptive_rejection;
mod discrete;
mod gamma;
mod guide;
mod inversion;
mod joint;
mod mixture;
mod multivariate_normal;
mod named;
mod noise;
mod shapes;

pub use adapters::{InverseTransform, LaneByLane};
pub use adaptive_rejection::AdaptiveRejection;
pub use discrete::Discrete;
pub use inversion::Inversion;
pub use joint::{JointDensity, JointLaw};
pub use mixture::{Either, Mixture};
pub use multivariate_normal::MultivariateNormal;
pub use shapes::{Ball, Simplex, Sphere};
pub use statrs::distribution::{
    Beta, Dirac, Exp, Gamma, LogNormal, Normal, Pareto, Triangular, Uniform, Weibull,
};

use crate::{Real, Stream};

/// The law of one number.
///
/// ```
/// use mc_core::{Lanes, Law, Stream, law::Weibull};
///
/// let lifetimes: Lanes = Weibull::new(2.0, 1000.0)?.draw(&mut Stream::new(1, 0));
/// assert!(lifetimes.gt(0.0).all());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Law: Sync {
    /// Draws an independent value for each lane.
    fn draw<R: Real>(&self, stream: &mut Stream) -> R;
}

/// A law with a density.
pub trait Density: Law {
    /// The log density without its constant term: minus infinity outside the support.
    fn ln_kernel<R: Real>(&self, x: R) -> R;

    /// The constant term, which a loop should compute once.
    fn ln_constant(&self) -> f64;

    /// The log density.
    #[inline(always)]
    fn ln_density<R: Real>(&self, x: R) -> R {
        self.ln_kernel(x) + self.ln_constant()
    }
}
