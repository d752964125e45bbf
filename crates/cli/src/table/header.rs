//! Telling titles, the header and the data apart.

use super::{Row, Table, looks_numeric};
use crate::output::note;

impl Table<'_> {
    /// The rows from the `first` on. Those above are a title, and a note says so.
    pub fn rows_from(&self, first: usize) -> impl Iterator<Item = Row> {
        let mut rows = self.rows();
        if let Some(title) = rows.by_ref().take(first).last() {
            note(self.at(&title, "skipped down to here, as a title"));
        }
        rows
    }

    /// How many rows at the top are too narrow to be part of the table.
    pub fn narrow_rows(&self) -> usize {
        let sample = self.sample();
        let mut extents: Vec<_> = sample[sample.len() / 2..].iter().map(Row::extent).collect();
        extents.sort_unstable();
        let width = extents[extents.len() / 2];
        // A header may lack its corner cell, so one cell short is not yet narrow.
        let narrow = |row: &&Row| row.extent() < width.saturating_sub(1).max(2).min(width);
        let titles = sample
            .iter()
            .take_while(|row| narrow(row) && row.starts_with_word());
        titles.count()
    }

    /// The rows of a table of numbers, from its header if it has one.
    pub fn rows_below_title(&self) -> impl Iterator<Item = Row> {
        let (sample, narrow) = (self.sample(), self.narrow_rows());
        // Of several rows of words above the numbers, the last is the header.
        let above_header = sample[narrow..].array_windows().take_while(|[row, next]| {
            let apart = row.is_words() || row.starts_with_word() && row.len() != next.len();
            let has_names = next.cells().any(|cell| cell.contains(char::is_alphabetic));
            apart && next.is_words() && has_names && next.extent() >= row.extent().min(2)
        });
        let above_header = above_header.count();
        let has_numbers = narrow + above_header + 1 < sample.len();
        self.rows_from(narrow + if has_numbers { above_header } else { 0 })
    }

    /// The column names and the data rows of a table of numbers. Without a header, the columns are
    /// named by their numbers.
    pub fn named_columns(&self) -> (Vec<String>, impl Iterator<Item = Row>) {
        let mut rows = self.rows_below_title();
        let top: Vec<Row> = rows.by_ref().take(2).collect();
        let (first, next) = (&top[0], &top[top.len() - 1]);
        let has_header = is_header(first, next);
        let names = if has_header {
            // R leaves the column of row names out of the header.
            let unnamed = usize::from(first.len() + 1 == next.len() && next.cell(0) == "1");
            let names = std::iter::repeat_n("", unnamed).chain(first.cells());
            names.map(String::from).collect()
        } else {
            (1..=first.extent())
                .map(|number| format!("column {number}"))
                .collect()
        };
        (names, top.into_iter().skip(has_header.into()).chain(rows))
    }
}

fn is_header(row: &Row, next: &Row) -> bool {
    let word_above_number =
        |column| !looks_numeric(row.cell(column)) && looks_numeric(next.cell(column));
    let is_name = |cell: &str| !looks_numeric(cell) || cell.chars().all(char::is_alphanumeric);
    // pandas heads unnamed columns 0, 1, 2, ...
    let counts_up = row.extent() > 1 && row.cells().zip(0..).all(|(cell, i)| cell == i.to_string());
    // Alone in its row, "EUR 12.50" is a faulty amount and no name.
    let is_decimal =
        |word: &str| looks_numeric(word) && word.trim_end_matches([',', '.']).contains([',', '.']);
    let holds_amount = row.extent() == 1 && row.cell(0).split(' ').any(is_decimal);
    !holds_amount
        && (row.is_words()
            || row.cells().all(is_name) && (0..row.extent()).any(word_above_number)
            || counts_up && next.cells().any(|cell| cell.parse::<i64>().is_err()))
}
