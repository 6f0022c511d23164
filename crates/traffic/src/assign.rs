//! One assignment from start to certificate.

use std::path::Path;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use simprove_core::text::{counted, readable};
use simprove_core::{Error, Result};

use crate::cost::{Curves, Goal};
use crate::loading::Loader;
use crate::solve::{Meter, swap};
use crate::sum::compensated;
use crate::{
    Budget, Certificate, Certifier, CertifyOptions, Checkpoint, Observer, Paradigm, PathFlow,
    RouteChoice, RunOptions, Scenario, Solver, Workers, files,
};

/// How many links a summary lists.
const BUSIEST: usize = 20;
/// How often the default solver is sent back to work by the certifier.
const RETRIES: usize = 3;

/// What to solve for, and how closely.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct AssignOptions {
    /// By default, the fastest for the scenario's route choice.
    pub solver: Option<Solver>,
    /// Whether to minimise the total cost instead of each driver's own.
    pub system_optimum: bool,
    /// The gap or residual to reach: by default 1e-10 for `swap` and `algb`, and otherwise 1e-4.
    pub gap: Option<f64>,
    /// The most iterations: by default 10,000, and 1,000 with stochastic route choice.
    pub iterations: Option<u64>,
    /// The most seconds of solving.
    pub time_limit: Option<f64>,
    /// The seed of probit sampling.
    pub seed: u64,
}

impl AssignOptions {
    fn solver(&self, scenario: &Scenario) -> Result<Solver> {
        let solver = self.solver.unwrap_or(match scenario.choice() {
            RouteChoice::Shortest => Solver::Swap,
            RouteChoice::Logit(_) => Solver::LogitAverages,
            RouteChoice::Probit(_) => Solver::ProbitAverages,
        });
        match solver {
            _ if !self.system_optimum || solver.goal() == Goal::System => Ok(solver),
            Solver::Swap => Ok(Solver::SystemSwap),
            Solver::Biconjugate => Ok(Solver::SystemBiconjugate),
            _ => Err(Error::input(format!("`{}` does not find the system optimum", solver.name()))
                .fix("use `so-swap` or `so-bfw`")),
        }
    }
}

/// The size of a scenario and the weights in its costs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Description {
    /// The scenario's name.
    pub name: String,
    /// The number of zones.
    pub zones: u32,
    /// The number of nodes.
    pub nodes: u32,
    /// The number of links.
    pub links: usize,
    /// The number of trips.
    pub trips: f64,
    /// The time that one unit of toll is worth.
    pub toll_factor: f64,
    /// The time that one unit of length is worth.
    pub distance_factor: f64,
}

impl From<&Scenario> for Description {
    fn from(scenario: &Scenario) -> Self {
        let header = scenario.network().header();
        Self {
            name: scenario.name.clone(),
            zones: header.zones,
            nodes: header.nodes,
            links: scenario.network().links().len(),
            trips: scenario.demand().total(),
            toll_factor: header.toll_factor,
            distance_factor: header.distance_factor,
        }
    }
}

/// One iteration, as the solver saw it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// Counted from 1.
    pub iteration: u64,
    /// Passes over all origins so far.
    pub sp_calls: u64,
    /// The solver's own gap or residual, if it has one.
    pub gap: Option<f64>,
}

/// A link and its load.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoadedLink {
    /// The node at which it starts.
    pub from: u32,
    /// The node at which it ends.
    pub to: u32,
    /// Its flow.
    pub flow: f64,
    /// Its capacity.
    pub capacity: f64,
    /// The time that it takes at this flow.
    pub time: f64,
    /// The time that it takes when empty.
    pub free_flow_time: f64,
}

/// What an assignment found, without the flows themselves.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AssignResult {
    /// The name and version of this format.
    pub format: String,
    /// What was solved.
    pub scenario: Description,
    /// The solver's name.
    pub solver: String,
    /// What it aims for.
    pub paradigm: Paradigm,
    /// The gap or residual that was asked for.
    pub target_gap: f64,
    /// Whether the certificate shows that it was reached.
    pub converged: bool,
    /// The certifier's score of the flows.
    #[serde(flatten)]
    pub certificate: Certificate,
    /// The time of all trips, without tolls and distance.
    pub total_travel_time: f64,
    /// Iterations made.
    pub iterations: u64,
    /// Passes over all origins.
    pub sp_calls: u64,
    /// The time taken to solve and certify.
    pub seconds: f64,
    /// Every iteration.
    pub history: Vec<Progress>,
    /// The links on which most time is lost to congestion, worst first.
    pub busiest_links: Vec<LoadedLink>,
    /// What a reader should know.
    pub notes: Vec<String>,
}

