//! Ask/tell solvers, ranking and selection, and Pareto fronts.
//!
//! Nothing here simulates, reads a clock or touches a file, so the same calls in the same order
//! always give the same answers. Objectives are minimised.

mod allowed;
mod clearing;
pub mod contest;
mod improvement;
mod ledger;
mod limit;
pub mod pareto;
mod safer;
mod search;
mod solvers;
mod standing;

pub use allowed::every_design;
pub use ledger::{Ledger, Record, Scores};
pub use limit::{Limit, Validation, Verdict};
pub use safer::Correction;
pub use search::{Ask, Problem, Search, Solver, Step, Trial};
pub use solvers::{Method, Settings};
