//! Small dense matrices of any [`Number`]. Over traced numbers, their loops are unrolled.

use std::ops::{Index, IndexMut};

use mc_core::engine::require_length;
use mc_core::{Number, Truth};

use crate::{Expr, Result};

/// The sum of the products of two vectors' entries, as far as the shorter goes.
pub fn dot<N: Number>(left: &[N], right: &[N]) -> N {
    (left.iter().zip(right)).fold(N::from(0.0), |sum, (&a, &b)| sum + a * b)
}

/// A matrix, indexed by `(row, column)`.
///
/// ```
/// use ergodic_autodiff::Matrix;
///
/// let covariance = Matrix::from_fn(2, 2, |row, column| if row == column { 4.0 } else { 2.0 });
/// let factor = covariance.cholesky()?;
/// assert_eq!(factor.solve_lower(&[2.0, 1.0])?, [1.0, 0.0]);
/// # Ok::<(), ergodic_autodiff::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix<N = Expr> {
    rows: usize,
    columns: usize,
    /// Row by row.
    entries: Vec<N>,
}

impl<N: Number> Matrix<N> {
    /// The matrix with this entry at each row and column.
    pub fn from_fn(rows: usize, columns: usize, mut entry: impl FnMut(usize, usize) -> N) -> Self {
        let entries = (0..rows * columns)
            .map(|k| entry(k / columns, k % columns))
            .collect();
        Self {
            rows,
            columns,
            entries,
        }
    }

    /// The numbers of rows and of columns.
    pub fn shape(&self) -> (usize, usize) {
        (self.rows, self.columns)
    }

    /// One row.
    pub fn row(&self, row: usize) -> &[N] {
        &self.entries[row * self.columns..][..self.columns]
    }

    /// Its transpose.
    #[must_use]
    pub fn transposed(&self) -> Self {
        Self::from_fn(self.columns, self.rows, |row, column| self[(column, row)])
    }

    /// It times a vector.
    ///
    /// # Errors
    /// Unless the vector has an entry for each column.
    pub fn times_vector(&self, vector: &[N]) -> Result<Vec<N>> {
        require_length("the vector", vector.len(), self.columns)?;
        Ok((0..self.rows)
            .map(|row| dot(self.row(row), vector))
            .collect())
    }

    /// It times another matrix.
    ///
    /// # Errors
    /// Unless that has a row for each of its columns.
    pub fn times(&self, right: &Self) -> Result<Self> {
        require_length("a column of the right factor", right.rows, self.columns)?;
        let columns = right.transposed();
        let entry = |row, column| dot(self.row(row), columns.row(column));
        Ok(Self::from_fn(self.rows, right.columns, entry))
    }

    /// The lower triangular L for which it is L Lᵀ, from its own lower triangle. Where it is not
    /// positive definite, the last entry of L is NaN.
    ///
    /// # Errors
    /// Unless it is square.
    pub fn cholesky(&self) -> Result<Self> {
        require_length("a row of a square matrix", self.columns, self.rows)?;
        let mut factor = Self::from_fn(self.rows, self.rows, |_, _| N::from(0.0));
        for (row, column) in
            (0..self.rows).flat_map(|row| (0..=row).map(move |column| (row, column)))
        {
            let rest = self[(row, column)] - dot(&factor.row(row)[..column], factor.row(column));
            factor[(row, column)] = match row == column {
                true => rest.gt(0.0).select(rest.sqrt(), f64::NAN),
                false => rest / factor[(column, column)],
            };
        }
        Ok(factor)
    }

    /// The x for which L x is `right`, where L is its lower triangle.
    ///
    /// # Errors
    /// Unless it is square, with a row for each entry of `right`.
    pub fn solve_lower(&self, right: &[N]) -> Result<Vec<N>> {
        self.require_system(right)?;
        let mut solution = Vec::with_capacity(right.len());
        for (row, &wanted) in right.iter().enumerate() {
            solution.push((wanted - dot(self.row(row), &solution)) / self[(row, row)]);
        }
        Ok(solution)
    }

    /// The x for which U x is `right`, where U is its upper triangle.
    ///
    /// # Errors
    /// As [`solve_lower`](Self::solve_lower).
    pub fn solve_upper(&self, right: &[N]) -> Result<Vec<N>> {
        self.require_system(right)?;
        let mut solution = right.to_vec();
        for row in (0..right.len()).rev() {
            let known = dot(&self.row(row)[row + 1..], &solution[row + 1..]);
            solution[row] = (right[row] - known) / self[(row, row)];
        }
        Ok(solution)
    }

    fn require_system(&self, right: &[N]) -> Result<()> {
        require_length("a row of a square matrix", self.columns, self.rows)?;
        Ok(require_length(
            "the right-hand side",
            right.len(),
            self.rows,
        )?)
    }
}

impl<N> Index<(usize, usize)> for Matrix<N> {
    type Output = N;

    fn index(&self, (row, column): (usize, usize)) -> &N {
        &self.entries[row * self.columns..][..self.columns][column]
    }
}

impl<N> IndexMut<(usize, usize)> for Matrix<N> {
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut N {
        &mut self.entries[row * self.columns..][..self.columns][column]
    }
}
