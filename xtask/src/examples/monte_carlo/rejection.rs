//! Rejection sampling: throw points under an envelope, and keep those under the density.

use diag::plot::{Colour, Layer, Plot};
use diag::{Chains, ks_one_sample};
use mc_core::law::{Beta, Uniform};
use mc_core::{Estimate, Lanes, Rejection, formula, sample};

use crate::{Lesson, Result};

pub(super) const TITLE: &str = "Rejection sampling";
pub(super) const PROBLEM: &str = "To draw from Beta(2, 7), whose density is f(x) = 56 x (1 − \
    x)⁶, take a proposal q and a bound M with f ≤ M q. Draw x from q and accept it with \
    probability f(x)/(M q(x)). The accepted draws follow f exactly, and one try in M is \
    accepted.\n\n\
    The uniform proposal needs M = f(1/7), about 3.17. The closer Beta(1, 4) needs only 1.48.";

const DRAWS: u64 = 1_000_000;

fn f(x: f64) -> f64 {
    56.0 * x * (1.0 - x).powi(6)
}

pub(super) fn run(lesson: &mut Lesson) -> Result<()> {
    let ln_f = formula!(|x: Lanes| (56.0 * x * (1.0 - x).powi(6)).ln());

    let peak = f(1.0 / 7.0);
    let uniform = Rejection::new(Uniform::standard(), peak, ln_f)?;
    let accepted = uniform.sample(&lesson.samples(DRAWS))?;
    lesson
        .simulated(
            "acceptance",
            "Acceptance rate, uniform proposal",
            accepted.acceptance,
            0.315203296467764,
        )
        .with_published(0.323);

    let draws = Chains::from_slice(1, &accepted.draws)?;
    let mean = Estimate::from_std_error(
        draws.mean(),
        draws.sd()? / (DRAWS as f64).sqrt(),
        DRAWS - 1,
        DRAWS,
    );
    lesson.simulated("mean", "Mean of the draws", mean, 2.0 / 9.0);

    let closer = Rejection::new(Beta::new(1.0, 4.0)?, 1.4765625, ln_f)?;
    let rate = closer.sample(&lesson.samples(DRAWS))?.acceptance;
    lesson.simulated(
        "closer",
        "Acceptance rate, Beta(1, 4) proposal",
        rate,
        128.0 / 189.0,
    );

    test_the_law(lesson, &accepted.draws)?;
    plot_tries(lesson, "uniform", |u| u, |_| peak)?;
    plot_tries(
        lesson,
        "Beta(1, 4)",
        |u| 1.0 - u.powf(0.25),
        |x| 1.4765625 * 4.0 * (1.0 - x).powi(3),
    )
}

fn test_the_law(lesson: &mut Lesson, draws: &[f64]) -> Result<()> {
    let cdf = |x: f64| 1.0 - (1.0 - x).powi(7) * (1.0 + 7.0 * x);
    let (few, all) = (
        ks_one_sample(&draws[..323], cdf)?,
        ks_one_sample(draws, cdf)?,
    );
    lesson.note(
        "The draws are independent, so the Kolmogorov-Smirnov test applies as it stands. The \
         tutorial kept 323 draws of 1000 tries. These p-values are asymptotic, as its was.",
    );
    let row = |name: &str, distance: f64, p: f64| {
        [name.into(), format!("{distance:.4}"), format!("{p:.4}")]
    };
    lesson.table(
        &["Draws", "Distance D", "p-value"],
        [
            row("Published, 323", 0.0317, 0.9026),
            row(
                "Ours, the first 323",
                few.distance,
                few.asymptotic_p_value(),
            ),
            row("Ours, a million", all.distance, all.asymptotic_p_value()),
        ],
    );
    lesson.check(
        "A million draws pass the test at a false-alarm level of one in a million.",
        all.p_value > 1e-6,
    );
    Ok(())
}

/// The method by hand: x from the proposal, and a uniform height under the envelope M q(x).
fn plot_tries(
    lesson: &mut Lesson,
    proposal: &str,
    propose: fn(f64) -> f64,
    envelope: impl Fn(f64) -> f64,
) -> Result<()> {
    let uniforms = sample(&[Uniform::standard(); 2], &lesson.samples(1000))?;
    let tries = uniforms
        .as_chunks()
        .0
        .iter()
        .map(|&[u, v]| (propose(u), v * envelope(propose(u))));
    let (accepted, rejected): (Vec<_>, Vec<_>) = tries.partition(|&(x, height)| height <= f(x));
    let caption = format!(
        "The {proposal} proposal: {} of 1000 tries are accepted.",
        accepted.len()
    );
    let plot = Plot::new("x", "height")
        .with_layer(Layer::points(accepted).with_label("accepted"))
        .with_layer(Layer::points(rejected).with_label("rejected"))
        .with_layer(
            Layer::curve(0.0, 1.0, f)
                .with_colour(Colour::Black)
                .with_label("density"),
        )
        .with_layer(
            Layer::curve(0.0, 1.0, envelope)
                .with_colour(Colour::Black)
                .with_dashes()
                .with_label("envelope"),
        );
    lesson.plot(caption, plot)
}
