//! One row of a table.

use csv::StringRecord;

use super::{Separator, looks_numeric};

pub struct Row {
    /// The byte at which the row starts, from which its line can be found.
    pub start: usize,
    record: StringRecord,
    margin: usize,
}

impl Row {
    pub(super) fn new(mut record: StringRecord, separator: Separator, margin: usize) -> Self {
        let start = record.position().map_or(0, |at| at.byte() as usize);
        if separator == Separator::Space {
            record = record
                .iter()
                .filter(|cell| !cell.trim().is_empty())
                .collect();
        }
        // A margin is judged from the first rows. A later row that fills it comes out too wide.
        let blank = record
            .iter()
            .take(margin)
            .all(|cell| cell.trim().is_empty());
        let margin = if blank { margin } else { 0 };
        Self {
            start,
            record,
            margin,
        }
    }

    /// A cell without its padding. Past the end of the row, cells are empty.
    #[inline]
    pub fn cell(&self, column: usize) -> &str {
        let cell = self.record.get(self.margin + column).unwrap_or("");
        match cell.as_bytes() {
            // Most cells have no padding, and this test is quicker than `trim`'s.
            [b'!'..=b'~', .., b'!'..=b'~'] => cell,
            _ => cell.trim(),
        }
    }

    /// The cells up to the last that is filled.
    pub fn cells(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.extent()).map(|column| self.cell(column))
    }

    /// The number of cells, empty ones included.
    pub fn len(&self) -> usize {
        self.record.len().saturating_sub(self.margin)
    }

    /// The number of cells up to the last that is filled.
    pub fn extent(&self) -> usize {
        let last = (0..self.len()).rfind(|&column| !self.cell(column).is_empty());
        last.map_or(0, |last| last + 1)
    }

    pub(super) fn margin(&self) -> usize {
        self.cells().take_while(|cell| cell.is_empty()).count()
    }

    /// The first column with one of these names, in any letter case.
    pub fn find(&self, names: &[&str]) -> Option<usize> {
        find_name(self.cells(), names)
    }

    /// The column that a user means by a number, counting from 1.
    pub fn position(&self, number: &str) -> Option<usize> {
        let column = number.parse::<usize>().ok()?.checked_sub(1)?;
        (column < self.len()).then_some(column)
    }

    /// Whether no cell holds a number, as in a header or a title.
    pub fn is_words(&self) -> bool {
        !self.cells().any(looks_numeric)
    }

    pub fn starts_with_word(&self) -> bool {
        !looks_numeric(self.cell(self.margin()))
    }
}

/// The position of the first of the `wanted` names that is among `names`, in any letter case.
pub fn find_name<'a>(
    names: impl Iterator<Item = &'a str> + Clone,
    wanted: &[&str],
) -> Option<usize> {
    wanted.iter().find_map(|wanted| {
        let lower = wanted.to_lowercase();
        let exact = names.clone().position(|name| name == *wanted);
        exact.or_else(|| names.clone().position(|name| name.to_lowercase() == lower))
    })
}
