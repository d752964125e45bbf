//! Kolmogorov's criterion: one cycle can show that a chain is not reversible.

use markov::Chain;

use super::drawing::transition_graph;
use super::{finite, stock};
use crate::{Lesson, Result};

pub(super) const TITLE: &str = "Kolmogorov's criterion";
pub(super) const PROBLEM: &str = "A chain is reversible if a film of its stationary run looks \
    the same played backwards. That is so exactly when every cycle is as likely as its reverse, \
    which can be checked without knowing the stationary law.\n\n\
    Is the price chain reversible? It can fall from 5 to 3 in one step, but cannot rise so.";

pub(super) fn run(lesson: &mut Lesson) -> Result<()> {
    let prices = stock::prices()?;
    let cycle = prices.violating_cycle().ok_or("no cycle was found")?;
    let levels: Vec<_> = cycle
        .states
        .iter()
        .map(|&state| prices.states().label(state))
        .collect();
    lesson.check(
        "The cycle found is 3 → 4 → 5 → 3.",
        levels == ["3", "4", "5"],
    );
    lesson.solved(
        "forward",
        "Probability of 3 → 4 → 5 → 3",
        cycle.forward,
        1.0 / 64.0,
    );
    lesson.solved(
        "backward",
        "Probability of 3 → 5 → 4 → 3",
        cycle.backward,
        0.0,
    );

    let [metropolis, hastings] = finite::samplers()?;
    let two_states = Chain::from_rows([[0.9, 0.1], [0.6, 0.4]])?;
    for (claim, chain) in [
        ("The Metropolis matrix is reversible.", metropolis),
        ("The Hastings matrix is reversible.", hastings),
    ] {
        lesson.check(claim, chain.is_reversible());
    }
    lesson.check(
        "A two-state chain is reversible: each of its cycles is its own reverse.",
        two_states.is_reversible(),
    );

    let forwards = transition_graph(&prices, &cycle.states);
    lesson.picture(
        "The price chain, with the cycle that has no reverse.",
        forwards,
    );
    let turned: Vec<usize> = cycle.states.iter().rev().copied().collect();
    let backwards = transition_graph(&prices.reversed()?, &turned);
    lesson.picture(
        "Played backwards it is another chain, in which the cycle turns the other way.",
        backwards,
    );
    Ok(())
}
