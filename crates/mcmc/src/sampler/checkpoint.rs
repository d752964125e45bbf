//! Saving a sampler's chains, and resuming them to the same bits.
//!
//! Closures cannot be compared, but their effects can: a checkpoint holds the outcome of a short
//! trial run from its first row.

use mc_core::engine::{Series, Tally, WarmUp};
use mc_core::{Number, Real, Stream};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::trace::Trace;
use super::{RowOf, Sampler};
use crate::checkpoint::{
    MISMATCHED, NOT_STARTED, common_shift, decode, encode, is_rounding, open, seal,
};
use crate::kernel::{Counter, Witness};
use crate::{Kernel, Result, Step};

const TRIAL_STEPS: usize = 32;
/// The steps, over a row's chains, of the trial whose acceptance rates vouch for a kernel.
const LONG_TRIAL: usize = 4096;
/// So many log densities keep all their bits only if their arithmetic has not changed.
const CONCLUSIVE: usize = 8;

/// The number of chains, the burn-in and the thinning.
type Settings = (usize, Option<u64>, u64);
/// A hash of where a trial ends, and the total size of its log ratios.
type Signature = (u32, f64);

struct Trial<K: Kernel> {
    steps: usize,
    state: K::State,
    witness: Witness<K::Real>,
    counters: Vec<Counter<K::Real>>,
}

