//! The M/M/1 queue: Poisson arrivals, exponential service, one server.

use diag::plot::{Colour, Layer, Plot};
use stochproc::law::Exp;
use stochproc::{Mmc, Tandem};

use crate::{Lesson, Result};

pub(super) const TITLE: &str = "One server";
pub(super) const PROBLEM: &str = "Customers arrive at the rate λ = 0.8, and one server serves \
    them at the rate μ = 1. Each waits for as long as the one before stayed, less the gap \
    between them, if that is positive: this is Lindley's recursion. With ρ = λ/μ, the share of \
    time with n customers present is ρⁿ(1 − ρ). That counts the one in service, so 4 are present \
    on average while only 3.2 are waiting.";

pub(super) fn run(lesson: &mut Lesson) -> Result<()> {
    let queue = Tandem::new(Exp::new(0.8)?, Exp::new(1.0)?)?;

    let server = queue.simulate(&lesson.samples(60_000_000))?.stages[0];
    lesson.simulated("empty", "Share of time empty", server.empty_share, 0.2);
    lesson.simulated(
        "in_system",
        "Mean number present",
        server.mean_in_system,
        4.0,
    );
    lesson.simulated("wait", "Mean wait before service", server.mean_wait, 4.0);
    lesson.note(format!(
        "Neighbouring customers wait alike, so these 60 million waits are worth only {:.0} \
        thousand independent ones. The error bars allow for that, and for the empty start.",
        server.mean_wait.effective_samples / 1000.0
    ));

    let simulated = queue.occupancy(20, &lesson.samples(4_000_000))?;
    let solved = Mmc::new(0.8, 1.0)?.solve()?.occupancy(20)?;
    let numbers = || (0..).map(f64::from);
    let bars = Layer::bars(
        numbers().zip(simulated.iter().map(|share| share.value)),
        0.8,
    );
    let dots = Layer::points(numbers().zip(solved)).with_colour(Colour::Red);
    let plot = Plot::new("customers present, n", "share of time")
        .with_layer(bars.with_label("simulated"))
        .with_layer(dots.with_label("ρⁿ(1 − ρ)"));
    lesson.plot("The time spent with each number present.", plot)
}
