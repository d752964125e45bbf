//! Error bars for any function of the totals, from the scatter of independent chains.

use mc_core::{Estimate, Stop, Verdict};

use super::ledger::{Ledger, Sum};
use super::{Timing, first_doubt};

/// Each chain must be worth this many independent looks at the number present.
const SAMPLES_PER_CHAIN: f64 = 10.0;
/// The start of what is kept is drifting if it is this many standard errors from the rest.
const DRIFT_ERRORS: f64 = 5.0;
/// The warm-up must last this many mean sojourns, or customers from before it are still there.
const WARM_UP_SOJOURNS: f64 = 4.0;

/// One station's ledger from each of several independent chains.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Groups {
    ledgers: Vec<Ledger>,
    /// How many independent looks at the queue they are worth.
    worth: f64,
    /// The verdict on the whole run, which every figure inherits.
    verdict: Verdict,
    stop: Stop,
}

impl Groups {
    /// From chains of independent days.
    pub fn of_days(ledgers: Vec<Ledger>) -> Self {
        let mut groups = Self {
            worth: ledgers.len() as f64,
            ledgers,
            verdict: Verdict::Trusted,
            stop: Stop::Completed,
        };
        let present = groups.present();
        let spread = |ledger: &Ledger| ledger.integral(|n| (n - present.value).powi(2));
        let variance = groups.ratio(spread, |l| l[Sum::Time]).value;
        if present.std_error > 0.0 {
            groups.worth = variance / (present.std_error * present.std_error);
        }
        groups
    }

    /// From the `early` and the `later` part of each chain, after a warm-up as long as the first.
    pub fn of_steady_state(early: &[Ledger], later: &[Ledger], service: &Timing) -> Self {
        let chains = early.iter().zip(later);
        let mut groups = Self::of_days(
            chains
                .clone()
                .map(|(a, b)| Ledger::joined([a, b]))
                .collect(),
        );
        let part = |ledger: &Ledger| [ledger.integral(|n| n), ledger[Sum::Time]];
        let totals = chains.map(|(a, b)| (part(a), part(b)));
        let totals: Vec<_> = totals.map(|([a, b], [c, d])| [a, b, c, d]).collect();
        let (drift, error) = jackknife(&totals, |[a, b, c, d]| c / d - a / b);
        // Identical chains, as of D/D/1, show nothing either way.
        let is_random = groups
            .ledgers
            .iter()
            .any(|ledger| *ledger != groups.ledgers[0]);
        let warm_up = early.iter().map(|l| l[Sum::Time]).sum::<f64>() / early.len() as f64;
        let sojourn = groups.ratio(|l| l[Sum::Sojourn], |l| l[Sum::Admitted]);
        let is_filling = warm_up < WARM_UP_SOJOURNS * sojourn.value
            || service.outlasts(warm_up, &groups.present());
        if is_random && (is_filling || drift.abs() > DRIFT_ERRORS * error) {
            groups.verdict = Verdict::Drifting;
        } else if is_random && groups.worth < SAMPLES_PER_CHAIN * early.len() as f64 {
            groups.verdict = Verdict::ChainsDisagree;
        }
        groups
    }

    /// Several periods, or several stations, as one.
    pub fn joined(parts: &[Self]) -> Self {
        let chain = |index: usize| Ledger::joined(parts.iter().map(|part| &part.ledgers[index]));

        Self {
            verdict: first_doubt(parts.iter().map(|part| part.verdict)),
            stop: parts[0].stop,
            ..Self::of_days((0..parts[0].ledgers.len()).map(chain).collect())
        }
    }

    pub fn with_stop(self, stop: Stop) -> Self {
        Self { stop, ..self }
    }

    fn present(&self) -> Estimate {
        self.ratio(|l| l.integral(|n| n), |l| l[Sum::Time])
    }

    pub fn mean_wait(&self) -> Estimate {
        self.ratio(|l| l[Sum::Wait], |l| l[Sum::Admitted])
    }

    pub fn pooled(&self) -> Ledger {
        Ledger::joined(&self.ledgers)
    }

