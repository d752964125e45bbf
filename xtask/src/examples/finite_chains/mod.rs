//! Finite chains: their matrices, hitting analysis and reversibility.

mod drawing;
mod finite;
mod kolmogorov;
mod stock;

chapter!("Finite chains": finite, stock, kolmogorov);
