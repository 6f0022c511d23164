//! A road network: the loadings that a solver spends, and the certificate of each of its reports.

use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};
use simprove_core::random::StreamKey;
use simprove_core::{Error, Result};
use simprove_profiles::run::{BLANK, TRAFFIC_COLUMNS};
use simprove_traffic::{
    Budget, Certifier, CertifyOptions, Checkpoint, Network, RouteChoice, RunOptions, Scenario,
    Solver, Workers,
};

use super::journal::Cell;
use super::schedule::check;
use super::{Arena, Entrant};
use crate::Interrupt;

/// A solver that reports without loading never reaches a budget of `sp_calls`, and stops here.
const REPORTS_PER_CALL: u64 = 100;

pub(super) struct TrafficProblem {
    pub scenario: Scenario,
    pub budget: Budget,
    pub certify: CertifyOptions,
}

impl TrafficProblem {
    /// One serves all solvers, so the bound on the Beckmann objective is computed once.
    pub fn certifier(&self) -> Certifier<'_> {
        Certifier::new(&self.scenario, self.certify, Workers::ONE)
    }

    /// The Beckmann objective of the all-or-nothing start, and its certified least value.
    pub fn score_ends(&self, certifier: &Certifier) -> Result<Cell> {
        let empty = self.scenario.link_costs(&vec![0.0; self.scenario.network().links().len()]);
        let start = certifier.certify(&self.scenario.all_or_nothing(&empty, Workers::ONE)?)?;
        let least = start.beckmann_bound.map_or(f64::NAN, |bound| bound.lower);
        Ok(Cell::of(vec![vec![start.beckmann_objective, least]]))
    }

    pub fn trace(
        &self,
        certifier: &Certifier,
        entrant: &Entrant,
        macrorep: u64,
        interrupt: &Interrupt,
    ) -> Result<Cell> {
        let mut arena = Assignment {
            problem: self,
            certifier,
            entrant,
            macrorep,
            interrupt,
            sp_calls: 0,
            stopped: false,
            began: Instant::now(),
            paused: Duration::ZERO,
            rows: Vec::new(),
        };
        let mut failure = entrant.attempt(Arena::Assignment(&mut arena));
        check(interrupt)?;
        if failure.is_none() && arena.rows.is_empty() {
            failure = Some("the solver reported no flows".into());
        }
        if failure.is_some() {
            arena.record_own(&vec![f64::NAN; arena.links()])?;
        }
        Ok(Cell { rows: arena.rows, failure, best: None })
    }
}

/// The keys of a manifest that hold what [`TrafficProblem::score_ends`] found.
pub(super) fn ends(known: &Cell) -> Json {
    let value = |index: usize| json!({"beckmann_objective": known.rows[0][index]});
    json!({"start_values": value(0), "best_values": value(1)})
}

/// A network as a solver sees it: it asks for loadings, and reports flows after each iteration.
pub struct Assignment<'p> {
    problem: &'p TrafficProblem,
    certifier: &'p Certifier<'p>,
    entrant: &'p Entrant,
    macrorep: u64,
    pub(super) interrupt: &'p Interrupt,
    sp_calls: u64,
    stopped: bool,
    began: Instant,
    paused: Duration,
    rows: Vec<Vec<f64>>,
}

