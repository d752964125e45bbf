//! Each kernel against a known law, beside a broken variant that the same test catches.

use std::sync::atomic::{AtomicU64, Ordering};

use mcmc::law::{Beta, Discrete, Exp, Normal, Uniform};
use mcmc::*;

use crate::{assert_agrees, beta_target, beta_walk, run};

fn keeps<K: Kernel<Real = Lanes, State = Lanes>>(kernel: &K, law: impl Law) -> bool {
    check_kernel(kernel, |stream| law.draw(stream), |x| x, &run(20_000))
        .unwrap()
        .passes()
}

fn beta() -> Beta {
    Beta::new(2.0, 7.0).unwrap()
}

/// Whether the kernel keeps two standard normals with correlation 0.6.
fn keeps_pair(kernel: &impl Kernel<Real = Lanes, State = [Lanes; 2]>) -> bool {
    let draw = |stream: &mut Stream| {
        let x: f64 = stream.normal();
        [x, 0.6 * x + 0.8 * stream.normal::<f64>()]
    };
    check_kernel(kernel, draw, |[x, y]| [x, y, x * y], &run(20_000))
        .unwrap()
        .passes()
}

fn pair_target() -> impl LogDensity<Real = Lanes, State = [Lanes; 2]> + Clone {
    Target::new([REAL; 2], |[x, y]| {
        -0.5 * (x * x + ((y - 0.6 * x) / 0.8).square())
    })
    .unwrap()
}

fn draw_y(deviation: f64) -> impl Kernel<Real = Lanes, State = [Lanes; 2]> {
    Gibbs::new(move |[x, y]: &mut [Lanes; 2], stream| {
        *y = 0.6 * *x + deviation * stream.normal::<Lanes>()
    })
}

#[test]
fn a_walk_stays_put_outside_the_support() -> Result<()> {
    let mut sampler = Sampler::new(beta_walk(0.2), 0.1);
    assert_agrees(sampler.estimate(|x| x, &run(1_000_000))?, 2.0 / 9.0);
    assert_agrees(sampler.acceptance()[0], 0.697_151_09);
    assert!(keeps(&beta_walk(0.2), beta()));

    let back_to_start = Gibbs::new(|x: &mut Lanes, stream| {
        let y = *x + 0.4 * (stream.uniform::<Lanes>() - 0.5);
        let accepted =
            (beta().ln_kernel(y) - beta().ln_kernel(*x)).gt(-stream.exponential::<Lanes>());
        *x = y.lt(0.0).select(0.1, accepted.select(y, *x));
    });
    assert!(!keeps(&back_to_start, beta()));
    Ok(())
}

#[test]
fn an_unguarded_density_is_an_error_that_names_the_point() -> Result<()> {
    let unguarded = Target::new(REAL, |x| x.ln() + 6.0 * (1.0 - x).ln())?;
    let mut sampler = Sampler::new(Metropolis::new(unguarded, RandomWalk::uniform(0.2)?), 0.1);
    let Err(Error::NotFinite { state, value, .. }) = sampler.estimate(|x| x, &run(10_000)) else {
        panic!()
    };
    assert!(value.is_nan() && state.parse::<f64>().unwrap() < 0.0);
    Ok(())
}

#[test]
fn a_closure_is_called_only_inside_the_support() -> Result<()> {
    let target = Target::plain([(0.0, 1.0), POSITIVE], |&[x, y]| {
        assert!(0.0 < x && x < 1.0 && y > 0.0);
        -y
    })?;
    let walk = RandomWalk::normal([1.0, 2.0])?;
    let mut plain = Sampler::new(Metropolis::new(target.clone(), walk.clone()), [0.5, 1.0]);
    assert_agrees(plain.estimate(|&[x, y]| x * y, &run(200_000))?, 0.5);
    let mut rows = Sampler::new(Metropolis::new(target.in_rows(), walk), [0.5, 1.0]);
    assert_agrees(rows.estimate(|[x, y]| x * y, &run(400_000))?, 0.5);
    Ok(())
}

#[test]
fn walking_on_the_free_scale_needs_its_jacobian() -> Result<()> {
    assert!(keeps(
        &Metropolis::unconstrained(beta_target(), RandomWalk::normal(1.0)?),
        beta()
    ));
    let exponential = Target::new(POSITIVE, |x| -x)?;
    let law = Exp::new(1.0).unwrap();
    assert!(keeps(
        &Metropolis::unconstrained(exponential.clone(), RandomWalk::normal(1.0)?),
        law
    ));
    let no_jacobian = Metropolis::proposing(exponential, |x, stream| {
        Proposed::symmetric(x * stream.normal::<Lanes>().exp())
    });
    assert!(!keeps(&no_jacobian, law));
    Ok(())
}

