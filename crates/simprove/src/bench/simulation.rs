//! A simulation problem: the runs that a solver spends, and the fresh runs that score it.

mod judge;

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};
use simprove_core::document::Node;
use simprove_core::random::{Purpose, Seeds, StreamKey};
use simprove_core::space::{Design, Domain};
use simprove_core::{Error, Failure, FailureKind, Parameters, Result};
use simprove_profiles::run::{Anchors, BATCH_COLUMNS, BLANK, Candidate};
use simprove_search::{Ask, Ledger, Problem, Search, Solver, Step, Trial};

use super::journal::Cell;
use super::schedule::check;
use super::{Arena, Entrant};
use crate::{Interrupt, Study};
use judge::{Judge, Judgement, Simulator};

/// The columns before the batch means and the decisions.
const COLUMNS: [&str; 9] = [
    "runs",
    "designs",
    "wall_ms",
    "failures",
    "feasible",
    "objective",
    "objective_se",
    "violation",
    "progress",
];
pub(super) const OBJECTIVE: usize = 5;
pub(super) const PROGRESS: usize = 8;

/// A study with the protocol under which solvers are compared on it.
#[derive(Clone)]
pub(super) struct SimulationProblem {
    pub study: Study,
    /// The problem that solvers see, but for its seed.
    pub search: Problem,
    pub start: Design,
    pub maximize: bool,
    pub known_best: Option<f64>,
    pub checkpoints: usize,
    /// A multiple of the number of batches.
    pub post_replications: usize,
    pub seeds: StreamKey,
}

impl SimulationProblem {
    pub fn columns(&self) -> Vec<String> {
        let decisions =
            self.search.space.names().into_iter().map(|name| format!("decision.{name}"));
        COLUMNS.iter().chain(&BATCH_COLUMNS).map(|&name| name.into()).chain(decisions).collect()
    }

    /// The seeds of a macroreplication, which every solver shares.
    fn seeds(&self, macrorep: u64) -> Seeds {
        Seeds::new(self.seeds.nth(macrorep).bits())
    }

    fn anchor_seeds(&self) -> Seeds {
        self.seeds(u64::MAX)
    }

    /// Scores the start: its row, then its batch means. Against a known optimum all of its error
    /// goes into every curve, so it gets ten times the runs.
    pub fn score_start(&self, interrupt: &Interrupt) -> Result<Cell> {
        let runs = self.post_replications * if self.known_best.is_some() { 10 } else { 1 };
        let mut judge = Judge::new(self, interrupt)?;
        let start = judge.judge(&self.start, self.anchor_seeds(), Purpose::Normalisation, runs)?;
        match start.failure {
            Some(failure) => Err(Error::from(failure).context("the model fails at the start")),
            None => Ok(Cell::of(vec![start.cells().into(), start.batches])),
        }
    }

    pub fn anchors(&self, start: &Cell) -> Anchors {
        Anchors {
            maximize: self.maximize,
            start: start.rows[1].clone(),
            known_best: self.known_best,
        }
    }

    /// Runs a solver once, then scores what it recommended on seeds that it never saw.
    pub fn trace(
        &self,
        entrant: &Entrant,
        macrorep: u64,
        start: &Cell,
        interrupt: &Interrupt,
    ) -> Result<Cell> {
        let mut arena = Optimization::new(self, entrant, macrorep, interrupt)?;
        let failure = entrant.attempt(Arena::Optimization(&mut arena));
        check(interrupt)?;
        // A solver that answers without a single run is charged one, or it would win at no cost.
        arena.spent = arena.spent.max(1);
        let last = failure.is_none().then(|| arena.current());
        arena.record(last);

        let mut judge = Judge::new(self, interrupt)?;
        let mut judged: HashMap<&Design, Judgement> = HashMap::new();
        let mut rows = Vec::new();
        for (work, design) in &arena.checkpoints {
            let mut row = work.to_vec();
            match design {
                None => row.extend(Judgement::censored().cells()),
                Some(design) if *design == self.start => row.extend(&start.rows[0]),
                Some(design) => {
                    if !judged.contains_key(design) {
                        let (seeds, runs) = (self.seeds(macrorep), self.post_replications);
                        judged.insert(
                            design,
                            judge.judge(design, seeds, Purpose::PostReplication, runs)?,
                        );
                    }
                    row.extend(
                        judged[design]
                            .cells()
                            .into_iter()
                            .chain([BLANK])
                            .chain(judged[design].batches.clone()),
                    );
                }
            }
            row.resize(COLUMNS.len() + BATCH_COLUMNS.len(), BLANK);
            row.extend(design.iter().flat_map(|design| design.iter()));
            rows.push(row);
        }
        let mut best = None;
        let sign = if self.maximize { -1.0 } else { 1.0 };
        let in_order = arena
            .checkpoints
            .iter()
            .filter_map(|(_, design)| judged.get_key_value(design.as_ref()?));
        let lowest = in_order
            .filter(|(_, found)| found.feasible)
            .min_by(|a, b| (sign * a.1.mean).total_cmp(&(sign * b.1.mean)));
        if let (Some((design, found)), None) = (lowest, self.known_best) {
            let fresh = judge.judge(
                design,
                self.anchor_seeds(),
                Purpose::Normalisation,
                self.post_replications,
            )?;
            best = fresh
                .failure
                .is_none()
                .then_some(Candidate { objective: found.mean, fresh: fresh.batches });
        }
        Ok(Cell { rows, failure, best })
    }
}

