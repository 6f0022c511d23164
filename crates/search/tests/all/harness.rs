//! Drives a search as a study does, on a model given as a function.

use std::collections::VecDeque;

use simprove_core::expression::Constraint;
use simprove_core::random::Stream;
use simprove_core::space::{Decision, Design, Space};
use simprove_search::{Ask, Method, Problem, Search, Settings, Trial, Validation};

pub fn methods() -> impl Iterator<Item = Method> {
    Method::ALL.iter().map(|method| method.0)
}

pub fn problem(decisions: Vec<Decision>, rules: &[&str], runs: usize) -> Problem {
    let mut space = Space::new(decisions);
    for rule in rules {
        let Ok(Constraint::Plain(comparison)) = Constraint::parse(rule) else { panic!("{rule}") };
        space.add_rule(rule, &comparison, |name| panic!("{name}")).unwrap();
    }
    let validation = Validation::default();
    Problem { space, limits: vec![], start: None, runs, batch: 16, validation, seed: 1 }
}

pub fn reals(count: usize, low: f64, high: f64) -> Vec<Decision> {
    (0..count).map(|j| Decision::real(&format!("x{j}"), low, high)).collect()
}

pub fn integers(count: usize, low: i64, high: i64) -> Vec<Decision> {
    (0..count).map(|j| Decision::integer(&format!("x{j}"), low, high)).collect()
}

pub fn start(problem: &Problem, method: Method) -> Search {
    Search::new(problem.clone(), method, &Settings::default()).unwrap()
}

/// Runs a search to its end with a full batch under way, and returns its trials in order.
pub fn finish(
    search: &mut Search,
    model: impl Fn(&Design, &mut Stream) -> Option<Vec<f64>>,
) -> Vec<Trial> {
    let (mut trials, mut under_way) = (Vec::new(), VecDeque::new());
    loop {
        while under_way.len() < search.problem().batch {
            let Ask::Run(trial) = search.ask() else { break };
            under_way.push_back(trial);
        }
        let Some(trial) = under_way.pop_front() else { return trials };
        let seed = search.problem().seed << 32 | u64::from(trial.replication);
        search.tell(&trial, model(&trial.design, &mut Stream::new(seed, "model")).as_deref());
        trials.push(trial);
    }
}

/// The squared distance from the point whose coordinates all equal `centre`.
pub fn bowl(x: &[f64], centre: f64) -> f64 {
    x.iter().map(|x| (x - centre).powi(2)).sum()
}
