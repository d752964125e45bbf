//! Early draws that are far from the rest, and too few for R-hat to notice.
//!
//! R-hat works on ranks, to which a draw 500 deviations out is just the largest. The mean and the
//! deviation are not so forgiving. The second halves of the chains are taken for the law, and the
//! start of each chain is held against them.

use crate::convergence::Analysis;
use crate::moments::{mean, sum_of};
use crate::sort::sorted;

/// A chain is still arriving while its squared distances average more than this many variances.
const ARRIVING: f64 = 4.0;
/// Early draws matter if they move the mean or the variance by this many standard errors.
const LEAST_EFFECT: f64 = 0.5;
/// Minus the logarithm of a bound on the chance that stationary chains start so far out.
const LEAST_EVIDENCE: f64 = 9.0;

/// The chains that start far out, and the most draws that any of them takes to arrive.
///
/// The draws are worth `ess` independent ones.
pub(super) fn find(analysis: &Analysis, ess: f64) -> Option<(Vec<usize>, usize)> {
    let split = analysis.split;
    let (early, late) = analysis.values[..split.size()].split_at(split.size() / 2);
    // In units of the range, squares neither overflow nor vanish.
    let scale = (analysis.sorted.last()? - analysis.sorted[0]).recip();
    let centre = mean(late);
    let offset = |draw: f64| (draw - centre) * scale;
    let spread = sum_of(late, |draw| offset(draw).powi(2)) / late.len() as f64;
    let excess = |&draw: &f64| offset(draw).powi(2) - ARRIVING * spread;
    let arrivals: Vec<&[f64]> = (early.chunks(split.half_length))
        .map(|chain| &chain[..arrival(chain.iter().map(excess))])
        .collect();

    let distances = || arrivals.iter().copied().flatten().map(|&draw| offset(draw));
    let size = split.size() as f64;
    let shift = distances().sum::<f64>().abs() / size;
    let widening = distances().map(|x| x * x - spread).sum::<f64>() / size;
    let matters = shift > LEAST_EFFECT * (spread / ess).sqrt()
        || widening > LEAST_EFFECT * spread * (2.0 / ess).sqrt();
    if !matters {
        return None;
    }

    let tail = Tail::new(late, centre, ess / 2.0);
    let surprises = arrivals.iter().map(|draws| tail.surprise_of_start(draws));
    let mut ranked: Vec<(usize, f64)> = surprises.enumerate().collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    // By the maximal ergodic theorem, a stationary chain reaches a surprise s with a chance of at
    // most p = e^(1 − s), however it is correlated. Then k of n do with at most (e n p / k)^k.
    let evidence = |k: usize| {
        let choices = libm::log(ranked.len() as f64 / k as f64);
        k as f64 * (ranked[k - 1].1 - 2.0 - choices)
    };
    let count = (1..=ranked.len()).max_by(|&a, &b| evidence(a).total_cmp(&evidence(b)))?;
    if evidence(count) < LEAST_EVIDENCE {
        return None;
    }
    let mut chains: Vec<usize> = ranked[..count].iter().map(|&(chain, _)| chain).collect();
    chains.sort_unstable();
    let draws = chains.iter().map(|&chain| arrivals[chain].len()).max()?;
    Some((chains, draws))
}

/// The number of terms at which their cumulative sum is greatest.
fn arrival(excesses: impl Iterator<Item = f64>) -> usize {
    let (mut length, mut since) = (0, 0.0);
    for (index, excess) in excesses.enumerate() {
        since += excess;
        if since > 0.0 {
            (length, since) = (index + 1, 0.0);
        }
    }
    length
}

/// How rare each distance from the centre is among settled draws.
struct Tail {
    centre: f64,
    /// In rising order.
    distances: Vec<f64>,
    /// The number of independent draws that they are worth.
    ess: f64,
    /// The power at which the tail falls beyond the furthest of them, by Hill's estimator. A
    /// power errs on the heavy side, so a heavy tail's outliers are no surprise.
    power: f64,
    /// The number of independent draws that the power was fitted to.
    fitted: f64,
}

impl Tail {
    fn new(draws: &[f64], centre: f64, ess: f64) -> Self {
        let distances: Vec<f64> = draws.iter().map(|x| (x - centre).abs()).collect();
        let distances = sorted(&distances);
        let share = (2.0 / ess.sqrt()).min(0.5);
        let outer = &distances[((1.0 - share) * distances.len() as f64) as usize..];
        let logs: Vec<f64> = outer.iter().map(|x| libm::log(x / outer[0])).collect();
        // Where the furthest draws are all alike, they say nothing of what lies beyond.
        let power = Some(mean(&logs).recip()).filter(|power| power.is_finite());
        Self {
            centre,
            distances,
            ess,
            power: power.unwrap_or(0.0),
            fitted: share * ess,
        }
    }

    /// Minus the logarithm of the chance of a draw at least so far out.
    fn surprise(&self, draw: f64) -> f64 {
        let (distance, count) = ((draw - self.centre).abs(), self.distances.len());
        let beyond = count - self.distances.partition_point(|&it| it < distance);
        let seen = -libm::log(beyond as f64 / count as f64 + self.ess.recip());
        if beyond == 0 && self.power > 0.0 {
            // The power is only estimated, and this averages over its error.
            let further = self.power * libm::log(distance / self.distances[count - 1]);
            seen + self.fitted * libm::log1p(further / self.fitted)
        } else {
            seen
        }
    }

    /// The largest mean surprise of the first so many `draws`.
    fn surprise_of_start(&self, draws: &[f64]) -> f64 {
        let mut sum = 0.0;
        let means = draws.iter().enumerate().map(|(index, &draw)| {
            sum += self.surprise(draw);
            sum / (index + 1) as f64
        });
        means.fold(0.0, f64::max)
    }
}