#[test]
fn an_independence_chain_needs_its_hastings_term() -> Result<()> {
    let (pi, q) = ([0.2, 0.3, 0.5], [0.6, 0.3, 0.1]);
    let (target, proposal) = (
        AnyTarget::new(|&k: &usize| f64::ln(pi[k])),
        Discrete::from_weights(&q)?,
    );
    let kernel = |has_term: bool| {
        let proposal = proposal.clone();
        Metropolis::proposing(target.clone(), move |&from: &usize, stream: &mut Stream| {
            let to = proposal.draw::<f64>(stream) as usize;
            let hastings = Hastings {
                ln_forward: f64::ln(q[to]),
                ln_backward: f64::ln(q[from]),
            };
            if has_term {
                Proposed::asymmetric(to, hastings)
            } else {
                Proposed::symmetric(to)
            }
        })
    };
    let exact = Discrete::from_weights(&pi)?;
    for (has_term, law) in [(true, pi), (false, [6.0 / 13.0, 9.0 / 26.0, 5.0 / 26.0])] {
        let shares = Sampler::new(kernel(has_term), 0)
            .estimate(|&k| [k == 0, k == 1, k == 2], &run(400_000))?;
        shares
            .into_iter()
            .zip(law)
            .for_each(|(share, exact)| assert_agrees(share, exact));
        let check = check_kernel(
            &kernel(has_term),
            |stream| exact.draw::<f64>(stream) as usize,
            |&k| k as f64,
            &run(5000),
        )?;
        assert_eq!(check.passes(), has_term, "{check}");
    }
    Ok(())
}

#[test]
fn proposing_from_a_law_or_from_the_prior() -> Result<()> {
    let prior = Beta::new(2.0, 2.0).unwrap();
    assert!(keeps(
        &Metropolis::new(beta_target(), Independent(prior)),
        beta()
    ));
    assert!(keeps(
        &Metropolis::from_prior(prior, |x: Lanes| 5.0 * (1.0 - x).ln())?,
        beta()
    ));
    // This counts the prior twice.
    assert!(!keeps(
        &Metropolis::new(beta_target(), FromPrior(prior)),
        beta()
    ));

    let narrow = Metropolis::new(beta_target(), Independent(Uniform::new(0.0, 0.5).unwrap()));
    let error = Sampler::new(narrow, 0.7)
        .estimate(|x| x, &run(100))
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "a chain stands at 0.7, where the proposal has no mass"
    );
    Ok(())
}

#[test]
fn a_correlated_walk_keeps_its_target_and_no_other() -> Result<()> {
    let walk = CorrelatedWalk::new(&[[2.0, 1.2], [1.2, 2.0]])?;
    assert!(keeps_pair(&Metropolis::new(pair_target(), walk.clone())));
    assert!(!keeps_pair(&Metropolis::new(
        Target::new([REAL; 2], |[x, y]| -0.5 * (x * x + y * y))?,
        walk
    )));
    Ok(())
}

#[test]
fn scans_mix_gibbs_and_metropolis_blocks() -> Result<()> {
    let step_x = || Metropolis::new(pair_target(), RandomWalk::normal(1.6).unwrap().on(0..1));
    assert!(keeps_pair(&Scan::in_order((step_x(), draw_y(0.8)))));
    assert!(!keeps_pair(&Scan::in_order((step_x(), draw_y(0.64)))));

    let slice_y = Slice::new(pair_target(), 2.0)?.on(1..2);
    let at_random = Scan::at_random(
        (draw_y(0.8), step_x(), slice_y, step_x()),
        &[1.0, 2.0, 1.0, 1.0],
    )?;
    let mut sampler = Sampler::new(at_random, [3.0, -3.0]);
    assert_agrees(sampler.estimate(|[x, y]| x * y, &run(1_000_000))?, 0.6);
    // A step of twice the conditional deviation is accepted half the time.
    assert_eq!(sampler.acceptance().len(), 2);
    sampler
        .acceptance()
        .iter()
        .for_each(|&rate| assert_agrees(rate, 0.5));
    Ok(())
}

