//! No input panics or hangs, and no NaN comes out as an answer.

use mcmc::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn number() -> impl Strategy<Value = f64> {
    let special = vec![
        f64::NAN,
        f64::INFINITY,
        f64::NEG_INFINITY,
        0.0,
        -1.0,
        5e-324,
        1e-200,
        1e200,
        f64::MAX,
        f64::MIN,
    ];
    prop_oneof![1 => proptest::sample::select(special), 3 => 0.1..2.0]
}

fn numbers() -> impl Strategy<Value = Vec<f64>> {
    prop_oneof![1 => prop::collection::vec(number(), 0..4), 3 => prop::collection::vec(number(), 2)]
}

fn count() -> impl Strategy<Value = usize> {
    proptest::sample::select(vec![0, 1, 2, 2, 3, 33, 33, usize::MAX])
}

fn exercise(
    kernel: impl Kernel<Real = Lanes, State = Vec<Lanes>>,
    starts: &[Vec<f64>],
    chains: usize,
    samples: u64,
) -> Result<()> {
    let mut sampler = Sampler::from_starts(kernel, starts.to_vec())
        .with_chains(chains)
        .with_burn_in(2);
    let mean = sampler.estimate(
        |x| x.first().map_or(Lanes::splat(0.0), |&x| x),
        &Run::samples(samples),
    )?;
    for estimate in sampler.acceptance().iter().chain([&mean]) {
        assert!(
            !estimate.value.is_nan() && !estimate.std_error.is_nan(),
            "{estimate:?}"
        );
    }
    assert!(sampler.sample(&Run::samples(u64::MAX)).is_err());
    sampler.sample(&Run::samples(samples)).map(drop)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 512, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn kernels(
        lows in numbers(), high in number(), sizes in numbers(), starts in prop::collection::vec(numbers(), 0..3),
        block in (count(), count()), chains in count(), samples in 0..200u64,
    ) {
        let support: Vec<_> = lows.iter().map(|&low| (-low, 2.0 + high)).collect();
        let target = || Target::new(support.clone(), |x: &[Lanes]| -x[0].square());
        let walk = || Ok::<_, Error>(Metropolis::new(target()?, RandomWalk::normal(sizes.clone())?.on(block.0..block.1)));
        let faces = || [sizes.clone(), lows.clone(), vec![-1.0, 0.0], vec![0.0, -1.0]].map(|normal| (normal, 9.0 * high));
        let attempts: [&dyn Fn() -> Result<()>; 8] = [
            &|| exercise(walk()?, &starts, chains, samples),
            &|| exercise(Metropolis::unconstrained(target()?, RandomWalk::uniform(sizes.clone())?), &starts, chains, samples),
            &|| exercise(Metropolis::new(target()?, CorrelatedWalk::new(&[&sizes, &lows])?), &starts, chains, samples),
            &|| exercise(Slice::new(target()?, sizes.clone())?, &starts, chains, samples),
            &|| exercise(Scan::at_random(vec![walk()?, walk()?], &sizes)?, &starts, chains, samples),
            &|| exercise(Tempered::new(target()?, [1.0, high], |flat, _| Slice::new(flat, 1.0))?, &starts, chains, samples),
            &|| exercise(HitAndRun::polytope(faces())?, &starts, chains, samples),
            &|| exercise(HitAndRun::body(high, |x: &Vec<Lanes>| x[0].abs().le(3.0))?, &starts, chains, samples),
        ];
        for attempt in attempts {
            prop_assert!(attempt().map_or_else(|error| !error.to_string().is_empty(), |()| true));
        }
    }

    #[test]
    fn models(range in (number(), number()), length in count(), scale in number(), start in numbers(), chains in count(), sweeps in 0..3000u64) {
        let parameters = (scalar("a").between(-range.0, range.1), vector("b", length));
        let fit = Model::new(parameters, |(a, b)| density::normal(0.0, scale).sum(b) - a * a)
            .and_then(|model| model.with_chains(chains))
            .and_then(|model| if start.len() == 2 && length != 1 { Ok(model) } else { model.with_starts([&start]) })
            .and_then(|mut model| model.sample_within(&Run::samples(sweeps)));
        if let Ok(Fit::Converged(posterior) | Fit::NotConverged(posterior)) = fit {
            prop_assert!(posterior.mean("a").unwrap().value.is_finite());
        }
    }
}
