//! The work on the paths of eight origins, which is independent of all other origins.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use crate::graph::{Graph, LANES, Labels, Metric};
use crate::routes::{Path, Reach, Routes, Tracer, View};
use crate::solve::roads::cancel_shared;

/// Finds places by keys that are random already.
pub(super) type ByKey = HashMap<u64, u32, BuildHasherDefault<Unhashed>>;

#[derive(Default)]
pub(super) struct Unhashed(u64);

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
pub(super) struct Offer {
    pub key: u64,
    /// The flow that can leave each side.
    pub room: [f64; 2],
    /// Its place among the swaps of all batches.
    pub swap: u32,
    /// The origin of one such pair, and the last steps of its paths on the two sides.
    lane: u32,
    ends: [u32; 2],
}

/// A path that can swap flow with the first path of its pair.
#[derive(Clone, Copy)]
struct Member {
    path: u32,
    /// Twice the place of the offer, plus the side that this path is on.
    offer: u32,
}

#[derive(Default)]
pub(super) struct Batch {
    pub routes: Vec<Routes>,
    pub offers: Vec<Offer>,
    members: Vec<Member>,
    members_of_lane: [usize; LANES],
    /// For each origin, how many paths have been dropped since its steps were last pruned.
    dropped: [usize; LANES],
}

/// The offers of a batch while they are being collected.
#[derive(Default)]
struct Book {
    offers: Vec<Offer>,
    members: Vec<Member>,
    known: ByKey,
}

pub(super) struct Scratch {
    labels: Labels,
    tracer: Tracer,
    paths: Vec<Path>,
    moved_to: Vec<u32>,
    book: Book,
}

impl Scratch {
    pub fn new(graph: &Graph) -> Self {
        let (labels, tracer) = (Labels::new(graph), Tracer::new(graph));
        Self { labels, tracer, paths: Vec::new(), moved_to: Vec::new(), book: Book::default() }
    }
}

/// The links of some swaps, one side after another.
pub(super) struct Spelling {
    links: Vec<u32>,
    lengths: Vec<[u32; 2]>,
}

impl Spelling {
    pub fn sides(&self) -> impl Iterator<Item = [&[u32]; 2]> {
        let mut rest = &self.links[..];
        let mut next = move |length: u32| rest.split_off(..length as usize).unwrap_or_default();
        self.lengths.iter().map(move |lengths| lengths.map(&mut next))
    }
}

impl Book {
    /// Offers to swap flow between the fullest of a pair's paths and each of the others, which
    /// have equal claims on it. The pair starts at `first` among its origin's paths.
    fn enter(&mut self, pair: &mut [Path], first: usize, lane: usize, reach: &[Reach]) {
        let fuller =
            |best: usize, at: usize| if pair[at].flow > pair[best].flow { at } else { best };
        pair.swap(0, (1..pair.len()).fold(0, fuller));
        let (base, each) = (pair[0], pair[0].flow / (pair.len() - 1) as f64);
        for (other, path) in pair[1..].iter().zip(first as u32 + 1..) {
            let keys = [other, &base].map(|path| reach[path.last as usize].key);
            let difference = keys[0].wrapping_sub(keys[1]).cast_signed();
            let (key, side) = (difference.unsigned_abs(), usize::from(difference < 0));
            let offer = *self.known.entry(key).or_insert_with(|| {
                let mut ends = [base.last; 2];
                ends[side] = other.last;
                self.offers.push(Offer { key, lane: lane as u32, ends, room: [0.0; 2], swap: 0 });
                self.offers.len() as u32 - 1
            });
            self.offers[offer as usize].room[side] += other.flow;
            self.offers[offer as usize].room[1 - side] += each;
            self.members.push(Member { path, offer: 2 * offer + side as u32 });
        }
    }
}

impl Batch {
    pub fn new(routes: Vec<Routes>) -> Self {
        Self { routes, ..Self::default() }
    }

