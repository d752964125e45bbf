//! Uniform points in a convex set, along random chords.

use std::marker::PhantomData;

use mc_core::engine::{require, require_length, require_positive, require_some};
use mc_core::{Lanes, Mask, Stream, Truth, formula};

use super::slice::shrink;
use super::{Kernel, Step};
use crate::{Coordinates, Error, Result};

/// Picks a direction at random, and moves to a uniform point on the chord along it.
///
/// ```
/// use mcmc::{HitAndRun, Run, Sampler};
///
/// // The triangle −x ≤ 0, −y ≤ 0, x + y ≤ 1.
/// let triangle = HitAndRun::polytope([([-1.0, 0.0], 0.0), ([0.0, -1.0], 0.0), ([1.0, 1.0], 1.0)])?;
/// let mean = Sampler::new(triangle, [0.2, 0.2]).estimate(|[x, _]| x, &Run::samples(200_000))?;
/// assert!(mean.agrees_with(1.0 / 3.0));
/// # Ok::<(), mcmc::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct HitAndRun<S, B> {
    body: B,
    state: PhantomData<fn(&S)>,
}

/// The faces `normal · x ≤ bound`, each with only the non-zero entries of its normal.
#[derive(Clone, Debug)]
pub struct Polytope {
    dimension: usize,
    faces: Vec<(Vec<(usize, f64)>, f64)>,
}

/// A set that is known only by a test of membership.
#[derive(Clone, Debug)]
pub struct Membership<F> {
    diameter: f64,
    contains: F,
}

/// A set along whose chords chains can move.
pub trait Body<S>: Sync {
    /// Checks a starting state.
    ///
    /// # Errors
    /// If it is outside.
    fn check(&self, start: &S) -> Result<()>;

    /// Moves `state` to a uniform point of its chord. `spare` is scratch space.
    ///
    /// # Errors
    /// A chord without an end.
    fn jump(
        &self,
        state: &mut S,
        direction: &[Lanes],
        spare: &mut S,
        stream: &mut Stream,
    ) -> Result<()>;
}

impl<S> HitAndRun<S, Polytope> {
    /// In the bounded polytope where `normal · x ≤ bound` for each `(normal, bound)`.
    /// Chains must start strictly inside it.
    ///
    /// # Errors
    /// No faces, normals of different lengths, or a number that is not finite.
    pub fn polytope<P: crate::Shape<Row = S>>(
        faces: impl IntoIterator<Item = (P, f64)>,
    ) -> Result<Self> {
        let mut body = Polytope {
            dimension: 0,
            faces: Vec::new(),
        };
        for (index, (normal, bound)) in faces.into_iter().enumerate() {
            let normal = Coordinates::coordinates(&normal);
            if index == 0 {
                body.dimension = normal.len();
            }
            require_length("the normal of a face", normal.len(), body.dimension)?;
            for &number in normal.iter().chain([&bound]) {
                require(
                    number.is_finite(),
                    format_args!("a number of face {index}"),
                    number,
                    "finite",
                )?;
            }
            let entries = normal
                .iter()
                .copied()
                .enumerate()
                .filter(|&(_, entry)| entry != 0.0);
            body.faces.push((entries.collect(), bound));
        }
        require_some("faces", body.faces.len())?;
        Ok(Self {
            body,
            state: PhantomData,
        })
    }
}

impl<S: Coordinates<Lanes>, F: Fn(&S) -> Mask + Sync> HitAndRun<S, Membership<F>> {
    /// In the convex body where `contains` holds. `diameter` should be at least the body's; a
    /// smaller one slows the mixing, but the law stays uniform.
    ///
    /// ```
    /// use mcmc::{HitAndRun, Lanes, Run, Sampler};
    ///
    /// let disc = HitAndRun::body(2.0, |&[x, y]: &[Lanes; 2]| (x * x + y * y).le(1.0))?;
    /// let mean = Sampler::new(disc, [0.0, 0.0]).estimate(|[x, _]| x * x, &Run::samples(100_000))?;
    /// assert!(mean.agrees_with(0.25));
    /// # Ok::<(), mcmc::Error>(())
    /// ```
    ///
    /// # Errors
    /// A diameter that is not positive and finite.
    pub fn body(diameter: f64, contains: F) -> Result<Self> {
        require_positive("the diameter", diameter)?;
        Ok(Self {
            body: Membership { diameter, contains },
            state: PhantomData,
        })
    }
}

