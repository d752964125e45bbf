//! What can go wrong, with the place and the value.

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a law could not be built or a simulation could not finish.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument is outside its range.
    #[error("{name} is {value}, but must be {expected}")]
    InvalidParameter {
        /// Which argument.
        name: String,
        /// What it was.
        value: f64,
        /// What it may be.
        expected: &'static str,
    },
    /// Two sizes that must agree do not.
    #[error("{name} has {found} entries, but needs {expected}")]
    WrongLength {
        /// Which argument.
        name: &'static str,
        /// Its size.
        found: usize,
        /// The size that the other arguments call for.
        expected: usize,
    },
    /// A formula gave NaN, or an infinity where none can be used.
    #[error("the {what} is {value}{}", place(point))]
    NotFinite {
        /// Which formula.
        what: &'static str,
        /// What it gave.
        value: f64,
        /// Where. Empty if the simulation has no point to name.
        point: Vec<f64>,
    },
    /// Every value was finite, but their sum or their variance is not.
    #[error("the values are too large for their variance to be computed; rescale them")]
    Overflow,
    /// A covariance matrix differs from its transpose.
    #[error("the covariance is not symmetric at row {row}, column {column}")]
    NotSymmetric {
        /// The row of the first entry that differs.
        row: usize,
        /// Its column.
        column: usize,
    },
    /// A covariance matrix has no Cholesky factor.
    #[error("the covariance is not positive definite")]
    NotPositiveDefinite,
    /// The target density rises above the envelope, so rejection would give a wrong law.
    #[error("the envelope is too low at {point:?}: the bound must be at least {needed}")]
    EnvelopeTooLow {
        /// Where the target is above it.
        point: Vec<f64>,
        /// The ratio of target to proposal density there.
        needed: f64,
    },
    /// Rejection would run almost for ever.
    #[error(
        "none of {tries} tries was accepted: the proposal misses the target, or the bound is far too high"
    )]
    NothingAccepted {
        /// How many tries in a row failed.
        tries: u64,
    },
    /// The values to keep would pass the limit of 2³¹ numbers (16 GiB), or memory is short.
    #[error(
        "cannot keep {values} values in memory (the limit is 2^31); use a count that fits, or stream an estimate"
    )]
    TooManyToKeep {
        /// How many were asked for.
        values: u64,
    },
}

fn place(point: &[f64]) -> String {
    match point {
        [] => String::new(),
        [x] => format!(" at {x}"),
        _ => format!(" at {point:?}"),
    }
}

/// Checks one argument, which is `value` and should be `expected`.
///
/// # Errors
/// [`Error::InvalidParameter`] unless `holds`.
pub fn require(
    holds: bool,
    name: impl std::fmt::Display,
    value: f64,
    expected: &'static str,
) -> Result<()> {
    if holds {
        return Ok(());
    }
    Err(Error::InvalidParameter {
        name: name.to_string(),
        value,
        expected,
    })
}

/// An empty vector with room for `values` numbers that a caller asked to keep.
///
/// # Errors
/// [`Error::TooManyToKeep`] past 2³¹ values, or if the system refuses the memory.
pub fn allocate(values: u64) -> Result<Vec<f64>> {
    let mut kept = Vec::new();
    match usize::try_from(values) {
        Ok(room) if values <= 1 << 31 && kept.try_reserve_exact(room).is_ok() => Ok(kept),
        _ => Err(Error::TooManyToKeep { values }),
    }
}
