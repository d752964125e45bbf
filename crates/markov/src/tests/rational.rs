//! Floats against fractions on stiff random chains, and fractions against the defining equations.

use proptest::prelude::*;

use super::{DENSE, SPARSE, assert_within, seeded, tuned};
use crate::number::Number;
use crate::solve::Tuning;
use crate::{Chain, Fraction, Result, Scalar};

/// Moves whose probabilities span 30 orders of magnitude, each exact as a float. A row's likeliest
/// entry takes up the rest, so that some chains are nearly periodic and others nearly still.
fn stiff_rows() -> impl Strategy<Value = Vec<Vec<Fraction>>> {
    (2..12usize, 0.1..0.9).prop_flat_map(|(len, density)| {
        let entry = proptest::option::weighted(density, (1..16i32, 8..108i32));
        let row = (proptest::collection::vec(entry, len), 0..len).prop_map(|(entries, main)| {
            let value = |(digits, shift): (i32, i32)| f64::from(digits) * f64::from(-shift).exp2();
            let entries = entries.into_iter().map(|entry| entry.map_or(0.0, value));
            let mut row: Vec<Fraction> = entries.map(Fraction::from_f64).collect();
            row[main] = Fraction::zero();
            row[main] = Fraction::one().minus(&crate::number::sum(&row));
            row
        });
        proptest::collection::vec(row, len)
    })
}

fn floats(values: &[impl Scalar]) -> Vec<f64> {
    values.iter().map(Scalar::to_f64).collect()
}

/// Every solved answer about a chain, as one list.
fn answers<T: Scalar>(chain: &Chain<T>) -> Result<Vec<f64>> {
    let last = chain.len() - 1;
    let hitting = chain.hitting([0])?;
    let rewards: Vec<T> = (0..=last)
        .map(|state| T::from_f64((state % 3) as f64))
        .collect();
    let mut answers: Vec<_> = chain.stationary_laws()?.collect();
    answers.extend([hitting.probability()?, hitting.probability_before([last])?]);
    answers.extend([
        hitting.mean_time()?,
        hitting.reward(&rewards)?,
        hitting.visits(last)?,
    ]);
    answers.extend([chain.absorption().mean_time()?, chain.law_after(0, 5)?]);
    answers.extend(chain.absorption_probabilities()?);
    answers.extend(chain.mean_passage_times()?);
    answers.push(hitting.time_variance()?);
    Ok(answers.iter().flat_map(|answer| floats(answer)).collect())
}

/// `Σ p[from][to] × values[to]`.
fn after_step(chain: &Chain<Fraction>, from: usize, values: &[Fraction]) -> Fraction {
    let terms = chain.graph.row(from).map(|(to, p)| p.times(&values[to]));
    terms.fold(Fraction::zero(), |total, term| total.plus(&term))
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn floats_match_fractions(rows in stiff_rows()) {
        let expected = answers(&Chain::from_rows(&rows)?)?;
        let chain = Chain::from_rows(rows.iter().map(|row| floats(row)))?;
        for tuning in [Tuning::default(), DENSE, SPARSE, Tuning { padding: 3, ..SPARSE }] {
            assert_within(&answers(&tuned(chain.clone(), tuning))?, &expected, 1e-12);
        }
    }

    #[test]
    fn fractions_satisfy_the_equations(rows in stiff_rows(), sparse: bool) {
        let chain = tuned(Chain::from_rows(&rows)?, if sparse { SPARSE } else { DENSE });
        for law in chain.stationary_laws()? {
            prop_assert_eq!(&chain.law_after(&law, 1)?, &law);
        }
        let hitting = chain.hitting([0])?;
        let (chances, means) = (hitting.probability()?, hitting.mean_time()?);
        let squares: Vec<Fraction> = (hitting.time_variance()?.iter().zip(&means))
            .map(|(variance, mean)| variance.plus(&mean.times(mean)))
            .collect();
        let (one, pairs) = (Fraction::one(), chain.mean_passage_times()?);
        for from in 1..chain.len() {
            prop_assert_eq!(&chances[from], &after_step(&chain, from, &chances));
            prop_assert_eq!(means[from].is_finite(), chances[from] == one);
            let later = after_step(&chain, from, &means);
            prop_assert_eq!(&means[from], &later.plus(&one));
            let square = after_step(&chain, from, &squares).plus(&later).plus(&later).plus(&one);
            prop_assert_eq!(&squares[from], &square);
            prop_assert_eq!(&pairs[from][0], &means[from]);
            if means[from].is_finite() {
                prop_assert_eq!(&crate::number::sum(&hitting.visits(from)?), &means[from]);
            }
        }
    }

    #[test]
    fn kolmogorov_agrees_with_detailed_balance(rows in stiff_rows()) {
        let proposal = Chain::from_rows(&rows)?;
        let target: Vec<Fraction> = (1..=rows.len()).map(|k| Fraction::new(k as i64, 7)).collect();
        let sampler = Chain::hastings(&target, &proposal)?;
        prop_assert!(Chain::from_rows(sampler.to_rows()?).is_ok());
        prop_assert!(sampler.is_reversible() && sampler.detailed_balance(&target, 0.0)?.is_none());

        let verdicts = proposal.kolmogorov(0.0)?;
        let closed = proposal.classes().zip(&verdicts).filter(|(class, _)| class.is_closed());
        for ((_, verdict), law) in closed.zip(proposal.stationary_laws()?) {
            prop_assert_eq!(verdict.is_some(), proposal.detailed_balance(&law, 0.0)?.is_some());
        }
        prop_assert!(verdicts.iter().flatten().all(|cycle| cycle.forward > cycle.backward));
    }
}

#[test]
fn the_price_chain_prints_exact_answers() -> Result<()> {
    let chain = super::prices::<Fraction>().with_labels(["1", "2", "3", "4", "5"])?;
    let start = || ["2", "3"].map(|price| (price, Fraction::new(1, 2)));
    let to_four = chain.hitting(["4"])?;
    assert_eq!(
        to_four
            .probability_before(["1"])?
            .average(start())?
            .to_string(),
        "3/5"
    );
    assert_eq!(to_four.mean_time()?.average(start())?.to_string(), "7");
    assert_eq!(chain.mean_return_time("4")?.to_string(), "31/8");
    let cycle = chain.violating_cycle().unwrap();
    assert_eq!(cycle.states, [2, 3, 4]);
    assert_eq!(
        [cycle.forward, cycle.backward],
        [Fraction::new(1, 64), Fraction::new(0, 1)]
    );
    Ok(())
}
