//! The ask/tell loop that every method shares: the budget, the queue and the ledger.

use std::collections::VecDeque;

use simprove_core::Result;
use simprove_core::space::{Design, Space};

use crate::{Ledger, Limit, Method, Scores, Settings, Validation, standing};

/// What a solver is asked to solve.
#[derive(Clone, Debug)]
pub struct Problem {
    /// The decisions and their rules.
    pub space: Space,
    /// The limits on outputs.
    pub limits: Vec<Limit>,
    /// Today's design, which is tried first.
    pub start: Option<Design>,
    /// The most runs that the search may use.
    pub runs: usize,
    /// How many runs may be under way at once.
    pub batch: usize,
    /// The test that the recommended design will face.
    pub validation: Validation,
    /// The seed of the solver's own random choices.
    pub seed: u64,
}

/// One run: a design, and which of the search's seeds to run it on.
#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    /// The design.
    pub design: Design,
    /// Designs share their random numbers where this is equal.
    pub replication: u32,
}

/// What a solver does next.
#[derive(Clone, Debug)]
pub enum Step {
    /// Runs these trials. Those beyond the budget are dropped.
    Run(Vec<Trial>),
    /// Needs the result of a pending run.
    Wait,
    /// Has nothing more to try.
    Stop,
}

/// A search method. It learns only from the ledger, which may hold runs that it never proposed.
pub trait Solver: Send {
    /// Decides what to run next. `left` runs of the budget are not yet proposed, at least one.
    fn propose(&mut self, problem: &Problem, ledger: &Ledger, left: usize) -> Step;

    /// Whether its proposals depend on results. If not, any number may be under way at once.
    fn adapts(&self) -> bool {
        true
    }

    /// The design to report if the budget ended now.
    fn recommend(&self, problem: &Problem, ledger: &Ledger) -> Option<Design> {
        self.shortlist(problem, ledger, 1).pop()
    }

    /// At most `count` distinct designs worth comparing on fresh seeds, the best first. With limits,
    /// the second is a safer design to fall back on.
    fn shortlist(&self, problem: &Problem, ledger: &Ledger, count: usize) -> Vec<Design> {
        standing::shortlist(standing::standings(problem, ledger), count)
    }
}

/// The answer to [`Search::ask`].
#[derive(Clone, Debug, PartialEq)]
pub enum Ask {
    /// Run this and tell its result.
    Run(Trial),
    /// Tell the result of a pending run first.
    Wait,
    /// The search is over, and every result has been told.
    Done,
}

/// A solver at work on a problem.
pub struct Search {
    problem: Problem,
    solver: Box<dyn Solver>,
    ledger: Ledger,
    queue: VecDeque<Trial>,
    stopped: bool,
}

impl Search {
    /// Starts a built-in method. Fails if the settings do not fit the problem, or no design
    /// keeps the rules.
    pub fn new(problem: Problem, method: Method, settings: &Settings) -> Result<Self> {
        let solver = method.solver(&problem, settings)?;
        Ok(Self::with_solver(problem, solver))
    }

    /// Starts any solver.
    pub fn with_solver(problem: Problem, solver: Box<dyn Solver>) -> Self {
        let ledger = Ledger::new(problem.limits.len());
        Self { problem, solver, ledger, queue: VecDeque::new(), stopped: false }
    }

    /// The next run. Earlier ones may still be under way.
    pub fn ask(&mut self) -> Ask {
        let left =
            self.problem.runs.saturating_sub(self.ledger.told().len() + self.ledger.pending());
        if self.queue.is_empty() && left > 0 && !self.stopped {
            match self.solver.propose(&self.problem, &self.ledger, left) {
                Step::Run(trials) => self.queue.extend(trials.into_iter().take(left)),
                Step::Wait => {}
                Step::Stop => self.stopped = true,
            }
            self.queue.iter().for_each(|trial| self.ledger.propose(trial));
        }
        match self.queue.pop_front() {
            Some(trial) => Ask::Run(trial),
            None if self.ledger.pending() > 0 => Ask::Wait,
            None => Ask::Done,
        }
    }

    /// Records how a run ended, whether or not it was asked for.
    pub fn tell(&mut self, trial: &Trial, scores: Scores) {
        self.ledger.tell(trial, scores);
    }

    /// The design to report if the budget ended now.
    pub fn recommend(&self) -> Option<Design> {
        self.solver.recommend(&self.problem, &self.ledger)
    }

    /// At most `count` designs worth comparing on fresh seeds, the best first.
    pub fn shortlist(&self, count: usize) -> Vec<Design> {
        self.solver.shortlist(&self.problem, &self.ledger, count)
    }

    /// Whether proposals depend on results.
    pub fn adapts(&self) -> bool {
        self.solver.adapts()
    }

    /// What is being solved.
    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// What has been proposed and told.
    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }
}