/// Somebody's flows, scored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CertifyResult {
    /// The name and version of this format.
    pub format: String,
    /// What the flows were scored against.
    pub scenario: Description,
    /// Their score.
    #[serde(flatten)]
    pub certificate: Certificate,
    /// What a reader should know.
    pub notes: Vec<String>,
}

impl CertifyResult {
    /// A certificate with what it is about.
    pub fn new(scenario: &Scenario, certificate: Certificate) -> Self {
        let (format, notes) = ("simprove-certify-v1".into(), scenario.notes.clone());
        Self { format, scenario: scenario.into(), certificate, notes }
    }
}

/// Certified flows.
pub struct Assignment {
    /// The summary.
    pub result: AssignResult,
    scenario: Scenario,
    /// Only the default solver keeps its routes.
    solution: swap::Solution,
}

/// Solves a scenario and certifies the flows. `start` is an earlier assignment by the default
/// solver on the same roads, whose costs and trips may differ.
pub fn assign(
    scenario: &Scenario,
    options: &AssignOptions,
    start: Option<&Assignment>,
    workers: &Workers,
    observer: Observer,
) -> Result<Assignment> {
    let (began, solver) = (Instant::now(), options.solver(scenario)?);
    let by_paths = matches!(solver, Solver::Swap | Solver::SystemSwap);
    let precise = by_paths || solver == Solver::AlgorithmB;
    let target = options.gap.unwrap_or(if precise { 1e-10 } else { 1e-4 });
    let stochastic = solver.paradigm() == Paradigm::Sue;
    crate::network::non_negative("the gap", target)?;
    let budget = Budget {
        iterations: Some(options.iterations.unwrap_or(if stochastic { 1000 } else { 10_000 })),
        sp_calls: None,
        wall_seconds: options.time_limit,
        // The certifier rounds differently, and has the last word.
        target_gap: Some((target - 2e-15).max(0.5 * target)),
    };
    let mut history = Vec::new();
    let observer = &mut |at: &Checkpoint| {
        history.push(Progress { iteration: at.iterations, sp_calls: at.sp_calls, gap: at.own_gap });
        observer(at)
    };
    let system_optimum = solver.goal() == Goal::System;
    let covered =
        CertifyOptions { system_optimum, seed: options.seed, ..CertifyOptions::default() };
    let certifier = Certifier::new(scenario, covered, workers);
    let earlier = start.map(|start| start.as_start(scenario, by_paths)).transpose()?;
    let (certificate, solution) = if by_paths {
        let (loader, curves) =
            (Loader { scenario, workers }, Curves::new(scenario.network(), solver.goal()));
        let mut meter = Meter::new(budget, observer)?;
        let mut solve = |start: Option<&swap::Solution>| -> Result<_> {
            let routes = swap::solve(loader, &curves, start, &mut meter)?.routes;
            let (certificate, flows) = certifier.certify_routes(&routes)?;
            let gap = certificate.so_relative_gap.unwrap_or(certificate.relative_gap);
            Ok((certificate, swap::Solution { routes, flows }, gap > target && !meter.is_spent()))
        };
        // The solver keeps its link flows up by differences. On a very steep link their rounding
        // can hide some of the gap, and it goes on from the certifier's flows.
        let mut found = solve(earlier)?;
        for _ in 0..RETRIES {
            if found.2 {
                found = solve(Some(&found.1))?;
            }
        }
        (found.0, found.1)
    } else {
        let run = RunOptions { seed: options.seed, ..budget.into() };
        let flows = solver.run(scenario, &run, workers, observer)?;
        (certifier.certify(&flows)?, swap::Solution { routes: Vec::new(), flows })
    };
    let (iterations, sp_calls) =
        history.last().map_or((0, 0), |last| (last.iteration, last.sp_calls));
    let shortfall = shortfall(solver, &certificate, target, iterations);
    let (total_travel_time, busiest_links) = loads(scenario, &solution.flows);
    let result = AssignResult {
        format: "simprove-assign-v1".into(),
        scenario: scenario.into(),
        solver: solver.name().into(),
        paradigm: solver.paradigm(),
        target_gap: target,
        converged: shortfall.is_none(),
        certificate,
        total_travel_time,
        iterations,
        sp_calls,
        seconds: began.elapsed().as_secs_f64(),
        history,
        busiest_links,
        notes: shortfall.into_iter().chain(scenario.notes.iter().cloned()).collect(),
    };
    Ok(Assignment { result, scenario: scenario.clone(), solution })
}

