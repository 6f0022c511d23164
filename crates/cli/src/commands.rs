//! One module for each command.

mod optimize;
mod run;

use clap::Subcommand;
use simprove::Result;

use crate::output::Output;

#[derive(Subcommand)]
pub enum Command {
    Optimize(optimize::Arguments),
    Run(run::Arguments),
}

impl Command {
    pub fn run(self, output: &Output) -> Result<()> {
        match self {
            Self::Optimize(arguments) => arguments.run(output),
            Self::Run(arguments) => arguments.run(output),
        }
    }
}
