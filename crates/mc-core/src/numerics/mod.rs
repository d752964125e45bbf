//! The numerical methods that the crates share. Each gives the same bits on every CPU.

mod product;

pub use product::{add_product, rows, rows_mut};
