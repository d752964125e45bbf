//! The one table reader: any delimited text, as people save or type it.

mod header;
mod number;
mod row;
mod separator;
mod source;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::fmt::Display;

use anyhow::{Error, Result, anyhow, bail};
pub use number::{Mark, looks_like_money, looks_numeric};
pub use row::{Row, find_name};
pub use separator::{Columns, Separator};
pub use source::Source;

use crate::output::quoted;

/// The layout of a table is judged from its first rows: this many, or these bytes' worth.
const SAMPLE_ROWS: usize = 100;
const SAMPLE_BYTES: usize = 200_000;

/// Overrides for what is otherwise worked out from each file.
#[derive(clap::Args, Clone, Copy, Default)]
#[command(next_help_heading = "Reading files")]
pub struct Format {
    /// What stands between columns [default: found from the file]
    #[arg(long, value_name = "NAME")]
    separator: Option<Separator>,
    /// The decimal mark, for numbers like 1,234 [default: found from the file]
    #[arg(long, value_name = "MARK")]
    decimal: Option<Mark>,
}

/// A file's text and the way it is laid out.
pub struct Table<'a> {
    name: &'a str,
    text: Cow<'a, str>,
    separator: Separator,
    has_comments: bool,
    /// Empty columns on the left.
    margin: usize,
    decimal: OnceCell<Option<Mark>>,
}

impl<'a> Table<'a> {
    pub fn new(source: &'a Source, format: Format, columns: Columns) -> Result<Self> {
        let text = source.text()?;
        let mut table = Self {
            name: source.name(),
            has_comments: hashes_start_comments(&text),
            text,
            separator: Separator::None,
            margin: 0,
            decimal: format
                .decimal
                .map(Some)
                .map_or_else(OnceCell::new, OnceCell::from),
        };
        table.separator = format
            .separator
            .unwrap_or_else(|| separator::find(columns, |it| table.sample_split_by(it)));
        let margins = table.sample().into_iter().map(|row| row.margin());
        let Some(margin) = margins.min() else {
            bail!("{}: the file holds no table", table.name);
        };
        table.margin = margin;
        Ok(table)
    }

