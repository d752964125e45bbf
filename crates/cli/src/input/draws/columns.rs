//! The names that Stan, ArviZ, Turing, emcee, coda and posterior give their columns.

use anyhow::{Result, ensure};

use super::Selection;
use crate::table::{Table, name};

const CHAINS: &[&str] = &["chain", ".chain", "chain__", "chain_id", "walker"];
#[rustfmt::skip]
const COUNTERS: &[&str] = &[
    ".iteration", "iteration", "iter", "iter__", "draw", ".draw", "draw__", "step", "sample",
];
const DIVERGENT: &[&str] = &["divergent__", "diverging", "numerical_error"];
const DEPTH: &[&str] = &["treedepth__", "tree_depth"];
const WARM_UP: &[&str] = &["tune", "is_adapt"];
const APPROXIMATE: &[&str] = &["log_g__", "lp_approx__"];
const WEIGHTS: &[&str] = &[".log_weight", "log_weight", "logwt"];
/// One of these alone may be a parameter, but two are Turing's or PyMC's sampler.
#[rustfmt::skip]
const SAMPLER: &[&str] = &[
    "diverging", "numerical_error", "tree_depth", "tune", "is_adapt", "n_steps", "is_accept",
    "acceptance_rate", "step_size", "nom_step_size", "step_size_bar", "log_density",
    "hamiltonian_energy", "hamiltonian_energy_error", "max_hamiltonian_energy_error",
    "energy_error", "max_energy_error", "reached_max_treedepth", "index_in_trajectory",
    "largest_eigval", "smallest_eigval", "perf_counter_diff", "perf_counter_start",
    "process_time_diff",
];
#[rustfmt::skip]
const ARVIZ_GROUPS: &[&str] = &[
    "posterior", "prior", "sample_stats", "log_", "predictions", "warmup_", "unconstrained_",
];

/// What each column is for.
pub struct Roles {
    pub chain: Vec<usize>,
    pub counter: Option<usize>,
    pub divergent: Option<usize>,
    pub depth: Option<usize>,
    pub warm_up: Option<usize>,
    pub parameters: Vec<usize>,
}

