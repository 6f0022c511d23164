//! The driver: gets a job's runs done, counted, scored and journalled.
//!
//! A job is straight-line code that asks a [`Driver`] for runs. Results come back in the order
//! asked, whenever they finished, so the job cannot tell how many workers there are. Resuming runs
//! the same code again and answers from the journal. If it then asks for something else, as under
//! a larger budget or another version, a new stage begins in which the old runs are already there.

mod log;
mod resume;

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::{Duration, Instant};

use serde::Serialize;
use simprove_core::space::Design;
use simprove_core::{Error, ErrorKind, Outcome, Parameters, Result};

pub use log::{FailedRun, Log, Phase, Point, Request, Run, Tally};

use crate::evaluator::{Inline, Threads};
use crate::journal::Journal;
use crate::{Evaluator, MAX_RUNS, Options, Progress, Scorer, Study, Task, Workers, folder};

const TICK: Duration = Duration::from_millis(100);

/// Runs `work` over a driver. With an output folder, it also writes the journal, `runs.csv` and
/// what `work` returns as `result.json`. `work` may be called twice, and must start afresh.
pub fn drive<T: Serialize>(
    study: &Study,
    job: &str,
    options: &mut Options,
    mut work: impl FnMut(&mut Driver) -> Result<T>,
) -> Result<T> {
    if options.resume && options.out.is_none() {
        return Err(Error::input("there is no folder to resume from").fix("name it with `out`"));
    }
    let out = options.out.clone();
    let mut journal =
        out.as_ref().map(|folder| Journal::open(folder, options.resume)).transpose()?;
    let mut new_stage = false;
    loop {
        let mut driver = Driver::new(study, options, journal.as_mut())?;
        let resumed = driver.restore(job, new_stage)?;
        let result = work(&mut driver);
        if driver.diverged {
            new_stage = true;
            continue;
        }
        let (log, succeeded) = driver.finish();
        match (&result, out.zip(journal)) {
            (Ok(result), Some((folder, _lock))) => {
                log.write_table(&folder.join(folder::RUNS), study)?;
                folder::save_result(&folder, result)?;
            }
            (Err(error), Some((_, journal))) => {
                let mistaken = matches!(error.kind(), ErrorKind::BadInput | ErrorKind::Model);
                if mistaken && !resumed && !succeeded {
                    journal.discard();
                }
            }
            _ => {}
        }
        return result;
    }
}

/// Carries out the runs of one job. See [`drive`].
pub struct Driver<'a> {
    study: &'a Study,
    options: &'a mut Options,
    journal: Option<&'a mut Journal>,
    evaluator: Box<dyn Evaluator + 'a>,
    scorer: Scorer,
    log: Log,
    /// The runs asked for and not yet returned. The first has the ticket `returned`.
    pending: VecDeque<(Request, State)>,
    returned: usize,
    finished: Vec<(usize, Outcome)>,
    /// This stage's runs in the journal, by ticket.
    replay: Vec<Option<(Request, Outcome)>>,
    /// The runs of earlier stages, by their position in the log.
    earlier: HashMap<Request, usize>,
    diverged: bool,
    succeeded: bool,
    began: Instant,
    ticked: Instant,
    deadline: Option<Instant>,
    out_of_time: bool,
    carried_out: usize,
    progress: Progress,
}

enum State {
    Running,
    Finished(Outcome),
    InLog(usize),
    Withdrawn,
}

impl<'a> Driver<'a> {
    fn new(
        study: &'a Study,
        options: &'a mut Options,
        journal: Option<&'a mut Journal>,
    ) -> Result<Self> {
        let scorer = Scorer::new(study)?;
        let wanted = scorer.wanted();
        let evaluator: Box<dyn Evaluator> = match &mut options.workers {
            Workers::Threads(count) => Box::new(Threads::new(&study.model, wanted, count.get())),
            Workers::Inline => Box::new(Inline::new(&*study.model, wanted)),
            Workers::Custom(make) => make(wanted)?,
        };
        let began = Instant::now();
        Ok(Self {
            study,
            options,
            journal,
            evaluator,
            scorer,
            log: Log::new(study),
            pending: VecDeque::new(),
            returned: 0,
            finished: Vec::new(),
            replay: Vec::new(),
            earlier: HashMap::new(),
            diverged: false,
            succeeded: false,
            began,
            ticked: began,
            deadline: study.time_limit.map(|limit| began + limit),
            out_of_time: false,
            carried_out: 0,
            progress: Progress::default(),
        })
    }

