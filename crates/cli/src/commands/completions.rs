//! `simprove completions`

use clap::CommandFactory;
use clap_complete::Shell;
use simprove::{Result, json};

use crate::output::Output;

/// Print the script with which a shell completes simprove's commands
#[derive(clap::Args)]
#[command(after_help = "Examples:
  source <(simprove completions bash)
  simprove completions fish > ~/.config/fish/completions/simprove.fish")]
pub struct Arguments {
    /// The shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(
            self.shell,
            &mut crate::Arguments::command(),
            "simprove",
            &mut script,
        );
        let script = String::from_utf8_lossy(&script);
        output.print(&json!({"shell": self.shell.to_string(), "script": script}), || {
            script.to_string()
        })
    }
}
