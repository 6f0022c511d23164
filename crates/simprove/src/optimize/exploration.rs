//! The search phase: a solver's proposals, carried out by the driver.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use indexmap::IndexMap;
use simprove_core::json::Real;
use simprove_core::space::{Design, Space};
use simprove_core::{Error, Result};
use simprove_search::contest::Contest;
use simprove_search::{Ask, Correction, Record, Search, Settings, Trial};

use super::{Assessment, Evaluation, OptimizationResult, Plan, Sample};
use crate::selection::Entrant;
use crate::{Driver, Goal, Log, Named, OutputLimit, Phase, Point, Request, Stored, Study};

pub(super) struct Exploration<'a> {
    study: &'a Study,
    space: &'a Space,
    pub goal: &'a Goal,
    pub limits: Vec<OutputLimit>,
    /// What to add to each score of a run, where these limits have other bounds than the study's.
    pub shifts: Vec<f64>,
    pub ran_out_of_time: bool,
    search: Search,
    /// For each run that the search was told, its position in the log.
    positions: Vec<usize>,
}

impl<'a> Exploration<'a> {
    /// Starts a solver, and tells it every search run that the driver already has. These count
    /// against the plan of the first solve, and come on top of that of a later one.
    pub fn new(
        study: &'a Study,
        driver: &Driver,
        limits: &[OutputLimit],
        plan: &Plan,
        solve: usize,
    ) -> Result<Self> {
        let (log, space) = (driver.log(), study.require_space()?);
        let searched = |at: &usize| log.runs()[*at].request.phase == Phase::Search;
        let earlier: Vec<usize> = (0..log.runs().len()).filter(searched).collect();
        let runs = plan.search + if solve > 0 { earlier.len() } else { 0 };
        let mut problem = study.problem(runs, plan.validation)?;
        problem.limits = limits.iter().map(|limit| limit.kind).collect();
        problem.seed = problem.seed.wrapping_add(earlier.len() as u64);
        let settings =
            Settings { budget: study.settings.budget.filter(|_| solve == 0), ..study.settings };
        let search = Search::new(problem, study.method, &settings)
            .map_err(|error| error.at(&study.place("decisions")))?;
        let moved = study
            .limits
            .iter()
            .zip(limits)
            .map(|(old, new)| old.direction * (old.bound - new.bound));
        let mut exploration = Self {
            study,
            space,
            goal: study.require_goal()?,
            limits: limits.to_vec(),
            shifts: std::iter::once(0.0).chain(moved).collect(),
            ran_out_of_time: false,
            search,
            positions: Vec::new(),
        };
        let mut designs: HashMap<Point, Design> = HashMap::new();
        for position in earlier {
            let Request { point, replication, .. } = log.runs()[position].request;
            let design = match designs.entry(point) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(space.design_of(&log.varied(point).to_map())?),
            };
            exploration.tell(&Trial { design: design.clone(), replication }, log, position);
        }
        Ok(exploration)
    }

    fn tell(&mut self, trial: &Trial, log: &Log, position: usize) {
        self.search.tell(trial, log.runs()[position].shifted(&self.shifts).as_deref());
        self.positions.push(position);
    }

    /// Runs the search to its end. It asks once after each result, so what it knows when it
    /// proposes does not depend on which worker finished first.
    pub fn explore(&mut self, driver: &mut Driver) -> Result<()> {
        let window = if self.search.adapts() { self.study.batch } else { driver.window() };
        let mut asked: VecDeque<(Request, Trial)> = VecDeque::new();
        let mut last: Option<(Design, Point)> = None;
        let mut show_best_at = Duration::from_millis(500);
        loop {
            while driver.pending() < window && !driver.out_of_time() {
                let Ask::Run(trial) = self.search.ask() else { break };
                let point = match &last {
                    Some((design, point)) if *design == trial.design => *point,
                    _ => last.insert((trial.design.clone(), driver.design(&trial.design))).1,
                };
                let request = Request::new(point, Phase::Search, trial.replication);
                driver.submit(request);
                asked.push_back((request, trial));
            }
            let Some(position) = driver.next_run()? else { break };
            let request = driver.log().runs()[position].request;
            // Trials that ran out of time are passed over.
            if let Some((_, trial)) =
                std::iter::from_fn(|| asked.pop_front()).find(|a| a.0 == request)
            {
                self.tell(&trial, driver.log(), position);
            }
            if let Some(elapsed) = driver.watched_for().filter(|&elapsed| elapsed >= show_best_at) {
                show_best_at =
                    elapsed + (elapsed / 10).clamp(Duration::from_secs(1), Duration::from_secs(30));
                driver.progress().best = self.search.recommend().map(|design| {
                    let mean = self.record(&design).moments(0).mean();
                    (self.space.parameters(&design), self.goal.sign() * mean)
                });
            }
        }
        self.ran_out_of_time = driver.out_of_time();
        if self.positions.is_empty() && self.ran_out_of_time {
            let error = Error::failed("`time_limit` left no time for a first run");
            return Err(error.at(&self.study.place("time_limit")).fix("raise it"));
        }
        driver.require_success()
    }

    /// At most `count` designs, the best first.
    pub fn shortlist(&self, count: usize) -> Result<Vec<Design>> {
        Some(self.search.shortlist(count))
            .filter(|designs| !designs.is_empty())
            .ok_or_else(|| Error::failed("the search ended without a design to recommend"))
    }

    /// Designs that should pass although `evidence`, some designs with their fresh runs, shows the
    /// search to have been too hopeful. The boldest comes first.
    pub fn safer(&self, evidence: &[(&Design, &Record)]) -> Vec<Design> {
        let searched: Vec<Record> =
            evidence.iter().map(|(design, _)| self.record(design)).collect();
        let pairs: Vec<_> = searched.iter().zip(evidence.iter().map(|pair| pair.1)).collect();
        let correction = Correction::new(self.limits.len(), &pairs);
        correction.safer_designs(self.search.problem(), self.search.ledger(), evidence)
    }

    /// The finalist to fall back on, now that the contest's `winner` has had this `validation`.
    pub fn reserve(&self, contest: &Contest, winner: usize, validation: &Record) -> Option<usize> {
        let correction =
            Correction::new(self.limits.len(), &[(contest.runs_of(winner), validation)]);
        let problem = self.search.problem();
        let finalist = contest.reserve(winner, |runs| correction.room(problem, runs));
        finalist.filter(|_| !correction.only_counts(problem))
    }

    /// The search's runs of a design.
    pub fn record(&self, design: &Design) -> Record {
        let records = self.search.ledger().records();
        records.get(design).cloned().unwrap_or_else(|| Record::new(self.limits.len()))
    }

    pub fn entrant(&self, driver: &mut Driver, design: &Design) -> Entrant {
        let name = crate::describe(self.space.parameters(design).iter().map(|(n, v)| (&**n, v)));
        Entrant { name, point: driver.design(design), prior: self.record(design) }
    }

    /// A design's search runs, to stand in for a validation.
    pub fn sample(&self, driver: &mut Driver, design: &Design) -> Sample {
        let point = driver.design(design);
        let own = |&at: &usize| driver.log().runs()[at].request.point == point;
        let positions = self.positions.iter().copied().filter(own).collect();
        Sample::new(point, &self.limits, self.shifts.clone()).of_search_runs(positions)
    }

    /// What can be said when the job is interrupted.
    pub fn interrupted(&self, driver: &mut Driver) -> Option<OptimizationResult> {
        let design = self.search.recommend()?;
        let assessment = self.sample(driver, &design).assess(self.study, driver);
        let mut result = self.result(driver, &design, assessment);
        result.interrupted = true;
        result.notes.push(super::notes::INTERRUPTED.into());
        Some(result)
    }

    /// The result for a design, without the parts that later phases add.
    pub fn result(
        &self,
        driver: &Driver,
        design: &Design,
        assessment: Assessment,
    ) -> OptimizationResult {
        OptimizationResult {
            format: OptimizationResult::format(),
            method: self.study.method.name().into(),
            metric: self.goal.name.clone(),
            minimize: self.goal.minimize,
            best_parameters: self.space.parameters(design),
            assessment,
            cost_metrics: self.study.costs.metric_names(),
            baseline: None,
            steps: Vec::new(),
            selection: None,
            sweep: Vec::new(),
            notes: Vec::new(),
            interrupted: false,
            tally: driver.log().tally(self.study),
            decisions: self.space.decisions().to_vec(),
            history: self.history(driver.log()),
        }
    }

    fn history(&self, log: &Log) -> Vec<Evaluation> {
        let ledger = self.search.ledger();
        let mut order: Vec<usize> = (0..self.positions.len()).collect();
        order.sort_by_key(|&told| ledger.told()[told]);
        let mut names = std::sync::Arc::<[String]>::default();
        let evaluation = |runs: &[usize]| {
            let record = &ledger.records()[ledger.told()[runs[0]]];
            let means: IndexMap<_, _> = log.moments(runs.iter().map(|&told| self.positions[told]));
            if !means.keys().copied().eq(names.iter().map(String::as_str)) {
                names = means.keys().map(|&name| name.to_owned()).collect();
            }
            let values = means.values().map(|moments| Real(moments.mean())).collect();
            let objective = record.moments(0);
            Evaluation {
                parameters: log.varied(log.runs()[self.positions[runs[0]]].request.point),
                value: self.goal.sign() * objective.mean(),
                std: objective.std(),
                runs: record.count(),
                failures: record.failures(),
                first_run: runs[0],
                feasible: !record.unreliable()
                    && (1..=self.limits.len()).all(|limit| record.moments(limit).mean() <= 0.0),
                metrics: Named { names: names.clone(), values },
            }
        };
        order.chunk_by(|&a, &b| ledger.told()[a] == ledger.told()[b]).map(evaluation).collect()
    }
}
