//! `simprove fit`

use std::path::PathBuf;

use simprove::sim::fit::{Fit, Options};
use simprove::{Result, json};

use crate::output::Output;

/// Fit distributions and arrival rates to data, for pasting into a flowchart
#[derive(clap::Args)]
#[command(after_help = "Examples:
  simprove fit calls.csv                                 every column of numbers or times
  simprove fit calls.csv --column arrived --interval 30 --period week
  simprove fit calls.csv --column ended --since answered the time between two columns
  simprove fit hourly.csv --counts calls                 a row for each interval")]
pub struct Arguments {
    /// A CSV file with a header
    data: PathBuf,
    /// The column to fit [default: all that can be]
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// Fit the time from this column to --column
    #[arg(long, value_name = "NAME")]
    since: Option<String>,
    /// The column that says how many arrived at each time [default: one a row]
    #[arg(long, value_name = "NAME")]
    counts: Option<String>,
    /// What --column holds: numbers, times, or durations as h:mm or m:ss
    #[arg(long, value_name = "KIND")]
    read_as: Option<String>,
    /// dmy, mdy or ymd, where the dates do not show it
    #[arg(long, value_name = "ORDER")]
    date_order: Option<String>,
    /// The flowchart's unit of time: s, min, h or days [default: min]
    #[arg(long)]
    unit: Option<String>,
    /// How long each rate holds, in that unit [default: an hour]
    #[arg(long, value_name = "TIME")]
    interval: Option<f64>,
    /// After what the rates repeat: day, week or none [default: day]
    #[arg(long)]
    period: Option<String>,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<()> {
        let options = json!({
            "column": self.column, "since": self.since, "counts": self.counts,
            "read_as": self.read_as, "date_order": self.date_order, "unit": self.unit,
            "interval": self.interval, "period": self.period,
        });
        let fit = Fit::of_file(&self.data, &Options::from_node(&options.into())?)?;
        output.print(&fit, || simprove_report::text::fit(&fit))
    }
}
