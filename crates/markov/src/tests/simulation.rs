//! Simulation and fitting against solved answers.

use std::ops::ControlFlow;

use super::{prices, walk};
use crate::{Chain, Counts, Error, Estimate, NeverLeft, Result, Run, Verdict};

/// Of 400 honest 95% intervals, fewer than 362 or more than 394 cover about once in 10,000 runs.
fn covers_honestly(exact: f64, estimate: impl Fn(u64) -> Result<Estimate>) -> bool {
    let covering = (0..400).filter(|&seed| estimate(seed).unwrap().covers(exact));
    (362..=394).contains(&covering.count())
}

#[test]
fn hitting_intervals_cover_the_solved_answers() -> Result<()> {
    let (chain, start) = (prices::<f64>(), [0.0, 0.5, 0.5, 0.0, 0.0]);
    let hitting = chain.hitting([3])?;
    let run = |seed| Run::samples(2000).with_seed(seed);
    assert!(covers_honestly(0.6, |seed| hitting
        .simulate_probability_before([0], &start, &run(seed))));
    assert!(covers_honestly(7.0, |seed| hitting.simulate_mean_time(&start, &run(seed))));
    // The check has the power to see a start that is wrong by 5%.
    let wrong = [0.0, 0.55, 0.45, 0.0, 0.0];
    assert!(!covers_honestly(7.0, |seed| hitting.simulate_mean_time(&wrong, &run(seed))));
    Ok(())
}

#[test]
fn time_averages_cover_from_a_far_start() -> Result<()> {
    let chain = walk(30, |_| 0.3);
    let heights: Vec<f64> = (0..30).map(f64::from).collect();
    let exact = crate::number::dot(&chain.stationary()?, &heights);
    let average =
        |seed, steps| chain.simulate_average(&heights, 29, &Run::samples(steps).with_seed(seed));
    assert!(covers_honestly(exact, |seed| average(seed, 200_000)));

    let long = average(0, 10_000_000)?;
    let expected = (chain.asymptotic_variance(&heights)? / 1e7).sqrt();
    assert!(long.agrees_with(exact) && (long.std_error / expected - 1.0).abs() < 0.4);
    Ok(())
}

#[test]
fn a_fit_recovers_the_chain_from_its_path() -> Result<()> {
    let chain = prices::<f64>().with_labels(["1", "2", "3", "4", "5"])?;
    let fitted = |seed| {
        let path = chain.simulate_path("1", &Run::samples(3000).with_seed(seed))?;
        let counts = Counts::from_sequence(path.iter().map(|&state| chain.states().label(state)))?;
        assert_eq!(counts.count("3", "5")?, 0);
        counts.probability("3", "4")
    };
    assert!(covers_honestly(0.5, fitted));
    assert!(!covers_honestly(0.52, fitted));
    Ok(())
}

#[test]
fn state_never_left() -> Result<()> {
    let counts = Counts::from_sequence("a b a b c".split(' '))?;
    assert!(counts.never_left().eq([2]));
    assert_eq!(
        counts.chain(NeverLeft::Refuse).unwrap_err(),
        Error::NeverLeft { state: "c".into() }
    );
    assert!(counts.probability("c", "a").is_err());
    for (choice, row) in [
        (NeverLeft::Stay, [0.0, 0.0, 1.0]),
        (NeverLeft::Uniform, [1.0 / 3.0; 3]),
    ] {
        assert_eq!(
            counts.chain(choice)?.to_rows()?,
            [[0.0, 1.0, 0.0], [0.5, 0.0, 0.5], row]
        );
    }
    Ok(())
}

#[test]
fn sequences_are_counted_apart_however_many_states_they_have() -> Result<()> {
    let labels: Vec<String> = (0..600).map(|state| state.to_string()).collect();
    let counts = Counts::from_sequences([&labels[..], &[], &labels[..]])?;
    assert!(
        counts
            .edges()
            .eq((0..599).map(|state| (state, state + 1, 2)))
    );
    Ok(())
}

#[test]
fn threads_change_nothing_and_seeds_do() {
    let chain = prices::<f64>();
    let results = |threads, seed| {
        let run = Run::samples(400_000).with_seed(seed);
        super::on_threads(threads, || {
            let time = chain.hitting([3]).unwrap().simulate_mean_time(0, &run);
            (
                chain.simulate_path(0, &run),
                chain.simulate_average(&[0.0, 1.0, 2.0, 3.0, 4.0], 0, &run),
                time,
            )
        })
    };
    assert!(results(1, 1) == results(3, 1));
    assert!(results(1, 1) != results(1, 2));
}

#[test]
fn endless_runs_are_refused_or_cancelled() -> Result<()> {
    let trap = Chain::from_rows([[0.0, 0.5, 0.5], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]])?;
    let (hitting, run) = (trap.hitting([1])?, Run::samples(10_000));
    assert!(matches!(
        hitting.simulate_mean_time(0, &run),
        Err(Error::UncertainHit { .. })
    ));
    assert!(
        hitting
            .simulate_probability_before::<usize>([], 0, &run)?
            .agrees_with(0.5)
    );
    let cancelled = run.with_progress(|_| ControlFlow::Break(()));
    assert!(trap.simulate_path(0, &cancelled)?.len() < 10_000);
    Ok(())
}