    pub fn name(&self) -> &str {
        self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The first rows, titles included. There is at least one.
    pub fn sample(&self) -> Vec<Row> {
        self.sample_split_by(self.separator)
    }

    fn sample_split_by(&self, separator: Separator) -> Vec<Row> {
        let rows = self.rows_split_by(separator).take(SAMPLE_ROWS).enumerate();
        let mut first = None;
        rows.take_while(|(i, row)| {
            *i < 6 || row.start - *first.get_or_insert(row.start) < SAMPLE_BYTES
        })
        .map(|(_, row)| row)
        .collect()
    }

    /// Every row that is neither blank nor a comment.
    pub fn rows(&self) -> impl Iterator<Item = Row> {
        self.rows_split_by(self.separator)
    }

    fn rows_split_by(&self, separator: Separator) -> impl Iterator<Item = Row> {
        csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(separator.byte())
            .comment(self.has_comments.then_some(b'#'))
            .from_reader(self.text.as_bytes())
            .into_records()
            .map(move |record| {
                let record = record.expect("text in memory, of any shape, always splits");
                Row::new(record, separator, self.margin)
            })
            .filter(|row| row.extent() > 0)
    }

    /// Whether the table may as well be one column of numbers with decimal commas.
    pub fn may_be_decimal_commas(&self) -> bool {
        let lines = self.sample_split_by(Separator::None);
        self.separator == Separator::Comma
            && lines.iter().all(|line| number::has_comma(line.cell(0)))
    }

    /// Fails unless `row` has `width` cells. Empty ones beyond do not count.
    pub fn check_width(&self, row: &Row, width: usize) -> Result<()> {
        // `csv` takes all that follows an open quote for one last cell.
        let last = row.cell(row.len() - 1);
        if last.contains('\n') && self.text.trim_end().ends_with(last) {
            return Err(self.cell_error(row, row.len() - 1, "the quote is never closed"));
        }
        let cells = row.extent().max(row.len().min(width));
        if cells == width {
            return Ok(());
        }
        let separator = self.separator.describe();
        let message = format!("expected {width} cells but found {cells}, reading {separator}");
        Err(self.row_error(row, message))
    }

    /// The finite number in a cell.
    #[inline]
    pub fn number(&self, row: &Row, column: usize) -> Result<f64> {
        let cell = row.cell(column);
        let value: f64 = match cell.parse() {
            Ok(value) if !number::is_ambiguous(cell) => value,
            _ => self.plain_number(row, column, cell)?.parse()?,
        };
        if value.is_finite() {
            Ok(value)
        } else {
            Err(self.cell_error(row, column, format!("{} is not finite", quoted(cell))))
        }
    }

    /// Respells `text`, which is a cell or a part of it, as Rust writes numbers.
    pub fn plain_number<'t>(
        &self,
        row: &Row,
        column: usize,
        text: &'t str,
    ) -> Result<Cow<'t, str>> {
        if number::is_plain(text) {
            return Ok(text.into());
        }
        number::respell(text, || self.decimal_mark())
            .map(Cow::from)
            .map_err(|fault| {
                let message = match row.cell(column) {
                    "" => "the cell is empty, where a number should be".into(),
                    cell => format!("{} {fault}", quoted(cell)),
                };
                self.cell_error(row, column, message)
            })
    }

    /// The mark of the first number that shows one. Failing that, a point is decimal unless there
    /// is some sign that it groups thousands.
    fn decimal_mark(&self) -> Option<Mark> {
        *self.decimal.get_or_init(|| {
            let shown = self
                .rows()
                .find_map(|row| row.cells().find_map(number::shown_mark));
            shown.or_else(|| (!self.points_may_group()).then_some(Mark::Point))
        })
    }

    fn points_may_group(&self) -> bool {
        let mut columns: Vec<number::Hints> = Vec::new();
        for row in self.rows() {
            if self.separator == Separator::Semicolon || row.cells().any(number::has_comma) {
                return true;
            }
            columns.resize(columns.len().max(row.len()), Default::default());
            (columns.iter_mut().zip(row.cells())).for_each(|(hints, cell)| hints.add(cell));
        }
        let is_comma_separated = self.separator == Separator::Comma;
        columns
            .iter()
            .any(|hints| hints.suggest_thousands(is_comma_separated))
    }

    /// Whether the line above `row` is `""`, which is how pandas writes a lone missing value.
    pub fn follows_empty_cell(&self, row: &Row) -> bool {
        self.text[..row.start].trim_end().ends_with("\n\"\"")
    }

    pub fn error(&self, message: impl Display) -> Error {
        anyhow!("{}: {message}", self.name)
    }

    pub fn row_error(&self, row: &Row, message: impl Display) -> Error {
        Error::msg(self.at(row, message))
    }

    pub fn cell_error(&self, row: &Row, column: usize, message: impl Display) -> Error {
        let (line, column) = (self.line(row.start), self.margin + column + 1);
        anyhow!("{}, line {line}, column {column}: {message}", self.name)
    }

    /// A message that starts with the file and line of `row`.
    pub fn at(&self, row: &Row, message: impl Display) -> String {
        format!("{}, line {}: {message}", self.name, self.line(row.start))
    }

    /// The line of the row that starts at byte `start`. It is counted only for a message.
    pub fn line(&self, start: usize) -> usize {
        line_at(&self.text, self.first_byte(start))
    }

    /// `csv` starts a row before the blank lines and comments above it. This passes them.
    pub fn first_byte(&self, start: usize) -> usize {
        let lines = self.text[start..].split_inclusive(['\r', '\n']);
        let skipped = |line: &&str| {
            line.starts_with(['\r', '\n']) || self.has_comments && line.starts_with('#')
        };
        start + lines.take_while(skipped).map(str::len).sum::<usize>()
    }
}

fn line_at(text: &str, byte: usize) -> usize {
    1 + text[..byte].matches('\n').count()
}

/// `# text` is a comment, but `#1` is a label and `#N/A` a fault, which must not vanish.
fn hashes_start_comments(text: &str) -> bool {
    let at_line_start = |&(at, _): &(usize, &str)| at == 0 || text[..at].ends_with(['\n', '\r']);
    let mut hashes = text.match_indices('#').filter(at_line_start);
    hashes.all(|(at, _)| {
        text[at + 1..]
            .chars()
            .next()
            .is_none_or(|c| c.is_whitespace() || c == '#')
    })
}
