//! Networks, trips and flows in TNTP and CSV files.

mod flows;
mod net;
mod tntp;
mod trips;
mod write;

use std::collections::HashSet;
use std::path::Path;

use simprove_core::Result;
use simprove_core::text::counted;

pub use flows::{Flows, read_flows};
pub use write::write_tntp;
pub(crate) use write::{write_flows, write_paths, write_zone_costs};

use crate::{Demand, Network, Workers};

/// The weights of toll and distance in a link's cost. One that is not given here comes from the
/// `<TOLL FACTOR>` or `<DISTANCE FACTOR>` tag of the trips file, then of the net file, or is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Factors {
    /// The time that one unit of toll is worth.
    pub toll: Option<f64>,
    /// The time that one unit of length is worth.
    pub distance: Option<f64>,
}

impl Factors {
    fn or(self, other: Self) -> Self {
        Self { toll: self.toll.or(other.toll), distance: self.distance.or(other.distance) }
    }
}

fn is_csv(path: &Path) -> bool {
    path.extension()
        .is_some_and(|end| end.eq_ignore_ascii_case("csv") || end.eq_ignore_ascii_case("tsv"))
}

/// Reads a TNTP net file.
pub fn read_network(path: &Path, factors: Factors, workers: &Workers) -> Result<Network> {
    let (header, links, _) = net::read(path, factors, workers)?;
    Network::new(header, links)
}

/// Reads trips between `zones` zones, as TNTP or CSV by the file's extension.
pub fn read_demand(path: &Path, zones: u32, workers: &Workers) -> Result<Demand> {
    Ok(trips::Source::open(path)?.read(zones, workers)?.0)
}

/// The network, the demand, and notes on how they were read.
pub(crate) fn read_both(
    net: &Path,
    trips: &Path,
    factors: Factors,
    workers: &Workers,
) -> Result<(Network, Demand, Vec<String>)> {
    let source = trips::Source::open(trips);
    let in_trips = source.as_ref().map_or(Ok(Factors::default()), trips::Source::factors);
    let (header, links, factors) = net::read(net, factors.or(in_trips?), workers)?;
    let source = source?;
    let (read, network) =
        workers.join(|| source.read(header.zones, workers), || Network::new(header, links));
    let ((demand, mut notes), network) = (read?, network?);
    let links = network.links();
    let mut seen = HashSet::with_capacity(links.len());
    let parallel = links.iter().filter(|link| !seen.insert((link.tail, link.head))).count();
    if parallel > 0 {
        notes.push(format!(
            "The network has {} parallel to an earlier one. Each is a road of its own; delete the \
             rows of any that should not count.",
            counted(parallel, "link")
        ));
    }
    let tolled = links.iter().filter(|link| link.toll != 0.0).count();
    if tolled > 0 && factors.toll.is_none() {
        notes.push(format!(
            "No toll factor is given, so drivers ignore the toll on {}.",
            counted(tolled, "link")
        ));
    }
    Ok((network, demand, notes))
}
