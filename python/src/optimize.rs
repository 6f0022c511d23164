//! The search for the best design: whole, as a plain function, or by ask and tell.

use std::sync::{Mutex, MutexGuard};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use serde::Serialize;
use simprove::{OptimizationResult, Stored};
use simprove_core::{Failure, FailureKind, Place, Value};

use crate::convert::{arguments, node, to_python};
use crate::errors::{ConfigError, OrRaise};
use crate::function::MetricsReader;
use crate::job::Job;

/// The result, and apart from it the JSON of its history: making Python objects of that takes
/// as long as the runs of a quick model, so it is left until somebody looks.
#[pyfunction]
fn optimize<'py>(py: Python<'py>, job: &Job) -> PyResult<(Bound<'py, PyAny>, String)> {
    let mut result = job.run_with_report(py, simprove::optimize)?;
    let history = serde_json::to_string(&std::mem::take(&mut result.history));
    Ok((to_python(py, &result)?, history.map_err(std::io::Error::from)?))
}

/// The positions in the history of the `count` best designs.
#[pyfunction]
fn top(result: &str, count: usize) -> PyResult<Vec<usize>> {
    let result = OptimizationResult::from_json(result, &Place::default()).or_raise()?;
    let position = |design: &_| result.history.iter().position(|known| std::ptr::eq(known, design));
    Ok(result.top(count).into_iter().filter_map(position).collect())
}

fn values(x: &Bound<PyAny>) -> PyResult<Vec<Value>> {
    Ok(node(x)?.one_or_many().iter().map(|item| item.value()).collect())
}

#[pyclass(frozen, module = "simprove._native.optimize")]
struct Objective {
    job: Py<Job>,
    objective: Mutex<simprove::Objective>,
}

fn lock<T>(state: &Mutex<T>) -> PyResult<MutexGuard<'_, T>> {
    state.lock().map_err(|_| PyRuntimeError::new_err("an earlier call on this object panicked"))
}

impl Objective {
    /// The lock is only ever waited for without the GIL, which the model of its holder may need.
    fn with<'py, T: Serialize + Send>(
        &self,
        py: Python<'py>,
        work: impl FnOnce(&mut simprove::Objective, &mut simprove::Options) -> simprove::Result<T>
        + Send,
    ) -> PyResult<Bound<'py, PyAny>> {
        let locked = |_: &_, options: &mut _| {
            lock(&self.objective).map_or_else(|e| Ok(Err(e)), |mut o| work(&mut o, options).map(Ok))
        };
        to_python(py, &self.job.get().run(py, locked)??)
    }
}

#[pymethods]
impl Objective {
    #[new]
    fn new(job: Py<Job>, parameters: Vec<String>) -> PyResult<Self> {
        let objective =
            simprove::Objective::new(job.get().study.clone(), &parameters).or_raise()?;
        Ok(Self { job, objective: Mutex::new(objective) })
    }

    fn parameters<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.with(py, |objective, _| Ok(objective.parameters().to_vec()))
    }

    fn to_parameters<'py>(&self, x: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let values = values(x)?;
        self.with(x.py(), |objective, _| objective.to_parameters(&values))
    }

    fn evaluate<'py>(&self, x: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let values = values(x)?;
        self.with(x.py(), |objective, options| objective.evaluate(&values, options).cloned())
    }

    fn history<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.with(py, |objective, _| Ok(objective.history().cloned().collect::<Vec<_>>()))
    }

    fn best<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.with(py, |objective, _| Ok(objective.best().cloned()))
    }
}

#[pyclass(frozen, module = "simprove._native.optimize")]
struct Optimizer(Mutex<simprove::Optimizer>);

#[pymethods]
impl Optimizer {
    #[new]
    fn new(keys: &Bound<PyAny>) -> PyResult<Self> {
        Ok(Self(Mutex::new(simprove::Optimizer::from_node(&arguments(keys)?).or_raise()?)))
    }

    /// The id, the parameters and the seed of each trial.
    fn ask<'py>(&self, py: Python<'py>, count: usize) -> PyResult<Bound<'py, PyAny>> {
        let trials = py.detach(|| lock(&self.0).map(|mut optimizer| optimizer.ask(count)))?;
        to_python(py, &trials.iter().map(|t| (t.id, &t.parameters, t.seed)).collect::<Vec<_>>())
    }

    /// `result` is what a model returns, or `None` for a run that failed.
    fn tell(&self, py: Python, id: usize, result: Option<&Bound<PyAny>>) -> PyResult<()> {
        let outcome = match result.map(|result| MetricsReader::default().read(result)) {
            Some(read) => {
                Ok(read.map_err(|cause| ConfigError::new_err(cause.value(py).to_string()))?)
            }
            None => Err(Failure::new(FailureKind::Crash, "told as a failure")),
        };
        py.detach(|| lock(&self.0)?.tell(id, outcome).or_raise())
    }

    /// How many trials have been told, and how many are pending.
    fn counts(&self, py: Python) -> PyResult<(usize, usize)> {
        py.detach(|| lock(&self.0).map(|optimizer| (optimizer.told(), optimizer.pending())))
    }

    fn recommend<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &py.detach(|| lock(&self.0).map(|optimizer| optimizer.recommend()))?)
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(optimize, module)?)?;
    module.add_function(wrap_pyfunction!(top, module)?)?;
    module.add_class::<Objective>()?;
    module.add_class::<Optimizer>()
}
