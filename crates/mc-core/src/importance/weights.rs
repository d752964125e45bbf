//! Averaging with weights of any size.

use std::f64::consts::LN_2;

use super::Reweighted;
use crate::average::{Layout, Observe, observe_block, weighted};
use crate::engine::{Block, Moments, Outcome, fuse};
use crate::trust::{self, Check, Tails};
use crate::{Error, Estimate, Lanes, Result, Run, formula};

/// How far a block's largest log weight may be from that of its unit before it is done again.
const WIDEST_GAP: f64 = 100.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Averaging {
    Plain,
    SelfNormalised,
}

/// Weighs the figures that `draw` writes, one row at a call, each followed by its log weight.
pub(super) fn reweigh(
    averaging: Averaging,
    layout: Layout,
    draw: &Observe,
    run: &Run,
) -> Result<Reweighted<Vec<Estimate>>> {
    // One row shows how large the weights and the figures are.
    let count = layout.figures;
    let mut point = vec![Lanes::default(); layout.dimension];
    let mut glimpse = vec![Lanes::default(); count + 1];
    draw(&mut run.common_stream(), &mut point, &mut glimpse);
    let centres: Vec<f64> = match averaging {
        Averaging::SelfNormalised if !layout.are_events => {
            glimpse[..count].iter().copied().map(centre).collect()
        }
        _ => vec![0.0; count],
    };
    // The terms are a row's weight w; then wf for each figure f; then w²f, for the covariances.
    let layout = Layout {
        figures: 1 + 2 * count,
        controls: 0,
        ..layout
    };
    let usual_unit = unit_of(glimpse[count]).unwrap_or(0.0);
    let simulate = |block: &mut Block| {
        let attempt = |block: &mut Block, unit: f64| {
            let observe =
                |largest: &mut Lanes, stream: &mut _, point: &mut _, terms: &mut [Lanes]| {
                    fuse(formula!(|| {
                        for terms in terms.chunks_exact_mut(layout.width()) {
                            draw(stream, point, terms);
                            let ln_weight = terms[count];
                            *largest = largest.max(ln_weight);
                            let bounded = (ln_weight - unit * LN_2).min(2.0 * WIDEST_GAP);
                            let is_infinite = ln_weight.equals(f64::INFINITY);
                            let weight = is_infinite.select(ln_weight, bounded).exp();
                            for (index, &centre) in centres.iter().enumerate().rev() {
                                let figure = terms[index] - centre;
                                terms[1 + index] = weighted(figure, weight);
                                terms[1 + count + index] = weighted(figure, weight.square());
                            }
                            terms[0] = weight;
                        }
                    }));
                };
            let start = || Lanes::splat(f64::NEG_INFINITY);
            observe_block(block, layout, start, &observe)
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
        estimates,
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
        let size = libm::hypot(parts[0], parts[1]);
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