/// A simulation as a solver sees it: it spends runs, and says what it would recommend.
///
/// Until it does, the design with the best mean so far stands for it.
pub struct Optimization<'p> {
    protocol: &'p SimulationProblem,
    options: &'p Json,
    pub(super) interrupt: &'p Interrupt,
    simulator: Simulator<'p>,
    seeds: Seeds,
    /// Holds the ledger, and picks the best mean.
    onlooker: Search,
    recommended: Option<Design>,
    spent: usize,
    failures: usize,
    began: Instant,
    paused: Duration,
    /// The work done, and the design or else a crash.
    checkpoints: Vec<([f64; 4], Option<Design>)>,
}

struct Onlooker;

impl Solver for Onlooker {
    fn propose(&mut self, _: &Problem, _: &Ledger, _: usize) -> Step {
        Step::Stop
    }
}

impl<'p> Optimization<'p> {
    fn new(
        protocol: &'p SimulationProblem,
        entrant: &'p Entrant,
        macrorep: u64,
        interrupt: &'p Interrupt,
    ) -> Result<Self> {
        let seed = protocol.seeds.nth(macrorep).nth(0).bits() >> 33;
        Ok(Self {
            protocol,
            options: &entrant.factors,
            interrupt,
            simulator: Simulator::new(&protocol.study)?,
            seeds: protocol.seeds(macrorep),
            onlooker: Search::with_solver(
                Problem { seed, ..protocol.search.clone() },
                Box::new(Onlooker),
            ),
            recommended: None,
            spent: 0,
            failures: 0,
            began: Instant::now(),
            paused: Duration::ZERO,
            checkpoints: vec![([0.0; 4], Some(protocol.start.clone()))],
        })
    }

    /// The decisions, limits, start, budget and seed.
    pub fn problem(&self) -> &Problem {
        self.onlooker.problem()
    }

    /// How many runs are left.
    pub fn left(&self) -> usize {
        self.problem().runs - self.spent
    }

    /// Spends one run, or returns `None` if none is left. Designs share their random numbers where
    /// `replication` is equal; by default it is the design's next.
    ///
    /// A run gives the objective, negated if it is maximised, and then the excess over each limit.
    pub fn run(
        &mut self,
        design: &Design,
        replication: Option<u32>,
    ) -> Result<Option<Result<Box<[f64]>, Failure>>> {
        check(self.interrupt)?;
        if self.left() == 0 {
            return Ok(None);
        }
        if self.is_at_checkpoint() {
            let pause = Instant::now();
            let current = self.current();
            self.paused += pause.elapsed();
            self.record(Some(current));
        }
        let next = || {
            self.onlooker
                .ledger()
                .records()
                .get(design)
                .map_or(0, |record| record.next_replication())
        };
        let replication = replication.unwrap_or_else(next);
        if replication >= Seeds::REPLICATIONS {
            return Err(Error::input(format!("replication {replication} is not below 2^28")));
        }
        let scores = match self.refusal(design) {
            Some(cause) => Err(Failure::new(FailureKind::BadInput, cause)),
            None => self.simulator.run(design, self.seeds.get(Purpose::Search, replication))?,
        };
        self.spent += 1;
        self.failures += usize::from(scores.is_err());
        self.onlooker.tell(&Trial { design: design.clone(), replication }, scores.as_deref().ok());
        Ok(Some(scores))
    }

