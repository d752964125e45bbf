//! No input panics or hangs, and no NaN comes out.

use std::fmt::Debug;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use stochproc::law::*;
use stochproc::*;

/// `STOCHPROC_CASES=20000` turns the quick sample into a search.
fn config(usual: u32) -> ProptestConfig {
    let cases = std::env::var("STOCHPROC_CASES")
        .ok()
        .and_then(|cases| cases.parse().ok());
    ProptestConfig {
        cases: cases.unwrap_or(usual),
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    }
}

fn number() -> impl Strategy<Value = f64> {
    let invalid = [
        f64::NAN,
        f64::INFINITY,
        f64::NEG_INFINITY,
        -1.0,
        -0.0,
        0.0,
        5e-324,
        f64::MAX,
    ];
    let extreme = [1e-50, 1e-20, 1e-9, 1.0 - 1e-15, 1.0, 2.0, 1e9, 1e20, 1e50];
    prop_oneof![1 => select(invalid.to_vec()), 3 => select(extreme.to_vec()), 6 => 0.0..3.0]
}

fn count() -> impl Strategy<Value = usize> {
    prop_oneof![1 => select(vec![0, 1000, 1 << 40, usize::MAX]), 3 => 1..6usize]
}

fn amount() -> impl Strategy<Value = Amount> {
    let parts = (0..10, [number(), number(), number(), number()], 0..6);
    parts.prop_filter_map("refused", |(family, [a, b, c, d], layers)| {
        let law = match family {
            0 => Amount::new(Exp::new(a).ok()?),
            1 => Amount::new(Gamma::new(a, b).ok()?),
            2 => Amount::new(LogNormal::new(a, b).ok()?),
            3 => Amount::new(Weibull::new(a, b).ok()?),
            4 => Amount::new(Pareto::new(a, b).ok()?),
            5 => Amount::new(Lomax::new(a, b).ok()?),
            6 => Amount::new(Uniform::new(a, b).ok()?),
            7 => Amount::new(Dirac::new(a).ok()?),
            8 => Amount::new(ExpMixture::new([(a, b), (c, d)]).ok()?),
            _ => Amount::new(Observed::new([a, b, c]).ok()?),
        };
        match layers {
            0 => law.ok()?.with_deductible(c).ok(),
            1 => law.ok()?.with_limit(d).ok(),
            2 => law.ok()?.with_deductible(c).ok()?.with_limit(d).ok(),
            _ => law.ok(),
        }
    })
}

/// Passes an answer on, having checked that there is no NaN in it.
#[track_caller]
fn sound<T: Debug>(result: Result<T>) -> Option<T> {
    let answer = result.ok()?;
    let text = format!("{answer:?}");
    assert!(!text.contains("NaN"), "{text:.2000}");
    Some(answer)
}

#[track_caller]
fn ordered(result: Result<Bounded>, most: f64) {
    if let Some(b) = sound(result) {
        assert!(
            0.0 <= b.lower && b.lower <= b.value && b.value <= b.upper && b.upper <= most,
            "{b:?}"
        );
    }
}

fn read_report(report: &QueueReport, time: f64, most: usize) {
    sound(Ok((report.measures(), report.arrival_scv())));
    sound(report.wait_tail(time));
    sound(report.wait_quantile(time));
    sound(report.service_level(time));
    sound(report.occupancy(most));
    report
        .periods()
        .iter()
        .for_each(|period| read_report(period, time, most));
}

#[test]
fn empty_input_is_refused() {
    let service = crate::exp(1.0);
    assert!(Observed::new([]).is_err() && ExpMixture::new([]).is_err());
    assert!(Queue::from_log([]).is_err() && Queue::from_trace([], service).is_err());
    assert!(Queue::from_periods([], service).is_err() && Network::new().solve().is_err());
    assert!(ExpMixture::new(std::iter::repeat((1.0, 1.0))).is_err());
}

