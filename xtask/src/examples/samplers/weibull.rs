//! Bayesian reliability: a posterior from nothing but a prior and a likelihood.

use mcmc::law::{Triangular, Uniform};
use mcmc::{Lanes, Metropolis, Sampler, density, formula};

use super::figures::{REPEATS, means, place_published, plot_chains};
use crate::{Lesson, Result};

pub(super) const TITLE: &str = "How long will a component last?";
pub(super) const PROBLEM: &str = "43 components failed after the hours listed in the code \
    (Dagpunar, Simulation and Monte Carlo). Lives are Weibull with shape α and scale β. A \
    priori, α is triangular on (1, 2) and the mean life β Γ(1 + 1/α) is uniform on (2000, 3000). \
    The chain proposes from this prior, so it accepts by the likelihood ratio alone. We want the \
    posterior means of α, β and the probability exp(−(t/β)^α) of surviving t hours.";

const HOURS: [f64; 43] = [
    293., 1902., 1272., 2987., 469., 3185., 1711., 8277., 356., 822., 2303., 317., 1066., 1181.,
    923., 7756., 2656., 879., 1232., 697., 3368., 486., 6767., 484., 438., 1860., 113., 6062.,
    590., 1633., 2425., 367., 712., 953., 1989., 768., 600., 3041., 1814., 141., 10511., 7796.,
    1462.,
];

fn scale([shape, mean_life]: [Lanes; 2]) -> Lanes {
    mean_life / (1.0 + 1.0 / shape).ln_gamma().exp()
}

fn figures(point: [Lanes; 2]) -> [Lanes; 5] {
    let (shape, scale) = (point[0], scale(point));
    let survival = |hours: f64| (-(hours / scale).powf(shape)).exp();
    [
        shape,
        scale,
        survival(1000.0),
        survival(2000.0),
        survival(3000.0),
    ]
}

pub(super) fn run(lesson: &mut Lesson) -> Result<()> {
    let prior = (
        Triangular::new(1.0, 2.0, 1.5)?,
        Uniform::new(2000.0, 3000.0)?,
    );
    let kernel = Metropolis::from_prior(
        prior,
        formula!(|point: [Lanes; 2]| density::weibull(point[0], scale(point)).sum(HOURS)),
    )?;
    let start = [1.5, 2500.0];

    let mut sampler = Sampler::new(kernel.clone(), start);
    let [shape, scale, to_1000, to_2000, to_3000] =
        sampler.estimate(figures, &lesson.samples(1_000_000))?;
    lesson
        .simulated("shape", "Shape α", shape, 1.137027050143)
        .with_published(1.14594);
    lesson
        .simulated("scale", "Scale β", scale, 2491.285019036)
        .with_published(2543.654);
    lesson.simulated(
        "survive_1000",
        "Survives 1000 hours",
        to_1000,
        0.698942554168,
    );
    lesson.simulated(
        "survive_2000",
        "Survives 2000 hours",
        to_2000,
        0.456804148631,
    );
    lesson
        .simulated(
            "survive_3000",
            "Survives 3000 hours",
            to_3000,
            0.289807559699,
        )
        .with_published(0.2976153);
    lesson.note(format!(
        "The acceptance rate is {}: most of the prior is at odds with the data.",
        sampler.acceptance()[0]
    ));

    // The tutorial takes 5000 steps and drops none.
    let mut repeats = Sampler::new(kernel, start)
        .with_chains(REPEATS)
        .with_burn_in(0);
    let names = [
        "α",
        "β",
        "survival at 1000 hours",
        "survival at 2000 hours",
        "survival at 3000 hours",
    ];
    let draws = repeats
        .sample_with(figures, &lesson.samples(5000 * REPEATS as u64))?
        .draws
        .with_names(names)?;
    let survival = draws.parameter(4)?;
    plot_chains(lesson, survival, None, 80)?;
    place_published(lesson, "mean of α", &means(draws.parameter("α")?), 1.14594)?;
    place_published(lesson, "mean of β", &means(draws.parameter("β")?), 2543.654)?;
    place_published(
        lesson,
        "mean survival at 3000 hours",
        &means(survival),
        0.2976153,
    )
}
