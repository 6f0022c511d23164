//! Reading the `problems` of a suite.

use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};
use simprove_core::document::{Content, Fields, Node};
use simprove_core::random::{Stream, StreamKey};
use simprove_core::space::{Design, Space};
use simprove_core::{Error, Result, names};
use simprove_profiles::run::BATCH_COLUMNS;
use simprove_testbed::{OBJECTIVE, PROBLEMS};
use simprove_traffic::{
    Budget, CertifyOptions, Factors, RouteChoice, Scenario, Workers, read_flows,
};

use super::{Kind, Problem, Supplied};
use crate::bench::assignment::TrafficProblem;
use crate::bench::simulation::SimulationProblem;
use crate::{MAX_RUNS, Study};

const KEYS: &[&str] = &[
    "problem",
    "study",
    "net",
    "name",
    "runs",
    "budget_factor",
    "checkpoints",
    "post_replications",
    "feasibility_replications",
    "batch",
    "best",
    "trips",
    "flows",
    "toll_factor",
    "distance_factor",
    "logit",
    "probit",
    "iterations",
    "sp_calls",
    "wall_seconds",
    "target_gap",
    "r_cert",
];
/// Where the keys of each kind of problem lie among those above.
const SIMULATION_KEYS: std::ops::Range<usize> = 4..11;
const TRAFFIC_KEYS: std::ops::Range<usize> = 11..KEYS.len();

/// A problem's own keys, with the suite's behind them.
struct Keys<'a> {
    own: Option<Fields<'a>>,
    suite: &'a Fields<'a>,
}

impl Keys<'_> {
    fn get(&self, key: &str) -> Option<&Node> {
        self.own.as_ref().and_then(|own| own.get(key)).or_else(|| self.suite.get(key))
    }

    fn read<T>(&self, key: &str, read: impl FnOnce(&Node) -> Result<T>) -> Result<Option<T>> {
        self.get(key)
            .map(|node| read(node).map_err(|error| error.context(format!("`{key}`"))))
            .transpose()
    }

    fn count(&self, key: &str, most: usize) -> Result<Option<usize>> {
        self.read(key, |node| Ok(node.whole(1, most as u64)? as usize))
    }

    /// A budget that would be ignored must not pass unnoticed.
    fn refuse(&self, foreign: std::ops::Range<usize>, what: &str, fix: &str) -> Result<()> {
        match KEYS[foreign].iter().find_map(|key| Some((key, self.get(key)?))) {
            Some((key, node)) => {
                Err(node.error(format!("`{key}` does not apply to {what}")).fix(fix))
            }
            None => Ok(()),
        }
    }
}

