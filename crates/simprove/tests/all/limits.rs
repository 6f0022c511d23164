//! A design that is called feasible is feasible.

use simprove::core::stats::normal_cdf;
use simprove::{Method, Parameters, Study, Verdict, json};

use crate::support::*;

/// The wait falls as 10 / (x + y) while the cost rises, so the best design sits on the limit.
fn clinic(constraint: &str, method: Method, runs: usize, shared: f64) -> Study {
    let model = move |p: &_, seed| {
        let (x, y) = (number(p, "x"), number(p, "y"));
        let noise = shared * shared_noise(seed)
            + (1.0 - shared * shared).sqrt() * own_noise(x + 100.0 * y, seed);
        metrics([("cost", x * x + y * y + noise), ("wait", mean_wait(p) + 0.5 * noise)])
    };
    let keys = json!({
        "decisions": {"x": {"low": 0.5, "high": 6.0}, "y": {"low": 0.5, "high": 6.0}},
        "minimize": "cost", "constraints": [constraint], "method": method.name(), "runs": runs,
    });
    study_of(model, keys)
}

fn mean_wait(parameters: &Parameters) -> f64 {
    10.0 / (number(parameters, "x") + number(parameters, "y"))
}

/// Of `count` seeded searches, how many end `feasible`, and how many of those wrongly.
fn verdicts(study: &Study, count: u64, holds: impl Fn(f64) -> bool) -> (u64, u64) {
    let (mut feasible, mut wrong) = (0, 0);
    for study in reseeded(study, count) {
        let result = solve(&study);
        assert!(result.tally.runs <= study.runs.unwrap());
        if result.assessment.verdict == Verdict::Feasible {
            feasible += 1;
            wrong += u64::from(!holds(mean_wait(&result.best_parameters)));
        }
    }
    println!(
        "{:?} with {:?} runs: {feasible} of {count} feasible, {wrong} wrongly",
        study.method, study.runs
    );
    (feasible, wrong)
}

#[test]
fn a_limit_on_a_mean_is_kept_at_its_rate() {
    for (method, runs, count) in [
        (Method::default(), 200, 200),
        (Method::Random, 600, 200),
        (Method::Cem, 600, 200),
        (Method::Bayes, 200, 40),
    ] {
        let (feasible, wrong) =
            verdicts(&clinic("wait <= 2", method, runs, 0.9), count, |wait| wait <= 2.0);
        assert!(10 * feasible >= 8 * count && 20 * wrong <= count);
    }
}

#[test]
fn a_limit_on_a_share_is_kept_at_its_rate() {
    let holds = |wait: f64| normal_cdf((wait - 2.5) / 0.5) <= 0.1;
    for (method, count) in [(Method::default(), 40), (Method::Random, 200), (Method::Cem, 200)] {
        let (feasible, wrong) =
            verdicts(&clinic("P(wait > 2.5) <= 0.1", method, 600, 0.7), count, holds);
        assert!(10 * feasible >= 8 * count && 20 * wrong <= count);
    }
}

#[test]
fn trying_several_finalists_that_all_just_miss_does_not_add_false_verdicts() {
    let model = |p: &_, seed| metrics([("wait", 1.001 + own_noise(number(p, "x"), seed))]);
    let keys = json!({
        "decisions": {"x": {"low": 0, "high": 29}}, "minimize": "x", "constraints": ["wait <= 1"],
        "method": "grid", "runs": 400, "start": {"x": 29},
    });
    let study = study_of(model, keys);
    let wrong =
        reseeded(&study, 4000).filter(|s| solve(s).assessment.verdict == Verdict::Feasible).count();
    assert!(measured("verdicts are wrong", wrong, 4000) <= 200);
}

#[test]
fn with_nothing_feasible_the_nearest_miss_is_given() {
    for &(method, ..) in
        Method::ALL.iter().filter(|m| ["auto", "grid", "random", "bayes", "cem"].contains(&m.1))
    {
        let keys = json!({
            "decisions": {"n": {"low": 1, "high": 6}}, "minimize": "n", "constraints": ["wait <= 1"],
            "method": method.name(), "runs": 300,
        });
        let model =
            |p: &_, seed| metrics([("wait", 12.0 / number(p, "n") + 0.1 * shared_noise(seed))]);
        let result = solve(&study_of(model, keys));
        assert_eq!(result.assessment.verdict, Verdict::Infeasible, "{method:?}");
        assert_eq!(result.best_parameters["n"], 6.into(), "{method:?}");
        assert!(has_note(&result.notes, "nearest miss"));
    }
}

#[test]
fn a_cheaper_design_that_breaks_a_limit_is_never_shown_as_best() {
    let keys = json!({"decisions": {"n": {"low": 1, "high": 6}}, "minimize": "n", "constraints": "3.5 >= wait"});
    let result = solve(&study_of(|p, _| metrics([("wait", 12.0 / number(p, "n"))]), keys));
    assert_eq!(
        (&result.best_parameters["n"], result.assessment.verdict),
        (&4.into(), Verdict::Feasible)
    );
    assert_eq!(result.top(1)[0].parameters.get("n"), Some(&4.into()));
    assert_eq!(result.assessment.constraints[0].estimate.mean, 3.0);
}

