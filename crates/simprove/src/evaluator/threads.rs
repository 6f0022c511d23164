//! Runs on a pool of threads.
//!
//! Waking a thread costs as much as a quick native run. So once such runs are seen to be quick, the
//! caller takes the last thread's place instead of waiting, and the others are woken only for
//! enough work to repay it. Slow runs and outside models leave the caller free to notice Ctrl-C.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use simprove_core::{Error, Model, Outcome, Result};

use super::{Evaluator, Runners, Task};

/// A native run shorter than this, in seconds, may hold up the caller.
const QUICK: f64 = 5e-3;
/// The seconds of work that repay a wake-up or a visit to the queue.
const WORTHWHILE: f64 = 100e-6;
/// How many outcomes of an outside model's quick runs may gather before the caller is woken.
const GATHERED: usize = 8;

pub(crate) struct Threads<'a> {
    model: &'a Arc<dyn Model>,
    runners: Runners<'a>,
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
    chunk: Vec<Task>,
}

struct Shared {
    state: Mutex<State>,
    work: Condvar,
    done: Condvar,
    workers: usize,
    native: bool,
}

#[derive(Default)]
struct State {
    queue: VecDeque<Task>,
    finished: Vec<(usize, Outcome)>,
    error: Option<Error>,
    /// The seconds that a native run has taken lately.
    pace: Option<f64>,
    caller_helps: bool,
    caller_waits: bool,
    /// Whether the last run took hardly longer than waking the caller would.
    last_was_brief: bool,
    running: usize,
    asleep: usize,
    closed: bool,
}

impl State {
    fn worth_waking(&self) -> bool {
        let work = self.pace.map_or(f64::INFINITY, |pace| pace * self.queue.len() as f64);
        !self.queue.is_empty() && (!self.caller_helps || work > 2.0 * WORTHWHILE)
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes a chunk from the queue, runs it without the lock, and hands the lock back.
    fn run_chunk<'s>(
        &'s self,
        mut state: MutexGuard<'s, State>,
        runners: &mut Runners,
        chunk: &mut Vec<Task>,
    ) -> MutexGuard<'s, State> {
        let fair = state.queue.len().div_ceil(self.workers);
        let size = state.pace.map_or(1, |pace| (WORTHWHILE / pace) as usize).clamp(1, fair);
        chunk.extend(state.queue.drain(..size));
        state.running += 1;
        drop(state);
        let began = Instant::now();
        let outcomes: Result<Vec<_>> = chunk.drain(..).map(|task| runners.run(&task)).collect();
        let pace = began.elapsed().as_secs_f64() / size as f64;
        let mut state = self.lock();
        state.running -= 1;
        state.last_was_brief = pace < 2.0 * WORTHWHILE;
        if self.native {
            state.pace = Some(state.pace.map_or(pace, |before| (before + pace) / 2.0));
            state.caller_helps |= pace < QUICK;
        }
        match outcomes {
            Ok(outcomes) => state.finished.extend(outcomes),
            Err(error) => state.error = Some(error),
        }
        state
    }

    fn serve(&self, mut runners: Runners, is_last: bool) {
        let (mut state, mut chunk) = (self.lock(), Vec::new());
        while !(state.closed || is_last && state.caller_helps) {
            if state.queue.is_empty() || state.error.is_some() {
                state.asleep += 1;
                state = self.work.wait(state).unwrap_or_else(PoisonError::into_inner);
                state.asleep -= 1;
                continue;
            }
            state = self.run_chunk(state, &mut runners, &mut chunk);
            let gathers = !self.native
                && state.last_was_brief
                && state.finished.len() < GATHERED
                && state.queue.len() > self.workers
                && state.error.is_none();
            if !gathers && std::mem::take(&mut state.caller_waits) {
                self.done.notify_one();
            }
        }
    }
}

impl<'a> Threads<'a> {
    pub(crate) fn new(model: &'a Arc<dyn Model>, wanted: &[String], workers: usize) -> Self {
        let (state, work, done) = Default::default();
        let shared = Arc::new(Shared { state, work, done, workers, native: model.info().native });
        let runners = Runners::new(&**model, wanted.into());
        Self { model, runners, shared, threads: Vec::new(), chunk: Vec::new() }
    }
}

impl Evaluator for Threads<'_> {
    fn submit(&mut self, task: Task) {
        let mut state = self.shared.lock();
        state.queue.push_back(task);
        if !state.worth_waking() {
            return;
        }
        if state.asleep > 0 {
            self.shared.work.notify_one();
        }
        let room = self.shared.workers - usize::from(state.caller_helps);
        if state.queue.len() > state.asleep && self.threads.len() < room {
            let (shared, model) = (self.shared.clone(), self.model.clone());
            let (wanted, is_last) =
                (self.runners.wanted.clone(), self.threads.len() + 1 == shared.workers);
            let serve = move || shared.serve(Runners::new(&*model, wanted), is_last);
            match thread::Builder::new().spawn(serve) {
                Ok(thread) => self.threads.push(thread),
                Err(cause) => {
                    let error = Error::failed(format!("cannot start a worker: {cause}"));
                    state.error = Some(error.fix("use fewer workers"));
                }
            }
        }
    }

    fn wait(&mut self, patience: Duration, finished: &mut Vec<(usize, Outcome)>) -> Result<()> {
        let mut state = self.shared.lock();
        if state.finished.is_empty() && state.error.is_none() {
            if state.caller_helps && !state.queue.is_empty() {
                if state.asleep > 0 && state.worth_waking() {
                    self.shared.work.notify_one();
                }
                state = self.shared.run_chunk(state, &mut self.runners, &mut self.chunk);
            } else {
                state.caller_waits = true;
                let woken = self.shared.done.wait_timeout(state, patience);
                state = woken.unwrap_or_else(PoisonError::into_inner).0;
            }
        }
        finished.append(&mut state.finished);
        state.error.take().map_or(Ok(()), Err)
    }

    fn withdraw(&mut self) -> Vec<usize> {
        self.shared.lock().queue.drain(..).map(|task| task.ticket).collect()
    }
}

impl Drop for Threads<'_> {
    fn drop(&mut self) {
        self.shared.lock().closed = true;
        self.shared.work.notify_all();
        if self.shared.native {
            return;
        }
        // An outside model's threads own processes, which must be gone when the job is.
        let give_up = Instant::now() + Duration::from_secs(1);
        while self.shared.lock().running > 0 {
            self.model.abandon_runs();
            if Instant::now() > give_up {
                return;
            }
            thread::sleep(Duration::from_millis(1));
        }
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}
