//! Gibbs sampling: draw each coordinate given the others.

use diag::plot::{Layer, Plot};
use mcmc::law::Normal;
use mcmc::{Density, Gibbs, Lanes, Metropolis, REAL, RandomWalk, Sampler, Scan, Target, formula};

use super::figures::{REPEATS, means, plot_chains};
use crate::{Lesson, Result};

pub(super) const TITLE: &str = "Gibbs sampling";
pub(super) const PROBLEM: &str = "X and Y are jointly normal with means 1 and −1, deviations 1 \
    and 2, and correlation 0.5. Given Y, X is normal with mean 1 + (Y + 1)/4 and variance 3/4. \
    Given X, Y is normal with mean X − 2 and variance 3. Drawing each in turn needs no accept \
    step. Where a conditional cannot be drawn from, a Metropolis step on it does as well.";

pub(super) fn run(lesson: &mut Lesson) -> Result<()> {
    let draw_x = Gibbs::new(formula!(|[x, y]: &mut [Lanes; 2], stream| {
        *x = 1.0 + (*y + 1.0) / 4.0 + 0.75f64.sqrt() * stream.normal::<Lanes>();
    }));
    let draw_y = Gibbs::new(formula!(|[x, y]: &mut [Lanes; 2], stream| {
        *y = *x - 2.0 + 3f64.sqrt() * stream.normal::<Lanes>();
    }));
    let sweep = Scan::in_order((draw_x.clone(), draw_y));
    let moments = formula!(|[x, y]: [Lanes; 2]| [x, y, (x - 1.0) * (y + 1.0)]);

    let [mean_x, mean_y, covariance] =
        Sampler::new(sweep.clone(), [1.0, -1.0]).estimate(moments, &lesson.samples(20_000_000))?;
    lesson.simulated("mean_x", "Mean of X", mean_x, 1.0);
    lesson.simulated("mean_y", "Mean of Y", mean_y, -1.0);
    lesson.simulated("cov", "Covariance", covariance, 1.0);

    let y_given_x = Target::new(
        [REAL; 2],
        formula!(|[x, y]| -(y - (x - 2.0)).square() / 6.0),
    )?;
    let step_y = Metropolis::new(y_given_x, RandomWalk::normal(4.0)?.on(1..2));
    let mut within = Sampler::new(Scan::in_order((draw_x, step_y)), [1.0, -1.0]);
    let [.., covariance] = within.estimate(moments, &lesson.samples(20_000_000))?;
    lesson.simulated(
        "within_cov",
        "Covariance, with a Metropolis step for Y",
        covariance,
        1.0,
    );

    // The tutorial takes 5000 sweeps and drops 2500.
    let mut repeats = Sampler::new(sweep, [1.0, -1.0])
        .with_chains(REPEATS)
        .with_burn_in(2500);
    let draws = repeats
        .sample(&lesson.samples(2500 * REPEATS as u64))?
        .draws
        .with_names(["x", "y"])?;
    let (x, y) = (draws.parameter("x")?, draws.parameter("y")?);
    let marginal = Normal::new(1.0, 1.0)?;
    plot_chains(lesson, x, Some(&|x| marginal.ln_density(x).exp()), 10)?;

    let one_run = x.to_vec().into_iter().zip(y.to_vec()).take(2500);
    lesson.plot(
        "The 2500 draws of one run as long as the tutorial's.",
        Plot::new("x", "y").with_layer(Layer::points(one_run)),
    )?;
    let plot = Plot::new("mean of x", "mean of y")
        .with_layer(Layer::points(means(x).into_iter().zip(means(y))));
    lesson.plot(
        format!("The means of {REPEATS} such runs. The tutorial printed none of its own."),
        plot,
    )
}
