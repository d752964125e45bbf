//! Seeds, budgets, progress and cancelling.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use mc_core::engine::{Block, Standing};
use mc_core::law::{AdaptiveRejection, Ball, Beta, Inversion, Normal, Uniform};
use mc_core::{
    Controlled, Error, Importance, Lanes, Rejection, Result, Run, SimdLevel, Stop, Stream,
    expectation, formula, integrate, integrate_by, sample, sobol_points,
};

use crate::genz::METHODS;
use crate::judge::{LINE, UNIT, on_threads};
use crate::processes::autoregression;

/// One of every kind of simulation, printed to the last bit.
pub(crate) fn everything(run: &Run) -> Result<Vec<String>> {
    let wave =
        formula!(|[x, y]: [Lanes; 2]| (x * y).sin() * (-x * x).exp()
            + (y + 1.0).ln_gamma() / (1.0 + x * x));
    let mut results = Vec::new();
    let mut keep = |result: &dyn std::fmt::Debug| results.push(format!("{result:?}"));
    for method in METHODS {
        keep(&integrate_by(method, [LINE, UNIT], wave, run)?);
    }
    keep(&integrate(UNIT, |x| Controlled(x.exp(), [x - 0.5]), run)?);
    keep(
        &Importance::new(Normal::standard(), |x: Lanes| -x.square().square())
            .mean(|x| x * x, run)?,
    );
    let laws = (
        Beta::new(0.5, 3.0).unwrap(),
        AdaptiveRejection::new(LINE, &[0.0], |x| -x * x)?,
        Inversion::from_cdf(UNIT, |x| x * x)?,
    );
    keep(&expectation(&laws, |point| point, run)?);
    keep(&autoregression(0.5, 0.0, 5, run)?);
    if !run.has_target() {
        let digest = |draws: Vec<f64>| draws.iter().fold(0.0, |sum, x| 0.999_99 * sum + x);
        keep(&digest(sample(&Ball::new([0.0; 3], 1.0)?, run)?));
        let accepted = Rejection::new(Uniform::standard(), 1.0, |x: Lanes| -x)?.sample(run)?;
        keep(&(digest(accepted.draws), accepted.acceptance));
    }
    Ok(results)
}

#[test]
fn threads_change_no_bit_and_the_seed_changes_all() {
    for run in [Run::samples(300_001), Run::to_absolute_error(3e-3)] {
        let [one, two, seven] =
            [1, 2, 7].map(|threads| on_threads(threads, || everything(&run).unwrap()));
        assert!(one == two && one == seven);
        let reseeded = everything(&run.with_seed(1)).unwrap();
        assert!(one.iter().zip(&reseeded).all(|(a, b)| a != b));
    }
}

#[test]
fn the_vector_level_changes_no_bit() {
    let at_level = |level: SimdLevel| {
        level.select();
        assert_eq!(SimdLevel::current(), level);
        everything(&Run::samples(10_001)).unwrap()
    };
    let results: Vec<_> = SimdLevel::available().into_iter().map(at_level).collect();
    assert!(results.windows(2).all(|pair| pair[0] == pair[1]));
}

/// A change here changes every user's results for their seeds.
#[test]
fn values_are_pinned() {
    let mut stream = Stream::new(1, 2);
    let run = Run::samples(10_000).with_seed(1);
    let mut values = vec![stream.uniform(), stream.exponential(), stream.normal()];
    values.push(sample(&Beta::new(0.5, 3.0).unwrap(), &run).unwrap()[9999]);
    values.push(sobol_points(3, 4, 1).unwrap()[11]);
    values
        .extend(METHODS.map(|method| integrate_by(method, UNIT, |x| x.exp(), &run).unwrap().value));
    let pinned = [
        0.882642726320597,
        0.39789918411546576,
        -0.7859403739151878,
        0.00211226271107071,
        0.6593367567616301,
        1.7166222876280814,
        1.7190526453498949,
        1.718266902391556,
        1.7182670143490186,
    ];
    assert_eq!(values, pinned);
}

#[test]
fn a_count_is_taken_exactly() {
    for count in [1, 31, 32, 33, 257, 100_003] {
        let run = Run::samples(count);
        assert_eq!(integrate(UNIT, |x| x, &run).unwrap().samples, count);
        assert_eq!(
            sample(&Normal::standard(), &run).unwrap().len() as u64,
            count
        );
    }
}

