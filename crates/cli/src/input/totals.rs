//! Telling the totals in a list of claims from the claims.

use anyhow::{Error, Result};

use crate::output::{note, quoted};
use crate::table::{Row, Table};

/// Words in the labels that spreadsheets give to totals.
const TOTAL_WORDS: [&str; 9] = [
    "total",
    "totals",
    "subtotal",
    "sum",
    "summe",
    "gesamt",
    "gesamtsumme",
    "ergebnis",
    "gesamtergebnis",
];
/// Whole labels of rows that sum up others. One that recurs is a kind of claim.
const SUMMARIES: [&str; 7] = [
    "total",
    "grand total",
    "subtotal",
    "sum",
    "average",
    "mean",
    "median",
];
/// A total of unrounded amounts may miss the sum of the printed ones by this share.
const ROUNDING: f64 = 1e-3;
/// With fewer terms, an unlabelled amount may well equal their sum by chance.
const LEAST_TERMS: usize = 3;

/// A total is known by its label and its amount together, since a "total loss" is a claim.
#[derive(Default)]
pub struct Totals {
    claims: usize,
    sum: f64,
    sum_since_total: f64,
    /// How often each of the [`SUMMARIES`] labels a claim, and the error if that is once.
    summaries: [(usize, Option<Error>); SUMMARIES.len()],
    /// The error if the latest claim is the last.
    unlabelled: Option<Error>,
}

impl Totals {
    /// Whether the next row, with this amount, is a claim.
    pub fn is_claim(&mut self, table: &Table, row: &Row, amount: f64) -> bool {
        let is_near = |sum: f64, share: f64| sum > 0.0 && (amount - sum).abs() <= share * sum;
        let adds_up = is_near(self.sum, ROUNDING) || is_near(self.sum_since_total, ROUNDING);
        self.unlabelled = None;
        // A second claim that equals the first is no total.
        if self.claims > 1 && adds_up && is_labelled_total(row) {
            note(table.at(row, "skipped, as a total"));
            self.sum_since_total = 0.0;
            return false;
        }
        if self.claims >= LEAST_TERMS && is_near(self.sum, 1e-9) {
            let message = "this is the sum of the amounts above; delete the row if it is their total, or move it up if it is a claim";
            self.unlabelled = Some(table.row_error(row, message));
        }
        for label in row.cells().map(|cell| cell.trim_end_matches(':')) {
            if let Some(kind) = SUMMARIES
                .iter()
                .position(|it| it.eq_ignore_ascii_case(label))
            {
                let (count, error) = &mut self.summaries[kind];
                *count += 1;
                error.get_or_insert_with(|| {
                    let label = quoted(label);
                    table.row_error(row, format!("{label} seems to sum up other rows; delete such rows, or reword the label if this is a claim"))
                });
            }
        }
        self.claims += 1;
        self.sum += amount;
        self.sum_since_total += amount;
        true
    }

    /// Fails if a row that was taken for a claim may as well be none.
    pub fn finish(self) -> Result<()> {
        let lone = self.summaries.into_iter().filter(|&(count, _)| count == 1);
        let mut doubts = lone.filter_map(|(_, error)| error).chain(self.unlabelled);
        doubts.next().map_or(Ok(()), Err)
    }
}

pub fn is_labelled_total(row: &Row) -> bool {
    let mut words = row
        .cells()
        .flat_map(|cell| cell.split(|c: char| !c.is_alphabetic()));
    words.any(|word| TOTAL_WORDS.iter().any(|it| it.eq_ignore_ascii_case(word)))
}
