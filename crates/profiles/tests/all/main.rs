//! Profiles against closed forms, TABenchmark's own results and measured rates.

mod anchors;
mod coverage;
mod files;
mod reference;

use serde_json::{Value as Json, json};
use simprove_profiles::run::{Builder, Manifest};
use simprove_profiles::{Run, StepCurve};

const INF: f64 = f64::INFINITY;

fn curve(x: &[f64], y: &[f64]) -> StepCurve {
    StepCurve::new(x.into(), y.into()).unwrap()
}

/// A run of (solver, macrorep, `sp_calls`, gap) rows, infeasible where the gap is NaN.
fn run_with(manifest: Json, rows: &[(&str, u64, f64, f64)]) -> Run {
    let columns = ["iterations", "sp_calls", "relative_gap", "feasible"];
    let mut builder = Builder::new(Manifest::new(manifest).unwrap(), &columns);
    for (row, &(solver, macrorep, work, gap)) in rows.iter().enumerate() {
        let cells = [row as f64 + 1.0, work, gap, f64::from(!gap.is_nan())];
        builder.push(solver, macrorep, &cells).unwrap();
    }
    builder.finish().unwrap()
}

/// A run with a budget of 10 in which each macrorep is solved at the given time, or never.
fn solved_at(scenario: &str, solvers: &[(&str, &[f64])]) -> Run {
    let mut rows = Vec::new();
    for (solver, times) in solvers {
        for (macrorep, &time) in (0..).zip(*times) {
            rows.push((*solver, macrorep, 0.5, 1.0));
            rows.extend(time.is_finite().then_some((*solver, macrorep, time, 0.0)));
        }
    }
    run_with(json!({"scenario": scenario, "budget": {"sp_calls": 10}}), &rows)
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: simprove_core::Result<T>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "`{words}` is not in: {message}");
}
