//! What the lessons on samplers draw and measure alike.

use diag::plot::{Colour, Layer, Plot};
use diag::{Chains, Draws, ks_one_sample};
use mcmc::{Kernel, Lanes, Sampler};

use crate::{Lesson, Result};

/// How many times a published run is repeated, each time as one chain.
pub(super) const REPEATS: usize = 1024;

/// The draws of `x` from so many repeats of a run that drops some steps and keeps the next ones.
pub(super) fn repeat_published(
    lesson: &mut Lesson,
    sampler: Sampler<impl Kernel<Real = Lanes, State = Lanes>>,
    (dropped, kept): (u64, u64),
) -> Result<Draws> {
    let mut sampler = sampler.with_chains(REPEATS).with_burn_in(dropped);
    draws_of_x(lesson, &mut sampler, kept * REPEATS as u64)
}

/// So many draws, of a parameter called `x`.
pub(super) fn draws_of_x(
    lesson: &mut Lesson,
    sampler: &mut Sampler<impl Kernel<Real = Lanes, State = Lanes>>,
    count: u64,
) -> Result<Draws> {
    let sample = sampler.sample(&lesson.samples(count))?;
    Ok(sample.draws.with_names(["x"])?)
}

/// The start of one chain, the histogram of all under their `density`, and their autocorrelation.
pub(super) fn plot_chains(
    lesson: &mut Lesson,
    chains: Chains,
    density: Option<&dyn Fn(f64) -> f64>,
    lags: usize,
) -> Result<()> {
    let first = chains
        .to_vec()
        .into_iter()
        .take(chains.draws_per_chain().min(1500));
    let trace = Layer::line((1..).map(f64::from).zip(first)).with_thin_stroke();
    lesson.plot(
        "The first draws of one chain.",
        Plot::new("draw", chains.name()).with_layer(trace),
    )?;
    let histogram = match density {
        Some(density) => chains.plot_histogram_with_density(density),
        None => chains.plot_histogram(),
    };
    lesson.plot("The draws of all chains.", histogram)?;
    let time = chains.autocorrelation_time()?;
    let caption = format!("Autocorrelation. About {time:.1} draws are worth one independent draw.");
    lesson.plot(caption, chains.plot_autocorrelation(lags)?)
}

/// Each chain's mean.
pub(super) fn means(chains: Chains) -> Vec<f64> {
    chains
        .view()
        .outer_iter()
        .filter_map(|chain| chain.mean())
        .collect()
}

/// Each chain's Kolmogorov-Smirnov distance from `cdf`, and the share of chains that the test
/// rejects at the 5% level, by the asymptotic p-value that the tutorial uses.
pub(super) fn ks_distances(
    chains: Chains,
    cdf: impl Fn(f64) -> f64 + Sync,
) -> Result<(Vec<f64>, f64)> {
    let (mut distances, mut rejected) = (Vec::new(), 0.0);
    for chain in chains.view().outer_iter() {
        let test = ks_one_sample(&chain.to_vec(), &cdf)?;
        distances.push(test.distance);
        rejected += f64::from(test.asymptotic_p_value() < 0.05);
    }
    Ok((distances, rejected / chains.chain_count() as f64))
}

/// Shows where a published figure falls among the same figure from many runs like it.
pub(super) fn place_published(
    lesson: &mut Lesson,
    name: &str,
    runs: &[f64],
    published: f64,
) -> Result<()> {
    let below = runs.iter().filter(|&&run| run < published).count() as f64 / runs.len() as f64;
    let plot = Plot::new(name, "density")
        .with_layer(Layer::histogram(runs).with_label("our runs"))
        .with_layer(
            Layer::vertical(published)
                .with_label("published")
                .with_colour(Colour::Red),
        );
    let caption = format!(
        "{} runs as long as the tutorial's. Its {published} is above {:.1}% of them.",
        runs.len(),
        100.0 * below
    );
    lesson.plot(caption, plot)
}
