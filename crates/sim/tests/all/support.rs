//! Running models by name, and the closed forms to hold them against.

use simprove_core::document::Node;
use simprove_core::stats::Moments;
use simprove_core::{Metrics, Model, Place, Result, Value};
use simprove_sim::Flowchart;

pub fn parse(text: &str) -> Result<Flowchart> {
    Flowchart::from_node(&Node::parse(text, &Place::file("flow.yaml"))?)
}

/// Every metric of the runs with seeds 0 to `count` − 1.
pub fn runs(model: &dyn Model, settings: &[(&str, Value)], count: u64) -> Result<Vec<Metrics>> {
    let accepted = settings.iter().map(|(name, value)| model.info().accept(name, value));
    let (inputs, values): (Vec<_>, Vec<_>) = accepted.collect::<Result<_>>()?;
    let mut runner = model.runner(&inputs, model.info().metrics.as_ref().unwrap())?;
    (0..count).map(|seed| Ok(runner.run(&values, seed)?)).collect()
}

#[track_caller]
pub fn get(metrics: &Metrics, name: &str) -> f64 {
    metrics.get(name).unwrap_or_else(|| panic!("there is no metric {name}"))
}

#[track_caller]
pub fn moments(runs: &[Metrics], name: &str) -> Moments {
    let mut moments = Moments::default();
    runs.iter().for_each(|run| moments.push(get(run, name)));
    moments
}

/// One run of a flowchart under its defaults.
#[track_caller]
pub fn once(text: &str) -> Metrics {
    runs(&parse(text).unwrap(), &[], 1).unwrap().remove(0)
}

#[track_caller]
pub fn assert_metrics(metrics: &Metrics, expected: &[(&str, f64)]) {
    for &(name, expected) in expected {
        let found = get(metrics, name);
        let agrees = (found - expected).abs() <= 1e-9 * expected.abs().max(1.0);
        assert!(agrees || (found.is_nan() && expected.is_nan()), "{name}: {found} for {expected}");
    }
}

/// Asserts that a metric's mean is within 4.5 standard errors of the truth, and that those are
/// small enough for this to mean something.
#[track_caller]
pub fn assert_mean(runs: &[Metrics], name: &str, truth: f64) {
    let found = moments(runs, name);
    let (mean, error) = (found.mean(), found.standard_error());
    assert!((mean - truth).abs() <= 4.5 * error, "{name}: {mean} ± {error} for {truth}");
    assert!(error < 0.05 * truth, "{name}: ± {error} is too loose for {truth}");
}

/// The share turned away by `servers` without a queue, at the offered `load`.
pub fn erlang_b(servers: u32, load: f64) -> f64 {
    (1..=servers).fold(1.0, |lost, k| load * lost / (f64::from(k) + load * lost))
}

/// The share who have to wait.
pub fn erlang_c(servers: u32, load: f64) -> f64 {
    let lost = erlang_b(servers, load);
    lost / (1.0 - load / f64::from(servers) * (1.0 - lost))
}
