//! The worked examples: one file each, one folder a chapter.

mod finite_chains;
mod monte_carlo;
mod ruin_and_queues;
mod samplers;

use crate::Result;
use crate::reproduce::Lesson;

/// A problem with a known answer.
pub struct Example {
    /// Its name for `reproduce NAME`, with which its figures' ids begin.
    pub name: &'static str,
    pub title: &'static str,
    /// The problem in plain text. A blank line starts a paragraph.
    pub problem: &'static str,
    /// The example's own file, which the report shows.
    pub source: &'static str,
    pub run: fn(&mut Lesson) -> Result<()>,
}

pub struct Chapter {
    pub title: &'static str,
    pub examples: &'static [Example],
}

pub const CHAPTERS: [Chapter; 4] = [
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
