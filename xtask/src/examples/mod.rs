//! The worked examples: one file each, one folder a chapter.

/// Lists a chapter's modules in reading order. Each has a `TITLE`, a `PROBLEM` and a `run`.
macro_rules! chapter {
    ($title:literal: $($name:ident),+) => {
        pub(super) const CHAPTER: super::Chapter = super::Chapter {
            title: $title,
            examples: &[$(crate::lesson::Example {
                name: stringify!($name),
                title: $name::TITLE,
                problem: $name::PROBLEM,
                source: include_str!(concat!(stringify!($name), ".rs")),
                run: $name::run,
            }),+],
        };
    };
}

mod finite_chains;
mod monte_carlo;
mod ruin_and_queues;
mod samplers;

pub(crate) struct Chapter {
    pub title: &'static str,
    pub examples: &'static [crate::lesson::Example],
}

pub(crate) const CHAPTERS: [Chapter; 4] = [
    monte_carlo::CHAPTER,
    samplers::CHAPTER,
    finite_chains::CHAPTER,
    ruin_and_queues::CHAPTER,
];
