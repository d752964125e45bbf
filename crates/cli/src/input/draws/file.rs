//! One file of draws, which holds one chain or several.

use std::path::Path;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::columns::{self, Roles};
use super::{Flags, Selection, stan};
use crate::input::labels::Labels;
use crate::table::{Format, Holds, Row, Sheet, Table};

/// The greatest depth of a tree in Stan, Turing and PyMC, unless it was changed.
const USUAL_MAX_DEPTH: usize = 10;

pub struct DrawsFile {
    pub name: String,
    /// Each chain's label, which is empty if it has none, and its length.
    pub chains: Vec<(String, usize)>,
    /// Each parameter's name and its draws, chain after chain.
    pub parameters: Vec<(String, Vec<f64>)>,
    pub flags: Flags,
    /// What the columns were used for.
    pub roles: String,
}

pub fn read(path: &Path, selection: &Selection, format: &Format) -> Result<DrawsFile> {
    let mut sheet = Sheet::read(path, format, Holds::Numbers, &["lp__", "chain"])?;
    let run = stan::run(&sheet)?;
    let written = (sheet.rows().len() - 1).saturating_sub(run.warm_up);
    // The last digits of a row without its line end may be missing.
    let is_cut = sheet.ends_in_row && run.draws.is_some_and(|draws| written < draws);
    if is_cut {
        sheet.drop_last_row();
    }
    let mut table = Table::new(&sheet)?;
    let message = "the commas may part columns or mark decimals; add a header, or say --separator comma or none";
    ensure!(!table.may_be_decimal_commas(), sheet.error(message));
    let roles = columns::find(&mut table, selection, run.is_stan)?;

    let saved = table.rows.len();
    table.rows.drain(..run.warm_up.min(saved));
    table.rows.retain(|&row| !is_set(row, roles.warm_up));
    let (draws, warm_up) = (table.rows.len(), saved - table.rows.len());
    let only = if warm_up > 0 { ", only warm-up" } else { "" };
    ensure!(
        draws > 0,
        sheet.error(format!(
            "there are no draws (no samples below the header{only})"
        ))
    );
    if warm_up > 0 {
        sheet.note(format!("left out {warm_up} rows of warm-up"));
    }
    let unfinished = run.draws.filter(|&wanted| draws < wanted).map(|wanted| {
        let cut = if is_cut {
            ", of which the last was cut off and is left out"
        } else {
            ""
        };
        let (name, there) = (&sheet.name, draws + usize::from(is_cut));
        format!("{name}: the run did not finish: {there} of {wanted} draws are there{cut}.")
    });

    let chains = sort_into_chains(&mut table, &roles, selection)?;
    let depths = roles
        .depth
        .map(|column| table.program_numbers(column))
        .transpose()?
        .unwrap_or_default();
    let deepest = depths
        .iter()
        .fold(0, |deepest, &depth| deepest.max(depth as usize));
    let max_depth = run
        .max_depth
        .or((deepest == USUAL_MAX_DEPTH).then_some(deepest))
        .unwrap_or(usize::MAX);
    let flags = Flags {
        divergences: table
            .rows
            .iter()
            .filter(|&&row| is_set(row, roles.divergent))
            .count(),
        deepest_trees: depths
            .iter()
            .filter(|&&depth| depth as usize >= max_depth)
            .count(),
        unfinished: unfinished.into_iter().collect(),
    };
    let read = |&column: &usize| Ok((table.names[column].clone(), table.program_numbers(column)?));
    let parameters: Vec<Result<_>> = roles
        .parameters
        .par_iter()
        .with_min_len(16)
        .map(read)
        .collect();
    let samplers: Vec<_> = roles
        .divergent
        .into_iter()
        .chain(roles.depth)
        .chain(roles.warm_up)
        .collect();
    Ok(DrawsFile {
        name: sheet.name.clone(),
        chains,
        parameters: parameters.into_iter().collect::<Result<_>>()?,
        flags,
        roles: table.roles(&[
            ("chains", &roles.chain),
            ("order", roles.counter.as_slice()),
            ("flags", &samplers),
            ("", &roles.parameters),
        ]),
    })
}

/// Whether the row has 1 or `True` in a column of flags.
fn is_set(row: Row, column: Option<usize>) -> bool {
    column.is_some_and(|column| row.cell(column).starts_with(['1', 't', 'T']))
}

/// Puts the rows chain after chain, each in order and less its burn-in. Returns the chains.
fn sort_into_chains(
    table: &mut Table,
    roles: &Roles,
    selection: &Selection,
) -> Result<Vec<(String, usize)>> {
    let (count, mut labels) = (table.rows.len(), Labels::default());
    let split = selection.chains.map_or(1, usize::from);
    let message = format!("--chains {split} does not divide its {count} rows");
    ensure!(count.is_multiple_of(split), table.sheet.error(message));
    let message = format!(
        "{} tells the chains apart, so --chains cannot",
        table.listed(roles.chain.clone())
    );
    ensure!(
        split == 1 || roles.chain.is_empty(),
        table.sheet.error(message)
    );

    let counters = roles
        .counter
        .map(|column| table.numbers(column))
        .transpose()?;
    let mut chains: Vec<Vec<(f64, Row)>> = vec![Vec::new(); split];
    for (index, &row) in table.rows.iter().enumerate() {
        let chain = match roles.chain[..] {
            [] if selection.stacked => index / (count / split),
            [] => index % split,
            [column] if row.cell(column).is_empty() => {
                return Err(row.cell_error(column, "the chain is empty"));
            }
            [column] => labels.add(row.cell(column)),
            _ => labels.add(&table.joined(index, &roles.chain)),
        };
        chains.resize(chains.len().max(chain + 1), Vec::new());
        chains[chain].push((counters.as_ref().map_or(index as f64, |it| it[index]), row));
    }
    table.rows.clear();
    let mut lengths = Vec::new();
    for (index, mut chain) in chains.into_iter().enumerate() {
        chain.sort_by(|a, b| a.0.total_cmp(&b.0));
        if let Some([(draw, first), (_, again)]) = chain.array_windows().find(|[a, b]| a.0 == b.0) {
            return Err(again.error(format!(
                "draw {draw} of this chain is on line {} too, and each draw needs one row; --by COLUMN or --chains N tells chains apart",
                first.line()
            )));
        }
        let message = format!(
            "--burn-in {} leaves none of {} draws",
            selection.burn_in,
            chain.len()
        );
        ensure!(selection.burn_in < chain.len(), table.sheet.error(message));
        table
            .rows
            .extend(chain[selection.burn_in..].iter().map(|&(_, row)| row));
        let number = if split > 1 {
            index.to_string()
        } else {
            String::new()
        };
        lengths.push((
            labels.as_slice().get(index).cloned().unwrap_or(number),
            chain.len() - selection.burn_in,
        ));
    }
    Ok(lengths)
}
