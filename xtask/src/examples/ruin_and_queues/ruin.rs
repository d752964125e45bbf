//! Ruin: will an insurer's surplus ever fall below zero?

use diag::plot::{Colour, Layer, Plot};
use stochproc::law::{Exp, Lomax};
use stochproc::{Accuracy, Estimate, Insurer, Premium, Run};

use crate::{Lesson, Result};

pub(super) const TITLE: &str = "The ruin of an insurer";
pub(super) const PROBLEM: &str = "An insurer starts with a surplus u, is paid premiums at the \
    rate c, and pays claims of mean 1 that arrive at the rate 1. Ruin is the surplus u + ct − \
    Z(t) falling below 0. Up to a horizon, we can follow paths and count. With no horizon a safe \
    path never ends, so we step from each new low of the surplus to the next: tilted so that \
    ruin is certain and weighted back if claims are light-tailed, and with the largest step \
    integrated out if they are heavy-tailed. Neither method minds how rare ruin is.";

pub(super) fn run(lesson: &mut Lesson) -> Result<()> {
    let thin = Insurer::new(1.0, Exp::new(1.0)?, Premium::Rate(1.1))?;
    let light = Insurer::new(1.0, Exp::new(1.0)?, Premium::Rate(1.25))?;
    let heavy = Insurer::new(1.0, Lomax::new(2.0, 1.0)?, Premium::Rate(1.1))?;

    let ruin = thin.simulate_ruin_by(1.0, 10.0, &lesson.samples(2_000_000))?;
    let label = "Exponential claims, c = 1.1, u = 1, by time 10";
    lesson.simulated("finite", label, ruin, 0.6125757476);

    let ruin = ever(&light, 10.0, &lesson.samples(200_000))?;
    let label = "Exponential claims, c = 1.25, u = 10, ever";
    lesson.simulated("exponential", label, ruin, 0.108268226589290);

    let ruin = ever(&light, 500.0, &lesson.samples(20_000))?;
    let label = "The same, u = 500";
    lesson
        .simulated("rare", label, ruin, 2.97606078081667e-44)
        .with_precision(0.01);

    let ruin = ever(&heavy, 100.0, &lesson.samples(500_000))?;
    let label = "Lomax claims, c = 1.1, u = 100, ever";
    lesson
        .simulated("pareto", label, ruin, 0.164859140894)
        .with_precision(0.01);

    let mut paths = Plot::new("time t", "surplus");
    for path in 0..12 {
        let corners = thin.path(1.0, 10.0, lesson.seed().wrapping_add(path))?;
        let is_ruined = corners.iter().any(|&(_, surplus)| surplus < 0.0);
        let colour = if is_ruined { Colour::Red } else { Colour::Blue };
        paths = paths.with_layer(Layer::line(corners).with_colour(colour).with_thin_stroke());
    }
    let paths = paths.with_layer(Layer::horizontal(0.0));
    lesson.plot(
        "Twelve surplus paths from u = 1. The red ones end in ruin.",
        paths,
    )?;

    let mut plot = Plot::new("starting surplus u", "chance of ruin").with_log_y();
    for (name, insurer, colour) in [
        ("Lomax", heavy, Colour::Red),
        ("exponential", thin, Colour::Blue),
    ] {
        let curve = insurer.ruin_curve(200.0, Accuracy::Mesh(0.01))?;
        let (mut solved, mut simulated) = (Vec::new(), Vec::new());
        for surplus in (1..=200).map(f64::from) {
            solved.push((surplus, curve.at(surplus)?.value));
            if surplus % 20.0 == 0.0 {
                simulated.push((
                    surplus,
                    ever(&insurer, surplus, &lesson.samples(10_000))?.value,
                ));
            }
        }
        plot = plot
            .with_layer(Layer::line(solved).with_colour(colour).with_label(name))
            .with_layer(Layer::points(simulated).with_colour(colour));
    }
    let caption = "The same mean claim and premium (c = 1.1), but another tail. Lines are solved \
        by FFT, and dots are simulated.";
    lesson.plot(caption, plot)
}

fn ever(insurer: &Insurer, surplus: f64, run: &Run) -> Result<Estimate> {
    let ruin = insurer.simulate_ruin(surplus, run)?;
    Ok(ruin.estimate.ok_or("the answer needed no simulation")?)
}
