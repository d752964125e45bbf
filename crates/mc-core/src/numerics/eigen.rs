//! The eigenvalues and eigenvectors of a small symmetric matrix.

use ndarray::Array2;

const MOST_SWEEPS: usize = 40;

/// The eigenvalues of a symmetric matrix, in no order, and its eigenvectors as rows.
///
/// Jacobi's rotations keep the small eigenvalues of a badly scaled covariance accurate.
///
/// # Complexity
/// About 30 n³ operations.
pub fn symmetric_eigen(mut matrix: Array2<f64>) -> (Vec<f64>, Array2<f64>) {
    let size = matrix.nrows();
    let mut vectors = Array2::eye(size);
    for _ in 0..MOST_SWEEPS {
        let mut has_rotated = false;
        for (p, q) in (0..size).flat_map(|q| (0..q).map(move |p| (p, q))) {
            let (first, second, between) = (matrix[(p, p)], matrix[(q, q)], matrix[(p, q)]);
            if between * between > 1e-28 * (first * second).abs() {
                let ratio = (second - first) / (2.0 * between);
                let tangent = ratio.signum() / (ratio.abs() + (1.0 + ratio * ratio).sqrt());
                let cosine = (1.0 + tangent * tangent).sqrt().recip();
                for rows in [&mut matrix, &mut vectors] {
                    rotate(rows, [p, q], cosine, cosine * tangent);
                }
                for other in 0..size {
                    (matrix[(other, p)], matrix[(other, q)]) =
                        (matrix[(p, other)], matrix[(q, other)]);
                }
                (matrix[(p, p)], matrix[(q, q)]) =
                    (first - tangent * between, second + tangent * between);
                (matrix[(p, q)], matrix[(q, p)], has_rotated) = (0.0, 0.0, true);
            }
        }
        if !has_rotated {
            break;
        }
    }
    (matrix.diag().to_vec(), vectors)
}

fn rotate(matrix: &mut Array2<f64>, [p, q]: [usize; 2], cosine: f64, sine: f64) {
    for column in 0..matrix.ncols() {
        let (a, b) = (matrix[(p, column)], matrix[(q, column)]);
        (matrix[(p, column)], matrix[(q, column)]) = (cosine * a - sine * b, sine * a + cosine * b);
    }
}

#[test]
fn the_vectors_rebuild_the_matrix() {
    let hilbert = Array2::from_shape_fn((7, 7), |(i, j)| 1.0 / (i + j + 1) as f64);
    let (values, vectors) = symmetric_eigen(hilbert.clone());
    for ((i, j), entry) in hilbert.indexed_iter() {
        let rebuilt: f64 = (0..7)
            .map(|k| values[k] * vectors[(k, i)] * vectors[(k, j)])
            .sum();
        assert!((rebuilt - entry).abs() < 1e-14);
    }
    // The determinant is one over 2067909047925770649600000.
    assert!((values.iter().product::<f64>() * 2.067_909_047_925_770_6e24 - 1.0).abs() < 1e-7);
}
