//! Times the main questions on chains of a million states, and checks each answer.
//!
//! `cargo run --release -p markov --example million_states -- grid|path|random [STATES]`

use std::time::Instant;

use markov::Chain;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

type Edge = (usize, usize, f64);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let shape = arguments.next().unwrap_or("grid".into());
    let len = arguments
        .next()
        .map_or(Ok(1_000_000), |text| text.parse())?;
    let (len, edges) = edges(&shape, len).ok_or("the shape must be grid, path or random")?;

    let chain = timed("build", || Chain::from_edges(len, edges))?;
    let classes = timed("classify", || chain.classes().len());
    let reversible = timed("check reversibility", || chain.is_reversible());
    let law = timed("stationary law", || chain.stationary())?;
    let times = timed("mean times to state 0", || chain.hitting([0])?.mean_time())?;

    // Kac's theorem ties the two answers together: the mean return time is 1 / π.
    let return_time = 1.0 + times.average(&chain.law_after(0, 1)?)?;
    println!("{len} states, {classes} class(es), reversible: {reversible}");
    println!("π × return time − 1 = {:.1e}", law[0] * return_time - 1.0);
    if let Some(bounds) = law.error_bound().zip(times.error_bound()) {
        println!(
            "by iteration, with error bounds {:.1e} and {:.1e}",
            bounds.0, bounds.1
        );
    }
    Ok(())
}

/// The number of states, and edges with random weights from 0.5 to 1.5, scaled to probabilities.
fn edges(shape: &str, len: usize) -> Option<(usize, Vec<Edge>)> {
    let side = len.isqrt();
    let len = if shape == "grid" { side * side } else { len };
    let mut rng = StdRng::seed_from_u64(1);
    let (mut edges, mut behind) = (Vec::new(), 1.0);
    for from in 0..len {
        let mut moves: Vec<(usize, f64)> = Vec::new();
        let mut weight = || rng.random_range(0.5..1.5);
        match shape {
            "grid" => {
                let (row, column) = (from / side, from % side);
                moves.extend((row > 0).then(|| (from - side, weight())));
                moves.extend((column > 0).then(|| (from - 1, weight())));
                moves.extend((column + 1 < side).then(|| (from + 1, weight())));
                moves.extend((row + 1 < side).then(|| (from + side, weight())));
            }
            // Each link has one weight for both directions. Independent ones would make wells so
            // deep that the mean times overflow.
            "path" => {
                moves.push((from.saturating_sub(1), behind));
                behind = weight();
                moves.push(((from + 1).min(len - 1), behind));
            }
            // One edge of the five follows a ring, so that every state is reached.
            "random" => {
                moves.push(((from + 1) % len, weight()));
                moves
                    .extend((0..4).map(|_| (rng.random_range(0..len), rng.random_range(0.5..1.5))));
            }
            _ => return None,
        }
        let total: f64 = moves.iter().map(|(_, weight)| weight).sum();
        edges.extend(moves.iter().map(|&(to, weight)| (from, to, weight / total)));
    }
    Some((len, edges))
}

fn timed<R>(name: &str, work: impl FnOnce() -> R) -> R {
    let start = Instant::now();
    let result = work();
    println!("{name:22} {:6.2} s", start.elapsed().as_secs_f64());
    result
}
