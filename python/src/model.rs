//! A model of any kind, made ready for one job.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::json;
use simprove::Setting;
use simprove::outside::{self, WorkerModel};
use simprove_core::{Error, ErrorKind, Model, ModelInfo, Outcome, Parameter, Result};

use crate::convert::{from_python, metrics_to_python, node, to_python};
use crate::errors::{ConfigError, OrRaise, exception};
use crate::function::{FunctionModel, Raised};
use crate::interrupt::interruptible;

/// A model, and the exceptions that its runs have raised.
#[pyclass(frozen, module = "simprove._native.model")]
#[derive(Clone)]
pub struct Runnable {
    pub model: Arc<dyn Model>,
    pub raised: Arc<Raised>,
    pub home: Home,
}

/// Where a model's code runs.
#[derive(Clone)]
pub enum Home {
    /// In this interpreter, so on the calling thread.
    Interpreter,
    /// In other Python processes.
    Processes(Arc<WorkerModel>),
    /// In Rust, or in a program that Rust starts.
    Elsewhere,
}

fn function_info(
    name: String,
    fingerprint: String,
    declared: &Bound<PyAny>,
) -> PyResult<ModelInfo> {
    let parameters: Option<Vec<Parameter>> = from_python(declared)?;
    for parameter in parameters.iter().flatten() {
        parameter
            .default
            .as_ref()
            .map(|default| parameter.accept(default))
            .transpose()
            .or_raise()?;
    }
    Ok(ModelInfo { name, fingerprint, parameters, ..ModelInfo::default() })
}

fn duration(timeout: Option<f64>) -> PyResult<Option<Duration>> {
    let read = |seconds: f64| {
        let duration = Duration::try_from_secs_f64(seconds.clamp(0.0, 1e9)).ok();
        duration.filter(|duration| !duration.is_zero()).ok_or_else(|| {
            ConfigError::new_err(format!("`timeout` is {seconds}\n  fix: give seconds above 0"))
        })
    };
    timeout.map(read).transpose()
}

#[pymethods]
impl Runnable {
    /// Whatever the key `model` of a study file may hold.
    #[staticmethod]
    fn load(source: &Bound<PyAny>, timeout: Option<f64>, interpreter: PathBuf) -> PyResult<Self> {
        outside::set_host_interpreter(interpreter);
        let (py, source, timeout) = (source.py(), node(source)?, duration(timeout)?);
        let model = interruptible(py, move |_| simprove::read_model(&source, timeout))?;
        Ok(Self { model, raised: Arc::default(), home: Home::Elsewhere })
    }

    /// A function that is called in this process.
    #[staticmethod]
    fn function(
        function: Py<PyAny>,
        name: String,
        fingerprint: String,
        parameters: &Bound<PyAny>,
    ) -> PyResult<Self> {
        let (info, raised) = (function_info(name, fingerprint, parameters)?, Arc::default());
        let model = Arc::new(FunctionModel { info, function, raised: Arc::clone(&raised) });
        Ok(Self { model, raised, home: Home::Interpreter })
    }

    /// The same model, given as a pickle in Base64, in processes of its own.
    fn in_processes(
        &self,
        pickled: &str,
        interpreter: PathBuf,
        module_path: Vec<String>,
        timeout: Option<f64>,
    ) -> PyResult<Self> {
        let (info, timeout) = (self.model.info().clone(), duration(timeout)?);
        let workers = outside::python_object(info, pickled, &interpreter, &module_path, timeout);
        let workers = Arc::new(workers.or_raise()?);
        Ok(Self { model: workers.clone(), raised: Arc::default(), home: Home::Processes(workers) })
    }

