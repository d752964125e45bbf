//! A quick sample of the study in `examples/coverage.rs`.

use stochproc::{Estimate, Queue, Run, Tandem};

use crate::{Outcome, exp};

/// Intervals that cover 95% of the time cover under 176 of 200 runs with chance 3e-5.
#[track_caller]
fn assert_covers(exact: f64, simulate: impl Fn(&Run) -> Estimate) {
    let run = |seed| Run::samples(40_000).with_seed(seed);
    let estimates: Vec<_> = (0..200).map(|seed| simulate(&run(seed))).collect();
    let covering = |value| estimates.iter().filter(|e| e.covers(value)).count();
    assert!(covering(exact) >= 176, "{}", covering(exact));
    assert!(covering(1.06 * exact) < 176);
}

#[test]
fn intervals_for_the_mean_wait_cover_it() -> Outcome {
    let (line, queue) = (
        Tandem::new(exp(0.5), exp(1.0))?,
        Queue::new(exp(0.5), exp(1.0))?,
    );
    assert_covers(1.0, |run| line.mean_wait(run).unwrap());
    assert_covers(1.0, |run| queue.simulate(run).unwrap().measures().mean_wait);
    Ok(())
}
