//! The reported winner is honest.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use simprove::{Fate, Goal, Method, Phase, Study, json, optimize, select_best};

use crate::support::*;

fn twenty_designs(noise: fn(f64, u64) -> f64) -> Study {
    let keys = json!({
        "decisions": {"x": {"low": 0, "high": 19}}, "minimize": "y", "method": "grid", "budget": 20,
    });
    study_of(
        move |p, seed| metrics([("y", 0.1 * number(p, "x") + noise(number(p, "x"), seed))]),
        keys,
    )
}

/// In how many of `count` seeded searches the interval covers the winner's true mean, 0.1 x.
fn covered(study: &Study, count: u64) -> usize {
    let covers = |study: &Study| {
        let result = solve(study);
        let (value, truth) =
            (result.assessment.value(), 0.1 * number(&result.best_parameters, "x"));
        value.low <= truth && truth <= value.high
    };
    measured("intervals cover", reseeded(study, count).filter(covers).count(), count)
}

#[test]
fn the_interval_covers_the_winners_true_mean_at_its_rate() {
    // Binomial(1000, 0.95) lies within 929 to 975 with probability 0.998.
    let hits = covered(&twenty_designs(own_noise), 1000);
    assert!((929..=975).contains(&hits), "{hits} of 1000");
}

#[test]
fn the_interval_holds_for_skewed_outputs_too() {
    let exponential = |x, seed| -own_stream(x, seed).uniform().ln() - 1.0;
    let hits = covered(&twenty_designs(exponential), 1000);
    assert!(hits >= 925, "{hits} of 1000");
    let log_normal = |x, seed| (own_noise(x, seed) - 0.5).exp() - 1.0;
    let hits = covered(&twenty_designs(log_normal), 1000);
    assert!(hits >= 915, "{hits} of 1000");
}

#[test]
fn the_default_method_reports_an_honest_interval() {
    let mut study = twenty_designs(own_noise);
    (study.method, study.runs, study.settings.budget) = (Method::default(), Some(150), None);
    let hits = covered(&study, 200);
    assert!(hits >= 181, "{hits} of 200");
}

#[test]
fn a_penalty_that_the_fresh_runs_missed_is_allowed_for() {
    // x + 1000 · 2^−x is least at 9, where the penalty is due in one run of 500.
    let truth = |x: f64| x + 1000.0 * 0.5_f64.powf(x);
    for noise in [0.0, 2.0] {
        let model = move |p: &_, seed| {
            let (x, mut stream) = (number(p, "x"), own_stream(0.0, seed));
            let penalty = 1000.0 * f64::from(stream.uniform() < 0.5_f64.powf(x));
            metrics([("y", x + penalty + noise * stream.normal())])
        };
        let keys = json!({
            "decisions": {"x": {"low": 1, "high": 12}}, "minimize": "y", "method": "grid",
            "budget": 12, "replications": 10,
        });
        let (mut hits, mut wrong) = (0, 0);
        for study in reseeded(&study_of(model, keys), 400) {
            let result = solve(&study);
            let (value, x) = (result.assessment.value(), number(&result.best_parameters, "x"));
            hits += usize::from(value.low <= truth(x) && truth(x) <= value.high);
            let selection = result.selection.unwrap();
            let is_better = |finalist: &simprove::Finalist| {
                truth(number(&finalist.parameters.to_map(), "x")) < truth(x)
            };
            wrong += usize::from(selection.guaranteed && selection.finalists.iter().any(is_better));
        }
        assert!(measured("intervals cover", hits, 400) >= 370);
        assert!(measured("guarantees are wrong", wrong, 400) <= 20);
    }
}

#[test]
fn noisier_designs_do_not_widen_the_interval_of_a_quiet_winner() {
    let noise = |x, seed| own_noise(x, seed) * if x == 0.0 { 0.01 } else { 0.3 * x };
    let study = twenty_designs(noise);
    let results = reseeded(&study, 400).map(|study| solve(&study));
    let quiet: Vec<_> = results.filter(|result| result.best_parameters["x"] == 0.into()).collect();
    let narrow = quiet.iter().filter(|result| result.assessment.value().margin() < 0.01).count();
    assert!(quiet.len() >= 10 && 10 * narrow >= 9 * quiet.len(), "{narrow} of {}", quiet.len());
}

#[test]
fn a_quiet_best_design_is_not_crowded_out_by_lucky_noisy_ones() {
    let model = |p: &_, seed| {
        let (x, noise) = (number(p, "x"), own_noise(number(p, "x"), seed));
        metrics([("y", if x == 4.0 { 0.1 * noise } else { 1.0 + 3.0 * noise })])
    };
    let keys = json!({
        "decisions": {"x": {"low": 0, "high": 9}}, "minimize": "y", "method": "grid", "indifference": 0.5,
    });
    let study = study_of(model, keys);
    let right = reseeded(&study, 100).filter(|s| solve(s).best_parameters["x"] == 4.into());
    assert!(right.count() >= 95);
}

