//! Find the best settings of a noisy simulation, and how far to trust the answer.

pub mod outside;
