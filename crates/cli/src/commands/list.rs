//! `simprove list`

use simprove::Result;

use crate::output::Output;

/// List the built-in models, methods and solvers
#[derive(clap::Args)]
pub struct Arguments {}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<()> {
        let catalogue = simprove::catalogue()?;
        output.print(&catalogue, || simprove_report::text::list(&catalogue))
    }
}
