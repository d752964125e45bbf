//! Judging an error bar by the most extreme samples.
//!
//! Each lane of each block gives its largest sample, which costs one comparison. The largest of
//! those maxima are nearly the largest of all samples, and have the same shape of tail.

use super::spread::Spread;
use super::{ENOUGH_HITS, Verdict};
use crate::run::flat_fields;
use crate::{LANES, Lanes};

/// The most samples in a fit, which then has a standard error near (1 + k)/16.
const MOST_FITTED: usize = 256;
const FEWEST_FITTED: usize = 15;
/// From this shape up, the variance is infinite.
const HEAVY_SHAPE: f64 = 0.5;
/// If no one sample makes up this much of the variance, the tail does not matter.
const HARMLESS_SHARE: f64 = 1.0 / 200.0;
/// The same for one stretch of a chain, which holds a whole excursion.
const HARMLESS_STRETCH: f64 = 1.0 / 20.0;
/// A few samples that stand out from equal ones must not make up more of the variance than this.
const DECISIVE_SHARE: f64 = 0.6;

/// The largest maxima of many groups of samples, in no order.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Tail {
    maxima: Vec<f64>,
    groups: usize,
}

flat_fields!(Tail { maxima, groups });

impl Tail {
    /// From each lane's maximum, which is minus infinity if the lane had no sample.
    pub fn of_lanes(maxima: Lanes) -> Self {
        let mut maxima = maxima.as_array().to_vec();
        maxima.retain(|maximum| maximum.is_finite());
        let groups = maxima.len();
        Self { maxima, groups }
    }

    pub fn merge(&mut self, later: Self) {
        self.groups += later.groups;
        self.maxima.extend(later.maxima);
        if self.maxima.len() > 3 * MOST_FITTED {
            split_largest(&mut self.maxima, MOST_FITTED);
            self.maxima.truncate(MOST_FITTED + 1);
        }
    }

    pub fn rescale(&mut self, change: impl Fn(f64) -> f64) {
        self.maxima.iter_mut().for_each(|x| *x = change(*x));
    }

    pub fn pareto_k(&self) -> Option<f64> {
        let (threshold, above) = self.peaks(self.wanted());
        pareto_shape(threshold, above)
    }

    /// The root of the summed squares by which the `count` largest maxima exceed the next.
    pub fn scatter_of_largest(&self, count: usize) -> f64 {
        let (threshold, mut maxima) = self.peaks(count);
        // Their order depends on how the blocks were merged, and must not reach the rounding.
        maxima.sort_unstable_by(f64::total_cmp);
        let squares = maxima.iter().map(|x| (x - threshold) * (x - threshold));
        squares.sum::<f64>().sqrt()
    }

    fn wanted(&self) -> usize {
        MOST_FITTED.min(self.groups / 2)
    }

    /// A high threshold, and the maxima above it: `count` of them, unless some tie with it.
    fn peaks(&self, count: usize) -> (f64, Vec<f64>) {
        let mut above = self.maxima.clone();
        let threshold = split_largest(&mut above, count);
        above.retain(|&maximum| maximum > threshold);
        (threshold, above)
    }
}

/// Moves the `count` largest values to the front, and returns the one that follows them.
fn split_largest(values: &mut [f64], count: usize) -> f64 {
    match count < values.len() {
        true => {
            *values
                .select_nth_unstable_by(count, |a, b| b.total_cmp(a))
                .1
        }
        false => f64::INFINITY,
    }
}

/// What the upper and the negated lower tail say about the error bar of the mean of `all`.
pub(super) fn verdict(tails: &[Tail; 2], all: Spread) -> Verdict {
    let (mut hits, mut share_of_hits, mut pareto_k) = (0, 0.0, f64::NEG_INFINITY);
    for (tail, mean) in tails.iter().zip([all.mean, -all.mean]) {
        let share = |&x: &f64| (x - mean).max(0.0).powi(2) / all.squares;
        if !tail.maxima.iter().any(|x| share(x) > HARMLESS_SHARE) {
            continue;
        }
        let (threshold, above) = tail.peaks(tail.wanted());
        if above.len() < tail.wanted().min(ENOUGH_HITS as usize) {
            hits += above.len() as u64;
            share_of_hits += above.iter().map(share).sum::<f64>();
        }
        pareto_k = pareto_shape(threshold, above).map_or(pareto_k, |k| k.max(pareto_k));
    }
    if share_of_hits > DECISIVE_SHARE && hits < ENOUGH_HITS {
        Verdict::TooFewHits { hits }
    } else if pareto_k > HEAVY_SHAPE {
        Verdict::HeavyTail { pareto_k }
    } else {
        Verdict::Trusted
    }
}

/// Whether the mean of dependent draws has too heavy a tail for its error bar, given the sum of
/// squared deviations from that mean in each of many short stretches of the chains.
pub fn tail_verdict(squares: &[f64]) -> Verdict {
    let total: f64 = squares.iter().sum();
    if !squares
        .iter()
        .any(|&stretch| stretch > HARMLESS_STRETCH * total)
    {
        return Verdict::Trusted;
    }
    // The root of a sum of squares has the tail of the largest deviation in it.
    let maxima = squares.iter().map(|stretch| stretch.sqrt()).collect();
    match (Tail {
        maxima,
        groups: squares.len(),
    })
    .pareto_k()
    {
        Some(pareto_k) if pareto_k > HEAVY_SHAPE => Verdict::HeavyTail { pareto_k },
        _ => Verdict::Trusted,
    }
}

/// Zhang and Stephens's estimate of the shape k of a generalised Pareto law: the likelihood is
/// profiled over θ = k/scale, one candidate a lane, and θ is their likelihood-weighted mean.
fn pareto_shape(threshold: f64, mut above: Vec<f64>) -> Option<f64> {
    if above.len() < FEWEST_FITTED {
        return None;
    }
    above.sort_unstable_by(f64::total_cmp);
    let (count, reach) = (above.len() as f64, above[above.len() - 1] - threshold);
    let excesses: Vec<f64> = above.iter().map(|x| (x - threshold) / reach).collect();
    let quartile = excesses[(excesses.len() - 2) / 4].max(1e-300);
    let shape_at = |theta: Lanes| {
        let terms = excesses.iter().map(|&x| (theta * x + 1.0).ln());
        terms.sum::<Lanes>() / count
    };
    let spacing = Lanes::from_fn(|lane| LANES as f64 / (lane as f64 + 0.5)).sqrt() - 1.0;
    let theta = spacing / (3.0 * quartile) - 1.0;
    let shape = shape_at(theta);
    let profile = count * ((theta / shape).ln() - shape);
    let profile = profile.is_finite().select(profile, f64::NEG_INFINITY);
    let best = profile.as_array().iter().copied().fold(f64::MIN, f64::max);
    let weights = (profile - best).exp();
    let theta = (weights * theta).total() / weights.total();
    let shape = crate::sum_over([&excesses], |[x]| (theta * x).ln_1p()) / count;
    shape.is_finite().then_some(shape)
}
