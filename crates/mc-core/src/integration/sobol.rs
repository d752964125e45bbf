//! Integration at Sobol' points: each lane is one scramble, and their scatter is the error.

use super::sequence::{Cursor, Scrambles};
use super::{OnUnitCube, WHAT};
use crate::average::observe_block;
use crate::engine::{Accumulator, Block, Moments, Outcome, require};
use crate::{Estimate, LANES, Lanes, Observation, Result, Run, Stream, Verdict, formula};

/// Doubling the points divides the error by at most this, in the long run.
const FASTEST_FALL: f64 = 2.0 * std::f64::consts::SQRT_2;
/// How many earlier doublings the error is held against.
const REMEMBERED_DOUBLINGS: usize = 3;
/// From this Pareto k up the variance may be infinite: a fit is lowest in runs that missed the most.
const DOUBTFUL_SHAPE: f64 = 0.4;
/// A tail matters if its 32 most extreme points alone give this share of the error.
const DECISIVE_ERROR: f64 = 0.7;

/// One figure's sum in each lane, for each doubling: of point 0, of 1, of 2 and 3, of 4 to 7, ….
type Doublings = Vec<Vec<f64>>;

struct Walk<'a> {
    cursor: Cursor<'a, LANES>,
    unit: Vec<Lanes>,
    /// By figure, then by doubling.
    sums: Vec<Vec<Lanes>>,
}

pub(super) fn mean<O: Observation>(
    dimension: usize,
    integrand: &OnUnitCube<O>,
    spent: u64,
    run: &Run,
) -> Result<Vec<Estimate>> {
    let (left, expected) = (run.cap() - spent, "at least 32 for this method");
    require(left >= 32, "the number of samples", left as f64, expected)?;
    let run = run.after(spent).with_cap(1 << left.ilog2());
    let scrambles = Scrambles::new(dimension, &mut run.common_stream())?;
    let simulate = |block: &mut Block| {
        let first_point = block.first / LANES as u64;
        let first = doubling_of(first_point);
        let last = doubling_of(first_point + (block.samples / LANES) as u64 - 1);
        let start = || Walk {
            cursor: scrambles.starting_at(first_point),
            unit: vec![Lanes::splat(0.0); dimension],
            sums: vec![vec![Lanes::splat(0.0); last + 1 - first]; O::COUNT],
        };
        let observe = formula!(|walk: &mut Walk, _: &mut Stream, point: &mut [Lanes]| {
            let doubling = doubling_of(walk.cursor.index) - first;
            walk.cursor.next_into(&mut walk.unit);
            let observation = integrand(&walk.unit, point);
            for (index, sums) in walk.sums[..O::COUNT].iter_mut().enumerate() {
                sums[doubling] += observation.figure(index);
            }
            observation
        });
        let (values, walk) =
            observe_block::<Vec<f64>, _, _>(block, dimension, WHAT, start, &observe)?;
        let doublings = walk.sums.iter().map(|sums| -> Doublings {
            let earlier = std::iter::repeat_n(Vec::new(), first);
            earlier
                .chain(sums.iter().map(|sum| sum.as_array().to_vec()))
                .collect()
        });
        Result::Ok(values.into_iter().zip(doublings).collect::<Vec<_>>())
    };
    let is_met = |(values, doublings): &(Moments, Doublings)| {
        // A pole that adaptation has narrowed takes many points to show.
        values.count().is_power_of_two()
            && values.count() >= spent / 4
            && estimate(values, doublings).is_ok_and(|mean| run.is_met_by(&mean))
    };
    let Outcome { tally, stop } = run.blocks(simulate, |figures| figures.iter().all(is_met))?;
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
            estimates.push(scrambles.finish().mean()?);
        }
    }
    // A jump near the edge of a cell can escape every scramble, which then agree and are all wrong.
    // It did not escape them at fewer points, so an error that falls too fast is not believed.
    let errors = estimates.iter().map(|estimate| estimate.std_error);
    let mut std_error = errors.fold(0.0, |earlier, error| error.max(earlier / FASTEST_FALL));
    let (value, plain) = (estimates[estimates.len() - 1].value, values.mean()?);
    // At a pole, a scramble's error is that of its nearest point, and 32 such errors are too skewed
    // to show their size. So the heavier the tail, the less gain over independent points is believed.
    let pareto_k = values.decisive_pareto_k(LANES, DECISIVE_ERROR * std_error);
    if pareto_k > 0.0 && plain.std_error > std_error && std_error > 0.0 {
        let doubt = (pareto_k / DOUBTFUL_SHAPE).min(1.0);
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
    if pareto_k > DOUBTFUL_SHAPE {
        estimate = estimate.doubted(Verdict::HeavyTail { pareto_k });
    }
    Ok(estimate.doubted(plain.verdict))
}