proptest! {
    #![proptest_config(config(16))]

    #[test]
    fn ruin(law in amount(), [rate, premium, x, t] in [number(), number(), number(), number()], kind in 0..6usize) {
        let premium = if kind < 2 { Premium::Rate(premium) } else { Premium::Loading(premium) };
        let Ok(insurer) = Insurer::new(rate, law, premium) else { return Ok(()) };
let run = Run::samples([0, 1, 40][kind % 3]);
        ordered(insurer.ruin_probability(x, &run), 1.0);
        ordered(insurer.simulate_ruin(x, &run), 1.0);
        ordered(insurer.ruin_probability_by(x, t, &run), 1.0);
        ordered(insurer.capital(x), f64::INFINITY);
        ordered(insurer.capital_by(x, t, &run), f64::INFINITY);
        sound(insurer.lundberg_bound(x));
        sound(insurer.path(x, t, 1));
        if let Some(Ruins { deficit: Some(deficit), .. }) = sound(insurer.simulate_ruins(x, t, &run)) {
            sound(deficit.quantile(t));
        }
        let accuracy = [Accuracy::Absolute, Accuracy::Relative, Accuracy::Mesh][kind % 3](t);
        if let Ok(curve) = insurer.ruin_curve(x, accuracy) {
            ordered(curve.at(x.min(rate)), 1.0);
        }
    }

    #[test]
    fn total_claims(law in amount(), [rate, t, x] in [number(), number(), number()]) {
        let Ok(claims) = CompoundPoisson::new(rate, law) else { return Ok(()) };
sound(claims.simulate_cdf(t, x, &Run::samples(40)));
        let Ok(total) = claims.total(t) else { return Ok(()) };
        sound(Ok((total.mean(), total.variance())));
        sound(total.cdf(x));
        sound(total.quantile(x));
        sound(total.expected_shortfall(0.99));
    }

    #[test]
    fn queue_formulas(law in amount(), [a, b, c, x] in [number(), number(), number(), number()], [servers, room] in [count(), count()]) {
if let Ok(queue) = Mg1::new(a, law) {
            sound(Ok(queue.measures()));
            sound(queue.occupancy(servers));
            ordered(queue.wait_tail(x), 1.0);
            ordered(queue.wait_quantile(x), f64::INFINITY);
        }
        let Ok(plain) = Mmc::new(a, b).and_then(|queue| queue.with_servers(servers)) else { return Ok(()) };
        for queue in [Ok(plain), plain.with_capacity(room), plain.with_patience(c)].into_iter().flatten() {
            sound(queue.servers_for(x, c));
            let Ok(solution) = queue.solve() else { continue };
            sound(Ok(solution.measures()));
            sound(solution.occupancy(room));
            sound(solution.wait_tail(x));
            sound(solution.wait_quantile(x));
            sound(solution.service_level(x));
        }
    }

    #[test]
    fn queue_simulations([gaps, service] in [amount(), amount()], [a, b, x] in [number(), number(), number()], [servers, room] in [count(), count()], budget in select(vec![0, 1, 70, 2000])) {
        let run = Run::samples(budget);
        if let Ok(line) = Tandem::new(&gaps, &service) {
            sound(line.mean_wait(&run));
            sound(line.simulate(&run));
            sound(line.occupancy(room, &run));
            sound(line.departure_times(&run));
            sound(line.with_chains(servers).and_then(|line| line.mean_wait(&run)));
        }
        let queues = [
            Queue::new(&gaps, &service),
            Period::new(a, b).and_then(|p| Queue::from_periods([p, p.with_servers(room)?], &service)),
            Queue::from_trace([a, b], &service),
            Queue::from_log([(a, x), (b, a)]),
        ];
        for queue in queues.into_iter().flatten() {
            let variants = [queue.clone().with_servers(servers), queue.clone().with_capacity(room), queue.with_patience(&gaps)];
            for report in variants.into_iter().flatten().flat_map(|queue| queue.simulate(&run)) {
                read_report(&report, x, room.min(9));
            }
        }
        let network = Network::new().with_station("", servers, &service);
        if let Ok(network) = network.and_then(|n| n.with_arrivals("", &gaps)?.with_route("", "", x)) {
            sound(network.as_exponential().and_then(|network| network.solve()));
            sound(network.simulate(&run).map(|report| report.mean_sojourn()));
        }
    }
}
