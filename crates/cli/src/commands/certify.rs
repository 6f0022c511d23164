//! `simprove certify`

use std::path::PathBuf;

use simprove::Result;
use simprove::core::Place;
use simprove::traffic::{Certifier, CertifyOptions, CertifyResult, Flows, Workers};

use super::assign::Roads;
use crate::job::Compute;
use crate::output::Output;

/// Score any tool's traffic flows: do they carry the trips, and how near equilibrium are they?
#[derive(clap::Args)]
#[command(after_help = "Examples:
  simprove certify city_net.tntp city_trips.tntp city_flow.tntp
  simprove certify city_net.tntp city_trips.tntp flows.csv --system-optimum

The exit status is 0 whenever the flows could be read; `feasible` holds the verdict.")]
pub struct Arguments {
    #[command(flatten)]
    roads: Roads,
    /// The flows, as TNTP, or as CSV by link (from, to, flow), by origin (also origin) or by path
    /// (links, flow)
    flows: PathBuf,
    /// The size of the sample that stands for probit choice
    #[arg(long, value_name = "N", default_value_t = CertifyOptions::default().probit_samples)]
    probit_samples: u32,
    #[command(flatten)]
    compute: Compute,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<()> {
        let workers = Workers::new(self.compute.workers().get())?;
        let scenario = self.roads.read(&workers)?;
        let options = CertifyOptions {
            system_optimum: self.roads.system_optimum,
            probit_samples: self.probit_samples,
            seed: self.compute.seed.unwrap_or(0),
        };
        let certifier = Certifier::new(&scenario, options, &workers);
        let certificate = Flows::read(&self.flows, &scenario)?.certify(&certifier);
        let certificate = certificate.map_err(|error| error.at(&Place::file(&self.flows)))?;
        let result = CertifyResult::new(&scenario, certificate);
        output.print(&result, || simprove_report::text::certify(&result))
    }
}
