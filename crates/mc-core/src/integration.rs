//! Integrals and volumes over a box.

use crate::error::require;
use crate::simulation::average;
use crate::{Estimate, Lanes, Mask, Observation, Point, Result, Run, Stream, View, formula};

/// A box, as `(low, high)` for each coordinate: one pair, an array of them or a vector of them.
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

/// The integral of `integrand` over a box.
///
/// ```
/// use mc_core::{Run, formula, integrate};
///
/// let area = integrate((0.0, std::f64::consts::PI), formula!(|x| x.sin()), &Run::samples(100_000))?;
/// assert!(area.agrees_with(2.0));
/// # Ok::<(), mc_core::Error>(())
/// ```
///
/// # Errors
/// An invalid budget, a side that is empty or infinite, or a value that is not finite.
pub fn integrate<B: Region, O: Observation>(
    region: B,
    integrand: impl Fn(View<B::Point>) -> O + Sync,
    run: &Run,
) -> Result<O::Estimates> {
    let sides = region.sides();
    for (axis, (low, high)) in sides.iter().enumerate() {
        let length = high - low;
        require(
            length > 0.0 && length.is_finite(),
            format_args!("the length of side {axis}"),
            length,
            "positive and finite",
        )?;
    }
    let size: f64 = sides.iter().map(|(low, high)| high - low).product();
    require(
        size.is_normal(),
        "the volume of the box",
        size,
        "within the range of f64",
    )?;
    let observe = formula!(|stream: &mut Stream, point: &mut [Lanes]| {
        for (coordinate, &(low, high)) in point.iter_mut().zip(region.sides()) {
            *coordinate = low + (high - low) * stream.uniform::<Lanes>();
        }
        integrand(B::Point::view(point))
    });
    let means = average::<B::Point, O>(sides.len(), "integrand", observe, &run.in_units_of(size))?;
    Ok(O::arrange(
        &means
            .iter()
            .map(|mean| mean.scaled(size))
            .collect::<Vec<_>>(),
    ))
}

/// The volume of the part of a box where `is_inside` holds, by hit or miss.
///
/// ```
/// use mc_core::{Run, formula, volume};
///
/// let disc = volume([(-1.0, 1.0); 2], formula!(|[x, y]| (x * x + y * y).le(1.0)), &Run::samples(100_000))?;
/// assert!(disc.agrees_with(std::f64::consts::PI));
/// # Ok::<(), mc_core::Error>(())
/// ```
///
/// # Errors
/// An invalid budget, or a side that is empty or infinite.
pub fn volume<B: Region>(
    region: B,
    is_inside: impl Fn(View<B::Point>) -> Mask + Sync,
    run: &Run,
) -> Result<Estimate> {
    integrate(region, is_inside, run)
}