/// Why the certificate does not show the target, if it does not.
fn shortfall(
    solver: Solver,
    certificate: &Certificate,
    target: f64,
    iterations: u64,
) -> Option<String> {
    if let Some(reason) = &certificate.reason {
        return Some(format!("The flows were censored: {reason}."));
    }
    let (what, reached) = match solver.paradigm() {
        Paradigm::Heuristic | Paradigm::StaticUe => ("gap", certificate.relative_gap),
        Paradigm::StaticSo => ("gap", certificate.so_relative_gap?),
        Paradigm::Sue => ("residual", certificate.sue_fixed_point_residual?),
    };
    // A sampled residual cannot be told from 0 while it is within its floor and its error.
    let noise = certificate.sue_residual_floor.zip(certificate.sue_residual_se);
    let noise =
        noise.filter(|_| !solver.is_deterministic()).map_or(0.0, |(floor, se)| floor + 2.0 * se);
    (reached > target.max(noise)).then(|| {
        format!(
            "Not converged: after {} the {what} is {}, above the target of {}.",
            counted(iterations as usize, "iteration"),
            readable(reached, 3),
            readable(target, 3),
        )
    })
}

/// The total travel time, and the links that lose most of it.
fn loads(scenario: &Scenario, flows: &[f64]) -> (f64, Vec<LoadedLink>) {
    let curves = Curves::new(scenario.network(), Goal::User);
    let links = scenario.network().links().iter().zip(&curves.0).zip(flows);
    let mut links: Vec<LoadedLink> = links
        .map(|((link, curve), &flow)| LoadedLink {
            from: link.tail,
            to: link.head,
            flow,
            capacity: link.capacity,
            time: curve.time(flow),
            free_flow_time: link.free_flow_time,
        })
        .collect();
    let total = compensated(links.iter().map(|link| link.flow * link.time));
    let lost = |link: &LoadedLink| link.flow * (link.time - link.free_flow_time);
    let worst_first = |a: &LoadedLink, b: &LoadedLink| lost(b).total_cmp(&lost(a));
    links.retain(|link| lost(link) > 0.0);
    if links.len() > BUSIEST {
        links.select_nth_unstable_by(BUSIEST, worst_first);
        links = links[..BUSIEST].to_vec();
    }
    links.sort_by(worst_first);
    (total, links)
}

impl Assignment {
    /// What was solved.
    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    /// The flow on each link.
    pub fn flows(&self) -> &[f64] {
        &self.solution.flows
    }

    /// The generalised cost of each link.
    pub fn link_costs(&self) -> Vec<f64> {
        self.scenario.link_costs(self.flows())
    }

    /// The cost of the cheapest path from each zone to each zone, row by row: 0 within a zone, and
    /// infinite where there is no path.
    pub fn zone_costs(&self) -> Vec<f64> {
        self.scenario.zone_cost_rows(&self.link_costs()).flatten().collect()
    }

    /// The paths in use. Link flows at equilibrium can be made of paths in many ways; this is one.
    pub fn paths(&self) -> Result<impl Iterator<Item = PathFlow>> {
        Ok(self.routes()?.iter().flat_map(|routes| routes.used_paths()).map(|(_, path)| path))
    }

    /// Writes the flows in the network's order, as CSV or TNTP by the file's extension.
    pub fn write_flows(&self, path: &Path) -> Result<()> {
        files::write_flows(path, &self.scenario, self.flows())
    }

    /// Writes [`Assignment::zone_costs`] as CSV.
    pub fn write_zone_costs(&self, path: &Path) -> Result<()> {
        files::write_zone_costs(path, &self.scenario, &self.link_costs())
    }

    /// Writes [`Assignment::paths`] as CSV.
    pub fn write_paths(&self, path: &Path) -> Result<()> {
        files::write_paths(path, self.routes()?)
    }

    fn routes(&self) -> Result<&[crate::routes::Routes]> {
        if self.solution.routes.len() == self.scenario.demand().origins.len() {
            return Ok(&self.solution.routes);
        }
        Err(Error::input(format!("`{}` keeps no paths", self.result.solver))
            .fix("use the default solver"))
    }

    fn as_start(&self, scenario: &Scenario, by_paths: bool) -> Result<&swap::Solution> {
        self.routes()?;
        let network = scenario.network();
        if !by_paths {
            Err(Error::input("only the default solver starts from an earlier assignment"))
        } else if self.scenario.network().has_layout(network.header(), network.links()) {
            Ok(&self.solution)
        } else {
            Err(Error::input("the earlier assignment is of other roads")
                .fix("a warm start needs the same zones, and the same links in the same order"))
        }
    }
}
