//! One module for each command.

use clap::Subcommand;
use simprove::Result;

use crate::output::Output;

mod assign;
mod bench;
mod certify;
mod check;
mod compare;
mod completions;
mod fetch;
mod fit;
mod init;
mod list;
mod optimize;
mod pareto;
mod profile;
mod report;
mod run;
mod schema;
mod surrogate;

macro_rules! commands {
    ($($variant:ident: $module:ident,)*) => {
        #[derive(Subcommand)]
        pub enum Command {
            $($variant($module::Arguments),)*
        }

        impl Command {
            pub fn run(self, output: &Output) -> Result<()> {
                match self {
                    $(Self::$variant(arguments) => arguments.run(output),)*
                }
            }
        }
    };
}

// In the order of `--help`.
commands! {
    Init: init,
    Fit: fit,
    Check: check,
    Run: run,
    Optimize: optimize,
    Compare: compare,
    Pareto: pareto,
    Surrogate: surrogate,
    Bench: bench,
    Profile: profile,
    Assign: assign,
    Certify: certify,
    Fetch: fetch,
    Report: report,
    List: list,
    Schema: schema,
    Completions: completions,
}
