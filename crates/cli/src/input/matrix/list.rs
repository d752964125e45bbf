//! A sparse matrix, as one move a row under the header `from,to,probability`.

use anyhow::{Result, ensure};
use markov::{Matrix, Scalar};

use super::Unchecked;
use super::entry::{self, Precision};
use crate::input::labels::{Labels, from_cell};
use crate::output::quoted;
use crate::table::{Row, Sheet, Table, name};

const HEADINGS: [&[&str]; 3] = [
    &["from", "source"],
    &["to", "target"],
    &["probability", "prob", "p"],
];

pub(super) fn is_list(sheet: &Sheet) -> bool {
    let is_there = |known: &&[&str]| sheet.top().cells().any(|cell| name::is_one_of(cell, known));
    HEADINGS.iter().all(is_there)
}

/// The states are in the order of `from`.
pub(super) fn read<T: Scalar>(sheet: &Sheet) -> Result<Unchecked<T>> {
    let table = Table::with_header(sheet, true)?;
    let [from, to, probability] = HEADINGS.map(|known| {
        let is_named = |column: usize| name::is_one_of(&table.names[column], known);
        table
            .choose("--columns", None, is_named)
            .map(Option::unwrap_or_default)
    });
    let (from, to, probability) = (from?, to?, probability?);
    if table.names.len() > HEADINGS.len() {
        table.note_roles(&[("moves", &[from, to, probability])]);
    }
    ensure!(
        !table.rows.is_empty(),
        sheet.error("there are no moves below the header")
    );
    let mut labels = Labels::default();
    let sources = table
        .rows
        .iter()
        .map(|&row| Ok(labels.add(label(row, from)?)));
    let sources = sources.collect::<Result<Vec<_>>>()?;
    let moves = || table.rows.iter().copied().zip(&sources);
    let first_moves = moves().filter(|&(_, &source)| source == 0);
    let in_percent = entry::sum_to_100(sheet, first_moves.map(|(row, _)| (row, probability)));
    let states = labels.sort_if_numbers();

    let mut rows = vec![(u32::MAX, Precision::default()); labels.len()];
    let (mut edges, mut places) = (Vec::new(), Vec::new());
    for (row, &source) in moves() {
        let (source, name) = (states[source], label(row, to)?);
        let Some(target) = labels.find(name) else {
            let message = format!(
                "no move starts from {}; if it is never left, add a move to itself with probability 1",
                quoted(name)
            );
            return Err(row.cell_error(to, message));
        };
        let (line, precision) = &mut rows[source];
        *line = row.line().min(*line);
        edges.push((
            source,
            target,
            entry::read(row, probability, in_percent, precision)?,
        ));
        places.push(((source, target), row.line()));
    }
    places.sort_unstable();
    if let Some([(_, first), (_, again)]) = places.array_windows().find(|[a, b]| a.0 == b.0) {
        return Err(sheet.error_at(*again, format!("this move is on line {first} already")));
    }
    let matrix = Matrix::from_edges(labels.len(), edges)?;
    Ok(Unchecked {
        matrix,
        labels,
        rows,
    })
}

fn label(row: Row<'_>, column: usize) -> Result<&str> {
    match from_cell(row.cell(column)) {
        "" => Err(row.cell_error(column, "the state is empty")),
        label => Ok(label),
    }
}
