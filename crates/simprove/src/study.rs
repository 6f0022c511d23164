//! A study: a model, what may be changed, what is wanted of it, and how many runs to spend.

mod goals;
mod read;
mod schema;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use serde_json::json;
use simprove_core::cost::CostModel;
use simprove_core::document::Node;
use simprove_core::space::{Design, Space};
use simprove_core::stats::Confidence;
use simprove_core::{Error, Model, Parameters, Place, Result};
use simprove_search::{Ask, Method, Problem, Search, Settings, Validation};

pub use goals::{Goal, LimitEstimate, OutputLimit, Sweep, Transform};
pub(crate) use goals::{Quantity, Test};
pub use schema::schema;

/// The most runs that one study may have.
pub const MAX_RUNS: usize = 50_000_000;

/// A study, checked against its model. Each job reads the parts that it needs.
///
/// ```
/// use std::sync::Arc;
/// use simprove::{FnModel, Options, Study, json, optimize};
///
/// let model = FnModel::new("bowl", |parameters, _seed| {
///     let x = parameters["x"].number().unwrap_or(0.0);
///     Ok([("y", (x - 3.0).powi(2))].into_iter().collect())
/// });
/// let keys = json!({"decisions": {"x": {"low": 0, "high": 9}}, "minimize": "y", "runs": 200});
/// let study = Study::with_model(Arc::new(model), &keys.into())?;
/// assert_eq!(optimize(&study, &mut Options::default())?.best_parameters["x"], 3.into());
/// # Ok::<(), simprove::Error>(())
/// ```
#[derive(Clone)]
pub struct Study {
    /// The simulation.
    pub model: Arc<dyn Model>,
    /// The file or model name that `simprove run` takes to repeat one of its runs.
    pub source: Option<PathBuf>,
    /// A title for reports.
    pub name: Option<String>,
    /// Parameters that keep one value throughout.
    pub fixed: Parameters,
    /// The `decisions` or the `grid`, with the constraints that concern them alone.
    pub space: Option<Space>,
    /// Whether the space was given as a `grid`, each of whose combinations is a candidate.
    pub grid: bool,
    /// Named designs.
    pub scenarios: IndexMap<String, Parameters>,
    /// Costs and revenues, which add `cost.*` to the metrics of each run.
    pub costs: CostModel,
    /// What `minimize` or `maximize` names, or each of `objectives`.
    pub goals: Vec<Goal>,
    /// The constraints on outputs.
    pub limits: Vec<OutputLimit>,
    /// Other bounds for one of those limits, to solve for as well.
    pub sweep: Option<Sweep>,
    /// The `metrics` or `outputs` to measure, each with where it was named.
    pub metrics: Vec<(String, Place)>,
    /// Today's design.
    pub start: Option<Design>,
    /// The search method.
    pub method: Method,
    /// The most runs of all kinds.
    pub runs: Option<usize>,
    /// `budget`, `replications`, `grid_levels` and `n_initial`.
    pub settings: Settings,
    /// The seed from which the seed of every run follows.
    pub seed: u64,
    /// How many runs may be proposed ahead of their results.
    pub batch: usize,
    /// The longest that the whole job may take.
    pub time_limit: Option<Duration>,
    /// The level of every interval and guarantee.
    pub confidence: Confidence,
    /// The smallest difference in the objective that matters.
    pub indifference: Option<f64>,
    /// The fewest finalists to compare on fresh seeds.
    pub confirm_top: usize,
    /// The fresh runs of the winner.
    pub validation: Option<usize>,
    /// The runs of each design before a selection first drops any.
    pub n0: usize,
    /// The most runs of one design in a selection, or in reaching a precision.
    pub max_replications: usize,
    /// Replicate until intervals reach at most this far from their means…
    pub precision: Option<f64>,
    /// …or at most this share of the mean.
    pub relative_precision: Option<f64>,
    /// Where each key was written.
    pub places: IndexMap<&'static str, Place>,
}

impl Study {
    /// Reads a study file.
    pub fn load(path: &Path) -> Result<Self> {
        Self::from_node(&Node::load(path)?)
    }

    /// Reads a study that names its own `model`.
    pub fn from_node(node: &Node) -> Result<Self> {
        read::study(node, None)
    }

    /// Reads the other keys of a study for a model that is already at hand.
    pub fn with_model(model: Arc<dyn Model>, node: &Node) -> Result<Self> {
        read::study(node, Some(model))
    }

