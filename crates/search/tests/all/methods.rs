//! What is particular to each of the classic methods.

use std::collections::HashSet;

use simprove_core::space::Decision;
use simprove_search::{Ask, Method, Search, Settings};
use simprove_surrogate::latin_hypercube;

use crate::harness::{bowl, finish, integers, problem, reals, start};

const ONCE: Settings =
    Settings { budget: None, replications: Some(1), grid_levels: None, n_initial: None };

#[test]
fn a_grid_has_every_integer_and_evenly_spaced_reals_that_keep_the_rules() {
    let decisions = vec![Decision::integer("n", 1, 3), Decision::real("x", 0.0, 1.0)];
    let settings = Settings { grid_levels: Some(3), budget: Some(7), ..ONCE };
    let problem = problem(decisions, &["n + x <= 3"], 100);
    let mut search = Search::new(problem, Method::Grid, &settings).unwrap();
    let trials = finish(&mut search, |_, _| Some(vec![0.0]));
    let mut designs: Vec<_> = trials.iter().map(|t| (t.design[0], t.design[1])).collect();
    designs.sort_by(|a, b| a.partial_cmp(b).unwrap());
    assert_eq!(
        designs,
        [(1.0, 0.0), (1.0, 0.5), (1.0, 1.0), (2.0, 0.0), (2.0, 0.5), (2.0, 1.0), (3.0, 0.0)]
    );
}

#[test]
fn a_grid_beyond_the_budget_is_refused() {
    let refusal = |decisions| {
        Search::new(problem(decisions, &[], 150), Method::Grid, &Settings::default()).err().unwrap()
    };
    let error = refusal(integers(2, 1, 6));
    assert_eq!(error.cause(), "the grid has 36 designs, but the budget allows 30 of 5 runs each");
    assert!(error.advice().unwrap().starts_with("set `budget: 36`"));
    assert!(refusal(integers(40, 0, 1_000_000)).cause().contains("beyond any budget"));
}

#[test]
fn a_latin_hypercube_gives_each_integer_its_share() {
    let decision = Decision::integer("n", 1, 4);
    let values: Vec<f64> =
        latin_hypercube(600, 1, 3).iter().map(|&u| decision.at_unit(u)).collect();
    let problem = problem(vec![decision, Decision::real("x", 0.0, 1.0)], &[], 600);
    let mut search = Search::new(problem, Method::Random, &ONCE).unwrap();
    let trials = finish(&mut search, |_, _| Some(vec![0.0]));
    for n in [1.0, 2.0, 3.0, 4.0] {
        assert_eq!(values.iter().filter(|&&value| value == n).count(), 150);
        assert_eq!(trials.iter().filter(|trial| trial.design[0] == n).count(), 150);
    }
    let strata: HashSet<_> = trials.iter().map(|trial| (trial.design[1] * 600.0) as u32).collect();
    assert_eq!(strata.len(), 600);
}

#[test]
fn bayes_starts_from_a_hypercube_of_the_given_size_and_finds_branins_minimum() {
    let branin = |x: &[f64]| {
        let (a, b) = (15.0 * x[0] - 5.0, 15.0 * x[1]);
        (b - 0.129_185 * a * a + 1.591_549 * a - 6.0).powi(2) + 9.602_113 * a.cos() + 10.0
    };
    let settings = Settings { budget: Some(45), n_initial: Some(8), ..Settings::default() };
    let mut search =
        Search::new(problem(reals(2, 0.0, 1.0), &[], 999), Method::Bayes, &settings).unwrap();
    let trials = finish(&mut search, |x, _| Some(vec![branin(x)]));
    assert_eq!(trials.len(), 225);
    let strata: HashSet<_> = trials[..40].iter().map(|t| (t.design[0] * 8.0) as u32).collect();
    assert_eq!(strata.len(), 8);
    assert!(branin(&search.recommend().unwrap()) < 0.397_887 + 0.1);
}

#[test]
fn bayes_always_has_a_full_batch_under_way() {
    let mut search = start(&problem(reals(2, 0.0, 1.0), &[], 150), Method::Bayes);
    let mut trials = Vec::new();
    for asked in 0..150_usize {
        let Ask::Run(trial) = search.ask() else { panic!("no run after {asked}") };
        trials.push(trial);
        if let Some(oldest) = asked.checked_sub(15).map(|index| &trials[index]) {
            search.tell(oldest, Some(&[bowl(&oldest.design, 0.3)]));
        }
    }
}

#[test]
fn the_local_methods_converge_on_a_bowl() {
    for (method, tolerance) in
        [(Method::Cem, 1e-2), (Method::NelderMead, 1e-8), (Method::Spsa, 1e-2)]
    {
        let mut search = Search::new(problem(reals(4, 0.0, 1.0), &[], 400), method, &ONCE).unwrap();
        finish(&mut search, |x, _| Some(vec![bowl(x, 0.3)]));
        let reached = bowl(&search.recommend().unwrap(), 0.3);
        assert!(reached < tolerance, "{method:?}: {reached}");
    }
}
