//! `simprove schema`

use simprove::Result;

use crate::output::Output;

/// Print the JSON schema from which editors complete study and flowchart files
#[derive(clap::Args)]
#[command(after_help = "Example:
  simprove schema > simprove.schema.json
and make this the first line of the YAML file:
  # yaml-language-server: $schema=simprove.schema.json")]
pub struct Arguments {
    /// study or flowchart [default: a schema that fits both]
    kind: Option<String>,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<()> {
        let schema = simprove::schema(self.kind.as_deref())?;
        output.print(&schema, || format!("{schema:#}\n"))
    }
}