#[test]
fn slices_keep_the_target_at_any_width() -> Result<()> {
    for width in [0.002, 0.3, 1e4] {
        assert!(
            keeps(&Slice::new(beta_target(), width)?, beta()),
            "width {width}"
        );
    }
    assert!(!keeps(
        &Slice::new(beta_target(), 0.3)?,
        Beta::new(2.0, 6.0).unwrap()
    ));
    assert!(keeps_pair(&Slice::new(pair_target(), [1.0, 3.0])?));
    let plain = Slice::new(Target::plain(REAL, |x| -x.abs())?, 1.0)?;
    assert_agrees(
        Sampler::new(plain, 5.0).estimate(|x| x * x, &run(100_000))?,
        2.0,
    );
    Ok(())
}

#[test]
fn hit_and_run_is_uniform() -> Result<()> {
    fn keeps_triangle(kernel: &impl Kernel<Real = Lanes, State = [Lanes; 2]>) -> bool {
        let draw = |stream: &mut Stream| {
            let (u, v): (f64, f64) = (stream.uniform(), stream.uniform());
            [u.min(v), (u - v).abs()]
        };
        check_kernel(kernel, draw, |[x, y]| [x, y, x + y], &run(20_000))
            .unwrap()
            .passes()
    }
    let faces = |top| [([-1.0, 0.0], 0.0), ([0.0, -1.0], 0.0), ([1.0, 1.0], top)];
    assert!(keeps_triangle(&HitAndRun::polytope(faces(1.0))?));
    assert!(!keeps_triangle(&HitAndRun::polytope(faces(1.02))?));
    for diameter in [0.05, 1.5] {
        let contains = |&[x, y]: &[Lanes; 2]| x.min(y).ge(0.0) & (x + y).le(1.0);
        assert!(keeps_triangle(&HitAndRun::body(diameter, contains)?));
    }

    let wedge = HitAndRun::polytope(faces(1.0).into_iter().take(2))?;
    assert!(matches!(
        Sampler::new(wedge, [1.0, 1.0]).estimate(|[x, _]| x, &run(64)),
        Err(Error::Improper { .. })
    ));
    Ok(())
}

#[test]
fn tempering_weighs_far_modes_and_a_plain_walk_is_caught() -> Result<()> {
    let (left, right) = (
        Normal::new(-10.0, 1.0).unwrap(),
        Normal::new(10.0, 1.0).unwrap(),
    );
    let target = Target::new(REAL, move |x| {
        (left.ln_kernel(x) + 0.3f64.ln()).max(right.ln_kernel(x) + 0.7f64.ln())
    })?;
    let powers = [1.0, 0.25, 0.06, 0.015];
    let walk = |power: f64| RandomWalk::normal(2.4 / power.sqrt());

    let tempered = Tempered::new(target.clone(), powers, |flat, power| {
        Ok(Metropolis::new(flat, walk(power)?))
    })?;
    assert!(matches!(
        check_kernel(&tempered, |_| 0.0, |x| x, &run(9)),
        Err(Error::HiddenChains)
    ));
    let mut sampler = Sampler::new(tempered, -10.0);
    let [is_right, square] =
        sampler.estimate(|x| [x.gt(0.0).select(1.0, 0.0), x * x], &run(500_000))?;
    assert_agrees(is_right, 0.7);
    assert_agrees(square, 101.0);
    assert_eq!(sampler.acceptance().len(), 3 + 4);

    let never_flattened = Tempered::new(target.clone(), powers, |_, power| {
        Ok(Metropolis::new(target.clone(), walk(power)?))
    })?;
    let spread = Sampler::new(never_flattened, -10.0)
        .estimate(|x| (x.abs() - 10.0).square(), &run(500_000))?;
    assert!(!spread.agrees_with(1.0), "{spread}");

    let mut both_modes =
        Sampler::from_starts(Metropolis::new(target, walk(1.0)?), [-10.0, 10.0]).with_chains(64);
    assert_eq!(
        both_modes.estimate(|x| x, &run(200_000))?.verdict,
        Verdict::ChainsDisagree
    );
    assert!(
        !both_modes
            .sample(&run(64_000))?
            .draws
            .summary()
            .is_converged()
    );
    Ok(())
}

