//! Boxes, and how the unit cube is laid over one.

use crate::require::{require, require_range};
use crate::{Lanes, Point, Result};

/// A box, as `(low, high)` for each coordinate: one pair, an array of them or a vector of them.
///
/// Either end may be infinite.
pub trait Region: Sync {
    /// The shape of a point in it.
    type Point: Point;

    /// The range of each coordinate.
    fn sides(&self) -> &[(f64, f64)];
}

impl Region for (f64, f64) {
    type Point = f64;

    fn sides(&self) -> &[(f64, f64)] {
        std::slice::from_ref(self)
    }
}

impl<const D: usize> Region for [(f64, f64); D] {
    type Point = [f64; D];

    fn sides(&self) -> &[(f64, f64)] {
        self
    }
}

impl Region for Vec<(f64, f64)> {
    type Point = Vec<f64>;

    fn sides(&self) -> &[(f64, f64)] {
        self
    }
}

/// The product of the lengths of the finite sides.
pub(super) fn finite_volume(sides: &[(f64, f64)]) -> Result<f64> {
    let mut volume = 1.0;
    for (axis, &(low, high)) in sides.iter().enumerate() {
        require_range(format_args!("side {axis}"), (low, high))?;
        if low.is_finite() && high.is_finite() {
            volume *= high - low;
        }
    }
    let expected = "within the range of f64";
    require(volume.is_normal(), "the box's volume", volume, expected)?;
    Ok(volume)
}

/// Maps points of the open unit cube into the box, and returns how much infinite sides stretch it.
#[inline(always)]
pub(super) fn place(sides: &[(f64, f64)], unit: &[Lanes], point: &mut [Lanes]) -> Lanes {
    let mut stretch = Lanes::splat(1.0);
    for ((&(low, high), &u), x) in sides.iter().zip(unit).zip(point) {
        *x = match (low.is_finite(), high.is_finite()) {
            (true, true) => low + (high - low) * u,
            (false, false) => {
                let reach = 1.0 / (u * (1.0 - u));
                stretch *= reach * (0.5 * reach - 1.0);
                (u - 0.5) * reach
            }
            (from_low, _) => {
                let reach = 1.0 / (1.0 - u);
                stretch *= reach * reach;
                if from_low {
                    low + u * reach
                } else {
                    high - u * reach
                }
            }
        }
        // An adaptive grid crowds towards a pole, where rounding could reach the end itself.
        .max(low.next_up())
        .min(high.next_down());
    }
    stretch
}
