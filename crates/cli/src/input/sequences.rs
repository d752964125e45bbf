//! Observed sequences of states: down a column, or along rows.

use anyhow::Result;

use super::labels::{Labels, from_cell};
use crate::output::{listed, note, quoted};
use crate::table::{Row, Table, looks_numeric};

/// Where in a table its sequences are.
#[derive(clap::Args)]
pub struct Selection {
    /// The column of states, by name or by number from 1
    #[arg(long, value_name = "C")]
    column: Option<String>,
    /// The column that tells sequences apart; each keeps the order of its rows
    #[arg(long, value_name = "ID")]
    by: Option<String>,
    /// Read each row as a sequence
    #[arg(long, conflicts_with_all = ["column", "by"])]
    rows: bool,
    /// The first row is data, even if its state never occurs again
    #[arg(long)]
    no_header: bool,
    /// Take labels that differ only in letter case or a full stop for one state
    #[arg(long)]
    ignore_case: bool,
}

#[derive(Default)]
pub struct Sequences {
    labels: Labels,
    /// Each observation's run and state. A file under the size limit has under 2³² of either.
    observations: Vec<(u32, u32)>,
    /// The run that each sequence is adding to, named by its first observation. A missing state
    /// ends it.
    open: Vec<Option<u32>>,
    missing: usize,
}

impl Sequences {
    /// Each unbroken run of states.
    pub fn runs(&self) -> impl Iterator<Item = impl Iterator<Item = &String>> {
        let labels = self.labels.as_slice();
        let runs = self.observations.chunk_by(|a, b| a.0 == b.0);
        runs.map(|run| run.iter().map(|&(_, state)| &labels[state as usize]))
    }

    fn push(&mut self, sequence: usize, cell: &str, ignore_case: bool) {
        self.open.resize(self.open.len().max(sequence + 1), None);
        if matches!(cell, "" | "NA" | "#N/A") {
            self.open[sequence] = None;
            self.missing += 1;
            return;
        }
        let label = from_cell(cell);
        let known = if ignore_case {
            self.labels.find(label)
        } else {
            None
        };
        let state = known.unwrap_or_else(|| self.labels.add(label));
        let run = *self.open[sequence].get_or_insert(self.observations.len() as u32);
        self.observations.push((run, state as u32));
    }
}

pub fn read(table: &Table, selection: &Selection) -> Result<Sequences> {
    let sample = table.sample();
    let mut sequences = Sequences::default();
    let title = table.narrow_rows();
    let is_one_row =
        sample.len() == title + 1 && selection.column.is_none() && selection.by.is_none();
    if selection.rows || is_one_row {
        let rows = table.rows_from(if selection.rows { 0 } else { title });
        for (sequence, row) in rows.enumerate() {
            row.cells()
                .for_each(|cell| sequences.push(sequence, cell, selection.ignore_case));
        }
    } else {
        let (top, named) = find_top(table, &sample, selection)?;
        let (column, by) = find_columns(table, &sample[top], selection)?;
        let has_header = !selection.no_header && (named || is_header(table, &sample, top, column)?);
        let mut ids = Labels::default();
        for row in table.rows_from(top).skip(has_header.into()) {
            table.check_width(&row, sample[top].extent().max(column + 1))?;
            let sequence = match by {
                Some(by) if row.cell(by).is_empty() => {
                    return Err(table.cell_error(&row, by, "the ID is empty"));
                }
                Some(by) => ids.add(row.cell(by)),
                None => 0,
            };
            sequences.push(sequence, row.cell(column), selection.ignore_case);
        }
    }

    sequences.observations.sort_by_key(|&(run, _)| run);

    if let missing @ 1.. = sequences.missing {
        note(table.error(format_args!(
            "no move is counted across a state that is empty or NA ({missing} found)"
        )));
    }
    if let Some([one, other]) = sequences.labels.case_twins() {
        let (one, other) = (quoted(one), quoted(other));
        note(table.error(format_args!(
            "{one} and {other} are counted as two states; --ignore-case makes them one"
        )));
    }
    Ok(sequences)
}

/// The table's first row, and whether a column's name shows it to be a header.
fn find_top(table: &Table, sample: &[Row], selection: &Selection) -> Result<(usize, bool)> {
    let title = table.narrow_rows();
    let mut given = selection.column.iter().chain(&selection.by);
    if let Some(name) = given.find(|name| sample[title].position(name).is_none()) {
        let header = sample.iter().position(|row| row.find(&[name]).is_some());
        return header
            .map(|top| (top, true))
            .ok_or_else(|| no_column(table, &sample[title], name));
    }
    let mut headed =
        (0..sample.len()).filter(|&row| sample[row].find(&["state", "states"]).is_some());
    Ok(match (headed.next(), headed.next()) {
        (Some(top @ 0..5), None) if !selection.no_header => (top, true),
        _ => (title, false),
    })
}

/// The column of states, and the column of IDs.
fn find_columns(table: &Table, top: &Row, selection: &Selection) -> Result<(usize, Option<usize>)> {
    let find = |name: &str| {
        top.position(name)
            .or_else(|| top.find(&[name]))
            .ok_or_else(|| no_column(table, top, name))
    };
    let by = selection.by.as_deref().map(find).transpose()?;
    let others: Vec<_> = (0..top.extent())
        .filter(|&it| Some(it) != by && !top.cell(it).is_empty())
        .collect();
    let column = match (&selection.column, &others[..], by.and(top.find(&["state"]))) {
        (Some(name), ..) => find(name)?,
        (None, &[only], _) | (None, _, Some(only)) => only,
        (None, ..) => {
            let cells = listed(top.cells().map(quoted));
            let message = format!(
                "which of {cells} holds the states? Say --column, or --rows if each row is a sequence"
            );
            return Err(table.row_error(top, message));
        }
    };
    if by == Some(column) {
        return Err(table.cell_error(
            top,
            column,
            "one column cannot hold both the states and the IDs",
        ));
    }
    Ok((column, by))
}

fn no_column(table: &Table, header: &Row, name: &str) -> anyhow::Error {
    let known = listed(header.cells().map(quoted));
    table.row_error(
        header,
        format!("there is no column {}, only {known}", quoted(name)),
    )
}

/// A word at the top that never occurs again is a header. Two of them could be a title and a
/// header, or a header and a first state, so the user must say.
fn is_header(table: &Table, sample: &[Row], top: usize, column: usize) -> Result<bool> {
    let is_lone_word = |index: usize| {
        let cell = sample.get(index).map_or("", |row| row.cell(column));
        let mut later = table.rows().skip(index + 1);
        !cell.is_empty() && !looks_numeric(cell) && later.all(|row| row.cell(column) != cell)
    };
    if !is_lone_word(top) {
        return Ok(false);
    }
    let [first, second] =
        [top, top + 1].map(|row| quoted(sample.get(row).map_or("", |row| row.cell(column))));
    if is_lone_word(top + 1) {
        let message = format!(
            "neither {first} nor {second} occurs again; name the header with --column, or say --no-header"
        );
        return Err(table.row_error(&sample[top], message));
    }
    note(table.at(
        &sample[top],
        format_args!("{first} is read as a header; if it is a state, say --no-header"),
    ));
    Ok(true)
}
