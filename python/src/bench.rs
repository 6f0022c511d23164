//! Benchmarks, with solvers that are Python objects.

use std::ffi::{CString, c_ulong};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use indexmap::IndexMap;
use pyo3::prelude::*;
use pyo3::types::{PyCFunction, PyDict, PyTuple};
use simprove::bench::{Arena, Contestant, Entrant, SOLVER_WORKER, Suite, Supplied};
use simprove::bench::{bench, parse_shard, pickled_solver};
use simprove::{Options, Workers};
use simprove_core::{Error, Result};

use crate::convert::{node, to_python};
use crate::errors::OrRaise;
use crate::function::Raised;
use crate::job::{Job, watcher};
use crate::profiles::Rows;

/// A solver in this interpreter. It runs on a thread of its own and talks to the arena as a
/// program would, so it gives the same rows as in another process.
struct LocalSolver(Arc<Py<PyAny>>);

enum Message {
    /// Python's number for the solver's thread.
    Started(c_ulong),
    Request(String),
    Ended(Option<String>),
}

impl Contestant for LocalSolver {
    fn solve(&self, mut arena: Arena) -> Result<()> {
        let ((requests, messages), (replies, answers)) =
            (mpsc::channel(), mpsc::channel::<String>());
        let (solver, description, answers) =
            (self.0.clone(), arena.describe().to_string(), Mutex::new(answers));
        let ending = requests.clone();
        let ask =
            move |arguments: &Bound<PyTuple>, _: Option<&Bound<PyDict>>| -> PyResult<String> {
                drop(requests.send(Message::Request(arguments.get_item(0)?.extract()?)));
                let answer = arguments.py().detach(|| answers.lock().ok()?.recv().ok());
                Ok(answer.unwrap_or_else(|| r#"{"stop": true}"#.into()))
            };
        let drive = move || {
            let ended = Python::attach(|py| {
                let id = py.import("threading")?.call_method0("get_ident")?.extract()?;
                drop(ending.send(Message::Started(id)));
                let worker = PyModule::from_code(
                    py,
                    &CString::new(SOLVER_WORKER)?,
                    c"<simprove>",
                    c"simprove._solver",
                )?;
                let ask = PyCFunction::new_closure(py, None, None, ask)?;
                worker.call_method1("drive", (solver.bind(py), description, ask))?.extract()
            });
            drop(ending.send(Message::Ended(
                ended.unwrap_or_else(|error: PyErr| Some(error.to_string())),
            )));
        };
        let thread = std::thread::Builder::new().stack_size(8 << 20).spawn(drive);
        let thread = thread.map_err(|cause| Error::failed(cause.to_string()))?;
        let mut running = None;
        let mut serve = || loop {
            running.map_or(Ok(()), |_| arena.check_interrupt())?;
            match messages.recv_timeout(Duration::from_millis(50)) {
                Ok(Message::Request(line)) => {
                    let request = serde_json::from_str(&line)
                        .map_err(|cause| Error::input(cause.to_string()))?;
                    drop(replies.send(arena.answer(&request)?.unwrap_or_default().to_string()));
                }
                Ok(Message::Started(id)) => running = Some(id),
                Ok(Message::Ended(Some(error))) => return Err(Error::input(error)),
                Err(RecvTimeoutError::Timeout) => {}
                Ok(Message::Ended(None)) | Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
        };
        let served = serve();
        drop(replies);
        if let (Some(id), Err(_)) = (running, arena.check_interrupt()) {
            // SAFETY: the GIL is held, and `id` cannot be reused before the thread is joined.
            Python::attach(|_| unsafe {
                pyo3::ffi::PyThreadState_SetAsyncExc(id as _, pyo3::ffi::PyExc_KeyboardInterrupt)
            });
        }
        drop(thread.join());
        served
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    shard: Option<String>,
    workers: NonZeroUsize,
    out: Option<PathBuf>,
    resume: bool,
    progress: Option<Py<PyAny>>,
    timeout: Option<f64>,
    interpreter: PathBuf,
    module_path: Vec<String>,
}

/// Each of `solvers` is a fingerprint with the object, or with its pickle if it is to run apart.
#[pyfunction]
fn benchmark<'py>(
    keys: &Bound<'py, PyAny>,
    problems: IndexMap<String, Py<Job>>,
    solvers: IndexMap<String, (String, Bound<'py, PyAny>)>,
    settings: Settings,
) -> PyResult<(Bound<'py, PyAny>, Vec<Rows>)> {
    let Settings { shard, workers, out, resume, progress, timeout, interpreter, module_path } =
        settings;
    let (py, keys) = (keys.py(), node(keys)?);
    simprove::outside::set_host_interpreter(interpreter.clone());
    let timeout = timeout.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let entrant = |(name, (fingerprint, solver)): (String, (String, Bound<PyAny>))| {
        let mut entrant = match solver.extract::<String>() {
            Ok(pickled) => pickled_solver(&name, &pickled, &interpreter, &module_path, timeout)?,
            Err(_) => Entrant::new(&name, LocalSolver(solver.unbind().into())),
        };
        entrant.fingerprint = fingerprint;
        Ok(entrant)
    };
    let supplied = Supplied {
        problems: problems.into_iter().map(|(name, job)| (name, job.get().study.clone())).collect(),
        solvers: solvers.into_iter().map(entrant).collect::<Result<_>>().or_raise()?,
    };
    let raised = Arc::new(Raised::default());
    let progress = Some(watcher(raised.clone(), progress));
    let mut options = Options {
        workers: Workers::Threads(workers),
        out,
        resume,
        interrupt: raised.interrupt(),
        progress,
    };
    let ended = py.detach(move || {
        let shard = shard.as_deref().map(parse_shard).transpose()?;
        let ended = bench(&Suite::from_node(&keys, &supplied)?, shard, &mut options)?;
        simprove_report::save_report(&ended.0, options.out.as_deref()).map(|()| ended)
    });
    let (result, runs) = raised.take_stop().map_or(ended.or_raise(), Err)?;
    Ok((to_python(py, &result)?, runs.into_iter().map(|run| Rows(run.into())).collect()))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(benchmark, module)?)
}
