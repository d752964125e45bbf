//! Agreement with R's `posterior`, whose figures `reference.R` wrote down.

use diag::Draws;

use crate::inputs::{altered, autoregressions, uniforms};

fn generate(kind: &str, chains: usize, draws: usize) -> Vec<f64> {
    let from_uniform = |f: fn(f64, f64) -> f64| {
        altered(uniforms(chains * draws), draws, |chain, _, u| {
            f(u, chain as f64 + 1.0)
        })
    };
    let remember = |rho| autoregressions(chains, draws, rho);
    match kind {
        "uniform" => from_uniform(|u, _| u),
        "heavy" => from_uniform(|u, _| 1.0 / (u - 0.5)),
        "sticky" => remember(0.9),
        "slow" => remember(0.998),
        "alternating" => remember(-0.8),
        "ties" => altered(remember(0.7), draws, |_, _, x| (8.0 * x).floor()),
        "binary" => altered(remember(0.5), draws, |_, _, x| f64::from(x > 0.3)),
        "apart" => from_uniform(|u, chain| u + chain / 4.0),
        "widths" => from_uniform(|u, chain| (u - 0.5) * chain),
        _ => panic!("unknown kind {kind}"),
    }
}

#[test]
fn every_figure_agrees_to_1e_9() {
    let lines: Vec<&str> = include_str!("reference.txt").lines().skip(1).collect();
    assert_eq!(lines.len(), 63);
    let mut misses = Vec::new();
    for line in lines {
        let fields: Vec<&str> = line.split_whitespace().collect();
        let (chains, length) = (fields[1].parse().unwrap(), fields[2].parse().unwrap());
        let draws =
            Draws::from_vec([chains, length, 1], generate(fields[0], chains, length)).unwrap();
        let x = draws.parameter(0).unwrap();
        let superchains: Vec<usize> = (0..chains).map(|chain| chain % 2).collect();
        let ours = [
            ("rhat", x.rhat().ok()),
            ("rhat_split", x.rhat_split().ok()),
            ("rhat_nested", x.rhat_nested(&superchains).ok()),
            ("ess_bulk", x.ess_bulk().ok().map(|ess| ess.value)),
            ("ess_tail", x.ess_tail().ok().map(|ess| ess.value)),
            ("ess_mean", x.ess_mean().ok().map(|ess| ess.value)),
            ("ess_q30", x.ess_quantile(0.3).ok().map(|ess| ess.value)),
            ("ess_q100", x.ess_quantile(1.0).ok().map(|ess| ess.value)),
            ("mcse_mean", x.mcse_mean().ok()),
            ("mcse_sd", x.mcse_sd().ok()),
            ("mcse_q5", x.mcse_quantile(0.05).ok()),
            ("mcse_q50", x.mcse_quantile(0.5).ok()),
        ];
        assert_eq!(fields.len(), 3 + ours.len());
        for ((name, ours), theirs) in ours.into_iter().zip(&fields[3..]) {
            let agree = match (ours, theirs.parse::<f64>()) {
                (Some(ours), Ok(theirs)) => (ours - theirs).abs() <= 1e-9 * theirs,
                (ours, _) => ours.is_none() && *theirs == "NA",
            };
            if !agree {
                misses.push(format!("{:?} {name}: {ours:?}, not {theirs}", &fields[..3]));
            }
        }

        let row = draws.summary().parameters()[0].clone();
        assert_eq!(
            (row.rhat, row.ess_bulk, row.ess_tail),
            (x.rhat(), x.ess_bulk(), x.ess_tail())
        );
        assert_eq!(
            (row.mean, row.mcse_mean, row.sd),
            (x.mean(), x.mcse_mean(), x.sd())
        );
        assert_eq!(
            (Ok(row.q5), Ok(row.q95)),
            (x.quantile(0.05), x.quantile(0.95))
        );
    }
    assert!(misses.is_empty(), "{misses:#?}");
}
