//! Queues, against their formulas.

use stochproc::law::{Exp, ExpMixture, LogNormal, Lomax};
use stochproc::{Amount, Mg1, Mmc, Period, Queue, Run, Tandem, Timing};

use crate::Input;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

pub(super) fn add(inputs: &mut Vec<Input>) {
    for family in [loads, percentiles, long_services, limited_room] {
        family(inputs).expect("the laws and the queues are valid");
    }
}

fn mean_wait(
    family: &'static str,
    name: &str,
    exact: f64,
    budget: &Run<'static>,
    queue: Queue,
) -> Input {
    let simulate = move |run: &Run| {
        queue
            .simulate(run)
            .map(|report| report.measures().mean_wait)
    };
    Input::new(
        family,
        format!("{name}, Queue"),
        exact,
        budget.clone(),
        simulate,
    )
}

/// The mean wait at one server, by both simulators.
fn mean_waits(
    family: &'static str,
    name: &str,
    exact: f64,
    budget: &Run<'static>,
    rate: f64,
    service: Timing,
) -> Result<[Input; 2]> {
    let gaps = Exp::new(rate)?;
    let line = Tandem::new(gaps, service.clone())?;
    let on_lanes = move |run: &Run| line.mean_wait(run);
    Ok([
        mean_wait(family, name, exact, budget, Queue::new(gaps, service)?),
        Input::new(
            family,
            format!("{name}, Tandem"),
            exact,
            budget.clone(),
            on_lanes,
        ),
    ])
}

fn loads(inputs: &mut Vec<Input>) -> Result {
    let to = |error| Run::to_relative_error(error).with_cap(1_000_000);
    for (load, budget, is_ordinary) in [
        (0.5, Run::samples(5000), false),
        (0.5, Run::samples(10_000), false),
        (0.5, Run::samples(100_000), true),
        (0.5, to(0.03), true),
        (0.8, Run::samples(20_000), false),
        (0.8, Run::samples(50_000), false),
        (0.8, Run::samples(100_000), false),
        (0.8, to(0.1), true),
        (0.85, Run::samples(2_000_000), true),
        (0.9, Run::samples(50_000), false),
        (0.9, Run::samples(200_000), false),
        (0.9, Run::samples(400_000), false),
        (0.95, Run::samples(1_000_000), false),
    ] {
        let (name, exact) = (format!("load {load}"), load / (1.0 - load));
        let service = stochproc::IntoTiming::into_timing(Exp::new(1.0)?)?;
        for input in mean_waits("M/M/1 mean waits", &name, exact, &budget, load, service)? {
            inputs.push(
                input
                    .ordinary_if(is_ordinary)
                    .quick_if(budget.cap() <= 50_000),
            );
        }
    }
    Ok(())
}

fn lognormal(sigma: f64) -> Result<Amount> {
    Ok(Amount::new(LogNormal::new(-sigma * sigma / 2.0, sigma)?)?)
}

fn lomax(shape: f64) -> Result<Amount> {
    Ok(Amount::new(Lomax::new(shape, shape - 1.0)?)?)
}

fn percentiles(inputs: &mut Vec<Input>) -> Result {
    for (law, service, load, level, count) in [
        (
            "exponential",
            Amount::new(Exp::new(1.0)?)?,
            0.5,
            0.95,
            100_000,
        ),
        (
            "exponential",
            Amount::new(Exp::new(1.0)?)?,
            0.5,
            0.99,
            30_000,
        ),
        (
            "exponential",
            Amount::new(Exp::new(1.0)?)?,
            0.8,
            0.95,
            100_000,
        ),
        ("lognormal σ 0.5", lognormal(0.5)?, 0.7, 0.99, 100_000),
        ("lognormal σ 0.5", lognormal(0.5)?, 0.7, 0.999, 300_000),
        ("lognormal σ 0.5", lognormal(0.5)?, 0.7, 0.999, 1_000_000),
        ("lognormal σ 1", lognormal(1.0)?, 0.7, 0.99, 300_000),
        ("lognormal σ 1", lognormal(1.0)?, 0.7, 0.999, 1_000_000),
        ("Lomax 2.2", lomax(2.2)?, 0.8, 0.95, 100_000),
        ("Lomax 2.2", lomax(2.2)?, 0.5, 0.9, 300_000),
        ("Lomax 3", lomax(3.0)?, 0.5, 0.95, 100_000),
    ] {
        let exact = Mg1::new(load, &service)?.wait_quantile(level)?.value;
        let queue = Queue::new(Exp::new(load)?, service)?;
        let quantile = move |run: &Run| queue.simulate(run)?.wait_quantile(level);
        let name = format!("{law}, load {load}, level {level}");
        let input = Input::new(
            "Percentiles of waits",
            name,
            exact,
            Run::samples(count),
            quantile,
        );
        let is_ordinary = (law, load, level) == ("exponential", 0.5, 0.95);
        inputs.push(input.ordinary_if(is_ordinary).quick_if(count == 30_000));
    }
    Ok(())
}

