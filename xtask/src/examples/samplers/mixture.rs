//! Parallel tempering carries a chain across a valley that a random walk never crosses.

use mcmc::{Lanes, Metropolis, REAL, RandomWalk, Sampler, Target, Tempered, formula};

use super::figures::{draws_of_x, plot_chains};
use crate::{Lesson, Result};

pub(super) const TITLE: &str = "Two far-apart modes";
pub(super) const PROBLEM: &str = "The target is 0.3 N(−10, 1) + 0.7 N(10, 1), and every chain \
    starts at −10. Between the modes the density falls by a factor of e⁵⁰. Tempering also runs \
    chains on the density raised to small powers, where the valley is shallow, and swaps states \
    between neighbouring powers.";

/// The logarithm of the sum, arranged so that neither term underflows.
#[inline(always)]
fn ln_density(x: Lanes) -> Lanes {
    let left = 0.3f64.ln() - 0.5 * (x + 10.0).square();
    let right = 0.7f64.ln() - 0.5 * (x - 10.0).square();
    left.max(right) + (-(left - right).abs()).exp().ln_1p() - 0.5 * std::f64::consts::TAU.ln()
}

pub(super) fn run(lesson: &mut Lesson) -> Result<()> {
    let target = Target::new(REAL, formula!(|x| ln_density(x)))?;
    let tempered = Tempered::new(
        target.clone(),
        [1.0, 0.25, 0.06, 0.015],
        |flattened, power| {
            Ok(Metropolis::new(
                flattened,
                RandomWalk::normal(2.4 / power.sqrt())?,
            ))
        },
    )?;

    let mut sampler = Sampler::new(tempered, -10.0);
    let right = sampler.estimate(|x| x.gt(0.0), &lesson.samples(5_000_000))?;
    lesson.simulated("right", "P(x > 0)", right, 0.7);

    let draws = draws_of_x(lesson, &mut sampler, 640_000)?;
    let x = draws.parameter("x")?;
    plot_chains(lesson, x, Some(&|x| ln_density(x.into())[0].exp()), 40)?;

    let walk = Metropolis::new(target, RandomWalk::normal(2.4)?);
    let mut untempered = Sampler::from_starts(walk, [-10.0, -10.0, 10.0, 10.0]);
    let draws = draws_of_x(lesson, &mut untempered, 8000)?;
    let summary = draws.summary();
    lesson.check(
        "Without tempering, chains started in both modes are reported as not converged.",
        !summary.is_converged(),
    );
    lesson.note(format!(
        "Their summary says: “{}”",
        summary.advice().join(" ")
    ));
    lesson.plot(
        "Without tempering, each chain stays in the mode where it began.",
        draws.parameter("x")?.plot_trace(),
    )
}
