//! The compound Poisson process: a random number of random amounts.

use diag::plot::{Layer, Plot};
use stochproc::CompoundPoisson;
use stochproc::law::Exp;

use crate::{Lesson, Result};

pub(super) const TITLE: &str = "Total claims";
pub(super) const PROBLEM: &str = "Claims arrive as a Poisson process of rate 1, and each has an \
    exponential amount with mean 1. Their total Z(t) is a compound Poisson process. What is the \
    chance that Z(10) is at most 15?";

pub(super) fn run(lesson: &mut Lesson) -> Result<()> {
    let claims = CompoundPoisson::new(1.0, Exp::new(1.0)?)?;

    let chance = claims.simulate_cdf(10.0, 15.0, &lesson.samples(2_000_000))?;
    lesson.simulated("cdf", "P(Z(10) ≤ 15)", chance, 0.865779832003916);

    let mut paths = Plot::new("time t", "total claims Z(t)");
    for path in 0..6 {
        let mut corners = vec![(0.0, 0.0)];
        let mut total = 0.0;
        for claim in claims.path(10.0, lesson.seed().wrapping_add(path))? {
            corners.extend([(claim.time, total), (claim.time, total + claim.amount)]);
            total += claim.amount;
        }
        corners.push((10.0, total));
        paths = paths.with_layer(Layer::line(corners));
    }
    let paths = paths.with_layer(Layer::horizontal(15.0));
    lesson.plot("Six paths. Each jump is a claim.", paths)?;

    // The whole law needs no simulation: an FFT gives it.
    let law = claims.total(10.0)?;
    let (mut solved, mut simulated) = (Vec::new(), Vec::new());
    for level in (0..=100).map(|step| f64::from(step) / 4.0) {
        solved.push((level, law.cdf(level)?));
        if level % 2.5 == 0.0 {
            let chance = claims.simulate_cdf(10.0, level, &lesson.samples(20_000))?;
            simulated.push((level, chance.value));
        }
    }
    let plot = Plot::new("z", "P(Z(10) ≤ z)")
        .with_layer(Layer::line(solved).with_label("by FFT"))
        .with_layer(Layer::points(simulated).with_label("simulated"));
    lesson.plot("The law of Z(10).", plot)
}
