//! What every method must do.

use std::collections::HashSet;

use proptest::prelude::*;
use simprove_core::Value;
use simprove_core::space::{Decision, Design, Domain, Range};
use simprove_search::{Ask, Limit, Method, Search, Settings, Trial};

use crate::harness::{bowl, finish, integers, methods, problem, reals, start};

fn distinct(trials: &[Trial]) -> usize {
    trials.iter().map(|trial| &trial.design).collect::<HashSet<_>>().len()
}

fn words(name: &str, count: usize) -> Decision {
    Decision::choice(name, (0..count).map(|i| Value::from(format!("w{i}").as_str())).collect())
}

fn range(name: &str, range: Range) -> Decision {
    Decision { name: name.into(), domain: Domain::Range(range), unit: None }
}

fn mixed() -> Vec<Decision> {
    vec![
        Decision::integer("count", 1, 4),
        range(
            "stepped",
            Range { low: 0.1, high: 0.7, step: Some(0.3), integer: false, log: false },
        ),
        range("rate", Range { low: 0.01, high: 100.0, step: None, integer: false, log: true }),
        words("policy", 3),
        Decision::real("fixed", 2.5, 2.5),
    ]
}

#[test]
fn a_noisy_bowl_of_every_kind_of_decision_is_descended_within_the_budget() {
    let value = |x: &[f64]| {
        (x[0] - 3.0).powi(2) + (x[1] - 0.4).abs() + x[2].log10().powi(2) + f64::from(x[3] != 1.0)
    };
    let mut problem = problem(mixed(), &[], 910);
    problem.start = Some([1.0, 0.1, 50.0, 0.0, 2.5].into_iter().collect());
    for method in methods() {
        let mut search = start(&problem, method);
        let trials =
            finish(&mut search, |x, stream| Some(vec![value(x) + x[0] * 0.1 * stream.normal()]));
        assert!(trials.len() <= 910 && search.ask() == Ask::Done, "{method:?}");
        assert_eq!(Some(&trials[0].design), problem.start.as_ref(), "{method:?}");
        for trial in &trials {
            let values = problem.space.parameters(&trial.design);
            assert_eq!(problem.space.design_of(&values).as_ref(), Ok(&trial.design), "{method:?}");
        }
        let pairs: HashSet<_> = trials.iter().map(|t| (&t.design, t.replication)).collect();
        assert_eq!(pairs.len(), trials.len(), "{method:?} paid for a run twice");
        let best = search.recommend().unwrap();
        assert!(value(&best) < 0.5, "{method:?}: {best:?}");
        let shortlist = search.shortlist(5);
        assert_eq!((&shortlist[0], shortlist.iter().collect::<HashSet<_>>().len()), (&best, 5));
    }
}

#[test]
fn a_tiny_space_is_tried_in_full_and_the_search_ends() {
    let spaces = [
        (vec![words("a", 2), words("b", 2)], 4),
        (integers(1, 0, 1), 2),
        (integers(1, 2, 4), 3),
        (reals(2, 1.0, 1.0), 1),
    ];
    for (decisions, size) in spaces {
        for method in methods() {
            let mut search = start(&problem(decisions.clone(), &[], 100), method);
            let trials = finish(&mut search, |x, _| Some(vec![bowl(x, 1.0)]));
            assert_eq!(distinct(&trials), size, "{method:?}");
            assert!(trials.len() <= 5 * size, "{method:?} took {} runs", trials.len());
            assert!(bowl(&search.recommend().unwrap(), 1.0) <= f64::from(size == 3), "{method:?}");
        }
    }
}

