//! The default solver: path flows, balanced by swaps that many pairs share.
//!
//! An iteration has two halves. First, for all origins in parallel and at fixed costs, each pair
//! gains its shortest path if that is new, and offers to swap flow between its paths. Pairs whose
//! paths differ in the same links offer the same swap, as in Bar-Gera's (2010) paired alternative
//! segments. So the second half, which finds how much each swap should move, has far fewer
//! unknowns than there are pairs. Each pair then moves its share.

mod batch;
mod market;

use simprove_core::Result;

use super::Meter;
use super::roads::Roads;
use crate::Workers;
use crate::cost::Curves;
use crate::demand::Origin;
use crate::graph::{LANES, Labels};
use crate::loading::{Loader, each_view, link_flows};
use crate::routes::{Path, Routes, Tracer, View};
use crate::sum::{dot, share};
use batch::{Batch, ByKey, Scratch, Spelling};
use market::Swap;

/// Costs that differ by less than this share may differ only by rounding.
const ROUNDING: f64 = 4.0 * f64::EPSILON;
/// A path that saves this share of its pair's cost is always worth adding.
const WIDEST_MARGIN: f64 = 0.3;
/// The empty network is filled in this many stages.
const STAGES: usize = 8;
/// The solver gives up after this many iterations without a new least gap.
const PATIENCE: u32 = 25;

/// What the solver ends with.
pub(crate) struct Solution {
    pub routes: Vec<Routes>,
    pub flows: Vec<f64>,
}

/// Solves from the empty network, or from an `earlier` solution on the same roads.
pub(crate) fn solve(
    loader: Loader,
    curves: &Curves,
    earlier: Option<&Solution>,
    meter: &mut Meter,
) -> Result<Solution> {
    let (graph, workers) = (loader.graph(), loader.workers);
    let (mut batches, mut roads) = start(loader, curves, earlier);
    meter.charge(1);
    let (mut parts, mut least, mut stalled) = (Vec::new(), f64::INFINITY, 0);
    let mut margin = if earlier.is_some() { ROUNDING } else { WIDEST_MARGIN };
    loop {
        let metric = graph.metric(&roads.costs);
        let excess = workers.map(
            batches.iter_mut(),
            || Scratch::new(graph),
            |scratch, batch| {
                batch.settle(&parts, scratch);
                batch.survey(&metric, margin, scratch)
            },
        );
        meter.charge(1);
        let excess: f64 = excess.iter().sum();
        let gap = share(excess, dot(&roads.flows, &roads.costs));
        stalled = if gap < least { 0 } else { stalled + 1 };
        least = least.min(gap);
        if meter.record(&roads.flows, Some(gap))? || stalled == PATIENCE || gap <= f64::EPSILON {
            let routes = batches.into_iter().flat_map(|batch| batch.routes).collect();
            return Ok(Solution { routes, flows: roads.flows });
        }
        if gap < 1e-10 {
            // The flows have been kept up by differences, whose rounding now begins to matter.
            roads = Roads::new(curves, flows_of(batches.iter(), curves.0.len(), workers));
        }
        let (rooms, spellings) = merge_offers(&mut batches, curves.0.len(), workers);
        let sides = spellings.iter().flat_map(Spelling::sides);
        let mut swaps = Vec::with_capacity(rooms.len());
        swaps.extend(sides.zip(rooms).map(|(sides, room)| Swap { sides, room, moved: 0.0 }));
        market::clear(&mut swaps, &mut roads, gap, excess);
        parts = swaps.iter().map(Swap::parts).collect();
        // A path that gains less than half the average gap would mostly be dropped again.
        margin = (0.5 * gap).clamp(ROUNDING, WIDEST_MARGIN);
    }
}

fn flows_of<'a>(
    batches: impl Iterator<Item = &'a Batch>,
    links: usize,
    workers: &Workers,
) -> Vec<f64> {
    link_flows(&batches.flat_map(|batch| &batch.routes).collect::<Vec<_>>(), links, workers)
}

