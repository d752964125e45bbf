//! The checks of arguments and sizes that every crate makes.

use std::fmt::Display;

use crate::{Error, Result};

/// Checks one argument, which is `value` and should be `expected`.
///
/// # Errors
/// [`Error::InvalidParameter`] unless `holds`.
pub fn require(holds: bool, name: impl Display, value: f64, expected: &'static str) -> Result<()> {
    if holds {
        return Ok(());
    }
    Err(Error::InvalidParameter {
        name: name.to_string(),
        value,
        expected,
    })
}

/// Checks that `name` is positive and finite.
///
/// # Errors
/// [`Error::InvalidParameter`].
pub fn require_positive(name: impl Display, value: f64) -> Result<()> {
    let holds = value > 0.0 && value.is_finite();
    require(holds, name, value, "positive and finite")
}

/// Checks that `name` is finite and not negative.
///
/// # Errors
/// [`Error::InvalidParameter`].
pub fn require_non_negative(name: impl Display, value: f64) -> Result<()> {
    let holds = value >= 0.0 && value.is_finite();
    require(holds, name, value, "finite and not negative")
}

/// Checks a rate, a scale or a length of time. The range keeps products and squares finite.
///
/// # Errors
/// [`Error::InvalidParameter`].
pub fn require_scale(name: impl Display, value: f64) -> Result<()> {
    let holds = (1e-50..=1e50).contains(&value);
    require(holds, name, value, "between 1e-50 and 1e50")
}

/// Checks a sum of money or a time that may be 0.
///
/// # Errors
/// [`Error::InvalidParameter`].
pub fn require_size(name: impl Display, value: f64) -> Result<()> {
    let holds = (0.0..=1e50).contains(&value);
    require(holds, name, value, "between 0 and 1e50")
}

/// Checks that there is at least one of the `items`, which is a plural.
///
/// # Errors
/// [`Error::Empty`].
pub fn require_some(items: &'static str, count: usize) -> Result<()> {
    match count {
        0 => Err(Error::Empty { items }),
        _ => Ok(()),
    }
}

/// Checks that `name` has the length that the other arguments call for.
///
/// # Errors
/// [`Error::WrongLength`].
#[inline(always)]
pub fn require_length(name: &'static str, found: usize, expected: usize) -> Result<()> {
    if found == expected {
        return Ok(());
    }
    Err(Error::WrongLength {
        name,
        found,
        expected,
    })
}

/// Refuses a job whose `size` is past a stated `limit`.
///
/// # Errors
/// [`Error::TooLarge`].
#[inline]
pub fn require_within(name: &'static str, size: f64, limit: f64) -> Result<()> {
    if size <= limit {
        return Ok(());
    }
    Err(Error::TooLarge { name, size, limit })
}

pub(crate) fn require_finite(name: impl Display, coordinates: &[f64]) -> Result<()> {
    coordinates.iter().enumerate().try_for_each(|(axis, &x)| {
        let name = format_args!("coordinate {axis} of {name}");
        require(x.is_finite(), name, x, "finite")
    })
}

pub(crate) fn require_range(name: impl Display, (low, high): (f64, f64)) -> Result<()> {
    let name = format_args!("the length of {name}");
    require(high - low > 0.0, name, high - low, "positive")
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
