//! The Cholesky factor.

/// The lower-triangular L whose product with its transpose is a given matrix.
#[derive(Clone, Debug, PartialEq)]
pub struct Cholesky(Vec<Vec<f64>>);

impl Cholesky {
    /// Factors the matrix with this `entry(row, column)`, of which it reads the lower triangle.
    /// There is no factor unless the matrix is positive definite.
    pub fn new(size: usize, entry: impl Fn(usize, usize) -> f64) -> Option<Self> {
        let mut rows: Vec<Vec<f64>> = Vec::with_capacity(size);
        for index in 0..size {
            let mut row = Vec::from_iter((0..=index).map(|column| entry(index, column)));
            substitute(&rows, &mut row);
            let square = less_products(row[index], &row[..index], &row);
            row[index] = (square > 0.0).then(|| square.sqrt())?;
            rows.push(row);
        }
        Some(Self(rows))
    }

    /// The rows of L, each up to its diagonal.
    pub fn rows(&self) -> &[Vec<f64>] {
        &self.0
    }

    /// The vector that the matrix takes to `image`. Panics if that is too short.
    pub fn solve(&self, mut image: Vec<f64>) -> Vec<f64> {
        substitute(&self.0, &mut image);
        for (index, row) in self.0.iter().enumerate().rev() {
            let later = (index + 1..self.0.len()).map(|k| self.0[k][index] * image[k]);
            image[index] = (image[index] - later.sum::<f64>()) / row[index];
        }
        image
    }
}

/// Divides the start of `values` by the lower-triangular matrix with these `rows`.
fn substitute(rows: &[Vec<f64>], values: &mut [f64]) {
    for (index, row) in rows.iter().enumerate() {
        values[index] = less_products(values[index], &row[..index], values) / row[index];
    }
}

fn less_products(start: f64, left: &[f64], right: &[f64]) -> f64 {
    (left.iter().zip(right)).fold(start, |rest, (a, b)| rest - a * b)
}
