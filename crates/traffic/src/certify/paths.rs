//! Flows that say whose trips they are, and so can be checked against the demand directly.

use std::collections::BTreeMap;

use simprove_core::text::readable;
use simprove_core::{Error, Result};

use super::audit::Fault;
use super::{Certificate, Certifier, Evidence};
use crate::demand::Origin;
use crate::graph::Graph;
use crate::loading::link_flows;
use crate::routes::{Path, Routes, Step};

/// Flows carry a demand beyond doubt if they match it to this share, which allows for rounding.
const EXACT: f64 = 1e-13;
/// Beyond this share they do not carry it. In between, they are audited as link flows.
const WRONG: f64 = 1e-6;

/// The trips on one path.
#[derive(Clone, Debug, PartialEq)]
pub struct PathFlow {
    /// Its links in the order driven, as places in the network's list, from 0.
    pub links: Vec<u32>,
    /// How many trips take it.
    pub flow: f64,
}

/// The largest share by which flows miss a demand, and where.
#[derive(Default)]
struct Mismatch {
    share: f64,
    cause: String,
}

impl Mismatch {
    #[inline]
    fn note(&mut self, miss: f64, size: f64, cause: impl FnOnce() -> String) {
        if miss.is_nan() || miss.abs() > self.share.max(EXACT) * size {
            *self = Self { share: (miss.abs() / size).min(f64::INFINITY), cause: cause() };
        }
    }

    fn worst(all: impl IntoIterator<Item = Self>) -> Evidence {
        match all.into_iter().max_by(|a, b| a.share.total_cmp(&b.share)).unwrap_or_default() {
            worst if worst.share <= EXACT => Evidence::CarriesDemand,
            worst if worst.share <= WRONG => Evidence::None,
            worst => Evidence::Against(Fault::new(worst.cause)),
        }
    }
}

