//! Progress curves, solver profiles and run files.
//!
//! Everything here is arithmetic over rows that a certifier has already scored. A [`Run`] holds one
//! problem's checkpoints, [`SolveTimes`] turns runs into profiles, and [`analyse`] does all of it
//! with bands and a ranking. +∞ stands for "censored": infeasible, crashed or never solved.
//!
//! The diagnostics are those of Eckman, Henderson and Shashaani (2023), "Diagnostic tools for
//! evaluating and comparing simulation-optimization algorithms", and the files are TABenchmark's.

pub mod analysis;
mod artifact;
mod bootstrap;
mod curve;
mod progress;
mod quantile;
pub mod run;
mod solvability;

pub use analysis::{Analysis, Options, analyse};
pub use artifact::{Artifact, provenance};
pub use bootstrap::{Bootstrap, Interval};
pub use curve::{Band, Crossing, Profile, StepCurve, diff_profile};
pub use progress::{Measure, progress_curves};
pub use quantile::{Quantile, QuantileMethod};
pub use run::Run;
pub use solvability::{SolveTimes, WorkUnit};
