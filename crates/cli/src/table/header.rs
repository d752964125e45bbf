//! Telling a header from a first row of data.

use anyhow::Result;

use super::layout::occurrences;
use super::number::{looks_like_money, looks_numeric};
use super::{Holds, Row, Sheet};
use crate::output::{note, quoted};

pub(crate) const YEARS: std::ops::Range<i64> = 1980..2050;

enum Header {
    Yes,
    No,
    /// It is taken for one, and a note says so.
    Likely,
    Doubtful,
}

impl Sheet {
    /// Whether the first row is a header, where an option or a known heading has said.
    pub(crate) fn is_headed(&self) -> Option<bool> {
        self.is_headed
    }

    pub(super) fn has_header(&self) -> Result<bool> {
        let top = self.top();
        let (cell, line) = (quoted(top.filled().next().unwrap_or("")), top.line());
        match self.judge_header() {
            Header::Yes => Ok(true),
            Header::No => Ok(false),
            Header::Likely => {
                note(top.error(format!(
                    "{cell} is read as a header; if it is data, say --no-header"
                )));
                Ok(true)
            }
            Header::Doubtful => Err(top.error(format!(
                "the row with {cell} may be a header or data; say --header {line} or --no-header"
            ))),
        }
    }

    fn judge_header(&self) -> Header {
        let top = self.top();
        let next = self.rows().nth(1).unwrap_or(top);
        let pairs = top.cells().zip(next.cells()).filter(|it| !it.0.is_empty());
        let kinds: Vec<_> = pairs.map(|(a, b)| [a, b].map(looks_numeric)).collect();
        let word_above_number = kinds.contains(&[false, true]);
        let is_whole = |cell: &str| cell.parse::<i64>().is_ok();
        // Most of its cells occur nowhere else.
        let is_lone = |row: Row| {
            let counts = occurrences(&[row], self.rows());
            2 * row.filled().filter(|cell| counts[cell] == 1).count() > row.filled().count()
        };
        let has_numbers = self.holds == Holds::Numbers;
        match self.is_headed {
            Some(true) => Header::Yes,
            Some(false) => Header::No,
            // pandas numbers its columns, and years head those of a panel.
            None if is_numbering(top) => {
                let is_unlike_data = is_whole(top.cell(0))
                    && (kinds.contains(&[true, false]) || !next.cells().skip(1).all(is_whole));
                match is_lone(top) {
                    _ if top.cell(0).is_empty() || is_unlike_data => Header::Yes,
                    is_lone if top.extent() == 1 && !(is_lone && has_numbers) => Header::No,
                    true if !has_numbers => Header::Likely,
                    _ => Header::Doubtful,
                }
            }
            // Alone in its row, "EUR 12.50" is a faulty amount and no name.
            None if has_numbers && top.extent() == 1 && looks_like_money(top.cell(0)) => Header::No,
            None if has_numbers && top.is_words() => Header::Yes,
            None if has_numbers && word_above_number => Header::Doubtful,
            // Among labels, a header is known by never occurring again.
            None if has_numbers || kinds.iter().all(|&it| it == [true; 2]) || !is_lone(top) => {
                Header::No
            }
            None if !word_above_number && is_lone(next) => Header::Doubtful,
            None => Header::Likely,
        }
    }
}

/// Whether the row holds years or counts 0, 1, 2, or counts 1, 2, 3 after a corner.
fn is_numbering(row: Row) -> bool {
    let corner = usize::from(!looks_numeric(row.cell(0)));
    let numbers: Result<Vec<i64>, _> = row.cells().skip(corner).map(str::parse).collect();
    let numbers = numbers.unwrap_or_default();
    let counts_from = |first| numbers.iter().copied().eq((first..).take(numbers.len()));
    match numbers.len() {
        0 => false,
        1 if numbers[0] == 0 => corner == 0 || row.cell(0).is_empty(),
        _ if row.extent() > 1 && numbers.iter().all(|year| YEARS.contains(year)) => true,
        1 => false,
        _ => counts_from(0) || corner == 1 && counts_from(1),
    }
}
