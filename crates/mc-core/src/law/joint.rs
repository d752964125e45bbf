//! Laws of points, and how the laws of single numbers combine into them.

use super::{Density, Law};
use crate::{Point, Real, Stream};

/// The law of a [`Point`].
///
/// Every [`Law`] is one. So is an array or a vector of laws, or a pair or triple of unlike laws,
/// whose coordinates are independent.
pub trait JointLaw: Sync {
    /// The shape of a draw.
    type Point: Point;

    /// How many coordinates a draw has.
    fn dimension(&self) -> usize;

    /// Draws an independent point for each lane, into a slice of that many coordinates.
    fn draw_into<R: Real>(&self, stream: &mut Stream, point: &mut [R]);
}

/// A joint law with a density.
pub trait JointDensity: JointLaw {
    /// The log density without its constant term: minus infinity outside the support.
    fn joint_ln_kernel<R: Real>(&self, point: &[R]) -> R;

    /// The constant term.
    fn joint_ln_constant(&self) -> f64;
}

impl<L: Law> JointLaw for L {
    type Point = f64;

    fn dimension(&self) -> usize {
        1
    }

    #[inline(always)]
    fn draw_into<R: Real>(&self, stream: &mut Stream, point: &mut [R]) {
        point[0] = self.draw(stream);
    }
}

impl<L: Density> JointDensity for L {
    #[inline(always)]
    fn joint_ln_kernel<R: Real>(&self, point: &[R]) -> R {
        self.ln_kernel(point[0])
    }

    fn joint_ln_constant(&self) -> f64 {
        self.ln_constant()
    }
}

macro_rules! like_coordinates {
    ($([$($generics:tt)*] $Laws:ty => $Point:ty;)+) => {$(
        impl<L: Law, $($generics)*> JointLaw for $Laws {
            type Point = $Point;

            fn dimension(&self) -> usize {
                self.len()
            }

            #[inline(always)]
            fn draw_into<R: Real>(&self, stream: &mut Stream, point: &mut [R]) {
                for (coordinate, law) in point.iter_mut().zip(self) {
                    *coordinate = law.draw(stream);
                }
            }
        }

        impl<L: Density, $($generics)*> JointDensity for $Laws {
            #[inline(always)]
            fn joint_ln_kernel<R: Real>(&self, point: &[R]) -> R {
                let mut sum = R::from(0.0);
                for (&coordinate, law) in point.iter().zip(self) {
                    sum += law.ln_kernel(coordinate);
                }
                sum
            }

            fn joint_ln_constant(&self) -> f64 {
                self.iter().map(L::ln_constant).sum()
            }
        }
    )+};
}

like_coordinates! {
    [const D: usize] [L; D] => [f64; D];
    [] Vec<L> => Vec<f64>;
}

macro_rules! unlike_coordinates {
    ($($dimension:literal: $($L:ident $index:tt),+;)+) => {$(
        impl<$($L: Law),+> JointLaw for ($($L,)+) {
            type Point = [f64; $dimension];

            fn dimension(&self) -> usize {
                $dimension
            }

            #[inline(always)]
            fn draw_into<R: Real>(&self, stream: &mut Stream, point: &mut [R]) {
                $(point[$index] = self.$index.draw(stream);)+
            }
        }

        impl<$($L: Density),+> JointDensity for ($($L,)+) {
            #[inline(always)]
            fn joint_ln_kernel<R: Real>(&self, point: &[R]) -> R {
                R::from(0.0) $(+ self.$index.ln_kernel(point[$index]))+
            }

            fn joint_ln_constant(&self) -> f64 {
                0.0 $(+ self.$index.ln_constant())+
            }
        }
    )+};
}

unlike_coordinates! {
    2: A 0, B 1;
    3: A 0, B 1, C 2;
}
