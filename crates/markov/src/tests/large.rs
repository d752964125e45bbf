//! The methods for large chains, each against another.

use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::{DENSE, ITERATIVE, SPARSE, assert_within, tuned, walk};
use crate::{ByState, Error, Generator, Result, solve::Tuning};

/// A ring with four more edges from each state, to anywhere.
fn random_graph(len: usize, spread: f64) -> Vec<(usize, usize, f64)> {
    let mut rng = StdRng::seed_from_u64(1);
    let mut edges = Vec::new();
    for from in 0..len {
        for hop in [1, 0, 0, 0, 0].map(|hop| {
            if hop > 0 {
                hop
            } else {
                rng.random_range(1..len)
            }
        }) {
            edges.push((from, (from + hop) % len, spread.powf(rng.random())));
        }
    }
    edges
}

/// Three queues in series, each with room for `side − 1`.
fn queues(side: usize, arrivals: f64) -> Generator {
    let state = |[a, b, c]: [usize; 3]| (a * side + b) * side + c;
    let moves = (0..side.pow(3)).flat_map(|from| {
        let [a, b, c] = [from / side / side, from / side % side, from % side];
        let less = |queue: usize| queue.wrapping_sub(1);
        let next = [
            [a + 1, b, c],
            [less(a), b + 1, c],
            [a, less(b), c + 1],
            [a, b, less(c)],
        ];
        (next.into_iter().zip([arrivals, 1.0, 1.1, 1.2]))
            .filter(|(to, _)| to.iter().all(|&queue| queue < side))
            .map(move |(to, rate)| (from, state(to), rate))
    });
    Generator::from_edges(side.pow(3), moves).unwrap()
}

fn answers(process: &Generator, tuning: Tuning) -> Result<[ByState; 4]> {
    let process = tuned(process.clone(), tuning);
    let hitting = process.hitting([process.len() - 1])?;
    Ok([
        process.stationary()?,
        hitting.mean_time()?,
        hitting.probability_before([0])?,
        hitting.visits(1)?,
    ])
}

#[test]
fn iteration_is_within_the_bound_it_reports() -> Result<()> {
    let mut rare_target = random_graph(300, 1.0);
    rare_target.extend([(7, 300, 1e-25), (300, 0, 1.0)]);
    for process in [
        Generator::from_edges(400, random_graph(400, 2.0))?,
        Generator::from_edges(400, random_graph(400, 1e6))?,
        Generator::from_edges(301, rare_target)?,
        queues(9, 0.9),
        queues(9, 0.01),
    ] {
        let direct = answers(&process, Tuning::default())?;
        for (found, expected) in answers(&process, ITERATIVE)?.iter().zip(&direct) {
            assert_eq!(expected.error_bound(), None);
            let bound = found.error_bound().expect("it was found by iteration");
            assert!(bound < 1e-11, "{bound}");
            assert_within(found, expected, bound + 2e-14);
        }
    }
    Ok(())
}

#[test]
fn a_chain_that_iteration_cannot_solve_is_reduced_or_refused() -> Result<()> {
    // Two random graphs, which exchange mass too rarely for any iteration to see.
    let two_islands = |len: usize| {
        let island = random_graph(len, 1.0);
        let copy = island
            .iter()
            .map(|&(from, to, rate)| (from + len, to + len, rate));
        let bridges = [(0, len, 1e-40), (len, 0, 3e-40)];
        Generator::from_edges(2 * len, copy.chain(bridges).chain(island.clone())).unwrap()
    };
    let law = tuned(two_islands(100), ITERATIVE).stationary()?;
    assert_eq!(law.error_bound(), None);
    assert_within(&[law[..100].iter().sum()], &[0.75], 1e-13);

    let cramped = Tuning {
        max_entries: 1e3,
        ..ITERATIVE
    };
    let refusal = tuned(two_islands(100), cramped).stationary();
    assert!(matches!(refusal, Err(Error::NotConverged { .. })));
    Ok(())
}

#[test]
fn fronts_threads_and_vectors_do_not_change_the_answer() -> Result<()> {
    let process = queues(9, 0.5);
    let on_threads = |count, tuning| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(count)
            .build()
            .unwrap();
        pool.install(|| answers(&process, tuning))
    };
    let whole = Tuning { block: 16, ..DENSE };
    let expected = on_threads(1, whole)?;
    for level in mc_core::SimdLevel::available() {
        level.select();
        assert_eq!(on_threads(3, whole)?, expected);
    }
    assert_eq!(on_threads(3, SPARSE)?, on_threads(1, SPARSE)?);
    for (found, expected) in on_threads(2, Tuning::default())?.iter().zip(&expected) {
        assert_within(found, expected, 1e-13);
    }
    Ok(())
}

#[test]
fn a_long_path_needs_no_deep_stack() -> Result<()> {
    let len = 100_000;
    let path = walk(len, |_| 0.5);
    assert!(path.is_irreducible() && path.is_reversible());
    assert_within(&path.stationary()?, &vec![1.0 / len as f64; len], 1e-11);
    let times: Vec<f64> = (0..len).map(|k| (k * (2 * len - k - 1)) as f64).collect();
    assert_within(&path.hitting([0])?.mean_time()?, &times, 1e-11);
    Ok(())
}
