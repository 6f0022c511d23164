//! Find the best settings of a noisy simulation, and how far to trust the answer.
//!
//! A [`Study`] holds a model, its decisions, costs and limits. A job such as [`optimize()`] takes
//! it with [`Options`] that say where to run, and returns plain data. Implement [`Model`], or wrap a
//! function in [`FnModel`], to bring your own simulation.

pub mod bench;
mod check;
mod compare;
mod driver;
mod evaluator;
pub mod folder;
mod init;
mod journal;
mod jumps;
mod load;
mod named;
mod objective;
mod optimize;
mod optimizer;
mod options;
pub mod outside;
mod pareto;
mod run;
mod scorer;
mod selection;
mod stored;
mod study;
mod surrogate;
pub mod traffic;

pub use serde_json::json;
pub use simprove_core as core;
pub use simprove_core::cost::CostModel;
pub use simprove_core::stats::{Confidence, Estimate};
pub use simprove_core::{Error, ErrorKind, Result};
pub use simprove_core::{
    Failure, FailureKind, FnModel, Metrics, Model, Outcome, Parameters, Value,
};
pub use simprove_search as search;
pub use simprove_search::contest::Fate;
pub use simprove_search::{Method, Verdict};
pub use simprove_sim as sim;
pub use simprove_surrogate as surrogates;

pub use check::{Catalogue, Checked, Listed, ModelSummary, catalogue, check};
pub use compare::{
    Comparison, Difference, Scenario, SelectionResult, Spread, compare, select_best,
};
pub use driver::{Driver, FailedRun, Log, Phase, Point, Request, Run, Tally, drive};
pub use evaluator::{Evaluator, Task};
pub use init::init;
pub use load::{builtin_names, load_model, read_model};
pub use named::{Named, Setting, describe};
pub use objective::Objective;
pub use optimize::optimize;
pub use optimize::{Assessment, Baseline, Evaluation, OptimizationResult, Step, SweepPoint};
pub use optimizer::{Optimizer, Trial};
pub use options::{Interrupt, MakeEvaluator, Options, Progress, Watcher, Workers};
pub use pareto::{ParetoDesign, ParetoResult, pareto};
pub use run::{RunResult, RunSettings, run};
pub use scorer::{Scored, Scorer};
pub use selection::{Finalist, Selection};
pub use stored::{Saved, Stored};
pub use study::{Goal, LimitEstimate, MAX_RUNS, OutputLimit, Study, Sweep, Transform, schema};
pub use surrogate::{Fitted, PastRuns, PointForecast, SurrogateResult};
pub use surrogate::{fit_past_runs, fit_surrogate, load_surrogate};

/// The version of simprove.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/engine.md")]
struct EngineManual;
