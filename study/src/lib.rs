//! The study of trust: simulations with known answers, each run over many seeds.
//!
//! It counts among the trusted runs alone. Borderline runs pass their checks just when they come out
//! too low, which a count over all runs would hide.

mod cases;
mod score;

pub use cases::inputs;
use mc_core::{Estimate, Run};
use rayon::prelude::*;
pub use score::{Fault, Score};

type Simulate = dyn Fn(&Run) -> Result<Estimate, Box<dyn std::error::Error>> + Send + Sync;

/// One simulation at one budget, with its exact answer.
pub struct Input {
    /// The family of cousins that it belongs to.
    pub family: &'static str,
    /// What sets it apart in its family.
    pub name: String,
    /// How many seeds the full study gives it.
    pub seeds: u64,
    /// Whether it is an everyday problem, which must be trusted in 95% of runs.
    pub is_ordinary: bool,
    /// Whether it is among those that the tests run.
    pub is_quick: bool,
    /// Infinite or NaN where there is no answer, so that any trusted figure is wrong.
    exact: f64,
    budget: Run<'static>,
    simulate: Box<Simulate>,
}

impl Input {
    /// An input for 400 seeds. `simulate` is given the `budget` with each, and an error of its
    /// counts as a refusal.
    fn new<E: Into<Box<dyn std::error::Error>>>(
        family: &'static str,
        name: impl Into<String>,
        exact: f64,
        budget: Run<'static>,
        simulate: impl Fn(&Run) -> Result<Estimate, E> + Send + Sync + 'static,
    ) -> Self {
        let count = format!("{:e}", budget.cap());
        let count = match budget.has_target() {
            true => format!("to a target within {count}"),
            false => count,
        };
        Self {
            family,
            name: format!("{}, {count}", name.into()),
            seeds: 400,
            is_ordinary: false,
            is_quick: false,
            exact,
            budget,
            simulate: Box::new(move |run| simulate(run).map_err(Into::into)),
        }
    }

    fn ordinary_if(self, is_ordinary: bool) -> Self {
        Self {
            is_ordinary,
            ..self
        }
    }

    fn quick_if(self, is_quick: bool) -> Self {
        Self { is_quick, ..self }
    }

    /// Fewer than 400 for a costly run, or more for a sharper test.
    fn with_seeds(self, seeds: u64) -> Self {
        Self { seeds, ..self }
    }

    /// Runs it with each of these seeds.
    pub fn score(&self, seeds: std::ops::Range<u64>) -> Score {
        let run = |seed| (self.simulate)(&self.budget.clone().with_seed(seed)).ok();
        let estimates: Vec<_> = seeds.into_par_iter().map(run).collect();
        Score::of(&estimates, self.exact)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trusted_figures_are_right_on_the_quick_inputs() {
        let quick = Vec::from_iter(inputs().into_iter().filter(|input| input.is_quick));
        for input in &quick {
            let score = input.score(0..input.seeds.min(400) / 4);
            let fault = score.fault(input.is_ordinary, quick.len());
            assert_eq!(fault, None, "{}, {}: {score:?}", input.family, input.name);
        }
    }

    #[test]
    fn the_study_sees_a_bias_a_blunder_and_needless_doubt() {
        let fault = |exact, samples| {
            let mean = |run: &Run| mc_core::integrate((0.0, 1.0), |x| x, run);
            let input = Input::new("", "", exact, Run::samples(samples), mean);
            input.score(0..400).fault(true, 300)
        };
        assert_eq!(fault(0.5, 1000), None);
        assert_eq!(fault(0.512, 1000), Some(Fault::LowCoverage));
        assert_eq!(fault(f64::INFINITY, 1000), Some(Fault::FarOff));
        assert_eq!(fault(0.5, 20), Some(Fault::SeldomTrusted));
    }
}
