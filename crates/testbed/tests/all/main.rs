//! The problems against SimOpt's own measurements and closed forms.

use serde_json::Value as Json;
use simprove_core::stats::Moments;
use simprove_testbed::{OBJECTIVE, PROBLEMS, Problem, builtin, problem};

const RUNS: u64 = 10_000;

/// The moments of each metric.
fn measure(problem: &'static Problem, point: &[f64]) -> Vec<Moments> {
    let model = problem.model();
    let metrics = model.info().metrics.clone().unwrap();
    let mut runner = model.runner(&problem.decisions(), &metrics).unwrap();
    let mut moments = vec![Moments::default(); metrics.len()];
    let values = problem.values(point);
    for seed in 0..RUNS {
        let measured = runner.run(&values, seed).unwrap().values;
        moments.iter_mut().zip(measured).for_each(|(moments, value)| moments.push(value));
    }
    moments
}

fn assert_agrees(ours: &Moments, shift: f64, theirs: &Json, exact: Option<f64>, label: &str) {
    let [mean, sd, n] = ["mean", "sd", "n"].map(|key| theirs[key].as_f64().unwrap());
    let their_variance = if exact.is_some() { 0.0 } else { sd * sd / n };
    let error = (ours.standard_error().powi(2) + their_variance).sqrt();
    let difference = ours.mean() - shift - exact.unwrap_or(mean);
    assert!(difference.abs() < (4.0 * error).max(1e-9), "{label}: z = {}", difference / error);
    assert!(sd == 0.0 || (ours.std() / sd - 1.0).abs() < 0.1, "{label}: sd {}", ours.std());
}

#[test]
fn means_and_noise_agree_with_simoptlib_at_every_reference_point() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/reference/testbed/means.json");
    let Ok(text) = std::fs::read_to_string(path) else {
        return eprintln!("skipped: no SimOpt reference means");
    };
    let reference: Json = serde_json::from_str(&text).unwrap();
    for problem in &PROBLEMS {
        let entry = &reference["problems"][problem.name];
        assert_eq!(entry["sense"] == "max", problem.maximize);
        for case in entry["points"].as_array().unwrap() {
            let point: Vec<f64> = serde_json::from_value(case["x"].clone()).unwrap();
            assert!(case["label"] != "initial" || point == problem.start);
            let (ours, label) = (measure(problem, &point), format!("{} {point:?}", problem.name));
            assert_agrees(&ours[0], 0.0, &case["objective"], case["exact_mean"].as_f64(), &label);
            if let Some(limit) = problem.constraint {
                assert_agrees(&ours[1], limit.at_most, &case["constraints"][0], None, &label);
            }
        }
    }
}

#[test]
fn the_best_point_has_the_best_value_and_lies_in_the_ranges() {
    for problem in &PROBLEMS {
        let best = &measure(problem, problem.best_point)[0];
        // The best known values of the simulated systems are estimates too.
        let allowed = 5.0 * best.standard_error() + 1e-9;
        assert!((best.mean() - problem.best_value).abs() < allowed, "{}", problem.name);
        for point in [problem.start, problem.best_point] {
            assert_eq!(point.len(), problem.ranges.len());
            assert!(point.iter().zip(problem.ranges).all(|(x, (low, high))| low <= x && x <= high));
        }
    }
}

#[test]
fn points_that_share_a_seed_share_their_noise() {
    let model = builtin("example").unwrap();
    let mut runner = model.runner(&["x2".into()], &[OBJECTIVE.into()]).unwrap();
    let mut at = |x2: f64| runner.run(&[x2.into()], 7).unwrap().values[0];
    assert!((at(3.0) - at(1.0) - 8.0).abs() < 1e-12);
}

#[test]
fn every_corner_of_the_ranges_gives_a_finite_value() {
    for problem in &PROBLEMS {
        let model = problem.model();
        let mut runner = model.runner(&problem.decisions(), &[OBJECTIVE.into()]).unwrap();
        for corner in 0..64 {
            let ends = problem.ranges.iter().enumerate();
            let point: Vec<f64> = ends.map(|(i, r)| [r.0, r.1][corner >> (i % 6) & 1]).collect();
            let value = runner.run(&problem.values(&point), corner as u64).unwrap().values[0];
            assert!(value.is_finite(), "{} at {point:?}", problem.name);
        }
    }
}

#[test]
fn unknown_names_are_refused() {
    assert!(problem("SSCONT-2").is_none());
    let error = builtin("MM1-1").unwrap().runner(&["x2".into()], &[]).err().unwrap();
    assert_eq!(error.cause(), "unknown parameter `x2`");
}
