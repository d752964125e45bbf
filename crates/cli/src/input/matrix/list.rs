//! A sparse matrix, as one move a row under the header `from,to,probability`.

use anyhow::Result;
use markov::{Matrix, Scalar};

use super::Unchecked;
use super::entry::{self, Precision};
use crate::input::labels::{Labels, from_cell};
use crate::output::quoted;
use crate::table::{Row, Table};

/// Where the header is, and where its three columns are.
pub struct Header {
    row: usize,
    width: usize,
    from: usize,
    to: usize,
    probability: usize,
}

pub fn find_header(table: &Table) -> Option<Header> {
    table.sample().iter().enumerate().find_map(|(index, row)| {
        Some(Header {
            row: index,
            width: row.extent(),
            from: row.find(&["from", "source"])?,
            to: row.find(&["to", "target"])?,
            probability: row.find(&["probability", "prob", "p"])?,
        })
    })
}

/// Reads the rows twice: for the states, which are in the order of `from`, and then for the moves.
pub fn read<T: Scalar>(table: &Table, header: Header) -> Result<Unchecked<T>> {
    let mut labels = Labels::default();
    let mut first_moves = Vec::new();
    for row in table.rows_from(header.row).skip(1) {
        table.check_width(&row, header.width)?;
        if labels.add(label(table, &row, header.from)?) == 0 {
            first_moves.push(row);
        }
    }
    if first_moves.is_empty() {
        return Err(table.error("there are no moves below the header"));
    }
    labels.sort_if_numbers();
    let in_percent = entry::sum_to_100(
        table,
        first_moves.iter().map(|row| (row, header.probability)),
    )?;

    let mut rows = vec![(usize::MAX, Precision::default()); labels.len()];
    let (mut edges, mut places) = (Vec::new(), Vec::new());
    for row in table.rows().skip(header.row + 1) {
        let state = |column| {
            let label = label(table, &row, column)?;
            labels.find(label).ok_or_else(|| {
                let message = format!("no move starts from {}; if it is never left, add a move to itself with probability 1", quoted(label));
                table.cell_error(&row, column, message)
            })
        };
        let (from, to) = (state(header.from)?, state(header.to)?);
        let (start, precision) = &mut rows[from];
        *start = row.start.min(*start);
        edges.push((
            from,
            to,
            entry::read(table, &row, header.probability, in_percent, precision)?,
        ));
        places.push((from, to, row.start));
    }

    places.sort_unstable();
    if let Some([(.., first), (.., again)]) = places
        .array_windows()
        .find(|[a, b]| (a.0, a.1) == (b.0, b.1))
    {
        let (first, again) = (table.line(*first), table.line(*again));
        anyhow::bail!(
            "{}, line {again}: this move is on line {first} already",
            table.name()
        );
    }
    Ok(Unchecked {
        matrix: Matrix::from_edges(labels.len(), edges)?,
        labels,
        rows,
    })
}

fn label<'r>(table: &Table, row: &'r Row, column: usize) -> Result<&'r str> {
    match from_cell(row.cell(column)) {
        "" => Err(table.cell_error(row, column, "the state is empty")),
        label => Ok(label),
    }
}
