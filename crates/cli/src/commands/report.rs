//! `simprove report`

use std::path::{Path, PathBuf};

use simprove::core::text::counted;
use simprove::{Result, Saved, folder, json};
use simprove_report::Report;

use crate::output::Output;

/// Draw report.html and the SVG figures again from a folder's result.json
#[derive(clap::Args)]
#[command(after_help = "Examples:
  simprove report results/call_centre-1
  simprove report monday/result.json --out slides")]
pub struct Arguments {
    /// A folder of results, or its result.json
    #[arg(value_name = "DIR")]
    results: PathBuf,
    /// The folder for the page and its figures [default: that of the results]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<()> {
        let file =
            if self.results.is_file() { self.results } else { self.results.join(folder::RESULT) };
        if !file.exists() && file.with_file_name(folder::JOURNAL).exists() {
            let error = simprove::core::Place::file(&file).error("the job has not come to its end");
            return Err(error.fix("run its command again with --resume"));
        }
        let report = Report::from(&Saved::load(&file)?);
        let home = file.parent().unwrap_or(Path::new("."));
        let out = self.out.filter(|out| out.canonicalize().ok() != home.canonicalize().ok());
        out.as_deref().map(folder::claim).transpose()?;
        let written = report.save(out.as_deref().unwrap_or(home))?;
        let paths: Vec<_> = written.iter().map(|path| path.to_string_lossy()).collect();
        let (page, figures) = (&paths[0], &paths[1..]);
        output.print(&json!({"report": page, "figures": figures}), || {
            format!("Drew {page} and {} beside it\n", counted(figures.len(), "SVG figure"))
        })
    }
}