#[test]
fn no_run_breaks_a_rule_however_few_designs_keep_it() {
    let sum = |count: usize| (0..count).map(|j| format!("x{j}")).collect::<Vec<_>>().join(" + ");
    let mixed = [integers(2, 0, 9), vec![Decision::real("share", 0.0, 1.0)]].concat();
    let cases = [
        (integers(3, 1, 10), vec![format!("{} <= 10", sum(3))], 10),
        (reals(4, 0.0, 1.0), vec![format!("{} <= 1", sum(4))], 10),
        (reals(12, 0.0, 1.0), vec![format!("{} < 0.5", sum(12))], 10),
        (reals(3, 0.0, 1.0), vec![format!("{} == 1", sum(3)), "x0 >= 2 * x1".into()], 10),
        (reals(2, -9.0, 9.0), vec!["x0^2 + x1^2 == 4".into()], 10),
        (integers(8, 0, 50), vec![format!("{} == 37", sum(8))], 10),
        (integers(2, 0, 999), vec!["17 * x0 + 23 * x1 == 1000".into()], 2),
        (integers(6, 0, 99), vec![format!("{} <= 1", sum(6))], 7),
        (mixed, vec!["x0 + x1 + share == 3.25".into(), "x0 != x1".into()], 4),
    ];
    for (decisions, rules, least) in cases {
        let rules: Vec<&str> = rules.iter().map(String::as_str).collect();
        let problem = problem(decisions, &rules, 100);
        for method in methods().filter(|&method| method != Method::Grid) {
            let mut search = start(&problem, method);
            let trials =
                finish(&mut search, |x, stream| Some(vec![bowl(x, 5.0) + stream.normal()]));
            assert!(trials.iter().all(|t| problem.space.allows(&t.design)), "{method:?} {rules:?}");
            assert!(distinct(&trials) >= least, "{method:?} {rules:?}: {}", distinct(&trials));
        }
    }
}

#[test]
fn rules_that_no_design_keeps_are_an_error() {
    for decisions in [integers(2, 1, 9), reals(2, 1.0, 9.0)] {
        for method in methods() {
            let problem = problem(decisions.clone(), &["x0 + x1 <= 1"], 1000);
            let error = Search::new(problem, method, &Settings::default()).err().unwrap();
            assert!(error.cause().contains("keeps the constraints `x0 + x1 <= 1`"), "{error}");
        }
    }
}

#[test]
fn a_search_ends_at_the_edge_of_a_failing_region_and_keeps_out_of_it() {
    for method in methods() {
        let settings = Settings { grid_levels: Some(30), ..Settings::default() };
        let mut search =
            Search::new(problem(reals(1, 0.0, 1.0), &[], 200), method, &settings).unwrap();
        let trials = finish(&mut search, |x, _| (x[0] >= 0.3).then(|| vec![x[0]]));
        let best = search.recommend().unwrap()[0];
        assert!((0.3..0.35).contains(&best), "{method:?}: {best}");
        let deep = trials[trials.len() / 2..].iter().filter(|t| t.design[0] < 0.2).count();
        assert!(!search.adapts() || deep <= 10, "{method:?} ran {deep} late runs where all fail");
    }
}

#[test]
fn a_design_that_mostly_fails_never_wins_by_its_other_runs() {
    for method in methods() {
        let settings = Settings { replications: Some(10), ..Settings::default() };
        let mut search =
            Search::new(problem(integers(1, 1, 6), &[], 120), method, &settings).unwrap();
        finish(&mut search, |x, stream| {
            (x[0] > 1.0 || stream.uniform() > 0.8).then(|| vec![x[0] + 0.1 * stream.normal()])
        });
        assert_eq!(search.recommend().unwrap()[0], 2.0, "{method:?}");
    }
}

#[test]
fn nothing_is_recommended_if_every_run_fails() {
    for method in methods() {
        let mut search = start(&problem(reals(2, 0.0, 1.0), &[], 150), method);
        assert!(distinct(&finish(&mut search, |_, _| None)) >= 20, "{method:?}");
        assert_eq!(search.recommend(), None, "{method:?}");
    }
}

#[test]
fn constant_huge_and_tiny_values_do_no_harm() {
    for scale in [0.0, 1e300, 1e-300] {
        for method in methods() {
            let mut search = start(&problem(reals(2, 0.0, 1.0), &[], 150), method);
            finish(&mut search, |x, _| Some(vec![scale * bowl(x, 0.5)]));
            let best = search.recommend().unwrap();
            assert!(scale == 0.0 || bowl(&best, 0.5) < 0.05, "{method:?} at {scale}: {best:?}");
        }
    }
}

