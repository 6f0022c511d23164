//! `simprove compare`

use std::path::PathBuf;

use simprove::{MAX_RUNS, Result, Study};
use simprove_report::save_report;

use crate::job::{Compute, Saving};
use crate::output::Output;

/// Compare a study's scenarios on the same seeds; with `indifference`, select the best
#[derive(clap::Args)]
#[command(after_help = "Examples:
  simprove compare rosters.yaml
  simprove compare rosters.yaml --replications 200 --json")]
pub struct Arguments {
    /// The study file, with `scenarios` or a `grid`; without them, the model's presets are compared
    study: PathBuf,
    /// The runs of each scenario [default: the study's, or 20]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=MAX_RUNS as u64))]
    replications: Option<u64>,
    #[command(flatten)]
    saving: Saving,
    #[command(flatten)]
    compute: Compute,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<()> {
        let mut study = self.compute.seeded(Study::open(&self.study.to_string_lossy())?);
        let replications = self.replications.map(|count| count as usize);
        study.settings.replications = replications.or(study.settings.replications);
        self.saving.in_folder(&self.study, &self.compute, output, |mut options| {
            let result = simprove::compare(&study, &mut options)?;
            save_report(&result, options.out.as_deref())?;
            output.print(&result, || simprove_report::text::compare(&result))
        })
    }
}
