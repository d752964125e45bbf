//! VEGAS: importance sampling from a product of densities, each fitted to one axis.

use super::grid::{BINS, Grid};
use super::{OnUnitCube, sobol};
use crate::average::{Layout, observe_block, weighted};
use crate::engine::{Block, Moments, Outcome, fuse};
use crate::{Estimate, LANES, Lanes, Result, Run, Stop, Stream, formula};

/// The size of the first stage of adaptation. Each is half as large again as the one before.
const FIRST_STAGE: u64 = 512;
/// Adaptation takes at most this share of the samples foreseen, and at most so many.
const ADAPTING_SHARE: f64 = 0.2;
const MOST_ADAPTING: u64 = 1 << 23;
/// The share of samples that still go wherever the integrand has seemed negligible. It bounds the
/// weight of whatever adaptation has missed there.
const DEFENSIVE_SHARE: f64 = 0.2;

pub(super) fn mean(
    layout: Layout,
    integrand: &OnUnitCube,
    mut spent: u64,
    run: &Run,
) -> Result<Vec<Estimate>> {
    let dimension = layout.dimension;
    super::sequence::require_dimension(dimension)?;
    let mut grids = vec![Grid::even(); dimension];
    // Figures count equally in adaptation, each divided by its root mean square.
    let mut sizes = vec![1.0; layout.figures];
    let (mut stage, mut foreseen) = (FIRST_STAGE, run.cap() as f64);
    while spent + stage <= MOST_ADAPTING.min((ADAPTING_SHARE * foreseen) as u64) {
        let simulate = |block: &mut Block| measure(block, layout, &grids, integrand, &sizes);
        let Outcome { tally, stop } = run.pilot(spent, stage).blocks(simulate, |_| false)?;
        let (values, (profiles, fourth_powers)) = tally;
        let means = values
            .iter()
            .map(Moments::bare_mean)
            .collect::<Result<Vec<_>>>()?;
        if stop == Stop::Cancelled {
            let cancelled = |figure: &Moments| {
                let mut mean = figure.mean()?.with_stop(stop);
                mean.samples += spent;
                Ok(mean)
            };
            return values.iter().map(cancelled).collect();
        }
        if means.iter().any(|mean| mean.std_error > 0.0) {
            for (grid, seen) in grids.iter_mut().zip(profiles.as_chunks().0.chunks(BINS)) {
                grid.adapt(seen, fourth_powers, DEFENSIVE_SHARE / dimension as f64);
            }
        }
        for (size, mean) in sizes.iter_mut().zip(&means) {
            let scatter = mean.std_error * (stage as f64).sqrt();
            *size = libm::hypot(mean.value, scatter).max(f64::MIN_POSITIVE);
        }
        spent += stage;
        stage = (stage + stage / 2).next_multiple_of(LANES as u64);
        let needs = means.iter().map(|mean| sobol::foreseen_samples(mean, run));
        foreseen = needs.fold(0.0, f64::max);
    }
    let through_grids = |unit: &mut [Lanes], point: &mut [Lanes], values: &mut [Lanes]| {
        fuse(formula!(|| {
            let mut weight = Lanes::splat(1.0);
            for (grid, unit) in grids.iter().zip(&mut *unit) {
                *unit = grid.draw(*unit, &mut weight, &mut [0; LANES]);
            }
            integrand(unit, point, values);
            for value in &mut values[..layout.figures] {
                *value = weighted(*value, weight);
            }
        }));
    };
    sobol::mean(layout, &through_grids, spent, run)
}

/// For each bin of each axis, the sum of squared values and their number; and the sum of all
/// fourth powers.
type Profiles = (Vec<f64>, f64);

struct Measuring {
    unit: Vec<Lanes>,
    bins: Vec<[u8; LANES]>,
    seen: Vec<[[f64; 2]; BINS]>,
    fourth_powers: Lanes,
}

/// One block of a stage of adaptation.
fn measure(
    block: &mut Block,
    layout: Layout,
    grids: &[Grid],
    integrand: &OnUnitCube,
    sizes: &[f64],
) -> Result<(Vec<Moments>, Profiles)> {
    let dimension = grids.len();
    let start = || Measuring {
        unit: vec![Lanes::splat(0.0); dimension],
        bins: vec![[0; LANES]; dimension],
        seen: vec![[[0.0; 2]; BINS]; dimension],
        fourth_powers: Lanes::splat(0.0),
    };
    let observe = |state: &mut Measuring, stream: &mut Stream, point: &mut _, values: &mut [_]| {
        fuse(formula!(|| {
            for values in values.chunks_exact_mut(layout.width()) {
                let (mut weight, mut square) = (Lanes::splat(1.0), Lanes::splat(0.0));
                for ((grid, unit), bins) in grids.iter().zip(&mut state.unit).zip(&mut state.bins) {
                    *unit = grid.draw(stream.uniform(), &mut weight, bins);
                }
                integrand(&mut state.unit, point, values);
                for (value, size) in values.iter_mut().zip(sizes) {
                    *value = weighted(*value, weight);
                    square += (*value * size.recip()).square();
                }
                state.fourth_powers += square.square();
                let square = std::hint::black_box(square);
                for (seen, bins) in state.seen.iter_mut().zip(&state.bins) {
                    for (&bin, square) in bins.iter().zip(square.as_array()) {
                        let [squares, count] = &mut seen[usize::from(bin)];
                        (*squares, *count) = (*squares + square, *count + 1.0);
                    }
                }
            }
        }));
    };
    let (values, state) = observe_block(block, layout, start, &observe)?;
    let seen = state.seen.into_flattened().into_flattened();
    Ok((values, (seen, state.fourth_powers.total())))
}
