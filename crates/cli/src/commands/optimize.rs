//! `simprove optimize`

use std::path::PathBuf;

use simprove::{Error, Method, Result, Study};
use simprove_report::save_report;

use crate::job::{Compute, Runs, Saving};
use crate::output::Output;

/// Find the best design of a study, with an interval and a verdict on each limit
#[derive(clap::Args)]
#[command(
    visible_alias = "optimise",
    after_help = "Examples:
  simprove optimize study.yaml
  simprove optimize study.yaml --runs 5000 --out monday
  simprove optimize study.yaml --runs 20000 --out monday --resume"
)]
pub struct Arguments {
    /// The study file (YAML or JSON)
    study: PathBuf,
    /// The search method; `simprove list` describes them [default: the study's, or auto]
    #[arg(long, value_name = "M")]
    method: Option<String>,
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
        study.method = self.method.as_deref().map_or(Ok(study.method), Method::named)?;
        self.runs.apply(&mut study);
        if self.compute.workers().get() > study.batch {
            let batch = study.batch;
            output.remark(&format!(
                "note: the search keeps {batch} workers busy; raise `batch` in the study for more"
            ));
        }
        self.saving.in_folder(&self.study, &self.compute, output, |mut options| {
            let result = simprove::optimize(&study, &mut options)?;
            save_report(&result, options.out.as_deref().filter(|_| !result.interrupted))?;
            output.print(&result, || simprove_report::text::optimize(&result))?;
            if result.interrupted { Err(Error::interrupted()) } else { Ok(()) }
        })
    }
}
