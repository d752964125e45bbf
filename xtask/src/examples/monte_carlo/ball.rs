//! Uniform points in a ball, where rejection from the cube would almost never hit.

use diag::plot::{Layer, Plot};
use mc_core::law::Ball;
use mc_core::{Lanes, expectation, formula, sample, volume};

use crate::{Lesson, Result};

pub(super) const TITLE: &str = "Inside a ten-dimensional ball";
pub(super) const PROBLEM: &str = "Normal draws, divided by their length, are uniform on a \
    sphere. Draw on the sphere in twelve dimensions and drop two coordinates, and the rest are \
    uniform inside the ball in ten. The share of the ball within radius r is r¹⁰, so most of it \
    lies near its surface, and the mean squared radius is 10/12.";

pub(super) fn run(lesson: &mut Lesson) -> Result<()> {
    let ball = Ball::new([0.0; 10], 1.0)?;
    let radius2 = formula!(|point: [Lanes; 10]| point.iter().map(|x| x.square()).sum::<Lanes>());

    let mean = expectation(&ball, radius2, &lesson.samples(2_000_000))?;
    lesson.simulated("radius2", "Mean squared radius", mean, 5.0 / 6.0);

    let is_inside = formula!(|point| radius2(point).le(1.0));
    let size = volume([(-1.0, 1.0); 10], is_inside, &lesson.samples(2_000_000))?;
    lesson.note(format!(
        "The ball's volume is {size}, and that of the cube around it 1024, so rejection from the \
         cube would keep one try in {:.0}.",
        1024.0 / size.value
    ));

    let draws = sample(&ball, &lesson.samples(50_000))?;
    let length = |point: &[f64]| point.iter().map(|x| x * x).sum::<f64>().sqrt();
    let radii: Vec<f64> = draws.chunks(10).map(length).collect();
    let density = |r: f64| 10.0 * r.min(1.0).powi(9);
    let plot =
        Plot::new("radius", "density").with_layers(Layer::histogram_with_density(&radii, density));
    lesson.plot("The radii of 50,000 draws, under 10 r⁹.", plot)?;

    let shadow = draws.chunks(10).take(2000).map(|x| (x[0], x[1]));
    let angles = (0..=180).map(|step| f64::from(2 * step).to_radians());
    let plot = Plot::new("first coordinate", "second coordinate")
        .with_equal_aspect()
        .with_layer(Layer::points(shadow))
        .with_layer(Layer::line(angles.map(|angle| angle.sin_cos())));
    lesson.plot("Yet any two coordinates keep near the centre.", plot)
}