impl<K> Sampler<K>
where
    K: Kernel<
            Real: Serialize + DeserializeOwned,
            State: Serialize + DeserializeOwned,
            Memory: Serialize + DeserializeOwned,
        >,
{
    /// The chains, their streams and their running averages, as bytes to store. Draws that earlier
    /// runs returned are not in it.
    ///
    /// ```
    /// use mcmc::{Metropolis, REAL, RandomWalk, Run, Sampler, Target};
    ///
    /// let kernel = Metropolis::new(Target::new(REAL, |x| -x * x)?, RandomWalk::normal(1.0)?);
    /// let mut first = Sampler::new(kernel.clone(), 0.0);
    /// first.estimate(|x| x, &Run::samples(64_000))?;
    /// let bytes = first.checkpoint()?;
    ///
    /// let mut resumed = Sampler::new(kernel.clone(), 0.0).resume(&bytes)?;
    /// let in_two = resumed.refine(|x| x, &Run::samples(64_000))?;
    /// assert_eq!(in_two, Sampler::new(kernel, 0.0).estimate(|x| x, &Run::samples(128_000))?);
    /// # Ok::<(), mcmc::Error>(())
    /// ```
    ///
    /// # Errors
    /// Chains that have not begun, or that have failed.
    pub fn checkpoint(&self) -> Result<Vec<u8>> {
        self.runner.failure.clone().map_or(Ok(()), Err)?;
        let signature = self.signature(self.rows.first().ok_or(NOT_STARTED)?)?;
        seal(&(self.settings(), signature, &self.rows, &self.runner.traces))
    }

    /// Takes up the chains of a [`checkpoint`](Self::checkpoint). Call it after the other settings.
    ///
    /// # Errors
    /// [`Error::Checkpoint`](crate::Error::Checkpoint) if it is damaged, of an unknown version, or of
    /// another target, kernel or setting. A short trial run from the saved state must go as it did.
    pub fn resume(self, checkpoint: &[u8]) -> Result<Self> {
        let (version, body) = open(checkpoint)?;
        let (settings, (hash, ratios), rows, traces): (
            Settings,
            Signature,
            Vec<RowOf<K>>,
            Vec<Trace>,
        ) = match version {
            1 => decode(body)
                .map(|(settings, hash, rows)| (settings, (hash, 0.0), rows, Vec::new()))?,
            _ => decode(body)?,
        };
        let first = rows
            .first()
            .filter(|_| settings == self.settings())
            .ok_or(MISMATCHED)?;
        let (revalued, held) = self.revalued(&rows).map_err(|_| MISMATCHED)?;
        let is_same = match version {
            1 => self.knows_format_1(&rows, hash, &held),
            _ => self
                .signature(first)
                .map(|now| now.0 == hash && is_rounding(now.1 - ratios, ratios)),
        };
        if !is_same.unwrap_or(false) {
            return Err(MISMATCHED);
        }
        // Stored log densities are kept if they can be, since a kernel may have rounded its own.
        let is_current = |&[stored, present]: &[f64; 2]| is_rounding(present - stored, stored);
        let mut resumed = self.afresh();
        resumed.rows = if held.iter().flatten().all(is_current) {
            rows
        } else {
            revalued
        };
        resumed.runner.traces = traces;
        Ok(resumed)
    }

    fn settings(&self) -> Settings {
        (
            self.runner.chains,
            self.runner.burn_in,
            self.runner.thinning,
        )
    }

    fn trial(&self, row: &RowOf<K>, steps: usize) -> Result<Trial<K>> {
        let (mut state, mut stream) = (row.state.clone(), Stream::new(0, 0));
        let mut witness = Witness {
            ratios: Vec::new(),
            has_hastings_term: false,
        };
        let mut counters = vec![Counter::zero(); self.kernel.rates()];
        let mut memory = self.kernel.start(&state)?;
        let mut step = Step::new(&mut stream, &mut counters);
        step.witness = Some(&mut witness);
        // A fault that the chains themselves have not met must not cost them their checkpoint.
        let steps =
            (0..steps).take_while(|_| self.kernel.step(&mut state, &mut memory, &mut step).is_ok());
        Ok(Trial {
            steps: steps.count(),
            state,
            witness,
            counters,
        })
    }

    fn signature(&self, row: &RowOf<K>) -> Result<Signature> {
        let Trial {
            steps,
            state,
            witness,
            ..
        } = self.trial(row, TRIAL_STEPS)?;
        let ratios = witness
            .ratios
            .iter()
            .flat_map(Real::as_slice)
            .filter(|ratio| ratio.is_finite());
        // Large ratios are tamed, so that they hide no change in the others.
        let size = ratios.map(|&ratio| Number::ln_1p(ratio.abs())).sum();
        Ok((crc32fast::hash(&encode(&(steps, state))?), size))
    }

    /// The rows with their log densities evaluated afresh. And for each log density that the kernel
    /// holds, every chain's stored and present value.
    #[expect(clippy::type_complexity)]
    fn revalued(&self, rows: &[RowOf<K>]) -> Result<(Vec<RowOf<K>>, Vec<Vec<[f64; 2]>>)> {
        let (mut rows, mut held) = (rows.to_vec(), Vec::<Vec<_>>::new());
        for row in &mut rows {
            let values = self.kernel.revalue(&row.state, &mut row.memory)?;
            held.resize(values.len().max(held.len()), Vec::new());
            for (pairs, [stored, present]) in held.iter_mut().zip(values) {
                pairs.extend(
                    (0..row.ledger.live).map(|lane| [stored.lane(lane), present.lane(lane)]),
                );
            }
        }
        Ok((rows, held))
    }

    /// Format 1 has a hash of the bits of the trial's log ratios, which any change to a density's
    /// rounding spoils. Then the stored log densities must vouch for the target, and the stored
    /// acceptance rates for the kernel.
    fn knows_format_1(&self, rows: &[RowOf<K>], hash: u32, held: &[Vec<[f64; 2]>]) -> Result<bool> {
        let row = &rows[0];
        let Trial {
            steps,
            state,
            witness,
            ..
        } = self.trial(row, TRIAL_STEPS)?;
        if crc32fast::hash(&encode(&(steps, state, witness.ratios))?) == hash {
            return Ok(true);
        }
        // After a Gibbs update, only some chains' log densities belong to a state that is stored.
        let is_partial = self.kernel.targets().iter().any(Option::is_none);
        let vouching = |pairs: &Vec<[f64; 2]>| match common_shift(pairs) {
            Some(_) => Some(pairs.clone()),
            None => agreeing(pairs).filter(|_| is_partial),
        };
        let Some(pairs) = held.iter().find_map(vouching) else {
            return Ok(false);
        };
        let is_unchanged =
            pairs.len() >= CONCLUSIVE && pairs.iter().all(|[stored, present]| stored == present);
        if is_unchanged && !witness.has_hastings_term {
            return Ok(false);
        }
        let counters = self.trial(row, LONG_TRIAL / K::Real::WIDTH)?.counters;
        let mut rates = Vec::new();
        rows.iter()
            .for_each(|row| rates.merge(row.ledger.tally(self.runner.burn_in()).1));
        let agrees = |(counter, rate): (&Counter<K::Real>, &Series)| {
            let tried = (counter.tried * K::Real::WIDTH as u64) as f64;
            let found = counter.accepted.as_slice().iter().sum::<f64>() / tried;
            // Either rate is allowed four times the variance of independent decisions.
            rate.probability(WarmUp::NONE).map_or(true, |stored| {
                let variance = rate.weight().recip() + tried.recip();
                tried == 0.0 || (found - stored.value).abs() < 5.0 * variance.sqrt()
            })
        };
        Ok(counters.len() == rates.len() && counters.iter().zip(&rates).all(agrees))
    }
}

/// Stored and present log densities of distinct states that differ by one constant, if there are too
/// many for chance.
fn agreeing(pairs: &[[f64; 2]]) -> Option<Vec<[f64; 2]>> {
    let mut pairs = pairs.to_vec();
    pairs.sort_by(|a, b| (a[1] - a[0]).total_cmp(&(b[1] - b[0])));
    pairs.dedup();
    let alike = pairs.chunk_by(|&a, &b| common_shift(&[a, b]).is_some());
    alike
        .max_by_key(|alike| alike.len())
        .filter(|alike| alike.len() >= 4)
        .map(Vec::from)
}
