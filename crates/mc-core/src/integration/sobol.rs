//! Integration at Sobol' points: each lane is one scramble, and their scatter is the error.

use super::OnUnitCube;
use super::sequence::{Cursor, Scrambles};
use crate::average::{Layout, observe_block};
use crate::engine::{Accumulator, Block, Moments, Outcome, Standing, fuse, require};
use crate::trust::thresholds::{DECISIVE_ERROR, FASTEST_FALL, POLE_SHAPE};
use crate::{Estimate, LANES, Lanes, Result, Run, Stream, Verdict, formula};

/// How many earlier doublings the error is held against.
const REMEMBERED_DOUBLINGS: usize = 3;

/// One figure's sum in each lane, for each doubling: of point 0, of 1, of 2 and 3, of 4 to 7, ….
type Doublings = Vec<Vec<f64>>;

struct Walk<'a> {
    cursor: Cursor<'a, LANES>,
    unit: Vec<Lanes>,
    /// By figure, then by doubling.
    sums: Vec<Vec<Lanes>>,
}

pub(super) fn mean(
    layout: Layout,
    integrand: &OnUnitCube,
    spent: u64,
    run: &Run,
) -> Result<Vec<Estimate>> {
    let (left, expected) = (run.cap() - spent, "at least 32 for this method");
    require(left >= 32, "the number of samples", left as f64, expected)?;
    let run = run.after(spent).with_cap(1 << left.ilog2());
    let scrambles = Scrambles::new(layout.dimension, &mut run.common_stream())?;
    let simulate = |block: &mut Block| {
        let first_point = block.first / LANES as u64;
        let first = doubling_of(first_point);
        let last = doubling_of(first_point + (block.samples / LANES) as u64 - 1);
        let start = || Walk {
            cursor: scrambles.starting_at(first_point),
            unit: vec![Lanes::splat(0.0); layout.dimension],
            sums: vec![vec![Lanes::splat(0.0); last + 1 - first]; layout.figures],
        };
        let observe =
            |walk: &mut Walk, _: &mut Stream, point: &mut [Lanes], values: &mut [Lanes]| {
                fuse(formula!(|| {
                    for values in values.chunks_exact_mut(layout.width()) {
                        let doubling = doubling_of(walk.cursor.index) - first;
                        walk.cursor.next_into(&mut walk.unit);
                        integrand(&mut walk.unit, point, values);
                        for (sums, &value) in walk.sums.iter_mut().zip(&*values) {
                            sums[doubling] += value;
                        }
                    }
                }));
            };
        let (values, walk) = observe_block(block, layout, start, &observe)?;
        let doublings = walk.sums.iter().map(|sums| -> Doublings {
            let earlier = std::iter::repeat_n(Vec::new(), first);
            earlier
                .chain(sums.iter().map(|sum| sum.as_array().to_vec()))
                .collect()
        });
        Result::<_>::Ok(values.into_iter().zip(doublings).collect::<Vec<_>>())
    };
    let judge = |figures: &Vec<(Moments, Doublings)>| {
        let count = figures.first().map_or(0, |(values, _)| values.count());
        // A pole that adaptation has narrowed takes many points to show.
        if !count.is_power_of_two() || count < spent / 4 {
            return Standing::Short;
        }
        run.standing(
            figures
                .iter()
                .flat_map(|(values, sums)| estimate(values, sums)),
        )
    };
    let Outcome { tally, stop } = run.blocks(simulate, judge)?;
    let finished = |(values, doublings): &(Moments, Doublings)| {
        let mut mean = estimate(values, doublings)?.with_stop(stop);
        mean.samples += spent;
        Result::Ok(mean)
    };
    tally.iter().map(finished).collect()
}

/// About how many points the run will take, for an integrand of which `plain` is the plain mean.
pub(super) fn foreseen_samples(plain: &Estimate, run: &Run) -> f64 {
    // They usually draw level with independent ones at a few thousand, and then gain as n^−¾.
    let usual = 16.0 * libm::cbrt(run.samples_to_target(plain)).powi(2);
    usual.min(run.cap() as f64)
}

#[inline(always)]
fn doubling_of(point: u64) -> usize {
    (u64::BITS - point.leading_zeros()) as usize
}

/// The mean over all complete doublings. `values` has every value, for the check of its tails.
fn estimate(values: &Moments, doublings: &Doublings) -> Result<Estimate> {
    let complete = doubling_of(values.count() / LANES as u64);
    let (mut sum, mut estimates) = (Lanes::splat(0.0), Vec::new());
    for (doubling, sums) in doublings[..complete].iter().enumerate() {
        // One machine's share of the run lacks the earlier doublings.
        sum += Lanes::from_fn(|lane| sums.get(lane).copied().unwrap_or(0.0));
        if doubling + REMEMBERED_DOUBLINGS + 1 >= complete {
            let mut scrambles = Accumulator::default();
            scrambles.push(sum / (1u64 << doubling) as f64, LANES);
            estimates.push(scrambles.finish().bare_mean()?);
        }
    }
    // A jump near the edge of a cell can escape every scramble, which then agree and are all wrong.
    // It did not escape them at fewer points, so an error that falls too fast is not believed.
    let errors = estimates.iter().map(|estimate| estimate.std_error);
    let mut std_error = errors.fold(0.0, |earlier, error| error.max(earlier / FASTEST_FALL));
    let (value, tails) = (estimates[estimates.len() - 1].value, values.tails());
    let plain = values.bare_mean()?;
    // At a pole, a scramble's error is that of its nearest point, and 32 such errors are too skewed
    // to show their size. So the heavier the tail, the less gain over independent points is believed.
    let pareto_k = values.decisive_pareto_k(LANES, DECISIVE_ERROR * std_error);
    let doubt = (pareto_k / POLE_SHAPE).clamp(0.0, 1.0);
    if plain.std_error > std_error && std_error > 0.0 {
        std_error *= libm::pow(plain.std_error / std_error, doubt);
    }
    let samples = (LANES as u64) << (complete - 1);
    let mut estimate = Estimate::from_std_error(value, std_error, LANES as u64 - 1, samples);
    if std_error > 0.0 {
        estimate.effective_samples = plain.samples as f64 * (plain.std_error / std_error).powi(2);
    }
    // Scrambles of a step that differ only by rounding have not seen it either.
    if std_error <= 8.0 * f64::EPSILON * value.abs() {
        estimate = estimate.doubted(Verdict::NoVariation);
    }
    Ok(estimate
        .doubted(plain.verdict)
        .with_tails(tails.felt_by(doubt)))
}