impl<S: Coordinates<Lanes>, B: Body<S>> Kernel for HitAndRun<S, B> {
    type Real = Lanes;
    type State = S;
    /// Room for a direction and for a point.
    type Memory = (S, S);

    fn start(&self, state: &S) -> Result<(S, S)> {
        require_some("coordinates", state.coordinates().len())?;
        self.body.check(state)?;
        Ok((state.clone(), state.clone()))
    }

    #[inline(always)]
    fn step(
        &self,
        state: &mut S,
        (direction, spare): &mut (S, S),
        step: &mut Step<Lanes>,
    ) -> Result<()> {
        for coordinate in direction.coordinates_mut() {
            *coordinate = step.stream.normal();
        }
        self.body
            .jump(state, direction.coordinates(), spare, step.stream)
    }

    #[inline(always)]
    fn refresh(&self, _: &S, _: &mut (S, S)) -> Result<()> {
        Ok(())
    }

    fn rates(&self) -> usize {
        0
    }
}

#[inline(always)]
fn dot(entries: &[(usize, f64)], point: &[Lanes]) -> Lanes {
    let mut sum = Lanes::splat(0.0);
    for &(axis, entry) in entries {
        sum += entry * point[axis];
    }
    sum
}

impl<S: Coordinates<Lanes>> Body<S> for Polytope {
    fn check(&self, start: &S) -> Result<()> {
        require_length("a start", start.coordinates().len(), self.dimension)?;
        let outside = |(normal, bound): &(Vec<_>, f64)| {
            (!dot(normal, start.coordinates()).lt(*bound)).first()
        };
        match self.faces.iter().find_map(outside) {
            Some(lane) => Err(Error::outside("polytope's interior", &start.chain(lane))),
            None => Ok(()),
        }
    }

    #[inline(always)]
    fn jump(
        &self,
        state: &mut S,
        direction: &[Lanes],
        _: &mut S,
        stream: &mut Stream,
    ) -> Result<()> {
        // The nearest face on each side is the one approached at the greatest rate.
        let (mut ahead, mut behind) = (Lanes::splat(0.0), Lanes::splat(0.0));
        for (normal, bound) in &self.faces {
            let slack = (*bound - dot(normal, state.coordinates())).max(f64::MIN_POSITIVE);
            let rate = dot(normal, direction) / slack;
            (ahead, behind) = (ahead.max(rate), behind.min(rate));
        }
        let (low, high) = (1.0 / behind, 1.0 / ahead);
        let offset = low + (high - low) * stream.uniform::<Lanes>();
        if (!offset.is_finite()).any() {
            return Err(Error::Improper {
                name: "the polytope".into(),
            });
        }
        for (x, &direction) in state.coordinates_mut().iter_mut().zip(direction) {
            *x += offset * direction;
        }
        Ok(())
    }
}

impl<S: Coordinates<Lanes>, F: Fn(&S) -> Mask + Sync> Body<S> for Membership<F> {
    fn check(&self, start: &S) -> Result<()> {
        match (!(self.contains)(start)).first() {
            Some(lane) => Err(Error::outside("body", &start.chain(lane))),
            None => Ok(()),
        }
    }

    #[inline(always)]
    fn jump(
        &self,
        state: &mut S,
        direction: &[Lanes],
        origin: &mut S,
        stream: &mut Stream,
    ) -> Result<()> {
        let length = direction.iter().map(|x| x.square()).sum::<Lanes>().sqrt();
        // A window placed at random about the point is as likely from every point within it.
        let window = 4.0 * self.diameter / length;
        let low = -window * stream.uniform::<Lanes>();
        origin.clone_from(state);
        let is_inside = formula!(|offset: Lanes| {
            for ((x, &origin), &direction) in state
                .coordinates_mut()
                .iter_mut()
                .zip(origin.coordinates())
                .zip(direction)
            {
                *x = origin + offset * direction;
            }
            Ok((self.contains)(state))
        });
        shrink([low, low + window], stream, is_inside)
    }
}