    /// Opens a study file, or makes a bare study of anything that [`load_model`](crate::load_model) takes.
    pub fn open(name: &str) -> Result<Self> {
        let is_document = Path::new(name).is_file() && !name.to_lowercase().ends_with(".py");
        let model = match is_document.then(|| Node::load(name.as_ref())).transpose()? {
            Some(node) if node.peek("model").is_some() => return Self::from_node(&node),
            Some(node) => crate::load::flowchart(&node)?,
            None => crate::load_model(name, Path::new(""), None)?,
        };
        Ok(Self { source: Some(name.into()), ..Self::with_model(model, &json!({}).into())? })
    }

    /// Where `key` was written, or else the study's file.
    pub fn place(&self, key: &str) -> Place {
        let file = || self.source.as_ref().map(Place::file).unwrap_or_default();
        self.places.get(key).cloned().unwrap_or_else(file)
    }

    /// The error for a key that the job at hand needs. `example` shows how to write it.
    pub fn missing(&self, key: &str, example: &str) -> Error {
        self.place(key).error(format!("`{key}` is missing")).fix(format!("add `{key}: {example}`"))
    }

    /// The decisions, for a job that cannot do without them.
    pub fn require_space(&self) -> Result<&Space> {
        self.space.as_ref().ok_or_else(|| self.missing("decisions", "{NAME: {low: 1, high: 9}}"))
    }

    /// The objective, for a job that needs exactly one.
    pub fn require_goal(&self) -> Result<&Goal> {
        match &self.goals[..] {
            [only] => Ok(only),
            [] => Err(self.missing("minimize", "METRIC")),
            _ => Err(self
                .place("objectives")
                .error("this job takes one objective")
                .fix("write `minimize: METRIC`, or use `pareto` for several")),
        }
    }

    /// The runs of a search that has no `runs`: `budget` × `replications`, by default 30 × 5.
    pub fn stated_runs(&self) -> usize {
        let Settings { budget, replications, .. } = self.settings;
        budget.unwrap_or(30).saturating_mul(replications.unwrap_or(5))
    }

    /// What a solver is given: `runs` runs, before a test on `validation` fresh ones.
    pub fn problem(&self, runs: usize, validation: usize) -> Result<Problem> {
        Ok(Problem {
            space: self.require_space()?.clone(),
            limits: self.limits.iter().map(|limit| limit.kind).collect(),
            start: self.start.clone(),
            runs,
            batch: self.batch,
            validation: Validation { runs: validation, confidence: self.confidence },
            seed: self.seed,
        })
    }

    /// At most `count` designs, today's first, as a method that does not adapt would try them.
    pub(crate) fn list_designs(&self, method: Method, count: usize) -> Result<Vec<Design>> {
        let settings = Settings { budget: Some(count), replications: Some(1), ..self.settings };
        let search = Search::new(self.problem(count, 0)?, method, &settings);
        let mut search = search.map_err(|error| error.at(&self.place("constraints")))?;
        let next = || if let Ask::Run(trial) = search.ask() { Some(trial.design) } else { None };
        Ok(std::iter::from_fn(next).collect())
    }

    /// The unit of a metric or of a plain parameter, if the model gives one.
    pub fn unit(&self, name: &str) -> Option<String> {
        let info = self.model.info();
        info.units.get(name).cloned().or_else(|| info.parameter(name).ok()??.unit.clone())
    }

    /// Everything that must stay the same for the study to be resumed. A journal stores this, so
    /// the spelling of each entry is part of that format.
    pub(crate) fn identity(&self) -> serde_json::Value {
        let goals: Vec<_> = self.goals.iter().map(|goal| (&goal.name, goal.minimize)).collect();
        let rules = self.space.iter().flat_map(Space::rules);
        let constraints: Vec<&str> = rules.chain(self.limits.iter().map(|l| &*l.text)).collect();
        json!({
            "model": self.model.info().fingerprint,
            "fixed": self.fixed,
            "decisions": self.space.as_ref().map(Space::decisions),
            "scenarios": self.scenarios,
            "costs": self.costs,
            "objective": goals,
            "constraints": constraints,
            "sweep": self.sweep.as_ref().map(|sweep| (sweep.limit, &sweep.bounds)),
            "metrics": self.metrics.iter().map(|metric| &metric.0).collect::<Vec<_>>(),
            "start": self.start.as_deref(),
            "method": self.method.name(),
            "replications": self.settings.replications,
            "grid_levels": self.settings.grid_levels,
            "n_initial": self.settings.n_initial,
            "seed": self.seed,
            "batch": self.batch,
            "confidence": self.confidence,
            "indifference": self.indifference,
            "confirm_top": self.confirm_top,
            "validation": self.validation,
            "n0": self.n0,
        })
    }
}
