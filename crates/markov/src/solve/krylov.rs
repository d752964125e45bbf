//! BiCGSTAB for `(I − M) x = b`, preconditioned by a symmetric Gauss-Seidel sweep.

use crate::graph::Graph;
use crate::number::dot;

/// The solve gives up after this many steps without a new least residual.
const PATIENCE: usize = 150;

/// `M`, which is non-negative with a zero diagonal, split into its two triangles.
pub(super) struct Triangles {
    lower: Graph<f64>,
    upper: Graph<f64>,
}

impl Triangles {
    /// The matrix with the pattern of `graph` and the entries `entry(from, to, weight)`.
    pub(super) fn new(graph: &Graph<f64>, entry: impl Fn(usize, usize, f64) -> f64) -> Self {
        let (mut lower, mut upper) = (Graph::new(), Graph::new());
        for from in 0..graph.len() {
            let row = (graph.row(from)).map(|(to, &weight)| (to, entry(from, to, weight)));
            let below = graph
                .successors(from)
                .partition_point(|&to| (to as usize) < from);
            lower.push_row(row.clone().take(below));
            upper.push_row(row.skip(below));
        }
        Self { lower, upper }
    }

    /// `x ← (I − L)⁻¹ x`.
    fn sweep_down(&self, x: &mut [f64]) {
        for state in 0..x.len() {
            x[state] += self.lower.row(state).map(|(to, m)| m * x[to]).sum::<f64>();
        }
    }

    /// `x ← (I − U)⁻¹ x`.
    fn sweep_up(&self, x: &mut [f64]) {
        for state in (0..x.len()).rev() {
            x[state] += self.upper.row(state).map(|(to, m)| m * x[to]).sum::<f64>();
        }
    }

    /// `image ← (I − L)⁻¹ (I − M) (I − U)⁻¹ x`, for the price of one product (Eisenstat's trick).
    fn apply(&self, x: &[f64], image: &mut [f64], scratch: &mut [f64]) {
        scratch.copy_from_slice(x);
        self.sweep_up(scratch);
        for ((image, x), swept) in image.iter_mut().zip(x).zip(&*scratch) {
            *image = x - swept;
        }
        self.sweep_down(image);
        add_scaled(image, 1.0, scratch);
    }

    /// The best solution found while reducing the residual by `reduction`. Each step is taken from
    /// `steps`, the caller's allowance.
    pub(super) fn solve(
        &self,
        mut residual: Vec<f64>,
        reduction: f64,
        steps: &mut usize,
    ) -> Vec<f64> {
        self.sweep_down(&mut residual);
        let zeros = || vec![0.0; residual.len()];
        let (mut x, mut best, mut direction) = (zeros(), zeros(), residual.clone());
        let (mut image, mut residual_image, mut scratch) = (zeros(), zeros(), zeros());
        // A shadow with no structure of its own makes a breakdown unlikely.
        let golden = (5f64.sqrt() - 1.0) / 2.0;
        let shadow: Vec<f64> = (0..x.len())
            .map(|i| (i as f64 * golden).fract() + 0.1)
            .collect();
        let mut rho: f64 = dot(&shadow, &residual);
        let mut least: f64 = dot(&residual, &residual);
        let goal = least * reduction * reduction;
        let mut idle = 0;

        while least > goal && idle < PATIENCE && *steps > 0 {
            *steps -= 1;
            self.apply(&direction, &mut image, &mut scratch);
            let alpha = rho / dot::<f64, f64>(&shadow, &image);
            add_scaled(&mut x, alpha, &direction);
            add_scaled(&mut residual, -alpha, &image);

            self.apply(&residual, &mut residual_image, &mut scratch);
            let length: f64 = dot(&residual_image, &residual_image);
            let omega = dot::<f64, f64>(&residual_image, &residual) / length.max(f64::MIN_POSITIVE);
            add_scaled(&mut x, omega, &residual);
            add_scaled(&mut residual, -omega, &residual_image);

            let size: f64 = dot(&residual, &residual);
            if !size.is_finite() {
                break;
            }
            idle += 1;
            if size < least {
                (least, idle) = (size, 0);
                best.copy_from_slice(&x);
            }
            let next_rho: f64 = dot(&shadow, &residual);
            let beta = next_rho / rho * alpha / omega;
            rho = next_rho;
            for ((direction, residual), image) in direction.iter_mut().zip(&residual).zip(&image) {
                *direction = residual + beta * (*direction - omega * image);
            }
        }
        self.sweep_up(&mut best);
        best
    }
}

fn add_scaled(sums: &mut [f64], factor: f64, terms: &[f64]) {
    crate::number::add_multiple(sums, &factor, terms);
}
