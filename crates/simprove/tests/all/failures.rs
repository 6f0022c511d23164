//! Failure is data, and mistakes surface before the budget is spent.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use simprove::{ErrorKind, Failure, FailureKind, Method, Study, json, optimize};

use crate::support::*;

fn unit_range(more: serde_json::Value) -> serde_json::Value {
    let mut keys = json!({"decisions": {"x": {"low": 0.0, "high": 1.0}}, "minimize": "y"});
    keys.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    keys
}

#[test]
fn the_search_ends_at_the_edge_of_a_failing_region() {
    let model =
        |p: &_, _| metrics([("y", Some(number(p, "x")).filter(|&x| x >= 0.3).unwrap_or(f64::NAN))]);
    let result = solve(&study_of(model, unit_range(json!({"runs": 400}))));
    assert!(
        (0.3..0.34).contains(&number(&result.best_parameters, "x")),
        "{:?}",
        result.best_parameters
    );
    assert!(0 < result.tally.failures && result.tally.failures < 200);
    assert_eq!(result.tally.failed_runs[0].failure.kind, FailureKind::NotFinite);
}

#[test]
fn one_crash_one_panic_and_one_infinity_are_recorded_and_the_search_goes_on() {
    let calls = AtomicU64::new(0);
    let model = move |p: &_, seed| match calls.fetch_add(1, SeqCst) {
        40 => metrics([("y", f64::NEG_INFINITY)]),
        60 => panic!("out of nurses"),
        94 => Err(Failure::new(FailureKind::Crash, format!("{} {seed}", number(p, "x")))),
        _ => metrics([("y", number(p, "x"))]),
    };
    let result = solve(&study_of(model, unit_range(json!({"method": "random", "budget": 20}))));
    let failed = &result.tally.failed_runs;
    assert_eq!((result.tally.failures, result.history.len()), (3, 20));
    assert!(failed[1].failure.message.contains("out of nurses"));
    assert_eq!(
        failed[2].failure.message,
        format!("{} {}", failed[2].parameters.values[0], failed[2].seed)
    );
    assert!((0.0..0.06).contains(&result.assessment.best_value));
}

#[test]
fn a_design_that_mostly_fails_does_not_win_by_its_other_runs() {
    let model = |p: &_, seed| match number(p, "n") {
        0.0 if own_stream(0.0, seed).uniform() < 0.8 => metrics([("y", f64::NAN)]),
        n => metrics([("y", n + 0.1 * shared_noise(seed))]),
    };
    let keys =
        json!({"decisions": {"n": {"low": 0, "high": 4}}, "minimize": "y", "replications": 10});
    let mut study = study_of(model, keys);
    for method in [Method::Grid, Method::default()] {
        study.method = method;
        assert!(
            reseeded(&study, 30).all(|study| solve(&study).best_parameters["n"] == 1.into()),
            "{method:?}"
        );
    }
}

#[test]
fn a_model_that_fails_now_and_then_everywhere_still_gets_its_best_design() {
    let model = |p: &_, seed| match own_stream(number(p, "n"), seed).uniform() < 0.05 {
        true => Err(Failure::new(FailureKind::Crash, "licence server")),
        false => metrics([("y", number(p, "n") + shared_noise(seed))]),
    };
    let study = study_of(
        model,
        json!({"decisions": {"n": {"low": 0, "high": 4}}, "minimize": "y", "method": "grid"}),
    );
    let right = reseeded(&study, 100).filter(|study| solve(study).best_parameters["n"] == 0.into());
    assert!(right.count() >= 80);
}

#[test]
fn a_model_that_always_fails_stops_the_study_with_its_own_error() {
    let calls = Arc::new(AtomicU64::new(0));
    let counter = calls.clone();
    let model = move |_: &_, _| {
        counter.fetch_add(1, SeqCst);
        Err(Failure::new(FailureKind::Crash, "no such table"))
    };
    let error =
        optimize(&study_of(model, unit_range(json!({"runs": 5000}))), &mut inline()).unwrap_err();
    assert!(error.kind() == ErrorKind::Model && error.cause().contains("no such table"));
    assert!(calls.load(SeqCst) <= 25);
}

#[test]
fn a_misspelt_metric_of_a_plain_function_costs_one_run() {
    for mistake in [json!({"minimize": "wiat"}), json!({"constraints": ["wiat <= 1"]})] {
        let calls = Arc::new(AtomicU64::new(0));
        let counter = calls.clone();
        let model =
            move |_: &_, _| metrics([("y", 0.0), ("wait", counter.fetch_add(1, SeqCst) as f64)]);
        let error = optimize(&study_of(model, unit_range(mistake)), &mut inline()).unwrap_err();
        assert_eq!(
            (error.kind(), error.advice()),
            (ErrorKind::BadInput, Some("did you mean `wait`?"))
        );
        assert_eq!(calls.load(SeqCst), 1);
    }
}

#[test]
fn a_model_that_ignores_its_seed_is_noticed() {
    let notes = |study: Study| solve(&study).notes;
    let keys = || unit_range(json!({"runs": 100}));
    assert!(has_note(
        &notes(study_of(|p, _| metrics([("y", number(p, "x"))]), keys())),
        "ignores its seed"
    ));

    let calls = AtomicU64::new(0);
    let wayward =
        study_of(move |_, _| metrics([("y", shared_noise(calls.fetch_add(1, SeqCst)))]), keys());
    let result = solve(&wayward);
    assert!(has_note(&result.notes, "not repeatable") && result.assessment.value().margin() > 0.1);

    let sound = study_of(|p, seed| metrics([("y", number(p, "x") + shared_noise(seed))]), keys());
    assert!(!has_note(&notes(sound), "seed"));
}

#[test]
fn a_time_limit_ends_with_a_result() {
    let model = |p: &_, seed| {
        std::thread::sleep(Duration::from_millis(2));
        metrics([("y", number(p, "x") + shared_noise(seed))])
    };
    let study =
        study_of(model, unit_range(json!({"runs": 1_000_000, "time_limit": 1, "method": "cem"})));
    let result = optimize(&study, &mut threads(2)).unwrap();
    assert!(has_note(&result.notes, "time_limit") && result.tally.runs < 2000);
}

#[test]
fn one_seed_that_fails_every_design_does_not_stop_the_study() {
    let model = |p: &_, seed| {
        metrics([("y", if shared_noise(seed) > 1.28 { f64::NAN } else { number(p, "x") })])
    };
    let study = study_of(model, unit_range(json!({"runs": 60})));
    assert!(reseeded(&study, 100).all(|study| optimize(&study, &mut inline()).is_ok()));
}

#[test]
fn a_neighbour_that_always_fails_gets_two_runs() {
    let model = |p: &_, seed| {
        let n = number(p, "n");
        metrics([("y", if n == 2.0 { f64::NAN } else { n + shared_noise(seed) })])
    };
    let keys = json!({"decisions": {"n": {"low": 1, "high": 3}}, "minimize": "y", "method": "grid", "runs": 300});
    assert_eq!(solve(&study_of(model, keys)).steps[0].failures, 2);
}
