//! One-step analysis of a share price: which level comes first, and how long it takes.

use diag::plot::{Layer, Plot};
use markov::Chain;

use super::drawing::transition_graph;
use crate::{Lesson, Result};

pub(super) const TITLE: &str = "Hitting probabilities and times";
pub(super) const PROBLEM: &str = "A share price moves between the levels 1 to 5 as the graph \
    below shows, and starts at 2 or 3 with equal probability. Will it reach 4 before it falls to \
    1? How many steps does it take to reach 4, and then to come back to it?\n\n\
    Condition on the first step. The chance h of reaching 4 first satisfies h(i) = Σ p(i, j) \
    h(j), with h(4) = 1 and h(1) = 0. The mean time m satisfies m(i) = 1 + Σ p(i, j) m(j), with \
    m(4) = 0.";

const START: [(&str, f64); 2] = [("2", 0.5), ("3", 0.5)];

pub(super) fn prices() -> markov::Result<Chain> {
    Chain::parse_rows([
        ["1/2", "1/2", "0", "0", "0"],
        ["1/3", "1/3", "1/3", "0", "0"],
        ["0", "1/4", "1/4", "1/2", "0"],
        ["0", "0", "1/2", "1/4", "1/4"],
        ["0", "0", "1/8", "1/2", "3/8"],
    ])?
    .with_labels(["1", "2", "3", "4", "5"])
}

pub(super) fn run(lesson: &mut Lesson) -> Result<()> {
    let chain = prices()?;
    let to_four = chain.hitting(["4"])?;

    let up_first = to_four.probability_before(["1"])?;
    lesson
        .solved(
            "up_first",
            "Reaches 4 before 1",
            up_first.average(START)?,
            0.6,
        )
        .with_published(0.6);
    let simulated =
        to_four.simulate_probability_before(["1"], START, &lesson.samples(1_000_000))?;
    lesson.simulated("up_first_sim", "The same, by simulation", simulated, 0.6);

    let times = to_four.mean_time()?;
    lesson
        .solved("time_to_4", "Mean steps to 4", times.average(START)?, 7.0)
        .with_published(7.0);
    let simulated = to_four.simulate_mean_time(START, &lesson.samples(1_000_000))?;
    lesson.simulated("time_to_4_sim", "The same, by simulation", simulated, 7.0);

    let back = chain.mean_return_time("4")?;
    lesson.solved(
        "return_to_4",
        "Mean steps from 4 back to 4",
        back,
        31.0 / 8.0,
    );
    lesson.note(
        "The time to hit 4 from 4 is 0. The time to return takes at least one step, and its mean \
         is 1/π(4), where π is the stationary law.",
    );

    let law = chain.stationary()?;
    let row = |(price, state): (_, usize)| {
        let figures = [up_first[state], times[state], law[state]].map(|x| format!("{x:.4}"));
        [String::from(price)].into_iter().chain(figures)
    };
    lesson.table(
        &["From price", "Reaches 4 before 1", "Mean steps to 4", "π"],
        chain.states().labels().zip(0..).map(row),
    );

    lesson.picture("The price chain.", transition_graph(&chain, &[]));
    let by_step = (0..).map(f64::from).zip(to_four.time_law(START, 30)?);
    let plot = Plot::new("steps to first reach 4", "probability")
        .with_layer(Layer::bars(by_step, 0.8))
        .with_layer(Layer::vertical(times.average(START)?).with_label("mean"));
    lesson.plot("Most paths arrive well before the mean.", plot)
}
