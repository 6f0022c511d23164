//! A model turns parameter values and a seed into named numbers.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::{Error, ErrorKind, Parameter, Parameters, Result, Value, names};

/// A simulation: native, a Python function or another program.
///
/// The model describes itself and makes [`Runner`]s. Names are resolved when a runner is made,
/// so that a run handles only positions.
pub trait Model: Send + Sync {
    /// What is known without running it.
    fn info(&self) -> &ModelInfo;

    /// Prepares for runs that set the parameters `inputs`, the others keeping their defaults.
    ///
    /// A model that declares its metrics returns exactly `wanted` from each run, in that order.
    /// One that does not returns whatever it measures. Each worker thread makes one runner.
    fn runner(&self, inputs: &[String], wanted: &[String]) -> Result<Box<dyn Runner + '_>>;

    /// Ends the runs in progress if it can, because nobody is waiting for them any more.
    fn abandon_runs(&self) {}

    /// What it can tell about itself under these settings without running, if anything.
    fn review(&self, _settings: &Parameters) -> Result<Option<Review>> {
        Ok(None)
    }
}

/// A look at a model under one design.
#[derive(Clone, Debug)]
pub struct Review {
    /// Its structure, as lines of text.
    pub drawing: String,
    /// What may make its results misleading.
    pub warnings: Vec<String>,
}

/// Runs a model again and again, keeping its scratch memory or its child process in between.
pub trait Runner {
    /// One run. `values` are in the order of the runner's `inputs`, and each has passed
    /// [`Parameter::accept`]. The same values and seed should give the same outcome.
    fn run(&mut self, values: &[Value], seed: u64) -> Outcome;
}

impl<F: FnMut(&[Value], u64) -> Outcome> Runner for F {
    fn run(&mut self, values: &[Value], seed: u64) -> Outcome {
        self(values, seed)
    }
}

/// How a run ended. A failed run is an outcome, not an error.
pub type Outcome = std::result::Result<Metrics, Failure>;

/// What a model says about itself.
#[derive(Clone, Debug, Default)]
pub struct ModelInfo {
    /// A short name for tables.
    pub name: String,
    /// What it simulates.
    pub description: Option<String>,
    /// Its inputs, or `None` if it takes whatever it is given.
    pub parameters: Option<Vec<Parameter>>,
    /// Every metric it can measure, or `None` if only a run will tell.
    pub metrics: Option<Vec<String>>,
    /// The metrics to show by default; empty for all of them.
    pub outputs: Vec<String>,
    /// The unit of each metric that has one.
    pub units: IndexMap<String, String>,
    /// For a metric with a blind spot, the metric to show beside it: a wait, and the share lost.
    pub companions: IndexMap<String, String>,
    /// Named parameter sets.
    pub presets: IndexMap<String, Parameters>,
    /// Changes whenever the model does, so that a study is not resumed with another model.
    pub fingerprint: String,
    /// True for simprove's own models: a seed decides the run, and the run touches nothing else.
    pub native: bool,
}

impl ModelInfo {
    /// The declared parameter of this name, or `None` if the model declares none.
    pub fn parameter(&self, name: &str) -> Result<Option<&Parameter>> {
        let Some(parameters) = &self.parameters else { return Ok(None) };
        let known: Vec<&str> = parameters.iter().map(|parameter| &*parameter.name).collect();
        Ok(Some(&parameters[names::find("parameter", name, &known)?]))
    }

    /// Checks one setting, and returns it with the model's spelling and type.
    pub fn accept(&self, name: &str, value: &Value) -> Result<(String, Value)> {
        match self.parameter(name)? {
            Some(parameter) => Ok((parameter.name.clone(), parameter.accept(value)?)),
            None => Ok((name.into(), value.clone())),
        }
    }
}

/// The numbers that one run measured.
#[derive(Clone, Debug, PartialEq)]
pub struct Metrics {
    /// Their names. Runs share one list while it stays the same, which spares comparing names.
    pub names: Arc<[String]>,
    /// Their values, in the same order.
    pub values: Vec<f64>,
}

impl Metrics {
    /// The metric of this name.
    pub fn get(&self, name: &str) -> Option<f64> {
        self.names.iter().position(|known| known == name).map(|i| self.values[i])
    }

    /// Each name with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, f64)> {
        self.names.iter().map(String::as_str).zip(self.values.iter().copied())
    }
}

impl<S: Into<String>> FromIterator<(S, f64)> for Metrics {
    fn from_iter<I: IntoIterator<Item = (S, f64)>>(pairs: I) -> Self {
        let (names, values): (Vec<String>, _) =
            pairs.into_iter().map(|(n, v)| (n.into(), v)).unzip();
        Self { names: names.into(), values }
    }
}

/// Why a run gave no usable metrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// The model raised an error, died or gave an unreadable answer.
    Crash,
    /// The run took longer than allowed.
    Timeout,
    /// A metric that the study needs is missing, infinite or NaN.
    NotFinite,
    /// The model refuses these values, or they take it past one of its stated limits.
    BadInput,
}

/// A run that gave no usable metrics.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// The kind of cause.
    pub kind: FailureKind,
    /// The cause in a line.
    pub message: String,
    /// A traceback, or the end of the program's standard error.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
}

impl Failure {
    /// A failure without detail.
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), detail: String::new() }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.detail.lines().try_for_each(|line| write!(f, "\n  | {line}"))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let bad_input = error.kind() == ErrorKind::BadInput;
        Self::new(
            if bad_input { FailureKind::BadInput } else { FailureKind::Crash },
            error.to_string(),
        )
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let bad_input = failure.kind == FailureKind::BadInput;
        Self::new(
            if bad_input { ErrorKind::BadInput } else { ErrorKind::Model },
            failure.to_string(),
        )
    }
}

/// A plain Rust function as a model.
///
/// ```
/// use simprove_core::{FnModel, Model};
/// let model = FnModel::new("square", |parameters, _seed| {
///     let x = parameters["x"].number().unwrap_or(0.0);
///     Ok([("y", x * x)].into_iter().collect())
/// });
/// let metrics = model.runner(&["x".into()], &[]).unwrap().run(&[3.into()], 0).unwrap();
/// assert_eq!(metrics.get("y"), Some(9.0));
/// ```
pub struct FnModel<F> {
    info: ModelInfo,
    function: F,
}

impl<F: Fn(&Parameters, u64) -> Outcome + Send + Sync> FnModel<F> {
    /// A model that takes any parameters and measures whatever `function` returns.
    pub fn new(name: &str, function: F) -> Self {
        let info =
            ModelInfo { name: name.into(), fingerprint: name.into(), ..ModelInfo::default() };
        Self { info, function }
    }

    /// Declares the parameters, so that names and ranges are checked and defaults filled in.
    pub fn with_parameters(mut self, parameters: Vec<Parameter>) -> Self {
        self.info.parameters = Some(parameters);
        self
    }
}

impl<F: Fn(&Parameters, u64) -> Outcome + Send + Sync> Model for FnModel<F> {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    fn runner(&self, inputs: &[String], _wanted: &[String]) -> Result<Box<dyn Runner + '_>> {
        let mut parameters: Parameters =
            inputs.iter().map(|name| (name.clone(), 0.into())).collect();
        for declared in self.info.parameters.iter().flatten() {
            if let Some(default) = &declared.default {
                parameters.entry(declared.name.clone()).or_insert_with(|| default.clone());
            }
        }
        Ok(Box::new(move |values: &[Value], seed| {
            parameters.values_mut().zip(values).for_each(|(slot, value)| slot.clone_from(value));
            (self.function)(&parameters, seed)
        }))
    }
}
