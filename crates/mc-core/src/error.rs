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
    /// The constructor of a named law refused its arguments.
    #[error("invalid {law} law: {fault}")]
    InvalidLaw {
        /// Which law.
        law: &'static str,
        /// What is wrong with them.
        fault: String,
    },
    /// Something that needs at least one item has none.
    #[error("there are no {items}")]
    Empty {
        /// What is missing.
        items: &'static str,
    },
    /// A job is past a stated limit.
    #[error("{name} would be {}, but the limit is {}", rounded(*size), rounded(*limit))]
    TooLarge {
        /// What is too large.
        name: &'static str,
        /// Its size, or as much of it as was seen.
        size: f64,
        /// The most that is allowed.
        limit: f64,
    },
    /// A target error was given to a job that can only run to a count.
    #[error("{job} needs a count, `Run::samples(n)`, not a target error")]
    NeedsCount {
        /// Which job.
        job: &'static str,
    },
    /// Two sizes that must agree do not.
    #[error("the length of {name} is {found}, but must be {expected}")]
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
    /// A numerical integral did not settle.
    #[error("an integral has not converged: it stands at {total:e}, with an error of {error:.1e}")]
    NotConverged {
        /// Its last value.
        total: f64,
        /// How far that may be out.
        error: f64,
    },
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
        "only {hits} of {tries} tries were accepted: the proposal misses the target, or the bound is far too high"
    )]
    TooFewAccepted {
        /// How many tries were accepted.
        hits: u64,
        /// How many were made.
        tries: u64,
    },
    /// Importance sampling drew no point where the target has any density.
    #[error("all {samples} draws have weight 0: the proposal misses the target")]
    NoWeight {
        /// How many draws were taken.
        samples: u64,
    },
    /// Adaptive rejection found a dip in the log density.
    #[error("the log density is not concave near {point}; numerical inversion takes any density")]
    NotLogConcave {
        /// Where.
        point: f64,
    },
    /// A density or a distribution function does not describe a law that can be drawn from.
    #[error("cannot draw from this function: {fault}{}", place(point.as_slice()))]
    NotALaw {
        /// What is wrong with it.
        fault: &'static str,
        /// Where, if it is in one place.
        point: Option<f64>,
    },
    /// Not every share of a job was given.
    #[error("share {index} of {count} is missing")]
    MissingShare {
        /// The first that is missing, from 0.
        index: u64,
        /// How many the job was split into.
        count: u64,
    },
    /// A share was given more than once.
    #[error("share {index} was given twice")]
    RepeatedShare {
        /// Which.
        index: u64,
    },
    /// A share comes from another job, seed, budget or split.
    #[error("share {index} belongs to another job, seed, budget or number of shares")]
    ForeignShare {
        /// The first that does.
        index: u64,
    },
    /// The bytes are not those of a share.
    #[error("the share is damaged, or was written by a later version")]
    DamagedShare,
    /// The progress callback cancelled a share, which is of no use unfinished.
    #[error("share {index} was cancelled")]
    ShareCancelled {
        /// Which.
        index: u64,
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

fn rounded(size: f64) -> String {
    match size {
        ..1e9 => format!("{}", size.ceil()),
        _ => format!("{size:.2e}").replace(".00e", "e"),
    }
}

fn place(point: &[f64]) -> String {
    match point {
        [] => String::new(),
        [x] => format!(" at {x}"),
        _ => format!(" at {point:?}"),
    }
}

pub(crate) fn not_a_law(fault: &'static str, point: Option<f64>) -> Error {
    Error::NotALaw { fault, point }
}

pub(crate) fn not_finite(what: &'static str, value: f64, x: f64) -> Error {
    let point = vec![x];
    Error::NotFinite { what, value, point }
}
