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
