//! Finding which of many parts a uniform draw falls in, by Chen and Asau's guide table.

use crate::Real;

/// With so many cells a part, a search seldom takes a second step.
const CELLS_A_PART: usize = 16;
const MOST_CELLS: usize = 1 << 20;

/// The unit interval, cut into consecutive parts.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Guide {
    /// Where each part starts, and then 1.
    edges: Vec<f64>,
    /// The first part that reaches into each of many equal cells.
    first_parts: Vec<u32>,
}

impl Guide {
    /// Parts in proportion to `masses`, whose total must be positive and finite.
    pub(super) fn new(masses: impl IntoIterator<Item = f64>) -> Self {
        let (mut edges, mut total) = (vec![0.0], 0.0);
        for mass in masses {
            total += mass;
            edges.push(total);
        }
        edges.iter_mut().for_each(|edge| *edge /= total);
        let cells = (CELLS_A_PART * edges.len())
            .next_power_of_two()
            .min(MOST_CELLS);
        let mut part = 0;
        let first_part = |cell: usize| {
            while edges[part + 1] <= cell as f64 / cells as f64 {
                part += 1;
            }
            part as u32
        };
        let first_parts = (0..cells).map(first_part).collect();
        Self { edges, first_parts }
    }

    /// Where a part starts, and its length.
    pub(super) fn span(&self, part: usize) -> (f64, f64) {
        (self.edges[part], self.edges[part + 1] - self.edges[part])
    }

    /// The part that holds `u`, which is at least 0 and below 1. It is never an empty one.
    #[inline(always)]
    pub(super) fn find(&self, u: f64) -> usize {
        let mut part = self.first_part(self.cell(u));
        while self.edges[part + 1] <= u {
            std::hint::cold_path();
            part += 1;
        }
        part
    }

    /// A number whose low bits are the index of the cell that holds `u`.
    #[inline(always)]
    pub(super) fn cell<R: Real>(&self, u: R) -> R {
        /// Adding this rounds a small number to an integer, which then stands in the low bits.
        const ROUNDER: f64 = (3u64 << 51) as f64;
        u * self.first_parts.len() as f64 - 0.5 + ROUNDER
    }

    /// The first part in a [`cell`](Self::cell), which is nearly always the one that is sought.
    #[inline(always)]
    pub(super) fn first_part(&self, cell: f64) -> usize {
        self.first_parts[cell.to_bits() as usize & (self.first_parts.len() - 1)] as usize
    }
}
