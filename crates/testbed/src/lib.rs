//! Benchmark problems with known answers.
//!
//! The problems are those of SimOpt at its default factors: Eckman, Henderson and Shashaani (2023),
//! "SimOpt: A testbed for simulation-optimization experiments", INFORMS Journal on Computing 35(2).
//! Each is a [`Model`] with the parameters `x1`, `x2`, … and the metric [`OBJECTIVE`].

mod catalogue;
mod draws;
mod inventory;
mod small;
mod systems;

use std::sync::Arc;

use simprove_core::random::StreamKey;
use simprove_core::{
    Error, Failure, FailureKind, Metrics, Model, ModelInfo, Parameter, Result, Runner, Value, names,
};

pub use catalogue::PROBLEMS;
use draws::Streams;

/// The name of the metric that every problem optimises.
pub const OBJECTIVE: &str = "objective";

/// One replication: the objective, and the constrained metric if there is one.
type Replication = fn(&[f64], Streams) -> [f64; 2];

/// An optimisation problem.
#[derive(Clone, Copy, Debug)]
pub struct Problem {
    /// SimOpt's name for it, such as `SSCONT-1`.
    pub name: &'static str,
    /// What it simulates.
    pub description: &'static str,
    /// Whether larger values are better.
    pub maximize: bool,
    /// The runs that a solver may spend.
    pub budget: u64,
    /// The fresh runs that score a point to within about 3% of the gap from start to best.
    pub post_replications: usize,
    /// Where solvers start.
    pub start: &'static [f64],
    /// The finite range of each decision, which holds the start and the best known point.
    pub ranges: &'static [(f64, f64)],
    /// Whether the decisions are whole numbers.
    pub integer: bool,
    /// A limit on how often an event may happen.
    pub constraint: Option<ChanceConstraint>,
    /// The best known mean of the objective.
    pub best_value: f64,
    /// A point that has the best known value, to the digits given.
    pub best_point: &'static [f64],
    /// The values at which the model is defined, which may reach beyond `ranges`.
    domain: (f64, f64),
    replicate: Replication,
}

/// P(`metric` = 1) ≤ `at_most`, for a metric that is 0 or 1.
#[derive(Clone, Copy, Debug)]
pub struct ChanceConstraint {
    /// The metric's name.
    pub metric: &'static str,
    /// The greatest share of runs in which it may be 1.
    pub at_most: f64,
}

/// Writes the constraint as a study file has it.
impl std::fmt::Display for ChanceConstraint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "P({} > 0) <= {}", self.metric, self.at_most)
    }
}

/// The problem of this name. Letter case does not count, and the `-1` may be left off.
pub fn problem(name: &str) -> Option<&'static Problem> {
    let is_named = |problem: &&Problem| {
        let forms = [problem.name, problem.name.trim_end_matches("-1")];
        forms.iter().any(|form| form.eq_ignore_ascii_case(name))
    };
    PROBLEMS.iter().find(is_named)
}

/// The model of the problem of this name.
pub fn builtin(name: &str) -> Option<Arc<dyn Model>> {
    problem(name).map(Problem::model)
}

impl Problem {
    /// The names of the decisions: `x1`, `x2`, …
    pub fn decisions(&self) -> Vec<String> {
        (1..=self.start.len()).map(|i| format!("x{i}")).collect()
    }

    /// Coordinates as values of the decisions' type.
    pub fn values(&self, point: &[f64]) -> Vec<Value> {
        point.iter().map(|&x| if self.integer { Value::Int(x as i64) } else { x.into() }).collect()
    }

    /// The simulation. Its parameters default to the start.
    pub fn model(&'static self) -> Arc<dyn Model> {
        let parameter = |(name, &start): (String, &f64)| {
            let typed = match self.integer {
                true => Parameter::int(&name, start as i64),
                false => Parameter::float(&name, start),
            };
            let [low, high] = [self.domain.0, self.domain.1].map(|x| x.is_finite().then_some(x));
            Parameter { low, high, ..typed }
        };
        let metrics = [OBJECTIVE].into_iter().chain(self.constraint.map(|limit| limit.metric));
        let info = ModelInfo {
            name: self.name.into(),
            description: Some(self.description.into()),
            parameters: Some(self.decisions().into_iter().zip(self.start).map(parameter).collect()),
            metrics: Some(metrics.map(String::from).collect()),
            fingerprint: self.name.into(),
            native: true,
            ..ModelInfo::default()
        };
        Arc::new(Simulation { problem: self, info })
    }
}

struct Simulation {
    problem: &'static Problem,
    info: ModelInfo,
}

impl Model for Simulation {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    fn runner(&self, inputs: &[String], wanted: &[String]) -> Result<Box<dyn Runner + '_>> {
        let positions = |what, given: &[String], known: &[String]| {
            given
                .iter()
                .map(|name| names::find(what, name, known))
                .collect::<Result<Vec<_>, Error>>()
        };
        let slots = positions("parameter", inputs, &self.problem.decisions())?;
        let picks = positions("metric", wanted, self.info.metrics.as_deref().unwrap_or_default())?;
        let names: Arc<[String]> = wanted.into();
        let key = StreamKey::new("testbed");
        let mut point = self.problem.start.to_vec();
        Ok(Box::new(move |values: &[Value], seed| {
            for (&slot, value) in slots.iter().zip(values) {
                point[slot] = value.number().filter(|x| x.is_finite()).ok_or_else(|| {
                    let cause = format!("`x{}` must be a finite number, not `{value}`", slot + 1);
                    Failure::new(FailureKind::BadInput, cause)
                })?;
            }
            let measured = (self.problem.replicate)(&point, Streams { key, seed });
            Ok(Metrics {
                names: names.clone(),
                values: picks.iter().map(|&i| measured[i]).collect(),
            })
        }))
    }
}
