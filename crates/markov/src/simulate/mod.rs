//! Simulation: paths, time averages and hitting.

mod audit;
mod average;
mod hits;
mod path;

use std::sync::OnceLock;

use mc_core::law::Discrete;
use mc_core::{Law, Stream};

use crate::graph::Graph;
use crate::{Chain, Result, Start};

/// From 2⁵², a whole number is a float's low bits, which are quicker to read than a conversion.
const STATE_ZERO: f64 = (1u64 << 52) as f64;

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
