//! An integral, split into a function times a density, is an average.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use diag::plot::{Layer, Plot};
use mc_core::law::Normal;
use mc_core::{Lanes, expectation, formula};
use mcmc::{Metropolis, REAL, RandomWalk, Sampler, Target};

use crate::{Lesson, Result};

pub(super) const TITLE: &str = "An integral as an average";
pub(super) const PROBLEM: &str = "Keister's integral is ∫ cos‖x‖ exp(−‖x‖²) dx over all of R³. \
    Split the integrand into g·p, where p = exp(−‖x‖²)/√π³ is the density of three independent \
    normals of variance ½, and g = √π³ cos‖x‖. The integral is then the mean of g under p, and \
    by the law of large numbers the average of g over draws from p tends to it.";

const KEISTER: f64 = 2.16830910216548;

pub(super) fn run(lesson: &mut Lesson) -> Result<()> {
    let p = [Normal::new(0.0, FRAC_1_SQRT_2)?; 3];
    let g = formula!(|[x, y, z]: [Lanes; 3]| PI * PI.sqrt() * (x * x + y * y + z * z).sqrt().cos());

    let integral = expectation(&p, g, &lesson.samples(10_000_000))?;
    lesson.simulated("keister", "By independent draws", integral, KEISTER);

    // The ergodic theorem says the same of dependent draws, from a chain that needs p only up to
    // a constant.
    let ln_p = Target::new([REAL; 3], formula!(|[x, y, z]| -(x * x + y * y + z * z)))?;
    let mut chains = Sampler::new(Metropolis::new(ln_p, RandomWalk::normal(1.0)?), [0.0; 3]);
    let integral = chains.estimate(g, &lesson.samples(20_000_000))?;
    lesson.simulated("keister_mcmc", "By Metropolis-Hastings", integral, KEISTER);

    let (mut values, mut intervals) = (Vec::new(), Vec::new());
    for count in (6..=20).map(|power| 1 << power) {
        let estimate = expectation(&p, g, &lesson.samples(count))?;
        values.push((count as f64, estimate.value));
        intervals.push((count as f64, estimate.interval.0, estimate.interval.1));
    }
    let plot = Plot::new("draws", "estimate of the integral")
        .with_log_x()
        .with_layer(Layer::horizontal(KEISTER).with_label("exact"))
        .with_layer(Layer::intervals(intervals).with_label("95% interval"))
        .with_layer(Layer::points(values).with_label("estimate"));
    lesson.plot(
        "Separate runs of growing length. One interval in twenty should miss.",
        plot,
    )
}