impl Certifier<'_> {
    /// Scores flows by path. A list of links that is not a path between two zones is an error.
    pub fn certify_paths(&self, paths: &[PathFlow]) -> Result<Certificate> {
        let network = self.loader.scenario.network();
        let (links, zones) = (network.links(), network.header().zones);
        let mut origins = BTreeMap::new();
        for (number, path) in (1..).zip(paths) {
            let error = |cause: String| Error::input(format!("path {number} {cause}"));
            if path.links.is_empty() || path.links.iter().any(|&link| link as usize >= links.len())
            {
                return Err(error(format!("must list some of the {} links", links.len())));
            }
            let from = links[path.links[0] as usize].tail;
            let to = links[path.links[path.links.len() - 1] as usize].head;
            if from > zones || to > zones {
                return Err(error(format!(
                    "leads from node {from} to node {to}, not between zones"
                )));
            }
            let routes = origins.entry(from).or_insert_with(|| Routes::new(from - 1));
            let last = path.links.iter().fold(0, |after, &link| {
                routes.steps.push(Step { after, link });
                routes.steps.len() as u32 - 1
            });
            routes.paths.push(Path { last, destination: to - 1, flow: path.flow });
        }
        let mut routes: Vec<Routes> = origins.into_values().collect();
        routes.iter_mut().for_each(|routes| routes.paths.sort_by_key(|path| path.destination));
        Ok(self.certify_routes(&routes)?.0)
    }

    /// The certificate of routes that ascend by zone, and the link flows that they add up to.
    pub(crate) fn certify_routes(&self, routes: &[Routes]) -> Result<(Certificate, Vec<f64>)> {
        let (graph, workers) = (self.loader.graph(), self.loader.workers);
        let flows = link_flows(routes, graph.heads.len(), workers);
        let (origins, none) = (self.loader.origins(), Origin::default());
        let mut found = workers.map(routes.chunks(16), Vec::new, |at, part| {
            let mut mismatch = Mismatch::default();
            for routes in part {
                let origin = origins.binary_search_by_key(&routes.zone, |origin| origin.zone);
                check_routes(
                    graph,
                    routes,
                    origin.map_or(&none, |i| &origins[i]),
                    at,
                    &mut mismatch,
                );
            }
            mismatch
        });
        let unserved =
            |origin: &&Origin| routes.binary_search_by_key(&origin.zone, |r| r.zone).is_err();
        found.extend(origins.iter().find(unserved).map(|origin| Mismatch {
            share: 1.0,
            cause: format!("no path carries the trips from zone {}", origin.zone + 1),
        }));
        Ok((self.judge(&flows, Mismatch::worst(found))?, flows))
    }

    /// Scores flows by origin: (zone numbered from 1, link from 0, flow), in any order.
    pub fn certify_origins(&self, entries: &[(u32, u32, f64)]) -> Result<Certificate> {
        let (network, graph) = (self.loader.scenario.network(), self.loader.graph());
        let (zones, links) = (network.header().zones, network.links().len());
        let mut by_zone = vec![Vec::new(); zones as usize];
        for &(zone, link, flow) in entries {
            if !(1..=zones).contains(&zone) || link as usize >= links {
                let cause = format!("there is no zone {zone}, or no link {}", u64::from(link) + 1);
                return Err(Error::input(cause));
            }
            by_zone[zone as usize - 1].push((link as usize, flow));
        }
        let (mut flows, mut mismatch) = (vec![0.0; links], Mismatch::default());
        let mut origins = self.loader.origins().iter().peekable();
        let mut gained = vec![0.0; graph.vertices];
        for (own, zone) in by_zone.iter().zip(0..) {
            let origin = origins.next_if(|origin| origin.zone == zone);
            let mut size = 0.0;
            let mut touched = vec![(zone, zone + 1)];
            for (to, trips) in origin.into_iter().flat_map(Origin::pairs) {
                gained[graph.sinks[to as usize] as usize] -= trips;
                gained[zone as usize] += trips;
                touched.push((graph.sinks[to as usize], to + 1));
                size += trips;
            }
            for &(link, flow) in own {
                let ends = &network.links()[link];
                touched.extend([(graph.tails[link], ends.tail), (graph.heads[link], ends.head)]);
                flows[link] += flow;
                gained[graph.heads[link] as usize] += flow;
                gained[graph.tails[link] as usize] -= flow;
                mismatch.note(flow.min(0.0), size, || {
                    format!("zone {} has a flow of {flow} on {}", zone + 1, network.describe(link))
                });
            }
            for (vertex, node) in touched {
                let miss = std::mem::take(&mut gained[vertex as usize]);
                mismatch.note(miss, size, || {
                    let (zone, miss) = (zone + 1, readable(miss.abs(), 6));
                    format!("the flows from zone {zone} miss its trips by {miss} at node {node}")
                });
            }
        }
        self.judge(&flows, Mismatch::worst([mismatch]))
    }
}

/// Checks that each step starts where the one before it ended, and that each pair has its trips.
fn check_routes(
    graph: &Graph,
    routes: &Routes,
    origin: &Origin,
    at: &mut Vec<u32>,
    found: &mut Mismatch,
) {
    let from = routes.zone + 1;
    at.clear();
    at.push(routes.zone);
    at.extend(routes.steps[1..].iter().map(|step| graph.heads[step.link as usize]));
    let broken = |step: &&Step| graph.tails[step.link as usize] != at[step.after as usize];
    if let Some(step) = routes.steps[1..].iter().find(broken) {
        let cause = format!(
            "a path from zone {from} reaches link {} by a jump, or through a node that may not be crossed",
            step.link + 1
        );
        return found.note(1.0, 1.0, || cause);
    }
    let mut compare = |to: u32, carried: f64, trips: f64| {
        found.note(carried - trips, trips, || {
            let [carried, trips] = [carried, trips].map(|number| readable(number, 9));
            format!(
                "the paths from zone {from} to zone {} carry {carried} of {trips} trips",
                to + 1
            )
        });
    };
    let mut paths = routes.paths.iter().peekable();
    for (to, trips) in origin.pairs().chain([(u32::MAX, 0.0)]) {
        let mut carried = 0.0;
        while let Some(path) = paths.next_if(|path| path.destination <= to) {
            let arrives =
                path.destination == to && at[path.last as usize] == graph.sinks[to as usize];
            if arrives && path.flow >= 0.0 {
                carried += path.flow;
            } else {
                compare(path.destination, path.flow, if arrives { trips } else { 0.0 });
            }
        }
        compare(to, carried, trips);
    }
}
