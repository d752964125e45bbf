//! Log densities whose parameters may be lanes, for writing a model as its formula.
//!
//! Each argument is an `f64` or [`Lanes`]. Making a density does the work that depends on its
//! parameters alone, so make it once, outside a loop over data:
//!
//! ```
//! use mc_core::{Lanes, law::density::{cauchy, normal}};
//!
//! let (x, y) = ([1.0, 2.0, 3.0], [2.1, 3.9, 6.2]);
//! let ln_posterior = |slope: Lanes, sigma: Lanes| {
//!     let noise = normal(0.0, sigma);
//!     let mut sum = cauchy(0.0, 2.5).at(sigma);
//!     for (x, y) in x.into_iter().zip(y) {
//!         sum += noise.at(y - slope * x);
//!     }
//!     sum
//! };
//! assert!(ln_posterior(2.0.into(), 0.2.into())[0] > ln_posterior(3.0.into(), 0.2.into())[0]);
//! ```
//!
//! Every density is normalised, keeps its digits at extreme parameters, and is minus infinity outside
//! its support. An invalid parameter gives NaN, which a sampler reports, and so does a count that is
//! not whole. For a half-normal or half-Cauchy prior, declare the parameter positive.

pub use super::family::on_lanes::*;
use super::ln_density::LnDensity;
use crate::{Lanes, Real, formula};

/// `f64` or [`Lanes`].
#[diagnostic::on_unimplemented(note = "a parameter is `f64` or `Lanes`: write `1.0`, not `1`")]
pub trait Number: Real + Into<Lanes> {}

impl<T: Real + Into<Lanes>> Number for T {}

/// A log density with its parameters fixed.
#[derive(Clone, Copy, Debug)]
pub struct Term<F> {
    constant: Lanes,
    kernel: F,
}

#[inline(always)]
pub(super) fn term(law: impl LnDensity<Lanes>) -> Term<impl Fn(Lanes) -> Lanes> {
    Term {
        constant: law.constant(),
        kernel: formula!(move |x| law.kernel(x)),
    }
}

impl<F: Fn(Lanes) -> Lanes> Term<F> {
    /// The log density at `x`.
    #[inline(always)]
    pub fn at(&self, x: impl Into<Lanes>) -> Lanes {
        (self.kernel)(x.into()) + self.constant
    }

    /// The log density of independent `values`.
    #[inline(always)]
    pub fn sum(&self, values: impl IntoIterator<Item: Value>) -> Lanes {
        let (mut sum, mut count) = (Lanes::splat(0.0), 0.0);
        for value in values {
            sum += (self.kernel)(value.lanes());
            count += 1.0;
        }
        sum + count * self.constant
    }
}

/// An item of [`Term::sum`]: `f64`, an integer or [`Lanes`], or a reference to one.
pub trait Value {
    /// The item, in every lane.
    fn lanes(self) -> Lanes;
}

macro_rules! values {
    ($Widened:ty: $($Number:ty),+) => {$(
        impl Value for $Number {
            #[inline(always)]
            fn lanes(self) -> Lanes {
                Lanes::from(self as $Widened)
            }
        }

        impl Value for &$Number {
            #[inline(always)]
            fn lanes(self) -> Lanes {
                (*self).lanes()
            }
        }
    )+};
}

values!(Lanes: Lanes);
values!(f64: f64, i32, i64, u8, u32, u64, usize);
