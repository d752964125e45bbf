//! A multivariate normal needs no chain: its Cholesky factor gives independent draws.

use diag::plot::{Layer, Plot};
use mc_core::law::MultivariateNormal;
use mc_core::{expectation, formula, sample};

use crate::{Lesson, Result};

pub(super) const TITLE: &str = "The same normal law, drawn directly";
pub(super) const PROBLEM: &str = "Write the covariance matrix as L Lᵀ, with L lower triangular. \
    If Z holds independent standard normals, then μ + L Z has that covariance. These draws are \
    independent, so there is no burn-in and no autocorrelation.";

pub(super) fn run(lesson: &mut Lesson) -> Result<()> {
    let law = MultivariateNormal::new([1.0, -1.0], &[[1.0, 1.0], [1.0, 4.0]])?;

    let product = formula!(|[x, y]: [mc_core::Lanes; 2]| (x - 1.0) * (y + 1.0));
    let covariance = expectation(&law, product, &lesson.samples(20_000_000))?;
    lesson.simulated("cov", "Covariance", covariance, 1.0);

    let draws = sample(&law, &lesson.samples(2500))?;
    let points = draws.chunks(2).map(|point| (point[0], point[1]));
    lesson.plot(
        "2500 independent draws.",
        Plot::new("x", "y").with_layer(Layer::points(points)),
    )
}
