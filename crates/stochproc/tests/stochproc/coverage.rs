//! Whether the error bars of queues cover, and whether the verdict catches those that would not.

use stochproc::law::{ExpMixture, LogNormal, Lomax};
use stochproc::{Amount, Estimate, Mg1, Queue, Run, Tandem};

use crate::{Outcome, exp};

fn mean_wait(queue: &Queue) -> impl Fn(&Run) -> Estimate {
    |run| queue.simulate(run).unwrap().measures().mean_wait
}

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
    let line = Tandem::new(exp(0.5), exp(1.0))?;
    let queue = Queue::new(exp(0.5), exp(1.0))?;
    assert_covers(1.0, |run| line.mean_wait(run).unwrap());
    assert_covers(1.0, mean_wait(&queue));
    Ok(())
}

/// Trusted intervals that cover 95% of the time miss 8 of 40 with chance under 1e-3.
#[track_caller]
fn assert_seldom_trusted_and_wrong(exact: f64, simulate: impl Fn(&Run) -> Estimate) {
    let run = |seed| {
        Run::to_relative_error(0.05)
            .with_cap(100_000)
            .with_seed(seed)
    };
    let estimates = (0..40).map(|seed| simulate(&run(seed)));
    let wrong = estimates
        .filter(|e| e.is_trusted() && !e.covers(exact))
        .count();
    assert!(wrong < 8, "{wrong}");
}

#[test]
fn a_queue_that_is_still_filling_is_not_trusted() -> Outcome {
    let overloaded = Queue::new(exp(2.0), exp(1.0))?.with_capacity(100)?;
    assert_seldom_trusted_and_wrong(98.0, mean_wait(&overloaded));

    // Erlang's loss formula holds for any service law, but this one is slow to show its mean.
    let lines = Queue::new(exp(4.0), Lomax::new(1.5, 1.0)?)?
        .with_servers(10)?
        .with_capacity(10)?;
    assert_seldom_trusted_and_wrong(0.121_661, |run| {
        lines.simulate(run).unwrap().measures().block_probability
    });
    Ok(())
}

#[test]
fn a_mean_wait_that_has_not_met_the_long_services_is_not_trusted() -> Outcome {
    let rare_jam = Amount::new(ExpMixture::new([(0.99999, 1.0), (0.00001, 0.001)])?)?;
    for service in [rare_jam, Amount::new(LogNormal::new(0.0, 2.0)?)?] {
        let rate = 0.5 / service.mean();
        let exact = Mg1::new(rate, &service)?.measures().mean_wait;
        let line = Tandem::new(exp(rate), &service)?;
        let queue = Queue::new(exp(rate), &service)?;
        assert_seldom_trusted_and_wrong(exact, |run| line.mean_wait(run).unwrap());
        assert_seldom_trusted_and_wrong(exact, mean_wait(&queue));
    }
    let usual = Tandem::new(exp(0.3), LogNormal::new(0.0, 1.0)?)?;
    assert!(usual.mean_wait(&Run::samples(2_000_000))?.is_trusted());
    Ok(())
}
