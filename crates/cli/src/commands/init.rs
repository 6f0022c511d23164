//! `simprove init`

use std::path::PathBuf;

use simprove::{Result, json};
use simprove_report::text::Page;

use crate::output::Output;

/// Write a commented, working study to start from
#[derive(clap::Args)]
#[command(after_help = "Examples:
  simprove init clinic
  simprove init shop --model python")]
pub struct Arguments {
    /// The folder to write it in
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The kind of model: flowchart, python or program
    #[arg(long, alias = "kind", value_name = "KIND", default_value = "flowchart")]
    model: String,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<()> {
        let files = simprove::init(&self.folder, &self.model)?;
        let files: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
        output.print(&json!({"files": files}), || {
            let mut page = Page::default();
            files.iter().fold(page.block("Wrote"), |page, file| page.line(file));
            let study = shlex::try_quote(&files[0]).unwrap_or_default();
            page.block("Next:").line(&format!("simprove optimize {study}"));
            page.finish()
        })
    }
}
