//! One way of drawing that serves both a [`Stream`] and any `rand` generator.

use rand::Rng;
use rand::distr::Distribution;

use super::Normal;
use crate::stream::in_unit_interval;
use crate::{Real, Stream};

/// A source of the standard draws, as [`Stream`] defines them.
pub(super) trait Noise {
    fn uniform<R: Real>(&mut self) -> R;
    fn exponential<R: Real>(&mut self) -> R;
    fn normal<R: Real>(&mut self) -> R;
}

impl Noise for Stream {
    #[inline(always)]
    fn uniform<R: Real>(&mut self) -> R {
        self.uniform()
    }

    #[inline(always)]
    fn exponential<R: Real>(&mut self) -> R {
        self.exponential()
    }

    #[inline(always)]
    fn normal<R: Real>(&mut self) -> R {
        self.normal()
    }
}

pub(super) struct AnyRng<'a, G: ?Sized>(pub &'a mut G);

impl<G: Rng + ?Sized> Noise for AnyRng<'_, G> {
    #[inline(always)]
    fn uniform<R: Real>(&mut self) -> R {
        R::from_fn(|_| in_unit_interval(self.0.next_u64()))
    }

    #[inline(always)]
    fn exponential<R: Real>(&mut self) -> R {
        -self.uniform::<R>().ln()
    }

    #[inline(always)]
    fn normal<R: Real>(&mut self) -> R {
        R::from_fn(|_| Normal::standard().sample(self.0))
    }
}
