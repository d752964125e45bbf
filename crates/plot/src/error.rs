//! Why a plot cannot be drawn.

/// The result of drawing.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a plot cannot be drawn. Layers and points count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum Error {
    /// A size, a range or a count is out of bounds.
    #[error("{name} is {value}, but must be {expected}")]
    InvalidSetting {
        name: &'static str,
        value: f64,
        expected: &'static str,
    },
    /// A plot was given a coordinate that it cannot place.
    #[error("point {index} of layer {layer} has the coordinate {value}, which cannot be plotted")]
    Unplottable {
        layer: usize,
        index: usize,
        value: f64,
    },
}

pub(crate) fn require(
    holds: bool,
    name: &'static str,
    value: f64,
    expected: &'static str,
) -> Result<()> {
    holds.then_some(()).ok_or(Error::InvalidSetting {
        name,
        value,
        expected,
    })
}
