//! Passes over all origins at fixed link costs.

use std::borrow::Borrow;

use simprove_core::random::Stream;

use crate::demand::Origin;
use crate::graph::{Graph, LANES, Labels, Metric};
use crate::routes::{Routes, Tracer, View};
use crate::sum::{compensated, share};
use crate::{Scenario, Workers};

/// Origins are loaded in this many parts, whatever the workers, so that sums keep their order.
const PARTS: usize = 16;

/// Calls `visit` with the shortest-path costs from each origin.
pub(crate) fn each_view(
    metric: &Metric,
    origins: &[Origin],
    labels: &mut Labels,
    mut visit: impl FnMut(&Origin, View),
) {
    for batch in origins.chunks(LANES) {
        metric.search(batch.iter().map(|origin| origin.zone), labels);
        for (lane, origin) in batch.iter().enumerate() {
            visit(origin, View { metric, labels, lane });
        }
    }
}

/// The sum of the link flows that `load` adds for each part of `items`.
pub(crate) fn sum_of_parts<T: Sync, S>(
    items: &[T],
    links: usize,
    workers: &Workers,
    scratch: impl Fn() -> S + Sync,
    load: impl Fn(&mut S, &[T], &mut [f64]) + Sync,
) -> Vec<f64> {
    let size = items.len().div_ceil(PARTS).max(1).next_multiple_of(LANES);
    let parts = workers.map(items.chunks(size), scratch, |scratch, part| {
        let mut flows = vec![0.0; links];
        load(scratch, part, &mut flows);
        flows
    });
    let add = |mut sum: Vec<f64>, part: Vec<f64>| {
        sum.iter_mut().zip(part).for_each(|(sum, flow)| *sum += flow);
        sum
    };
    parts.into_iter().reduce(add).unwrap_or_else(|| vec![0.0; links])
}

/// The link flows of these routes.
pub(crate) fn link_flows(
    routes: &[impl Borrow<Routes> + Sync],
    links: usize,
    workers: &Workers,
) -> Vec<f64> {
    sum_of_parts(routes, links, workers, Vec::new, |carried, part, flows| {
        part.iter().for_each(|routes| routes.borrow().load(flows, carried));
    })
}

/// A scenario with the threads that load it.
#[derive(Clone, Copy)]
pub(crate) struct Loader<'a> {
    pub scenario: &'a Scenario,
    pub workers: &'a Workers,
}

