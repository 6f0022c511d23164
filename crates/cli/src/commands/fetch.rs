//! `simprove fetch`

use std::path::PathBuf;

use simprove::Result;
use simprove::traffic::{PUBLIC_NETWORKS, PublicNetwork};

use crate::output::Output;

/// Download a public road network, and check it
#[derive(clap::Args)]
#[command(after_help = networks())]
pub struct Arguments {
    /// One of the networks below
    network: String,
    /// The folder to keep it in [default: ~/.cache/simprove]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// The address of a copy of the collection, to use instead of GitHub
    #[arg(long, value_name = "URL")]
    mirror: Option<String>,
}

fn networks() -> String {
    let lines: Vec<&str> = PUBLIC_NETWORKS.iter().map(|network| network.folder).collect();
    format!("Networks:\n  {}", lines.join("\n  "))
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<()> {
        let network = PublicNetwork::named(&self.network)?;
        let fetched = network.fetch(self.mirror.as_deref(), self.cache.as_deref())?;
        output.print(&fetched, || simprove_report::text::fetched(&fetched))
    }
}
