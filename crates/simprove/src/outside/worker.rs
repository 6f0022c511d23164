//! A model that stays alive and answers one line for each line it reads.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use simprove_core::{Failure, FailureKind, Model, ModelInfo, Outcome, Result, Runner, Value};

use super::answer::{Answer, AnswerReader, excerpt};
use super::process::{Process, Program, Silence, deadline_after};
use super::write_request;

/// The least time that a worker is given to follow a line which is no answer with one that is.
const PATIENCE: Duration = Duration::from_secs(2);

/// A program that is kept alive in `folder`, and replaced if it dies or passes the `timeout`.
///
/// It reads `{"parameters": {…}, "seed": 7}` per line, and answers with a line of metrics or
/// `{"error": "…"}`. Its other output is ignored.
pub fn worker(
    arguments: Vec<String>,
    folder: &Path,
    timeout: Option<Duration>,
) -> Result<Arc<dyn Model>> {
    let program = Program::new(arguments, folder)?;
    Ok(Arc::new(WorkerModel::new(program.info()?, program, timeout, None)))
}

/// A model that runs in worker processes, one for each runner.
pub struct WorkerModel {
    info: ModelInfo,
    program: Program,
    timeout: Option<Duration>,
    /// For our own Python worker, the line that tells it what to load. It greets when it is
    /// ready, and prints nothing but answers.
    introduction: Option<String>,
    first_exception: OnceLock<String>,
    /// Workers whose runner has gone. The next runner is spared their start.
    idle: Mutex<Vec<Process>>,
    answers_twice: AtomicBool,
    longest_run_millis: AtomicU64,
}

impl WorkerModel {
    pub(super) fn new(
        info: ModelInfo,
        program: Program,
        timeout: Option<Duration>,
        introduction: Option<String>,
    ) -> Self {
        let (first_exception, idle, answers_twice, longest_run_millis) = Default::default();
        Self {
            info,
            program,
            timeout,
            introduction,
            first_exception,
            idle,
            answers_twice,
            longest_run_millis,
        }
    }

    /// The first exception that a Python model raised, pickled and in Base64.
    pub fn first_exception(&self) -> Option<&str> {
        self.first_exception.get().map(String::as_str)
    }

    pub(super) fn idle(&self) -> std::sync::MutexGuard<'_, Vec<Process>> {
        let mut idle = self.idle.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        // After a fork, two processes that shared a worker would read each other's answers.
        idle.retain(Process::is_ours);
        idle
    }
}

impl Drop for WorkerModel {
    fn drop(&mut self) {
        self.idle().iter_mut().for_each(Process::close_input);
        self.idle().drain(..).for_each(Process::dismiss);
    }
}

impl Model for WorkerModel {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    fn runner(&self, inputs: &[String], wanted: &[String]) -> Result<Box<dyn Runner + '_>> {
        Ok(Box::new(WorkerRunner {
            model: self,
            inputs: inputs.to_vec(),
            wanted: wanted.to_vec(),
            process: None,
            request: Vec::new(),
            reader: AnswerReader::default(),
        }))
    }

    fn abandon_runs(&self) {
        self.program.abandon();
    }
}

struct WorkerRunner<'a> {
    model: &'a WorkerModel,
    inputs: Vec<String>,
    wanted: Vec<String>,
    process: Option<Process>,
    request: Vec<u8>,
    reader: AnswerReader,
}

impl Drop for WorkerRunner<'_> {
    fn drop(&mut self) {
        self.model.idle().extend(self.process.take());
    }
}

impl Runner for WorkerRunner<'_> {
    fn run(&mut self, values: &[Value], seed: u64) -> Outcome {
        write_request(&mut self.request, &self.inputs, values, seed);
        let mut used = self.process.take().or_else(|| self.model.idle().pop());
        loop {
            let is_new = used.is_none();
            let mut process = used.take().map_or_else(|| self.start(), Ok)?;
            self.refuse_second_answers(&mut process)?;
            let started = Instant::now();
            let outcome = match self.exchange(process) {
                Ok(outcome) => outcome,
                // It ended between two runs, which is no fault of this one.
                Err((Silence::Ended(_), process)) if !is_new && process.has_unread_input() => {
                    continue;
                }
                Err((silence, mut process)) => Err(process.failure(silence, self.model.timeout)),
            };
            if outcome.is_ok() {
                let millis = started.elapsed().as_millis() as u64;
                self.model.longest_run_millis.fetch_max(millis, Ordering::Relaxed);
            }
            return outcome;
        }
    }
}

