//! A transition matrix, as a grid or as a `from,to,probability` list.

mod entry;
mod grid;
mod list;

use anyhow::Result;
use entry::Precision;
use markov::{Chain, Matrix, Repair, Scalar};

use super::labels::Labels;
use crate::output::{listed, note, quoted};
use crate::table::Table;

/// A sum this close to 1 is 1 as far as any program that wrote the file could tell.
const FLOAT_ROUNDING: f64 = 1e-12;
/// However few its digits, a row may not miss 1 by more.
const MOST_SLACK: f64 = 0.02;

/// A chain as read from a file.
pub struct ChainFile<T> {
    pub chain: Chain<T>,
    pub labels: Labels,
    /// The states whose rows were rescaled, and what they summed to.
    pub rescaled: Vec<(usize, f64)>,
}

/// A matrix before its rows' sums are checked.
struct Unchecked<T> {
    matrix: Matrix<T>,
    labels: Labels,
    /// For each state, the byte at which its row starts and the digits it was printed with.
    rows: Vec<(usize, Precision)>,
}

pub fn read<T: Scalar>(table: &Table) -> Result<ChainFile<T>> {
    let Unchecked::<T> {
        matrix,
        labels,
        rows,
    } = match list::find_header(table) {
        Some(header) => list::read(table, header)?,
        None => grid::read(table)?,
    };
    let matrix = matrix.with_labels(labels.as_slice())?;
    let slack = |state: usize| rows[state].1.slack().clamp(FLOAT_ROUNDING, MOST_SLACK);
    let (chain, repaired) =
        Chain::from_rounded(matrix, Repair::Rescale, slack).map_err(|error| {
            let markov::Error::RowSum { row, .. } = &error else {
                return table.error(error);
            };
            if let Some([one, other]) = labels.case_twins() {
                note(format_args!(
                    "{} and {} are two states",
                    quoted(one),
                    quoted(other)
                ));
            }
            let start = labels.find(row).map_or(0, |state| rows[state].0);
            anyhow::anyhow!("{}, line {}: {error}", table.name(), table.line(start))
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
        note(table.error(format_args!(
            "rescaled the rows that rounding kept from 1: {rows}"
        )));
    }
    Ok(ChainFile {
        chain,
        labels,
        rescaled,
    })
}
