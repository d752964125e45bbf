//! A small fault in a sampler gives a wrong law, however long it runs.

use mcmc::law::Beta;
use mcmc::{Density, Kernel, Lanes, Law, Metropolis, RandomWalk, Sampler, Step, check_kernel};

use super::figures::{ks_distances, place_published, repeat_published};
use super::walk::{cdf, density, target};
use crate::{Lesson, Result};

pub(super) const TITLE: &str = "The tutorial's walk is biased";
pub(super) const PROBLEM: &str = "When a proposal leaves (0, 1), the tutorial's Beta walk jumps \
    back to its start at 0.1. That looks harmless, but it breaks detailed balance. Here is that \
    kernel beside the correct one, with two tests that tell them apart.";

const START: f64 = 0.1;

#[derive(Clone)]
struct FaultyWalk(Beta);

impl Kernel for FaultyWalk {
    type Real = Lanes;
    type State = Lanes;
    type Memory = ();

    fn start(&self, _: &Lanes) -> mcmc::Result<()> {
        Ok(())
    }

    #[inline(always)]
    fn step(&self, x: &mut Lanes, _: &mut (), step: &mut Step<Lanes>) -> mcmc::Result<()> {
        let y = *x + 0.4 * (step.stream.uniform::<Lanes>() - 0.5);
        let accepted = step.accept(self.0.ln_kernel(y) - self.0.ln_kernel(*x));
        // The fault. A correct walk stays at x.
        *x = (y.lt(0.0) | y.gt(1.0)).select(START, accepted.select(y, *x));
        Ok(())
    }
}

pub(super) fn run(lesson: &mut Lesson) -> Result<()> {
    let beta = Beta::new(2.0, 7.0)?;
    let walk = Metropolis::new(target()?, RandomWalk::uniform(0.2)?);
    let correct = examine(lesson, "Stays put", walk)?;
    let faulty = examine(lesson, "Jumps back", FaultyWalk(beta))?;
    let header = [
        "Kernel",
        "Mean (exact 0.22222)",
        "Share of draws at 0.1",
        "Test for chains, p",
        "Kernel check, p",
    ];
    lesson.table(&header, [correct.row, faulty.row]);
    lesson.check(
        "The test for chains and the kernel check both reject the faulty walk.",
        faulty.p_values.iter().all(|&p| p < 1e-3),
    );
    lesson.check(
        "Neither rejects the correct walk, at the 0.01% level.",
        correct.p_values.iter().all(|&p| p > 1e-4),
    );

    let draws = repeat_published(lesson, Sampler::new(FaultyWalk(beta), START), (999, 2001))?;
    let x = draws.parameter("x")?;
    lesson.plot(
        "The faulty walk piles draws up at its start.",
        x.plot_histogram_with_density(density),
    )?;
    place_published(
        lesson,
        "KS distance of the faulty walk, unthinned",
        &ks_distances(x, cdf)?.0,
        0.0894,
    )
}

struct Findings {
    row: Vec<String>,
    p_values: [f64; 2],
}

fn examine<K>(lesson: &mut Lesson, name: &str, kernel: K) -> Result<Findings>
where
    K: Kernel<Real = Lanes, State = Lanes> + Clone,
{
    let figures = |x: Lanes| [x, x.equals(START).select(1.0, 0.0)];
    let [mean, at_start] =
        Sampler::new(kernel.clone(), START).estimate(figures, &lesson.samples(10_000_000))?;

    // This test allows for autocorrelation, so it needs no thinning.
    let one_chain = Sampler::new(kernel.clone(), START)
        .with_chains(1)
        .sample(&lesson.samples(100_000))?;
    let fit = one_chain.draws.parameter(0)?.test_fit(cdf)?;

    // This one starts chains at exact draws, and sees whether they still look like exact draws.
    let beta = Beta::new(2.0, 7.0)?;
    let check = check_kernel(
        &kernel,
        |stream| beta.draw(stream),
        |x| x,
        &lesson.samples(20_000),
    )?;

    let p_values = [fit.p_value, check.p_value];
    let show = |p: f64| match p {
        ..1e-4 => "below 0.0001".into(),
        _ => format!("{p:.4}"),
    };
    let share = format!("{:.1}%", 100.0 * at_start.value);
    let mut row = vec![name.into(), mean.to_string(), share];
    row.extend(p_values.map(show));
    Ok(Findings { row, p_values })
}