fn long_services(inputs: &mut Vec<Input>) -> Result {
    let rare_jam = Amount::new(ExpMixture::new([(0.9999, 1.0), (0.0001, 0.01)])?)?;
    for (law, service) in [
        ("lognormal σ 1", lognormal(1.0)?),
        ("lognormal σ 1.5", lognormal(1.5)?),
        ("Lomax 2.5", lomax(2.5)?),
        ("Lomax 4.5", lomax(4.5)?),
        ("a rare jam", rare_jam),
    ] {
        let exact = Mg1::new(0.5, &service)?.measures().mean_wait;
        let named = stochproc::IntoTiming::into_timing(&service)?;
        for budget in [
            Run::samples(100_000),
            Run::to_relative_error(0.05).with_cap(300_000),
        ] {
            inputs.extend(mean_waits(
                "Long services",
                law,
                exact,
                &budget,
                0.5,
                named.clone(),
            )?);
        }
        let (name, own) = (format!("{law} as a user's own"), Timing::from_law(service)?);
        let [_, on_lanes] = mean_waits(
            "Long services",
            &name,
            exact,
            &Run::samples(1_000_000),
            0.5,
            own,
        )?;
        inputs.push(on_lanes);
    }
    for shape in [1.5, 2.5] {
        // With servers to spare, a stay is a service.
        let day =
            Queue::from_periods([Period::new(10.0, 2.0)?], lomax(shape)?)?.with_servers(100)?;
        let stay = move |run: &Run| {
            day.simulate(run)
                .map(|report| report.measures().mean_sojourn)
        };
        let name = format!("Lomax {shape}, a day's mean stay");
        inputs.push(Input::new(
            "Long services",
            name,
            1.0,
            Run::samples(640),
            stay,
        ));
    }
    Ok(())
}

fn limited_room(inputs: &mut Vec<Input>) -> Result {
    let (family, budget) = ("Limited room", Run::samples(100_000));
    for shape in [2.5, 3.5] {
        // The capacity is all but never reached.
        let exact = Mg1::new(0.5, lomax(shape)?)?.measures().mean_wait;
        let queue = Queue::new(Exp::new(0.5)?, lomax(shape)?)?.with_capacity(200_000)?;
        let name = format!("Lomax {shape}, room for 200,000");
        inputs.push(mean_wait(family, &name, exact, &budget, queue).quick_if(shape == 2.5));
    }
    for (rate, capacity) in [(2.0, 10), (2.0, 100), (1.1, 50), (1.0, 30)] {
        let exact = Mmc::new(rate, 1.0)?
            .with_capacity(capacity)?
            .solve()?
            .measures()
            .mean_wait;
        let queue = Queue::new(Exp::new(rate)?, Exp::new(1.0)?)?.with_capacity(capacity)?;
        let (name, target) = (
            format!("load {rate}, room for {capacity}"),
            Run::to_relative_error(0.05),
        );
        let input = mean_wait(family, &name, exact, &target.with_cap(300_000), queue);
        inputs.push(input.ordinary_if(capacity == 10));
    }
    for (law, service) in [
        ("lognormal σ 1", lognormal(1.0)?),
        ("Lomax 1.5", lomax(1.5)?),
        ("Lomax 2", lomax(2.0)?),
    ] {
        // Erlang's loss formula holds for any law of service times.
        let lines = Mmc::new(8.0, 1.0)?.with_servers(10)?.with_capacity(10)?;
        let exact = lines.solve()?.measures().block_probability;
        let lines = Queue::new(Exp::new(8.0)?, service)?
            .with_servers(10)?
            .with_capacity(10)?;
        let blocked = move |run: &Run| {
            lines
                .simulate(run)
                .map(|report| report.measures().block_probability)
        };
        inputs.push(Input::new(
            family,
            format!("{law}, ten lines"),
            exact,
            budget.clone(),
            blocked,
        ));
    }
    Ok(())
}
