//! The law of a list of observed amounts.

use std::sync::Arc;

use mc_core::engine::require;
use mc_core::{Law, Real, Stream, formula};

use crate::Result;
use crate::error::require_size;

/// The law that gives each of a list of observed amounts the same chance.
///
/// It never exceeds the largest of them, so it understates a heavy tail.
///
/// ```
/// use stochproc::{Amount, law::Observed};
///
/// let claims = Observed::new([120.0, 80.0, 1000.0])?;
/// assert_eq!(Amount::new(claims)?.mean(), 400.0);
/// # Ok::<(), stochproc::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Observed {
    sorted: Arc<[f64]>,
    /// For each amount, the total by which the others exceed it.
    excesses: Arc<[f64]>,
}

impl Observed {
    /// The law of these amounts.
    ///
    /// # Errors
    /// No amounts, or one outside 0 to 1e50, with its position.
    pub fn new(amounts: impl IntoIterator<Item = f64>) -> Result<Self> {
        let mut sorted = Vec::new();
        for (index, amount) in amounts.into_iter().enumerate() {
            require_size(format_args!("amount {index}"), amount)?;
            sorted.push(amount);
        }
        let count = sorted.len();
        require(count > 0, "the number of amounts", 0.0, "at least 1")?;
        sorted.sort_unstable_by(f64::total_cmp);
        let mut excesses = vec![0.0; count];
        for k in (1..count).rev() {
            excesses[k - 1] = excesses[k] + (sorted[k] - sorted[k - 1]) * (count - k) as f64;
        }
        Ok(Self {
            sorted: sorted.into(),
            excesses: excesses.into(),
        })
    }

    pub(crate) fn sorted(&self) -> &[f64] {
        &self.sorted
    }

    fn count_up_to(&self, x: f64) -> usize {
        self.sorted.partition_point(|&amount| amount <= x)
    }

    pub(crate) fn survival(&self, x: f64) -> f64 {
        (self.sorted.len() - self.count_up_to(x)) as f64 / self.sorted.len() as f64
    }

    /// The area under the survival function from `from` to `to`.
    pub(crate) fn area(&self, from: f64, to: f64) -> f64 {
        let count = self.sorted.len();
        let to = to.min(self.sorted[count - 1]).max(from);
        let (first, end) = (self.count_up_to(from), self.count_up_to(to));
        let total = if first == end {
            (to - from) * (count - end) as f64
        } else {
            (self.sorted[first] - from) * (count - first) as f64
                + (self.excesses[first] - self.excesses[end - 1])
                + (to - self.sorted[end - 1]) * (count - end) as f64
        };
        total / count as f64
    }
}

impl Law for Observed {
    #[inline(always)]
    fn draw<R: Real>(&self, stream: &mut Stream) -> R {
        match *self.sorted {
            [constant] => R::from(constant),
            ref amounts => R::from_fn(formula!(|_| amounts[stream.index(amounts.len())])),
        }
    }
}
