//! Prints the seconds that one run of each testbed problem takes at its start.

use simprove_benchmarks::best_seconds;
use simprove_testbed::{OBJECTIVE, PROBLEMS};

const RUNS: u64 = 50;

fn main() -> simprove_core::Result<()> {
    let mut seconds = serde_json::Map::new();
    for problem in &PROBLEMS {
        let (model, start) = (problem.model(), problem.values(problem.start));
        let mut runner = model.runner(&problem.decisions(), &[OBJECTIVE.into()])?;
        let runs = || {
            (0..RUNS)
                .flat_map(|seed| runner.run(&start, seed))
                .map(|run| run.values[0])
                .sum::<f64>()
        };
        seconds.insert(problem.name.into(), (best_seconds(200, runs) / RUNS as f64).into());
    }
    println!("{}", serde_json::Value::from(seconds));
    Ok(())
}