#[test]
fn a_strict_limit_is_not_met_by_equality() {
    let keys = json!({"decisions": {"n": {"low": 1, "high": 6}}, "minimize": "n", "constraints": "wait < 3", "method": "grid"});
    let result = solve(&study_of(|p, _| metrics([("wait", 12.0 / number(p, "n"))]), keys));
    assert_eq!(result.best_parameters["n"], 5.into());
}

#[test]
fn a_sweep_gives_the_best_design_under_each_bound() {
    let keys = json!({
        "decisions": {"n": {"low": 1, "high": 12}}, "minimize": "n", "constraints": ["wait <= 3.5"],
        "sweep": {"wait": [1.4, 2.2, 7]}, "runs": 1000,
    });
    let model =
        |p: &_, seed| metrics([("wait", 12.0 / number(p, "n") + 0.02 * shared_noise(seed))]);
    let result = solve(&study_of(model, keys));
    let found: Vec<_> = result
        .sweep
        .iter()
        .map(|p| (number(&p.best_parameters, "n"), p.assessment.verdict))
        .collect();
    assert_eq!(found, [9.0, 6.0, 2.0].map(|n| (n, Verdict::Feasible)));
    assert!(result.best_parameters["n"] == 4.into() && result.tally.runs <= 1000);
}

#[test]
fn a_loss_that_no_validation_run_saw_is_not_taken_for_none() {
    let model = |p: &_, seed| {
        let lost = own_stream(0.0, seed).uniform() < 0.12 / number(p, "n");
        metrics([("lost", 5.0 * f64::from(lost))])
    };
    let keys = json!({
        "decisions": {"n": {"low": 1, "high": 9}}, "minimize": "n", "constraints": ["lost <= 0.1"],
        "method": "grid", "runs": 200,
    });
    let is_wrong = |study: &Study| {
        let result = solve(study);
        result.assessment.verdict == Verdict::Feasible && number(&result.best_parameters, "n") < 6.0
    };
    let wrong = reseeded(&study_of(model, keys), 400).filter(is_wrong).count();
    assert!(measured("verdicts are wrong", wrong, 400) <= 20);
}

/// Of 200 searches for the least x, most end feasible, and few of those below the `least` that is.
fn assert_feasible_from(least: f64, study: &Study) {
    let results = reseeded(study, 200).map(|study| solve(&study));
    let feasible: Vec<_> = results.filter(|r| r.assessment.verdict == Verdict::Feasible).collect();
    let wrong = feasible.iter().filter(|r| number(&r.best_parameters, "x") < least).count();
    assert!(measured("searches end feasible", feasible.len(), 200) >= 165);
    assert!(measured("verdicts are wrong", wrong, 200) <= 10);
}

#[test]
fn a_limit_on_a_skewed_output_still_ends_feasible() {
    let model = |p: &_, seed| {
        let x = number(p, "x");
        metrics([("wait", 10.0 / x * (own_noise(x, seed) - 0.5).exp())])
    };
    let keys = json!({
        "decisions": {"x": {"low": 1.0, "high": 30.0}}, "minimize": "x", "constraints": ["wait <= 2"],
        "method": "random", "runs": 1000,
    });
    assert_feasible_from(5.0, &study_of(model, keys));
}

#[test]
fn a_limit_on_the_share_of_a_flag_still_ends_feasible() {
    let model = |p: &_, seed| {
        let x = number(p, "x");
        metrics([("late", f64::from(own_noise(x, seed) > x))])
    };
    for (method, runs) in [("auto", 150), ("random", 500)] {
        let keys = json!({
            "decisions": {"x": {"low": -2.0, "high": 7.0}}, "minimize": "x",
            "constraints": ["P(late > 0) <= 0.05"], "method": method, "runs": runs,
        });
        assert_feasible_from(1.645, &study_of(model, keys));
    }
}

#[test]
fn a_constraint_on_a_name_with_two_meanings_is_refused() {
    let keys = json!({"decisions": {"x": {"low": 1, "high": 4}}, "minimize": "x", "constraints": ["x <= 4"]});
    let echo = study_of(|p, _| metrics([("x", number(p, "x"))]), keys.clone());
    assert_eq!(solve(&echo).best_parameters["x"], 1.into());
    let other = study_of(|p, _| metrics([("x", 10.0 - number(p, "x"))]), keys);
    assert!(
        simprove::optimize(&other, &mut inline())
            .unwrap_err()
            .cause()
            .contains("both a parameter and a metric")
    );
}

#[test]
fn a_loss_that_a_front_design_never_saw_is_not_taken_for_none() {
    let model = |p: &_, seed| {
        let n = number(p, "n");
        let lost = 5.0 * f64::from(own_stream(0.0, seed).uniform() < 0.12 / n);
        metrics([("cost", n), ("wait", 1.0 / n), ("lost", lost)])
    };
    let keys = json!({
        "grid": {"n": [0.25, 4, 5]}, "objectives": {"cost": "min", "wait": "min"},
        "constraints": ["lost <= 0.1"], "replications": 10,
    });
    // Each design's mean loss is above the limit.
    let is_wrong = |study: &Study| {
        simprove::pareto(study, &mut inline()).unwrap().verdict == Verdict::Feasible
    };
    let wrong = reseeded(&study_of(model, keys), 200).filter(is_wrong).count();
    assert!(measured("verdicts are wrong", wrong, 200) <= 10);
}
