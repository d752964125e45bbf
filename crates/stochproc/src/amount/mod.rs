//! The law of a claim or a service time, chosen at run time.

mod convert;
mod integrals;

use std::any::Any;
use std::fmt::Debug;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

pub use convert::IntoAmount;
use mc_core::engine::{require, vectorize};
use mc_core::law::{AnyLaw, Tail};
use mc_core::{LANES, Law, Number, Real, Stream, formula};

use crate::Result;
use crate::error::{require_scale, require_size};
use crate::law::{Exp, ExpMixture, Gamma, Observed, Phase};
use crate::supply::Drawn;

/// The law of a loss, before any deductible or limit.
trait Family: Tail + Any + Debug + Send + RefUnwindSafe {
    fn equals(&self, other: &dyn Any) -> bool;
}

impl<L: Tail + Any + Debug + Send + RefUnwindSafe + PartialEq> Family for L {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }
}

/// The law of a claim or a service time: any of the [named laws](crate::law), with an optional
/// deductible and limit.
///
/// All laws become this one type, so the choice can be made at run time.
///
/// ```
/// use stochproc::{Amount, law::Lomax};
///
/// // Of each loss, the insurer pays what lies between 1 and 9.
/// let paid = Amount::new(Lomax::new(2.0, 1.0)?)?.with_deductible(1.0)?.with_limit(8.0)?;
/// assert!((paid.mean() - 0.4).abs() < 1e-15);
/// # Ok::<(), stochproc::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Amount {
    family: Arc<dyn Family>,
    /// The law's lowest value, where the family's is 0.
    shift: f64,
    deductible: f64,
    limit: f64,
}

impl PartialEq for Amount {
    fn eq(&self, other: &Self) -> bool {
        let layer = |amount: &Self| [amount.shift, amount.deductible, amount.limit];
        self.family.equals(&*other.family) && layer(self) == layer(other)
    }
}

impl Amount {
    /// The amount with this law.
    ///
    /// # Errors
    /// See [`IntoAmount::into_amount`].
    pub fn new(law: impl IntoAmount) -> Result<Self> {
        law.into_amount()
    }

    fn shifted(family: impl Family, shift: f64) -> Result<Self> {
        let (deductible, limit) = (0.0, f64::INFINITY);
        Self {
            family: Arc::new(family),
            shift,
            deductible,
            limit,
        }
        .checked()
    }

    fn checked(self) -> Result<Self> {
        match self.mean() {
            f64::INFINITY => Ok(self),
            mean => Ok(require_scale("the mean amount", mean).map(|()| self)?),
        }
    }

    /// Pays only the part of each loss above `deductible`. A smaller loss is a claim of 0, so the
    /// claim rate remains the rate of all losses.
    ///
    /// # Errors
    /// A negative deductible, or one that leaves nothing to pay.
    pub fn with_deductible(self, deductible: f64) -> Result<Self> {
        require_size("the deductible", deductible)?;
        let amount = Self { deductible, ..self };
        let expected = "low enough that something is paid";
        require(amount.mean() > 0.0, "the deductible", deductible, expected)?;
        amount.checked()
    }

    /// Pays at most `limit` on each claim, after the deductible.
    ///
    /// # Errors
    /// A limit outside 1e-50 to 1e50.
    pub fn with_limit(self, limit: f64) -> Result<Self> {
        require_scale("the limit", limit)?;
        Self { limit, ..self }.checked()
    }

    /// The mean, which may be infinite.
    pub fn mean(&self) -> f64 {
        self.area(0.0, f64::INFINITY)
    }

    /// The smaller of the amount and `cap`.
    pub(crate) fn capped(&self, cap: f64) -> Self {
        Self {
            limit: self.limit.min(cap),
            ..self.clone()
        }
    }

    /// The family, if it is this one and there is no limit.
    fn unlimited<L: Any>(&self) -> Option<&L> {
        let family: &dyn Any = &*self.family;
        family
            .downcast_ref()
            .filter(|_| self.limit == f64::INFINITY)
    }

    /// The amount is y > 0 where the family's value is y plus this.
    fn offset(&self) -> f64 {
        self.deductible - self.shift
    }

