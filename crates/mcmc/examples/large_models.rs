//! Fits models of the sizes that people bring, to simulated data, and prints a Markdown table:
//! `cargo run --release -p mcmc --example large_models [PART OF A NAME] [SEED]`.

use std::time::Instant;

use mcmc::build::*;
use mcmc::{Fit, Result, Run, Stream};

type Build = fn(&mut Stream) -> Result<Model<'static>>;

fn main() -> Result<()> {
    let wanted = std::env::args().nth(1).unwrap_or_default();
    let seed =
        (std::env::args().nth(2)).map_or(0, |seed| seed.parse().expect("a seed is a number"));
    let models: [(&str, Build); 7] = [
        ("Eight schools, centred", |_| schools()),
        (
            "Regression on 25 collinear predictors, 5000 rows",
            collinear,
        ),
        ("Varying intercepts and slopes, 85 groups", |stream| {
            groups(85, 919, stream)
        }),
        ("Item response, 20 items and 100 people", items),
        ("Stochastic volatility, 2500 days", volatility),
        ("Varying intercepts and slopes, 5000 groups", |stream| {
            groups(5000, 50_000, stream)
        }),
        (
            "Logistic regression, 10 predictors, a million rows",
            logistic_regression,
        ),
    ];
    println!(
        "| Model | Numbers reported | Seconds to trace | To converge | Least ESS |\n|---|---|---|---|---|"
    );
    for (name, build) in models.into_iter().filter(|model| model.0.contains(&wanted)) {
        let start = Instant::now();
        let mut model = build(&mut Stream::new(1, 0))?;
        let (traced, start) = (start.elapsed().as_secs_f64(), Instant::now());
        let fit = model.sample_within(&Run::samples(400_000).with_seed(seed))?;
        let seconds = start.elapsed().as_secs_f64();
        let posterior = Fit::converged(fit)?;
        let rows = posterior.summary.parameters();
        let sizes = rows
            .iter()
            .flat_map(|row| [row.ess_bulk, row.ess_tail])
            .flatten();
        let least = sizes.map(|ess| ess.value).fold(f64::INFINITY, f64::min);
        println!(
            "| {name} | {} | {traced:.3} | {seconds:.2} | {least:.0} |",
            rows.len()
        );
    }
    Ok(())
}

fn normals(count: usize, stream: &mut Stream) -> Vec<f64> {
    (0..count).map(|_| stream.normal()).collect()
}

/// Whether an event with these log odds comes about.
fn happens(log_odds: f64, stream: &mut Stream) -> bool {
    stream.uniform::<f64>() * (1.0 + Number::exp(-log_odds)) < 1.0
}

fn schools() -> Result<Model<'static>> {
    let effects = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
    let errors = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];
    Model::build(|m| {
        let mu = m.parameter("mu", normal(0.0, 5.0));
        let tau = m.parameter("tau", cauchy(0.0, 5.0).positive());
        let theta = m.parameters("theta", 8, normal(mu, tau));
        for j in 0..8 {
            m.observe("y", effects[j], normal(theta[j], errors[j]));
        }
    })
}

fn collinear(stream: &mut Stream) -> Result<Model<'static>> {
    let row = |_| {
        let common = 10.0 + stream.normal::<f64>();
        Vec::from_iter(normals(25, stream).iter().map(|own| common + 0.05 * own))
    };
    let x: Vec<Vec<f64>> = (0..5000).map(row).collect();
    let y = Vec::from_iter(
        x.iter()
            .map(|row| 3.0 + row[0] - 0.5 * row[7] + stream.normal::<f64>()),
    );
    Model::build(|m| {
        let intercept = m.parameter("intercept", student_t(3.0, 0.0, 10.0));
        let slopes = m.parameters("slope", 25, normal(0.0, 1.0));
        let sigma = m.parameter("sigma", exponential(1.0));
        m.observe("y", &y, normal(intercept + m.linear(&x, &slopes), sigma));
    })
}

