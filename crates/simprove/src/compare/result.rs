//! What a comparison or a selection showed.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use simprove_core::Parameters;
use simprove_core::json::Real;
use simprove_core::stats::Estimate;
use simprove_search::Verdict;

use crate::{LimitEstimate, Selection, Stored, Tally};

/// Scenarios side by side.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// The name and version of this format.
    pub format: String,
    /// The objective, if there is one.
    pub metric: Option<String>,
    /// Whether less of it is better.
    pub minimize: Option<bool>,
    /// The runs of each scenario.
    pub replications: usize,
    /// Each scenario by name. The first is the baseline.
    pub scenarios: IndexMap<String, Scenario>,
    /// Each metric of each other scenario less the baseline's. All these intervals hold together.
    pub differences: Vec<Difference>,
    /// The scenarios among which the best is, at the study's confidence.
    pub may_be_best: Vec<String>,
    /// The choice of the best, on seeds of its own, if the study has an `indifference`.
    pub selection: Option<Selection>,
    /// What a reader must know.
    pub notes: Vec<String>,
    /// The runs and failures, and what is needed to reproduce them.
    #[serde(flatten)]
    pub tally: Tally,
}

impl Stored for Comparison {
    const FORMAT: &str = "simprove-compare";
    const VERSION: u32 = 1;
}

/// One scenario's results.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scenario {
    /// The values that it sets.
    pub parameters: Parameters,
    /// How many of its runs failed.
    pub failures: usize,
    /// The objective and each metric.
    pub metrics: IndexMap<String, Estimate>,
    /// How the objective, cost and profit vary from run to run.
    pub spread: IndexMap<String, Spread>,
    /// The worst verdict on any limit.
    pub verdict: Verdict,
    /// Each limit on outputs.
    pub constraints: Vec<LimitEstimate>,
    /// Each metric in each replication, NaN where it failed. On disk these are in `runs.csv`.
    #[serde(skip)]
    pub samples: IndexMap<String, Vec<f64>>,
}

/// Quantiles of a metric over runs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names of the quantiles say it all")]
pub struct Spread {
    pub min: Real,
    pub p5: Real,
    pub p25: Real,
    pub median: Real,
    pub p75: Real,
    pub p95: Real,
    pub max: Real,
    /// The share of runs below 0: for a profit, the chance of a loss.
    pub share_below_zero: f64,
}

/// One metric of one scenario less the baseline's, seed by seed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    /// The scenario.
    pub scenario: String,
    /// The scenario it is compared with.
    pub baseline: String,
    /// The metric.
    pub metric: String,
    /// The mean difference with its interval.
    #[serde(flatten)]
    pub estimate: Estimate,
    /// Whether the interval leaves out 0.
    pub significant: bool,
}

/// The best of some scenarios.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SelectionResult {
    /// The name and version of this format.
    pub format: String,
    /// The objective.
    pub metric: String,
    /// Whether less is better.
    pub minimize: bool,
    /// The choice, and what it rests on.
    pub selection: Selection,
    /// What a reader must know.
    pub notes: Vec<String>,
    /// The runs and failures, and what is needed to reproduce them.
    #[serde(flatten)]
    pub tally: Tally,
}

impl Stored for SelectionResult {
    const FORMAT: &str = "simprove-select";
    const VERSION: u32 = 1;
}
