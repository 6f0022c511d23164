//! Runs on somebody else's pool: a `concurrent.futures` executor, Dask or Ray.
//!
//! `simprove._pools` makes them look alike. Here quick runs are gathered into chunks, and runs
//! that were lost with a worker are sent again until the one that kills workers stands alone.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::PyString;
use serde_json::json;
use simprove::{Evaluator, Task};
use simprove_core::{Failure, FailureKind, Outcome, Result};

use crate::function::{MetricsReader, Raised};

/// The seconds of work that a chunk should hold. Sending one costs up to ten milliseconds.
const CHUNK_SECONDS: f64 = 0.1;
/// A limit on the harm of a chunk whose runs are far slower than those before.
const MAX_CHUNK: usize = 500;

/// How a chunk was sent, which says how often its runs have been lost.
#[derive(Clone, Copy, PartialEq)]
enum Attempt {
    First,
    /// As a chunk of one, beside others.
    Second,
    /// With nothing else on the pool, so that a loss is its own fault.
    Alone,
}

/// What came back for a chunk: the seconds it took, its outcomes, and its first exception.
type Answer<'py> = (f64, Vec<Bound<'py, PyAny>>, Option<Bound<'py, PyAny>>);

pub struct OnExecutor {
    pool: Arc<Py<PyAny>>,
    wanted: Vec<String>,
    raised: Arc<Raised>,
    queue: VecDeque<Task>,
    lost_once: VecDeque<Task>,
    lost_twice: VecDeque<Task>,
    sent: HashMap<usize, (Attempt, Vec<Task>)>,
    /// The seconds that a run has taken lately.
    pace: Option<f64>,
    reader: MetricsReader,
}

impl OnExecutor {
    pub fn new(pool: Arc<Py<PyAny>>, wanted: &[String], raised: Arc<Raised>) -> Self {
        let (queue, lost_once, lost_twice, sent, pace, reader) = Default::default();
        let wanted = wanted.to_vec();
        Self { pool, wanted, raised, queue, lost_once, lost_twice, sent, pace, reader }
    }

    fn next_chunk(&mut self, slots: usize) -> Option<(Attempt, Vec<Task>)> {
        let one_is_alone = self.sent.values().any(|chunk| chunk.0 == Attempt::Alone);
        // A second chunk for each slot hides the time that results and requests travel.
        if one_is_alone || self.sent.len() >= 2 * slots {
            return None;
        }
        if !self.lost_twice.is_empty() {
            let suspect = self.sent.is_empty().then(|| self.lost_twice.pop_front())??;
            return Some((Attempt::Alone, vec![suspect]));
        }
        if let Some(task) = self.lost_once.pop_front() {
            return Some((Attempt::Second, vec![task]));
        }
        let worthwhile = self.pace.map_or(1, |pace| (CHUNK_SECONDS / pace) as usize);
        // Runs so quick that all of them take less than sending a chunk are not worth sharing.
        let least = (worthwhile / 20).max(1);
        let size = worthwhile.min(self.queue.len().div_ceil(slots)).max(least);
        let size = size.min(MAX_CHUNK).min(self.queue.len());
        (size > 0).then(|| (Attempt::First, self.queue.drain(..size).collect()))
    }

    fn exchange(
        &mut self,
        pool: &Bound<PyAny>,
        patience: Duration,
        finished: &mut Vec<(usize, Outcome)>,
    ) -> PyResult<()> {
        let slots = pool.call_method0("slots")?.extract::<usize>()?.max(1);
        while let Some((attempt, tasks)) = self.next_chunk(slots) {
            let runs: Vec<_> = tasks.iter().map(|task| (&task.setting, task.seed)).collect();
            let key = pool.call_method1("submit", (json!((&self.wanted, runs)).to_string(),))?;
            self.sent.insert(key.extract()?, (attempt, tasks));
        }
        for arrival in pool.call_method1("wait", (patience.as_secs_f64(),))?.try_iter()? {
            let (key, answer): (usize, Option<Answer>) = arrival?.extract()?;
            match (self.sent.remove(&key), answer) {
                (Some((_, tasks)), Some(answer)) => self.accept(&tasks, answer, finished)?,
                (Some((Attempt::First, tasks)), None) => self.lost_once.extend(tasks),
                (Some((Attempt::Second, tasks)), None) => self.lost_twice.extend(tasks),
                (Some((Attempt::Alone, tasks)), None) => {
                    let cause = "the run ended the executor's process each time it was tried";
                    finished.push((tasks[0].ticket, Err(Failure::new(FailureKind::Crash, cause))));
                }
                (None, _) => {}
            }
        }
        Ok(())
    }

    fn accept(
        &mut self,
        tasks: &[Task],
        (seconds, outcomes, exception): Answer,
        finished: &mut Vec<(usize, Outcome)>,
    ) -> PyResult<()> {
        let pace = seconds / tasks.len() as f64;
        self.pace = Some(self.pace.map_or(pace, |before| (before + pace) / 2.0));
        exception.into_iter().for_each(|error| self.raised.note_failure(PyErr::from_value(error)));
        for (task, outcome) in tasks.iter().zip(outcomes) {
            let outcome = match outcome.cast::<PyString>() {
                Ok(failure) => {
                    Err(serde_json::from_str(&failure.to_cow()?).map_err(std::io::Error::from)?)
                }
                Err(_) => Ok(self.reader.read(&outcome)?),
            };
            finished.push((task.ticket, outcome));
        }
        Ok(())
    }
}

impl Evaluator for OnExecutor {
    fn submit(&mut self, task: Task) {
        self.queue.push_back(task);
    }

    fn wait(&mut self, patience: Duration, finished: &mut Vec<(usize, Outcome)>) -> Result<()> {
        let pool = self.pool.clone();
        let exchanged = Python::attach(|py| self.exchange(pool.bind(py), patience, finished));
        exchanged.unwrap_or_else(|error| self.raised.stop_with(error));
        Ok(())
    }

    fn withdraw(&mut self) -> Vec<usize> {
        let unsent = [&mut self.queue, &mut self.lost_once, &mut self.lost_twice].into_iter();
        unsent.flat_map(|tasks| tasks.drain(..)).map(|task| task.ticket).collect()
    }
}

impl Drop for OnExecutor {
    fn drop(&mut self) {
        let closed = Python::attach(|py| self.pool.call_method0(py, "close").map(drop));
        closed.unwrap_or_else(|error| self.raised.stop_with(error));
    }
}