    /// What the model says about itself.
    fn info<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let ModelInfo {
            name, description, parameters, metrics, presets, fingerprint, native, ..
        } = self.model.info();
        let info = json!({
            "name": name, "description": description, "parameters": parameters, "metrics": metrics,
            "presets": presets, "fingerprint": fingerprint, "native": native,
        });
        to_python(py, &info)
    }

    /// One run with every metric. A failure raises.
    fn simulate<'py>(&self, values: &Bound<'py, PyAny>, seed: u64) -> PyResult<Bound<'py, PyDict>> {
        let (py, info) = (values.py(), self.model.info());
        let given = node(values)?.parameters().or_raise()?;
        let setting = given.iter().map(|(name, value)| info.accept(name, value));
        let runs = vec![(setting.collect::<Result<_>>().or_raise()?, seed)];
        let outcome = self.carry_out(py, runs, info.metrics.clone().unwrap_or_default())?.remove(0);
        metrics_to_python(py, &outcome.map_err(|failure| self.exception(py, failure.into()))?)
    }

    /// Carries out the runs that an executor was sent. Returns the seconds they took, and for
    /// each its metrics, or its failure as JSON.
    fn run_chunk<'py>(
        &self,
        py: Python<'py>,
        request: &str,
    ) -> PyResult<(f64, Vec<Bound<'py, PyAny>>)> {
        let (wanted, runs) = serde_json::from_str(request).map_err(|cause| {
            ConfigError::new_err(format!("the executor runs another version of simprove: {cause}"))
        })?;
        let began = Instant::now();
        let outcomes = self.carry_out(py, runs, wanted)?;
        let plain = |outcome: &Outcome| match outcome {
            Ok(metrics) => metrics_to_python(py, metrics).map(Bound::into_any),
            Err(failure) => Ok(json!(failure).to_string().into_pyobject(py)?.into_any()),
        };
        Ok((began.elapsed().as_secs_f64(), outcomes.iter().map(plain).collect::<PyResult<_>>()?))
    }

    /// The first exception that a run has raised since this was last asked.
    fn take_exception(&self, py: Python) -> Option<PyErr> {
        let sent_back = || {
            let Home::Processes(workers) = &self.home else { return None };
            let shipping = py.import("simprove._shipping").ok()?;
            let error = shipping.call_method1("unpack_exception", (workers.first_exception()?,));
            Some(PyErr::from_value(error.ok().filter(|error| !error.is_none())?))
        };
        self.raised.take_first_failure().or_else(sent_back)
    }
}

impl Runnable {
    fn carry_out(
        &self,
        py: Python,
        runs: Vec<(Setting, u64)>,
        wanted: Vec<String>,
    ) -> PyResult<Vec<Outcome>> {
        let (model, interrupt) = (self.model.clone(), self.raised.interrupt());
        let work = move || {
            let (mut runners, mut outcomes) = (HashMap::new(), Vec::new());
            for (setting, seed) in runs.iter().take_while(|_| !interrupt.is_raised()) {
                let runner = match runners.entry(&setting.names) {
                    Entry::Occupied(made) => made.into_mut(),
                    Entry::Vacant(slot) => slot.insert(model.runner(&setting.names, &wanted)?),
                };
                outcomes.push(runner.run(&setting.values, *seed));
            }
            Ok(outcomes)
        };
        let outcomes = match self.home {
            Home::Interpreter => work().or_raise(),
            _ => interruptible(py, move |_| work()).inspect_err(|_| self.model.abandon_runs()),
        };
        self.raised.take_stop().map_or(outcomes, Err)
    }

    /// The exception for an error of a job on this model, raised from the model's own.
    pub fn exception(&self, py: Python, error: Error) -> PyErr {
        let is_the_models = error.kind() == ErrorKind::Model;
        let raised = exception(error);
        raised.set_cause(py, self.take_exception(py).filter(|_| is_the_models));
        raised
    }

    /// The same model with no exception noted, where it is shared between jobs.
    pub fn afresh(&self) -> Self {
        match self.home {
            Home::Interpreter => self.clone(),
            _ => Self { raised: Arc::default(), ..self.clone() },
        }
    }
}

/// The names that may follow `builtin:`.
#[pyfunction]
fn builtin_names() -> Vec<&'static str> {
    simprove::builtin_names()
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(builtin_names, module)?)?;
    module.add_class::<Runnable>()
}
