//! Scenarios on common random numbers.

use simprove::{Comparison, Study, Verdict, compare, json};

use crate::support::*;

fn run(study: &Study) -> Comparison {
    compare(study, &mut inline()).unwrap()
}

/// `a` has the mean x and `b` the mean −2x; most of their noise is shared.
fn scenarios(keys: serde_json::Value) -> Study {
    let model = |p: &_, seed| {
        let (x, shared) = (number(p, "x"), 10.0 * shared_noise(seed));
        metrics([
            ("a", x + shared + own_noise(x, seed)),
            ("b", -2.0 * x + shared + own_noise(x + 50.0, seed)),
        ])
    };
    study_of(model, keys)
}

#[test]
fn paired_intervals_hold_jointly_and_the_best_is_in_the_subset() {
    let study = scenarios(
        json!({"grid": {"x": [0.3, 0.2, 0.1, 0.0]}, "minimize": "a", "replications": 15}),
    );
    let (mut all_hold, mut best_kept) = (0, 0);
    for result in reseeded(&study, 1000).map(|study| run(&study)) {
        assert_eq!(result.differences.len(), 6);
        all_hold += usize::from(result.differences.iter().all(|difference| {
            let step = number(&result.scenarios[&difference.scenario].parameters, "x") - 0.3;
            let truth = if difference.metric == "a" { step } else { -2.0 * step };
            assert!(difference.estimate.margin() < 4.0, "the shared noise must cancel");
            difference.estimate.low <= truth && truth <= difference.estimate.high
        }));
        best_kept += usize::from(result.may_be_best.contains(&"x = 0.0".into()));
    }
    assert!(
        (935..=990).contains(&measured("sets of intervals hold", all_hold, 1000))
            && best_kept >= 950,
        "{all_hold} and {best_kept} of 1000"
    );
}

#[test]
fn a_scenario_that_breaks_a_limit_is_not_among_the_best() {
    let keys = json!({"grid": {"x": [0, 20, 40]}, "minimize": "a", "constraints": ["b <= -20"], "indifference": 1});
    let result = run(&scenarios(keys));
    assert_eq!(
        (result.scenarios[0].verdict, &result.may_be_best[..]),
        (Verdict::Infeasible, &["x = 20".to_owned()][..])
    );
    assert_eq!(result.selection.unwrap().best, "x = 20");
}

#[test]
fn replication_goes_on_until_the_precision_is_met() {
    let result =
        run(&scenarios(json!({"grid": {"x": [0, 1]}, "metrics": ["a"], "precision": 1.0})));
    // 1.96 × 10 / √n falls to 1 at n = 384.
    assert!((300..700).contains(&result.replications), "{}", result.replications);
    assert!(result.scenarios.values().all(|scenario| scenario.metrics["a"].margin() <= 1.0));
}

#[test]
fn a_relative_precision_for_a_mean_of_zero_ends_at_the_cap_or_the_absolute_tolerance() {
    let keys = json!({"grid": {"x": [0]}, "metrics": "a", "relative_precision": 0.01, "max_replications": 2000});
    let mut study = scenarios(keys);
    let capped = run(&study);
    assert!(capped.replications == 2000 && has_note(&capped.notes, "precision was not reached"));
    study.precision = Some(2.0);
    assert!(run(&study).replications < 300);
}

#[test]
fn cost_and_profit_come_with_their_distribution() {
    let costs = json!([{"revenue": "sales", "metric": "a", "rate": 1}, {"variable": "staff", "metric": "x", "rate": 0.5}]);
    let result = run(&scenarios(
        json!({"scenarios": {"only": {"x": 20}}, "costs": costs, "replications": 4000}),
    ));
    // Profit is normal with mean 10 and deviation √101.
    let (profit, std) = (result.scenarios["only"].spread["cost.profit"], 101_f64.sqrt());
    assert!(
        (profit.p95.0 - (10.0 + 1.645 * std)).abs() < 1.0
            && (profit.share_below_zero - 0.16).abs() < 0.02
    );
    assert_eq!((result.metric.as_deref(), result.minimize), (Some("cost.profit"), Some(false)));
}

#[test]
fn a_scenario_whose_runs_missed_a_penalty_is_not_taken_for_certain() {
    // The penalty is due in the share 2^−x of the runs, so 6 costs 21.6 and 9 costs 11.
    let model = |p: &_, seed| {
        let due = own_stream(0.0, seed).uniform() < 0.5_f64.powf(number(p, "x"));
        metrics([("y", number(p, "x") + 1000.0 * f64::from(due)), ("late", f64::from(due))])
    };
    let keys = json!({
        "scenarios": {"six": {"x": 6}, "nine": {"x": 9}, "two": {"x": 2}}, "minimize": "y",
        "constraints": ["late <= 0.01"],
    });
    let is_right = |study: &Study| {
        let found = run(study);
        let (six, nine) = (&found.scenarios["six"], &found.differences[0].estimate);
        six.metrics["y"].high > 21.6
            && six.verdict != Verdict::Feasible
            && nine.low < -10.6
            && found.may_be_best.contains(&"nine".into())
    };
    let right = reseeded(&study_of(model, keys), 200).filter(is_right).count();
    assert!(measured("comparisons are right", right, 200) >= 190);
}