impl Assignment<'_> {
    /// The roads.
    pub fn network(&self) -> &Network {
        self.problem.scenario.network()
    }

    /// The number of links.
    pub fn links(&self) -> usize {
        self.network().links().len()
    }

    /// The roads with their demand, for a solver that has declared [`Entrant::own_paths`].
    pub fn scenario(&self) -> Option<&Scenario> {
        self.entrant.own_paths.then_some(&self.problem.scenario)
    }

    /// The seed of this macroreplication, below 2^31.
    pub fn seed(&self) -> u64 {
        StreamKey::new("solver").nth(self.problem.certify.seed).nth(self.macrorep).bits() >> 33
    }

    /// The cost of each link at these flows, which is free.
    pub fn costs(&self, flows: &[f64]) -> Result<Vec<f64>> {
        if flows.len() != self.links() || !flows.iter().all(|flow| flow.is_finite()) {
            let cause =
                format!("the flows must be {} finite numbers, one for each link", self.links());
            return Err(Error::input(cause));
        }
        Ok(self.problem.scenario.link_costs(flows))
    }

    /// The all-or-nothing flows at these costs, for one `sp_call`; `None` if the budget is spent.
    pub fn load(&mut self, costs: &[f64]) -> Result<Option<Vec<f64>>> {
        check(self.interrupt)?;
        if self.stopped || self.is_spent() {
            return Ok(None);
        }
        self.sp_calls += 1;
        self.problem.scenario.all_or_nothing(costs, Workers::ONE).map(Some)
    }

    /// Declares passes over all origins that the solver made by itself.
    pub fn charge(&mut self, sp_calls: u64) {
        self.sp_calls = self.sp_calls.saturating_add(sp_calls);
    }

    /// Ends an iteration with these flows, and returns whether there is budget for another. The
    /// solver does not learn their score.
    pub fn report(&mut self, flows: &[f64]) -> Result<bool> {
        check(self.interrupt)?;
        if !self.stopped {
            let (budget, measure) = (self.problem.budget, self.record_own(flows)?);
            let most = budget.iterations.or(budget.sp_calls.map(|calls| REPORTS_PER_CALL * calls));
            self.stopped = self.is_spent()
                || most.is_some_and(|most| self.rows.len() as u64 >= most)
                || budget.target_gap.is_some_and(|target| measure <= target);
        }
        Ok(!self.stopped)
    }

    /// Runs a built-in solver, which the traffic library meters.
    pub(super) fn drive(&mut self, solver: Solver, draws: u32) -> Result<()> {
        let TrafficProblem { scenario, budget, certify } = self.problem;
        let options =
            RunOptions { budget: *budget, seed: certify.seed, macrorep: self.macrorep, draws };
        let mut observe = |checkpoint: &Checkpoint| {
            check(self.interrupt).and_then(|()| self.record(checkpoint).map(drop))
        };
        solver.run(scenario, &options, Workers::ONE, &mut observe).map(drop)
    }

    fn seconds(&self) -> f64 {
        (self.began.elapsed() - self.paused).as_secs_f64()
    }

    fn is_spent(&self) -> bool {
        let budget = self.problem.budget;
        budget.sp_calls.is_some_and(|limit| self.sp_calls >= limit)
            || budget.wall_seconds.is_some_and(|limit| self.seconds() >= limit)
    }

    fn record_own(&mut self, flows: &[f64]) -> Result<f64> {
        let (iterations, wall_ms) = (self.rows.len() as u64 + 1, 1e3 * self.seconds());
        self.record(&Checkpoint {
            iterations,
            sp_calls: self.sp_calls,
            wall_ms,
            own_gap: None,
            flows,
        })
    }

    /// Certifies a checkpoint, and returns the gap or residual that the solver is out to close.
    fn record(&mut self, checkpoint: &Checkpoint) -> Result<f64> {
        let pause = Instant::now();
        let found = self.certifier.certify(checkpoint.flows)?;
        let (claim, measure) = match &*self.entrant.paradigm {
            "static_so" => ("self_so_relative_gap", found.so_relative_gap),
            "sue" => ("self_sue_residual", found.sue_fixed_point_residual),
            _ => ("self_relative_gap", Some(found.relative_gap)),
        };
        let cell = |column: &str| match column {
            "iterations" => Some(checkpoint.iterations as f64),
            "sp_calls" => Some(checkpoint.sp_calls as f64),
            "wall_ms" => Some((1e3 * checkpoint.wall_ms).round() / 1e3),
            "tstt" => Some(found.tstt),
            "sptt" => Some(found.sptt),
            "relative_gap" => Some(found.relative_gap),
            "average_excess_cost" => Some(found.average_excess_cost),
            "beckmann_objective" => Some(found.beckmann_objective),
            "node_balance_residual" => Some(found.node_balance_residual),
            "feasible" => Some(f64::from(found.feasible)),
            "sue_fixed_point_residual" => found.sue_fixed_point_residual,
            "sue_residual_se" => found.sue_residual_se,
            "sue_residual_floor" => found.sue_residual_floor,
            "so_relative_gap" => found.so_relative_gap,
            "so_average_excess_cost" => found.so_average_excess_cost,
            "tstt_mc" => found.tstt_mc,
            "sptt_mc" => found.sptt_mc,
            "flow_rmse_vs_reference" => {
                found.flow_rmse_vs_reference.filter(|_| self.entrant.paradigm != "static_so")
            }
            _ => checkpoint.own_gap.filter(|_| column == claim),
        };
        self.rows.push(TRAFFIC_COLUMNS.map(|column| cell(column).unwrap_or(BLANK)).into());
        self.paused += pause.elapsed();
        Ok(measure.unwrap_or(f64::NAN))
    }

    pub(super) fn describe(&self) -> Json {
        let (header, budget) = (self.network().header(), self.problem.budget);
        let link = |link: &simprove_traffic::Link| {
            json!({
                "tail": link.tail, "head": link.head, "capacity": link.capacity,
                "free_flow_time": link.free_flow_time, "b": link.b, "power": link.power,
                "fixed_cost": header.toll_factor * link.toll + header.distance_factor * link.length,
            })
        };
        let matrix = |scenario: &Scenario| {
            Vec::from_iter((1..=header.zones).map(|zone| scenario.demand().row(zone)))
        };
        json!({
            "kind": "assignment",
            "nodes": header.nodes,
            "zones": header.zones,
            "first_thru_node": header.first_thru_node,
            "links": Vec::from_iter(self.network().links().iter().map(link)),
            "demand": self.scenario().map(matrix),
            "choice": match self.problem.scenario.choice() {
                RouteChoice::Shortest => Json::Null,
                RouteChoice::Logit(theta) => json!({"logit": theta}),
                RouteChoice::Probit(theta) => json!({"probit": theta}),
            },
            "iterations": budget.iterations,
            "sp_calls": budget.sp_calls,
            "seed": self.seed(),
            "options": self.entrant.factors,
        })
    }

    pub(super) fn answer(&mut self, request: &Json) -> Result<Option<Json>> {
        let numbers = |key: &str| -> Option<Vec<f64>> {
            let list = request.get(key)?.as_array().into_iter().flatten();
            Some(list.map(|value| value.as_f64().unwrap_or(f64::NAN)).collect())
        };
        Ok(if let Some(flows) = numbers("costs") {
            Some(json!({"costs": self.costs(&flows)?}))
        } else if let Some(costs) = numbers("load") {
            Some(self.load(&costs)?.map_or(json!({"stop": true}), |flows| json!({"flows": flows})))
        } else if let Some(flows) = numbers("report") {
            self.charge(request["sp_calls"].as_u64().unwrap_or(0));
            Some(json!({"stop": !self.report(&flows)?}))
        } else {
            None
        })
    }
}