    /// Whether nothing was random, so that one chain was enough.
    pub fn is_exact(&self) -> bool {
        self.ledgers.len() == 1
    }

    /// A figure that holds by construction, such as no blocking without a capacity.
    pub fn certain(&self, value: f64) -> Estimate {
        let mut estimate = self.bare(value, 0.0, u64::MAX);
        estimate.verdict = Verdict::Trusted;
        estimate
    }

    /// `function` of totals over all chains. Where it is undefined, as for the waits of a period
    /// with no customers, it is 0 with an infinite error.
    pub fn estimate<const N: usize>(
        &self,
        totals: impl Fn(&Ledger) -> [f64; N],
        function: impl Fn([f64; N]) -> f64,
    ) -> Estimate {
        let totals: Vec<_> = self.ledgers.iter().map(totals).collect();
        let (value, error) = jackknife(&totals, function);
        if !value.is_finite() {
            return self.bare(0.0, 0.0, 0);
        }
        if self.is_exact() {
            return self.certain(value);
        }
        let freedom = if error.is_finite() {
            totals.len() - 1
        } else {
            0
        };
        let estimate = self
            .bare(value, error, freedom as u64)
            .doubted(self.verdict);
        match totals.iter().filter(|chain| chain[0] != 0.0).count() {
            hits if 4 * hits < 3 * totals.len() => {
                estimate.doubted(Verdict::TooFewHits { hits: hits as u64 })
            }
            _ => estimate,
        }
    }

    /// The ratio of two totals that are never negative.
    pub fn ratio(&self, top: impl Fn(&Ledger) -> f64, bottom: impl Fn(&Ledger) -> f64) -> Estimate {
        let mut ratio = self.estimate(|l| [top(l), bottom(l)], |[top, bottom]| top / bottom);
        ratio.interval.0 = ratio.interval.0.max(0.0);
        ratio
    }

    /// The share of `part` in `whole`. If that is none or all, the error is a binomial bound.
    pub fn share(&self, part: impl Fn(&Ledger) -> f64, whole: impl Fn(&Ledger) -> f64) -> Estimate {
        let mut share = self.ratio(&part, &whole);
        if share.std_error == 0.0 && !self.is_exact() && !(0.0 < share.value && share.value < 1.0) {
            let trials = self.worth.min(share.samples as f64).max(1.0) as u64;
            let mut bound = Estimate::from_hits(share.value.round() as u64 * trials, trials);
            bound.samples = share.samples;
            return bound.with_stop(self.stop);
        }
        let misses = self.ledgers.iter().filter(|l| part(l) < whole(l)).count();
        if 4 * misses < 3 * self.ledgers.len() && !self.is_exact() {
            let hits = misses as u64;
            share = share.doubted(Verdict::TooFewHits { hits });
        }
        share.interval.1 = share.interval.1.min(1.0);
        share
    }

    fn bare(&self, value: f64, error: f64, freedom: u64) -> Estimate {
        let samples: f64 = self.ledgers.iter().map(|l| l[Sum::Arrivals]).sum();
        let mut estimate = Estimate::from_std_error(value, error, freedom, samples as u64);
        estimate.effective_samples = self.worth;
        estimate.with_stop(self.stop)
    }
}

/// `function` of the totals of all groups, and its standard error from leaving out each in turn.
fn jackknife<const N: usize>(
    groups: &[[f64; N]],
    function: impl Fn([f64; N]) -> f64,
) -> (f64, f64) {
    let all: [f64; N] = std::array::from_fn(|k| groups.iter().map(|group| group[k]).sum());
    let without = |group: &[f64; N]| function(std::array::from_fn(|k| all[k] - group[k]));
    // Deviations from the first are exactly 0 if the groups are alike.
    let first = without(&groups[0]);
    let deviations: Vec<_> = groups.iter().map(|group| without(group) - first).collect();
    let count = groups.len() as f64;
    let centre = deviations.iter().sum::<f64>() / count;
    let squares: f64 = deviations.iter().map(|d| (d - centre) * (d - centre)).sum();
    (function(all), (squares * (count - 1.0) / count).sqrt())
}
