//! Solvers in other processes, which ask for runs and loadings in JSON lines.

use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};
use simprove_core::{Error, Place, Result};

use super::{Arena, Contestant, Entrant};
use crate::outside::process::{Process, Program, Silence, deadline_after};
use crate::outside::{file_fingerprint, interpreter};

/// The script that serves a Python solver. Its `drive` also serves one in Python's own process.
pub const SOLVER_WORKER: &str = include_str!("solver_worker.py");

/// Each run gets a new process, so that nothing learned in one helps in the next.
struct SolverProgram {
    program: Program,
    /// Tells our Python worker what to load.
    introduction: Option<Json>,
    timeout: Option<Duration>,
}

/// A program that speaks the protocol itself.
pub(super) fn program_solver(program: Program, timeout: Option<Duration>) -> Result<Entrant> {
    let (name, fingerprint) = (program.name(), program.fingerprint()?);
    Ok(Entrant {
        fingerprint,
        ..Entrant::new(&name, SolverProgram { program, introduction: None, timeout })
    })
}

/// What our worker says of a solver when it is given no problem.
#[derive(serde::Deserialize)]
struct Greeting {
    trained_on: Vec<String>,
}

/// A function or an ask/tell class in a Python file. It is imported at once, to find mistakes.
pub(super) fn python_solver(file: &Path, name: &str, timeout: Option<Duration>) -> Result<Entrant> {
    let fingerprint = format!("{name} {}", file_fingerprint(file)?);
    let introduction =
        json!({"file": file.file_name().unwrap_or_default().to_string_lossy(), "name": name});
    let solver = worker(&interpreter(), file.parent().unwrap_or(file), introduction, timeout)?;
    let mut trial = solver.start()?;
    trial.close_input();
    let limit = Some(Duration::from_secs(120));
    let deadline = deadline_after(limit);
    loop {
        match trial.next_line(deadline).map(serde_json::from_slice) {
            Ok(Ok(Greeting { trained_on })) => {
                return Ok(Entrant { fingerprint, trained_on, ..Entrant::new(name, solver) });
            }
            Ok(Err(_)) => {}
            Err(silence) => {
                let cause = format!("`{name}` cannot be loaded: {}", trial.failure(silence, limit));
                return Err(Place::file(file).error(cause));
            }
        }
    }
}

/// A Python solver, pickled and in Base64, which runs in processes of `interpreter` with
/// `module_path` as their `sys.path`.
pub fn pickled_solver(
    name: &str,
    pickled: &str,
    interpreter: &Path,
    module_path: &[String],
    timeout: Option<Duration>,
) -> Result<Entrant> {
    let introduction = json!({"pickled": pickled, "module_path": module_path});
    Ok(Entrant::new(name, worker(interpreter, Path::new(""), introduction, timeout)?))
}

fn worker(
    interpreter: &Path,
    folder: &Path,
    introduction: Json,
    timeout: Option<Duration>,
) -> Result<SolverProgram> {
    let words = [&interpreter.to_string_lossy(), "-c", SOLVER_WORKER].map(String::from);
    let program = Program::new(words.into(), folder)
        .map_err(|error| error.fix("activate a Python environment, or set SIMPROVE_PYTHON"))?;
    Ok(SolverProgram { program, introduction: Some(introduction), timeout })
}

fn send(process: &mut Process, message: &Json) {
    process.send(format!("{message}\n").as_bytes());
}

impl SolverProgram {
    fn start(&self) -> Result<Process> {
        let mut process = self.program.start()?;
        self.introduction.iter().for_each(|introduction| send(&mut process, introduction));
        Ok(process)
    }
}

impl Contestant for SolverProgram {
    fn solve(&self, mut arena: Arena) -> Result<()> {
        /// How often a solver may be told to stop before it is ended.
        const PATIENCE: usize = 100;
        let mut process = self.start()?;
        send(&mut process, &arena.describe());
        let (mut deadline, mut stops, mut requests) = (deadline_after(self.timeout), 0, 0);
        while stops < PATIENCE {
            arena.check_interrupt()?;
            let line = match process.next_line(deadline_after(Some(Duration::from_millis(50)))) {
                _ if deadline.is_some_and(|deadline| Instant::now() > deadline) => {
                    Err(Silence::Late)
                }
                Err(Silence::Late) => continue,
                line => line,
            };
            let request: Json = match line {
                Ok(line) if !line.starts_with(b"{") => continue,
                Ok(line) => serde_json::from_slice(line).map_err(|cause| {
                    Error::input(format!("the solver wrote a line that is not JSON: {cause}"))
                })?,
                Err(Silence::Ended(status)) if status.success() && requests > 0 => break,
                Err(silence) => return Err(process.failure(silence, self.timeout).into()),
            };
            if let Some(error) = request.get("error") {
                return error.as_str().map_or(Ok(()), |error| Err(Error::input(error)));
            }
            let Some(answer) = arena.answer(&request)? else { continue };
            (requests, stops) = (requests + 1, stops + usize::from(answer["stop"] == true));
            // Only counted work resets the clock, or a solver could talk for ever.
            if request.get("recommend").is_none() && request.get("costs").is_none() {
                deadline = deadline_after(self.timeout);
            }
            send(&mut process, &answer);
        }
        Ok(())
    }
}
