//! Hit-and-run: uniform points in a set too small to hit by chance.

use mcmc::{HitAndRun, Sampler};

use super::figures::plot_chains;
use crate::{Lesson, Result};

pub(super) const TITLE: &str = "Uniform points in a polytope";
pub(super) const PROBLEM: &str = "The points with x ≥ 0 and Σx ≤ 1 fill one part in 3,628,800 of \
    the ten-dimensional unit cube, so rejection is hopeless. Hit-and-run picks a direction at \
    random and jumps to a uniform point on the chord along it. Each coordinate is then Beta(1, \
    10), with mean 1/11.";

pub(super) fn run(lesson: &mut Lesson) -> Result<()> {
    // Each face is (a, b), for a · x ≤ b.
    let not_negative = |axis| {
        (
            std::array::from_fn(|k| if k == axis { -1.0 } else { 0.0 }),
            0.0,
        )
    };
    let faces = (0..10).map(not_negative).chain([([1.0; 10], 1.0)]);
    let mut sampler = Sampler::new(HitAndRun::polytope(faces)?, [0.05; 10]);

    let mean = sampler.estimate(|x| x[0], &lesson.samples(40_000_000))?;
    lesson.simulated("mean", "Mean of x₁", mean, 1.0 / 11.0);

    let draws = sampler
        .sample_with(|x| x[0], &lesson.samples(2_000_000))?
        .draws
        .with_names(["x₁"])?;
    let x = draws.parameter(0)?;
    let density = |x: f64| f64::from(x >= 0.0) * 10.0 * (1.0 - x).powi(9);
    plot_chains(lesson, x, Some(&density), 500)
}
