//! Finding what stands between a table's columns.

use super::number::has_comma;
use super::{Holds, Row, Sheet};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Separator {
    Comma,
    Semicolon,
    Tab,
    Space,
    Bar,
    /// One column
    None,
}

impl Separator {
    pub(super) fn byte(self) -> u8 {
        match self {
            Self::Comma => b',',
            Self::Semicolon => b';',
            Self::Tab => b'\t',
            Self::Space => b' ',
            Self::Bar => b'|',
            Self::None => 0,
        }
    }

    pub(super) fn describe(self) -> &'static str {
        match self {
            Self::Comma => "commas between columns",
            Self::Semicolon => "semicolons between columns",
            Self::Tab => "tabs between columns",
            Self::Space => "spaces between columns",
            Self::Bar => "bars between columns",
            Self::None => "one column",
        }
    }
}

/// Picks the separator, given the first rows as each candidate splits them. The hard part is
/// that commas are also decimal marks, and spaces also stand inside labels.
pub(super) fn find(holds: Holds, sample: impl Fn(Separator) -> Sheet) -> Separator {
    use Separator::{Bar, Comma, None, Semicolon, Space, Tab};

    let sheets = [Tab, Semicolon, Bar, Comma, Space, None].map(sample);
    let [by_tab, by_semicolon, by_bar, by_comma, by_space, whole] = sheets
        .each_ref()
        .map(|sheet| sheet.rows().collect::<Vec<_>>());
    for (separator, rows) in [(Tab, by_tab), (Semicolon, by_semicolon), (Bar, by_bar)] {
        let splits_as_many = split_count(&rows) >= split_count(&by_comma);
        if splits(&rows) && (splits_as_many || commas_are_decimal(&rows)) {
            return separator;
        }
    }
    let may_be_one = |rows| holds != Holds::Matrix && is_one_column(rows);
    // R puts row names in quotes, and no heading above them.
    let is_quoted = body(&by_space).iter().all(|row| row.span.is_quoted);
    let spaced = splits(&by_space) && (is_quoted || !may_be_one(&by_space));
    if spaced && (commas_are_decimal(&by_space) || !splits(&by_comma)) {
        return Space;
    }
    let header = whole.iter().take_while(|row| row.is_words()).last();
    let header_splits = header.is_some_and(|header| header.cell(0).contains(','));
    let is_one = may_be_one(&by_comma) && !header_splits && commas_are_decimal(&whole);
    if splits(&by_comma) && !is_one {
        Comma
    } else {
        None
    }
}

/// The later half of a sample, which is clear of titles.
fn body<'a>(rows: &'a [Row<'a>]) -> &'a [Row<'a>] {
    &rows[rows.len() / 2..]
}

fn split_count(rows: &[Row]) -> usize {
    // In "a,⇥b" the tab is only padding.
    let padding = |row: &Row| row.cell(0).ends_with([',', ';']);
    rows.iter()
        .filter(|row| row.len() > 1 && !padding(row))
        .count()
}

fn splits(rows: &[Row]) -> bool {
    2 * split_count(body(rows)) >= body(rows).len().max(1)
}

fn commas_are_decimal(rows: &[Row]) -> bool {
    let mut cells = body(rows).iter().flat_map(|row| row.cells());
    cells.all(|cell| !cell.contains(',') || has_comma(cell))
}

/// Whether some rows are one cell wide, other than a title above a wider header.
fn is_one_column(rows: &[Row]) -> bool {
    let single = |row: &Row| row.len() == 1;
    let titles = rows.iter().take_while(|row| single(row)).count();
    let header = rows.get(titles).filter(|header| {
        let recurs = rows[titles + 1..]
            .iter()
            .any(|row| row.cell(0) == header.cell(0));
        header.is_words() && !recurs
    });
    titles > 0 && header.is_none() || rows[titles..].iter().any(single)
}
