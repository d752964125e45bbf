//! Mixtures of exponential laws.

use mc_core::engine::{require, require_within};
use mc_core::law::Discrete;
use mc_core::{Law, Real, Stream};

use crate::Result;
use crate::error::{require_scale, require_size};

const MOST_PHASES: usize = 1000;

/// A mixture of exponential laws, also called hyperexponential.
///
/// ```
/// use stochproc::{Amount, law::ExpMixture};
///
/// let mostly_small = ExpMixture::new([(0.9, 1.0), (0.1, 0.05)])?;
/// assert!((Amount::new(mostly_small)?.mean() - 2.9).abs() < 1e-12);
/// # Ok::<(), stochproc::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct ExpMixture {
    /// By rising rate, each rate once.
    phases: Vec<Phase>,
    means: Discrete,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Phase {
    pub weight: f64,
    pub rate: f64,
}

impl ExpMixture {
    /// The mixture of these `(weight, rate)` pairs. The weights need not sum to 1.
    ///
    /// # Errors
    /// A negative weight, no positive weight, a rate outside 1e-50 to 1e50, or over 1000 pairs.
    pub fn new(pairs: impl IntoIterator<Item = (f64, f64)>) -> Result<Self> {
        let mut phases = Vec::new();
        for (index, (weight, rate)) in pairs.into_iter().enumerate() {
            let count = index as f64 + 1.0;
            require_within("the number of exponentials", count, MOST_PHASES as f64)?;
            require_size(format_args!("weight {index}"), weight)?;
            require_scale(format_args!("rate {index}"), rate)?;
            phases.push(Phase { weight, rate });
        }
        let total: f64 = phases.iter().map(|phase| phase.weight).sum();
        require(total > 0.0, "the total weight", total, "positive")?;
        phases.iter_mut().for_each(|phase| phase.weight /= total);
        phases.retain(|phase| phase.weight > 0.0);
        phases.sort_by(|a, b| a.rate.total_cmp(&b.rate));
        phases.dedup_by(|later, kept| {
            let is_same = later.rate == kept.rate;
            kept.weight += if is_same { later.weight } else { 0.0 };
            is_same
        });
        let means = Discrete::new(phases.iter().map(|p| (p.rate.recip(), p.weight)))?;
        Ok(Self { phases, means })
    }

    pub(crate) fn phases(&self) -> &[Phase] {
        &self.phases
    }

    pub(crate) fn ln_survival(&self, x: f64) -> f64 {
        let slowest = self.phases[0].rate;
        let share = |phase: &Phase| phase.weight * libm::exp((slowest - phase.rate) * x);
        libm::log(self.phases.iter().map(share).sum()) - slowest * x
    }

    /// The area under the survival function from `from` to `to`.
    pub(crate) fn area(&self, from: f64, to: f64) -> f64 {
        let part = |&Phase { weight, rate }| {
            weight / rate * libm::exp(-rate * from) * -libm::expm1(rate * (from - to))
        };
        self.phases.iter().map(part).sum()
    }
}

impl Law for ExpMixture {
    #[inline(always)]
    fn draw<R: Real>(&self, stream: &mut Stream) -> R {
        stream.exponential::<R>() * self.means.draw::<R>(stream)
    }
}
