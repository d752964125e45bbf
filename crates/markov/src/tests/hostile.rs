//! No input panics or hangs, and no NaN comes out.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::{ITERATIVE, SPARSE, seeded, tuned};
use crate::{
    ByState, Chain, Counts, Fraction, Generator, Matrix, NeverLeft, Process, Repair, Result, Run,
    Scalar, Time,
};

const ODD: [f64; 12] = [
    0.0,
    -0.0,
    -1.0,
    0.5,
    1.0,
    5e-324,
    1e-300,
    1e300,
    f64::MAX,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];
const SIZES: [usize; 6] = [0, 1, 2, 3, 1 << 40, usize::MAX];

fn odd() -> impl Strategy<Value = f64> {
    select(&ODD[..])
}

/// The off-diagonal entries of a valid chain, from the ordinary to the barely representable.
fn extreme_moves(
    sizes: &'static [f64],
) -> impl Strategy<Value = (usize, Vec<(usize, usize, f64)>)> {
    (1..6usize).prop_flat_map(move |len| {
        let edges = vec((0..len, 0..len, select(sizes)), 0..4 * len);
        (
            Just(len),
            edges.prop_map(|mut edges| {
                edges.retain(|edge| edge.0 != edge.1);
                edges
            }),
        )
    })
}

#[track_caller]
fn no_nan<V: std::ops::Deref<Target = [f64]>>(answer: Result<V>) {
    if let Ok(values) = answer {
        assert!(!values.iter().any(|value| value.is_nan()));
    }
}

#[track_caller]
fn is_law(answer: Result<ByState>) {
    if let Ok(law) = answer {
        assert!((law.iter().sum::<f64>() - 1.0).abs() < 1e-9, "{law:?}");
    }
}

fn ask_everything<K: Time>(process: &Process<K>, values: &[f64], number: f64, state: usize) {
    is_law(process.stationary());
    for law in process.stationary_laws().into_iter().flatten() {
        is_law(Ok(law));
    }
    for table in [
        process.mean_passage_times(),
        process.absorption_probabilities(),
    ] {
        table.into_iter().flatten().map(Ok).for_each(no_nan);
    }
    for figure in [
        process.mean_return_time(state),
        process.asymptotic_variance(values),
        process.entry(state, 0),
    ] {
        no_nan(figure.map(|figure| vec![figure]));
    }
    no_nan(
        process
            .reversed()
            .and_then(|reversed| Ok(reversed.to_rows()?.concat())),
    );
    for cycle in process.kolmogorov(number).into_iter().flatten().flatten() {
        no_nan(Ok(vec![
            cycle.forward,
            cycle.backward,
            cycle.ln_forward,
            cycle.ln_backward,
        ]));
    }
    let _ = (
        process.detailed_balance(values, number),
        process.dot().to_string(),
    );
    for hitting in process
        .hitting([state])
        .into_iter()
        .chain([process.absorption()])
    {
        no_nan(hitting.probability_before([1]));
        no_nan(hitting.time_variance());
        no_nan(hitting.visits(values));
        no_nan(hitting.visits(0));
        no_nan(hitting.reward(values));
        no_nan(
            hitting
                .mean_time()
                .and_then(|times| Ok(vec![times.average([(state, number)])?])),
        );
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn constructors(
        rows in vec(vec(odd(), 0..3), 0..3),
        edges in vec((select(&SIZES[..]), 0..2usize, odd()), 0..4),
        len in select(&SIZES[..]),
        slack in odd(),
        text in "[-+0-9./%e ]{0,8}",
    ) {
        let named = edges.iter().map(|(from, to, value)| (from.to_string(), to.to_string(), *value));
        let named = Matrix::from_labelled_edges(named);
        for matrix in [Matrix::from_rows(&rows), Matrix::from_edges(len, edges), named].into_iter().flatten() {
            let _ = matrix.clone().with_labels(text.split(' '));
            no_nan(Generator::new(matrix.clone()).and_then(|rates| rates.jump_chain().law_after(0, 3)));
            is_law(Chain::new(matrix.clone()).and_then(|chain| chain.stationary()));
            for repair in [Repair::Rescale, Repair::Diagonal] {
                if let Ok((chain, _)) = Chain::from_rounded(matrix.clone(), repair, |_| slack) {
                    prop_assert!(Chain::from_rows(chain.to_rows()?).is_ok());
                }
            }
        }
        no_nan(f64::parse(&text).map(|value| vec![value]));
        let _ = Chain::<Fraction>::parse_rows([[&text]]).map_err(|error| error.to_string());
        is_law(Counts::from_sequence(text.split(' ')).and_then(|c| c.chain(NeverLeft::Uniform)?.stationary()));
    }

    #[test]
    fn questions_in_discrete_time(
        (len, mut edges) in extreme_moves(&[0.05, 0.01, 1e-17, 1e-160, 1e-300, 5e-324]),
        values in vec(prop_oneof![4 => Just(1.0), 1 => odd()], 5),
        (number, size) in (odd(), select(&SIZES[..])),
        tuning in select(vec![Default::default(), SPARSE, ITERATIVE]),
    ) {
        for state in 0..len {
            let leaving: f64 = edges.iter().filter(|edge| edge.0 == state).map(|edge| edge.2).sum();
            edges.push((state, state, 1.0 - leaving));
        }
        let (chain, values) = (tuned(Chain::from_edges(len, edges)?, tuning), &values[..len]);
        ask_everything(&chain, values, number, size);
        is_law(chain.law_after(0, size as u64));
        prop_assert!(chain.spectral_gap().iter().all(|gap| (0.0..=1.0).contains(gap)));
        no_nan(chain.mixing_time(number).map(|time| vec![time]));
        no_nan(chain.absorption().time_law(0, size));
        is_law(Chain::hastings(values, &chain).and_then(|sampler| sampler.law_after(0, 1)));
        is_law(Chain::metropolis(values, &chain).and_then(|sampler| sampler.law_after(0, 1)));
        let _ = chain.simulate_path(values, &Run::samples(size as u64));
        let _ = chain.simulate_path(0, &Run::samples(size as u64));
        let run = Run::to_absolute_error(number).with_cap(size.min(100) as u64);
        no_nan(chain.simulate_average(values, 0, &run).map(|mean| vec![mean.value, mean.std_error]));
    }

    #[test]
    fn questions_in_continuous_time(
        (len, edges) in extreme_moves(&[1e300, 1e20, 1.0, 1e-160, 1e-300, 5e-324]),
        values in vec(prop_oneof![4 => Just(1.0), 1 => odd()], 5),
        (number, size) in (odd(), select(&SIZES[..])),
        tuning in select(vec![Default::default(), SPARSE, ITERATIVE]),
    ) {
        let rates = tuned(Generator::from_edges(len, edges)?, tuning);
        ask_everything(&rates, &values[..len], number, size);
        is_law(rates.law_at(0, number));
    }
}
