//! A matrix written out in full, with or without labels.

use anyhow::Result;
use markov::{Matrix, Scalar};

use super::Unchecked;
use super::entry::{self, Precision, is_blank};
use crate::input::labels::{Labels, from_cell};
use crate::output::{counted, note, quoted};
use crate::table::{Row, Table, looks_numeric};

const MOST_STATES: usize = 10_000;
const AS_A_LIST: &str = "a list of moves needs the header from,to,probability";

/// Which edges of the grid hold labels.
struct Layout {
    header: bool,
    row_labels: bool,
}

pub fn read<T: Scalar>(table: &Table) -> Result<Unchecked<T>> {
    let mut rows = Vec::new();
    for row in table.rows_below_title() {
        // Room for labels and for a few lines below.
        if rows.len().max(row.extent()) > MOST_STATES + 10 {
            let message = format!("a full matrix may have {MOST_STATES} states; {AS_A_LIST}");
            return Err(table.row_error(&row, message));
        }
        rows.push(row);
    }
    while rows.len() > 2
        && rows
            .last()
            .is_some_and(|row| row.extent() == 1 && row.is_words())
    {
        note(table.at(&rows[rows.len() - 1], "skipped, as a footnote"));
        rows.pop();
    }

    let layout = find_layout(&rows);
    let (header, body) = rows.split_at(layout.header.into());
    let first = usize::from(layout.row_labels);
    let Some(top) = body.first() else {
        return Err(table.row_error(&rows[0], "there is no matrix below this header"));
    };
    let (labels, states_of_columns) = match_labels(table, header.first(), body, first)?;

    let columns = first..first + body.len();
    let in_percent = entry::sum_to_100(table, columns.clone().map(|column| (top, column)))?;
    let (mut entries, mut precisions) = (Vec::new(), Vec::new());
    for row in body {
        table.check_width(row, columns.end)?;
        let (mut values, mut precision) = (vec![T::parse("0")?; body.len()], Precision::default());
        for (column, &state) in columns.clone().zip(&states_of_columns) {
            values[state] = entry::read(table, row, column, in_percent, &mut precision)?;
        }
        entries.push(values);
        precisions.push((row.start, precision));
    }
    Ok(Unchecked {
        matrix: Matrix::from_rows(entries)?,
        labels,
        rows: precisions,
    })
}

/// Words are labels. Whole numbers are labels where the grid would otherwise not be square.
fn find_layout(rows: &[Row]) -> Layout {
    let is_word = |cell: &str| !is_blank(cell) && !looks_numeric(cell);
    let (top, below) = (&rows[0], &rows[1..]);
    let firsts = || below.iter().map(|row| row.cell(0));
    let width = rows.iter().map(Row::extent).max().unwrap_or(0);
    let mostly = |count: usize, of: usize| 2 * count > of;

    let word_labels = mostly(firsts().filter(|cell| is_word(cell)).count(), below.len());
    let word_header = mostly(
        top.cells().skip(1).filter(|cell| is_word(cell)).count(),
        top.extent() - 1,
    );
    let column_labels: Labels = top.cells().collect();
    let repeats_labels =
        !below.is_empty() && firsts().all(|cell| column_labels.find(cell).is_some());
    let has_corner = top.len() < rows[rows.len() - 1].len() || !looks_numeric(top.cell(0));
    let distinct = firsts().collect::<Labels>().len() == below.len();
    if repeats_labels && distinct && has_corner && width == rows.len() {
        return Layout {
            header: true,
            row_labels: true,
        };
    }

    let corner_over_numbers = !word_labels && is_word(top.cell(0)) && !below.is_empty();
    let header = word_header
        || corner_over_numbers
        || top.is_words()
        || rows.len() == width + 1 && are_state_numbers(top.cells());
    let body = &rows[header.into()..];
    let numbered = width == body.len() + 1 && are_state_numbers(body.iter().map(|row| row.cell(0)));
    let row_labels = word_labels || numbered || body.len() == 1 && is_word(body[0].cell(0));
    Layout { header, row_labels }
}

fn are_state_numbers<'a>(mut cells: impl Iterator<Item = &'a str>) -> bool {
    let mut seen = std::collections::HashSet::new();
    cells.all(|cell| cell.parse::<i64>().is_ok_and(|number| seen.insert(number)))
}

/// The states in the order of the rows, and the state that each column stands for.
fn match_labels(
    table: &Table,
    header: Option<&Row>,
    body: &[Row],
    first: usize,
) -> Result<(Labels, Vec<usize>)> {
    let width = header
        .into_iter()
        .chain(body)
        .map(Row::extent)
        .max()
        .unwrap_or(0);
    let row_cells = || body.iter().map(|row| (row, 0));
    // The header may or may not have a cell above the row labels.
    let column_cells = |header| {
        let cornered = Row::len(header) >= body[0].len() || Row::extent(header) >= width;
        (if cornered { first } else { 0 }..Row::extent(header)).map(move |column| (header, column))
    };
    if let (Some(header), 1) = (header, first) {
        let rows = distinct_labels(table, row_cells());
        let rows = rows.map_err(|error| {
            if width == 3 {
                anyhow::anyhow!("{error}; {AS_A_LIST}")
            } else {
                error
            }
        })?;
        let states = column_cells(header).map(|(header, column)| {
            let label = from_cell(header.cell(column));
            rows.find(label).ok_or_else(|| {
                let message = format!(
                    "no row is labelled {}; every state needs one, even if it is never left",
                    quoted(label)
                );
                table.cell_error(header, column, message)
            })
        });
        let states = states.collect::<Result<Vec<_>>>()?;
        return match (0..rows.len()).find(|state| !states.contains(state)) {
            Some(state) => Err(table.cell_error(
                &body[state],
                0,
                format!("no column is labelled {}", quoted(&rows.as_slice()[state])),
            )),
            None if states.len() > rows.len() => {
                Err(table.row_error(header, "two columns have the same label"))
            }
            None => Ok((rows, states)),
        };
    }

    let columns = header.unwrap_or(&body[0]).extent().saturating_sub(first);
    if columns > body.len()
        || columns < body.len() && (header.is_some() || body[0].len() < first + body.len())
    {
        let (rows, columns) = (counted(body.len(), "row"), counted(columns, "column"));
        let hint = if width == 3 {
            format!("; {AS_A_LIST}")
        } else {
            String::new()
        };
        return Err(table.row_error(
            &body[0],
            format!("the matrix from here has {rows} but {columns}{hint}"),
        ));
    }
    let labels = match header {
        Some(header) => distinct_labels(table, column_cells(header))?,
        None if first == 1 => distinct_labels(table, row_cells())?,
        None => (0..body.len()).map(|state| state.to_string()).collect(),
    };
    Ok((labels, (0..body.len()).collect()))
}

fn distinct_labels<'r>(
    table: &Table,
    cells: impl Iterator<Item = (&'r Row, usize)>,
) -> Result<Labels> {
    let mut labels = Labels::default();
    for (count, (row, column)) in cells.enumerate() {
        let label = from_cell(row.cell(column));
        if label.is_empty() {
            return Err(table.cell_error(row, column, "the label is empty"));
        }
        if labels.add(label) < count {
            return Err(table.cell_error(
                row,
                column,
                format!("the label {} is used twice", quoted(label)),
            ));
        }
    }
    Ok(labels)
}
