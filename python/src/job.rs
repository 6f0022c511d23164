//! A study with the options of one Python call. Every job that runs a model starts here.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use serde_json::json;
use simprove::{Goal, Options, Progress, Study, Workers};
use simprove_core::{Failure, Metrics, Result};
use simprove_report::{Report, save_report};

use crate::convert::{arguments, metrics_to_python, to_python};
use crate::errors::OrRaise;
use crate::executor::OnExecutor;
use crate::function::Raised;
use crate::model::{Home, Runnable};

/// Made by `simprove._job.job`, and carried out by [`Job::run`].
#[pyclass(frozen, module = "simprove._native.job")]
pub struct Job {
    pub study: Study,
    runnable: Runnable,
    options: RunOptions,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct RunOptions {
    workers: NonZeroUsize,
    pool: Option<Py<PyAny>>,
    out: Option<PathBuf>,
    resume: bool,
    progress: Option<Py<PyAny>>,
}

#[pymethods]
impl Job {
    /// `keys` are those of a study file. `transform` is the objective's name, whether it is
    /// minimised, and the function that computes it.
    #[new]
    fn new(
        runnable: &Runnable,
        keys: &Bound<PyAny>,
        transform: Option<(String, bool, Py<PyAny>)>,
        options: RunOptions,
    ) -> PyResult<Self> {
        let runnable = runnable.afresh();
        let mut study = Study::with_model(runnable.model.clone(), &arguments(keys)?).or_raise()?;
        if let Some((name, minimize, function)) = transform {
            let raised = runnable.raised.clone();
            let compute = move |metrics: &Metrics| transformed(&function, metrics, &raised);
            study.goals = vec![Goal::transform(&name, minimize, Arc::new(compute))];
        }
        Ok(Self { study, runnable, options })
    }
}

fn transformed(function: &Py<PyAny>, metrics: &Metrics, raised: &Raised) -> Result<f64, Failure> {
    Python::attach(|py| {
        let call = || function.bind(py).call1((metrics_to_python(py, metrics)?,))?.extract();
        call().map_err(|error| {
            let failure = raised.failure(py, error);
            Failure { message: format!("in `transform`: {}", failure.message), ..failure }
        })
    })
}

impl Job {
    /// Does `work` without the GIL, as in `job.run(py, simprove::optimize)`. Ctrl-C ends it with
    /// `KeyboardInterrupt`, and a `ModelError` is raised from the model's own exception.
    pub fn run<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&Study, &mut Options) -> Result<T> + Send,
    ) -> PyResult<T> {
        let (study, mut options) = (&self.study, self.options(py));
        let result = py.detach(move || work(study, &mut options));
        match self.runnable.raised.take_stop() {
            Some(stop) => Err(stop),
            None => result.map_err(|error| self.runnable.exception(py, error)),
        }
    }

    /// The same for a job that has a report, which is left in the folder `out` if there is one.
    pub fn run_with_report<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&Study, &mut Options) -> Result<T> + Send,
    ) -> PyResult<T>
    where
        for<'a> &'a T: Into<Report>,
    {
        self.run(py, |study, options| {
            let result = work(study, options)?;
            save_report(
                &result,
                options.out.as_deref().filter(|_| !options.interrupt.is_raised()),
            )?;
            Ok(result)
        })
    }

    fn options(&self, py: Python) -> Options {
        let RunOptions { workers, pool, out, resume, progress } = &self.options;
        let raised = self.runnable.raised.clone();
        let workers = match (pool, &self.runnable.home) {
            (Some(pool), _) => {
                let (pool, raised) = (Arc::new(pool.clone_ref(py)), raised.clone());
                Workers::Custom(Box::new(move |wanted| {
                    Ok(Box::new(OnExecutor::new(pool.clone(), wanted, raised.clone())))
                }))
            }
            (None, Home::Interpreter) => Workers::Inline,
            (None, _) => Workers::Threads(*workers),
        };
        let (interrupt, show) = (raised.interrupt(), progress.as_ref().map(|p| p.clone_ref(py)));
        let progress = Some(watcher(raised, show));
        Options { workers, out: out.clone(), resume: *resume, interrupt, progress }
    }
}

/// Passes progress on to `show`, and listens for Ctrl-C, which Python hears only when its main
/// thread asks.
pub fn watcher(raised: Arc<Raised>, show: Option<Py<PyAny>>) -> Box<dyn FnMut(&Progress) + Send> {
    Box::new(move |progress| {
        let looked = Python::attach(|py| {
            py.check_signals()?;
            show.iter().try_for_each(|show| report(show.bind(py), progress))
        });
        looked.unwrap_or_else(|error| raised.stop_with(error));
    })
}

fn report(show: &Bound<PyAny>, progress: &Progress) -> PyResult<()> {
    let Progress { phase, done, total, failures, elapsed, remaining, best } = progress;
    let fields = json!({
        "phase": phase, "done": done, "total": total, "failures": failures,
        "elapsed": elapsed.as_secs_f64(), "remaining": remaining.map(|left| left.as_secs_f64()),
        "best_parameters": best.as_ref().map(|best| &best.0),
        "best_value": best.as_ref().map(|best| best.1),
    });
    show.call1((to_python(show.py(), &fields)?,)).map(drop)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Job>()
}
