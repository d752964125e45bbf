//! A matrix written out in full, with or without labels.

use std::collections::HashSet;

use anyhow::{Result, anyhow};
use markov::{Matrix, Scalar};

use super::Unchecked;
use super::entry::{self, Precision, is_blank};
use crate::input::labels::{Labels, from_cell};
use crate::output::{counted, note, quoted};
use crate::table::{Row, Table, looks_numeric};

const MOST_STATES: usize = 10_000;
const AS_A_LIST: &str = "a list of moves needs the header from,to,probability";

/// The rows of a matrix, and where its labels are.
struct Grid<'a> {
    table: &'a Table<'a>,
    header: Option<&'a Row>,
    label_column: Option<usize>,
    body: &'a [Row],
}

/// The states in the order of the rows, the column of each, and the width of a row.
struct States {
    labels: Labels,
    columns: Vec<usize>,
    width: usize,
}

pub fn read<T: Scalar>(table: &Table) -> Result<Unchecked<T>> {
    let rows = read_rows(table)?;
    let grid = Grid::of(table, &rows);
    let Some(top) = grid.body.first() else {
        return Err(table.row_error(&rows[0], "there is no matrix below this header"));
    };
    let states = match grid.header.zip(grid.label_column) {
        Some((header, label_column)) => grid.match_by_name(header, label_column),
        None => grid.match_by_position(),
    };
    let could_be_list = top.extent() == 3 && rows.len() > 4;
    let States {
        labels,
        columns,
        width,
    } = states.map_err(|error| {
        if could_be_list {
            anyhow!("{error}; {AS_A_LIST}")
        } else {
            error
        }
    })?;

    let in_percent = entry::sum_to_100(table, columns.iter().map(|&column| (top, column)))?;
    let (mut entries, mut precisions) = (Vec::new(), Vec::new());
    for row in grid.body {
        table.check_width(row, width)?;
        let mut precision = Precision::default();
        let read = |&column| entry::read(table, row, column, in_percent, &mut precision);
        entries.push(columns.iter().map(read).collect::<Result<Vec<T>>>()?);
        precisions.push((row.start, precision));
    }
    Ok(Unchecked {
        matrix: Matrix::from_rows(entries)?,
        labels,
        rows: precisions,
    })
}

/// The rows between any title and any totals or footnotes.
fn read_rows(table: &Table) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for row in table.rows_below_title() {
        // With room for labels and for a few lines below.
        if rows.len().max(row.extent()) > MOST_STATES + 10 {
            let message = format!("a full matrix may have {MOST_STATES} states; {AS_A_LIST}");
            return Err(table.row_error(&row, message));
        }
        rows.push(row);
    }
    while let [_, _, .., last] = &rows[..]
        && last.extent() == 1
        && last.is_words()
    {
        note(table.at(last, "skipped, as a footnote"));
        rows.pop();
    }
    // A state may be called "Total" too, but its row sums to no more than another's.
    if let [_, .., before, last] = &rows[..]
        && is_total(last.cell(0))
        && entry::rough_sum(table, last) > 1.4 * entry::rough_sum(table, before)
    {
        note(table.at(last, "skipped, as a total"));
        rows.pop();
    }
    Ok(rows)
}

fn is_total(label: &str) -> bool {
    let totals = ["total", "grand total", "sum", "all"];
    totals.iter().any(|total| label.eq_ignore_ascii_case(total))
}

impl<'a> Grid<'a> {
    /// Words are labels. Whole numbers are labels where the grid would otherwise not be square.
    fn of(table: &'a Table<'a>, rows: &'a [Row]) -> Self {
        let (top, below) = (&rows[0], &rows[1..]);
        if let label_column @ Some(_) = column_that_repeats(top, below) {
            return Self {
                table,
                header: Some(top),
                label_column,
                body: below,
            };
        }
        let width = rows.iter().map(Row::extent).max().unwrap_or(0);
        let word_labels = mostly_words(below.iter().map(|row| row.cell(0)));
        let has_header = top.is_words()
            || mostly_words(top.cells().skip(1))
            || is_word(top.cell(0)) && !word_labels && !below.is_empty()
            || rows.len() == width + 1 && are_state_numbers(top.cells());
        let body = &rows[has_header.into()..];
        let firsts = || body.iter().map(|row| row.cell(0));
        let has_labels =
            mostly_words(firsts()) || width == body.len() + 1 && are_state_numbers(firsts());
        Self {
            table,
            header: has_header.then_some(top),
            label_column: has_labels.then_some(0),
            body,
        }
    }

