//! Reading the `solvers` of a suite.

use std::time::Duration;

use serde_json::{Value as Json, json};
use simprove_core::document::{Content, Fields, Node};
use simprove_core::{Error, Result, names};
use simprove_search::{Method, Search, Settings};
use simprove_traffic::{Paradigm, RouteChoice, Solver};

use super::{Kind, Problem, Supplied};
use crate::MAX_RUNS;
use crate::bench::outside::{program_solver, python_solver};
use crate::bench::{Arena, Entrant};
use crate::outside::process::Program;

const KEYS: &[&str] = &[
    "solver",
    "method",
    "program",
    "name",
    "options",
    "deterministic",
    "trained_on",
    "paradigm",
    "own_paths",
];
const MAX_SOLVERS: usize = 200;

pub(super) fn read(
    suite: &Fields,
    problems: &[Problem],
    supplied: &Supplied,
    timeout: Option<Duration>,
    notes: &mut Vec<String>,
) -> Result<Vec<Entrant>> {
    let all = Node::from(json!("all"));
    let (listed, mut solvers) = (suite.get("solvers").unwrap_or(&all), Vec::<Entrant>::new());
    for node in listed.one_or_many() {
        if node
            .peek("solver")
            .unwrap_or(node)
            .as_text()
            .is_some_and(|name| name.eq_ignore_ascii_case("all"))
        {
            solvers.extend(every_builtin(problems, notes));
        } else {
            solvers.push(
                entrant(node, problems, supplied, timeout)
                    .map_err(|error| error.at(&node.place))?,
            );
        }
        let repeated = (1..solvers.len())
            .find(|&i| solvers[..i].iter().any(|other| other.name == solvers[i].name));
        if let Some(i) = repeated {
            let error = node.error(format!("two solvers are called `{}`", solvers[i].name));
            return Err(error.fix("give one of them a `name`"));
        } else if solvers.len() > MAX_SOLVERS {
            return Err(listed.expected(&format!("at most {MAX_SOLVERS} solvers")));
        }
    }
    let unmetered: Vec<&String> =
        solvers.iter().filter(|entrant| entrant.own_paths).map(|entrant| &entrant.name).collect();
    if !unmetered.is_empty() {
        notes.push(format!(
            "The `sp_calls` of {} are partly their own word, as they may find their own paths.",
            names::list(&unmetered)
        ));
    }
    if solvers.is_empty() { Err(listed.expected("at least one solver")) } else { Ok(solvers) }
}

/// The built-in solvers that are made for every one of the problems.
fn every_builtin(problems: &[Problem], notes: &mut Vec<String>) -> Vec<Entrant> {
    let none = Node::from(Json::Null);
    let Kind::Traffic(first) = &problems[0].kind else {
        let fitting = Method::ALL.iter().filter_map(|&(_, name, _)| {
            let left_out =
                |refusal: Error| notes.push(format!("`{name}` is left out: {}.", refusal.cause()));
            optimiser(name, &none, problems).map_err(left_out).ok()
        });
        return fitting.collect();
    };
    let aim = if first.scenario.choice() == RouteChoice::Shortest {
        Paradigm::StaticUe
    } else {
        Paradigm::Sue
    };
    let aiming = Solver::ALL.into_iter().filter(|solver| solver.paradigm() == aim);
    aiming.filter_map(|solver| assigner(solver.name(), &none, problems).ok()).collect()
}

