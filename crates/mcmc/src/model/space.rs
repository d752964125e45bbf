//! A model's log density on the free scale, where no parameter has bounds.

use std::collections::HashSet;

use diag::Draws;
use diag::ndarray::Array3;
use mc_core::engine::{fuse, require, require_length};
use mc_core::{LANES, Lanes, Real, Stream, Truth, formula};

use super::Parameters;
use crate::error::LOG_DENSITY;
use crate::scale::Scale;
use crate::{Error, Result};

const MOST_PARAMETERS: usize = 1000;
/// How many rows of random points are tried for each row of starts.
const START_TRIES: i32 = 200;
/// A chain beyond this size, or this close to a bound, is running away.
const RUNAWAY: f64 = 1e75;
/// Within this fraction of a bound, only a few dozen numbers are left.
const NEAR_BOUND: f64 = 16.0 * f64::EPSILON;
/// Draws that span less than this fraction of their size show the gaps between numbers.
const NARROWEST: f64 = 1000.0 * f64::EPSILON;

/// The names and ranges of a model's numbers.
#[derive(Clone, Debug)]
pub(super) struct Axes {
    pub names: Vec<String>,
    pub ranges: Vec<(f64, f64)>,
    scales: Vec<Scale>,
}

/// A model's parameters and log density.
pub(super) struct Space<P, F> {
    parameters: P,
    ln_density: F,
    pub axes: Axes,
}

impl<P: Parameters, F> Space<P, F> {
    pub fn new(parameters: P, ln_density: F) -> Result<Self> {
        let dimension = parameters.dimension();
        require(
            (1..=MOST_PARAMETERS).contains(&dimension),
            "the number of parameters",
            dimension as f64,
            "from 1 to 1000",
        )?;
        let mut numbers = Vec::new();
        parameters.list(&mut numbers);
        let scales = numbers
            .iter()
            .map(|(name, range)| Scale::new(name, *range))
            .collect::<Result<_>>()?;
        let (names, ranges): (Vec<_>, _) = numbers.into_iter().unzip();
        if names.iter().collect::<HashSet<_>>().len() < dimension {
            // The draws know how to say which name is repeated.
            Draws::from_vec([1, 1, dimension], vec![0.0; dimension])?.with_names(&names)?;
        }
        Ok(Self {
            parameters,
            ln_density,
            axes: Axes {
                names,
                ranges,
                scales,
            },
        })
    }

