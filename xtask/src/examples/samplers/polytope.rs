//! Hit-and-run: uniform points in a set too small to hit by chance.

use mcmc::{HitAndRun, Sampler};

use super::figures::plot_chains;
use crate::Result;
use crate::lesson::{Example, Lesson};

pub(super) const EXAMPLE: Example = Example {
    name: "polytope",
    title: "Uniform points in a polytope",
    problem: "The points with x ≥ 0 and Σx ≤ 1 fill one part in 3,628,800 of the ten-dimensional unit \
        cube, so rejection is hopeless. Hit-and-run picks a direction at random and jumps to a uniform \
        point on the chord along it. Each coordinate is then Beta(1, 10), with mean 1/11.",
    source: include_str!("polytope.rs"),
    run,
};

fn run(lesson: &mut Lesson) -> Result<()> {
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
    lesson.simulated("polytope.mean", "Mean of x₁", mean, 1.0 / 11.0);

    let draws = sampler
        .sample_with(|x| x[0], &lesson.samples(2_000_000))?
        .draws
        .with_names(["x₁"])?;
    let x = draws.parameter(0)?;
    let density = |x: f64| {
        if x < 0.0 {
            0.0
        } else {
            10.0 * (1.0 - x).powi(9)
        }
    };
    plot_chains(lesson, x, x.plot_histogram_with_density(density), 500)
}
