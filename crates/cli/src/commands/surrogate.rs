//! `simprove surrogate`

use std::path::PathBuf;

use simprove::core::Place;
use simprove::{Fitted, PastRuns, Result, Study};
use simprove_report::save_report;

use crate::job::{Compute, Saving};
use crate::output::Output;

/// Learn a quick stand-in for a model or for past runs; rank the inputs, and predict
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("source").args(["study", "data", "load"]).required(true),
    after_help = "Examples:
  simprove surrogate study.yaml
  simprove surrogate --data past_runs.csv --outputs cost,wait --predict plans.csv
  simprove surrogate --load results/past_runs-1/surrogate.json --predict plans.csv"
)]
pub struct Arguments {
    /// The study file, with `decisions` and `outputs`
    study: Option<PathBuf>,
    /// A CSV file of past runs, one a row, to learn from instead
    #[arg(long, value_name = "FILE", requires = "outputs", conflicts_with = "resume")]
    data: Option<PathBuf>,
    /// The surrogate.json of an earlier job, to use instead
    #[arg(long, value_name = "FILE", conflicts_with_all = ["outputs", "resume"])]
    load: Option<PathBuf>,
    /// The columns or metrics to learn
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    outputs: Vec<String>,
    /// The columns that are inputs [default: all others that vary, but for seeds and run numbers]
    #[arg(long, value_name = "A,B", value_delimiter = ',', conflicts_with_all = ["study", "load"])]
    inputs: Vec<String>,
    /// A CSV file of points to predict, with a column for each input
    #[arg(long, value_name = "FILE")]
    predict: Option<PathBuf>,
    #[command(flatten)]
    saving: Saving,
    #[command(flatten)]
    compute: Compute,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<()> {
        let Self { inputs, outputs, compute, .. } = &self;
        let path = [&self.study, &self.data, &self.load].into_iter().flatten().next();
        let (path, predict) = (path.expect("one source is required"), self.predict.as_deref());
        self.saving.in_folder(path, compute, output, |mut options| {
            let Fitted { result, .. } = if self.study.is_some() {
                let mut study = compute.seeded(Study::load(path)?);
                if !outputs.is_empty() {
                    study.metrics =
                        outputs.iter().map(|name| (name.clone(), Place::default())).collect();
                }
                simprove::fit_surrogate(&study, predict, &mut options)?
            } else if self.data.is_some() {
                let past = PastRuns { path, inputs, outputs, seed: compute.seed.unwrap_or(0) };
                simprove::fit_past_runs(past, predict, &options)?
            } else {
                simprove::load_surrogate(path, predict, &options)?
            };
            save_report(&result, options.out.as_deref())?;
            output.print(&result, || simprove_report::text::surrogate(&result))
        })
    }
}
