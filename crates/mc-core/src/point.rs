//! The shapes of what a formula takes and of what it returns.

use crate::{Estimate, Lanes, Mask, Real, Truth};

/// A point of a space: `f64`, `[f64; D]` or `Vec<f64>`.
///
/// Its type decides how a formula sees it: as one number, as an array to destructure, or as a
/// slice whose length is known only at run time.
pub trait Point: Clone + Send + Sync + 'static {
    /// The point as a formula's argument.
    type View<'a, R: Real>: Copy;
    /// Room for the coordinates, which needs no heap if the dimension is fixed.
    type Coordinates<R: Real>: AsRef<[R]> + AsMut<[R]> + Clone + Send + Sync;

    /// Room for a point of `dimension` coordinates, all zero.
    fn zeros<R: Real>(dimension: usize) -> Self::Coordinates<R>;
    /// Presents coordinates to a formula. Panics if there are too few.
    fn view<R: Real>(coordinates: &[R]) -> Self::View<'_, R>;
    /// Its own coordinates.
    fn coordinates(&self) -> &[f64];
    /// The point with these coordinates. Panics if there are too few.
    fn from_coordinates(coordinates: &[f64]) -> Self;
}

/// How a formula sees a point `P`: as `R`, `[R; D]` or `&[R]`.
pub type View<'a, P, R = Lanes> = <P as Point>::View<'a, R>;

impl Point for f64 {
    type View<'a, R: Real> = R;
    type Coordinates<R: Real> = [R; 1];

    #[inline(always)]
    fn zeros<R: Real>(_: usize) -> [R; 1] {
        [R::from(0.0)]
    }

    #[inline(always)]
    fn view<R: Real>(coordinates: &[R]) -> R {
        coordinates[0]
    }

    fn coordinates(&self) -> &[f64] {
        std::slice::from_ref(self)
    }

    fn from_coordinates(coordinates: &[f64]) -> Self {
        coordinates[0]
    }
}

impl<const D: usize> Point for [f64; D] {
    type View<'a, R: Real> = [R; D];
    type Coordinates<R: Real> = [R; D];

    #[inline(always)]
    fn zeros<R: Real>(_: usize) -> [R; D] {
        [R::from(0.0); D]
    }

    #[inline(always)]
    fn view<R: Real>(coordinates: &[R]) -> [R; D] {
        *coordinates
            .first_chunk()
            .expect("a point has all its coordinates")
    }

    fn coordinates(&self) -> &[f64] {
        self
    }

    fn from_coordinates(coordinates: &[f64]) -> Self {
        Self::view(coordinates)
    }
}

impl Point for Vec<f64> {
    type View<'a, R: Real> = &'a [R];
    type Coordinates<R: Real> = Vec<R>;

    fn zeros<R: Real>(dimension: usize) -> Vec<R> {
        vec![R::from(0.0); dimension]
    }

    #[inline(always)]
    fn view<R: Real>(coordinates: &[R]) -> &[R] {
        coordinates
    }

    fn coordinates(&self) -> &[f64] {
        self
    }

    fn from_coordinates(coordinates: &[f64]) -> Self {
        coordinates.to_vec()
    }
}

/// The point in one lane of a row of points.
#[cold]
pub(crate) fn point_in_lane<R: Real>(coordinates: &[R], lane: usize) -> Vec<f64> {
    coordinates
        .iter()
        .map(|coordinate| coordinate.lane(lane))
        .collect()
}

/// What a formula may return to be averaged: a number, an event, or an array of either.
///
/// A number gives its mean, an event its probability, and an array an array of [`Estimate`]s.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be averaged here",
    note = "return `Lanes` or a `Mask` from a formula, `f64` or `bool` from a plain closure, or an array of one of them",
    note = "write `as f64` for an integer, and `|&x| x` for a borrowed number"
)]
pub trait Observation<R: Real = Lanes> {
    /// How many figures it holds.
    const COUNT: usize;
    /// Whether each is 0 or 1.
    const IS_EVENT: bool;
    /// How many control variates come with them: see [`Controlled`](crate::Controlled).
    const CONTROLS: usize = 0;
    /// One estimate for each figure.
    type Estimates;

    /// One of the figures, or past those, one of the controls.
    fn figure(&self, index: usize) -> R;
    /// Arranges the figures' estimates in the observation's shape.
    fn arrange(estimates: &[Estimate]) -> Self::Estimates;
}

macro_rules! single_observations {
    ($($Real:ty, $Truth:ty;)+) => {$(
        single_observations!(@impl $Real, $Real, false, |x: $Real| x);
        single_observations!(@impl $Truth, $Real, true, |event: $Truth| Truth::select(event, 1.0, 0.0));
    )+};
    (@impl $Type:ty, $Real:ty, $is_event:literal, |$this:ident: $_:ty| $figure:expr) => {
        impl Observation<$Real> for $Type {
            const COUNT: usize = 1;
            const IS_EVENT: bool = $is_event;
            type Estimates = Estimate;

            #[inline(always)]
            fn figure(&self, _: usize) -> $Real {
                let $this = *self;
                $figure
            }

            fn arrange(estimates: &[Estimate]) -> Estimate {
                estimates[0]
            }
        }
    };
}

single_observations! {
    f64, bool;
    Lanes, Mask;
}

impl<R: Real, O: Observation<R>, const N: usize> Observation<R> for [O; N] {
    const COUNT: usize = N * O::COUNT;
    const IS_EVENT: bool = O::IS_EVENT;
    const CONTROLS: usize = N * O::CONTROLS;
    type Estimates = [O::Estimates; N];

    #[inline(always)]
    fn figure(&self, index: usize) -> R {
        match index.checked_sub(Self::COUNT).filter(|_| O::CONTROLS > 0) {
            None => self[index / O::COUNT].figure(index % O::COUNT),
            Some(control) => self[control / O::CONTROLS].figure(O::COUNT + control % O::CONTROLS),
        }
    }

    fn arrange(estimates: &[Estimate]) -> Self::Estimates {
        std::array::from_fn(|index| O::arrange(&estimates[index * O::COUNT..]))
    }
}

/// The items of an [`Observation`] that wraps another, and whose figures have the same shape.
macro_rules! figures_like {
    ($Inner:ident) => {
        const COUNT: usize = $Inner::COUNT;
        type Estimates = $Inner::Estimates;

        fn arrange(estimates: &[$crate::Estimate]) -> Self::Estimates {
            $Inner::arrange(estimates)
        }
    };
}
pub(crate) use figures_like;
