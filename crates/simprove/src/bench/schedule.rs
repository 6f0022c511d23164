//! Dividing a suite into jobs, and carrying them out on threads.

use std::collections::HashSet;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde_json::json;
use simprove_core::random::fingerprint;
use simprove_core::{Error, Result};
use simprove_profiles::run::Shard;

use super::Suite;
use super::journal::{Cell, Journal};
use super::suite::Kind;
use crate::{Interrupt, Options, Progress, Workers};

/// One solver on one problem in one macroreplication, or the preparation of a problem.
pub(super) struct Job {
    /// A hash of everything that decides its result.
    pub key: String,
    pub name: String,
    pub problem: usize,
    pub solver: usize,
    pub macrorep: u64,
}

pub(super) struct Plan {
    /// One for each problem.
    pub preparations: Vec<Job>,
    /// This shard's, by problem, solver and macroreplication.
    pub traces: Vec<Job>,
}

impl Plan {
    /// Jobs are dealt to the shards in turn, so that each gets its share of the slow ones.
    pub fn new(suite: &Suite, shard: Option<&Shard>) -> Self {
        let mut plan = Self { preparations: Vec::new(), traces: Vec::new() };
        let mut dealt = 0;
        for (problem, entry) in suite.problems.iter().enumerate() {
            let key = fingerprint(
                json!([entry.facts, suite.seed, crate::VERSION]).to_string().as_bytes(),
            );
            for (solver, entrant) in suite.solvers.iter().enumerate() {
                let pair = json!([key, entrant.name, entrant.description()]).to_string();
                for macrorep in 0..suite.macroreps_of(entrant) {
                    if shard.is_none_or(|shard| dealt % shard.of + 1 == shard.index) {
                        let name = format!(
                            "macrorep {macrorep} of `{}` on `{}`",
                            entrant.name, entry.name
                        );
                        let key = fingerprint(format!("{pair}{macrorep}").as_bytes());
                        plan.traces.push(Job { key, name, problem, solver, macrorep });
                    }
                    dealt += 1;
                }
            }
            let name = format!("the problem `{}`", entry.name);
            plan.preparations.push(Job { key, name, problem, solver: 0, macrorep: 0 });
        }
        plan
    }

    pub fn keys(&self) -> HashSet<&str> {
        self.preparations.iter().chain(&self.traces).map(|job| &*job.key).collect()
    }
}

/// Fails once the user has stopped the benchmark.
pub(super) fn check(interrupt: &Interrupt) -> Result<()> {
    if interrupt.is_raised() { Err(Error::interrupted()) } else { Ok(()) }
}

pub(super) fn threads(options: &Options) -> usize {
    match options.workers {
        Workers::Threads(count) => count.get(),
        Workers::Inline | Workers::Custom(_) => 1,
    }
}

/// Does every job that the journal lacks. Problems come first, so that a model that cannot run is
/// found before any solver has spent time on it.
pub(super) fn carry_out(
    suite: &Suite,
    plan: &Plan,
    journal: &mut Journal,
    options: &mut Options,
) -> Result<()> {
    let certifiers: Vec<OnceLock<_>> = suite.problems.iter().map(|_| OnceLock::new()).collect();
    in_parallel(suite, "problems", &plan.preparations, journal, options, |job, interrupt| {
        match &suite.problems[job.problem].kind {
            Kind::Simulation(problem) => problem.score_start(interrupt),
            Kind::Traffic(problem) => {
                problem.score_ends(certifiers[job.problem].get_or_init(|| problem.certifier()))
            }
        }
    })?;
    let prepared: Vec<Cell> =
        plan.preparations.iter().filter_map(|job| journal.get(&job.key).cloned()).collect();
    in_parallel(suite, "solvers", &plan.traces, journal, options, |job, interrupt| {
        let entrant = &suite.solvers[job.solver];
        match &suite.problems[job.problem].kind {
            Kind::Simulation(problem) => {
                problem.trace(entrant, job.macrorep, &prepared[job.problem], interrupt)
            }
            Kind::Traffic(problem) => {
                let certifier = certifiers[job.problem].get_or_init(|| problem.certifier());
                problem.trace(certifier, entrant, job.macrorep, interrupt)
            }
        }
    })
}

/// The calling thread keeps the journal and reports progress.
fn in_parallel(
    suite: &Suite,
    phase: &'static str,
    jobs: &[Job],
    journal: &mut Journal,
    options: &mut Options,
    work: impl Fn(&Job, &Interrupt) -> Result<Cell> + Sync,
) -> Result<()> {
    const TICK: Duration = Duration::from_millis(100);
    let open: Vec<&Job> = jobs.iter().filter(|job| journal.get(&job.key).is_none()).collect();
    let mut progress = Progress {
        phase,
        done: jobs.len() - open.len(),
        total: Some(jobs.len()),
        ..Progress::default()
    };
    let (next, stop, began) = (AtomicUsize::new(0), Interrupt::default(), Instant::now());
    let (sender, receiver) = mpsc::channel();
    std::thread::scope(|scope| {
        for sender in vec![sender; threads(options).min(open.len()).max(1)] {
            let (open, next, stop, work) = (&open, &next, &stop, &work);
            scope.spawn(move || {
                while let Some(&job) =
                    open.get(next.fetch_add(1, Ordering::Relaxed)).filter(|_| !stop.is_raised())
                {
                    drop(sender.send((job, work(job, stop))));
                }
            });
        }
        let (mut finished, mut shown) = (0_u32, began);
        let mut keep_up = || loop {
            let arrived = receiver.recv_timeout(TICK);
            // A job that ends after the interruption may have crashed because of it.
            check(&options.interrupt)?;
            match arrived {
                Ok((job, cell)) => {
                    let cell = cell.map_err(|error| error.context(&job.name))?;
                    progress.failures += usize::from(cell.failure.is_some());
                    (progress.done, finished) = (progress.done + 1, finished + 1);
                    journal.add(&job.key, &job.name, cell)?;
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
            if let Some(show) = options.progress.as_mut().filter(|_| shown.elapsed() >= TICK) {
                (shown, progress.elapsed) = (Instant::now(), began.elapsed());
                let left = (jobs.len() - progress.done) as u32;
                progress.remaining = progress.elapsed.checked_div(finished).map(|each| each * left);
                show(&progress);
            }
        };
        keep_up().inspect_err(|_| {
            stop.raise();
            for problem in &suite.problems {
                if let Kind::Simulation(problem) = &problem.kind {
                    problem.study.model.abandon_runs();
                }
            }
        })
    })
}
