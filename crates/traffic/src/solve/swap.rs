//! The default solver: path flows, balanced by swaps that many pairs share.
//!
//! An iteration has two halves. First, for all origins in parallel and at fixed costs, each pair
//! gains its shortest path if that is new, and offers to swap flow between its paths. Pairs whose
//! paths differ in the same links offer the same swap, as in Bar-Gera's (2010) paired alternative
//! segments. So the second half, which finds how much each swap should move, has far fewer
//! unknowns than there are pairs. Each pair then moves its share.

mod market;

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use simprove_core::Result;

use super::Meter;
use super::roads::Roads;
use crate::cost::Curves;
use crate::demand::Origin;
use crate::graph::{LANES, Labels, Metric};
use crate::loading::{Loader, link_flows};
use crate::routes::{Path, Routes, Tracer, View};
use crate::sum::{dot, share};
use market::Market;

/// Costs that differ by less than this share may differ only by rounding.
const ROUNDING: f64 = 8.0 * f64::EPSILON;
/// The solver gives up after this many iterations without a new least gap.
const PATIENCE: u32 = 25;

pub(crate) fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).map_or(default, |v| v.parse().unwrap())
}

/// What the solver ends with.
pub(crate) struct Solution {
    pub routes: Vec<Routes>,
    pub flows: Vec<f64>,
}

/// Finds entries by keys that are random already.
type ByKey = HashMap<u64, u32, BuildHasherDefault<Unhashed>>;

#[derive(Default)]
struct Unhashed(u64);

impl Hasher for Unhashed {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.first_chunk().map_or(0, |key| u64::from_ne_bytes(*key));
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// The pairs of one batch that can make one swap.
#[derive(Clone, Copy)]
struct Offer {
    key: u64,
    /// The origin of one such pair, and the last steps of its paths on the two sides.
    lane: u32,
    ends: [u32; 2],
    /// The flow that can leave each side.
    room: [f64; 2],
    /// Its place in the market.
    swap: u32,
}

/// A path that can swap flow with the first path of its pair.
#[derive(Clone, Copy)]
struct Member {
    path: u32,
    /// Twice the place of the offer, plus the side that this path is on.
    offer: u32,
}

/// The origins of one search.
#[derive(Default)]
struct Batch {
    routes: Vec<Routes>,
    /// For each origin, how many paths have been dropped since its steps were last pruned.
    dropped: [usize; LANES],
    offers: Vec<Offer>,
    members: Vec<Member>,
    members_of_lane: [usize; LANES],
}

struct Scratch {
    labels: Labels,
    tracer: Tracer,
    paths: Vec<Path>,
    moved_to: Vec<u32>,
    offers: Vec<Offer>,
    members: Vec<Member>,
    known: ByKey,
}

impl Batch {
    /// Moves each pair's share of what the market decided, given as the part of each side's room.
    fn settle(&mut self, parts: &[[f64; 2]], moved_to: &mut Vec<u32>) {
        let mut members = &self.members[..];
        for (lane, routes) in self.routes.iter_mut().enumerate() {
            let own = members.split_off(..self.members_of_lane[lane]).unwrap_or_default();
            let mut emptied = 0;
            for pair in own.chunk_by(|a, b| a.path + 1 == b.path) {
                let first = pair[0].path as usize - 1;
                let each = routes.paths[first].flow / pair.len() as f64;
                let mut kept = 0.0;
                for member in pair {
                    let part = parts[self.offers[member.offer as usize / 2].swap as usize];
                    let side = member.offer as usize % 2;
                    let flow = &mut routes.paths[member.path as usize].flow;
                    let (given, taken) = (part[side] * *flow, part[1 - side] * each);
                    *flow += taken - given;
                    kept += each - taken + given;
                    emptied += usize::from(*flow == 0.0);
                }
                routes.paths[first].flow = kept;
                emptied += usize::from(kept == 0.0);
            }
            if emptied > 0 {
                routes.paths.retain(|path| path.flow > 0.0);
                self.dropped[lane] += emptied;
            }
            if self.dropped[lane] * 8 > routes.paths.len() {
                self.dropped[lane] = 0;
                routes.prune(moved_to);
            }
        }
        self.members_of_lane = [0; LANES];
    }