fn entrant(
    node: &Node,
    problems: &[Problem],
    supplied: &Supplied,
    timeout: Option<Duration>,
) -> Result<Entrant> {
    let spelt_out;
    let node = match node.content {
        Content::Map(_) => node,
        _ => {
            let entry = simprove_core::document::Entry {
                key: "solver".into(),
                place: node.place.clone(),
                value: node.clone(),
            };
            spelt_out = Node { place: node.place.clone(), content: Content::Map(vec![entry]) };
            &spelt_out
        }
    };
    let (fields, none) = (node.fields(KEYS)?, Node::from(Json::Null));
    let options = fields.get("options").unwrap_or(&none);
    let is_traffic = matches!(problems[0].kind, Kind::Traffic(_));
    let mut entrant = match fields.one_of(&["solver", "method", "program"])? {
        ("program", words) => {
            program_solver(Program::new(crate::load::arguments(words)?, words.folder())?, timeout)?
        }
        (_, named) => {
            let name = named.text()?;
            let python =
                name.rsplit_once(':').filter(|(file, _)| file.to_lowercase().ends_with(".py"));
            match (supplied.solvers.iter().find(|entrant| entrant.name == name), python) {
                (Some(entrant), _) => entrant.clone(),
                (None, Some((file, function))) => {
                    python_solver(&named.folder().join(file), function.trim(), timeout)?
                }
                _ if name.to_lowercase().ends_with(".py") => {
                    return Err(Error::input(format!("`{name}` does not name a solver"))
                        .fix(format!("write {name}:FUNCTION")));
                }
                _ if is_traffic => assigner(&name, options, problems)?,
                _ => optimiser(&name, options, problems)?,
            }
        }
    };
    for option in options.entries()? {
        entrant.factors[&option.key] = option.value.to_json();
    }
    entrant.name = fields.read("name", Node::text)?.unwrap_or(entrant.name).trim().into();
    if entrant.name.is_empty() {
        return Err(node.expected("a `name` that is not empty"));
    }
    entrant.deterministic =
        is_traffic && fields.read("deterministic", Node::flag)?.unwrap_or(entrant.deterministic);
    entrant.own_paths |= fields.read("own_paths", Node::flag)?.unwrap_or(false);
    let paradigms =
        ["heuristic", "static_ue", "static_so", "sue", "learned"].map(|word| (word, word));
    entrant.paradigm = fields
        .read("paradigm", |node| node.keyword("paradigm", &paradigms))?
        .map_or(entrant.paradigm, Into::into);
    for seen in fields.get("trained_on").map_or(&[][..], Node::one_or_many) {
        entrant.trained_on.push(seen.text()?);
    }
    Ok(entrant)
}

fn optimiser(name: &str, options: &Node, problems: &[Problem]) -> Result<Entrant> {
    let known: Vec<&str> = Method::ALL.iter().map(|method| method.1).collect();
    let method = Method::ALL[names::find("optimiser", name, &known)?].0;
    let fields =
        options.fields(&["budget", "replications", "grid_levels", "n_initial", "batch"])?;
    let count =
        |key, least| fields.read(key, |node| Ok(node.whole(least, MAX_RUNS as u64)? as usize));
    let settings = Settings {
        budget: count("budget", 1)?,
        replications: count("replications", 1)?,
        grid_levels: count("grid_levels", 2)?,
        n_initial: count("n_initial", 1)?,
    };
    let batch = count("batch", 1)?;
    let start = move |problem: &simprove_search::Problem| {
        let problem =
            simprove_search::Problem { batch: batch.unwrap_or(problem.batch), ..problem.clone() };
        Search::new(problem, method, &settings)
    };
    for problem in problems {
        if let Kind::Simulation(simulation) = &problem.kind {
            start(&simulation.search)
                .map_err(|error| error.context(format!("`{name}` on `{}`", problem.name)))?;
        }
    }
    let solve = move |arena: Arena| {
        let arena = arena.optimization()?;
        arena.drive(start(arena.problem())?)
    };
    Ok(Entrant { paradigm: "simulation_optimization".into(), ..Entrant::new(method.name(), solve) })
}

fn assigner(name: &str, options: &Node, problems: &[Problem]) -> Result<Entrant> {
    let solver = Solver::named(name)?;
    let known: &[&str] = if solver.is_deterministic() { &[] } else { &["draws_per_iteration"] };
    let draws =
        options.fields(known)?.read("draws_per_iteration", |node| node.whole(1, 64))?.unwrap_or(1);
    for problem in problems {
        if let Kind::Traffic(traffic) = &problem.kind {
            solver.accepts(&traffic.scenario)?;
        }
    }
    let solve = move |arena: Arena| arena.assignment()?.drive(solver, draws as u32);
    Ok(Entrant {
        deterministic: solver.is_deterministic(),
        paradigm: json!(solver.paradigm()).as_str().unwrap_or_default().into(),
        ..Entrant::new(solver.name(), solve)
    })
}
