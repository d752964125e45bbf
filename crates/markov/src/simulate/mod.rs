//! Simulation: paths, time averages and hitting.

mod average;
mod hits;
mod path;

use std::sync::OnceLock;

use mc_core::law::Discrete;
use mc_core::{Estimate, Law, Stream, Verdict};

use crate::graph::Graph;
use crate::{Chain, Result, Start};

/// From 2⁵², a whole number is a float's low bits, which are quicker to read than a conversion.
const STATE_ZERO: f64 = (1u64 << 52) as f64;

/// A standard error below this share of the true one has missed something.
const LEAST_ERROR: f64 = 0.6;

/// Holds an estimate that its paths find no fault with against the solved mean and the solved
/// variance of a sample.
///
/// Paths cannot show a region that few or none have reached, however much it matters. Only the matrix
/// can, so an estimate stays trusted only if the chain can be solved and the two agree.
fn audited(estimate: Estimate, solve: impl FnOnce() -> Result<(f64, f64)>) -> Estimate {
    let confirms = |(mean, variance): (f64, f64)| {
        let std_error = (variance.max(0.0) / estimate.samples as f64).sqrt();
        estimate.agrees_with(mean) && estimate.std_error >= LEAST_ERROR * std_error
    };
    if estimate.is_trusted() && !solve().is_ok_and(confirms) {
        return estimate.doubted(Verdict::Unconfirmed);
    }
    estimate
}

/// Draws a chain's moves. A row's alias table is built when the row is first visited, so a short
/// run on a huge chain stays short.
struct Sampler<'a> {
    graph: &'a Graph<f64>,
    start: Discrete,
    rows: Vec<OnceLock<Discrete>>,
}

impl<'a> Sampler<'a> {
    fn new(chain: &'a Chain, start: &[f64]) -> Result<Self> {
        Ok(Self {
            graph: &chain.graph,
            start: Discrete::from_weights(start)?,
            rows: vec![OnceLock::new(); chain.len()],
        })
    }

    fn from_start(chain: &'a Chain, start: impl Start<f64>) -> Result<Self> {
        Self::new(chain, &start.law_over(&chain.states)?)
    }

    #[inline(always)]
    fn first(&self, stream: &mut Stream) -> usize {
        self.start.draw::<f64>(stream) as u32 as usize
    }

    /// The next state. It takes the same random numbers from whichever state it is drawn.
    #[inline(always)]
    fn next(&self, state: usize, stream: &mut Stream) -> usize {
        let row = self.rows[state].get_or_init(|| {
            let moves = self
                .graph
                .row(state)
                .map(|(to, &p)| (STATE_ZERO + to as f64, p));
            Discrete::new(moves).expect("a chain's rows are laws")
        });
        row.draw::<f64>(stream).to_bits() as u32 as usize
    }
}