    /// Moves each pair's share of each swap, given as the part of each side's room that moves.
    pub fn settle(&mut self, parts: &[[f64; 2]], scratch: &mut Scratch) {
        let mut members = &self.members[..];
        for (lane, routes) in self.routes.iter_mut().enumerate() {
            let own = members.split_off(..self.members_of_lane[lane]).unwrap_or_default();
            let mut emptied = 0;
            for pair in own.chunk_by(|a, b| a.path + 1 == b.path) {
                let first = pair[0].path as usize - 1;
                let (each, mut kept) = (routes.paths[first].flow / pair.len() as f64, 0.0);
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
                routes.drop_empty_paths();
                self.dropped[lane] += emptied;
            }
            if self.dropped[lane] * 8 > routes.paths.len() {
                self.dropped[lane] = 0;
                routes.prune(&mut scratch.moved_to);
            }
        }
    }

    /// Adds each path that beats its pair's best by more than the share `margin`, and collects the
    /// offers. Returns what the trips would save on their shortest paths.
    pub fn survey(&mut self, metric: &Metric, margin: f64, scratch: &mut Scratch) -> f64 {
        metric.search(self.routes.iter().map(|routes| routes.zone), &mut scratch.labels);
        let Scratch { labels, tracer, paths, book, .. } = scratch;
        let mut excess = 0.0;
        for (lane, routes) in self.routes.iter_mut().enumerate() {
            let (view, members_before) = (View { metric, labels, lane }, book.members.len());
            tracer.measure(routes, metric.costs);
            // Paths are copied only when one has been added, and then in runs.
            let (mut old, mut copied, mut end) = (std::mem::take(&mut routes.paths), 0, 0);
            while end < old.len() {
                let (start, destination) = (end, old[end].destination);
                let (shortest, mut best) = (view.cost_to(destination), f64::MAX);
                while end < old.len() && old[end].destination == destination {
                    let cost = tracer.reach[old[end].last as usize].cost;
                    excess += old[end].flow * (cost - shortest);
                    best = if cost < best { cost } else { best };
                    end += 1;
                }
                let first = paths.len() + start - copied;
                if best > shortest * (1.0 + margin) {
                    let last = tracer.trace(routes, view, destination, 0.5 * margin);
                    // A path that is known already adds up to exactly what it did before.
                    if tracer.reach[last as usize].cost < best {
                        paths.extend_from_slice(&old[copied..end]);
                        paths.push(Path { last, destination, flow: 0.0 });
                        copied = end;
                        book.enter(&mut paths[first..], first, lane, &tracer.reach);
                        continue;
                    }
                }
                if end > start + 1 {
                    book.enter(&mut old[start..end], first, lane, &tracer.reach);
                }
            }
            if copied > 0 {
                paths.extend_from_slice(&old[copied..]);
                refill(&mut old, paths);
            }
            routes.paths = old;
            tracer.finish(routes);
            self.members_of_lane[lane] = book.members.len() - members_before;
        }
        refill(&mut self.offers, &mut book.offers);
        refill(&mut self.members, &mut book.members);
        book.known.clear();
        excess
    }

    /// The links of the swaps from `first` on, which no earlier batch has offered.
    pub fn spell(&self, first: u32, (sides, links, counts): &mut SpellingScratch) -> Spelling {
        let [from, to] = sides;
        let spell = |offer: &Offer| {
            self.routes[offer.lane as usize].since_parting(offer.ends, from, to);
            cancel_shared(from, to, counts);
            let lengths = [from.len() as u32, to.len() as u32];
            links.append(from);
            links.append(to);
            lengths
        };
        let lengths = self.offers.iter().filter(|offer| offer.swap >= first).map(spell).collect();
        let mut exact = Vec::new();
        refill(&mut exact, links);
        Spelling { lengths, links: exact }
    }
}

/// Room for two sides and for all links, and a 0 for each link.
pub(super) type SpellingScratch = ([Vec<u32>; 2], Vec<u32>, Vec<i32>);

/// Moves the items of `scratch` into `kept`, which takes no more memory than it must.
fn refill<T>(kept: &mut Vec<T>, scratch: &mut Vec<T>) {
    if kept.capacity() < scratch.len() || kept.capacity() > 2 * scratch.len() {
        *kept = Vec::new();
        kept.reserve_exact(scratch.len());
    }
    kept.clear();
    kept.append(scratch);
}
