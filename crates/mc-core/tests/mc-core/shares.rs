//! Jobs split over machines.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering};

use mc_core::{Error, Estimate, Result, Run, Share, integrate};

use crate::judge::UNIT;
use crate::processes::autoregression;
use crate::runs::everything;

fn split<T>(run: &Run, count: u64, job: impl Fn(&Run) -> Result<T>) -> Vec<Share> {
    let sent = |index| run.share(index, count, &job).unwrap().to_bytes();
    (0..count)
        .map(|index| Share::from_bytes(&sent(index)).unwrap())
        .collect()
}

fn half(run: &Run) -> Result<Estimate> {
    integrate(UNIT, |x| x, run)
}

#[test]
fn any_split_of_any_simulation_merges_to_the_bits_of_one_machine() {
    for (samples, counts) in [(50_001, [1, 2, 3, 7]), (300, [1, 2, 5, 6])] {
        let run = Run::samples(samples).with_seed(5);
        let alone = everything(&run).unwrap();
        for count in counts {
            let backwards = split(&run, count, everything).into_iter().rev();
            assert_eq!(run.merge(backwards, everything).unwrap(), alone);
        }
    }
}

#[test]
fn a_share_does_only_its_part_and_a_merge_next_to_nothing() {
    let rows = AtomicU64::new(0);
    let counted = |x| {
        rows.fetch_add(1, Ordering::Relaxed);
        x
    };
    let (job, run) = (
        |run: &Run| integrate(UNIT, counted, run),
        Run::samples(3_200_000),
    );
    let shares = split(&run, 4, job);
    assert!((100_000..102_000).contains(&rows.swap(0, Ordering::Relaxed)));
    assert!(shares.iter().all(|share| share.to_bytes().len() < 100_000));
    run.merge(shares, job).unwrap();
    assert!(rows.into_inner() < 500);
}

#[test]
fn a_missing_or_repeated_share_is_an_error() {
    let run = Run::samples(10_000);
    let shares = split(&run, 3, half);
    let merge = |indices: &[usize]| run.merge(indices.iter().map(|&k| shares[k].clone()), half);
    assert_eq!(
        merge(&[0, 2]),
        Err(Error::MissingShare { index: 1, count: 3 })
    );
    assert_eq!(
        merge(&[0, 1]),
        Err(Error::MissingShare { index: 2, count: 3 })
    );
    assert_eq!(merge(&[0, 1, 1, 2]), Err(Error::RepeatedShare { index: 1 }));
    assert!(matches!(merge(&[]), Err(Error::MissingShare { .. })));
}

#[test]
fn a_foreign_share_is_an_error() {
    let run = Run::samples(10_000);
    let strangers = [
        run.clone().with_seed(1).share(1, 2, half),
        run.clone().with_cap(10_001).share(1, 2, half),
        run.share(1, 3, half),
        run.share(1, 2, |run| integrate(UNIT, |x| x * 1.000_001, run)),
        run.share(1, 2, |run| half(run).and(half(run))),
        run.share(1, 2, |run| half(&run.unshared())),
        run.share(1, 2, |run| autoregression(0.5, 0.0, 2, run)),
    ];
    for stranger in strangers {
        let shares = [run.share(0, 2, half).unwrap(), stranger.unwrap()];
        assert_eq!(
            run.merge(shares, half),
            Err(Error::ForeignShare { index: 1 })
        );
    }
    let chains = |correlation| move |run: &Run| autoregression(correlation, 0.0, 2, run);
    let merged = run.merge(split(&run, 2, chains(0.5)), chains(0.6));
    assert_eq!(merged, Err(Error::ForeignShare { index: 0 }));
}

#[test]
fn a_stage_that_others_depend_on_must_be_unshared() {
    let second_stage =
        |mean: Estimate, run: &Run| integrate(UNIT, |x| (x - mean.value).square(), run);
    let careless = |run: &Run| second_stage(half(run)?, run);
    let careful = |run: &Run| second_stage(half(&run.unshared())?, run);
    let run = Run::samples(10_000);
    assert!(matches!(
        run.merge(split(&run, 2, careless), careless),
        Err(Error::ForeignShare { .. })
    ));
    assert_eq!(run.merge(split(&run, 2, careful), careful), careful(&run));
}

#[test]
fn damage_to_any_byte_is_found() {
    let bytes = Run::samples(64).share(0, 1, half).unwrap().to_bytes();
    for position in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[position] ^= 1 << (position % 7);
        assert_eq!(Share::from_bytes(&changed), Err(Error::DamagedShare));
        assert_eq!(
            Share::from_bytes(&bytes[..position]),
            Err(Error::DamagedShare)
        );
    }
}

#[test]
fn a_target_a_bad_index_and_a_cancelled_share_are_errors() {
    let is_invalid = |share| matches!(share, Err(Error::InvalidParameter { .. }));
    let aimed = Run::to_relative_error(0.1).share(0, 2, half);
    assert!(matches!(aimed, Err(Error::NeedsCount { .. })));
    assert!(is_invalid(Run::samples(100).share(2, 2, half)));
    let cancelled = Run::samples(u64::MAX).with_progress(|_| ControlFlow::Break(()));
    assert_eq!(
        cancelled.share(1, 2, half),
        Err(Error::ShareCancelled { index: 1 })
    );
}

#[cfg(feature = "serde")]
#[test]
fn a_share_travels_through_serde() {
    let share = Run::samples(1000).share(0, 2, half).unwrap();
    let text = serde_json::to_string(&share).unwrap();
    assert_eq!(serde_json::from_str::<Share>(&text).unwrap(), share);
}
