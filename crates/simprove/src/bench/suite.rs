//! A suite: which solvers meet on which problems, and under what budget.

mod problems;
mod solvers;

use std::path::Path;
use std::time::Duration;

use indexmap::IndexMap;
use serde_json::Value as Json;
use simprove_core::document::{Fields, Node};
use simprove_core::stats::Confidence;
use simprove_core::{Error, Result, text};
use simprove_profiles::{Measure, Options, Quantile, QuantileMethod};

use super::Entrant;
use super::assignment::TrafficProblem;
use super::simulation::SimulationProblem;
use crate::Study;

const KEYS: &[&str] = &[
    "problems",
    "solvers",
    "macroreps",
    "seed",
    "timeout",
    "alpha",
    "beta",
    "lasting",
    "confidence",
    "runs",
    "budget_factor",
    "checkpoints",
    "post_replications",
    "feasibility_replications",
    "batch",
    "iterations",
    "sp_calls",
    "wall_seconds",
    "target_gap",
    "r_cert",
];
/// The most runs of a solver on a problem that one suite may ask for.
const MAX_TRACES: u64 = 1_000_000;

/// Problems and solvers that were made in code. A suite refers to them by name.
#[derive(Clone, Default)]
pub struct Supplied {
    /// Studies, each with decisions and one objective.
    pub problems: IndexMap<String, Study>,
    /// Solvers.
    pub solvers: Vec<Entrant>,
}

/// A benchmark, checked as far as it can be without running it.
pub struct Suite {
    pub(super) problems: Vec<Problem>,
    pub(super) solvers: Vec<Entrant>,
    pub(super) seed: u64,
    macroreps: u64,
    pub(super) ranking: Options,
    pub(super) notes: Vec<String>,
}

/// What a suite will run.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Outline {
    /// Each problem with its budget in words.
    pub problems: Vec<(String, String)>,
    /// Each solver with its number of macroreplications.
    pub solvers: Vec<(String, u64)>,
    /// What was left out or assumed.
    pub notes: Vec<String>,
}

pub(super) struct Problem {
    pub name: String,
    /// Its keys in a manifest: all that decides a solver's rows, but for the seed.
    pub facts: Json,
    pub kind: Kind,
}

pub(super) enum Kind {
    Simulation(Box<SimulationProblem>),
    Traffic(Box<TrafficProblem>),
}

impl Suite {
    /// The suite in a file, or `None` if the file is something else.
    pub fn load(path: &Path) -> Result<Option<Self>> {
        let node = Node::load(path).ok().filter(|node| node.peek("problems").is_some());
        node.map(|node| Self::from_node(&node, &Supplied::default())).transpose()
    }

    /// How it was read.
    pub fn outline(&self) -> Outline {
        let budget = |problem: &Problem| {
            let limits = problem.facts["budget"].as_object().into_iter().flatten();
            let set = limits.filter(|limit| !limit.1.is_null());
            Vec::from_iter(set.map(|(axis, limit)| format!("{limit} {axis}"))).join(", ")
        };
        Outline {
            problems: self.problems.iter().map(|p| (p.name.clone(), budget(p))).collect(),
            solvers: self.solvers.iter().map(|s| (s.name.clone(), self.macroreps_of(s))).collect(),
            notes: self.notes.clone(),
        }
    }

    /// Reads the keys of a suite.
    pub fn from_node(node: &Node, supplied: &Supplied) -> Result<Self> {
        let fields = node.fields(KEYS)?;
        let seed = fields.read("seed", |node| node.whole(0, u64::MAX))?.unwrap_or(0);
        let timeout =
            fields.read("timeout", Node::positive)?.map(|s| Duration::from_secs_f64(s.min(1e9)));
        let mut notes = Vec::new();
        let mut problems = problems::read(&fields, supplied, seed, &mut notes)?;
        let solvers = solvers::read(&fields, &problems, supplied, timeout, &mut notes)?;
        for problem in &mut problems {
            refuse_trained(problem, &solvers)?;
            if let Kind::Traffic(traffic) = &mut problem.kind {
                traffic.certify.system_optimum =
                    solvers.iter().any(|entrant| entrant.paradigm == "static_so");
                problem.facts["certificate_system_optimum"] = traffic.certify.system_optimum.into();
            }
        }
        let macroreps = fields.read("macroreps", |node| node.whole(1, MAX_TRACES))?.unwrap_or(10);
        let ranking = ranking(&fields, &problems[0], seed)?;
        let suite = Self { problems, solvers, seed, macroreps, ranking, notes };
        if suite.traces() > MAX_TRACES {
            let limit = text::counted(MAX_TRACES as usize, "run");
            return Err(node
                .error(format!("the suite passes the limit of {limit} of a solver"))
                .fix("lower `macroreps`"));
        }
        Ok(suite)
    }

    /// How many times a solver will be run on a problem, in all.
    fn traces(&self) -> u64 {
        self.problems.len() as u64
            * self.solvers.iter().map(|entrant| self.macroreps_of(entrant)).sum::<u64>()
    }

    /// On a simulation every solver is random, because the model is.
    pub(super) fn macroreps_of(&self, entrant: &Entrant) -> u64 {
        if entrant.deterministic { 1 } else { self.macroreps }
    }
}

/// Ranks on the axis that has the budget.
fn ranking(fields: &Fields, first: &Problem, seed: u64) -> Result<Options> {
    let budget = &first.facts["budget"];
    let axis = (budget["sp_calls"].is_null() && !budget["iterations"].is_null())
        .then(|| "iterations".into());
    let beta =
        |node: &Node| Quantile::new(node.number()?, QuantileMethod::default()).and(node.number());
    Ok(Options {
        measure: Measure { axis, ..Measure::default() },
        alpha: fields.read("alpha", Node::finite)?,
        beta: fields.read("beta", beta)?,
        lasting: fields.read("lasting", Node::flag)?.unwrap_or(false),
        confidence: fields
            .read("confidence", |node| Confidence::try_from(node.number()?))?
            .unwrap_or_default(),
        seed,
        ..Options::default()
    })
}

fn refuse_trained(problem: &Problem, solvers: &[Entrant]) -> Result<()> {
    let fact = |key: &str| problem.facts[key].as_str().unwrap_or("");
    let is_this = |seen: &&String| {
        let is_hash = seen.len() >= 8 && fact("scenario_hash").starts_with(&seen.to_lowercase());
        is_hash
            || [fact("scenario"), fact("scenario_family")]
                .iter()
                .any(|name| name.eq_ignore_ascii_case(seen))
    };
    match solvers
        .iter()
        .find_map(|entrant| Some((&entrant.name, entrant.trained_on.iter().find(is_this)?)))
    {
        None => Ok(()),
        Some((solver, seen)) => {
            let cause = format!(
                "`{solver}` was trained on `{seen}`, so it cannot be scored on `{}`",
                problem.name
            );
            Err(Error::input(cause).fix("test it on problems that it has not seen"))
        }
    }
}
