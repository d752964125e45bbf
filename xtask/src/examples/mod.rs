//! The worked examples: one file each, one folder a chapter.

mod finite_chains;
mod monte_carlo;
mod ruin_and_queues;
mod samplers;

use crate::lesson::Example;

pub(crate) struct Chapter {
    pub title: &'static str,
    pub examples: &'static [Example],
}

pub(crate) const CHAPTERS: [Chapter; 4] = [
    Chapter {
        title: "Monte Carlo",
        examples: monte_carlo::EXAMPLES,
    },
    Chapter {
        title: "Markov chain Monte Carlo",
        examples: samplers::EXAMPLES,
    },
    Chapter {
        title: "Finite chains",
        examples: finite_chains::EXAMPLES,
    },
    Chapter {
        title: "Ruin and queues",
        examples: ruin_and_queues::EXAMPLES,
    },
];