enum Found {
    Testbed(&'static simprove_testbed::Problem),
    Study(String, Box<Study>),
    Roads(Box<Scenario>),
}

pub(super) fn read(
    suite: &Fields,
    supplied: &Supplied,
    seed: u64,
    notes: &mut Vec<String>,
) -> Result<Vec<Problem>> {
    let (listed, mut problems) = (suite.require("problems")?, Vec::<Problem>::new());
    for node in listed.one_or_many() {
        let own = matches!(node.content, Content::Map(_)).then(|| node.fields(KEYS)).transpose()?;
        let keys = Keys { own, suite };
        for found in find(node, &keys, supplied).map_err(|error| error.at(&node.place))? {
            let problem = match found {
                Found::Testbed(known) => {
                    simulation(known.name, testbed_study(known)?, Some(known), &keys, seed)
                }
                Found::Study(name, study) => simulation(&name, *study, None, &keys, seed),
                Found::Roads(scenario) => {
                    notes.extend(scenario.notes.iter().cloned());
                    traffic(*scenario, &keys, seed)
                }
            };
            let problem = problem.map_err(|error| error.at(&node.place))?;
            refuse_clash(&problem, &problems).map_err(|error| error.at(&node.place))?;
            problems.push(problem);
        }
    }
    if problems.is_empty() {
        return Err(listed.expected("at least one problem"));
    }
    Ok(problems)
}

fn refuse_clash(problem: &Problem, earlier: &[Problem]) -> Result<()> {
    let (name, same) =
        (&problem.name, |other: &Problem, key: &str| other.facts[key] == problem.facts[key]);
    if earlier.iter().any(|other| same(other, "scenario") && same(other, "scenario_hash")) {
        return Err(
            Error::input(format!("the problem `{name}` is listed twice")).fix("keep one of them")
        );
    }
    match earlier.first().filter(|first| !same(first, "axis")) {
        Some(first) => Err(Error::input(format!(
            "no solver can take both `{}` and `{name}`: one is a simulation and one a road network",
            first.name
        ))
        .fix("make a suite of each kind")),
        None => Ok(()),
    }
}

fn find(node: &Node, keys: &Keys, supplied: &Supplied) -> Result<Vec<Found>> {
    let (key, node) = keys
        .own
        .as_ref()
        .map_or(Ok(("problem", node)), |own| own.one_of(&["problem", "study", "net"]))?;
    if key == "study" && node.scalar().is_none() {
        let study = Study::from_node(node)?;
        return Ok(vec![Found::Study(study.model.info().name.clone(), study.into())]);
    }
    let (typed, path) = (node.text()?, node.path()?);
    let name = typed.strip_prefix("builtin:").unwrap_or(&typed);
    let scenarios = Scenario::BUILTIN.map(|known| known.0);
    Ok(vec![if let Some(study) = supplied.problems.get(name) {
        Found::Study(name.into(), study.clone().into())
    } else if name.eq_ignore_ascii_case("testbed") {
        return Ok(PROBLEMS.iter().map(Found::Testbed).collect());
    } else if let Some(known) = simprove_testbed::problem(name) {
        Found::Testbed(known)
    } else if names::position(name, &scenarios).is_some() {
        Found::Roads(Scenario::builtin(name)?.into())
    } else if key == "net" || name.to_lowercase().ends_with(".tntp") {
        Found::Roads(network(&path, keys)?.into())
    } else if let Some(net) = only_file(&path, "net.tntp") {
        Found::Roads(network(&net, keys)?.into())
    } else if path.exists() || path.extension().is_some() {
        let file = if path.is_dir() { path.join("study.yaml") } else { path };
        let stem =
            file.file_stem().filter(|stem| *stem != "study").or_else(|| file.parent()?.file_name());
        Found::Study(
            stem.map_or("study".into(), |stem| stem.to_string_lossy().into()),
            Study::load(&file)?.into(),
        )
    } else {
        let known: Vec<&str> = ["testbed"]
            .into_iter()
            .chain(PROBLEMS.iter().map(|p| p.name))
            .chain(scenarios)
            .collect();
        let error = names::unknown("problem", name, &known);
        let files = "a study or a network is given by its path; see `simprove fetch`";
        let fix = format!("{} ({files})", error.advice().unwrap_or_default());
        return Err(error.fix(fix));
    }])
}

/// The one file in `folder` whose name ends so, in any letter case.
fn only_file(folder: &Path, ending: &str) -> Option<PathBuf> {
    let entries = Path::new(".")
        .join(folder)
        .read_dir()
        .ok()?
        .flatten()
        .map(|entry| folder.join(entry.file_name()));
    let mut found = entries.filter(|path| path.to_string_lossy().to_lowercase().ends_with(ending));
    found.next().filter(|_| found.next().is_none())
}

/// Unless they are named, trips and best known flows are looked for beside the net file.
fn network(net: &Path, keys: &Keys) -> Result<Scenario> {
    let file_name = net.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let beside = |kind: &str| {
        only_file(net.parent()?, &format!("{}{kind}.tntp", file_name.strip_suffix("net.tntp")?))
    };
    let trips = keys.read("trips", Node::path)?.or_else(|| beside("trips")).ok_or_else(|| {
        Error::input(format!("there is no trips file for `{}`", net.display()))
            .fix("check the path, or name both files in a suite: {net: …, trips: …}")
    })?;
    let factors = Factors {
        toll: keys.read("toll_factor", Node::finite)?,
        distance: keys.read("distance_factor", Node::finite)?,
    };
    let mut scenario = Scenario::read(net, &trips, factors, Workers::ONE)?;
    if let Some(flows) = keys.read("flows", Node::path)?.or_else(|| beside("flow")) {
        scenario.reference = Some(read_flows(&flows, &scenario)?);
    }
    Ok(scenario)
}

fn traffic(mut scenario: Scenario, keys: &Keys, seed: u64) -> Result<Problem> {
    keys.refuse(SIMULATION_KEYS, "a road network", "its budget is `sp_calls` or `iterations`")?;
    if let Some((key, node)) =
        keys.own.as_ref().map(|own| own.at_most_one(&["logit", "probit"])).transpose()?.flatten()
    {
        let choice = if key == "logit" { RouteChoice::Logit } else { RouteChoice::Probit };
        scenario = scenario.with_choice(choice(node.positive()?))?;
    }
    scenario.name = keys.read("name", Node::text)?.unwrap_or(scenario.name);
    let limit = |key| keys.read(key, |node| node.whole(1, 100_000_000));
    let (iterations, wall_seconds) =
        (limit("iterations")?, keys.read("wall_seconds", Node::positive)?);
    let budget = Budget {
        iterations,
        sp_calls: limit("sp_calls")?
            .or((iterations.is_none() && wall_seconds.is_none()).then_some(200)),
        wall_seconds,
        target_gap: keys.read("target_gap", Node::positive)?,
    };
    let r_cert = keys.read("r_cert", |node| node.whole(2, 1_000_000))?.unwrap_or(2000);
    let (theta, family) = match scenario.choice() {
        RouteChoice::Shortest => (None, "logit"),
        RouteChoice::Logit(theta) => (Some(theta), "logit"),
        RouteChoice::Probit(theta) => (Some(theta), "probit"),
    };
    let facts = json!({
        "scenario": scenario.name,
        "scenario_hash": scenario.hash(),
        "scenario_family": scenario.family,
        "scenario_sue_theta": theta,
        "scenario_sue_family": family,
        "certificate_r_cert": (family == "probit").then_some(r_cert),
        "budget": {
            "iterations": budget.iterations, "sp_calls": budget.sp_calls,
            "wall_seconds": budget.wall_seconds, "target_relative_gap": budget.target_gap,
        },
    });
    let name = scenario.name.clone();
    let certify = CertifyOptions { system_optimum: false, probit_samples: r_cert as u32, seed };
    Ok(Problem {
        name,
        facts,
        kind: Kind::Traffic(TrafficProblem { scenario, budget, certify }.into()),
    })
}

fn testbed_study(problem: &'static simprove_testbed::Problem) -> Result<Study> {
    let kind = if problem.integer { "int" } else { "float" };
    let ranges =
        problem.ranges.iter().map(|(low, high)| json!({"low": low, "high": high, "kind": kind}));
    let starts = problem.values(problem.start).into_iter().map(|value| json!(value));
    let keys = json!({
        "decisions": Json::from_iter(problem.decisions().into_iter().zip(ranges)),
        "start": Json::from_iter(problem.decisions().into_iter().zip(starts)),
        if problem.maximize { "maximize" } else { "minimize" }: OBJECTIVE,
        "constraints": Vec::from_iter(problem.constraint.map(|limit| limit.to_string())),
        "runs": problem.budget,
    });
    Study::with_model(problem.model(), &keys.into())
}

fn simulation(
    name: &str,
    mut study: Study,
    testbed: Option<&simprove_testbed::Problem>,
    keys: &Keys,
    seed: u64,
) -> Result<Problem> {
    keys.refuse(TRAFFIC_KEYS, "a simulation", "its budget is `runs`")?;
    let name = keys.read("name", Node::text)?.unwrap_or(name.into());
    let family = if testbed.is_some() { "testbed" } else { "study" };
    let planned = study.runs.or(study
        .settings
        .budget
        .map(|designs| designs * study.settings.replications.unwrap_or(5)));
    let runs = keys.count("runs", MAX_RUNS)?.or(planned).unwrap_or(1000) as f64;
    let runs = (runs * keys.read("budget_factor", Node::positive)?.unwrap_or(1.0))
        .round()
        .clamp(1.0, MAX_RUNS as f64) as usize;
    let post_replications = keys
        .count("post_replications", 1_000_000)?
        .unwrap_or(testbed.map_or(200, |known| known.post_replications))
        .next_multiple_of(BATCH_COLUMNS.len());
    // The testbed's runs take nanoseconds, so its limits can be checked closely.
    let usual = post_replications * if testbed.is_some() { 100 } else { 10 };
    let feasibility = keys
        .count("feasibility_replications", 100_000_000)?
        .unwrap_or(usual)
        .max(post_replications);
    let start = study.start.clone().map_or_else(|| central_design(study.require_space()?), Ok)?;
    study.start = Some(start.clone());
    study.batch = keys.count("batch", MAX_RUNS)?.unwrap_or(study.batch);
    // Up to three looks, each of which passes an infeasible design with a chance of 1%.
    study.confidence = 0.98.try_into()?;
    let identity = study.identity();
    let defining = ["model", "fixed", "decisions", "costs", "objective", "constraints", "start"]
        .map(|key| &identity[key]);
    let hash = blake3::hash(json!(defining).to_string().as_bytes()).to_hex().to_string();
    let problem = SimulationProblem {
        search: study.problem(runs, feasibility)?,
        start,
        maximize: !study.require_goal()?.minimize,
        known_best: keys.read("best", Node::finite)?.or(testbed.map(|known| known.best_value)),
        checkpoints: keys.count("checkpoints", 100_000)?.unwrap_or(50),
        post_replications,
        seeds: StreamKey::new(&name).nth(seed),
        study,
    };
    let facts = json!({
        "scenario": name,
        "scenario_hash": hash,
        "scenario_family": format!("{family}-{}", problem.study.model.info().name.to_lowercase()),
        "task": "simulation_optimization",
        "metric": "progress",
        "axis": "runs",
        "objective": problem.study.require_goal()?.name,
        "decisions": identity["decisions"],
        "constraints": identity["constraints"],
        "budget": {"runs": runs},
        "protocol": {
            "checkpoints": problem.checkpoints, "post_replications": post_replications,
            "feasibility_replications": feasibility, "batch": problem.search.batch,
            "known_best": problem.known_best,
        },
    });
    Ok(Problem { name, facts, kind: Kind::Simulation(problem.into()) })
}

/// The middle of the ranges or, if that breaks a rule, the first of a fixed series that keeps them.
fn central_design(space: &Space) -> Result<Design> {
    let (mut stream, size) = (Stream::new(0, "start"), space.decisions().len());
    let random = std::iter::repeat_with(|| (0..size).map(|_| stream.uniform()).collect());
    let mut designs =
        [vec![0.5; size]].into_iter().chain(random.take(10_000)).map(|unit| space.design_at(&unit));
    designs.find(|design| space.allows(design)).ok_or_else(|| {
        Error::input("no design was found that keeps the constraints on the decisions")
            .fix("give the study a `start`")
    })
}
