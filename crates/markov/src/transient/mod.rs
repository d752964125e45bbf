//! A chain's law after a finite time.

pub(crate) mod steps;
mod uniformisation;
