//! Gradient projection: each pair in turn moves flow from its dearer paths to its cheapest.

use simprove_core::Result;

use super::Meter;
use super::averaging::relative_gap;
use super::roads::{Roads, cancel_shared};
use crate::PathFlow;
use crate::cost::Curves;
use crate::loading::{Loader, link_flows};
use crate::routes::Routes;

/// Sweeps over the pairs between two searches for new paths.
const SWEEPS: usize = 4;

fn paths_of(routes: &[Routes]) -> impl Iterator<Item = PathFlow> {
    routes.iter().flat_map(Routes::used_paths).map(|(_, path)| path)
}

pub(super) fn solve(loader: Loader, curves: &Curves, meter: &mut Meter) -> Result<Vec<f64>> {
    let links = curves.0.len();
    let start = loader.shortest_routes(&curves.empty_costs());
    let mut pairs: Vec<Vec<PathFlow>> = paths_of(&start).map(|path| vec![path]).collect();
    meter.charge(1);
    let (mut from, mut to, mut counts) = (Vec::new(), Vec::new(), vec![0; links]);
    loop {
        let mut flows = vec![0.0; links];
        for path in pairs.iter().flatten() {
            path.links.iter().for_each(|&link| flows[link as usize] += path.flow);
        }
        let mut roads = Roads::new(curves, flows);
        let shortest = loader.shortest_routes(&roads.costs);
        meter.charge(1);
        let load = link_flows(&shortest, links, loader.workers);
        if meter.record(&roads.flows, Some(relative_gap(&roads.flows, &load, &roads.costs)))? {
            return Ok(roads.flows);
        }
        for (paths, new) in pairs.iter_mut().zip(paths_of(&shortest)) {
            if paths.iter().all(|path| path.links != new.links) {
                paths.push(PathFlow { flow: 0.0, ..new });
            }
        }
        for _ in 0..SWEEPS {
            for paths in pairs.iter_mut().filter(|paths| paths.len() > 1) {
                let costs = paths.iter().map(|path| roads.cost_and_slope(&path.links).0);
                let cheapest = costs.enumerate().min_by(|a, b| a.1.total_cmp(&b.1));
                paths.swap(0, cheapest.map_or(0, |cheapest| cheapest.0));
                for other in 1..paths.len() {
                    from.clone_from(&paths[other].links);
                    to.clone_from(&paths[0].links);
                    cancel_shared(&mut from, &mut to, &mut counts);
                    let moved = roads.balance(&from, &to, 0.0, paths[other].flow);
                    paths[other].flow -= moved;
                    paths[0].flow += moved;
                }
            }
        }
        pairs.iter_mut().for_each(|paths| paths.retain(|path| path.flow > 0.0));
    }
}
