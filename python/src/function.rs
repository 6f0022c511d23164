//! A Python function as a model that runs in this process.

use std::ffi::CString;
use std::sync::{Arc, Mutex, MutexGuard};

use pyo3::exceptions::{PyException, PySystemExit};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyFloat, PyInt, PyString};
use simprove::Interrupt;
use simprove_core::{Failure, FailureKind, Metrics, Model, ModelInfo, Outcome, Runner, Value};

use crate::convert::value_to_python;

/// `function(params, seed)`, called with the GIL by whichever thread runs it.
pub struct FunctionModel {
    pub info: ModelInfo,
    pub function: Py<PyAny>,
    pub raised: Arc<Raised>,
}

/// The exceptions that Python code raised in the middle of a job.
#[derive(Default)]
pub struct Raised {
    first_failure: Mutex<Option<PyErr>>,
    stop: Mutex<Option<PyErr>>,
    /// Raised along with an exception that ends the job.
    interrupt: Mutex<Interrupt>,
}

fn lock<T>(slot: &Mutex<T>) -> MutexGuard<'_, T> {
    slot.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

impl Raised {
    /// Notes an exception that ends the job, such as `KeyboardInterrupt`.
    pub fn stop_with(&self, error: PyErr) {
        lock(&self.stop).get_or_insert(error);
        self.interrupt().raise();
    }

    pub fn interrupt(&self) -> Interrupt {
        lock(&self.interrupt).clone()
    }

    /// The exception that ended the job. The model can then be run again.
    pub fn take_stop(&self) -> Option<PyErr> {
        lock(&self.stop).take().inspect(|_| *lock(&self.interrupt) = Interrupt::default())
    }

    pub fn note_failure(&self, error: PyErr) {
        lock(&self.first_failure).get_or_insert(error);
    }

    pub fn take_first_failure(&self) -> Option<PyErr> {
        lock(&self.first_failure).take()
    }

    /// The failed run that an exception of the user's code amounts to.
    pub fn failure(&self, py: Python, error: PyErr) -> Failure {
        let describe = || -> PyResult<Failure> {
            let words = worker(py)?.call_method1("describe", (error.clone_ref(py),))?;
            let (message, detail) = (words.get_item("error")?, words.get_item("traceback")?);
            let (message, detail) = (message.to_string(), detail.to_string().trim().into());
            Ok(Failure { kind: FailureKind::Crash, message, detail })
        };
        let failure = describe().unwrap_or_else(|meanwhile| {
            if !meanwhile.is_instance_of::<PyException>(py) {
                self.stop_with(meanwhile);
            }
            Failure::new(FailureKind::Crash, error.to_string())
        });
        if error.is_instance_of::<PyException>(py) || error.is_instance_of::<PySystemExit>(py) {
            self.note_failure(error);
        } else {
            self.stop_with(error);
        }
        failure
    }
}

/// The worker's script as a module.
fn worker(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static WORKER: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    let compile = || {
        let source = CString::new(simprove::outside::PYTHON_WORKER)?;
        PyModule::from_code(py, &source, c"<simprove>", c"simprove._worker").map(Bound::unbind)
    };
    Ok(WORKER.get_or_try_init(py, compile)?.bind(py))
}

impl Model for FunctionModel {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    fn runner(
        &self,
        inputs: &[String],
        _: &[String],
    ) -> simprove_core::Result<Box<dyn Runner + '_>> {
        let keys: Vec<Py<PyString>> = Python::attach(|py| {
            inputs.iter().map(|name| PyString::intern(py, name).unbind()).collect()
        });
        let mut reader = MetricsReader::default();
        Ok(Box::new(move |values: &[Value], seed: u64| -> Outcome {
            Python::attach(|py| {
                let mut call = || {
                    let parameters = PyDict::new(py);
                    for (key, value) in keys.iter().zip(values) {
                        parameters.set_item(key, value_to_python(py, value)?)?;
                    }
                    reader.read(&self.function.bind(py).call1((parameters, seed))?)
                };
                call().map_err(|error| self.raised.failure(py, error))
            })
        }))
    }
}

/// Reads what a model returns, sharing the list of names between runs that have the same.
#[derive(Default)]
pub struct MetricsReader {
    names: Arc<[String]>,
}

impl MetricsReader {
    pub fn read(&mut self, result: &Bound<PyAny>) -> PyResult<Metrics> {
        if let Some(values) = self.same_as_before(result) {
            return Ok(Metrics { names: self.names.clone(), values });
        }
        let plain = worker(result.py())?.call_method1("metrics_of", (result,))?;
        let plain = plain.cast_into::<PyDict>()?;
        let names: Vec<String> = plain.keys().extract()?;
        if *self.names != *names {
            self.names = names.into();
        }
        Ok(Metrics { names: self.names.clone(), values: plain.values().extract()? })
    }

    /// The usual case: plain numbers under the names of the run before.
    fn same_as_before(&self, result: &Bound<PyAny>) -> Option<Vec<f64>> {
        let number = |value: &Bound<PyAny>| {
            let is_plain = value.is_instance_of::<PyFloat>() || value.is_instance_of::<PyInt>();
            is_plain.then(|| value.extract().ok())?
        };
        let Ok(dict) = result.cast_exact::<PyDict>() else {
            return number(result).filter(|_| *self.names == ["value"]).map(|value| vec![value]);
        };
        let value = |((key, value), name): ((Bound<PyAny>, Bound<PyAny>), &String)| {
            number(&value).filter(|_| key.cast::<PyString>().is_ok_and(|key| key == name.as_str()))
        };
        let fits = dict.len() == self.names.len() && !dict.is_empty();
        fits.then(|| dict.iter().zip(self.names.iter()).map(value).collect())?
    }
}
