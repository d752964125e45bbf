//! Antithetic pairs of points.

use super::OnUnitCube;
use crate::point::figures_like;
use crate::{Lanes, Mask, Observation};

/// The mean of the integrand at a point and at its mirror image.
pub(super) struct Pair<O>(O, O);

impl<O: Observation> Observation for Pair<O> {
    figures_like!(O);

    const IS_EVENT: bool = false;
    const CONTROLS: usize = O::CONTROLS;

    #[inline(always)]
    fn figure(&self, index: usize) -> Lanes {
        0.5 * self.0.figure(index) + 0.5 * self.1.figure(index)
    }
}

#[inline(always)]
pub(super) fn observe<O: Observation>(
    integrand: &OnUnitCube<O>,
    unit: &mut [Lanes],
    point: &mut [Lanes],
) -> Pair<O> {
    let first = integrand(unit, point);
    let mut is_finite = Mask::from_fn(|_| true);
    for index in 0..O::COUNT + O::CONTROLS {
        is_finite = is_finite & first.figure(index).is_finite();
    }
    // A lane at fault stays where it is, so that the error names that point.
    for coordinate in unit.iter_mut() {
        *coordinate = is_finite.select(1.0 - *coordinate, *coordinate);
    }
    Pair(first, integrand(unit, point))
}
