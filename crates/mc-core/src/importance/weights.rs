//! Averaging with weights of any size.

use std::f64::consts::LN_2;

use super::Reweighted;
use crate::average::observe_block;
use crate::engine::{Block, Moments, Outcome};
use crate::point::Weighted;
use crate::trust::{self, Check, Tails};
use crate::{
    Error, Estimate, JointDensity, Lanes, Observation, Point, Result, Run, Stream, View, formula,
};

/// How far a block's largest log weight may be from that of its unit before it is done again.
const WIDEST_GAP: f64 = 100.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Averaging {
    Plain,
    SelfNormalised,
}

/// A row's weight w; then wf for each figure f; then w²f, from which come the covariances.
struct Terms<'a, O> {
    observation: O,
    weight: Lanes,
    centres: &'a [f64],
}

impl<O: Observation> Observation for Terms<'_, O> {
    const COUNT: usize = 1 + 2 * O::COUNT;
    const IS_EVENT: bool = false;
    type Estimates = ();

    #[inline(always)]
    fn figure(&self, index: usize) -> Lanes {
        let Some(index) = index.checked_sub(1) else {
            return self.weight;
        };
        let (figure, weight) = match index.checked_sub(O::COUNT) {
            None => (index, self.weight),
            Some(figure) => (figure, self.weight.square()),
        };
        Weighted(
            self.observation.figure(figure) - self.centres[figure],
            weight,
        )
        .figure(0)
    }

    fn arrange(_: &[Estimate]) {}
}

pub(super) fn reweigh<Q: JointDensity, O: Observation>(
    averaging: Averaging,
    proposal: &Q,
    ln_target: impl Fn(&[Lanes]) -> Lanes + Sync,
    function: impl Fn(View<Q::Point>) -> O + Sync,
    run: &Run,
) -> Result<Reweighted<O::Estimates>> {
    let (dimension, ln_constant) = (proposal.dimension(), proposal.joint_ln_constant());
    let draw = formula!(|stream: &mut Stream, point: &mut [Lanes]| {
        proposal.draw_into(stream, point);
        let ln_weight = ln_target(point) - proposal.joint_ln_kernel(point) - ln_constant;
        (function(Q::Point::view(point)), ln_weight)
    });
    // One row shows how large the weights and the figures are.
    let mut point = Q::Point::zeros::<Lanes>(dimension);
    let (glimpse, ln_weights) = draw(&mut run.common_stream(), point.as_mut());
    let centres: Vec<f64> = match averaging {
        Averaging::SelfNormalised if !O::IS_EVENT => (0..O::COUNT)
            .map(|index| centre(glimpse.figure(index)))
            .collect(),
        _ => vec![0.0; O::COUNT],
    };
    let usual_unit = unit_of(ln_weights).unwrap_or(0.0);
    let simulate = |block: &mut Block| {
        let attempt = |block: &mut Block, unit: f64| {
            let observe = formula!(|largest: &mut Lanes,
                                    stream: &mut Stream,
                                    point: &mut [Lanes]| {
                let (observation, ln_weight) = draw(stream, point);
                *largest = largest.max(ln_weight);
                let bounded = (ln_weight - unit * LN_2).min(2.0 * WIDEST_GAP);
                let is_infinite = ln_weight.equals(f64::INFINITY);
                Terms {
                    observation,
                    weight: is_infinite.select(ln_weight, bounded).exp(),
                    centres: &centres,
                }
            });
            let start = || Lanes::splat(f64::NEG_INFINITY);
            observe_block::<Q::Point, _, _>(block, dimension, "weighted function", start, &observe)
        };
        let mut unit = usual_unit;
        let (mut terms, largest) = attempt(block, unit)?;
        if let Some(own) = unit_of(largest).filter(|own| (own - unit).abs() * LN_2 > WIDEST_GAP) {
            unit = own;
            block.rewind();
            terms = attempt(block, unit)?.0;
        }
        Ok(with_weights_times_two_to(terms, unit))
    };
    let judge =
        |terms: &Vec<_>| run.standing(figures(averaging, terms, &centres).unwrap_or_default());
    let Outcome { tally, stop } = run.blocks::<_, Error, _>(simulate, judge)?;
    let mut estimates = figures(averaging, &tally, &centres)?;
    estimates.iter_mut().for_each(|e| e.stop = stop);
    let (unit, weight) = mean_weight(&tally[0])?;
    let ln_weight = libm::log(weight.value) + unit * LN_2;
    let ln_constant = resting_on(
        &weight,
        ln_weight,
        weight.relative_error(),
        tally[0].tails(),
    );
    Ok(Reweighted {
        estimates: O::arrange(&estimates),
        ln_constant: ln_constant.with_stop(stop),
        effective_samples: weight.effective_samples,
        pareto_k: tally[0].pareto_k(),
    })
}

