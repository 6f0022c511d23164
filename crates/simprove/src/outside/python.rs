//! A function in a Python file, run by a worker of our own in the user's interpreter.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde::Deserialize;
use simprove_core::{Error, Failure, Model, ModelInfo, Parameter, Place, Result, names};

use super::answer::excerpt;
use super::file_fingerprint;
use super::process::{Process, Program, deadline_after};
use super::worker::WorkerModel;

/// Imports do not count towards a run's timeout, but get this long at least.
const IMPORT_TIME: Duration = Duration::from_secs(60);

static HOST_INTERPRETER: OnceLock<PathBuf> = OnceLock::new();

/// Names the Python that this library was loaded by. It runs models when no environment is active.
pub fn set_host_interpreter(interpreter: PathBuf) {
    HOST_INTERPRETER.get_or_init(|| interpreter);
}

fn interpreter() -> PathBuf {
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
    let python = interpreter().to_string_lossy().into_owned();
    let words = [&python, "-c", include_str!("python_worker.py"), &file_name, function];
    let program = Program::new(words.map(Into::into).into(), file.parent().unwrap_or(file))
        .map_err(|error| error.fix("activate a Python environment, or set SIMPROVE_PYTHON"))?;
    let mut process = program.start()?;
    match greeting(&mut process, timeout).map_err(|failure| Error::from(failure).at(&place))? {
        Greeting::Ready { sources, parameters } => {
            for source in sources {
                fingerprint = format!("{fingerprint} {}", file_fingerprint(&source)?);
            }
            let name = function.into();
            let info = ModelInfo { name, fingerprint, parameters, ..ModelInfo::default() };
            Ok(Arc::new(WorkerModel::new(info, program, timeout, Some(process))))
        }
        Greeting::NoSuchFunction { functions } => {
            Err(names::unknown("function", function, &functions).at(&place))
        }
        Greeting::Unusable { cause, fix, line } => {
            Err(Place { line, ..place }.error(cause).fix(fix))
        }
    }
}

pub(super) fn greeting(
    process: &mut Process,
    timeout: Option<Duration>,
) -> Result<Greeting, Failure> {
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
                    format!("the file cannot be imported: {}{last_line}", failure.message);
                return Err(Failure { message, ..failure });
            }
        }
    }
}
