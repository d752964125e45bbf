//! Exact draws of ladder heights, plain or tilted, for any claim law.

use mc_core::law::Discrete;
use mc_core::{Law, Real, Stream, formula};

use crate::{Amount, Result};

/// A cell is split while the area between its two bounds is more than this share of the whole.
const SLACK: f64 = 1e-5;
/// The splitting needs about 1000 cells, unless rounding defeats it.
const MOST_CELLS: usize = 100_000;

/// The law whose density is proportional to exp(`tilt` y) P(claim > y).
///
/// One factor rises and the other falls, so their values at the ends of a cell bound the density
/// across it. That gives an envelope for rejection, and a floor that settles about 99% of tries.
pub(super) struct Ladder<'a> {
    amounts: &'a Amount,
    tilt: f64,
    cells: Vec<Cell>,
    choice: Discrete,
}

struct Cell {
    start: f64,
    width: f64,
    ln_ceiling: f64,
    /// As a fraction of the ceiling.
    floor: f64,
}

impl<'a> Ladder<'a> {
    /// `mass` is the integral of exp(`tilt` y) P(claim > y).
    pub(super) fn new(amounts: &'a Amount, tilt: f64, mass: f64) -> Result<Self> {
        let point = |y: f64| (y, amounts.ln_survival(y));
        let edges = amounts.edges(tilt);
        let mut pending: Vec<_> = edges
            .windows(2)
            .map(|e| (point(e[0]), point(e[1])))
            .collect();
        let (mut cells, mut weights) = (Vec::new(), Vec::new());
        while let Some((left, right)) = pending.pop() {
            let (width, ln_ceiling) = (right.0 - left.0, left.1 + tilt * right.0);
            let weight = libm::exp(ln_ceiling + libm::log(width / mass));
            let floor = libm::exp(right.1 - left.1 - tilt * width);
            if weight * (1.0 - floor) > SLACK {
                let count = (cells.len() + pending.len()) as f64;
                let what = "the number of cells in the tilted law";
                mc_core::engine::require_within(what, count, MOST_CELLS as f64)?;
                let middle = point(left.0.midpoint(right.0));
                pending.extend([(left, middle), (middle, right)]);
            } else if weight > 0.0 {
                weights.push(weight);
                cells.push(Cell {
                    start: left.0,
                    width,
                    ln_ceiling,
                    floor,
                });
            }
        }
        Ok(Self {
            amounts,
            tilt,
            cells,
            choice: Discrete::from_weights(&weights)?,
        })
    }

    /// A point across the cell, if a try at this height falls under the density.
    #[inline(always)]
    fn try_point(&self, cell: f64, across: f64, height: f64) -> Option<f64> {
        let cell = &self.cells[cell as usize];
        let y = cell.start + across * cell.width;
        let ln_share = || self.amounts.ln_survival(y) + self.tilt * y - cell.ln_ceiling;
        (height <= cell.floor || libm::log(height) <= ln_share()).then_some(y)
    }

    #[cold]
    fn redraw(&self, stream: &mut Stream) -> f64 {
        self.draw(stream)
    }
}

impl Law for Ladder<'_> {
    #[inline(always)]
    fn draw<R: Real>(&self, stream: &mut Stream) -> R {
        let (cell, across, height): (R, R, R) =
            (self.choice.draw(stream), stream.uniform(), stream.uniform());
        R::from_fn(formula!(|lane| {
            match self.try_point(cell.lane(lane), across.lane(lane), height.lane(lane)) {
                Some(y) => y,
                None => self.redraw(stream),
            }
        }))
    }
}
