//! `simprove check`

use simprove::{Result, Study};

use crate::output::Output;

/// Check a study or a model, and show how it was read
#[derive(clap::Args)]
#[command(after_help = "Examples:
  simprove check study.yaml
  simprove check clinic.yaml     draw a flowchart, and list its parameters and metrics
  simprove check builtin:mmc")]
pub struct Arguments {
    /// A study, flowchart or suite file, or builtin:NAME
    file: String,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<()> {
        let name = shlex::try_quote(&self.file).unwrap_or_default();
        if let Some(suite) = simprove::bench::Suite::load(self.file.as_ref())? {
            let outline = suite.outline();
            return output.print(&outline, || simprove_report::text::suite(&outline, &name));
        }
        let checked = simprove::check(&Study::open(&self.file)?)?;
        output.print(&checked, || simprove_report::text::check(&checked, &name))
    }
}
