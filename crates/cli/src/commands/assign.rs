//! `simprove assign`, and the flags that it shares with `certify`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use simprove::core::Place;
use simprove::core::text::readable;
use simprove::traffic::{self, AssignOptions, Factors, RouteChoice, Scenario, Solver, Workers};
use simprove::{Result, folder};
use simprove_report::save_report;

use crate::job::Compute;
use crate::output::Output;
use crate::progress::Meter;

/// A network, its trips and what its drivers care about.
#[derive(clap::Args)]
pub struct Roads {
    /// The network, as a TNTP net file
    net: PathBuf,
    /// The trips, as TNTP, or as CSV with columns origin, destination and trips
    trips: PathBuf,
    /// The time that a unit of toll is worth [default: the files' <TOLL FACTOR>, or 0]
    #[arg(long, value_name = "X")]
    toll_factor: Option<f64>,
    /// The time that a unit of length is worth [default: the files' <DISTANCE FACTOR>, or 0]
    #[arg(long, value_name = "X")]
    distance_factor: Option<f64>,
    /// Multiply all trips by this
    #[arg(long, value_name = "X", default_value_t = 1.0)]
    demand_scale: f64,
    /// Drivers choose routes by a logit model with this dispersion
    #[arg(long, value_name = "THETA")]
    logit: Option<f64>,
    /// Drivers misjudge links, with this variance per unit of free-flow time
    #[arg(long, value_name = "THETA")]
    probit: Option<f64>,
    /// Aim at the least total cost, rather than each driver's own
    #[arg(long)]
    pub system_optimum: bool,
}

impl Roads {
    pub fn read(&self, workers: &Workers) -> Result<Scenario> {
        let factors = Factors { toll: self.toll_factor, distance: self.distance_factor };
        let choice = RouteChoice::from_thetas(self.logit, self.probit)?;
        let scenario = Scenario::read(&self.net, &self.trips, factors, workers)?;
        scenario.with_demand_scaled(self.demand_scale)?.with_choice(choice)
    }

    /// Refuses, before the work is done, a file that cannot or should not be written.
    fn check_output(&self, path: &Path) -> Result<()> {
        let same = |input: &PathBuf| input.canonicalize().ok() == path.canonicalize().ok();
        let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty());
        let cause = if [&self.net, &self.trips].into_iter().any(same) {
            "this is an input file, and would be overwritten"
        } else if path.is_dir() || parent.is_some_and(|parent| !parent.is_dir()) {
            "this is a folder, or lies in one that does not exist"
        } else {
            return Ok(());
        };
        Err(Place::file(path).error(cause).fix("name another file"))
    }
}

/// Find the equilibrium of a road network, with a certificate
#[derive(clap::Args)]
#[command(after_help = "Examples:
  simprove assign city_net.tntp city_trips.tntp --flows flows.csv
  simprove assign city_net.tntp city_trips.tntp --system-optimum
  simprove assign city_net.tntp city_trips.tntp --solver bfw --gap 1e-4")]
pub struct Arguments {
    #[command(flatten)]
    roads: Roads,
    /// swap, algb, gp, bfw, cfw, fw, msa, aon, so-swap, so-bfw, sue-msa or sue-probit-msa
    /// [default: swap]
    #[arg(long, value_name = "S")]
    solver: Option<String>,
    /// The relative gap to reach [default: 1e-10 for swap and algb, otherwise 1e-4]
    #[arg(long, value_name = "G")]
    gap: Option<f64>,
    /// Stop after this many iterations [default: 10000; 1000 with --logit or --probit]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    iterations: Option<u64>,
    /// Stop after this much solving
    #[arg(long, value_name = "SECONDS")]
    time_limit: Option<f64>,
    /// Write each link's flow and cost, as CSV if the name ends in .csv and otherwise as TNTP
    #[arg(long, value_name = "FILE")]
    flows: Option<PathBuf>,
    /// Write the cost from each zone to each zone, as CSV
    #[arg(long, value_name = "FILE")]
    zone_costs: Option<PathBuf>,
    /// Write each path in use with its flow, as CSV
    #[arg(long, value_name = "FILE")]
    paths: Option<PathBuf>,
    /// Keep the result, the flows and a report in this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    compute: Compute,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<()> {
        let options = AssignOptions {
            solver: self.solver.as_deref().map(Solver::named).transpose()?,
            system_optimum: self.roads.system_optimum,
            gap: self.gap,
            iterations: self.iterations,
            time_limit: self.time_limit,
            seed: self.compute.seed.unwrap_or(0),
        };
        let workers = Workers::new(self.compute.workers().get())?;
        let scenario = self.roads.read(&workers)?;
        self.out.as_deref().map(folder::claim).transpose()?;
        for path in [&self.flows, &self.zone_costs, &self.paths].into_iter().flatten() {
            self.roads.check_output(path)?;
        }
        let mut meter = Meter::new();
        let found = traffic::assign(&scenario, &options, None, &workers, &mut |at| {
            meter.show(Duration::from_secs_f64(at.wall_ms / 1e3), || {
                let gap = at.own_gap.map(|gap| format!(", gap {}", readable(gap, 3)));
                format!("iteration {}{}", at.iterations, gap.unwrap_or_default())
            });
            Ok(())
        })?;
        drop(meter);
        self.flows.map(|path| found.write_flows(&path)).transpose()?;
        self.zone_costs.map(|path| found.write_zone_costs(&path)).transpose()?;
        self.out.as_deref().map(|out| traffic::save(&found, out)).transpose()?;
        save_report(&found.result, self.out.as_deref())?;
        self.paths.map(|path| found.write_paths(&path)).transpose()?;
        output.print(&found.result, || simprove_report::text::assign(&found.result))?;
        self.out.inspect(|out| output.remark(&format!("\nResults are in {}", out.display())));
        Ok(())
    }
}
