//! `ergodic chain`

mod json;
mod text;

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use markov::{ByState, Cycle, Fraction, Scalar};

use crate::input::labels::Labels;
use crate::input::matrix::{self, ChainFile};
use crate::output::{listed, progress, quoted, rounded};
use crate::table::Format;

/// Stationary laws are given while closed classes × states is at most this.
const MOST_STATIONARY_ENTRIES: usize = 25_000_000;

/// Analyse a transition matrix: classes, stationary laws, reversibility and hitting times
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ergodic chain ratings.csv --target D
  ergodic chain prices.csv --target 4 --avoid 1 --from 2,3 --exact
  ergodic chain ratings.csv --from AAA --steps 5
  ergodic chain prices.csv --dot | dot -Tsvg > prices.svg

A full matrix may have 10,000 states. A list may have millions.")]
pub(crate) struct Options {
    /// A matrix, with or without labels, or a list headed from,to,probability
    file: PathBuf,
    /// Give the chance of reaching these states, and the mean time
    #[arg(long, value_name = "S,..", allow_negative_numbers = true)]
    target: Vec<String>,
    /// Give the chance of reaching the target before any of these states
    #[arg(
        long,
        value_name = "S,..",
        requires = "target",
        allow_negative_numbers = true
    )]
    avoid: Vec<String>,
    /// The starting state, or several that are equally likely [default for --steps: the first]
    #[arg(long, value_name = "S,..", allow_negative_numbers = true)]
    from: Vec<String>,
    /// Give the law after this many steps
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
    /// Work in fractions
    #[arg(long)]
    exact: bool,
    /// Print the transition graph for Graphviz, and nothing else
    #[arg(long, conflicts_with_all = ["json", "target", "from", "steps"])]
    dot: bool,
    #[command(flatten)]
    format: Format,
}

pub(crate) fn run(options: &Options, json: bool) -> Result<String> {
    if options.exact {
        run_in::<Fraction>(options, json)
    } else {
        run_in::<f64>(options, json)
    }
}

fn run_in<T: Shown>(options: &Options, json: bool) -> Result<String> {
    let file = matrix::read::<T>(&options.file, &options.format)?;
    if options.dot {
        let dot = file.chain.dot();
        return Ok(match file.chain.violating_cycle() {
            Some(cycle) => dot.with_cycle(&cycle).to_string(),
            None => dot.to_string(),
        });
    }
    let analysis = Analysis::of(file, options)?;
    progress("printing");
    Ok(if json {
        json::of(&analysis)
    } else {
        text::of(&analysis)
    })
}

/// Everything that was asked of a chain.
struct Analysis<T: Scalar> {
    file: ChainFile<T>,
    /// Each state's mass in the stationary law of its own class, or why that is left out.
    stationary: Result<Vec<T>, String>,
    /// The worst relative error of any figure that had to be found by iteration.
    error_bound: Option<f64>,
    cycle: Option<Cycle<T>>,
    from: Vec<usize>,
    hitting: Vec<Answer<T>>,
    law_after: Option<(u64, ByState<T>)>,
}

/// A hitting figure from each state, and from the start if one was given.
struct Answer<T> {
    key: &'static str,
    heading: &'static str,
    by_state: ByState<T>,
    from_start: Option<T>,
}

impl<T: Scalar> Analysis<T> {
    fn of(file: ChainFile<T>, options: &Options) -> Result<Self> {
        let ChainFile { chain, labels, .. } = &file;
        let target = find_states(labels, "--target", &options.target)?;
        let avoid = find_states(labels, "--avoid", &options.avoid)?;
        let mut from = find_states(labels, "--from", &options.from)?;
        if from.is_empty() && options.steps.is_some() {
            from.push(0);
        }
        let mut start = vec![T::parse("0")?; labels.len()];
        for &state in &from {
            start[state] = T::parse(&format!("1/{}", from.len()))?;
        }

        let mut hitting = Vec::new();
        let mut add = |key, heading, by_state: ByState<T>| {
            let from_start = (!from.is_empty())
                .then(|| by_state.average(&start))
                .transpose()?;
            hitting.push(Answer {
                key,
                heading,
                by_state,
                from_start,
            });
            anyhow::Ok(())
        };
        if !target.is_empty() {
            progress("solving for hitting times");
            let hit = chain.hitting(&target)?;
            let heading = if avoid.is_empty() {
                "P(hit target)"
            } else {
                "P(target first)"
            };
            add("hit_probability", heading, hit.probability_before(&avoid)?)?;
            add("hit_time", "mean steps to target", hit.mean_time()?)?;
        }
        if !avoid.is_empty() {
            let either = chain.hitting(target.iter().chain(&avoid))?;
            add("stop_time", "mean steps to either", either.mean_time()?)?;
        }

        progress("stepping");
        let law_after = options
            .steps
            .map(|steps| chain.law_after(&start, steps).map(|law| (steps, law)));
        let law_after = law_after.transpose()?;

        progress("solving for the stationary law");
        let closed = chain.closed_classes().count();
        let mut bounds: Vec<_> = hitting.iter().map(|it| it.by_state.error_bound()).collect();
        let stationary = if closed * labels.len() <= MOST_STATIONARY_ENTRIES {
            let mut masses = vec![T::parse("0")?; labels.len()];
            for (class, law) in chain.closed_classes().zip(chain.stationary_laws()?) {
                bounds.push(law.error_bound());
                let law: &[T] = &law;
                for &state in class.states() {
                    masses[state] = law[state].clone();
                }
            }
            Ok(masses)
        } else {
            Err(format!(
                "{closed} laws on {} states are too many to list",
                labels.len()
            ))
        };
        let cycle = chain.violating_cycle();
        Ok(Self {
            file,
            stationary,
            error_bound: bounds.into_iter().flatten().reduce(f64::max),
            cycle,
            from,
            hitting,
            law_after,
        })
    }

    fn names<'a>(&'a self, states: &'a [usize]) -> impl Iterator<Item = &'a str> {
        states
            .iter()
            .map(|&state| self.file.labels.as_slice()[state].as_str())
    }
}

/// The states named in an option's values. A value that is not itself a label is split at commas.
fn find_states(labels: &Labels, option: &str, values: &[String]) -> Result<Vec<usize>> {
    let find = |name: &str| {
        labels.find(name.trim()).ok_or_else(|| {
            anyhow!(
                "{option}: there is no state {}, only {}",
                quoted(name),
                listed(labels.as_slice())
            )
        })
    };
    let names = values.iter().flat_map(|value| match labels.find(value) {
        Some(_) => vec![value.as_str()],
        None => value.split(',').collect(),
    });
    let mut states = names.map(find).collect::<Result<Vec<_>>>()?;
    states.sort_unstable();
    states.dedup();
    Ok(states)
}

/// How a chain's numbers are printed.
trait Shown: Scalar {
    fn text(&self) -> String;
    fn json(&self) -> serde_json::Value;
}

impl Shown for f64 {
    fn text(&self) -> String {
        rounded(*self)
    }

    fn json(&self) -> serde_json::Value {
        crate::output::json::number(*self)
    }
}

impl Shown for Fraction {
    fn text(&self) -> String {
        self.to_string()
    }

    fn json(&self) -> serde_json::Value {
        self.to_string().into()
    }
}
