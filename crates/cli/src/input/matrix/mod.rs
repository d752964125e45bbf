//! A transition matrix, as a grid or as a `from,to,probability` list.

mod entry;
mod grid;
mod list;

use std::path::Path;

use anyhow::Result;
use entry::Precision;
use markov::{Chain, Matrix, Repair, Scalar};

use super::labels::Labels;
use crate::output::{listed, note, quoted};
use crate::table::{Format, Holds, Sheet};

/// A sum this close to 1 is 1 as far as any program that wrote the file could tell.
const FLOAT_ROUNDING: f64 = 1e-12;
/// However few its digits, a row may not miss 1 by more.
const MOST_SLACK: f64 = 0.02;

/// A chain as read from a file.
pub(crate) struct ChainFile<T> {
    pub chain: Chain<T>,
    pub labels: Labels,
    /// The states whose rows were rescaled, and what they summed to.
    pub rescaled: Vec<(usize, f64)>,
}

/// A matrix before its rows' sums are checked.
struct Unchecked<T> {
    matrix: Matrix<T>,
    labels: Labels,
    /// For each state, the line of its row and the digits it was printed with.
    rows: Vec<(u32, Precision)>,
}

pub(crate) fn read<T: Scalar>(path: &Path, format: &Format) -> Result<ChainFile<T>> {
    let sheet = Sheet::read(path, format, Holds::Matrix, &["from"])?;
    let Unchecked::<T> {
        matrix,
        labels,
        rows,
    } = if list::is_list(&sheet) {
        list::read(&sheet)?
    } else {
        grid::read(&sheet)?
    };
    let matrix = matrix.with_labels(labels.as_slice())?;
    let slack = |state: usize| rows[state].1.slack().clamp(FLOAT_ROUNDING, MOST_SLACK);
    let (chain, repaired) =
        Chain::from_rounded(matrix, Repair::Rescale, slack).map_err(|error| {
            let markov::Error::RowSum { row, .. } = &error else {
                return sheet.error(error);
            };
            if let Some([one, other]) = labels.case_twins() {
                note(format_args!(
                    "{} and {} are two states",
                    quoted(one),
                    quoted(other)
                ));
            }
            sheet.error_at(labels.find(row).map_or(0, |state| rows[state].0), error)
        })?;

    let sums = repaired.iter().map(|row| (row.row, row.sum.to_f64()));
    let rescaled: Vec<_> = sums
        .filter(|(_, sum)| (sum - 1.0).abs() > FLOAT_ROUNDING)
        .collect();
    if !rescaled.is_empty() {
        let describe = |&(state, sum): &(usize, f64)| {
            let sum = format!("{sum:.12}");
            format!(
                "{} (sum {})",
                labels.as_slice()[state],
                sum.trim_end_matches('0')
            )
        };
        let rows = listed(rescaled.iter().map(describe));
        sheet.note(format!(
            "rescaled the rows that rounding kept from 1: {rows}"
        ));
    }
    Ok(ChainFile {
        chain,
        labels,
        rescaled,
    })
}