#[test]
fn permutations_change_in_place() -> Result<()> {
    // Each fixed point doubles the weight. Of 3 items, 1 order fixes 3, 3 fix 1 and 2 fix none.
    let fixed = |order: &[usize; 3]| (0..3).filter(|&k| order[k] == k).count() as f64;
    for (factor, agrees) in [(1.0, true), (0.5, false)] {
        let swap = InPlace::new(
            |_: &[usize; 3], stream| Proposed::symmetric((stream.index(3), stream.index(3))),
            |order, &(i, j)| {
                let mut swapped = *order;
                swapped.swap(i, j);
                factor * (fixed(&swapped) - fixed(order)) * 2f64.ln()
            },
            |order, (i, j)| order.swap(i, j),
        );
        let mean = Sampler::new(swap, [2, 0, 1]).estimate(fixed, &run(200_000))?;
        assert_eq!(
            mean.agrees_with((3.0 * 8.0 + 3.0 * 2.0) / 16.0),
            agrees,
            "{mean}"
        );
    }
    Ok(())
}

#[test]
fn a_block_on_the_free_scale_leaves_the_rest_alone() -> Result<()> {
    let target = Target::plain([POSITIVE; 2], |&[x, _]| -x)?;
    let mut sampler = Sampler::new(
        Metropolis::unconstrained(target, RandomWalk::normal(1.0)?.on(0..1)),
        [1.0, 3.0],
    );
    assert_agrees(sampler.estimate(|&[x, _]| x, &run(100_000))?, 1.0);
    assert!(sampler.states().iter().all(|state| state[1] == 3.0));
    Ok(())
}

#[test]
fn a_bad_draw_or_candidate_is_an_error() -> Result<()> {
    let logarithm = Gibbs::new(|x: &mut Lanes, stream| *x = stream.normal::<Lanes>().ln());
    let error = Sampler::new(logarithm, 1.0)
        .estimate(|x| x.gt(0.0), &run(64))
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "the draw from a conditional is NaN at NaN"
    );

    let longer = Metropolis::proposing(Target::plain(vec![POSITIVE; 2], |x| -x[0])?, |_, _| {
        Proposed::symmetric(vec![1.0; 3])
    });
    let error = Sampler::new(longer, vec![1.0; 2])
        .sample(&run(8))
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "the length of a state is 3, but must be 2"
    );
    Ok(())
}

#[test]
fn kernels_with_one_target_evaluate_it_once_a_proposal() {
    let calls = AtomicU64::new(0);
    let target = Target::plain([REAL; 2], |&[x, y]| {
        calls.fetch_add(1, Ordering::Relaxed);
        -0.5 * (x * x + y * y)
    })
    .unwrap();
    fn proposals(kernel: impl Kernel<Real = f64, State = [f64; 2]>, calls: &AtomicU64) -> u64 {
        let mut sampler = Sampler::new(kernel, [0.0; 2])
            .with_chains(1)
            .with_burn_in(0);
        sampler.sample(&run(1000)).unwrap();
        calls.swap(0, Ordering::Relaxed) / 1000
    }
    let walk = || RandomWalk::normal(2.0).unwrap();
    let block = |axis| Metropolis::new(target.clone(), walk().on(axis..axis + 1));
    assert_eq!(proposals(Scan::in_order((block(0), block(1))), &calls), 2);
    let tempered = Tempered::new(target, [1.0, 0.3, 0.1], |flattened, _| {
        Ok(Metropolis::new(flattened, walk()))
    });
    assert_eq!(proposals(tempered.unwrap(), &calls), 3);
}

#[test]
fn a_scan_hands_on_a_log_density_only_while_it_holds() {
    let walk = || RandomWalk::normal(1.5).unwrap();
    let joint = pair_target();
    let move_x = || Metropolis::new(joint.clone(), walk().on(0..1));
    let slice_y = || Slice::new(joint.clone(), 1.0).unwrap().on(1..2);
    assert!(keeps_pair(&Scan::in_order((move_x(), slice_y()))));
    assert!(keeps_pair(&Scan::in_order((
        move_x(),
        draw_y(0.8),
        slice_y()
    ))));
    let inner = Scan::in_order((move_x(), slice_y()));
    assert!(keeps_pair(&Scan::in_order((inner, draw_y(0.8)))));

    // Closures of one type, for densities that differ by a constant.
    let block = |axis: usize| {
        let shifted = Target::new([REAL; 2], move |[x, y]| {
            5.0 * axis as f64 - 0.5 * (x * x + ((y - 0.6 * x) / 0.8).square())
        });
        Metropolis::new(shifted.unwrap(), walk().on(axis..axis + 1))
    };
    assert!(keeps_pair(&Scan::in_order(vec![block(0), block(1)])));
}
