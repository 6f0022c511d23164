//! Times runs of a model on one thread.
//!
//! Arguments: a flowchart file, a built-in model or `store`; the runs in one timing; the number of
//! timings; and the metrics, if not all. Prints the seconds a run and the last run's metrics.

use std::sync::Arc;

use simprove_benchmarks::best_seconds;
use simprove_core::distribution::Distribution;
use simprove_core::{Model, Parameters, Result};
use simprove_sim::engine::{ProcessModel, Simulation};
use simprove_sim::{Flowchart, builtin};

/// The queue of `mm1.yaml` as two processes and a store.
fn store_queue(sim: &Simulation, _: &Parameters) -> Result<()> {
    let mut gaps = sim.draws("arrivals", Distribution::exponential(1.0 / 0.9)?);
    let mut services = sim.draws("services", Distribution::exponential(1.0)?);
    let (queue, times) = (&sim.store("queue", None), sim.tally("time_in_system"));
    sim.run(Some(1_111_111.0), 0.0, |processes| {
        processes.spawn(async move {
            loop {
                sim.hold(gaps.draw()).await;
                queue.put(sim.now()).await;
            }
        });
        processes.spawn(async move {
            loop {
                let arrived = queue.get().await;
                sim.hold(services.draw()).await;
                times.observe(sim.now() - arrived);
            }
        });
    })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [name, runs, timings, wanted @ ..] = &arguments[..] else {
        return Err("usage: simulation MODEL RUNS TIMINGS [METRIC]...".into());
    };
    let model: Arc<dyn Model> = match name.as_str() {
        "store" => Arc::new(ProcessModel::new(name, vec![], store_queue)?),
        file if file.ends_with(".yaml") => Arc::new(Flowchart::load(file)?),
        name => builtin(name)?,
    };
    let all = model.info().metrics.as_deref().unwrap_or_default();
    let mut runner = model.runner(&[], if wanted.is_empty() { all } else { wanted })?;
    let (runs, mut seed, mut last): (u32, _, _) = (runs.parse()?, 0, None);
    let seconds = best_seconds(timings.parse()?, || {
        for _ in 0..runs {
            // Fresh seeds, or the processor would learn the run's branches by heart.
            seed += 1;
            last = Some(runner.run(&[], seed));
        }
    });
    let last = last.ok_or("no run was made")?.map_err(simprove_core::Error::from)?;
    let metrics: serde_json::Value = last.iter().collect();
    println!("{}", serde_json::json!({"seconds": seconds / f64::from(runs), "metrics": metrics}));
    Ok(())
}