    fn match_by_name(&self, header: &Row, label_column: usize) -> Result<States> {
        let Self { table, body, .. } = *self;
        let labels = self.distinct_labels(body.iter().map(|row| (row, label_column)))?;
        // The header may have no cell above the row labels.
        let shift = usize::from(header.len() < body[0].len() && header.extent() <= labels.len());
        let width = header.extent() + shift;
        let mut columns = vec![None; labels.len()];
        for column in (shift..width).filter(|&column| column != label_column) {
            let name = from_cell(header.cell(column - shift));
            let fault = |message| table.cell_error(header, column - shift, message);
            match labels.find(name) {
                Some(state) if columns[state].replace(column).is_none() => {}
                Some(_) => return Err(fault(format!("the label {} is used twice", quoted(name)))),
                None if self.is_aside(name, column) => {
                    note(fault(format!("skipped the column {}", quoted(name))))
                }
                None => {
                    return Err(fault(format!(
                        "no row is labelled {}; every state needs one, even if it is never left",
                        quoted(name)
                    )));
                }
            }
        }
        let columns = columns.iter().zip(body).map(|(column, row)| {
            let message = || format!("no column is labelled {}", quoted(row.cell(label_column)));
            column.ok_or_else(|| table.cell_error(row, label_column, message()))
        });
        Ok(States {
            columns: columns.collect::<Result<_>>()?,
            labels,
            width,
        })
    }

    /// Whether a column holds remarks or the rows' totals.
    fn is_aside(&self, name: &str, column: usize) -> bool {
        is_total(name) || !self.body.iter().any(|row| looks_numeric(row.cell(column)))
    }

    fn match_by_position(&self) -> Result<States> {
        let Self {
            table,
            header,
            body,
            ..
        } = *self;
        let first = usize::from(self.label_column.is_some());
        let width = first + body.len();
        // Zeros may be left empty, so a row's last cells need not be filled.
        let found = header.map_or(body[0].extent().max(body[0].len().min(width)), Row::extent);
        if found != width {
            let (rows, columns) = (counted(body.len(), "row"), counted(found - first, "column"));
            let message = format!("the matrix from here has {rows} but {columns}");
            return Err(table.row_error(&body[0], message));
        }
        let labels = match header {
            Some(header) => self.distinct_labels((0..width).map(|column| (header, column)))?,
            None if first == 1 => self.distinct_labels(body.iter().map(|row| (row, 0)))?,
            None => (0..width).map(|state| state.to_string()).collect(),
        };
        Ok(States {
            labels,
            columns: (first..width).collect(),
            width,
        })
    }

    fn distinct_labels<'r>(&self, cells: impl Iterator<Item = (&'r Row, usize)>) -> Result<Labels> {
        let mut labels = Labels::default();
        for (count, (row, column)) in cells.enumerate() {
            let fault = match from_cell(row.cell(column)) {
                "" => "the label is empty".into(),
                label if labels.add(label) < count => {
                    format!("the label {} is used twice", quoted(label))
                }
                _ => continue,
            };
            return Err(self.table.cell_error(row, column, fault));
        }
        Ok(labels)
    }
}

/// The column whose cells all stand in the top row too, which makes both of them labels.
fn column_that_repeats(top: &Row, below: &[Row]) -> Option<usize> {
    let (next, names) = (below.first()?, top.cells().collect::<Labels>());
    let has_corner =
        |column| !looks_numeric(top.cell(column)) || column == 0 && top.len() < next.len();
    let repeats = |column| {
        let mut seen = HashSet::new();
        let mut cells = below.iter().map(|row| row.cell(column));
        cells.all(|cell| !cell.is_empty() && names.find(cell).is_some() && seen.insert(cell))
    };
    let has_room = next.len() > below.len();
    (0..top.extent()).find(|&column| has_room && has_corner(column) && repeats(column))
}

fn is_word(cell: &str) -> bool {
    !is_blank(cell) && !looks_numeric(cell)
}

fn mostly_words<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> bool {
    2 * cells.clone().filter(|cell| is_word(cell)).count() > cells.count()
}

fn are_state_numbers<'a>(mut cells: impl Iterator<Item = &'a str>) -> bool {
    let mut seen = HashSet::new();
    cells.all(|cell| {
        cell.parse::<f64>()
            .is_ok_and(|it| it.fract() == 0.0 && seen.insert(it as i64))
    })
}
