//! Running one design.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use simprove_core::document::Node;
use simprove_core::stats::Estimate;
use simprove_core::text::counted;
use simprove_core::{Error, Parameters, Place, Result};

use crate::{MAX_RUNS, Options, Phase, Request, Stored, Study, Tally, drive};

/// Which runs to make of one design.
#[derive(Clone, Debug, Default)]
pub struct RunSettings {
    /// Values that override the study's `start`, its fixed ones and the model's defaults.
    pub parameters: Parameters,
    /// How many runs; by default 20.
    pub replications: Option<usize>,
    /// The metrics to measure; by default all.
    pub metrics: Vec<String>,
    /// Makes a single run with exactly this seed, as to repeat a failed one.
    pub run_seed: Option<u64>,
}

/// What one design measured.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunResult {
    /// The name and version of this format.
    pub format: String,
    /// The values that were set.
    pub parameters: Parameters,
    /// How many runs were made.
    pub replications: usize,
    /// Each metric over the runs in which it was finite.
    pub metrics: IndexMap<String, Estimate>,
    /// The metrics that the model puts first.
    pub outputs: Vec<String>,
    /// What a reader must know.
    pub notes: Vec<String>,
    /// The runs and failures, and what is needed to reproduce them.
    #[serde(flatten)]
    pub tally: Tally,
}

impl Stored for RunResult {
    const FORMAT: &str = "simprove-run";
    const VERSION: u32 = 1;
}

/// Runs one design of a study's model, with the study's fixed values and costs.
pub fn run(study: &Study, settings: &RunSettings, options: &mut Options) -> Result<RunResult> {
    let info = study.model.info();
    let replications = settings.replications.unwrap_or(20);
    if !(1..=MAX_RUNS).contains(&replications) {
        let cause = format!("cannot make {}", counted(replications, "run"));
        return Err(Error::input(cause).fix(format!("ask for 1 to {MAX_RUNS} replications")));
    }
    let start = study.space.as_ref().zip(study.start.as_ref());
    let mut parameters = start.map(|(space, start)| space.parameters(start)).unwrap_or_default();
    for (name, value) in &settings.parameters {
        parameters.extend([info.accept(name, value)?]);
    }
    let named = match settings.metrics.is_empty() {
        true => info.metrics.as_deref().unwrap_or_default(),
        false => &settings.metrics,
    };
    let bare = Study::with_model(study.model.clone(), &Node::from(serde_json::json!({})))?;
    let study = &Study {
        source: study.source.clone(),
        fixed: study.fixed.clone(),
        scenarios: [(String::new(), parameters.clone())].into(),
        costs: study.costs.clone(),
        metrics: named.iter().map(|name| (name.clone(), Place::default())).collect(),
        seed: study.seed,
        confidence: study.confidence,
        ..bare
    };
    drive(study, "run", options, |driver| {
        let point = driver.point(&parameters);
        let runs = if settings.run_seed.is_some() { 1 } else { replications };
        driver.use_seed(settings.run_seed);
        driver.progress().total = Some(runs);
        let positions =
            driver.run_all(Request::each(&[point], Phase::Validation, 0..runs as u32))?;
        driver.require_success()?;
        let mut metrics = driver.log().estimates(positions, study.confidence);
        if !settings.metrics.is_empty() {
            let measured: Vec<&String> = metrics.keys().collect();
            let asked =
                named.iter().filter_map(|name| simprove_core::names::position(name, &measured));
            metrics = asked.map(|at| (measured[at].clone(), metrics[at])).collect();
        }
        let tally = driver.log().tally(study);
        let gaps = metrics.values().filter(|metric| metric.n < runs - tally.failures).count();
        let gaps = (gaps > 0).then(|| {
            format!(
                "{} had no value in some runs; their means leave those runs out.",
                counted(gaps, "metric")
            )
        });
        Ok(RunResult {
            format: RunResult::format(),
            parameters: parameters.clone(),
            replications: runs,
            outputs: if settings.metrics.is_empty() { info.outputs.clone() } else { Vec::new() },
            notes: tally
                .failure_note()
                .into_iter()
                .chain(gaps)
                .chain(driver.log().seed_note(study))
                .collect(),
            metrics,
            tally,
        })
    })
}
