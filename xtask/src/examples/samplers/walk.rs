//! Random-walk Metropolis: step at random, and accept by the ratio of densities.

use mcmc::{Lanes, LogDensity, Metropolis, RandomWalk, Sampler, Target, formula};

use super::figures::{ks_distances, place_published, plot_chains, repeat_published};
use crate::{Lesson, Result};

pub(super) const TITLE: &str = "Random-walk Metropolis";
pub(super) const PROBLEM: &str = "Draw from Beta(2, 7), knowing its density only up to a \
    constant: x (1 − x)⁶. Start at 0.1 and propose a step uniform on (−0.2, 0.2). Accept it with \
    probability min(1, new density / old density), and otherwise stay put. A proposal outside \
    (0, 1) has density 0, so it is a rejection like any other.";

pub(super) fn target() -> mcmc::Result<impl LogDensity<Real = Lanes, State = Lanes> + Clone> {
    Target::new((0.0, 1.0), formula!(|x| x.ln() + 6.0 * (1.0 - x).ln()))
}

pub(super) fn density(x: f64) -> f64 {
    let x = x.clamp(0.0, 1.0);
    56.0 * x * (1.0 - x).powi(6)
}

pub(super) fn cdf(x: f64) -> f64 {
    1.0 - (1.0 - x).powi(7) * (1.0 + 7.0 * x)
}

pub(super) fn run(lesson: &mut Lesson) -> Result<()> {
    let walk = Metropolis::new(target()?, RandomWalk::uniform(0.2)?);

    let mut sampler = Sampler::new(walk.clone(), 0.1);
    let mean = sampler.estimate(|x| x, &lesson.samples(20_000_000))?;
    lesson.simulated("mean", "Mean", mean, 2.0 / 9.0);
    lesson.simulated(
        "acceptance",
        "Acceptance rate",
        sampler.acceptance()[0],
        0.69715109,
    );

    // On the logit scale no step leaves (0, 1), but the density gains a Jacobian.
    let logit_walk = Metropolis::unconstrained(target()?, RandomWalk::normal(2.0)?);
    let mean = Sampler::new(logit_walk, 0.1).estimate(|x| x, &lesson.samples(10_000_000))?;
    lesson.simulated(
        "logit_mean",
        "Mean, walking on the logit scale",
        mean,
        2.0 / 9.0,
    );

    // The tutorial takes 3000 steps and drops 999.
    let draws = repeat_published(lesson, Sampler::new(walk, 0.1), (999, 2001))?;
    let x = draws.parameter("x")?;
    plot_chains(lesson, x, Some(&density), 40)?;

    let (thinned, thinned_rejected) = ks_distances(x.with_thinning(30)?, cdf)?;
    let (unthinned, unthinned_rejected) = ks_distances(x, cdf)?;
    place_published(lesson, "KS distance, thinned by 30", &thinned, 0.1123)?;
    place_published(lesson, "KS distance, unthinned", &unthinned, 0.0894)?;
    lesson.note(format!(
        "The Kolmogorov-Smirnov test assumes independent draws. At the 5% level it rejects {:.0}% of \
         these correct runs, and {:.0}% once they are thinned by 30. The tutorial printed \
         p = 2.487e-14 unthinned and p = 0.3671 thinned. Autocorrelation is only part of the reason: \
         see the next example.",
        100.0 * unthinned_rejected,
        100.0 * thinned_rejected,
    ));
    Ok(())
}
