//! Integrals and volumes over a box.

mod antithetic;
mod ends;
mod focus;
mod grid;
mod region;
mod sequence;
mod sobol;
mod survey;
mod vegas;

pub use region::Region;
pub use sequence::sobol_points;
use survey::Survey;

use crate::average::{Layout, Observe, average, in_batches, record, weighted};
use crate::control::Controls;
use crate::engine::fuse;
use crate::run::Watch;
use crate::{Estimate, Lanes, Mask, Observation, Point, Result, Run, Stream, View, formula};

/// An integrand over the unit cube. It takes a point there, which it may overwrite, and writes the
/// point in the box, for an error to name, and then one observation.
type OnUnitCube<'a> = dyn Fn(&mut [Lanes], &mut [Lanes], &mut [Lanes]) + Sync + 'a;
type AtPoint<'a> = dyn Fn(&[Lanes], &mut [Lanes]) + Sync + 'a;

/// A user's formula and its box, in a form for which every method is compiled once.
struct Integrand<'a> {
    sides: &'a [(f64, f64)],
    layout: Layout,
    at_point: &'a AtPoint<'a>,
    /// For a finite box only.
    at_even_points: &'a Observe<'a>,
}

impl Integrand<'_> {
    /// Its values at a point of the unit cube, times a weight.
    #[inline(never)]
    fn at_unit(&self, unit: &[Lanes], weight: &Lanes, point: &mut [Lanes], values: &mut [Lanes]) {
        fuse(formula!(|| {
            let stretch = region::place(self.sides, unit, point) * *weight;
            (self.at_point)(point, values);
            for value in values {
                *value = weighted(*value, stretch);
            }
        }));
    }
}

/// An integrand as a survey sees it.
struct Probe<'a> {
    sides: &'a [(f64, f64)],
    figures: usize,
    integrand: &'a Integrand<'a>,
    watch: Option<Watch<'a>>,
}

impl Probe<'_> {
    fn is_finite(&self) -> bool {
        self.sides
            .iter()
            .all(|&(low, high)| (high - low).is_finite())
    }

    /// The size of all figures together.
    fn size(&self, unit: &[Lanes]) -> Lanes {
        self.sizes(unit).into_iter().sum()
    }

    /// The size of each figure. It is 0 where that is not finite, since the run may never go there,
    /// and everywhere once the run is cancelled.
    fn sizes(&self, unit: &[Lanes]) -> Vec<Lanes> {
        if self.watch.as_ref().is_some_and(|watch| watch.poll(0)) {
            return vec![Lanes::default(); self.figures];
        }
        let mut sizes = vec![Lanes::default(); self.integrand.layout.width()];
        (self.integrand).at_unit(unit, &Lanes::splat(1.0), &mut unit.to_vec(), &mut sizes);
        sizes.truncate(self.figures);
        for size in &mut sizes {
            *size = size.is_finite().select(size.abs(), 0.0);
        }
        sizes
    }
}

/// How [`integrate_by`] chooses its points. Every method is unbiased for a count of samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// Independent uniform points. The error falls as n^−½, whatever the integrand.
    #[default]
    Plain,
    /// Each sample is a point and its mirror image through the centre of the box, so it costs two
    /// values. It pays where the integrand rises or falls along every axis.
    Antithetic,
    /// 32 independent scrambles of Sobol' points, in up to 1000 dimensions. For a smooth integrand
    /// the error falls as fast as n^−³⁄₂. The budget is rounded down to a power of two, at least 32.
    Sobol,
    /// Lepage's VEGAS, for peaks. Up to a fifth of the budget fits a density to each axis; the
    /// estimate comes only from the rest, which is [`Sobol`](Self::Sobol) through those densities.
    Vegas,
}

/// The integral of `integrand` over a box, by [`Method::Plain`].
///
/// ```
/// use mc_core::{Run, formula, integrate};
///
/// let line = (f64::NEG_INFINITY, f64::INFINITY);
/// let area = integrate(line, formula!(|x| (-x * x).exp()), &Run::to_relative_error(1e-3))?;
/// assert!(area.agrees_with(std::f64::consts::PI.sqrt()));
/// # Ok::<(), mc_core::Error>(())
/// ```
///
/// On an infinite side, half the points lie within about 1 of its finite end, or of 0. Before the
/// run, a search looks for peaks that those points would miss, and sends half of them to any that it
/// finds. It takes a few thousand values of the integrand, which are not counted as samples.
///
/// # Errors
/// An invalid budget, a side that is empty, or a value that is not finite, with its point.
pub fn integrate<B: Region, O: Observation>(
    region: B,
    integrand: impl Fn(View<B::Point>) -> O + Sync,
    run: &Run,
) -> Result<O::Estimates> {
    integrate_by(Method::Plain, region, integrand, run)
}

