//! Queues in series, and whether what leaves a queue is still a Poisson flow.

use diag::plot::{Layer, Plot};
use stochproc::Tandem;
use stochproc::law::{Dirac, Exp};

use crate::{Lesson, Result};

pub(super) const TITLE: &str = "Two servers in series";
pub(super) const PROBLEM: &str = "Customers who leave that M/M/1 queue go on to a second server, \
    of rate 1.25. By Burke's theorem they leave as a Poisson flow, so the second queue is M/M/1 \
    too, and the mean total time is 1/0.2 + 1/0.45. If the first server always takes exactly 1, \
    the flow is far more regular: the squared coefficient of variation (SCV) of its gaps is 1 − \
    ρ² = 0.36, not 1.";

/// Of a histogram's bins.
const WIDTH: f64 = 0.25;

pub(super) fn run(lesson: &mut Lesson) -> Result<()> {
    let random = Tandem::new(Exp::new(0.8)?, Exp::new(1.0)?)?;
    let regular = Tandem::new(Exp::new(0.8)?, Dirac::new(1.0)?)?;
    let run = lesson.samples(30_000_000);

    let line = random.clone().then(Exp::new(1.25)?)?.simulate(&run)?;
    lesson.simulated("sojourn", "Mean total time", line.mean_sojourn, 65.0 / 9.0);

    let scv = line.stages[0].departure_scv;
    lesson.simulated("scv_mm1", "SCV of departure gaps, M/M/1", scv, 1.0);
    let scv = regular.simulate(&run)?.stages[0].departure_scv;
    lesson.simulated("scv_md1", "SCV of departure gaps, M/D/1", scv, 0.36);

    plot_gaps(
        lesson,
        &random,
        "M/M/1: the gaps between departures are exponential.",
    )?;
    plot_gaps(
        lesson,
        &regular,
        "M/D/1: no gap is below 1, and four in five are exactly 1.",
    )
}

fn plot_gaps(lesson: &mut Lesson, queue: &Tandem, caption: &str) -> Result<()> {
    let times = queue.departure_times(&lesson.samples(100_000))?;
    // Rounding in the clock must not split the gaps of exactly 1 between two bins.
    let gaps: Vec<_> = times
        .windows(2)
        .map(|pair| pair[1] - pair[0] + 1e-9)
        .collect();
    let bar = |bin: u8| {
        let start = f64::from(bin) * WIDTH;
        let count = gaps
            .iter()
            .filter(|gap| (start..start + WIDTH).contains(gap))
            .count();
        (
            start + WIDTH / 2.0,
            count as f64 / gaps.len() as f64 / WIDTH,
        )
    };
    let exponential = Layer::curve(0.0, 6.0, |gap| 0.8 * (-0.8 * gap).exp());
    let plot = Plot::new("gap between departures", "density")
        .with_layer(Layer::bars((0..24).map(bar), WIDTH).with_label("simulated"))
        .with_layer(exponential.with_label("Poisson flow"));
    lesson.plot(caption, plot)
}