#[test]
fn wild_values_and_ranges_never_stop_a_search() {
    let wild = [f64::MAX, -f64::MAX, 1e200, -1e-200, 0.0, 1.0];
    let decisions = vec![Decision::integer("n", 0, 1 << 50), Decision::real("x", -1e300, 1e300)];
    let mut problem = problem(decisions, &[], 100);
    problem.limits = vec![Limit::Mean, Limit::Share { allowed: 0.0 }];
    for (method, first) in methods().flat_map(|method| (0..3).map(move |first| (method, first))) {
        let Ok(mut search) = Search::new(problem.clone(), method, &Settings::default()) else {
            assert_eq!(method, Method::Grid);
            continue;
        };
        let trials = finish(&mut search, |x, stream| {
            let mut pick = || wild[first + (stream.below(6) + x[0] as usize) % (6 - first)];
            Some(vec![pick(), pick(), f64::from(pick() > 0.0)])
        });
        assert!(trials.iter().all(|t| t.design.iter().all(|x| x.is_finite())), "{method:?}");
        assert_eq!((trials.len(), search.shortlist(3).len()), (100, 3), "{method:?}");
    }
}

#[test]
fn the_shortlist_aims_inside_a_limit_and_holds_a_safer_design() {
    let mut problem = problem(integers(1, 1, 30), &[], 300);
    (problem.limits, problem.validation.runs) = (vec![Limit::Mean], 30);
    for method in methods() {
        let mut search = start(&problem, method);
        finish(&mut search, |x, stream| Some(vec![x[0], 12.0 - x[0] + 2.0 * stream.normal()]));
        let shortlist = search.shortlist(3);
        assert!((13.0..=16.0).contains(&shortlist[0][0]), "{method:?}: {shortlist:?}");
        assert!(shortlist[1][0] > shortlist[0][0], "{method:?}: {shortlist:?}");
    }
}

#[test]
fn the_nearest_miss_is_recommended_if_no_design_meets_a_limit() {
    let mut problem = problem(integers(1, 1, 12), &[], 150);
    problem.limits = vec![Limit::Mean];
    for method in methods() {
        let mut search = start(&problem, method);
        finish(&mut search, |x, stream| {
            Some(vec![x[0], 50.0 + bowl(x, 9.0) + 0.1 * stream.normal()])
        });
        assert_eq!(search.recommend().unwrap()[0], 9.0, "{method:?}");
    }
}

#[test]
fn runs_that_were_never_proposed_are_used_and_not_repeated() {
    let model = |x: &[f64]| vec![bowl(x, 0.37)];
    let problem = problem(reals(2, 0.0, 1.0), &[], 200);
    for method in methods() {
        let mut search = start(&problem, method);
        let design: Design = [0.37, 0.37].into_iter().collect();
        for replication in (0..5).rev() {
            search.tell(&Trial { design: design.clone(), replication }, Some(&model(&design)));
        }
        let trials = finish(&mut search, |x, _| Some(model(x)));
        assert!(trials.len() <= 195, "{method:?}");
        assert!(trials.iter().all(|t| t.design != design || t.replication >= 5), "{method:?}");
        assert!(bowl(&search.recommend().unwrap(), 0.37) < 1e-6, "{method:?}");
    }
}

#[test]
fn the_seed_alone_decides_the_trials() {
    let mut problem = problem(reals(2, 0.0, 1.0), &[], 130);
    for method in methods() {
        let mut trials = |seed| {
            problem.seed = seed;
            finish(&mut start(&problem, method), |x, stream| Some(vec![bowl(x, stream.uniform())]))
        };
        assert_eq!(trials(1), trials(1), "{method:?}");
        assert_eq!(trials(1) == trials(2), method == Method::Grid, "{method:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn results_may_come_in_any_order_and_any_budget_is_kept(
        runs in 1..70_usize,
        order in prop::collection::vec(0..40_usize, 70),
    ) {
        for method in methods().filter(|&method| method != Method::Grid) {
            let mut search = start(&problem(mixed(), &["count + rate <= 9"], runs), method);
            let (mut under_way, mut told) = (Vec::new(), 0);
            loop {
                match search.ask() {
                    Ask::Run(trial) => under_way.push(trial),
                    Ask::Wait => prop_assert!(!under_way.is_empty()),
                    Ask::Done => break,
                }
                if under_way.len() > order[told] || search.ledger().pending() == under_way.len() {
                    let trial = under_way.remove(order[told] % under_way.len());
                    let scores = [bowl(&trial.design, 1.0) + order[told] as f64];
                    search.tell(&trial, (order[told] > 3).then_some(&scores));
                    told += 1;
                }
            }
            prop_assert!(told <= runs && told + 5 > runs, "{method:?} used {told}");
        }
    }
}