/// Finds the roles, and gives ArviZ's columns their plain names.
pub fn find(table: &mut Table, selection: &Selection, is_stan: bool) -> Result<Roles> {
    let (groups, names): (Vec<_>, Vec<_>) = table.names.iter().map(|it| untupled(it)).unzip();
    let lower: Vec<String> = names
        .iter()
        .map(|name| name.to_lowercase().replace(' ', "_"))
        .collect();
    let is_sampled = |it: usize| ["", "posterior"].contains(&&*groups[it]);
    let is_statistic = |it: usize| groups[it] == "sample_stats";
    // The same quantity may be in several groups.
    for (column, name) in names.into_iter().enumerate() {
        let is_plain = is_sampled(column) || is_statistic(column);
        table.names[column] = if is_plain {
            name
        } else {
            format!("{}.{name}", groups[column])
        };
    }
    let table = &*table;
    let chosen = name::select(&table.names, &selection.parameters, "parameter")
        .map_err(|error| table.sheet.error(error))?;
    let has_sampler = lower
        .iter()
        .filter(|name| SAMPLER.contains(&name.as_str()))
        .count()
        > 1;
    let is_samplers = |it: usize| {
        let name = lower[it].as_str();
        let is_named =
            name.ends_with("__") || has_sampler && SAMPLER.contains(&name) || name == "diverging";
        (is_named || is_statistic(it)) && name != "lp__" && name != "lp"
    };
    let named = |known: &[&str], it: usize| known.contains(&&*lower[it]);
    let of_sampler = |known| {
        table
            .columns()
            .find(|&it| named(known, it) && is_samplers(it))
    };
    // In Stan's own files, a column called `draw` or `chain` is the model's.
    let counts = |it: usize| !chosen[it] && !is_stan && !table.has_fractions(it);
    let chain = match &selection.by {
        Some(name) => vec![table.find(name)?],
        None => table
            .columns()
            .filter(|&it| named(CHAINS, it) && counts(it))
            .collect(),
    };
    let is_counter = |it| named(COUNTERS, it) && counts(it) && !chain.contains(&it);
    let is_index = |it| {
        it == 0
            && counts(it)
            && !chain.contains(&it)
            && (table.is_row_names(it) || counts_up(table, it))
    };
    let counter = table
        .columns()
        .find(|&it| is_counter(it))
        .or(Some(0).filter(|&it| is_index(it) && table.has_numbers(it)));
    let is_parameter = |&it: &usize| {
        let is_other = chain.contains(&it)
            || is_counter(it)
            || is_index(it)
            || is_samplers(it)
            || lower[it].is_empty();
        let is_text = !table.has_numbers(it) && table.sample(it).next().is_some();
        chosen[it]
            || selection.parameters.is_empty()
                && !is_other
                && !is_text
                && (is_sampled(it) || is_statistic(it))
    };
    let parameters: Vec<_> = table.columns().filter(is_parameter).collect();

    for column in table.columns().filter(|&it| !chosen[it]) {
        let question = "shows an approximation, which makes no Markov chain";
        ensure!(!named(APPROXIMATE, column), table.ask(column, question));
        let question = "weights the draws; resample them, or say --skip-columns {} to ignore that";
        ensure!(!named(WEIGHTS, column), table.ask(column, question));
    }
    ensure!(
        !parameters.is_empty(),
        table.sheet.error("no column holds a parameter")
    );
    let are_chains = parameters
        .iter()
        .all(|&it| names_a_chain(&lower[it]) && !chosen[it]);
    let question = "and the rest seem to be chains side by side; write them one below the other, \
                    as R's as_draws_df does, or name them in --parameters";
    ensure!(
        !are_chains || parameters.len() == 1,
        table.ask(parameters[0], question)
    );
    Ok(Roles {
        divergent: of_sampler(DIVERGENT),
        depth: of_sampler(DEPTH),
        warm_up: of_sampler(WARM_UP),
        chain,
        counter,
        parameters,
    })
}

/// R writes an array of draws under `1.mu`, `2.mu` or `chain:1.mu`, `chain:2.mu`.
fn names_a_chain(heading: &str) -> bool {
    let rest = heading
        .trim_start_matches("chain")
        .trim_start_matches([':', '.', '_', 'x']);
    let (number, name) = rest.split_once('.').unwrap_or((rest, ""));
    number.parse::<u32>().is_ok()
        && (heading.starts_with("chain") || name.starts_with(char::is_alphabetic))
}

/// Whether the column's first cells rise by one whole step, as no draws do.
fn counts_up(table: &Table, column: usize) -> bool {
    let numbers: Vec<f64> = table
        .sample(column)
        .map_while(|cell| cell.parse().ok())
        .collect();
    let is_even = |[a, b, c]: &[f64; 3]| b > a && b - a == c - b;
    numbers.len() >= 10 && numbers.array_windows().all(is_even) && table.names.len() > 1
}

/// The group and the name in one of ArviZ's headings, such as `('posterior', 'b[0]', 0)`.
fn untupled(heading: &str) -> (String, String) {
    let Some(tuple) = heading
        .strip_prefix("('")
        .and_then(|rest| rest.strip_suffix(')'))
    else {
        return (String::new(), heading.into());
    };
    let mut items: Vec<_> = tuple
        .split(", ")
        .map(|item| item.trim_matches(['\'', ',']))
        .collect();
    let has_group = tuple.contains("', '")
        && ARVIZ_GROUPS.iter().any(|group| items[0].starts_with(group))
        && !items[0].contains('[');
    let group = if has_group { items.remove(0) } else { "" };
    match items[..] {
        [name, _, ..] if !name.contains('[') => {
            (group.into(), format!("{name}[{}]", items[1..].join(",")))
        }
        _ => (group.into(), items[0].into()),
    }
}