#[test]
fn confirmation_uses_the_transform() {
    let keys =
        json!({"decisions": {"n": {"low": 1, "high": 6}}, "method": "grid", "indifference": 0.01});
    let mut study =
        study_of(|p, _| metrics([("wait", 10.0 / number(p, "n")), ("n", number(p, "n"))]), keys);
    let total = |m: &simprove::Metrics| Ok(m.get("wait").unwrap() + m.get("n").unwrap());
    study.goals = vec![Goal::transform("total", true, Arc::new(total))];
    assert_eq!(solve(&study).best_parameters["n"], 3.into());
}

/// How often `select_best` picks a design of the least mean, each design being (mean, std).
fn correct_selections(designs: &[(f64, f64)], indifference: f64, count: u64) -> usize {
    let name = |i| (format!("{i}"), json!({"i": i}));
    let scenarios: serde_json::Map<_, _> = (0..designs.len()).map(name).collect();
    let own = designs.to_vec();
    let model = move |p: &_, seed| {
        let (mean, std) = own[number(p, "i") as usize];
        metrics([("y", mean + std * own_noise(number(p, "i"), seed))])
    };
    let study = study_of(
        model,
        json!({"scenarios": scenarios, "minimize": "y", "indifference": indifference}),
    );
    let is_right = |study: &Study| {
        let selection = select_best(study, &mut inline()).unwrap().selection;
        assert!(selection.guaranteed && selection.covers.len() == designs.len());
        designs[selection.best.parse::<usize>().unwrap()].0 == 0.0
    };
    measured("selections are right", reseeded(&study, count).filter(is_right).count(), count)
}

#[test]
fn selection_meets_its_confidence_in_the_least_favourable_configuration() {
    let right = correct_selections(
        &[(0.5, 1.0), (0.5, 1.0), (0.0, 1.0), (0.5, 1.0), (0.5, 1.0)],
        0.5,
        1000,
    );
    assert!(right >= 940, "{right} of 1000");
    let right = correct_selections(&[(0.5, 1.0), (0.0, 1.0)], 0.5, 1000);
    assert!(right >= 935, "{right} of 1000");
}

#[test]
fn selection_is_right_whatever_the_order_of_unequal_variances() {
    let mut designs = [(1.0, 0.1), (1.0, 3.0), (0.0, 0.1)];
    for _ in 0..3 {
        assert!(correct_selections(&designs, 1.0, 200) >= 188);
        designs.rotate_left(1);
    }
}

#[test]
fn identical_designs_tie_at_once() {
    for (noise, runs) in [(0.0, 84), (1.0, 20)] {
        let keys = json!({"scenarios": {"a": {"x": 1}, "b": {"x": 2}}, "minimize": "y", "indifference": 1e-6});
        let study =
            study_of(move |_, seed| metrics([("y", 3.0 + noise * shared_noise(seed))]), keys);
        let selection = select_best(&study, &mut inline()).unwrap().selection;
        assert_eq!((selection.runs, selection.finalists[1].fate), (runs, Fate::Tied));
        assert!(!selection.guaranteed);
        assert!(selection.statement.contains("tied"));
    }
}

#[test]
fn a_guarantee_is_withdrawn_when_the_budget_ends_the_comparison() {
    let mut study = twenty_designs(own_noise);
    (study.indifference, study.runs) = (Some(0.001), Some(300));
    let result = solve(&study);
    let selection = result.selection.unwrap();
    assert!(!selection.guaranteed && selection.covers.is_empty() && !selection.as_good.is_empty());
    assert!(selection.statement.contains("no guarantee") && result.tally.runs <= 300);
}

#[test]
fn a_race_that_claims_the_best_is_right_at_its_rate() {
    let keys = json!({"decisions": {"x": {"low": 0, "high": 3}}, "minimize": "y", "method": "grid", "runs": 3000});
    let model =
        |p: &_, seed| metrics([("y", 0.3 * number(p, "x") + own_noise(number(p, "x"), seed))]);
    let (mut claims, mut wrong) = (0, 0);
    for study in reseeded(&study_of(model, keys), 200) {
        let Some(selection) = solve(&study).selection.filter(|s| s.guaranteed) else { continue };
        claims += 1;
        wrong += usize::from(selection.covers.iter().min() != Some(&selection.best));
    }
    assert!(
        claims > 100 && measured("claims are wrong", wrong, claims) <= 10,
        "{wrong} of {claims}"
    );
}