#[test]
fn a_target_stops_soon_after_it_is_met_or_at_its_cap() {
    let reached = integrate(UNIT, |x| x, &Run::to_absolute_error(1e-3)).unwrap();
    assert_eq!(reached.stop, Stop::TargetReached);
    assert!((0.88e-3..=1e-3).contains(&reached.std_error));
    let capped = integrate(UNIT, |x| x, &Run::to_relative_error(1e-9).with_cap(50_001)).unwrap();
    assert_eq!((capped.stop, capped.samples), (Stop::CapReached, 50_001));
}

#[test]
fn bad_budgets_are_refused() {
    for run in [
        Run::samples(0),
        Run::to_relative_error(0.0),
        Run::to_absolute_error(f64::NAN),
    ] {
        assert!(matches!(
            integrate(UNIT, |x| x, &run),
            Err(Error::InvalidParameter { .. })
        ));
    }
    let law = Normal::standard();
    assert!(matches!(
        sample(&law, &Run::samples(u64::MAX)),
        Err(Error::TooManyToKeep { .. })
    ));
    assert!(matches!(
        sample(&law, &Run::to_relative_error(0.1)),
        Err(Error::NeedsCount { .. })
    ));
}

#[test]
fn progress_rises_to_the_cap_through_every_stage() {
    for method in METHODS {
        let reports = Mutex::new(Vec::new());
        let run = Run::samples(1 << 17).with_progress(|progress| {
            reports.lock().unwrap().push((progress.done, progress.cap));
            ControlFlow::Continue(())
        });
        let samples = integrate_by(method, UNIT, |x| x, &run).unwrap().samples;
        let reports = reports.lock().unwrap();
        assert!(reports.is_sorted_by(|a, b| a.0 < b.0 && a.1 >= b.1));
        assert_eq!(reports.last(), Some(&(samples, samples)));
    }
}

#[test]
fn cancelling_ends_an_endless_run_with_what_it_has() {
    let reports = AtomicU64::new(0);
    let endless = Run::samples(u64::MAX).with_progress(|_| {
        match reports.fetch_add(1, Ordering::Relaxed) % 2 {
            0 => ControlFlow::Continue(()),
            _ => ControlFlow::Break(()),
        }
    });
    for method in METHODS {
        let third = integrate_by(method, UNIT, |x| x * x, &endless).unwrap();
        assert!(
            third.stop == Stop::Cancelled && third.agrees_with(1.0 / 3.0),
            "{method:?}: {third}"
        );
    }
    assert_eq!(
        autoregression(0.5, 0.0, 2, &endless).unwrap().stop,
        Stop::Cancelled
    );
    let draws = sample(&Uniform::standard(), &endless.with_cap(100_000_000)).unwrap();
    assert!(draws.len() < 100_000_000 && draws.iter().all(|&x| x > 0.0));
}

#[test]
fn a_small_run_stays_on_the_calling_thread() {
    let caller = std::thread::current().id();
    let where_run = |_| Lanes::splat(f64::from(std::thread::current().id() == caller));
    // A block that is held up looks slow enough to be worth threads, so one quiet run is enough.
    let stays = |_| {
        integrate(UNIT, where_run, &Run::samples(1000))
            .unwrap()
            .value
            == 1.0
    };
    assert!((0..10).any(stays));
}

#[test]
fn a_slow_block_hears_a_cancellation() {
    let run = Run::samples(1 << 21).with_progress(|_| ControlFlow::Break(()));
    let slow = |x: Lanes| {
        std::thread::sleep(std::time::Duration::from_millis(5));
        x
    };
    // A block has 16,384 samples.
    for method in METHODS {
        let half = integrate_by(method, UNIT, slow, &run).unwrap();
        assert!(
            half.stop == Stop::Cancelled && half.samples < 8000,
            "{method:?}: {half:?}"
        );
        assert!(half.agrees_with(0.5));
    }
    let sampler = Rejection::new(Uniform::standard(), 1.0, |x| -slow(x)).unwrap();
    let draws = sampler.sample(&run).unwrap().draws;
    assert!(draws.len() < 8000 && draws.iter().all(|&x| x > 0.0));
}

#[test]
fn a_run_that_was_doubted_must_double_before_it_stops() {
    let count = |block: &mut Block| Result::<_>::Ok(block.samples as u64);
    let judge = |&done: &u64| match done {
        4096 | 7168 => Standing::Doubted,
        _ => Standing::Met,
    };
    let outcome = Run::to_relative_error(0.1).blocks(count, judge).unwrap();
    assert_eq!(outcome.tally, 2 * 7168);
}