/// The power of two nearest the largest weight, if that is finite and not 0.
fn unit_of(ln_weights: Lanes) -> Option<f64> {
    let finite = ln_weights.as_array().iter().filter(|x| x.is_finite());
    Some((finite.copied().reduce(f64::max)? / LN_2).round()).filter(|unit| unit.is_finite())
}

/// What to take from values that are far from 0 for their scatter, so that no digits cancel later.
fn centre(values: Lanes) -> f64 {
    let is_near = (values - values[0]).abs().lt(1e-3 * values[0].abs());
    if is_near.all() { values[0] } else { 0.0 }
}

fn with_weights_times_two_to(terms: Vec<Moments>, power: f64) -> Vec<Moments> {
    let figures = terms.len() / 2;
    let degree = |index| if index <= figures { 1.0 } else { 2.0 };
    let scaled = |(index, term): (usize, Moments)| term.times_two_to(degree(index) * power);
    terms.into_iter().enumerate().map(scaled).collect()
}

/// The mean weight, in units of a power of two near it, with the weights' effective number.
fn mean_weight(weights: &Moments) -> Result<(f64, Estimate)> {
    let (unit, samples) = (weights.log2_mean().round(), weights.count());
    if !unit.is_finite() {
        return Err(Error::NoWeight { samples });
    }
    let mut mean = weights.clone().times_two_to(-unit).bare_mean()?;
    let relative_variance = (samples - 1) as f64 * mean.relative_error().powi(2);
    mean.effective_samples = (samples as f64 / (1.0 + relative_variance)).max(1.0);
    Ok((unit, mean))
}

fn figures(averaging: Averaging, terms: &[Moments], centres: &[f64]) -> Result<Vec<Estimate>> {
    let count = centres.len();
    if averaging == Averaging::Plain {
        return terms[1..=count].iter().map(Moments::mean).collect();
    }
    let (unit, weight) = mean_weight(&terms[0])?;
    let terms = with_weights_times_two_to(terms.to_vec(), -unit);
    let tails = terms[0].tails();
    let ratio = |index: usize| {
        let (weighted, twice_weighted) = (
            terms[1 + index].bare_mean()?,
            terms[1 + count + index].bare_mean()?,
        );
        let value = weighted.value / weight.value;
        // The delta method: the error is that of the mean of w (f − value).
        let parts = [weighted.std_error, value * weight.std_error];
        let size = parts[0].hypot(parts[1]);
        let covariance =
            (twice_weighted.value - weighted.value * weight.value) / (weight.samples - 1) as f64;
        let left = 1.0 - 2.0 * (value / size) * (covariance / size);
        let std_error = match left > 1e-12 {
            true => size * left.sqrt() / weight.value,
            false => 0.0,
        };
        let tails = tails.either(terms[1 + index].tails());
        Ok(resting_on(
            &weight,
            centres[index] + value,
            std_error,
            tails,
        ))
    };
    (0..count).map(ratio).collect()
}

/// An estimate that rests on weights with this mean, and is worth no more samples than they are.
fn resting_on(weight: &Estimate, value: f64, std_error: f64, tails: Tails) -> Estimate {
    let check = Check::all([trust::hits(weight.effective_samples), tails.check()]);
    let mut estimate =
        Estimate::from_std_error(value, std_error, weight.samples - 1, weight.samples);
    estimate.effective_samples = weight.effective_samples;
    if !check.has_passed() {
        // One weight that outweighs the rest would also pass for no variation.
        estimate.verdict = check.verdict();
    }
    estimate.with_tails(tails.and(check))
}
