//! Reproduces the worked examples and compares speed with peers.

fn main() {}
