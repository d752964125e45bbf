//! Metropolis walks on beta laws, and how often tests reject them as draws from Beta(2, 7).

use mc_core::engine::vectorize;
use mc_core::{LANES, Lanes, Stream, formula};
use rayon::prelude::*;

const START: f64 = 0.1;
const BURN_IN: usize = 999;

/// A walk on Beta(`a`, 7) with uniform steps of up to 0.2.
#[derive(Clone, Copy)]
pub(super) struct Walk {
    a: f64,
    /// Whether a proposal outside (0, 1) sends it back to the start, which is a mistake.
    resets: bool,
}

pub(super) const CORRECT: Walk = Walk {
    a: 2.0,
    resets: false,
};
pub(super) const FAULTY: Walk = Walk {
    a: 2.0,
    resets: true,
};
pub(super) const NEARBY: Walk = Walk {
    a: 2.1,
    resets: false,
};

impl Walk {
    /// One independent chain for each lane.
    fn chains(self, draws: usize, mut stream: Stream) -> Vec<Vec<f64>> {
        let mut rows = Vec::with_capacity(BURN_IN + draws);
        let ln_density = formula!(|x: Lanes| (self.a - 1.0) * x.ln() + 6.0 * (1.0 - x).ln());
        vectorize(formula!(|| {
            let mut x = Lanes::splat(START);
            for _ in 0..BURN_IN + draws {
                let y = x + 0.4 * stream.uniform::<Lanes>() - 0.2;
                let accept = stream
                    .uniform::<Lanes>()
                    .ln()
                    .lt(ln_density(y) - ln_density(x));
                let outside = if self.resets { Lanes::splat(START) } else { x };
                x = (y.gt(0.0) & y.lt(1.0)).select(accept.select(y, x), outside);
                rows.push(x);
            }
        }));
        (0..LANES)
            .map(|lane| rows[BURN_IN..].iter().map(|row| row[lane]).collect())
            .collect()
    }

    /// The share of `runs` chains that each test rejects at the 5% level.
    pub(super) fn rejection_rates(
        self,
        runs: usize,
        draws: usize,
        tests: &[Test],
    ) -> diag::Result<Vec<f64>> {
        let row = |index: usize| {
            let mut chains = self.chains(draws, Stream::new(1, index as u64));
            chains.truncate(runs - index * LANES);
            let p_values =
                |chain: &Vec<f64>| tests.iter().map(|test| test.p_value(chain)).collect();
            chains.iter().map(p_values).collect::<Vec<_>>()
        };
        let rows = (0..runs.div_ceil(LANES)).into_par_iter();
        let p_values: Vec<Vec<f64>> = rows.flat_map_iter(row).collect::<diag::Result<_>>()?;
        let rejections = |test: usize| p_values.iter().filter(|run| run[test] <= 0.05).count();
        Ok((0..tests.len())
            .map(|test| rejections(test) as f64 / runs as f64)
            .collect())
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Test {
    ForChains,
    KsThinnedBy(usize),
}

impl Test {
    fn p_value(self, chain: &[f64]) -> diag::Result<f64> {
        let cdf = |x: f64| 1.0 - (1.0 - x).powi(7) * (1.0 + 7.0 * x);
        let chain = diag::Chains::from_slice(1, chain)?;
        Ok(match self {
            Self::ForChains => match chain.test_fit(cdf) {
                // A refusal is no rejection.
                Err(diag::Error::TooDependent { .. }) => 1.0,
                test => test?.p_value,
            },
            Self::KsThinnedBy(step) => {
                diag::ks_one_sample(&chain.with_thinning(step)?.to_vec(), cdf)?.p_value
            }
        })
    }
}
