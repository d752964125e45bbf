//! One file of draws, which holds one chain or several.

use anyhow::Result;

use super::stan::{self, WarmUp};
use crate::input::labels::Labels;
use crate::output::{listed, note, quoted};
use crate::table::{Row, Table, find_name, looks_numeric};

const CHAIN_COLUMNS: &[&str] = &["chain", ".chain", "chain__", "chain_id"];
const COUNTER_COLUMNS: &[&str] = &[
    ".iteration",
    "iteration",
    "iter",
    "iter__",
    "draw",
    ".draw",
    "draw__",
];

pub struct DrawsFile {
    pub name: String,
    pub parameters: Vec<String>,
    /// Each chain's label if it has one, and its values row after row.
    pub chains: Vec<(Option<String>, Vec<f64>)>,
    /// How many of the draws Stan marked as divergent.
    pub divergences: usize,
}

/// What each column is for.
struct Roles {
    chain: Option<usize>,
    counter: Option<usize>,
    divergent: Option<usize>,
    parameters: Vec<usize>,
}

/// Reads the `wanted` parameters, or all if none is named.
pub fn read(table: &Table, wanted: &[String]) -> Result<DrawsFile> {
    if table.may_be_decimal_commas() {
        let message = "the commas may part columns or mark decimals; add a header that shows which";
        return Err(table.error(message));
    }
    let warm_up = stan::warm_up(table)?;
    let (names, mut rows) = table.named_columns();
    let top: Vec<Row> = rows.by_ref().take(20).collect();
    let roles = Roles::of(table, &names, &top, wanted)?;

    let (mut labels, mut chains, mut counters) = (Labels::default(), Vec::new(), Vec::new());
    let (mut divergences, mut dropped) = (0, 0);
    // A spreadsheet saves a comment as a cell in quotes.
    for row in top
        .into_iter()
        .chain(rows)
        .filter(|row| !row.cell(0).starts_with("# "))
    {
        let is_warm_up = match warm_up {
            WarmUp::Before(end) => table.first_byte(row.start) < end,
            WarmUp::Rows(count) => dropped < count,
        };
        if is_warm_up {
            dropped += 1;
            continue;
        }
        table.check_width(&row, names.len())?;
        let chain = match roles.chain.map(|column| (column, row.cell(column))) {
            Some((column, "")) => return Err(table.cell_error(&row, column, "the chain is empty")),
            Some((_, label)) => labels.add(label),
            None => 0,
        };
        if chain == chains.len() {
            chains.push((labels.as_slice().get(chain).cloned(), Vec::new()));
            counters.push(f64::NEG_INFINITY);
        }
        if let Some(column) = roles.counter {
            let counter = table.number(&row, column)?;
            if counter <= std::mem::replace(&mut counters[chain], counter) {
                let message =
                    "the draws are out of order; sort them, and head a column of chains \"chain\"";
                return Err(table.cell_error(&row, column, message));
            }
        }
        for &column in &roles.parameters {
            let value = table.number(&row, column).map_err(|error| {
                anyhow::anyhow!(
                    "{error}, in {}; --parameters can leave a column out",
                    quoted(&names[column])
                )
            });
            chains[chain].1.push(value?);
        }
        divergences += usize::from(
            roles
                .divergent
                .is_some_and(|it| row.cell(it).starts_with('1')),
        );
    }
    if chains.is_empty() {
        let only = if dropped > 0 { ", only warm-up" } else { "" };
        return Err(table.error(format!(
            "there are no draws (no samples below the header{only})"
        )));
    }
    Ok(DrawsFile {
        name: table.name().into(),
        parameters: roles
            .parameters
            .iter()
            .map(|&column| names[column].clone())
            .collect(),
        chains,
        divergences,
    })
}

impl Roles {
    fn of(table: &Table, names: &[String], top: &[Row], wanted: &[String]) -> Result<Self> {
        let find = |wanted| find_name(names.iter().map(String::as_str), wanted);
        let chain = find(CHAIN_COLUMNS);
        let is_parameter = |&column: &usize| {
            let name = names[column].to_lowercase();
            let is_samplers = name.ends_with("__") && name != "lp__";
            // R and pandas write the row number in a first column with no name.
            let is_counter =
                COUNTER_COLUMNS.contains(&&*name) || name.is_empty() || name == "unnamed: 0";
            !is_samplers && !is_counter && Some(column) != chain
        };
        let all = || (0..names.len()).filter(is_parameter);
        let mut parameters: Vec<_> = all().filter(|_| wanted.is_empty()).collect();
        parameters.retain(|&column| {
            let is_text = !top.is_empty() && !top.iter().any(|row| looks_numeric(row.cell(column)));
            if is_text {
                note(table.error(format_args!(
                    "skipped the column {}, which holds no numbers",
                    quoted(&names[column])
                )));
            }
            !is_text
        });
        for name in wanted {
            let count = parameters.len();
            parameters.extend((0..names.len()).filter(|&column| is_part_of(&names[column], name)));
            if parameters.len() == count {
                let lower = name.to_lowercase();
                parameters
                    .extend(all().filter(|&it| is_part_of(&names[it].to_lowercase(), &lower)));
            }
            if parameters.len() == count {
                let known = listed(all().map(|column| &names[column]));
                return Err(table.error(format!(
                    "there is no parameter {}, only {known}",
                    quoted(name)
                )));
            }
        }
        parameters.sort_unstable();
        parameters.dedup();
        if parameters.is_empty() {
            return Err(table.error("no column holds a parameter"));
        }
        let counter = find(COUNTER_COLUMNS).filter(|column| !parameters.contains(column));
        Ok(Self {
            chain,
            counter,
            divergent: find(&["divergent__"]),
            parameters,
        })
    }
}

/// `theta` stands for itself, and for its elements `theta.1` or `theta[1]`.
fn is_part_of(column: &str, name: &str) -> bool {
    column
        .strip_prefix(name)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}