/// Groups of very unequal size, as in the radon data.
fn groups(count: usize, rows: usize, stream: &mut Stream) -> Result<Model<'static>> {
    let (a, b, x) = (
        normals(count, stream),
        normals(count, stream),
        normals(rows, stream),
    );
    let group = Vec::from_iter(
        (0..rows).map(|_| (stream.uniform::<f64>().square() * count as f64) as usize),
    );
    let mean = |row: usize| 1.5 + 0.35 * a[group[row]] + (0.25 * b[group[row]] - 0.7) * x[row];
    let y = Vec::from_iter((0..rows).map(|row| mean(row) + 0.7 * stream.normal::<f64>()));
    Model::build(|m| {
        let [a, b] = ["intercept", "slope"].map(|name| {
            let mu = m.parameter(format!("mu_{name}"), normal(0.0, 10.0));
            let tau = m.parameter(format!("tau_{name}"), normal(0.0, 1.0).positive());
            m.pick(
                m.parameters(name, count, normal(mu, tau)),
                group.iter().copied(),
            )
        });
        let sigma = m.parameter("sigma", normal(0.0, 1.0).positive());
        m.observe("y", &y, normal(a + b * m.column(&x), sigma));
    })
}

fn items(stream: &mut Stream) -> Result<Model<'static>> {
    let (abilities, difficulties, sharpness) = (
        normals(100, stream),
        normals(20, stream),
        normals(20, stream),
    );
    let (item, person) = (
        (0..2000).map(|row| row / 100),
        (0..2000).map(|row| row % 100),
    );
    let log_odds =
        |(i, j): (usize, usize)| Number::exp(0.4 * sharpness[i]) * (abilities[j] - difficulties[i]);
    let y = Vec::from_iter(
        item.clone()
            .zip(person.clone())
            .map(|pair| happens(log_odds(pair), stream)),
    );
    Model::build(|m| {
        let scale = |name: &str| m.parameter(name, cauchy(0.0, 2.0).positive());
        let theta = m.parameters("theta", 100, normal(0.0, scale("sigma_theta")));
        let a = m.parameters("a", 20, lognormal(0.0, scale("sigma_a")));
        let mu_b = m.parameter("mu_b", normal(0.0, 5.0));
        let b = m.parameters("b", 20, normal(mu_b, scale("sigma_b")));
        let log_odds = m.pick(&a, item.clone()) * (m.pick(&theta, person) - m.pick(&b, item));
        m.observe("y", &y, bernoulli_logit(log_odds));
    })
}

fn volatility(stream: &mut Stream) -> Result<Model<'static>> {
    let mut level = -1.0;
    let returns = Vec::from_iter((0..2500).map(|_| {
        level = -1.0 + 0.95 * (level + 1.0) + 0.25 * stream.normal::<f64>();
        Number::exp(level / 2.0) * stream.normal::<f64>()
    }));
    Model::build(|m| {
        let mu = m.parameter("mu", cauchy(0.0, 10.0));
        let phi = m.parameter("phi", uniform(-1.0, 1.0));
        let sigma = m.parameter("sigma", cauchy(0.0, 5.0).positive());
        let mut h = vec![m.parameter("h[0]", normal(mu, sigma / (1.0 - phi * phi).sqrt()))];
        for day in 1..returns.len() {
            h.push(m.parameter(
                format!("h[{day}]"),
                normal(mu + phi * (h[day - 1] - mu), sigma),
            ));
        }
        m.observe(
            "y",
            &returns,
            normal(0.0, (m.pick(&h, 0..h.len()) / 2.0).exp()),
        );
    })
}

fn logistic_regression(stream: &mut Stream) -> Result<Model<'static>> {
    let x = Vec::from_iter(
        (0..1_000_000).map(|_| std::array::from_fn::<f64, 10, _>(|_| stream.normal())),
    );
    let y = Vec::from_iter(
        x.iter()
            .map(|row| happens(0.5 * row[0] - row[1] + 0.1 * row[2], stream)),
    );
    Model::build(|m| {
        let intercept = m.parameter("intercept", normal(0.0, 2.5));
        let slopes = m.parameters("slope", 10, normal(0.0, 2.5));
        m.observe("y", &y, bernoulli_logit(intercept + m.linear(&x, &slopes)));
    })
}
