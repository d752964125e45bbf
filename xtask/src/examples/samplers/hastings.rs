//! Metropolis-Hastings with a proposal of your own.

use mcmc::law::Normal;
use mcmc::{Density, Hastings, Lanes, Metropolis, Proposed, REAL, Sampler, Target, formula};
use statrs::distribution::ContinuousCDF;

use super::figures::{draws_of_x, ks_distances, place_published, plot_chains, repeat_published};
use crate::{Lesson, Result};

pub(super) const TITLE: &str = "Metropolis-Hastings from a far start";
pub(super) const PROBLEM: &str = "The target is normal with mean 3 and deviation 5. From x, \
    propose y from a normal with mean x and deviation 2, and accept with probability min(1, π(y) \
    q(x | y) / π(x) q(y | x)). The chain starts at 100, far out in the tail, so its first steps \
    are dropped.";

pub(super) fn run(lesson: &mut Lesson) -> Result<()> {
    let (normal, step) = (Normal::new(3.0, 5.0)?, Normal::new(0.0, 2.0)?);
    let target = Target::new(REAL, formula!(|x| normal.ln_kernel(x)))?;
    let kernel = Metropolis::proposing(
        target,
        formula!(|x, stream| {
            let y = x + 2.0 * stream.normal::<Lanes>();
            // These two are equal, so `Proposed::symmetric(y)` would do.
            let (ln_forward, ln_backward) = (step.ln_kernel(y - x), step.ln_kernel(x - y));
            Proposed::asymmetric(
                y,
                Hastings {
                    ln_forward,
                    ln_backward,
                },
            )
        }),
    );

    let mut sampler = Sampler::new(kernel.clone(), 100.0);
    let mean = sampler.estimate(|x| x, &lesson.samples(60_000_000))?;
    let variance = sampler.estimate(|x| (x - mean.value).square(), &lesson.samples(20_000_000))?;
    lesson.simulated("mean", "Mean", mean, 3.0);
    lesson.simulated("sd", "Standard deviation", variance.map(f64::sqrt), 5.0);
    lesson.simulated(
        "acceptance",
        "Acceptance rate",
        sampler.acceptance()[0],
        0.874334083621998,
    );

    let mut from_the_start = Sampler::new(kernel.clone(), 100.0)
        .with_chains(4)
        .with_burn_in(0);
    let draws = draws_of_x(lesson, &mut from_the_start, 4000)?;
    lesson.plot(
        "Four chains take a few hundred steps to forget their start.",
        draws.parameter("x")?.plot_trace(),
    )?;

    // The tutorial takes 10,000 steps, drops 499 and keeps one in 45.
    let draws = repeat_published(lesson, Sampler::new(kernel, 100.0), (499, 9501))?;
    let (distances, _) = ks_distances(draws.parameter("x")?.with_thinning(45)?, |x| normal.cdf(x))?;

    let draws = draws_of_x(lesson, &mut sampler, 1_000_000)?;
    let x = draws.parameter("x")?;
    plot_chains(lesson, x, Some(&|x| normal.ln_density(x).exp()), 100)?;
    place_published(lesson, "KS distance, thinned by 45", &distances, 0.0569)
}