    /// Ends the runs that are still under way.
    fn finish(self) -> (Log, bool) {
        (self.log, self.succeeded)
    }

    /// The runs returned so far, after those of earlier stages.
    pub fn log(&self) -> &Log {
        &self.log
    }

    /// The point with these values, which override the study's fixed ones.
    pub fn point(&mut self, parameters: &Parameters) -> Point {
        self.log.point(parameters)
    }

    /// The point of a design of the study's space.
    pub fn design(&mut self, design: &Design) -> Point {
        self.log.design(self.study.space.iter().flat_map(|space| space.values(design)))
    }

    /// Asks for a run. Points share their random numbers where phase and replication are equal.
    pub fn submit(&mut self, request: Request) {
        let ticket = self.returned + self.pending.len();
        let journalled = self.replay.get_mut(ticket).and_then(Option::take);
        self.diverged |= journalled.as_ref().is_some_and(|run| run.0 != request);
        let state = match (journalled, self.earlier.get(&request)) {
            _ if self.diverged || self.out_of_time => State::Withdrawn,
            (Some((_, outcome)), _) => State::Finished(outcome),
            (None, Some(&position)) => State::InLog(position),
            (None, None) => {
                let (setting, seed) = (self.log.setting(request.point), self.log.seed(request));
                self.evaluator.submit(Task { ticket, setting, seed });
                State::Running
            }
        };
        self.pending.push_back((request, state));
    }

    /// Gives every run this seed, if there is one, instead of a seed of its own.
    pub(crate) fn use_seed(&mut self, seed: Option<u64>) {
        self.log.only_seed = seed;
    }

    /// How many runs are asked for and not yet returned.
    pub fn pending(&self) -> usize {
        self.pending.len()
    }

    /// Waits for the oldest run asked for, and returns its position in the log; `None` if no run
    /// is pending. Runs are skipped once the job is [out of time](Self::out_of_time).
    pub fn next_run(&mut self) -> Result<Option<usize>> {
        self.tick(Instant::now())?;
        while let Some((_, state)) = self.pending.front() {
            if matches!(state, State::Running) {
                self.collect()?;
                continue;
            }
            self.returned += 1;
            match self.pending.pop_front() {
                Some((request, State::Finished(outcome))) => {
                    let position = self.record(request, outcome)?;
                    if !self.succeeded && self.is_hopeless() {
                        self.require_success()?;
                    }
                    return Ok(Some(position));
                }
                Some((_, State::InLog(position))) => return Ok(Some(position)),
                _ => {}
            }
        }
        Ok(None)
    }

    /// Carries out `requests`, and returns their positions in the log, in order. There are fewer
    /// only if the job ran [out of time](Self::out_of_time).
    pub fn run_all(&mut self, requests: impl IntoIterator<Item = Request>) -> Result<Vec<usize>> {
        let (mut requests, mut positions) = (requests.into_iter(), Vec::new());
        loop {
            let room =
                if self.out_of_time { 0 } else { self.window().saturating_sub(self.pending()) };
            requests.by_ref().take(room).for_each(|request| self.submit(request));
            match self.next_run()? {
                Some(position) => positions.push(position),
                None => return Ok(positions),
            }
        }
    }

    /// How many runs to keep pending when no request depends on a result.
    pub fn window(&self) -> usize {
        self.study.batch.max(4096)
    }

    /// Whether the runs so far, all failed, are enough to give up on: five designs, and several
    /// seeds if the job is going to have them, since one bad seed may fail every design.
    fn is_hopeless(&self) -> bool {
        let runs = self.log.runs();
        let latest = || runs.iter().rev().take(1000).map(|run| run.request);
        let designs: HashSet<Point> = latest().map(|request| request.point).collect();
        let seeds: HashSet<u32> = latest().map(|request| request.replication).collect();
        let others_due = || self.pending.iter().any(|run| !seeds.contains(&run.0.replication));
        let enough = match seeds.len() {
            1 if others_due() => 200,
            1..=3 => 25,
            _ => 0,
        };
        runs.len() >= 1000 || designs.len() >= 5 && runs.len() >= enough
    }

