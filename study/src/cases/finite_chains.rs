//! Simulated finite chains, against their solutions.

use markov::{Chain, Run};

use crate::Input;

pub(super) fn add(inputs: &mut Vec<Input>) {
    walks(inputs).expect("the chains are valid");
}

/// A walk on the states up to `top`, which steps up with this chance and otherwise down.
fn walk(top: usize, up: f64) -> markov::Result<Chain> {
    let row = |from: usize| {
        let mut row = vec![0.0; top + 1];
        row[top.min(from + 1)] += up;
        row[from.saturating_sub(1)] += 1.0 - up;
        row
    };
    Chain::from_rows((0..=top).map(row))
}

fn walks(inputs: &mut Vec<Input>) -> markov::Result<()> {
    let family = "Finite chains";
    for (up, start, count) in [
        (0.3, 60, 200_000),
        (0.4, 0, 100_000),
        (0.4, 60, 300_000),
        (0.45, 0, 500_000),
    ] {
        let (chain, heights) = (walk(60, up)?, Vec::from_iter((0..=60).map(f64::from)));
        let exact = (chain.stationary()?.iter().zip(&heights))
            .map(|(p, x)| p * x)
            .sum();
        let average = move |run: &Run| chain.simulate_average(&heights, start, run);
        let name = format!("mean height, up {up}, from {start}");
        let input = Input::new(family, name, exact, Run::samples(count), average);
        inputs.push(input.ordinary_if(up == 0.3).quick_if(count == 100_000));
    }
    for (up, count) in [(0.3, 1000), (0.45, 300), (0.49, 3000)] {
        let chain = walk(60, up)?;
        let exact = chain.hitting([0])?.mean_time()?[1];
        let time = move |run: &Run| chain.hitting([0])?.simulate_mean_time(1, run);
        let name = format!("mean time to fall, up {up}");
        inputs.push(Input::new(family, name, exact, Run::samples(count), time));
    }
    Ok(())
}
