//! Lanes over the rows of a data set.

use super::{LANES, Lanes, Mask, fuse};
use crate::formula;

/// Sums a formula over the rows of a data set, 32 rows at a time.
///
/// This is the fast way to write a likelihood when there are few chains and many rows. If the
/// columns differ in length the sum is NaN, which a sampler reports as an error.
///
/// ```
/// use mc_core::{formula, sum_over};
///
/// let (x, y) = ([1.0, 2.0, 3.0], [2.0, 4.0, 7.0]);
/// let slope = 2.0;
/// assert_eq!(sum_over([&x, &y], formula!(|[x, y]| (y - slope * x).square())), 1.0);
/// ```
pub fn sum_over<const N: usize>(columns: [&[f64]; N], term: impl Fn([Lanes; N]) -> Lanes) -> f64 {
    let rows = columns.first().map_or(0, |column| column.len());
    if columns.iter().any(|column| column.len() != rows) {
        return f64::NAN;
    }
    fuse(formula!(|| {
        let mut sum = Lanes::splat(0.0);
        let mut values = [Lanes::splat(0.0); N];
        let whole = rows - rows % LANES;
        for start in (0..whole).step_by(LANES) {
            for (value, column) in values.iter_mut().zip(columns) {
                value.0.copy_from_slice(&column[start..start + LANES]);
            }
            sum += term(values);
        }
        if whole < rows {
            // Spare lanes repeat the last row, so the formula sees only real data.
            for (value, column) in values.iter_mut().zip(columns) {
                *value = Lanes::splat(column[rows - 1]);
                value.0[..rows - whole].copy_from_slice(&column[whole..]);
            }
            sum += Mask::from_fn(|lane| whole + lane < rows).select(term(values), 0.0);
        }
        sum.total()
    }))
}