    /// Adds each path that beats its pair's best by more than the share `margin`, and collects the
    /// offers. Returns what the trips would save on their shortest paths.
    fn survey(&mut self, metric: &Metric, margin: f64, scratch: &mut Scratch) -> f64 {
        metric.search(self.routes.iter().map(|routes| routes.zone), &mut scratch.labels);
        let Scratch { labels, tracer, paths, offers, members, known, .. } = scratch;
        let mut excess = 0.0;
        for (lane, routes) in self.routes.iter_mut().enumerate() {
            let view = View { metric, labels, lane };
            let (mut started, members_before) = (false, members.len());
            tracer.measure(routes, metric.costs);
            paths.clear();
            for pair in routes.paths.chunk_by(|a, b| a.destination == b.destination) {
                let (destination, first) = (pair[0].destination, paths.len());
                let (shortest, mut best, mut fullest) = (view.cost_to(destination), f64::MAX, 0);
                for (at, path) in pair.iter().enumerate() {
                    let cost = tracer.reach[path.last as usize].cost;
                    excess += path.flow * (cost - shortest);
                    best = best.min(cost);
                    fullest = if path.flow > pair[fullest].flow { at } else { fullest };
                    paths.push(*path);
                }
                if best > shortest * (1.0 + margin) {
                    if !std::mem::replace(&mut started, true) {
                        tracer.start(routes, view, 0.5 * margin);
                    }
                    let last = tracer.trace(view, destination);
                    if tracer.reach[last as usize].cost < best {
                        paths.push(Path { last, destination, flow: 0.0 });
                        if *BASE_NEW > 0.0 {
                            fullest = pair.len();
                        }
                    }
                }
                if paths.len() == first + 1 {
                    continue;
                }
                paths.swap(first, first + fullest);
                let (base, others) = (paths[first], &paths[first + 1..]);
                let each = base.flow / others.len() as f64;
                for (other, path) in others.iter().zip(first as u32 + 1..) {
                    let key = |path: &Path| tracer.reach[path.last as usize].key;
                    let difference = key(other).wrapping_sub(key(&base)).cast_signed();
                    let (key, side) = (difference.unsigned_abs(), usize::from(difference < 0));
                    let offer = *known.entry(key).or_insert_with(|| {
                        let mut ends = [base.last; 2];
                        ends[side] = other.last;
                        offers.push(Offer {
                            key,
                            lane: lane as u32,
                            ends,
                            room: [0.0; 2],
                            swap: 0,
                        });
                        offers.len() as u32 - 1
                    });
                    offers[offer as usize].room[side] += other.flow;
                    offers[offer as usize].room[1 - side] += each;
                    members.push(Member { path, offer: 2 * offer + side as u32 });
                }
            }
            tracer.finish(routes);
            refill(&mut routes.paths, paths);
            self.members_of_lane[lane] = members.len() - members_before;
        }
        refill(&mut self.offers, offers);
        refill(&mut self.members, members);
        known.clear();
        excess
    }
}

static BASE_NEW: std::sync::LazyLock<f64> = std::sync::LazyLock::new(|| knob("BASE_NEW", 1.0));

/// Moves the items of `scratch` into `kept`, which grows no more than it must.
fn refill<T>(kept: &mut Vec<T>, scratch: &mut Vec<T>) {
    kept.clear();
    kept.reserve_exact(scratch.len());
    kept.append(scratch);
}

/// An origin's routes from an earlier solution, with each pair's flows scaled to its demand now.
/// A pair that is new takes its shortest path.
fn resumed(tracer: &mut Tracer, origin: &Origin, view: View, earlier: &[Routes]) -> Routes {
    let Ok(at) = earlier.binary_search_by_key(&origin.zone, |routes| routes.zone) else {
        return tracer.all_or_nothing(origin, view);
    };
    let mut routes = earlier[at].clone();
    let (old, mut started) = (std::mem::take(&mut routes.paths), false);
    let mut old = old.chunk_by(|a, b| a.destination == b.destination).peekable();
    for (destination, trips) in origin.pairs() {
        while old.next_if(|pair| pair[0].destination < destination).is_some() {}
        let pair = old.next_if(|pair| pair[0].destination == destination).unwrap_or_default();
        let before: f64 = pair.iter().map(|path| path.flow).sum();
        if before > 0.0 {
            let scaled = |path: &Path| Path { flow: trips * (path.flow / before), ..*path };
            routes.paths.extend(pair.iter().map(scaled));
            continue;
        }
        if !std::mem::replace(&mut started, true) {
            tracer.measure(&routes, view.metric.costs);
            tracer.start(&routes, view, 0.0);
        }
        routes.paths.push(Path { last: tracer.trace(view, destination), destination, flow: trips });
    }
    tracer.finish(&mut routes);
    routes
}

/// Solves from the empty network, or from an `earlier` solution on the same roads.
pub(crate) fn solve(
    loader: Loader,
    curves: &Curves,
    earlier: Option<&Solution>,
    meter: &mut Meter,
) -> Result<Solution> {
    let (graph, workers, links) = (loader.graph(), loader.workers, curves.0.len());
    let t0 = std::time::Instant::now();
    let start = match earlier {
        None => loader.shortest_routes(&curves.empty_costs()),
        Some(earlier) => loader.map_views(
            &curves.costs(&earlier.flows),
            || Tracer::new(graph),
            |tracer, origin, view| resumed(tracer, origin, view, &earlier.routes),
        ),
    };
    meter.charge(1);
    let mut roads = Roads::new(curves, link_flows(&start, links, workers));
    let mut batches = batched(start);
    let scratch = || Scratch {
        labels: Labels::new(graph),
        tracer: Tracer::new(graph),
        paths: Vec::new(),
        moved_to: Vec::new(),
        offers: Vec::new(),
        members: Vec::new(),
        known: ByKey::default(),
    };
    let (mut market, mut parts) = (Market::new(links), Vec::new());
    let (mut least, mut stalled) = (f64::INFINITY, 0);
    let mut margin = if earlier.is_some() { ROUNDING } else { knob("M0", 1e-3) };
    let trace = knob("TRACE", 0.0) > 0.0;
    if trace {
        eprintln!("start {:?}", t0.elapsed());
    }
    loop {
        let t0 = std::time::Instant::now();
        let metric = graph.metric(&roads.costs);
        let excess = workers.map(batches.iter_mut(), scratch, |scratch, batch| {
            batch.settle(&parts, &mut scratch.moved_to);
            batch.survey(&metric, margin, scratch)
        });
        meter.charge(1);
        let t1 = t0.elapsed();
        let excess: f64 = excess.iter().sum();
        let gap = share(excess, dot(&roads.flows, &roads.costs));
        stalled = if gap < least { 0 } else { stalled + 1 };
        least = least.min(gap);
        if meter.record(&roads.flows, Some(gap))? || stalled == PATIENCE || gap <= 0.0 {
            if trace {
                eprintln!("gap {gap:.2e}");
            }
            let routes = batches.into_iter().flat_map(|batch| batch.routes).collect();
            return Ok(Solution { routes, flows: roads.flows });
        }
        if gap < 1e-10 {
            // The flows have been kept up by differences, whose rounding now begins to matter.
            let routes: Vec<&Routes> = batches.iter().flat_map(|batch| &batch.routes).collect();
            roads = Roads::new(curves, link_flows(&routes, links, workers));
        }
        market.collect(&mut batches, workers);
        let t2 = t0.elapsed();
        let work = market.clear(&mut roads, gap, excess);
        parts = market.parts();
        margin = (knob("MARGIN", 1e-2) * gap).clamp(ROUNDING, knob("M0", 1e-3));
        if trace {
            let steps: usize = batches.iter().flat_map(|b| &b.routes).map(|r| r.steps.len()).sum();
            let members: usize = batches.iter().map(|b| b.members.len()).sum();
            let offers: usize = batches.iter().map(|b| b.offers.len()).sum();
            eprintln!(
                "gap {gap:.2e} steps {steps} members {members} offers {offers} swaps {} {work} survey {t1:.2?} collect {:.2?} clear {:.2?}",
                parts.len(),
                t2 - t1,
                t0.elapsed() - t2
            );
        }
    }
}

fn batched(routes: Vec<Routes>) -> Vec<Batch> {
    let (count, mut routes) = (routes.len().div_ceil(LANES), routes.into_iter());
    let batch = |_| Batch { routes: routes.by_ref().take(LANES).collect(), ..Batch::default() };
    (0..count).map(batch).collect()
}