#[test]
fn every_run_counts_within_runs_and_phases_share_no_seed() {
    for runs in [1, 2, 5, 12, 30, 47, 100, 333, 1500] {
        for constraints in [json!([]), json!(["y >= 0.2", "P(y > 3) <= 0.2"])] {
            let calls = Arc::new(Mutex::new(0));
            let counter = calls.clone();
            let model = move |p: &_, seed| {
                *counter.lock().unwrap() += 1;
                metrics([("y", number(p, "x") + number(p, "n") + shared_noise(seed))])
            };
            let keys = json!({
                "decisions": {"x": {"low": 0.0, "high": 1.0}, "n": {"low": 0, "high": 5}},
                "minimize": "y", "runs": runs, "start": {"x": 0.5, "n": 3}, "constraints": constraints,
            });
            let out = tempfile::tempdir().unwrap();
            let options = &mut simprove::Options { out: Some(out.path().into()), ..inline() };
            let result = optimize(&study_of(model, keys), options).unwrap();
            assert!(result.tally.runs <= runs, "{} of {runs}", result.tally.runs);
            assert_eq!(result.tally.runs, *calls.lock().unwrap());
            assert!(runs < 30 || result.assessment.replications >= 20);

            let table = std::fs::read_to_string(out.path().join("runs.csv")).unwrap();
            let rows: Vec<Vec<&str>> =
                table.lines().skip(1).map(|row| row.split(',').collect()).collect();
            let seeds = |phase: &str| -> HashSet<u32> {
                rows.iter()
                    .filter(|row| row[1] == phase)
                    .map(|row| row[3].parse().unwrap())
                    .collect()
            };
            assert_eq!(rows.len(), result.tally.runs);
            assert!(seeds("search").is_disjoint(&seeds("confirmation")));
            assert!(seeds("validation").is_disjoint(&(&seeds("search") | &seeds("confirmation"))));
        }
    }
}

#[test]
fn without_validation_every_run_goes_to_the_search_and_no_interval_is_claimed() {
    let keys = json!({"decisions": {"x": {"low": 0.0, "high": 1.0}}, "maximize": "y", "runs": 100, "validation": 0, "method": "random"});
    let result =
        solve(&study_of(|p, seed| metrics([("y", number(p, "x") + shared_noise(seed))]), keys));
    assert_eq!(result.tally.runs_by_phase, [(Phase::Search, 100)].into());
    assert!(number(&result.best_parameters, "x") > 0.9 && has_note(&result.notes, "unvalidated"));
    assert_eq!(as_json(&result)["interval"], json!([null, null]));
}

#[test]
fn steps_and_the_gain_over_today_are_paired_differences() {
    let keys = json!({
        "decisions": {"n": {"low": 0, "high": 9}, "policy": ["a", "b"]},
        "maximize": "y", "start": {"n": 0, "policy": "a"}, "method": "grid", "runs": 600,
    });
    let model = |p: &simprove::Parameters, seed| {
        let bonus = f64::from(p["policy"] == "b".into());
        metrics([("y", bonus - (number(p, "n") - 4.0).powi(2) + 50.0 * shared_noise(seed))])
    };
    let result = solve(&study_of(model, keys));
    let gain = result.baseline.unwrap().gain;
    assert!((gain.mean - 17.0).abs() < 1e-9 && gain.margin() < 1e-9);
    let steps: Vec<_> =
        result.steps.iter().map(|s| (s.to.to_string(), s.change.mean.round())).collect();
    assert_eq!(steps, [("3".into(), -1.0), ("5".into(), -1.0), ("a".into(), -1.0)]);
}

#[test]
fn workers_do_not_change_the_result() {
    let mut study = Study::load(&example("call_centre/study.yaml")).unwrap();
    study.runs = Some(200);
    for &(method, ..) in Method::ALL.iter().filter(|method| method.0 != Method::Grid) {
        study.method = method;
        let result = |workers| as_json(&optimize(&study, &mut threads(workers)).unwrap());
        let alone = result(1);
        assert!(alone == result(2) && alone == result(5), "{method:?}");
    }
}

#[test]
fn designs_that_differ_only_in_rare_runs_are_told_apart() {
    let keys = json!({"scenarios": {"a": {"x": 1.5}, "b": {"x": 3.0}}, "minimize": "y", "indifference": 0.005});
    let shortfall = |p: &_, seed| metrics([("y", (shared_noise(seed) - number(p, "x")).max(0.0))]);
    let mishap = |p: &_, seed| {
        let x = number(p, "x");
        metrics([(
            "y",
            f64::from(own_stream(x, seed).uniform() < if x < 2.0 { 0.10 } else { 0.03 }),
        )])
    };
    for study in [study_of(shortfall, keys.clone()), study_of(mishap, keys)] {
        let selections: Vec<_> = reseeded(&study, 200)
            .map(|s| select_best(&s, &mut inline()).unwrap().selection)
            .collect();
        let wrong = || selections.iter().filter(|selection| selection.best != "b");
        assert!(wrong().count() <= 20 && wrong().filter(|s| s.guaranteed).count() <= 10);
    }
}
