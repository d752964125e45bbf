//! Hit or miss: an area is the chance that a random point lands in it.

use std::f64::consts::{PI, TAU};

use diag::plot::{Colour, Layer, Plot};
use mc_core::law::{Normal, Uniform};
use mc_core::{Lanes, Mask, expectation, formula, sample, volume};

use crate::{Lesson, Result};

pub(super) const TITLE: &str = "Areas by hit or miss";
pub(super) const PROBLEM: &str = "Scatter points over the unit square. The share that land in \
    the star r ≤ 0.3 + 0.1 cos 5θ, drawn about its centre, estimates the star's area.\n\n\
    The area under a ROC curve (AUC) is a probability too: that a positive case, scoring X ~ \
    N(1, 1), outscores a negative one, scoring Y ~ N(0, 1).";

const SQUARE: [(f64, f64); 2] = [(0.0, 1.0); 2];
const STAR_AREA: f64 = 0.095 * PI;

#[inline(always)]
fn in_star([x, y]: [Lanes; 2]) -> Mask {
    let (x, y) = (x - 0.5, y - 0.5);
    let r = (x * x + y * y).sqrt();
    let cos = x / r;
    let cos_5_theta = 16.0 * cos.powi(5) - 20.0 * cos.powi(3) + 5.0 * cos;
    r.le(0.3 + 0.1 * cos_5_theta)
}

pub(super) fn run(lesson: &mut Lesson) -> Result<()> {
    let star = volume(SQUARE, in_star, &lesson.samples(10_000_000))?;
    lesson.simulated("star", "Area of the star", star, STAR_AREA);

    let scores = [Normal::new(1.0, 1.0)?, Normal::new(0.0, 1.0)?];
    let auc = expectation(
        &scores,
        formula!(|[x, y]| x.gt(y)),
        &lesson.samples(10_000_000),
    )?;
    lesson.simulated("auc", "AUC, P(X > Y)", auc, 0.760249938906523);

    lesson.note(
        "Each point is a coin toss with chance p, so n of them have a standard error of \
         √(p(1 − p)/n) in any dimension. One more digit costs a hundred times the points.",
    );
    plot_points(lesson)?;
    plot_errors(lesson)
}

fn plot_points(lesson: &mut Lesson) -> Result<()> {
    let points = sample(&[Uniform::standard(); 2], &lesson.samples(2000))?;
    let points = points.as_chunks().0.iter().map(|&[x, y]| (x, y));
    let (hits, misses): (Vec<_>, Vec<_>) =
        points.partition(|&(x, y)| in_star([x.into(), y.into()]).all());
    let outline = (0..=360).map(|degree| {
        let theta = TAU * f64::from(degree) / 360.0;
        let r = 0.3 + 0.1 * (5.0 * theta).cos();
        (0.5 + r * theta.cos(), 0.5 + r * theta.sin())
    });
    let caption = format!("Of 2000 points, {} hit the star.", hits.len());
    let plot = Plot::new("x", "y")
        .with_equal_aspect()
        .with_size(560, 440)
        .with_layer(Layer::points(hits).with_label("hit"))
        .with_layer(Layer::points(misses).with_label("miss"))
        .with_layer(Layer::line(outline).with_colour(Colour::Black));
    lesson.plot(caption, plot)
}

fn plot_errors(lesson: &mut Lesson) -> Result<()> {
    const RUNS: u32 = 30;
    let mut errors = Vec::new();
    for count in (6..=20).map(|power| 1 << power) {
        let mut squares = 0.0;
        for _ in 0..RUNS {
            let area = volume(SQUARE, in_star, &lesson.samples(count))?;
            squares += (area.value - STAR_AREA).powi(2);
        }
        errors.push((count as f64, (squares / f64::from(RUNS)).sqrt()));
    }
    let theory = |n: f64| (STAR_AREA * (1.0 - STAR_AREA) / n).sqrt();
    let plot = Plot::new("points, n", "error in the area")
        .with_log_x()
        .with_log_y()
        .with_size(560, 440)
        .with_layer(Layer::points(errors).with_label("seen"))
        .with_layer(
            Layer::curve(50.0, 1.5e6, theory)
                .with_label("√(p(1 − p)/n)")
                .with_dashes(),
        );
    lesson.plot(
        format!("The root mean square error of {RUNS} runs falls as 1/√n."),
        plot,
    )
}
