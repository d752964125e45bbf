//! Importance sampling: draw where it matters, and weight to make up for it.

use diag::plot::{Layer, Plot};
use mc_core::law::Normal;
use mc_core::{Density, Lanes, expectation, formula, importance};

use crate::{Lesson, Result};

pub(super) const TITLE: &str = "Importance sampling";
pub(super) const PROBLEM: &str = "A standard normal passes 6 about once in a billion draws, so \
    counting is hopeless. Draw from q = N(6, 1) instead, where half the draws pass, and weight \
    each by p(x)/q(x), the ratio of the true density to the one drawn from.";

const DRAWS: u64 = 10_000_000;

pub(super) fn run(lesson: &mut Lesson) -> Result<()> {
    let (p, q) = (Normal::new(0.0, 1.0)?, Normal::new(6.0, 1.0)?);
    let passes = formula!(|x: Lanes| x.gt(6.0));

    let tail = importance(&p, &q, passes, &lesson.samples(DRAWS))?;
    lesson.simulated("tail", "P(X > 6)", tail, 9.86587645037698e-10);

    let counted = expectation(&p, passes, &lesson.samples(DRAWS))?;
    lesson.note(format!(
        "Plain counting, with the same ten million draws, can say only that the probability is \
         under {:.1e}. To match the error above it would need {:.0e} draws.",
        counted.interval.1,
        tail.value / tail.std_error.powi(2),
    ));

    let density = |law: Normal| Layer::curve(-4.0, 10.0, move |x| law.ln_density(x).exp());
    let plot = Plot::new("x", "density")
        .with_layer(density(p).with_label("true law, p"))
        .with_layer(density(q).with_label("proposal, q"))
        .with_layer(Layer::vertical(6.0));
    lesson.plot("The proposal sits on the edge of the rare event.", plot)?;

    let mut errors = Vec::new();
    for centre in (16..=32).map(|quarters| f64::from(quarters) / 4.0) {
        let tail = importance(
            &p,
            &Normal::new(centre, 1.0)?,
            passes,
            &lesson.samples(1_000_000),
        )?;
        errors.push((centre, 100.0 * tail.relative_error()));
    }
    let plot = Plot::new("mean of the proposal", "standard error, % of the value")
        .with_layer(Layer::line(errors));
    lesson.plot(
        "Too near, and few draws pass; too far, and few carry any weight. A million draws each.",
        plot,
    )
}
