//! Metropolis and Hastings on three states, where the whole sampler is a matrix you can read.

use diag::plot::{Layer, Plot};
use markov::Chain;

use super::drawing::{matrix_table, transition_graph};
use crate::{Lesson, Result};

pub(super) const TITLE: &str = "Metropolis and Hastings as matrices";
pub(super) const PROBLEM: &str = "We want a chain on states 0, 1 and 2 whose stationary law is π \
    = (0.2, 0.3, 0.5). From i, propose j with probability q(i, j), and accept with probability \
    min(1, π(j) q(j, i) / (π(i) q(i, j))); otherwise stay. Metropolis's proposal is uniform, so \
    q cancels. Hastings's proposes (0.6, 0.3, 0.1) from every state.\n\n\
    Along one path of the Hastings chain, the average state tends to its mean under π, 1.3, \
    wherever the path starts.";

const TARGET: [f64; 3] = [0.2, 0.3, 0.5];
const VALUES: [f64; 3] = [0.0, 1.0, 2.0];

/// The Metropolis chain and the Hastings chain.
pub(super) fn samplers() -> Result<[Chain; 2]> {
    let uniform = Chain::from_rows([[1.0 / 3.0; 3]; 3])?;
    let skewed = Chain::from_rows([[0.6, 0.3, 0.1]; 3])?;
    Ok([
        Chain::metropolis(&TARGET, &uniform)?,
        Chain::hastings(&TARGET, &skewed)?,
    ])
}

pub(super) fn run(lesson: &mut Lesson) -> Result<()> {
    let [metropolis, hastings] = samplers()?;
    let (middle, last) = (metropolis.entry(1, 1)?, hastings.entry(2, 2)?);
    lesson.solved("metropolis", "Metropolis: staying at 1", middle, 4.0 / 9.0);
    lesson.solved("hastings", "Hastings: staying at 2", last, 0.9);
    matrix_table(lesson, "Metropolis", &metropolis)?;
    matrix_table(lesson, "Hastings", &hastings)?;

    for (name, chain) in [("Metropolis", &metropolis), ("Hastings", &hastings)] {
        let balanced = chain.detailed_balance(&TARGET, 1e-14)?.is_none();
        let stepped = chain.law_after(&TARGET, 1)?;
        let kept = stepped
            .iter()
            .zip(TARGET)
            .all(|(p, pi)| (p / pi - 1.0).abs() < 1e-14);
        lesson.check(
            format!("The {name} matrix is in detailed balance with π, and πP = π."),
            balanced && kept,
        );
    }

    let mut average =
        |start: usize| hastings.simulate_average(&VALUES, start, &lesson.samples(4_000_000));
    let averages = [average(0)?, average(1)?, average(2)?];
    lesson.simulated(
        "ergodic",
        "Time average of the state, from 0",
        averages[0],
        1.3,
    );
    lesson.check(
        format!(
            "The start does not matter: from 1 the average is {}, and from 2 it is {}.",
            averages[1], averages[2]
        ),
        averages.iter().all(|average| average.agrees_with(1.3)),
    );

    let cost = hastings.asymptotic_variance(&VALUES)? / metropolis.asymptotic_variance(&VALUES)?;
    lesson.note(format!(
        "Both chains are right, but the skewed proposal seldom offers the likeliest state. Their \
         exact asymptotic variances say that it needs {cost:.1} times as many steps for the same error."
    ));
    lesson.picture("The Hastings chain.", transition_graph(&hastings, &[]));
    plot_running_averages(lesson, &hastings)
}

fn plot_running_averages(lesson: &mut Lesson, chain: &Chain) -> Result<()> {
    let mut plot = Plot::new("steps", "average state so far").with_log_x();
    for start in 0..3usize {
        let path = chain.simulate_path(start, &lesson.samples(20_000))?;
        let averages = path.iter().zip(1..).scan(0.0, |total, (&state, steps)| {
            *total += VALUES[state];
            Some((f64::from(steps), *total / f64::from(steps)))
        });
        plot = plot.with_layer(Layer::line(averages).with_label(format!("from {start}")));
    }
    let exact = Layer::horizontal(1.3);
    lesson.plot(
        "One path from each state forgets its start.",
        plot.with_layer(exact.with_label("exact")),
    )
}
