//! A function in a Python file, run by a worker of our own in the user's interpreter.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use simprove_core::{Error, Failure, Model, ModelInfo, Parameter, Place, Result, names};

use super::answer::excerpt;
use super::file_fingerprint;
use super::process::{Process, Program, deadline_after};
use super::worker::WorkerModel;

/// The source of the worker. Its `metrics_of` and `describe` also serve models that run in
/// Python's own process, so that a model gives one result wherever it runs.
pub const PYTHON_WORKER: &str = include_str!("python_worker.py");

/// Imports do not count towards a run's timeout, but get this long at least.
const IMPORT_TIME: Duration = Duration::from_secs(60);

static HOST_INTERPRETER: OnceLock<PathBuf> = OnceLock::new();

/// Names the Python that this library was loaded by. It runs models when no environment is active.
pub fn set_host_interpreter(interpreter: PathBuf) {
    HOST_INTERPRETER.get_or_init(|| interpreter);
}

pub(crate) fn interpreter() -> PathBuf {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let inside = |name| variable(name).map(|root| Path::new(&root).join("bin/python"));
    // Conda's base is active in every shell, whether or not it is meant.
    let conda_is_meant = variable("CONDA_DEFAULT_ENV").is_some_and(|name| name != "base");
    let chosen = variable("SIMPROVE_PYTHON").map(PathBuf::from);
    let chosen = chosen.or_else(|| inside("VIRTUAL_ENV"));
    let chosen = chosen.or_else(|| inside("CONDA_PREFIX").filter(|_| conda_is_meant));
    chosen.or_else(|| HOST_INTERPRETER.get().cloned()).unwrap_or_else(|| "python3".into())
}

/// What the worker says once it has imported the file.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Greeting {
    Ready { sources: Vec<PathBuf>, parameters: Option<Vec<Parameter>> },
    NoSuchFunction { functions: Vec<String> },
    Unusable { cause: String, fix: String, line: Option<u64> },
}

/// `function(params, seed)` in a Python file, which runs in the file's folder.
///
/// The interpreter is `SIMPROVE_PYTHON`, or else that of the active virtual or Conda environment,
/// the one given to [`set_host_interpreter`], or `python3`. The file is imported at once, so that
/// mistakes in it surface before the study starts.
pub fn python_function(
    file: &Path,
    function: &str,
    timeout: Option<Duration>,
) -> Result<Arc<dyn Model>> {
    let place = Place::file(file);
    let mut fingerprint = format!("{function} {}", file_fingerprint(file)?);
    let file_name = file.file_name().unwrap_or_default().to_string_lossy();
    let program = program(&interpreter(), file.parent().unwrap_or(file))?;
    let introduction = json!({"file": file_name, "function": function}).to_string();
    let mut process = program.start()?;
    let greeting = introduce(&mut process, &introduction, timeout);
    match greeting.map_err(|failure| Error::from(failure).at(&place))? {
        Greeting::Ready { sources, parameters } => {
            for source in sources {
                fingerprint = format!("{fingerprint} {}", file_fingerprint(&source)?);
            }
            let name = function.into();
            let info = ModelInfo { name, fingerprint, parameters, ..ModelInfo::default() };
            let model = WorkerModel::new(info, program, timeout, Some(introduction));
            model.idle().push(process);
            Ok(Arc::new(model))
        }
        Greeting::NoSuchFunction { functions } => {
            Err(names::unknown("function", function, &functions).at(&place))
        }
        Greeting::Unusable { cause, fix, line } => {
            Err(Place { line, ..place }.error(cause).fix(fix))
        }
    }
}

/// A Python callable, pickled and in Base64, which runs in processes of `interpreter` with
/// `module_path` as their `sys.path`.
pub fn python_object(
    info: ModelInfo,
    pickled: &str,
    interpreter: &Path,
    module_path: &[String],
    timeout: Option<Duration>,
) -> Result<WorkerModel> {
    let introduction = json!({"pickled": pickled, "module_path": module_path}).to_string();
    Ok(WorkerModel::new(info, program(interpreter, Path::new(""))?, timeout, Some(introduction)))
}

fn program(interpreter: &Path, folder: &Path) -> Result<Program> {
    let words = [&interpreter.to_string_lossy(), "-c", PYTHON_WORKER];
    Program::new(words.map(Into::into).into(), folder)
        .map_err(|error| error.fix("activate a Python environment, or set SIMPROVE_PYTHON"))
}

/// Tells a new worker what to load, and waits until it has.
pub(super) fn introduce(
    process: &mut Process,
    introduction: &str,
    timeout: Option<Duration>,
) -> Result<Greeting, Failure> {
    process.send(format!("{introduction}\n").as_bytes());
    let timeout = timeout.map(|timeout| timeout.max(IMPORT_TIME));
    let (deadline, mut last_line) = (deadline_after(timeout), String::new());
    loop {
        // A site's start-up hooks can print before the worker has taken over the output.
        match process.next_line(deadline) {
            Ok(line) => match serde_json::from_slice(line) {
                Ok(greeting) => return Ok(greeting),
                Err(_) => last_line = format!(" after printing {}", excerpt(line)),
            },
            Err(silence) => {
                let failure = process.failure(silence, timeout);
                let message =
                    format!("the model cannot be imported: {}{last_line}", failure.message);
                return Err(Failure { message, ..failure });
            }
        }
    }
}
