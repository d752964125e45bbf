//! The chains of one parameter. Each diagnostic adds its methods in its own module.

use mc_core::engine::{require, require_some, require_within};
use ndarray::{ArrayView1, ArrayView2, ArrayView3, Axis, Slice};

use crate::error::{Error, Result, Undefined};
use crate::parallel::{Threads, threads_for};

/// A view of one parameter's finite draws, as chain × draw. Every diagnostic is a method of it.
///
/// It comes from [`Draws::parameter`](crate::Draws::parameter), or borrows your own values:
///
/// ```
/// # fn main() -> diag::Result<()> {
/// let values: Vec<f64> = (0..4000).map(|t| f64::from(t * t).sin()).collect();
/// let chains = diag::Chains::from_slice(4, &values)?;
/// assert!(chains.rhat()? < 1.01 && chains.ess_bulk()?.value > 400.0);
/// println!("{} ± {}", chains.mean(), chains.mcse_mean()?);
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Chains<'a> {
    pub(crate) values: ArrayView2<'a, f64>,
    pub(crate) name: &'a str,
    /// Empty when the chains go by their numbers.
    #[cfg_attr(not(feature = "plot"), expect(dead_code))]
    pub(crate) chain_names: &'a [String],
}

impl<'a> Chains<'a> {
    /// Borrows an array with axes chain × draw, in any memory layout.
    ///
    /// # Errors
    /// If an axis is empty, a value is not finite, or there are 2³² draws or more.
    pub fn new(values: ArrayView2<'a, f64>) -> Result<Self> {
        validate(values.insert_axis(Axis(2)))?;
        Ok(Self {
            values,
            name: "x",
            chain_names: &[],
        })
    }

    /// Borrows so many chains of equal length, laid end to end.
    ///
    /// # Errors
    /// If the values do not divide into that many chains, and as [`Chains::new`].
    pub fn from_slice(chains: usize, values: &'a [f64]) -> Result<Self> {
        require_some("chains", chains)?;
        let draws = values.len() / chains;
        let wrong_shape = Error::WrongShape {
            values: values.len(),
            chains,
            draws,
            parameters: 1,
        };
        let values = ArrayView1::from(values).into_shape_with_order((chains, draws));
        Self::new(values.map_err(|_| wrong_shape)?)
    }

    /// Sets the name that plots show.
    pub fn with_name(self, name: &'a str) -> Self {
        Self { name, ..self }
    }

    /// Keeps draws 0, `step`, 2 `step`, ... of every chain.
    ///
    /// # Errors
    /// If `step` is zero.
    pub fn with_thinning(mut self, step: usize) -> Result<Self> {
        self.values
            .slice_axis_inplace(Axis(1), thinning(step, self.draws_per_chain())?);
        Ok(self)
    }

    /// The parameter's name.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The number of chains.
    pub fn chain_count(&self) -> usize {
        self.values.nrows()
    }

    /// The length of each chain.
    pub fn draws_per_chain(&self) -> usize {
        self.values.ncols()
    }

    /// The values, as chain × draw.
    pub fn view(&self) -> ArrayView2<'a, f64> {
        self.values
    }

    /// All the draws, chain after chain.
    pub fn to_vec(&self) -> Vec<f64> {
        let mut values = Vec::with_capacity(self.values.len());
        append_rows(&mut values, self.values);
        values
    }

    pub(crate) fn threads(&self) -> Threads {
        threads_for(self.values.len())
    }

    /// The one gate for degenerate input: the chains must be `needed` long, and not constant.
    pub(crate) fn require_variation(&self, needed: usize) -> Result<(), Undefined> {
        let (found, first) = (self.draws_per_chain(), self.values[[0, 0]]);
        if found < needed {
            Err(Undefined::TooFewDraws { needed, found })
        } else if self.values.iter().all(|&value| value == first) {
            Err(Undefined::Constant)
        } else {
            Ok(())
        }
    }
}

/// The slice that keeps every `step`th of `length` draws.
pub(crate) fn thinning(step: usize, length: usize) -> Result<Slice> {
    require(step > 0, "the thinning step", 0.0, "at least 1")?;
    Ok(Slice::new(0, None, step.min(length) as isize))
}

/// Copies `rows` to the end of `values`, row after row.
pub(crate) fn append_rows(values: &mut Vec<f64>, rows: ArrayView2<'_, f64>) {
    for row in rows.rows() {
        match row.as_slice() {
            Some(row) => values.extend_from_slice(row),
            None => values.extend((0..row.len()).map(|draw| row[draw])),
        }
    }
}

/// Checks the size of chain × draw × parameter values, and that they are finite.
pub(crate) fn validate(values: ArrayView3<'_, f64>) -> Result<()> {
    let (chains, draws, parameters) = values.dim();
    require_some("chains", chains)?;
    require_some("draws", draws)?;
    require_some("parameters", parameters)?;
    // A draw's position is kept in 32 bits while it is ranked.
    require_within(
        "the number of draws",
        (chains * draws) as f64,
        u32::MAX.into(),
    )?;
    // `fold` runs in memory order, which is much faster than the search below.
    if values.fold(true, |finite, value| finite & value.is_finite()) {
        return Ok(());
    }
    let first_bad = values.indexed_iter().find(|(_, value)| !value.is_finite());
    first_bad.map_or(Ok(()), |((chain, draw, parameter), &value)| {
        Err(Error::NotFinite {
            chain,
            draw,
            parameter,
            value,
        })
    })
}