    /// The amount, given the family's value.
    #[inline(always)]
    fn paid(&self, value: f64) -> f64 {
        Number::min(Number::max(value - self.offset(), 0.0), self.limit)
    }

    /// The largest amount there can be.
    pub(crate) fn largest(&self) -> f64 {
        self.paid(self.family.largest())
    }

    pub(crate) fn is_heavy_tailed(&self) -> bool {
        self.limit == f64::INFINITY && self.family.is_heavy_tailed()
    }

    /// The power at which the tail falls, which is infinite if it falls faster than any.
    pub(crate) fn tail_power(&self) -> f64 {
        match self.limit {
            f64::INFINITY => self.family.tail_power(),
            _ => f64::INFINITY,
        }
    }

    /// The logarithm of the chance of exceeding `y`.
    pub(crate) fn ln_survival(&self, y: f64) -> f64 {
        match y + self.offset() {
            _ if y >= self.limit => f64::NEG_INFINITY,
            ..0.0 => 0.0,
            value => self.family.ln_survival(value),
        }
    }

    /// The chance that a claim is paid at the limit, where the family has no atoms.
    pub(crate) fn chance_of_limit(&self) -> f64 {
        match self.limit {
            f64::INFINITY => 0.0,
            limit => libm::exp(self.family.ln_survival((limit + self.offset()).max(0.0))),
        }
    }

    /// The area under the survival function from `from` to `to`: the mean of the part of the
    /// amount that lies between them.
    pub(crate) fn area(&self, from: f64, to: f64) -> f64 {
        let to = to.min(self.limit);
        // Up to here, the amount is sure to be exceeded.
        let lowest = (-self.offset()).min(to).max(from);
        let (start, width) = (lowest + self.offset(), to - lowest);
        let rest = match width {
            ..=0.0 => 0.0,
            // So thin a slice would be lost in the rounding of its ends.
            _ if width < 1e-8 * start => {
                width * libm::exp(self.family.ln_survival(start + width / 2.0))
            }
            _ => self.family.area(start, to + self.offset()),
        };
        (lowest - from) + rest
    }

    /// The exponentials that the amount is a mixture of, if it is. With a deductible, their
    /// weights sum to the chance that anything is paid.
    pub(crate) fn phases(&self) -> Option<Vec<Phase>> {
        let mut phases = match self.unlimited().map(Exp::rate) {
            Some(rate) => vec![Phase { weight: 1.0, rate }],
            None => self.unlimited::<ExpMixture>()?.phases().to_vec(),
        };
        for phase in &mut phases {
            phase.weight *= libm::exp(-phase.rate * self.deductible);
        }
        phases.retain(|phase| phase.weight > 0.0);
        Some(phases)
    }

    /// The number of stages and their rate, if the amount is a sum of equal exponentials.
    pub(crate) fn stages(&self) -> Option<(usize, f64)> {
        let gamma = self
            .unlimited()
            .map(|law: &Gamma| (law.shape(), law.rate()));
        let (shape, rate) = gamma.or(self.unlimited().map(|law: &Exp| (1.0, law.rate())))?;
        (shape.fract() == 0.0 && !self.is_layered()).then_some((shape as usize, rate))
    }

    /// The amounts and their chances, in rising order, if there are finitely many.
    pub(crate) fn atoms(&self) -> Option<impl ExactSizeIterator<Item = (f64, f64)>> {
        let atoms = (&*self.family as &dyn Any)
            .downcast_ref::<Observed>()?
            .atoms();
        Some(atoms.map(|(value, chance)| (self.paid(value), chance)))
    }

    fn is_layered(&self) -> bool {
        self.offset() != 0.0 || self.limit < f64::INFINITY
    }

    pub(crate) fn drawn(&self) -> Drawn {
        let single_stage = self.stages().filter(|&(stages, _)| stages == 1);
        Drawn {
            law: Arc::new(Payments(self.clone())),
            is_named: true,
            exponential_rate: single_stage.map(|(_, rate)| rate),
        }
    }

