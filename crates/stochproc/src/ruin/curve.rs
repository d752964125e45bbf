//! The whole curve ψ(u), with bounds.

use mc_core::engine::{require, require_within};

use super::Insurer;
use super::lattice::Lattice;
use crate::error::require_scale;
use crate::{Bounded, Result, RuinMethod};

/// A lattice of this size takes about a second and 600 MB.
const MOST_CELLS: f64 = 8e6;

/// How close the bounds of a [`RuinCurve`] must be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Accuracy {
    /// At most this far apart, at every surplus.
    Absolute(f64),
    /// At most this fraction of the probability apart, at every surplus.
    Relative(f64),
    /// As close as rounding amounts to multiples of this makes them.
    Mesh(f64),
}

/// The chance of ever being ruined, with bounds, for every surplus up to a largest.
#[derive(Clone, Debug, PartialEq)]
pub struct RuinCurve {
    largest: f64,
    /// Each finer than the last, and reaching only as far as that was too coarse. There are none
    /// if ruin is certain.
    lattices: Vec<Lattice>,
}

impl Insurer {
    /// The chance of ever being ruined, for every starting surplus up to `largest`.
    ///
    /// The bounds allow for the lattice, for wrap-around in the FFT and for rounding.
    ///
    /// ```
    /// use stochproc::{Accuracy, Insurer, Premium, law::LogNormal};
    ///
    /// let insurer = Insurer::new(1.0, LogNormal::new(-1.62, 1.8)?, Premium::Loading(0.1))?;
    /// let curve = insurer.ruin_curve(1000.0, Accuracy::Absolute(1e-3))?;
    /// assert!(curve.at(100.0)?.covers(0.343_954));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// A surplus or an accuracy that is not positive, or an accuracy that needs over 8e6 cells.
    ///
    /// # Complexity
    /// O(n log n) for n cells, where n is inversely proportional to the tolerance.
    pub fn ruin_curve(&self, largest: f64, accuracy: Accuracy) -> Result<RuinCurve> {
        require_scale("the largest surplus", largest)?;
        let (mut mesh, absolute, relative) = match accuracy {
            Accuracy::Absolute(width) => (largest / Lattice::FIRST_CELLS as f64, width, 0.0),
            Accuracy::Relative(width) => (largest / Lattice::FIRST_CELLS as f64, 0.0, width),
            Accuracy::Mesh(mesh) => (mesh, f64::INFINITY, 0.0),
        };
        let (Accuracy::Absolute(given) | Accuracy::Relative(given) | Accuracy::Mesh(given)) =
            accuracy;
        require_scale("the accuracy", given)?;
        let (mut lattices, mut reach) = (Vec::new(), largest);
        while self.loading() > 0.0 {
            let cells = (reach / mesh).ceil();
            require_within("the number of cells for that accuracy", cells, MOST_CELLS)?;
            let lattice = Lattice::new(self, mesh, (cells as usize).max(Lattice::FIRST_CELLS));
            let excess = |cell: usize| {
                let (upper, lower) = (lattice.upper[cell], lattice.lower[cell + 1]);
                // Nothing is known, or needed, about the digits of a probability that underflows.
                (upper - lower) / (absolute + relative * lower + 1e-290)
            };
            let too_wide = (0..cells as usize).rfind(|&cell| excess(cell) > 1.0);
            if let Some(last) = too_wide {
                let worst = (last / 4..=last).map(excess).fold(1.0, f64::max);
                reach = (last + 1) as f64 * mesh;
                mesh /= (1.1 * worst).clamp(1.5, 16.0);
                require(
                    mesh > 1e-100,
                    "the accuracy",
                    given,
                    "coarser than rounding",
                )?;
            }
            lattices.push(lattice);
            if too_wide.is_none() {
                break;
            }
        }
        Ok(RuinCurve { largest, lattices })
    }
}

impl RuinCurve {
    /// The chance of ruin from this starting surplus.
    ///
    /// # Errors
    /// A surplus that is negative, or past the curve's largest.
    pub fn at(&self, surplus: f64) -> Result<Bounded> {
        let is_covered = (0.0..=self.largest).contains(&surplus);
        require(
            is_covered,
            "the surplus",
            surplus,
            "within the curve's range",
        )?;
        let Some((whole, finer)) = self.lattices.split_first() else {
            return Ok(Bounded::exact(1.0, RuinMethod::NoNetProfit));
        };
        let covering = finer.iter().filter(|lattice| surplus <= lattice.reach());
        let narrower = |a: Bounded, b: Bounded| match a.upper - a.lower < b.upper - b.lower {
            true => a,
            false => b,
        };
        Ok(covering
            .map(|lattice| lattice.at(surplus))
            .fold(whole.at(surplus), narrower))
    }
}
