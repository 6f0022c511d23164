//! Algorithm B (Dial, 2006). Each origin's flow stays on a bush, a set of links without cycles,
//! and moves from the dearest used path to a vertex to the cheapest.

use simprove_core::Result;

use super::Meter;
use super::roads::Roads;
use crate::cost::Curves;
use crate::demand::Origin;
use crate::graph::{Graph, NONE};
use crate::loading::Loader;
use crate::sum::{dot, share};

/// The most rounds of shifts between two updates of the bushes.
const ROUNDS: usize = 10;

struct Bush {
    /// Each link with the origin's flow on it. Links into a vertex come before those out of it.
    links: Vec<(u32, f64)>,
    origin: u32,
    /// A flow below this is a remainder of rounding.
    negligible: f64,
}

/// The cheapest and the dearest way to a vertex, each with its last entry in the bush.
#[derive(Clone, Copy)]
struct Label {
    least: (f64, u32),
    most: (f64, u32),
}

impl Bush {
    fn new(graph: &Graph, origin: &Origin, costs: &[f64]) -> Self {
        let tree = graph.tree(origin.zone, costs);
        let mut volumes = vec![0.0; graph.vertices];
        origin.pairs().for_each(|(to, trips)| volumes[graph.sinks[to as usize] as usize] = trips);
        let mut links = Vec::new();
        for &vertex in tree.order[1..].iter().rev() {
            let (link, volume) = (tree.links[vertex as usize], volumes[vertex as usize]);
            volumes[graph.tails[link as usize] as usize] += volume;
            links.push((link, volume));
        }
        links.reverse();
        Self { links, origin: origin.zone, negligible: 1e-15 * volumes[origin.zone as usize] }
    }

    /// The dearest ways take only links with more flow than `above`.
    fn labels(&self, graph: &Graph, costs: &[f64], above: f64) -> Vec<Label> {
        let unreached = Label { least: (f64::INFINITY, NONE), most: (f64::NEG_INFINITY, NONE) };
        let mut labels = vec![unreached; graph.vertices];
        labels[self.origin as usize] = Label { least: (0.0, NONE), most: (0.0, NONE) };
        for (&(link, flow), entry) in self.links.iter().zip(0..) {
            let (from, cost) = (labels[graph.tails[link as usize] as usize], costs[link as usize]);
            let to = &mut labels[graph.heads[link as usize] as usize];
            if from.least.0 + cost < to.least.0 {
                to.least = (from.least.0 + cost, entry);
            }
            if flow > above && from.most.0 + cost > to.most.0 {
                to.most = (from.most.0 + cost, entry);
            }
        }
        labels
    }

    /// Drops unused links, and adds those that shorten a dearest way, which closes no cycle.
    fn update(&mut self, graph: &Graph, costs: &[f64]) {
        let labels = self.labels(graph, costs, self.negligible);
        let mut entry = 0;
        self.links.retain(|&(link, flow)| {
            let fed = labels[graph.tails[link as usize] as usize].most.0.is_finite();
            entry += 1;
            (fed && flow > self.negligible)
                || labels[graph.heads[link as usize] as usize].least.1 == entry - 1
        });
        let labels = self.labels(graph, costs, -1.0);
        let mut flows = vec![None; costs.len()];
        self.links.iter().for_each(|&(link, flow)| flows[link as usize] = Some(flow));
        let mut waiting = vec![0_u32; graph.vertices];
        for (link, flow) in flows.iter_mut().enumerate() {
            let [from, to] =
                [&graph.tails, &graph.heads].map(|end| labels[end[link] as usize].most.0);
            if from.is_finite() && from + costs[link] < to {
                flow.get_or_insert(0.0);
            }
            waiting[graph.heads[link] as usize] += u32::from(flow.is_some());
        }
        self.links.clear();
        let mut ready = vec![self.origin];
        while let Some(vertex) = ready.pop() {
            let arriving = graph.incoming.of(vertex).iter();
            self.links
                .extend(arriving.filter_map(|arc| Some((arc.link, flows[arc.link as usize]?))));
            for next in
                graph.outgoing.of(vertex).iter().filter(|arc| flows[arc.link as usize].is_some())
            {
                waiting[next.vertex as usize] -= 1;
                if waiting[next.vertex as usize] == 0 {
                    ready.push(next.vertex);
                }
            }
        }
    }

    /// One shift at each vertex, the farthest first. True if any flow moved.
    fn shift(&mut self, graph: &Graph, roads: &mut Roads) -> bool {
        let labels = self.labels(graph, &roads.costs, self.negligible);
        let mut moved_any = false;
        for entry in (0..self.links.len() as u32).rev() {
            let label = labels[graph.heads[self.links[entry as usize].0 as usize] as usize];
            if label.most.1 != entry || label.least.1 == entry {
                continue;
            }
            let tail = |entry: u32| graph.tails[self.links[entry as usize].0 as usize] as usize;
            // The entries into a vertex are adjacent, so they also order the vertices.
            let place = |vertex: usize| labels[vertex].least.1.wrapping_add(1);
            let (mut dear, mut cheap) = (vec![entry], vec![label.least.1]);
            let (mut on_dear, mut on_cheap) = (tail(entry), tail(label.least.1));
            while on_dear != on_cheap {
                if place(on_dear) > place(on_cheap) {
                    dear.push(labels[on_dear].most.1);
                    on_dear = tail(labels[on_dear].most.1);
                } else {
                    cheap.push(labels[on_cheap].least.1);
                    on_cheap = tail(labels[on_cheap].least.1);
                }
            }
            let room = dear.iter().map(|&at| self.links[at as usize].1).fold(f64::MAX, f64::min);
            let [from, to] = [&dear, &cheap].map(|entries| {
                entries.iter().map(|&at| self.links[at as usize].0).collect::<Vec<_>>()
            });
            let moved = roads.balance(&from, &to, 0.0, room);
            dear.iter().for_each(|&at| self.links[at as usize].1 -= moved);
            cheap.iter().for_each(|&at| self.links[at as usize].1 += moved);
            moved_any |= moved > 0.0;
        }
        moved_any
    }
}

pub(super) fn solve(loader: Loader, curves: &Curves, meter: &mut Meter) -> Result<Vec<f64>> {
    let (graph, empty) = (loader.graph(), curves.empty_costs());
    let start = |_: &mut (), origin| Bush::new(graph, origin, &empty);
    let mut bushes = loader.workers.map(loader.origins().iter(), || (), start);
    meter.charge(1);
    let loaded = |bushes: &[Bush]| {
        let mut flows = vec![0.0; empty.len()];
        let entries = bushes.iter().flat_map(|bush| &bush.links);
        entries.for_each(|&(link, flow)| flows[link as usize] += flow);
        Roads::new(curves, flows)
    };
    let mut roads = loaded(&bushes);
    loop {
        meter.charge(1);
        for round in 0..ROUNDS {
            meter.charge(1);
            let mut moved = false;
            for bush in &mut bushes {
                if round == 0 {
                    bush.update(graph, &roads.costs);
                }
                moved |= bush.shift(graph, &mut roads);
            }
            if !moved {
                break;
            }
        }
        roads = loaded(&bushes);
        meter.charge(1);
        let total = dot(&roads.flows, &roads.costs);
        let gap = share(total - loader.shortest_total(&roads.costs), total);
        if meter.record(&roads.flows, Some(gap))? {
            return Ok(roads.flows);
        }
    }
}