#[test]
fn an_error_bar_that_missed_a_slow_state_is_not_trusted() -> Result<()> {
    let chain = Chain::from_rows([
        [0.4999, 0.5, 0.0001],
        [0.0, 1.0, 0.0],
        [0.0, 0.0005, 0.9995],
    ])?;
    let to_one = chain.hitting([1])?;
    // One path in 5000 takes the detour, which makes up a sixth of the mean.
    for seed in 0..50 {
        let time = to_one.simulate_mean_time(0, &Run::samples(1000).with_seed(seed))?;
        assert!(!time.is_trusted() || time.std_error > 0.5, "{time}");
    }
    assert!(
        to_one
            .simulate_mean_time(0, &Run::samples(4_000_000))?
            .is_trusted()
    );
    Ok(())
}

#[test]
fn what_no_path_reaches_is_not_overlooked() -> Result<()> {
    let run = Run::samples(100_000);
    // Half of the long run is spent in state 2, which is entered once in a billion steps.
    let split = Chain::from_rows([
        [0.5, 0.5 - 1e-9, 1e-9],
        [0.5, 0.5, 0.0],
        [5e-10, 0.0, 1.0 - 5e-10],
    ])?;
    let average = split.simulate_average(&[0.0, 1.0, 10.0], 0, &run)?;
    assert_eq!(average.verdict, Verdict::Unconfirmed);
    // It does no harm if it has the same average as the rest.
    assert!(
        split
            .simulate_average(&[0.0, 1.0, 0.5], 0, &run)?
            .is_trusted()
    );

    // The mean time is two million, nearly all from a detour taken once in a hundred million paths.
    let detour = Chain::from_rows([
        [0.5, 0.5 - 1e-8, 1e-8],
        [0.0, 1.0, 0.0],
        [0.0, 1e-14, 1.0 - 1e-14],
    ])?;
    let time = detour.hitting([1])?.simulate_mean_time(0, &run)?;
    assert_eq!(time.verdict, Verdict::Unconfirmed);

    let fork = Chain::from_rows([
        [0.0, 1.0 - 1e-7, 0.0, 1e-7],
        [0.0, 0.5, 0.5, 0.0],
        [0.0, 0.5, 0.5, 0.0],
        [0.0, 0.0, 0.0, 1.0],
    ])?;
    let average = |start| fork.simulate_average(&[0.0, 0.0, 1.0, 1e9], start, &run);
    assert_eq!(average(0), Err(Error::SeveralClosedClasses { count: 2 }));
    assert!(average(1)?.is_trusted() && average(1)?.agrees_with(0.5));
    Ok(())
}

/// Two interleaved islands, on each of which every state has four random moves in and out, so that
/// the stationary law is uniform. A step crosses with this chance. State 0 lingers with that one.
fn islands(len: usize, crossing: f64, staying: f64) -> Result<Chain> {
    let moves = move |from: usize| {
        let leaving = if from == 0 { 1.0 - staying } else { 1.0 };
        let within = [7, 11, 13, 17].map(|factor| {
            let to = (from / 2 * factor + factor) % (len / 2) * 2 + from % 2;
            (from, to, leaving * (1.0 - crossing) / 4.0)
        });
        within.into_iter().chain([
            (from, from ^ 1, leaving * crossing),
            (from, from, 1.0 - leaving),
        ])
    };
    Chain::from_edges(len, (0..len).flat_map(moves))
}

#[test]
fn a_chain_too_large_to_solve_is_scouted() -> Result<()> {
    let (len, run) = (1 << 16, Run::samples(200_000));
    let side =
        Vec::from_iter((0..len).map(|state| (state % 2) as f64 + state as f64 / (len - 1) as f64));
    let mixed = islands(len, 0.2, 0.0)?;
    let average = mixed.simulate_average(&side, 5, &run)?;
    assert!(
        average.is_trusted() && average.agrees_with(1.0),
        "{average}"
    );
    for chain in [islands(len, 1e-12, 0.0)?, islands(len, 0.2, 1.0 - 1e-9)?] {
        let average = chain.simulate_average(&side, 5, &Run::samples(6400))?;
        assert_eq!(average.verdict, Verdict::UnseenMass);
    }

    let time = |chain: &Chain| {
        chain
            .hitting((1..len).step_by(2))?
            .simulate_mean_time(6, &Run::samples(2000))
    };
    let crossing = time(&mixed)?;
    assert!(
        crossing.is_trusted() && crossing.agrees_with(5.0),
        "{crossing}"
    );
    assert_eq!(
        time(&islands(len, 0.2, 1.0 - 1e-9)?)?.verdict,
        Verdict::UnseenMass
    );
    Ok(())
}
