//! The workloads behind Ergodic's benchmarks.