impl WorkerRunner<'_> {
    fn start(&self) -> Result<Process, Failure> {
        let mut process = self.model.program.start()?;
        if let Some(introduction) = &self.model.introduction {
            super::python::introduce(&mut process, introduction, self.model.timeout)?;
        }
        Ok(process)
    }

    /// A second answer would be taken for the next run's, and every later run would be shifted.
    fn refuse_second_answers(&mut self, process: &mut Process) -> Result<(), Failure> {
        while let Some(line) = process.arrived_line() {
            if self.reader.read(line).is_some_and(|answer| answer.is_plain(&self.wanted)) {
                self.model.answers_twice.store(true, Ordering::Relaxed);
            }
        }
        if !self.model.answers_twice.load(Ordering::Relaxed) {
            return Ok(());
        }
        let message = "the worker wrote two answers to one request; log to standard error instead";
        Err(Failure::new(FailureKind::Crash, message))
    }

    /// Sends the request and waits for its answer. Keeps the process if it can serve another.
    fn exchange(&mut self, mut process: Process) -> Result<Outcome, (Silence, Box<Process>)> {
        let deadline = deadline_after(self.model.timeout);
        process.send(&self.request);
        let is_ours = self.model.introduction.is_some();
        let (mut doubtful, mut patience_ends) = (None, None);
        loop {
            let line = match process.next_line(patience_ends.or(deadline)) {
                Ok(line) => line,
                // Was that line a bad answer, or is the worker still busy? With its input closed
                // an idle worker ends and a busy one finishes, so neither is waited for in vain.
                Err(Silence::Late) if patience_ends.is_some() => {
                    let Self { reader, wanted, model: WorkerModel { timeout, .. }, .. } = self;
                    return Ok(last_answer(
                        &mut process,
                        reader,
                        wanted,
                        doubtful,
                        deadline,
                        *timeout,
                    ));
                }
                Err(silence) => return Err((silence, Box::new(process))),
            };
            match self.reader.read(line) {
                Some(answer) if is_ours || answer.is_plain(&self.wanted) => {
                    if let Answer::Error { exception: Some(pickled), .. } = &answer {
                        self.model.first_exception.get_or_init(|| pickled.clone());
                    }
                    let outcome = outcome(answer, &mut process);
                    self.process = Some(process);
                    return Ok(outcome);
                }
                _ => doubtful = Some(line.to_vec()),
            }
            let longest = self.model.longest_run_millis.load(Ordering::Relaxed);
            patience_ends = deadline_after(Some(PATIENCE.max(Duration::from_millis(4 * longest))))
                .filter(|&ends| deadline.is_none_or(|deadline| ends < deadline));
        }
    }
}

/// Closes the program's input, reads to the end of its output, and returns its last answer.
/// `last_line` is the last line that has been read already.
pub(super) fn last_answer(
    process: &mut Process,
    reader: &mut AnswerReader,
    wanted: &[String],
    last_line: Option<Vec<u8>>,
    deadline: Option<Instant>,
    timeout: Option<Duration>,
) -> Outcome {
    process.close_input();
    let (mut last_line, mut last_object) = (last_line.unwrap_or_default(), Vec::new());
    let silence = loop {
        match process.next_line(deadline) {
            Ok(line) => {
                if last_line.ends_with(b"}") {
                    std::mem::swap(&mut last_line, &mut last_object);
                }
                line.clone_into(&mut last_line);
            }
            Err(silence) => break silence,
        }
    };
    // A farewell may follow the answer.
    let answer = match (reader.read(&last_line), reader.read(&last_object)) {
        (Some(last), _) if last.is_plain(wanted) => Some(last),
        (_, Some(earlier)) if !last_line.contains(&b'{') => Some(earlier),
        (last, _) => last,
    };
    match (answer, silence) {
        (Some(answer @ Answer::Error { .. }), Silence::Ended(_)) => outcome(answer, process),
        (Some(answer), Silence::Ended(status)) if status.success() => outcome(answer, process),
        (None, Silence::Ended(status)) if status.success() && !last_line.is_empty() => {
            let line = excerpt(&last_line);
            Err(process.crash(format!("the last line is not a JSON object of metrics: {line}")))
        }
        _ => Err(process.failure(silence, timeout)),
    }
}

fn outcome(answer: Answer, process: &mut Process) -> Outcome {
    match answer {
        Answer::Metrics(metrics) if !metrics.values.is_empty() => Ok(metrics),
        Answer::Metrics(_) => Err(process.crash("the answer holds no number")),
        Answer::Error { message, traceback, .. } => {
            let mut failure = process.crash(message);
            failure.detail = format!("{}\n{}", failure.detail, traceback.unwrap_or_default());
            failure.detail = failure.detail.trim().into();
            Err(failure)
        }
    }
}