/// The first routes. An empty network is filled in stages, each of which avoids the congestion
/// that the earlier ones caused.
fn start<'a>(
    loader: Loader,
    curves: &'a Curves,
    earlier: Option<&Solution>,
) -> (Vec<Batch>, Roads<'a>) {
    let (graph, links) = (loader.graph(), curves.0.len());
    let origins: Vec<&[Origin]> = loader.origins().chunks(LANES).collect();
    let stages = if earlier.is_some() { 1 } else { origins.len().min(STAGES) };
    let mut batches: Vec<Batch> = origins.iter().map(|_| Batch::default()).collect();
    let mut flows = vec![0.0; links];
    for stage in 0..stages {
        let costs = curves.costs(earlier.map_or(&flows, |earlier| &earlier.flows));
        let (metric, known) =
            (graph.metric(&costs), earlier.map_or(&[][..], |earlier| &earlier.routes));
        let own = batches.iter_mut().zip(&origins).skip(stage).step_by(stages);
        let scratch = || (Labels::new(graph), Tracer::new(graph));
        loader.workers.map(own, scratch, |(labels, tracer), (batch, origins)| {
            let mut routes = Vec::with_capacity(LANES);
            each_view(&metric, origins, labels, |origin, view| {
                routes.push(resumed(tracer, origin, view, known))
            });
            *batch = Batch::new(routes);
        });
        let added = flows_of(batches.iter().skip(stage).step_by(stages), links, loader.workers);
        flows.iter_mut().zip(added).for_each(|(flow, added)| *flow += added);
    }
    (batches, Roads::new(curves, flows))
}

/// An origin's routes from an earlier solution, with each pair's flows scaled to its demand now.
/// A pair that is new takes its shortest path.
fn resumed(tracer: &mut Tracer, origin: &Origin, view: View, earlier: &[Routes]) -> Routes {
    let Ok(at) = earlier.binary_search_by_key(&origin.zone, |routes| routes.zone) else {
        return tracer.all_or_nothing(origin, view);
    };
    let mut routes = Routes { steps: earlier[at].steps.clone(), ..Routes::new(origin.zone) };
    let mut old = earlier[at].paths.chunk_by(|a, b| a.destination == b.destination).peekable();
    tracer.measure(&routes, view.metric.costs);
    for (destination, trips) in origin.pairs() {
        while old.next_if(|pair| pair[0].destination < destination).is_some() {}
        let pair = old.next_if(|pair| pair[0].destination == destination).unwrap_or_default();
        let before: f64 = pair.iter().map(|path| path.flow).sum();
        if before > 0.0 {
            let scaled = |path: &Path| Path { flow: trips * (path.flow / before), ..*path };
            routes.paths.extend(pair.iter().map(scaled));
        } else {
            let last = tracer.trace(&routes, view, destination, 0.0);
            routes.paths.push(Path { last, destination, flow: trips });
        }
    }
    tracer.finish(&mut routes);
    routes
}

/// The room and the links of each swap that any batch offers.
fn merge_offers(
    batches: &mut [Batch],
    links: usize,
    workers: &Workers,
) -> (Vec<[f64; 2]>, Vec<Spelling>) {
    let (mut known, mut rooms, mut firsts) = (ByKey::default(), Vec::new(), Vec::new());
    for batch in batches.iter_mut() {
        firsts.push(rooms.len() as u32);
        for offer in &mut batch.offers {
            offer.swap = *known.entry(offer.key).or_insert_with(|| {
                rooms.push([0.0; 2]);
                rooms.len() as u32 - 1
            });
            let room = &mut rooms[offer.swap as usize];
            *room = [room[0] + offer.room[0], room[1] + offer.room[1]];
        }
    }
    drop(known);
    let scratch = || (Default::default(), Vec::new(), vec![0; links]);
    let batches = batches.iter().zip(firsts);
    (rooms, workers.map(batches, scratch, |scratch, (batch, first)| batch.spell(first, scratch)))
}
