//! `simprove pareto`

use std::path::PathBuf;

use simprove::{Result, Study};
use simprove_report::save_report;

use crate::job::{Compute, Runs, Saving};
use crate::output::Output;

/// Find the trade-off between a study's objectives: the designs that no other beats in all
#[derive(clap::Args)]
#[command(after_help = "Examples:
  simprove pareto trade_off.yaml
  simprove pareto trade_off.yaml --runs 5000 --out monday")]
pub struct Arguments {
    /// The study file, with `objectives` and one of `decisions`, `grid` and `scenarios`
    study: PathBuf,
    #[command(flatten)]
    runs: Runs,
    #[command(flatten)]
    saving: Saving,
    #[command(flatten)]
    compute: Compute,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<()> {
        let mut study = self.compute.seeded(Study::load(&self.study)?);
        self.runs.apply(&mut study);
        self.saving.in_folder(&self.study, &self.compute, output, |mut options| {
            let result = simprove::pareto(&study, &mut options)?;
            save_report(&result, options.out.as_deref())?;
            output.print(&result, || simprove_report::text::pareto(&result))
        })
    }
}
