//! An example, and what it writes down as it runs.

pub(crate) mod figure;

use std::fmt::Display;
use std::time::Instant;

use diag::plot::Plot;
use mc_core::{Estimate, Run};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use crate::Result;
use figure::Figure;

/// A problem with a known answer.
pub(crate) struct Example {
    /// Its name for `reproduce NAME`, with which its figures' ids begin.
    pub name: &'static str,
    pub title: &'static str,
    /// The problem in plain text. A blank line starts a paragraph.
    pub problem: &'static str,
    /// The example's own file, which the report shows.
    pub source: &'static str,
    pub run: fn(&mut Lesson) -> Result<()>,
}

/// The figures, notes and plots of one example. All text is plain text, and is escaped.
pub(crate) struct Lesson {
    pub(crate) example: &'static Example,
    pub(crate) figures: Vec<Figure>,
    pub(crate) remarks: Vec<Remark>,
    /// Captions and SVG.
    pub(crate) plots: Vec<(String, String)>,
    pub(crate) seconds: f64,
    seeds: StdRng,
}

/// What stands between a lesson's figures and its plots, in the order written.
pub(crate) enum Remark {
    Note(String),
    Check { claim: String, holds: bool },
    Table(Vec<Vec<String>>),
}

impl Lesson {
    /// Runs an example. An error counts against it, and does not stop the others.
    pub(crate) fn of(example: &'static Example, seed: u64) -> Self {
        // The name is part of the key, so an example gives the same figures alone as with the rest.
        let mut key = seed.to_le_bytes().into_iter().chain(example.name.bytes());
        let mut lesson = Self {
            example,
            figures: Vec::new(),
            remarks: Vec::new(),
            plots: Vec::new(),
            seconds: 0.0,
            seeds: StdRng::from_seed(std::array::from_fn(|_| key.next().unwrap_or(0))),
        };
        let start = Instant::now();
        if let Err(error) = (example.run)(&mut lesson) {
            lesson.check(format!("The example runs to its end ({error})"), false);
        }
        lesson.seconds = start.elapsed().as_secs_f64();
        lesson
    }

    /// A fresh seed at each call, all following from `--seed`.
    pub(crate) fn seed(&mut self) -> u64 {
        self.seeds.next_u64()
    }

    /// A run of so many samples, with a fresh seed.
    pub(crate) fn samples(&mut self, count: u64) -> Run<'static> {
        Run::samples(count).with_seed(self.seed())
    }

    /// Records a simulated figure.
    pub(crate) fn simulated(
        &mut self,
        id: &str,
        label: &'static str,
        estimate: Estimate,
        exact: f64,
    ) -> &mut Figure {
        let figure = self.solved(id, label, estimate.value, exact);
        figure.estimate = Some(estimate);
        figure
    }

    /// Records a figure that was solved for, and so has no standard error.
    pub(crate) fn solved(
        &mut self,
        id: &str,
        label: &'static str,
        value: f64,
        exact: f64,
    ) -> &mut Figure {
        let id = format!("{}.{id}", self.example.name);
        self.figures.push_mut(Figure::new(id, label, value, exact))
    }

    /// Adds a paragraph.
    pub(crate) fn note(&mut self, text: impl Into<String>) {
        self.remarks.push(Remark::Note(text.into()));
    }

    /// Adds a claim, and fails the command unless it holds.
    pub(crate) fn check(&mut self, claim: impl Into<String>, holds: bool) {
        let claim = claim.into();
        self.remarks.push(Remark::Check { claim, holds });
    }

    /// Adds a table.
    pub(crate) fn table<Cells: IntoIterator<Item: Display>>(
        &mut self,
        header: &[&str],
        rows: impl IntoIterator<Item = Cells>,
    ) {
        fn texts(cells: impl IntoIterator<Item: Display>) -> Vec<String> {
            cells.into_iter().map(|cell| cell.to_string()).collect()
        }
        let rows = [texts(header)]
            .into_iter()
            .chain(rows.into_iter().map(texts));
        self.remarks.push(Remark::Table(rows.collect()));
    }

    /// Adds a plot.
    pub(crate) fn plot(&mut self, caption: impl Into<String>, plot: Plot) -> Result<()> {
        self.picture(caption, plot.to_svg()?);
        Ok(())
    }

    /// Adds a picture that is SVG already.
    pub(crate) fn picture(&mut self, caption: impl Into<String>, svg: String) {
        self.plots.push((caption.into(), svg));
    }

    /// Every rule broken and every claim that failed.
    pub(crate) fn faults(&self) -> Vec<String> {
        let figures = self.figures.iter();
        let figures = figures.filter_map(|f| Some(format!("{} {}", f.id, f.fault()?)));
        let claims = self.remarks.iter().filter_map(|remark| match remark {
            Remark::Check {
                claim,
                holds: false,
            } => Some(format!("{}: untrue: {claim}", self.example.name)),
            _ => None,
        });
        figures.chain(claims).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrong_figures_false_claims_and_errors_are_all_faults() {
        const FAULTY: Example = Example {
            name: "faulty",
            title: "",
            problem: "",
            source: "",
            run: |lesson| {
                lesson.solved("right", "", 1.0, 1.0);
                lesson.solved("wrong", "", 2.0, 1.0);
                lesson.check("True", true);
                lesson.check("False", false);
                Err("no luck".into())
            },
        };
        assert_eq!(Lesson::of(&FAULTY, 1).faults().len(), 3);
    }
}