    /// Names the design that stands for the solver from now on.
    pub fn recommend(&mut self, design: Design) {
        self.recommended = Some(design);
    }

    /// Drives a search as `optimize` does, with up to a batch of runs proposed ahead.
    pub(super) fn drive(&mut self, mut search: Search) -> Result<()> {
        let mut pending = VecDeque::new();
        loop {
            while pending.len() < search.problem().batch
                && let Ask::Run(trial) = search.ask()
            {
                pending.push_back(trial);
            }
            let Some(trial) = pending.pop_front() else { break };
            let Some(scores) = self.run(&trial.design, Some(trial.replication))? else { break };
            search.tell(&trial, scores.as_deref().ok());
            if self.is_at_checkpoint() {
                self.recommend(search.recommend().unwrap_or_else(|| self.protocol.start.clone()));
            }
        }
        self.recommend(search.recommend().unwrap_or_else(|| self.protocol.start.clone()));
        Ok(())
    }

    /// Checkpoints divide the budget evenly.
    fn is_at_checkpoint(&self) -> bool {
        let passed = |runs: usize| {
            runs as u64 * self.protocol.checkpoints as u64 / self.problem().runs as u64
        };
        self.spent > 0 && passed(self.spent) > passed(self.spent - 1)
    }

    fn current(&self) -> Design {
        let chosen = self.recommended.clone().or_else(|| self.onlooker.recommend());
        chosen.unwrap_or_else(|| self.protocol.start.clone())
    }

    fn record(&mut self, design: Option<Design>) {
        let milliseconds = (self.began.elapsed() - self.paused).as_micros() as f64 / 1e3;
        let designs = self.onlooker.ledger().records().len();
        let work = [self.spent as f64, designs as f64, milliseconds, self.failures as f64];
        self.checkpoints.push((work, design));
    }

    fn refusal(&self, design: &Design) -> Option<String> {
        judge::refusal(&self.problem().space, design)
    }

    pub(super) fn describe(&self) -> Json {
        let (problem, limits) = (self.problem(), &self.protocol.study.limits);
        let decisions = problem.space.decisions().iter().map(|decision| match &decision.domain {
            Domain::Range(range) => json!({
                "name": decision.name,
                "low": decision.value(range.low), "high": decision.value(range.high),
                "integer": range.integer, "step": range.step, "log": range.log,
            }),
            Domain::Choices { choices } => json!({"name": decision.name, "choices": choices}),
        });
        json!({
            "kind": "optimization",
            "decisions": Vec::from_iter(decisions),
            "rules": Vec::from_iter(problem.space.rules()),
            "constraints": Vec::from_iter(limits.iter().map(|limit| &limit.text)),
            "start": problem.space.parameters(&self.protocol.start),
            "runs": problem.runs,
            "seed": problem.seed,
            "options": self.options,
        })
    }

    pub(super) fn answer(&mut self, request: &Json) -> Result<Option<Json>> {
        if let Some(design) = request.get("recommend") {
            self.recommend(self.design_of(design)?);
            return Ok(Some(json!({"left": self.left()})));
        }
        let Some(design) = request.get("run") else { return Ok(None) };
        let replication = match &request["replication"] {
            Json::Null => None,
            given => {
                Some(Node::from(given.clone()).whole(0, u64::from(Seeds::REPLICATIONS) - 1)? as u32)
            }
        };
        Ok(Some(match self.run(&self.design_of(design)?, replication)? {
            None => json!({"stop": true}),
            Some(Ok(scores)) => {
                json!({"objective": scores[0], "constraints": scores[1..], "left": self.left()})
            }
            Some(Err(failure)) => json!({"failure": failure.message, "left": self.left()}),
        }))
    }

    /// Values by name, or as a list in the order of the decisions.
    fn design_of(&self, written: &Json) -> Result<Design> {
        let (space, node) = (&self.problem().space, Node::from(written.clone()));
        let parameters: Parameters = match written {
            Json::Array(values) if values.len() == space.decisions().len() => {
                space.names().into_iter().zip(node.list()?.iter().map(Node::value)).collect()
            }
            _ => node.parameters().map_err(|_| node.expected("a value for each decision"))?,
        };
        space.design_of(&parameters)
    }
}
