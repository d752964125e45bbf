//! Checkpoints and shares that release 0.2.0 wrote still open, and foreign ones are still refused.
//!
//! The figures are what that release gave. Its Poisson density lacked its constant.

mod jobs;

use approx::assert_relative_eq;
use jobs::*;
use mcmc::*;

use crate::{assert_agrees, run};

macro_rules! stored {
    ($name:literal) => {
        &include_bytes!($name)[..]
    };
}

fn is_refused<T>(result: Result<T>) -> bool {
    matches!(result, Err(Error::Checkpoint(_)))
}

#[test]
fn models_keep_their_draws_and_go_on() -> Result<()> {
    type Job = fn(f64) -> Result<Model<'static>>;
    // The draws that each holds, their total, and a mean.
    let cases: [(Job, _, usize, f64, _); 4] = [
        (
            poisson_model,
            stored!("poisson-warming.checkpoint"),
            44,
            1_392.690_641_300_355_8,
            ("rate", 4.0),
        ),
        (
            poisson_model,
            stored!("poisson-model.checkpoint"),
            350,
            11_380.391_490_496_46,
            ("rate", 4.0),
        ),
        (
            plain_model,
            stored!("plain-model.checkpoint"),
            534,
            367.061_296_350_129_34,
            ("p", 2.0 / 9.0),
        ),
        (
            wide_model,
            stored!("wide-model.checkpoint"),
            124,
            6_163.924_497_296_733,
            ("above", 6.0),
        ),
    ];
    for (job, bytes, length, total, (name, mean)) in cases {
        let mut model = job(0.0)?.resume(bytes)?;
        let (Fit::Converged(next) | Fit::NotConverged(next)) = model.sample_within(&run(1))?;
        assert_eq!(next.draws.draws_per_chain(), length + 1);
        let kept = next.draws.view().split_at(diag::ndarray::Axis(1), length).0;
        assert_relative_eq!(kept.sum(), total, max_relative = 1e-13);
        // Those of the old draws are on the same scale as that of the new one.
        let heights = next.draws.ln_density().unwrap();
        assert!(
            heights
                .iter()
                .all(|height| (height - heights[(0, length)]).abs() < 15.0)
        );

        let mut model = job(0.0)?.resume(&model.checkpoint()?)?;
        assert_agrees(model.sample()?.converged()?.mean(name)?, mean);
        assert!(is_refused(job(1.0)?.resume(bytes)));
        assert!(is_refused(job(0.0)?.with_chains(5)?.resume(bytes)));
    }
    assert!(is_refused(
        poisson_model(0.0)?.resume(stored!("poisson-walk.checkpoint"))
    ));
    Ok(())
}

/// Resumes, and checks how many samples there then are, and where the first chain ends.
fn goes_on(
    sampler: Sampler<impl Stored<Lanes>>,
    bytes: &[u8],
    more: u64,
    samples: u64,
    end: f64,
) -> Result<Estimate> {
    let mut sampler = sampler.resume(bytes)?;
    let mean = sampler.refine(|x| x, &run(more))?;
    assert_eq!((mean.samples, sampler.states()[0]), (samples, end));
    Ok(mean)
}

#[test]
fn samplers_go_on_along_the_same_paths() -> Result<()> {
    let bytes = stored!("poisson-walk.checkpoint");
    assert_agrees(
        goes_on(
            poisson_walk(0.0, 2.0),
            bytes,
            68_000,
            71_400,
            3.245_079_437_114_196_4,
        )?,
        4.0,
    );
    assert!(is_refused(poisson_walk(1.0, 2.0).resume(bytes)));
    assert!(is_refused(poisson_walk(0.0, 3.0).resume(bytes)));
    assert!(is_refused(
        poisson_walk(0.0, 2.0).with_thinning(2).resume(bytes)
    ));

    let bytes = stored!("tempered-scan.checkpoint");
    assert_agrees(
        goes_on(
            tempered_scan(0.0, 2.0),
            bytes,
            16_000,
            16_320,
            4.576_341_184_043_946,
        )?,
        4.0,
    );
    assert!(is_refused(tempered_scan(1.0, 2.0).resume(bytes)));
    assert!(is_refused(tempered_scan(0.0, 8.0).resume(bytes)));

    let bytes = stored!("gibbs.checkpoint");
    assert_agrees(
        goes_on(gibbs(0.0), bytes, 16_000, 16_800, 0.592_588_637_329_613_6)?,
        2.0,
    );
    assert!(is_refused(gibbs(0.01).resume(bytes)));

    let bytes = stored!("within-gibbs.checkpoint");
    let mut sampler = within_gibbs(0.0).resume(bytes)?;
    sampler.estimate(|[rate, _]| rate, &run(3200))?;
    assert_eq!(sampler.states()[0], [3.6359220660869997, 4.082660176012875]);
    assert!(is_refused(within_gibbs(1.0).resume(bytes)));

    let bytes = stored!("plain-walk.checkpoint");
    let mut sampler = plain_walk(0.0, 0.2).resume(bytes)?;
    assert_agrees(sampler.refine(|&x| x, &run(40_000))?, 2.0 / 9.0);
    assert_eq!(sampler.states()[0], 0.053_893_815_663_927_94);
    assert!(is_refused(plain_walk(0.01, 0.2).resume(bytes)));
    assert!(is_refused(plain_walk(0.0, 0.5).resume(bytes)));
    Ok(())
}

#[test]
fn shares_merge() -> Result<()> {
    let shares = |files: [&[u8]; 2]| files.map(|bytes| mc_core::Share::from_bytes(bytes).unwrap());
    let is_foreign = |result| {
        matches!(
            result,
            Err(Error::Core(mc_core::Error::ForeignShare { .. }))
        )
    };

    let files = [
        stored!("poisson-walk-0.share"),
        stored!("poisson-walk-1.share"),
    ];
    let merged = |extra, step| {
        run(3400).merge(shares(files), |run| {
            poisson_walk(extra, step).estimate(|x| x, run)
        })
    };
    assert_relative_eq!(
        merged(0.0, 2.0)?.value,
        4.037_992_074_387_97,
        max_relative = 1e-13
    );
    assert!(is_foreign(merged(1.0, 2.0)) && is_foreign(merged(0.0, 2.1)));

    let files = [stored!("plain-walk-0.share"), stored!("plain-walk-1.share")];
    let merged = |extra, step| {
        run(10_000).merge(shares(files), |run| {
            plain_walk(extra, step).estimate(|&x| x, run)
        })
    };
    assert_relative_eq!(
        merged(0.0, 0.2)?.value,
        0.220_178_903_993_456_33,
        max_relative = 1e-13
    );
    assert!(is_foreign(merged(1.0, 0.2)) && is_foreign(merged(0.0, 0.21)));
    Ok(())
}