    /// The model's own error, if no run has succeeded.
    pub fn require_success(&self) -> Result<()> {
        if self.succeeded {
            return Ok(());
        }
        let Some(first) = self.log.failed_runs(self.study).next() else {
            let error = Error::failed("`time_limit` ended before the first run did");
            return Err(error.at(&self.study.place("time_limit")).fix("raise it"));
        };
        let replay = first.replay.as_ref().map(|command| format!("repeat the run with: {command}"));
        let context = format!(
            "the model failed in every run so far ({}), first with {} and seed {}",
            self.log.runs().len(),
            serde_json::json!(first.parameters),
            first.seed
        );
        let error = Error::from(first.failure).context(context);
        Err(replay.into_iter().fold(error, Error::fix))
    }

    /// Starts no run after this share of the study's `time_limit`, until it is called again.
    pub fn allow_time(&mut self, share: f64) {
        self.deadline = self.study.time_limit.map(|limit| self.began + limit.mul_f64(share));
        self.out_of_time = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
    }

    /// Whether the time allowed has passed, so that requests are no longer carried out.
    pub fn out_of_time(&self) -> bool {
        self.out_of_time
    }

    /// What is shown to whoever is watching. A job sets `total` and `best`.
    pub fn progress(&mut self) -> &mut Progress {
        &mut self.progress
    }

    /// The time since the job began, if anybody is watching.
    pub fn watched_for(&self) -> Option<Duration> {
        self.options.progress.as_ref().map(|_| self.ticked - self.began)
    }

    fn collect(&mut self) -> Result<()> {
        let waited = self.evaluator.wait(TICK, &mut self.finished);
        let interrupted = self.options.interrupt.is_raised();
        for (ticket, outcome) in self.finished.drain(..) {
            let slot = ticket.checked_sub(self.returned).and_then(|at| self.pending.get_mut(at));
            // The interruption may be why a run failed, so such a run is left to be repeated.
            let Some((request, state)) = slot.filter(|_| outcome.is_ok() || !interrupted) else {
                continue;
            };
            if let Some(journal) = &mut self.journal {
                let Request { point, phase, replication } = *request;
                let seed = self.log.seed(*request);
                journal.add_run((ticket, phase, replication), self.log.json(point), seed, &outcome);
            }
            self.carried_out += 1;
            *state = State::Finished(outcome);
        }
        let now = Instant::now();
        self.journal.as_mut().map_or(Ok(()), |journal| journal.write(now))?;
        self.tick(now).and(waited)
    }

    fn record(&mut self, request: Request, outcome: Outcome) -> Result<usize> {
        if self.log.runs().len() >= MAX_RUNS {
            let cause = format!("the job needs more than the limit of {MAX_RUNS} runs");
            return Err(Error::input(cause).fix("ask for fewer designs or replications"));
        }
        let result = self.scorer.score(&self.log.setting(request.point), outcome)?;
        self.succeeded |= result.is_ok();
        self.progress.failures += usize::from(result.is_err());
        self.progress.phase = request.phase.name();
        Ok(self.log.push(Run { request, result: result.map_err(Box::new) }))
    }

    fn tick(&mut self, now: Instant) -> Result<()> {
        if now - self.ticked >= TICK {
            self.ticked = now;
            self.show_progress();
        }
        if self.diverged || self.options.interrupt.is_raised() {
            return Err(Error::interrupted());
        }
        if !self.out_of_time && self.deadline.is_some_and(|deadline| now >= deadline) {
            self.out_of_time = true;
            for ticket in self.evaluator.withdraw() {
                self.pending[ticket - self.returned].1 = State::Withdrawn;
            }
        }
        if self.out_of_time && self.study.time_limit.is_some_and(|limit| now - self.began >= limit)
        {
            let running = self.pending.iter_mut().filter(|run| matches!(run.1, State::Running));
            running.for_each(|run| run.1 = State::Withdrawn);
        }
        Ok(())
    }

    fn show_progress(&mut self) {
        let Some(show) = &mut self.options.progress else { return };
        let progress = &mut self.progress;
        (progress.done, progress.elapsed) = (self.log.runs().len(), self.ticked - self.began);
        let left = progress.total.filter(|_| self.carried_out > 0).map(|total| {
            let runs_left = total.saturating_sub(progress.done) as f64;
            progress.elapsed.mul_f64(runs_left / self.carried_out as f64)
        });
        let allowed = self.study.time_limit.map(|limit| limit.saturating_sub(progress.elapsed));
        progress.remaining = left.into_iter().chain(allowed).min();
        show(progress);
    }
}
