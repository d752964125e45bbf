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

use crate::average::average;
use crate::control::Controls;
use crate::engine::fuse;
use crate::point::Weighted;
use crate::run::Watch;
use crate::{Estimate, Lanes, Mask, Observation, Point, Result, Run, Stream, View, formula};

const WHAT: &str = "integrand";

/// An integrand over the unit cube. It also writes the point in the box, for an error to name.
type OnUnitCube<'a, O> = dyn Fn(&[Lanes], &mut [Lanes]) -> O + Sync + 'a;

/// An integrand as a survey sees it, which is compiled once for all.
struct Probe<'a> {
    sides: &'a [(f64, f64)],
    figures: usize,
    integrand: &'a OnUnitCube<'a, Vec<Lanes>>,
    watch: Option<Watch<'a>>,
}

impl Probe<'_> {
    fn is_finite(&self) -> bool {
        self.sides
            .iter()
            .all(|&(low, high)| (high - low).is_finite())
    }

    /// The size of each figure. It is 0 where that is not finite, since the run may never go there,
    /// and everywhere once the run is cancelled.
    fn sizes(&self, unit: &[Lanes]) -> Vec<Lanes> {
        if self.watch.as_ref().is_some_and(|watch| watch.poll(0)) {
            return vec![Lanes::default(); self.figures];
        }
        let mut sizes = (self.integrand)(unit, &mut unit.to_vec());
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
    run.validate()?;
    let (dimension, volume) = (region.sides().len(), region::finite_volume(region.sides())?);
    let run = run.in_units_of(volume).in_stages();
    let evenly: &OnUnitCube<Weighted<O>> = &|unit: &[Lanes], point: &mut [Lanes]| {
        fuse(formula!(|| {
            let stretch = region::place(region.sides(), unit, point);
            Weighted(integrand(B::Point::view(point)), stretch)
        }))
    };
    let figures = |unit: &[Lanes], point: &mut [Lanes]| {
        let observation = evenly(unit, point);
        (0..O::COUNT)
            .map(|index| observation.figure(index))
            .collect()
    };
    let probe = Probe {
        sides: region.sides(),
        figures: O::COUNT,
        integrand: &figures,
        watch: run.watch(),
    };
    let survey = Survey::of(&probe, method, &run);
    // The commonest case draws and evaluates in one loop, and keeps an event's exact interval.
    let means = if method == Method::Plain && probe.is_finite() && survey.focus.is_even() {
        let observe = formula!(|stream: &mut Stream, point: &mut [Lanes]| {
            for (coordinate, &(low, high)) in point.iter_mut().zip(region.sides()) {
                *coordinate = low + (high - low) * stream.uniform::<Lanes>();
            }
            integrand(B::Point::view(point))
        });
        average::<B::Point, O>(dimension, WHAT, observe, &run)
    } else if survey.focus.is_even() {
        mean_by::<B::Point, _>(method, dimension, evenly, &run)
    } else {
        let focused = |even: &[Lanes], point: &mut [Lanes]| {
            let (unit, weight) = survey.focus.draw(even);
            let Weighted(observation, stretch) = evenly(&unit, point);
            Weighted(observation, stretch * weight)
        };
        mean_by::<B::Point, _>(method, dimension, &focused, &run)
    };
    let integral = |(figure, mean)| survey.judged(figure, mean).scaled(volume);
    let integrals: Vec<_> = means?.into_iter().enumerate().map(integral).collect();
    if integrals.iter().any(|total| total.value.is_infinite()) {
        return Err(crate::Error::Overflow);
    }
    Ok(O::arrange(&integrals))
}

fn mean_by<P: Point, O: Observation>(
    method: Method,
    dimension: usize,
    integrand: &OnUnitCube<O>,
    run: &Run,
) -> Result<Vec<Estimate>> {
    let uniform = formula!(|stream: &mut Stream| {
        let mut unit = P::zeros::<Lanes>(dimension);
        for coordinate in unit.as_mut() {
            *coordinate = stream.uniform();
        }
        unit
    });
    let single = formula!(|stream: &mut Stream, point: &mut [Lanes]| {
        integrand(uniform(stream).as_ref(), point)
    });
    let pair = formula!(|stream: &mut Stream, point: &mut [Lanes]| {
        antithetic::observe(integrand, uniform(stream).as_mut(), point)
    });
    match method {
        Method::Plain => average::<P, _>(dimension, WHAT, single, run),
        Method::Antithetic => average::<P, _>(dimension, WHAT, pair, run),
        Method::Sobol | Method::Vegas => {
            let controls = Controls::fit(dimension, &single, run);
            let residual =
                |unit: &[Lanes], point: &mut [Lanes]| controls.applied_to(integrand(unit, point));
            match method {
                Method::Sobol => sobol::mean(dimension, &residual, controls.samples(), run),
                _ => vegas::mean::<P, _>(dimension, &residual, controls.samples(), run),
            }
        }
    }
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
