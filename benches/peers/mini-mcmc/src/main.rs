//! The job of `baseline::mh_normal` in mini-mcmc, which keeps its draws. Speaks the protocol of
//! `benches/src/worker.rs`.

use std::error::Error;
use std::time::Instant;

use mini_mcmc::core::ChainRunner;
use mini_mcmc::distributions::{Proposal, Target};
use mini_mcmc::metropolis_hastings::MetropolisHastings;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use rand_distr::StandardNormal;

const CHAINS: usize = 64;
const BURN_IN: usize = 500;

#[derive(Clone)]
struct Normal;

impl Target<f64, f64> for Normal {
    fn unnorm_logp(&self, x: &[f64]) -> f64 {
        -0.02 * (x[0] - 3.0).powi(2)
    }
}

/// Quicker than the library's `IsotropicGaussian`, which works out densities that cancel.
#[derive(Clone)]
struct SymmetricStep(SmallRng);

impl Proposal<f64, f64> for SymmetricStep {
    fn sample(&mut self, x: &[f64]) -> Vec<f64> {
        vec![x[0] + 2.0 * self.0.sample::<f64, _>(StandardNormal)]
    }

    fn logp(&self, _: &[f64], _: &[f64]) -> f64 {
        0.0
    }

    fn set_seed(self, seed: u64) -> Self {
        Self(SmallRng::seed_from_u64(seed))
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    for request in std::io::stdin().lines() {
        let steps: usize = request?.parse()?;
        let start = Instant::now();
        let step = SymmetricStep(SmallRng::seed_from_u64(0));
        let draws = MetropolisHastings::new(Normal, step, vec![vec![100.0]; CHAINS])
            .seed(1)
            .run(steps / CHAINS, BURN_IN)?;
        let seconds = start.elapsed().as_secs_f64();

        let means = draws.outer_iter().filter_map(|chain| chain.mean());
        let mean = draws.mean().ok_or("no draws")?;
        let squares: f64 = means.map(|m| (m - mean).powi(2)).sum();
        let std_error = (squares / (CHAINS * (CHAINS - 1)) as f64).sqrt();
        println!("{seconds} {mean} {std_error}");
    }
    Ok(())
}
