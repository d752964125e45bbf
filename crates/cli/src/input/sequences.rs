//! Observed sequences of states: down a column, or along rows.

use anyhow::Result;
use foldhash::HashMap;

use super::labels::{Labels, from_cell};
use crate::output::{listed, note, quoted};
use crate::table::{Row, Table, looks_numeric};

/// How a missing state is written. `NA` must be in capitals, since `Na` is sodium.
const MISSING: [&str; 6] = ["", "n/a", "#n/a", "<na>", "nan", "null"];

/// Where in a table its sequences are.
#[derive(clap::Args)]
pub struct Selection {
    /// The column of states, by name or by number from 1
    #[arg(long, value_name = "C")]
    column: Option<String>,
    /// The column that tells sequences apart; each keeps the order of its rows
    #[arg(long, value_name = "ID")]
    by: Option<String>,
    /// Read each row as a sequence; --by then names a column to leave out
    #[arg(long, conflicts_with = "column")]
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
        if cell == "NA" || MISSING.iter().any(|it| cell.eq_ignore_ascii_case(it)) {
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
        let (top, id) = match selection.rows {
            true => find_margins(table, &sample, selection)?,
            false => (title, None),
        };
        for (sequence, row) in table.rows_from(top).enumerate() {
            for column in (0..row.extent()).filter(|&column| Some(column) != id) {
                sequences.push(sequence, row.cell(column), selection.ignore_case);
            }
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
            if table.follows_empty_cell(&row) && row.len() == 1 {
                sequences.push(sequence, "", false);
            }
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

/// With a sequence in each row: the first of them, and the column of IDs. A header's cells differ
/// and mostly never occur again, and an ID occurs only once.
fn find_margins(
    table: &Table,
    sample: &[Row],
    selection: &Selection,
) -> Result<(usize, Option<usize>)> {
    if let Some(name) = selection
        .by
        .as_deref()
        .filter(|name| sample[0].position(name).is_none())
    {
        let (top, _) = find_top(table, sample, selection)?;
        return Ok((top + 1, sample[top].find(&[name])));
    }
    let by = selection
        .by
        .as_deref()
        .and_then(|name| sample[0].position(name));
    if selection.no_header || sample.len() < 3 {
        return Ok((0, by));
    }
    let mut counts: HashMap<&str, usize> = HashMap::default();
    for cell in sample.iter().flat_map(Row::cells) {
        *counts.entry(cell).or_default() += 1;
    }
    let is_lone = |cell: &str| counts.get(cell) == Some(&1);
    let is_heading = |row: &&Row| {
        let differ = row.cells().collect::<Labels>().len() == row.extent();
        let lone = row.cells().filter(|cell| is_lone(cell)).count();
        differ && (2 * lone > row.extent() || row.cell(0).is_empty() && is_lone(""))
    };
    let headings = sample.iter().take_while(is_heading).count();
    // Where most rows look so, there are just many states.
    let top = if 2 * headings <= sample.len() {
        headings
    } else {
        0
    };
    // pandas numbers its rows, below an empty corner.
    let has_corner = top > 0 && sample[top - 1].cell(0).is_empty();
    let has_ids = has_corner || sample[top..].iter().all(|row| is_lone(row.cell(0)));
    if has_ids && by.is_none() {
        note(table.error("the first column is read as IDs; if it holds states, say --no-header"));
    }
    Ok((top, by.or(has_ids.then_some(0))))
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
        // pandas heads an unnamed column 0.
        let is_name = !looks_numeric(cell)
            || cell == "0"
                && sample
                    .get(index + 1)
                    .is_some_and(|next| !looks_numeric(next.cell(column)));
        !cell.is_empty() && is_name && later.all(|row| row.cell(column) != cell)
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
