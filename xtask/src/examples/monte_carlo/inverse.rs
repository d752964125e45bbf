//! The inverse transform: a quantile function turns uniform draws into draws of its law.

use diag::plot::{Layer, Plot};
use mc_core::law::InverseTransform;
use mc_core::{expectation, formula, sample};

use crate::{Lesson, Result};

pub(super) const TITLE: &str = "The inverse transform";
pub(super) const PROBLEM: &str = "If U is uniform on (0, 1), then F⁻¹(U) has the distribution \
    function F. The Weibull law with shape 2 and scale 1 has F(x) = 1 − exp(−x²), so √(−ln(1 − \
    U)) is a draw from it. Its mean is √π/2.";

pub(super) fn run(lesson: &mut Lesson) -> Result<()> {
    let weibull = InverseTransform::new(formula!(|u| (-(1.0 - u).ln()).sqrt()));

    let mean = expectation(&weibull, |x| x, &lesson.samples(10_000_000))?;
    lesson.simulated("mean", "Mean", mean, 0.886226925452758);

    let cdf = |x: f64| 1.0 - (-x * x).exp();
    let paths = (1..20).map(|step| {
        let u = f64::from(step) / 20.0;
        let x = (-(1.0 - u).ln()).sqrt();
        Layer::line([(0.0, u), (x, u), (x, 0.0)])
            .with_thin_stroke()
            .with_colour(diag::plot::Colour::Grey)
    });
    let plot = Plot::new("x", "u = F(x)")
        .with_layers(paths)
        .with_layer(Layer::curve(0.0, 3.0, cdf));
    lesson.plot(
        "Evenly spaced u land close together where F is steep.",
        plot,
    )?;

    let draws = sample(&weibull, &lesson.samples(50_000))?;
    let density = |x: f64| 2.0 * x.max(0.0) * (-x * x).exp();
    let plot =
        Plot::new("x", "density").with_layers(Layer::histogram_with_density(&draws, density));
    lesson.plot("50,000 draws under the Weibull density.", plot)
}
