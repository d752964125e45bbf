//! Finding the table among its titles, footnotes and margins.

use anyhow::{Result, ensure};
use foldhash::{HashMap, HashSet};

use super::separator::Separator;
use super::{Holds, Row, Sheet, name};
use crate::output::note;

/// The layout is judged from this many rows, or from a few long ones.
const SAMPLE_ROWS: usize = 100;
const SAMPLE_CELLS: usize = 20_000;

impl Sheet {
    /// Cuts away what lies around the table, and the columns that are not to be used.
    pub(super) fn find_table(&mut self, headings: &[&str]) -> Result<()> {
        let top = self.spans.first().map(|span| span.line);
        let top = top.ok_or_else(|| self.error("the file holds no table"))?;
        if let Some(line) = self.format.header {
            ensure!(top == line, self.error_at(line, "--header names no row"));
            self.is_headed = Some(true);
        } else {
            self.is_headed = self.format.no_header.then_some(false);
            self.skip_titles(headings);
        }
        self.skip_footnotes();
        let margin = |row: Row| row.cells().take_while(|it| it.is_empty()).count();
        let margin = self.rows().map(margin).min().unwrap_or(0);
        if !self.format.no_header && self.lacks_corner(margin) {
            let cells = [""].into_iter().chain(self.top().cells());
            self.spans[0] = self.copy(
                self.top().line(),
                cells.map(String::from).collect::<Vec<_>>(),
            );
            self.is_headed = Some(true);
        }
        self.columns.drain(..margin);
        self.choose_columns()
    }

    fn sample(&self) -> Vec<Row<'_>> {
        let count = (SAMPLE_CELLS / self.columns.len().max(1)).clamp(6, SAMPLE_ROWS);
        self.rows().take(count).collect()
    }

    fn skip_titles(&mut self, headings: &[&str]) {
        let rows = self.sample();
        let counts = occurrences(&rows, rows.iter().copied());
        let is_unique = |row: &Row| row.filled().all(|cell| counts[cell] == 1);
        let filled = |row: &Row| row.filled().count();
        let mut widths: Vec<_> = rows[rows.len() / 2..].iter().map(filled).collect();
        widths.sort_unstable();
        let width = widths[widths.len() / 2];
        // A header may lack its corner, or leave it empty.
        let is_wide = |row: &Row| {
            let corner = usize::from(row.cell(0).is_empty() && row.extent() == width);
            filled(row) + corner >= width.saturating_sub(1).max(width.min(2))
        };
        let first = rows.iter().position(is_wide).unwrap_or(0);

        // A known heading shows the header. A small number is a column's place, and no heading.
        let lists = self.format.columns.iter().chain(&self.format.skip_columns);
        let known = lists
            .flat_map(|list| name::entries(list))
            .chain(headings.iter().copied());
        let known = known.filter(|it| !matches!(it.parse(), Ok(0..1000)));
        let known: Vec<_> = known.map(name::words).filter(|it| !it.is_empty()).collect();
        let is_header = |&index: &usize| {
            let row = &rows[index];
            let stands_out = index == first || is_wide(row) && row.is_words() && is_unique(row);
            stands_out && row.cells().any(|cell| known.contains(&name::words(cell)))
        };
        let may_have_header = self.is_headed.is_none();
        let named = (first..=first.max(rows.len() / 2)).find(|it| may_have_header && is_header(it));

        // Otherwise narrow rows are titles, unless they could be data.
        let is_above_header = rows[first].is_words() && self.holds != Holds::Sequences;
        let is_title = |row: &Row| is_above_header || row.is_words() && is_unique(row);
        let mut top = named.unwrap_or(if rows[..first].iter().all(is_title) {
            first
        } else {
            0
        });
        // Above numbers, so are the names of groups of columns, and a title as wide as one column.
        let has_numbers = [Holds::Numbers, Holds::Matrix].contains(&self.holds);
        while let [row, next, _, ..] = &rows[top..]
            && (has_numbers && may_have_header && named.is_none())
            && (row.is_words() && next.is_words())
            && (filled(next) > filled(row)
                || width == 1 && !next.cell(0).contains(char::is_numeric))
        {
            top += 1;
        }
        if let Some(title) = rows[..top].last() {
            note(title.error("skipped down to here, as a title; --header LINE says otherwise"));
        }
        self.is_headed = self.is_headed.or(named.map(|_| true));
        self.spans.drain(..top);
    }

    /// A footnote is a lone phrase below a table of several columns.
    fn skip_footnotes(&mut self) {
        let is_table = self.holds != Holds::Sequences && self.top().filled().count() > 1;
        let is_footnote = |row: &Row| {
            let is_phrase = row.filled().all(|cell| cell.contains([' ', ':']));
            is_table && is_phrase && row.filled().count() == 1 && row.is_words()
        };
        let count = self.rows().skip(2).rev().take_while(is_footnote).count();
        if let Some(first) = self.rows().rev().take(count).next_back() {
            note(first.error("skipped from here on, as a footnote"));
        }
        self.spans.truncate(self.spans.len() - count);
    }

    /// Whether the header has no cell above a first column of row names, as R writes it.
    fn lacks_corner(&self, margin: usize) -> bool {
        let rows = self.sample();
        let (top, body) = (rows[0], &rows[1..]);
        let names: HashSet<_> = body.iter().map(|row| row.cell(margin)).collect();
        let is_short = body.iter().all(|row| row.len() == top.len() + 1)
            && body.iter().any(|row| row.extent() > top.len());
        if !is_short || names.len() < body.len() {
            return false;
        } else if self.holds == Holds::Matrix {
            return top
                .cells()
                .any(|it| it.eq_ignore_ascii_case(body[0].cell(margin)));
        }
        // Without quotes, the extra separator may as well be a decimal comma, or start a remark.
        let is_from_r = self.separator == Some(Separator::Space) || body[0].span.is_quoted;
        let counts = occurrences(&[top], rows.iter().copied());
        is_from_r && top.is_words() && counts.values().all(|&count| count == 1)
    }

    fn choose_columns(&mut self) -> Result<()> {
        let (top, format) = (self.top(), &self.format);
        let places = 0..self.columns.len();
        let names: Vec<_> = places.clone().map(|it| top.cell(it).to_owned()).collect();
        let select = |list| name::select(&names, list, "column").map_err(|error| top.error(error));
        let (used, skipped) = (select(&format.columns)?, select(&format.skip_columns)?);
        let kept = places.filter(|&it| (used[it] || format.columns.is_empty()) && !skipped[it]);
        self.columns = kept.map(|it| self.columns[it]).collect();
        ensure!(
            self.rows().any(|row| row.extent() > 0),
            self.error("no column is left")
        );
        Ok(())
    }
}

/// How often each cell of some `rows` occurs `among` others.
pub(super) fn occurrences<'a>(
    rows: &[Row<'a>],
    among: impl Iterator<Item = Row<'a>>,
) -> HashMap<&'a str, usize> {
    let cells = rows.iter().flat_map(|row| row.filled());
    let mut counts: HashMap<_, _> = cells.map(|cell| (cell, 0)).collect();
    for cell in among.flat_map(Row::filled) {
        counts.entry(cell).and_modify(|count| *count += 1);
    }
    counts
}
