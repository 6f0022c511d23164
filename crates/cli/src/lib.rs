//! The simprove command: arguments in, results out.

mod commands;
mod job;
mod output;
mod progress;

use std::ffi::OsString;

use clap::Parser;

use commands::Command;
use output::Output;

/// Find the best settings of a noisy simulation, and how far to trust the answer
#[derive(Parser)]
#[command(name = "simprove", bin_name = "simprove", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON document instead of tables
    #[arg(long, global = true, display_order = 100)]
    json: bool,
}

const EXAMPLES: &str = "Examples:
  simprove init clinic                  write a study to start from
  simprove optimize clinic/study.yaml   find its best design
  simprove run builtin:mmc -p servers=3

Exit status: 0 done, 1 the job failed, 2 bad input, 130 interrupted.";

/// Runs the command that `arguments` give, the program's name first, and returns its exit status.
pub fn main(arguments: Vec<OsString>) -> u8 {
    let Arguments { command, json } = match Arguments::try_parse_from(&arguments) {
        Ok(parsed) => parsed,
        Err(message) if message.use_stderr() && arguments.iter().any(|word| word == "--json") => {
            let text = message.to_string();
            let error = simprove::Error::input(text.trim().trim_start_matches("error: "));
            return Output::new(true, arguments).fail(&error);
        }
        Err(message) => {
            drop(message.print());
            return message.exit_code() as u8;
        }
    };
    job::handle_ctrl_c();
    let output = Output::new(json, arguments);
    command.run(&output).map_or_else(|error| output.fail(&error), |()| 0)
}
