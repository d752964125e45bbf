//! Uniform points on a sphere, in a ball and in a simplex.

use std::f64::consts::PI;

use rand::Rng;
use rand::distr::Distribution;

use super::family::parts::unless;
use super::noise::{AnyRng, Noise};
use super::{JointDensity, JointLaw};
use crate::require::{require, require_finite, require_length};
use crate::{Point, Real, Result, Stream};

/// The most coordinates of a simplex that is given by their number alone.
const MOST_DIMENSIONS: usize = 1 << 20;

/// The uniform law on the surface of a sphere.
///
/// ```
/// use mc_core::{Stream, law::Sphere};
/// use rand::distr::Distribution;
///
/// let [x, y, z] = Sphere::new([0.0; 3], 1.0)?.sample(&mut Stream::new(1, 0));
/// assert!((x * x + y * y + z * z - 1.0).abs() < 1e-15);
/// # Ok::<(), mc_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Sphere<P> {
    centre: P,
    radius: f64,
}

impl<P: Point> Sphere<P> {
    /// The sphere about `centre`, which has as many coordinates as a draw.
    ///
    /// # Errors
    /// A centre that is empty or not finite, or a radius that is not positive and finite.
    pub fn new(centre: P, radius: f64) -> Result<Self> {
        let coordinates = centre.coordinates();
        require(!coordinates.is_empty(), "the dimension", 0.0, "at least 1")?;
        require_finite("the centre", coordinates)?;
        let is_valid = radius > 0.0 && radius.is_finite();
        require(is_valid, "the radius", radius, "positive and finite")?;
        Ok(Self { centre, radius })
    }

    fn axes(&self) -> usize {
        self.centre.coordinates().len()
    }

    #[inline(always)]
    fn draw_from<R: Real>(&self, noise: &mut impl Noise, point: &mut [R]) {
        self.project(R::from(0.0), noise, point);
    }

    /// Draws on a sphere with further axes, whose normal draws have these `squares`, and drops them.
    #[inline(always)]
    fn project<R: Real>(&self, mut squares: R, noise: &mut impl Noise, point: &mut [R]) {
        for coordinate in point.iter_mut() {
            *coordinate = noise.normal();
            squares += coordinate.square();
        }
        let scale = R::from(1.0) / squares.sqrt();
        for (coordinate, &centre) in point.iter_mut().zip(self.centre.coordinates()) {
            *coordinate = *coordinate * scale * self.radius + centre;
        }
    }
}

/// The uniform law inside a ball.
///
/// ```
/// use mc_core::{Lanes, Run, expectation, law::Ball};
///
/// let radius2 = |x: [Lanes; 10]| x.into_iter().map(Lanes::square).sum::<Lanes>();
/// let mean = expectation(&Ball::new([0.0; 10], 1.0)?, radius2, &Run::samples(10_000))?;
/// assert!(mean.agrees_with(5.0 / 6.0));
/// # Ok::<(), mc_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Ball<P>(Sphere<P>);

impl<P: Point> Ball<P> {
    /// The ball about `centre`, which has as many coordinates as a draw.
    ///
    /// # Errors
    /// As [`Sphere::new`].
    pub fn new(centre: P, radius: f64) -> Result<Self> {
        Sphere::new(centre, radius).map(Self)
    }

    fn axes(&self) -> usize {
        self.0.axes()
    }

    /// A ball is the shadow of a sphere with two more axes, whose squares sum to an exponential.
    #[inline(always)]
    fn draw_from<R: Real>(&self, noise: &mut impl Noise, point: &mut [R]) {
        self.0.project(noise.exponential::<R>() * 2.0, noise, point);
    }
}

impl<P: Point> JointDensity for Ball<P> {
    #[inline(always)]
    fn joint_ln_kernel<R: Real>(&self, point: &[R]) -> R {
        let mut squares = R::from(0.0);
        for (&coordinate, &centre) in point.iter().zip(self.0.centre.coordinates()) {
            squares += ((coordinate - centre) / self.0.radius).square();
        }
        // The margin keeps its own draws inside, despite rounding.
        unless(squares.gt(1.0 + 1e-12), R::from(0.0))
    }