impl<'a> Loader<'a> {
    pub fn graph(self) -> &'a Graph {
        &self.scenario.network().graph
    }

    pub fn origins(self) -> &'a [Origin] {
        &self.scenario.demand().origins
    }

    /// The result of `work` for each origin.
    pub fn map_views<S, R: Send>(
        self,
        costs: &[f64],
        scratch: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, &Origin, View) -> R + Sync,
    ) -> Vec<R> {
        let metric = self.graph().metric(costs);
        let scratch = || (Labels::new(self.graph()), scratch());
        let batches = self.origins().chunks(LANES);
        let results = self.workers.map(batches, scratch, |(labels, own), batch| {
            let mut results = Vec::with_capacity(LANES);
            each_view(&metric, batch, labels, |origin, view| results.push(work(own, origin, view)));
            results
        });
        results.into_iter().flatten().collect()
    }

    /// What all trips would cost on their shortest paths (SPTT).
    pub fn shortest_total(self, costs: &[f64]) -> f64 {
        let total = |_: &mut (), origin: &Origin, view: View| {
            compensated(origin.pairs().map(|(zone, trips)| trips * view.cost_to(zone)))
        };
        compensated(self.map_views(costs, || (), total))
    }

    /// Each pair's whole demand on one shortest path.
    pub fn shortest_routes(self, costs: &[f64]) -> Vec<Routes> {
        self.map_views(costs, || Tracer::new(self.graph()), Tracer::all_or_nothing)
    }

    /// The link flows of [`Self::shortest_routes`], without keeping the routes.
    pub fn all_or_nothing(self, costs: &[f64]) -> Vec<f64> {
        let (graph, metric) = (self.graph(), self.graph().metric(costs));
        let scratch = || (Labels::new(graph), Tracer::new(graph), Vec::new());
        sum_of_parts(self.origins(), costs.len(), self.workers, scratch, |own, part, flows| {
            each_view(&metric, part, &mut own.0, |origin, view| {
                own.1.all_or_nothing(origin, view).load(flows, &mut own.2);
            });
        })
    }

    /// All-or-nothing at costs perceived with an error of variance `theta` · free-flow time.
    pub fn probit(self, costs: &[f64], theta: f64, mut normal: impl FnMut() -> f64) -> Vec<f64> {
        let links = self.scenario.network().links().iter().zip(costs);
        let perceived = links
            .map(|(link, cost)| (cost + (theta * link.free_flow_time).sqrt() * normal()).max(1e-9));
        self.all_or_nothing(&perceived.collect::<Vec<_>>())
    }

    /// The mean of `draws` probit loadings.
    pub fn mean_probit(self, costs: &[f64], theta: f64, draws: u32, rng: &mut Stream) -> Vec<f64> {
        let mut mean = vec![0.0; costs.len()];
        for _ in 0..draws {
            let flows = self.probit(costs, theta, || rng.normal());
            mean.iter_mut().zip(flows).for_each(|(mean, flow)| *mean += flow / f64::from(draws));
        }
        mean
    }

    /// Logit route choice over the links that lead away from the origin (Dial, 1971).
    pub fn logit(self, costs: &[f64], theta: f64) -> Vec<f64> {
        let graph = self.graph();
        let load = |_: &mut (), part: &[Origin], flows: &mut [f64]| {
            part.iter().for_each(|origin| load_logit(graph, origin, costs, theta, flows));
        };
        sum_of_parts(self.origins(), costs.len(), self.workers, || (), load)
    }

    /// How far flows are from their own loading: Σ |flow − loaded| over all trips.
    pub fn residual(self, flows: &[f64], loaded: impl IntoIterator<Item = f64>) -> f64 {
        let apart = flows.iter().zip(loaded).map(|(flow, loaded)| (flow - loaded).abs());
        share(compensated(apart), self.scenario.demand().total())
    }
}

fn load_logit(graph: &Graph, origin: &Origin, costs: &[f64], theta: f64, flows: &mut [f64]) {
    let tree = graph.tree(origin.zone, costs);
    // Logarithms, as the weight of a vertex counts its paths. A vertex not yet seen has none.
    let mut weights = vec![f64::NEG_INFINITY; graph.vertices];
    weights[origin.zone as usize] = 0.0;
    let mut shares: Vec<(u32, f64)> = Vec::new();
    for &vertex in &tree.order[1..] {
        let (label, first) = (tree.labels[vertex as usize], shares.len());
        for before in graph.incoming.of(vertex) {
            let earlier = tree.labels[before.vertex as usize];
            let (weight, cost) = (weights[before.vertex as usize], costs[before.link as usize]);
            // A link that costs nothing leads no further away, yet may be the only way in.
            if weight.is_finite() && (earlier < label || earlier + cost == label) {
                shares.push((before.link, weight + theta * (label - (earlier + cost))));
            }
        }
        let own = &mut shares[first..];
        let top = own.iter().fold(f64::NEG_INFINITY, |top, share| top.max(share.1));
        own.iter_mut().for_each(|share| share.1 = (share.1 - top).exp());
        let sum: f64 = own.iter().map(|share| share.1).sum();
        own.iter_mut().for_each(|share| share.1 /= sum);
        weights[vertex as usize] = top + sum.ln();
    }
    let mut volumes = vec![0.0; graph.vertices];
    origin.pairs().for_each(|(zone, trips)| volumes[graph.sinks[zone as usize] as usize] = trips);
    for &(link, share) in shares.iter().rev() {
        let flow = share * volumes[graph.heads[link as usize] as usize];
        flows[link as usize] += flow;
        volumes[graph.tails[link as usize] as usize] += flow;
    }
}
