//! `simprove run`

use simprove::{Result, RunSettings, Study, Value};

use crate::job::Compute;
use crate::output::Output;

/// Run one design and show its metrics with intervals
#[derive(clap::Args)]
#[command(after_help = "Examples:
  simprove run call_centre.yaml -p day=14 --replications 100
  simprove run builtin:mmc -p servers=3 --metrics resource.server.wait.mean
  simprove run study.yaml -p day=14      with the study's fixed values, start and costs")]
pub struct Arguments {
    /// A flowchart file, a study file, builtin:NAME or file.py:function
    model: String,
    /// Set a parameter; may be repeated
    #[arg(short, long = "parameter", value_name = "NAME=VALUE", value_parser = assignment)]
    parameters: Vec<(String, Value)>,
    /// How many runs [default: 20]
    #[arg(long, value_name = "N")]
    replications: Option<usize>,
    /// The metrics to measure [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    metrics: Vec<String>,
    /// Make one run with exactly this seed, as to repeat a row of runs.csv
    #[arg(long, value_name = "N", conflicts_with_all = ["replications", "seed"])]
    run_seed: Option<u64>,
    #[command(flatten)]
    compute: Compute,
}

fn assignment(typed: &str) -> Result<(String, Value), &'static str> {
    let (name, value) = typed.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.trim().into(), Value::parse(value.trim())))
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<()> {
        let study = self.compute.seeded(Study::open(&self.model)?);
        let settings = RunSettings {
            parameters: self.parameters.into_iter().collect(),
            replications: self.replications,
            metrics: self.metrics.iter().map(|name| name.trim().into()).collect(),
            run_seed: self.run_seed,
        };
        let result = simprove::run(&study, &settings, &mut self.compute.options())?;
        output.print(&result, || simprove_report::text::run(&result))
    }
}