    fn joint_ln_constant(&self) -> f64 {
        let half = self.axes() as f64 / 2.0;
        libm::lgamma(half + 1.0) - half * (libm::log(PI) + 2.0 * libm::log(self.0.radius))
    }
}

/// The uniform law in a simplex: a segment, a triangle, a tetrahedron, and so on.
///
/// ```
/// use mc_core::{Run, expectation, law::Simplex};
///
/// let triangle = Simplex::new(&[[0.0, 0.0], [3.0, 0.0], [0.0, 1.0]])?;
/// assert!(expectation(&triangle, |[x, _]| x, &Run::samples(10_000))?.agrees_with(1.0));
/// let shares = Simplex::of_probabilities(4)?;
/// assert!(expectation(&shares, |p| p[0], &Run::samples(10_000))?.agrees_with(0.25));
/// # Ok::<(), mc_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Simplex<P> {
    origin: P,
    /// Each vertex's axes and coordinates, but for the zeros.
    vertices: Vec<Vec<(usize, f64)>>,
}

impl<P: Point> Simplex<P> {
    /// The simplex with these vertices: at most one more than a vertex has coordinates.
    ///
    /// # Errors
    /// No vertices or too many, vertices of different lengths, or a coordinate that is not finite.
    pub fn new(vertices: &[P]) -> Result<Self> {
        let expected = vertices
            .first()
            .map_or(0, |first| first.coordinates().len());
        require(
            (1..=expected + 1).contains(&vertices.len()),
            "the number of vertices",
            vertices.len() as f64,
            "from 1 to the dimension plus 1",
        )?;
        let sparse = |(index, vertex): (usize, &P)| {
            require_length("a vertex", vertex.coordinates().len(), expected)?;
            require_finite(format_args!("vertex {index}"), vertex.coordinates())?;
            let entries = vertex.coordinates().iter().copied().enumerate();
            Ok(entries.filter(|&(_, entry)| entry != 0.0).collect())
        };
        Ok(Self {
            origin: P::from_coordinates(&vec![0.0; expected]),
            vertices: vertices
                .iter()
                .enumerate()
                .map(sparse)
                .collect::<Result<_>>()?,
        })
    }

    fn axes(&self) -> usize {
        self.origin.coordinates().len()
    }

    #[inline(always)]
    fn draw_from<R: Real>(&self, noise: &mut impl Noise, point: &mut [R]) {
        point.fill(R::from(0.0));
        let mut total = R::from(0.0);
        for vertex in &self.vertices {
            let weight = noise.exponential::<R>();
            total += weight;
            for &(axis, entry) in vertex {
                point[axis] += weight * entry;
            }
        }
        let scale = R::from(1.0) / total;
        for coordinate in point {
            *coordinate *= scale;
        }
    }
}

impl Simplex<Vec<f64>> {
    /// The simplex of `count` positive numbers that sum to 1. Without its last coordinate, a draw
    /// is uniform among positive numbers whose sum is below 1.
    ///
    /// # Errors
    /// A count of 0, or above 2²⁰.
    pub fn of_probabilities(count: usize) -> Result<Self> {
        let is_valid = (1..=MOST_DIMENSIONS).contains(&count);
        require(is_valid, "the dimension", count as f64, "from 1 to 2^20")?;
        Ok(Self {
            origin: vec![0.0; count],
            vertices: (0..count).map(|axis| vec![(axis, 1.0)]).collect(),
        })
    }
}

macro_rules! laws_of_points {
    ($($Shape:ident),+) => {$(
        impl<P: Point> JointLaw for $Shape<P> {
            type Point = P;

            fn dimension(&self) -> usize {
                self.axes()
            }

            #[inline(always)]
            fn draw_into<R: Real>(&self, stream: &mut Stream, point: &mut [R]) {
                self.draw_from(stream, point);
            }
        }

        impl<P: Point> Distribution<P> for $Shape<P> {
            fn sample<G: Rng + ?Sized>(&self, rng: &mut G) -> P {
                let mut point = P::zeros::<f64>(self.axes());
                self.draw_from(&mut AnyRng(rng), point.as_mut());
                P::from_coordinates(point.as_ref())
            }
        }
    )+};
}

laws_of_points!(Sphere, Ball, Simplex);