    /// The log density of a free point, Jacobian included. `bounded` is scratch space.
    #[inline(always)]
    pub fn ln_density<R: Real>(&self, free: &[R], bounded: &mut [R]) -> Result<R>
    where
        F: Fn(P::View<'_, R>) -> R,
    {
        let mut ln_jacobian = R::from(0.0);
        for (((x, &y), &scale), &(low, high)) in bounded
            .iter_mut()
            .zip(free)
            .zip(&self.axes.scales)
            .zip(&self.axes.ranges)
        {
            if scale == Scale::Linear {
                *x = y;
                continue;
            }
            // Far out, a point rounds onto its bound, or its square overflows.
            let (value, term) = scale.bounded(y);
            let is_out = value.le(low) | value.ge(high) | y.abs().gt(2.0 * RUNAWAY.ln());
            *x = is_out.select(scale.centre(), value);
            ln_jacobian += is_out.select(f64::NEG_INFINITY, term);
        }
        let ln_density = (self.ln_density)(self.parameters.take(&mut &*bounded));
        let ln_density = ln_jacobian
            .is_finite()
            .select(ln_density + ln_jacobian, f64::NEG_INFINITY);
        match (!ln_density.lt(f64::INFINITY)).first() {
            Some(lane) => Err(Error::not_finite(
                LOG_DENSITY,
                ln_density.lane(lane),
                &self.axes.named(bounded, lane),
            )),
            None => Ok(ln_density),
        }
    }

    /// Free points with a finite density, uniform on ±2 if the density allows, and otherwise from
    /// boxes that are ever smaller and larger.
    pub fn find_starts<R: Real>(&self, count: usize, stream: &mut Stream) -> Result<Vec<Vec<f64>>>
    where
        F: Fn(P::View<'_, R>) -> R,
    {
        let (mut starts, mut bounded) = (Vec::new(), vec![R::from(0.0); self.axes.names.len()]);
        let mut failures = 0;
        while starts.len() < count && failures < START_TRIES * (LANES / R::WIDTH) as i32 {
            let round = failures * R::WIDTH as i32 / LANES as i32 / 4;
            let radius = 2.0 * 2f64.powi(if round % 2 == 0 { round } else { -round });
            let free: Vec<R> = bounded
                .iter()
                .map(|_| (stream.uniform::<R>() * 2.0 - 1.0) * radius)
                .collect();
            let is_finite = self.ln_density(&free, &mut bounded)?.is_finite();
            let found = (0..R::WIDTH).filter(|&lane| is_finite.lane(lane));
            starts.extend(found.map(|lane| free.iter().map(|y| y.lane(lane)).collect::<Vec<_>>()));
            failures += i32::from(!is_finite.any());
        }
        if starts.is_empty() {
            Err(Error::NoStart)
        } else {
            Ok(starts)
        }
    }
}

impl Axes {
    /// One lane's point, which prints with its names.
    #[cold]
    pub fn named<R: Real>(&self, bounded: &[R], lane: usize) -> impl std::fmt::Debug {
        let pairs = self
            .names
            .iter()
            .zip(bounded)
            .map(|(name, x)| format!("{name} = {:?}", x.lane(lane)));
        let text = pairs.collect::<Vec<_>>().join(", ");
        std::fmt::from_fn(move |f| f.write_str(&text))
    }

    /// A start that the user gave, on the free scale.
    pub fn freed(&self, start: &[f64]) -> Result<Vec<f64>> {
        require_length("a start", start.len(), self.names.len())?;
        let free: Vec<f64> = start
            .iter()
            .zip(&self.scales)
            .map(|(&x, scale)| scale.free(x).0)
            .collect();
        match free.iter().all(|y| y.is_finite()) {
            true => Ok(free),
            false => Err(Error::outside("target", &self.named(start, 0))),
        }
    }

    /// Refuses free draws, one series for each chain and number, of which more than one in a
    /// thousand has run away, or is too near a bound for the mass beyond it to be represented.
    pub fn check_reach(&self, series: &[Vec<f64>]) -> Result<()> {
        for (axis, (&scale, &(low, high))) in self.scales.iter().zip(&self.ranges).enumerate() {
            let draws = series[axis..].iter().step_by(self.scales.len());
            let allowed = draws.len() * series[0].len() / 1000;
            let centre = scale.free(scale.centre()).0;
            for (bound, inwards) in [(low, 1.0), (high, -1.0)] {
                let edge = match bound.is_finite() {
                    true => bound + inwards * (bound.abs() * NEAR_BOUND).max(RUNAWAY.recip()),
                    false => -inwards * RUNAWAY,
                };
                let edge = scale.free(edge).0;
                let is_beyond = |&&y: &&f64| if edge < centre { y < edge } else { y > edge };
                if draws.clone().flatten().filter(is_beyond).count() > allowed {
                    let name = self.names[axis].clone();
                    return Err(if bound.is_finite() {
                        Error::AtBound { name, bound }
                    } else {
                        Error::Improper { name }
                    });
                }
            }
        }
        Ok(())
    }

    /// Refuses free draws that take too few distinct values, as between bounds that are far off.
    pub fn check_resolution(&self, series: &[Vec<f64>]) -> Result<()> {
        for (axis, &scale) in self.scales.iter().enumerate() {
            let first = series[axis][0];
            // The exponential rounds a small number as if it were 1.
            let size = first.abs() + f64::from(scale != Scale::Linear);
            let mut draws = series[axis..].iter().step_by(self.scales.len()).flatten();
            if draws.all(|y| (y - first).abs() < NARROWEST * size) {
                let name = self.names[axis].clone();
                return Err(Error::TooNarrow { name });
            }
        }
        Ok(())
    }

    /// Free draws, one series for each chain and number, as named draws on the original scale.
    pub fn draws(&self, series: &[Vec<f64>]) -> Result<Draws> {
        let (dimension, length) = (self.names.len(), series[0].len());
        let mut values = series.concat();
        for (series, &scale) in values
            .chunks_exact_mut(length)
            .zip(self.scales.iter().cycle())
        {
            if scale == Scale::Linear {
                continue;
            }
            fuse(formula!(|| {
                for chunk in series.chunks_mut(LANES) {
                    let mut free = [0.0; LANES];
                    free[..chunk.len()].copy_from_slice(chunk);
                    chunk.copy_from_slice(
                        &scale.bounded(Lanes::from(free)).0.as_array()[..chunk.len()],
                    );
                }
            }));
        }
        let values = Array3::from_shape_vec((series.len() / dimension, dimension, length), values);
        Ok(Draws::new(
            values
                .expect("the series are equally long")
                .permuted_axes([0, 2, 1]),
        )?
        .with_names(&self.names)?)
    }
}