    fn fill(&self, stream: &mut Stream, draws: &mut [f64]) {
        self.family.fill(stream, draws);
        if self.is_layered() {
            vectorize(formula!(|| {
                draws.iter_mut().for_each(|draw| *draw = self.paid(*draw));
            }));
        }
    }
}

/// Draws a whole buffer with one call to the family, where a [`Law`] would make one a row.
struct Payments(Amount);

impl AnyLaw for Payments {
    fn fill(&self, stream: &mut Stream, draws: &mut [f64]) {
        self.0.fill(stream, draws);
    }
}

impl Law for Amount {
    #[inline(always)]
    fn draw<R: Real>(&self, stream: &mut Stream) -> R {
        let mut draws = [0.0; LANES];
        self.fill(stream, &mut draws[..R::WIDTH]);
        R::from_fn(formula!(|lane| draws[lane]))
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;
    use mc_core::numerics::quadrature;
    use mc_core::{Run, expectation};

    use super::*;
    use crate::law::*;

    fn every_law() -> Vec<Amount> {
        let plain = [
            Amount::new(Exp::new(0.7).unwrap()),
            Amount::new(ExpMixture::new([(3.0, 2.0), (1.0, 0.3)]).unwrap()),
            Amount::new(Gamma::new(0.4, 0.3).unwrap()),
            Amount::new(LogNormal::new(0.1, 0.6).unwrap()),
            Amount::new(Weibull::new(0.7, 1.2).unwrap()),
            Amount::new(Lomax::new(9.0, 12.0).unwrap()),
            Amount::new(Pareto::new(1.0, 9.0).unwrap()),
            Amount::new(Uniform::new(0.75, 3.0).unwrap()),
            Amount::new(Observed::new([0.0, 4.0, 1.0, 1.0, 0.25]).unwrap()),
            Amount::new(Observed::weighted([(4.0, 0.1), (0.25, 3.0), (1.0, 0.7)]).unwrap()),
        ];
        let layers = |amount: Amount| {
            let excess = amount.clone().with_deductible(0.5).unwrap();
            [amount, excess.clone(), excess.with_limit(1.5).unwrap()]
        };
        plain.into_iter().flat_map(|a| layers(a.unwrap())).collect()
    }

    #[test]
    fn areas_are_integrals_of_the_tail() {
        for amount in every_law() {
            for (from, to) in [(0.0, 2.0), (0.25, 0.5), (1.0, 33.0), (20.0, 21.0)] {
                let edges: Vec<_> = (0..=128)
                    .map(|k| from + (to - from) * k as f64 / 128.0)
                    .collect();
                let integral = quadrature(&edges, &|y| amount.ln_survival(y).exp()).unwrap();
                let area = amount.area(from, to);
                assert_relative_eq!(area, integral, max_relative = 1e-11, epsilon = 0.0);
            }
        }
    }

    /// Each of the 54 comparisons raises a false alarm less than once in 10,000 seeds.
    #[test]
    fn draws_have_the_first_two_moments() {
        for amount in every_law() {
            let run = Run::samples(100_000);
            let [mean, square] = expectation(&amount, |y| [y, y * y], &run).unwrap();
            assert!(mean.agrees_with(amount.mean()), "{amount:?}: {mean}");
            assert!(
                square.agrees_with(amount.mean_square().unwrap()),
                "{amount:?}"
            );
            assert!(!mean.agrees_with(amount.mean() * 1.1), "{amount:?}");
        }
    }

    #[test]
    fn a_thin_layer_far_out_keeps_its_mean() {
        let far = Amount::new(Lomax::new(2.0, 1.0).unwrap())
            .unwrap()
            .with_deductible(1e20)
            .unwrap();
        assert_relative_eq!(far.capped(3.0).mean() * 1e40, 3.0, max_relative = 1e-12);
    }

    #[test]
    fn a_limit_far_below_the_mean_costs_no_digits() {
        let wild = Amount::new(LogNormal::new(0.0, 9.0).unwrap()).unwrap();
        let integral = quadrature(&[0.0, 2.0], &|y| wild.ln_survival(y).exp()).unwrap();
        assert_relative_eq!(wild.capped(2.0).mean(), integral, max_relative = 1e-12);
    }
}