/// The integral of `integrand` over a box, by the chosen method; see [`integrate`].
///
/// ```
/// use mc_core::{Method, Run, formula, integrate_by};
///
/// let (square, run) = ([(0.0, 1.0); 2], Run::to_absolute_error(1e-7));
/// let integral = integrate_by(Method::Sobol, square, formula!(|[x, y]| (-x * y).exp()), &run)?;
/// assert!(integral.agrees_with(0.796_599_599_297) && integral.samples < 1_000_000);
/// # Ok::<(), mc_core::Error>(())
/// ```
///
/// # Errors
/// As [`integrate`]; and for [`Method::Sobol`] and [`Method::Vegas`], under 32 samples or over
/// 1000 dimensions.
pub fn integrate_by<B: Region, O: Observation>(
    method: Method,
    region: B,
    integrand: impl Fn(View<B::Point>) -> O + Sync,
    run: &Run,
) -> Result<O::Estimates> {
    let at_point = |point: &[Lanes], values: &mut [Lanes]| {
        fuse(formula!(|| record(
            integrand(B::Point::view(point)),
            values
        )));
    };
    let at_even_points = in_batches(formula!(|stream: &mut Stream, point: &mut [Lanes]| {
        let point = &mut point[..region.sides().len()];
        for (coordinate, &(low, high)) in point.iter_mut().zip(region.sides()) {
            *coordinate = low + (high - low) * stream.uniform::<Lanes>();
        }
        integrand(B::Point::view(point))
    }));
    let integrand = Integrand {
        sides: region.sides(),
        layout: Layout::of::<O>("integrand", region.sides().len()),
        at_point: &at_point,
        at_even_points: &at_even_points,
    };
    Ok(O::arrange(&integrals(method, &integrand, run)?))
}

fn integrals(method: Method, integrand: &Integrand, run: &Run) -> Result<Vec<Estimate>> {
    run.validate()?;
    let volume = region::finite_volume(integrand.sides)?;
    let run = run.in_units_of(volume).in_stages();
    let probe = Probe {
        sides: integrand.sides,
        figures: integrand.layout.figures,
        integrand,
        watch: run.watch(),
    };
    let survey = Survey::of(&probe, method, &run);
    let on_unit_cube = |unit: &mut [Lanes], point: &mut [Lanes], values: &mut [Lanes]| {
        if survey.focus.is_even() {
            return integrand.at_unit(unit, &Lanes::splat(1.0), point, values);
        }
        let (unit, weight) = survey.focus.draw(unit);
        integrand.at_unit(&unit, &weight, point, values);
    };
    // The commonest case draws and evaluates in one loop, and keeps an event's exact interval.
    let means = if method == Method::Plain && probe.is_finite() && survey.focus.is_even() {
        average(integrand.layout, integrand.at_even_points, &run)
    } else {
        let layout = Layout {
            are_events: false,
            ..integrand.layout
        };
        mean_by(method, layout, &on_unit_cube, &run)
    };
    let means = survey.judged(probe, method, means?, &run);
    let integrals: Vec<_> = means.iter().map(|mean| mean.scaled(volume)).collect();
    if integrals.iter().any(|total| total.value.is_infinite()) {
        return Err(crate::Error::Overflow);
    }
    Ok(integrals)
}

fn mean_by(
    method: Method,
    layout: Layout,
    integrand: &OnUnitCube,
    run: &Run,
) -> Result<Vec<Estimate>> {
    let single = |stream: &mut Stream, point: &mut [Lanes], values: &mut [Lanes]| {
        let mut unit = point.to_vec();
        for values in values.chunks_exact_mut(layout.width()) {
            draw_unit(stream, &mut unit);
            integrand(&mut unit, point, values);
        }
    };
    let mean = match method {
        Method::Plain => return average(layout, &single, run),
        Method::Antithetic => return antithetic::mean(layout, integrand, run),
        Method::Sobol => sobol::mean,
        Method::Vegas => vegas::mean,
    };
    let controls = Controls::fit(layout, &single, run);
    let residual = |unit: &mut [Lanes], point: &mut [Lanes], values: &mut [Lanes]| {
        integrand(unit, point, values);
        controls.subtract_from(values);
    };
    mean(layout, &residual, controls.samples(), run)
}

#[inline(never)]
fn draw_unit(stream: &mut Stream, unit: &mut [Lanes]) {
    fuse(formula!(|| {
        for coordinate in unit {
            *coordinate = stream.uniform();
        }
    }));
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
/// An invalid budget, or a side that is empty.
pub fn volume<B: Region>(
    region: B,
    is_inside: impl Fn(View<B::Point>) -> Mask + Sync,
    run: &Run,
) -> Result<Estimate> {
    integrate(region, is_inside, run)
}
