//! What can go wrong in a trace.

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a formula could not become a program.
///
/// Arithmetic cannot return an error. It gives NaN, and the trace's first error comes from
/// [`Program`](crate::Program)'s constructors.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A size or an argument is wrong, or the formula is past the limit of its length.
    #[error(transparent)]
    Core(#[from] mc_core::Error),
    /// A traced number was kept from an earlier trace.
    #[error("a traced number was used outside the trace that made it")]
    Stale,
    /// A value of a loop left it other than through its sum, or met one of another loop.
    #[error("a value that belongs to {0} was used outside it")]
    OutOfScope(&'static str),
    /// An input is used but not listed, or what is listed is no input or is listed twice.
    #[error("a program must list each input that it uses, once, and nothing else")]
    Inputs,
}
