//! Where runs are carried out: on this machine's threads, or wherever a front end sends them.

mod threads;

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use simprove_core::{Failure, FailureKind, Model, Outcome, Result, Runner};

pub(crate) use threads::Threads;

use crate::Setting;
use crate::named::same_names;

/// One run to carry out.
#[derive(Clone, Debug)]
pub struct Task {
    /// Identifies the run when its outcome comes back.
    pub ticket: usize,
    /// Every parameter that is set, the fixed ones included.
    pub setting: Setting,
    /// The seed, below 2^31.
    pub seed: u64,
}

/// Carries out runs, in any order. Dropping it abandons those that have not finished.
pub trait Evaluator {
    /// Queues a run.
    fn submit(&mut self, task: Task);

    /// Adds finished runs to `finished` by ticket, waiting about `patience` at most for the first.
    /// An error ends the job; a run that failed is an outcome.
    fn wait(&mut self, patience: Duration, finished: &mut Vec<(usize, Outcome)>) -> Result<()>;

    /// Takes back the runs that have not started, and returns their tickets.
    fn withdraw(&mut self) -> Vec<usize>;
}

/// One thread's runners: one for each list of parameters, which only scenarios vary.
struct Runners<'a> {
    model: &'a dyn Model,
    wanted: Arc<[String]>,
    made: Vec<Made<'a>>,
}

/// A runner with the parameters that it sets.
type Made<'a> = (Arc<[String]>, Box<dyn Runner + 'a>);

impl<'a> Runners<'a> {
    fn new(model: &'a dyn Model, wanted: Arc<[String]>) -> Self {
        Self { model, wanted, made: Vec::new() }
    }

    fn run(&mut self, task: &Task) -> Result<(usize, Outcome)> {
        let inputs = &task.setting.names;
        let known = self.made.iter().position(|made| same_names(&made.0, inputs));
        if known.is_none() {
            self.made.push((inputs.clone(), self.model.runner(inputs, &self.wanted)?));
        }
        let position = known.unwrap_or(self.made.len() - 1);
        let runner = &mut self.made[position].1;
        let outcome =
            catch_unwind(AssertUnwindSafe(|| runner.run(&task.setting.values, task.seed)));
        let outcome = outcome.unwrap_or_else(|panic| {
            self.made.remove(position);
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
            Err(Failure::new(FailureKind::Crash, format!("the model panicked: {text}")))
        });
        Ok((task.ticket, outcome))
    }
}

/// Runs the model on the calling thread, when a result is waited for.
pub(crate) struct Inline<'a> {
    runners: Runners<'a>,
    queue: VecDeque<Task>,
}

impl<'a> Inline<'a> {
    pub(crate) fn new(model: &'a dyn Model, wanted: &[String]) -> Self {
        Self { runners: Runners::new(model, wanted.into()), queue: VecDeque::new() }
    }
}

impl Evaluator for Inline<'_> {
    fn submit(&mut self, task: Task) {
        self.queue.push_back(task);
    }

    fn wait(&mut self, _patience: Duration, finished: &mut Vec<(usize, Outcome)>) -> Result<()> {
        finished.extend(self.queue.pop_front().map(|task| self.runners.run(&task)).transpose()?);
        Ok(())
    }

    fn withdraw(&mut self) -> Vec<usize> {
        self.queue.drain(..).map(|task| task.ticket).collect()
    }
}
