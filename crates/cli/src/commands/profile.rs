//! `simprove profile`

use std::path::PathBuf;

use simprove::bench::profiles::run::Columns;
use simprove::bench::profiles::{Measure, Options, QuantileMethod, WorkUnit};
use simprove::{Result, folder};
use simprove_report::save_report;

use crate::job::Compute;
use crate::output::Output;

/// Turn benchmark runs into profiles and a ranking
#[derive(clap::Args)]
#[command(after_help = "Examples:
  simprove profile runs --alpha 1e-6 --out ranking
  simprove profile runs --metric beckmann_objective --normalise --alpha 0.001 --out beckmann
  simprove profile estimation.csv --columns t2 --alpha 2 --out ranking
  simprove profile log.csv --columns solver=algo,macrorep=seed,axis=evals,metric=loss --alpha 0.01")]
pub struct Arguments {
    /// Run files, or folders of them; shards are put together
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A run is solved below this [default: 0.1 for progress, 1e-4 for a gap]
    #[arg(long, value_name = "A", allow_negative_numbers = true)]
    alpha: Option<f64>,
    /// The level of the quantiles [default: 0.5]
    #[arg(long, value_name = "B", allow_negative_numbers = true)]
    beta: Option<f64>,
    /// The threshold of the data profile [default: alpha]
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    tau: Option<f64>,
    /// What counts as work: sp_calls, iterations or runs [default: that of the runs]
    #[arg(long, value_name = "X")]
    axis: Option<String>,
    /// The column to rank on [default: that of the runs]
    #[arg(long, value_name = "M")]
    metric: Option<String>,
    /// Scale the metric to 1 at the start and 0 at the best value
    #[arg(long, alias = "normalize")]
    normalise: bool,
    /// Count only a crossing that lasts to the end of the budget
    #[arg(long)]
    lasting: bool,
    /// Read other tables: `t2`, role=column pairs, or a file of them
    #[arg(long, value_name = "MAPPING")]
    columns: Option<String>,
    /// The solver that the difference profiles subtract [default: the best]
    #[arg(long, value_name = "SOLVER")]
    reference: Option<String>,
    /// simopt or censoring-robust
    #[arg(long, value_name = "METHOD", default_value = "simopt")]
    quantile_method: String,
    /// The work that counts as 1 in the data profile
    #[arg(long, value_name = "N", default_value_t = 1.0)]
    work_unit: f64,
    /// The level of the bands and of the ranking
    #[arg(long, value_name = "LEVEL", default_value_t = 0.95)]
    confidence: f64,
    /// The number of bootstrap resamples; 0 for no bands [default: up to 1000]
    #[arg(long, value_name = "N")]
    resamples: Option<usize>,
    /// Draw the progress curves and rank nothing, which allows `--axis wall_ms`
    #[arg(long)]
    curves_only: bool,
    /// The folder for profiles.json and the report [default: a new one under results/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    compute: Compute,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<()> {
        let options = Options {
            measure: Measure { metric: self.metric, axis: self.axis, normalise: self.normalise },
            alpha: self.alpha,
            tau: self.tau,
            beta: self.beta,
            quantile_method: QuantileMethod::named(&self.quantile_method)?,
            lasting: self.lasting,
            reference: self.reference,
            work_unit: WorkUnit::Same(self.work_unit),
            confidence: self.confidence.try_into()?,
            resamples: self.resamples,
            seed: self.compute.seed.unwrap_or(0),
            curves_only: self.curves_only,
        };
        let columns = self.columns.as_deref().map(Columns::parse).transpose()?;
        let analysis =
            simprove::bench::profile(&self.paths, columns, &options, self.compute.workers().get())?;
        let out =
            self.out.map_or_else(|| folder::create_numbered("results".as_ref(), "profile"), Ok)?;
        simprove::bench::save_profile(&analysis, &out)?;
        save_report(&analysis, Some(&out))?;
        output.print(&analysis, || simprove_report::text::profile(&analysis))?;
        output.remark(&format!("\nResults are in {}", out.display()));
        Ok(())
    }
}
