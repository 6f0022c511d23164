//! What an optimisation found.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use simprove_core::json::{self, Real};
use simprove_core::space::Decision;
use simprove_core::stats::Estimate;
use simprove_core::{Parameters, Value};
use simprove_search::Verdict;

use crate::{LimitEstimate, Named, Selection, Setting, Stored, Tally};

/// The best design found, and how far to trust it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OptimizationResult {
    /// The name and version of this format.
    pub format: String,
    /// The search method.
    pub method: String,
    /// The objective.
    pub metric: String,
    /// Whether less is better.
    pub minimize: bool,
    /// The chosen design.
    pub best_parameters: Parameters,
    /// Its value and verdicts.
    #[serde(flatten)]
    pub assessment: Assessment,
    /// The metrics that come from the cost model: each term, then total, revenue and profit.
    pub cost_metrics: Vec<String>,
    /// Today's design, if the study has a `start`.
    pub baseline: Option<Baseline>,
    /// Single steps from the chosen design.
    pub steps: Vec<Step>,
    /// How the finalists were compared, if there were several.
    pub selection: Option<Selection>,
    /// The best design for each bound of the study's `sweep`.
    pub sweep: Vec<SweepPoint>,
    /// What a reader must know.
    pub notes: Vec<String>,
    /// Whether the job was stopped before its end.
    pub interrupted: bool,
    /// The runs and failures, and what is needed to reproduce them.
    #[serde(flatten)]
    pub tally: Tally,
    /// What was searched.
    pub decisions: Vec<Decision>,
    /// Each design that the search ran, in the order first tried.
    pub history: Vec<Evaluation>,
}

impl Stored for OptimizationResult {
    const FORMAT: &str = "simprove-optimize";
    const VERSION: u32 = 1;
}

impl OptimizationResult {
    /// The `count` designs with the best means in the search, those that kept the limits first.
    pub fn top(&self, count: usize) -> Vec<&Evaluation> {
        let sign = if self.minimize { 1.0 } else { -1.0 };
        let mut designs: Vec<_> = self.history.iter().filter(|e| e.value.is_finite()).collect();
        designs.sort_by(|a, b| {
            b.feasible.cmp(&a.feasible).then((sign * a.value).total_cmp(&(sign * b.value)))
        });
        designs.truncate(count);
        designs
    }
}

/// What fresh runs of one design showed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assessment {
    /// The mean of the objective.
    #[serde(with = "json::real")]
    pub best_value: f64,
    /// The interval for its true mean; NaN unless `validated`.
    pub interval: [Real; 2],
    /// The objective's standard deviation from run to run.
    #[serde(with = "json::real")]
    pub std: f64,
    /// Whether these runs played no part in the search.
    pub validated: bool,
    /// How many runs there were.
    pub replications: usize,
    /// How many of them failed.
    pub failed_replications: usize,
    /// The worst verdict on any limit.
    pub verdict: Verdict,
    /// Each limit on outputs.
    pub constraints: Vec<LimitEstimate>,
    /// Each metric that was measured, the costs included.
    pub metrics: IndexMap<String, Estimate>,
    /// The objective in each of the first 2,000 successful runs.
    pub outcomes: Vec<f64>,
}

impl Assessment {
    /// The objective with its interval.
    pub fn value(&self) -> Estimate {
        let [Real(low), Real(high)] = self.interval;
        let n = self.replications - self.failed_replications;
        Estimate { mean: self.best_value, std: self.std, low, high, n }
    }
}

/// Today's design beside the chosen one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    /// Today's design.
    pub parameters: Parameters,
    /// By how much the chosen design is better on the same seeds; negative if it is worse.
    pub gain: Estimate,
    /// Today's value and verdicts.
    #[serde(flatten)]
    pub assessment: Assessment,
}

/// What changing one decision of the chosen design does, on the same seeds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// The decision.
    pub decision: String,
    /// Its value in the chosen design.
    pub from: Value,
    /// Its value after the step.
    pub to: Value,
    /// The change in the objective.
    pub change: Estimate,
    /// The change in what each limit bounds.
    pub limits: IndexMap<String, Estimate>,
    /// How many runs failed after the step.
    pub failures: usize,
}

/// The best design under one bound of a sweep.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SweepPoint {
    /// The constraint with this bound.
    pub constraint: String,
    /// The bound.
    pub bound: f64,
    /// The chosen design.
    pub best_parameters: Parameters,
    /// Its value and verdicts.
    #[serde(flatten)]
    pub assessment: Assessment,
}

/// A design's runs in the search. The best of these means is optimistic.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evaluation {
    /// The design.
    pub parameters: Setting,
    /// The mean of the objective, a failed run counting as the design's worst.
    #[serde(with = "json::real")]
    pub value: f64,
    /// Its standard deviation from run to run.
    #[serde(with = "json::real")]
    pub std: f64,
    /// How many runs it had.
    pub runs: usize,
    /// How many of them failed.
    pub failures: usize,
    /// How many search runs came before its first.
    pub first_run: usize,
    /// Whether its means kept the limits and it seldom failed. This is no verdict.
    pub feasible: bool,
    /// The mean of each metric.
    pub metrics: Named<Real>,
}
