//! Shortest-path costs from eight origins at once, without a priority queue.
//!
//! Vertices are eliminated once, as in a sparse factorisation, and shortcuts keep the paths through
//! them (customizable contraction hierarchies: Dibbelt, Strasser and Wagner, 2016). At any link
//! costs, a search then climbs from the origins and makes one pass down a fixed list of arcs, with
//! an origin in each vector lane (PHAST: Delling, Goldberg, Nowatzyk and Werneck, 2013).
//!
//! Elimination stops before shortcuts multiply. What is left, the core, is searched by correcting
//! labels until they settle, so memory stays in proportion on networks unlike roads.

use super::{Adjacency, Graph, NONE};

/// How many origins one search serves.
pub(crate) const LANES: usize = 8;

/// A vertex stays in the core if more pairs of arcs than this meet at it.
const MAX_PAIRS: usize = 4096;
/// Elimination may visit this many pairs of arcs for each link of the network.
const PAIRS_PER_LINK: usize = 400;

/// The cost from each origin of a search to one vertex.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Lanes([f64; LANES]);

#[derive(Clone, Copy, Debug)]
struct Arc {
    tail: u32,
    head: u32,
    /// Its place among the weights.
    id: u32,
}

#[derive(Debug, Default)]
pub(super) struct Hierarchy {
    /// The vertices in the order of elimination, then those of the core.
    order: Vec<u32>,
    eliminated: usize,
    /// By place in `order`, the arcs to vertices that are eliminated later or never.
    up: Vec<Arc>,
    up_starts: Vec<u32>,
    /// Likewise the arcs from such vertices; the core has none.
    down: Vec<Arc>,
    down_starts: Vec<u32>,
    /// For each pair of a down and an up arc of each eliminated vertex, the arc that bypasses it.
    bypasses: Vec<u32>,
    /// The arc of each link. Arc 0 takes what would be a loop, and is never read.
    arc_of_link: Vec<u32>,
    arcs: usize,
}

/// The arcs among the vertices that are left, as (other end, id).
struct Remaining {
    outgoing: Vec<Vec<(u32, u32)>>,
    incoming: Vec<Vec<(u32, u32)>>,
    /// While one tail is looked at, the arc to each head.
    arc_to: Vec<u32>,
    arcs: u32,
}

impl Remaining {
    fn pairs(&self, vertex: u32) -> usize {
        self.incoming[vertex as usize].len() * self.outgoing[vertex as usize].len()
    }

    /// Reports the arc from `tail` to each of `heads`, adding those that are missing.
    fn connect(&mut self, tail: u32, heads: impl Iterator<Item = u32>, arcs: &mut Vec<u32>) {
        let own = &mut self.outgoing[tail as usize];
        own.iter().for_each(|&(head, id)| self.arc_to[head as usize] = id);
        self.arc_to[tail as usize] = 0;
        for head in heads {
            let id = &mut self.arc_to[head as usize];
            if *id == NONE {
                *id = self.arcs;
                self.arcs += 1;
                own.push((head, *id));
                self.incoming[head as usize].push((tail, *id));
            }
            arcs.push(*id);
        }
        own.iter().for_each(|&(head, _)| self.arc_to[head as usize] = NONE);
        self.arc_to[tail as usize] = NONE;
    }
}

fn remove(arcs: &mut Vec<(u32, u32)>, vertex: u32) {
    if let Some(at) = arcs.iter().position(|arc| arc.0 == vertex) {
        arcs.swap_remove(at);
    }
}

impl Hierarchy {
    pub fn new(vertices: usize, outgoing: &Adjacency, links: usize) -> Self {
        let mut left = Remaining {
            outgoing: vec![Vec::new(); vertices],
            incoming: vec![Vec::new(); vertices],
            arc_to: vec![NONE; vertices],
            arcs: 1,
        };
        let mut built = Self {
            up_starts: vec![0],
            down_starts: vec![0],
            arc_of_link: vec![0; links],
            ..Self::default()
        };
        let mut arcs = Vec::new();
        for tail in 0..vertices as u32 {
            left.connect(tail, outgoing.of(tail).iter().map(|next| next.vertex), &mut arcs);
            for (next, arc) in outgoing.of(tail).iter().zip(arcs.drain(..)) {
                built.arc_of_link[next.link as usize] = arc;
            }
        }
        let core = built.eliminate_all(&mut left, PAIRS_PER_LINK * links);
        built.eliminated = built.order.len();
        for vertex in core {
            built.add(vertex, &left.outgoing[vertex as usize], &[]);
        }
        built.arcs = left.arcs as usize;
        built
    }

    /// Eliminates in rounds, each taking the vertices with the fewest pairs of arcs (Markowitz's
    /// rule) but no two neighbours, which keeps the hierarchy shallow. Returns the core.
    fn eliminate_all(&mut self, left: &mut Remaining, budget: usize) -> Vec<u32> {
        let mut waiting: Vec<u32> = (0..left.outgoing.len() as u32).collect();
        let mut disturbed = vec![0_u32; waiting.len()];
        let mut limit = 0;
        for round in 1.. {
            let before = waiting.len();
            waiting.retain(|&vertex| {
                let wait = disturbed[vertex as usize] == round
                    || left.pairs(vertex) > limit
                    || self.bypasses.len() > budget;
                if !wait {
                    self.eliminate(vertex, left, |other| disturbed[other as usize] = round);
                }
                wait
            });
            // Raising the limit whenever a round takes under a sixteenth bounds the rounds.
            if (before - waiting.len()) * 16 < before {
                limit += 1 + limit / 8;
            }
            if waiting.is_empty() || limit > MAX_PAIRS {
                break;
            }
        }
        waiting
    }

    fn eliminate(&mut self, vertex: u32, left: &mut Remaining, mut disturb: impl FnMut(u32)) {
        let outgoing = std::mem::take(&mut left.outgoing[vertex as usize]);
        let incoming = std::mem::take(&mut left.incoming[vertex as usize]);
        for &(head, _) in &outgoing {
            remove(&mut left.incoming[head as usize], vertex);
            disturb(head);
        }
        for &(tail, _) in &incoming {
            remove(&mut left.outgoing[tail as usize], vertex);
            left.connect(tail, outgoing.iter().map(|arc| arc.0), &mut self.bypasses);
            disturb(tail);
        }
        self.add(vertex, &outgoing, &incoming);
    }

    fn add(&mut self, vertex: u32, outgoing: &[(u32, u32)], incoming: &[(u32, u32)]) {
        self.order.push(vertex);
        self.up.extend(outgoing.iter().map(|&(head, id)| Arc { tail: vertex, head, id }));
        self.up_starts.push(self.up.len() as u32);
        self.down.extend(incoming.iter().map(|&(tail, id)| Arc { tail, head: vertex, id }));
        self.down_starts.push(self.down.len() as u32);
    }

    #[inline(always)]
    fn up(&self, place: usize) -> &[Arc] {
        &self.up[self.up_starts[place] as usize..self.up_starts[place + 1] as usize]
    }

    fn down(&self, place: usize) -> &[Arc] {
        &self.down[self.down_starts[place] as usize..self.down_starts[place + 1] as usize]
    }
}

/// A graph with a cost on each link and shortcut.
pub(crate) struct Metric<'a> {
    pub graph: &'a Graph,
    pub costs: &'a [f64],
    weights: Vec<f64>,
}

/// The result of a search, and its scratch memory.
pub(crate) struct Labels {
    lanes: Vec<Lanes>,
    changed: Vec<bool>,
}

impl Labels {
    pub fn new(graph: &Graph) -> Self {
        Self { lanes: Vec::with_capacity(graph.vertices), changed: vec![false; graph.vertices] }
    }

    /// The cost of the shortest path from the origin in `lane`; infinite if there is none.
    #[inline]
    pub fn get(&self, vertex: u32, lane: usize) -> f64 {
        self.lanes[vertex as usize].0[lane % LANES]
    }
}

/// Unlike `f64::min`, this is one instruction.
#[inline(always)]
fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

impl<'a> Metric<'a> {
    pub(super) fn new(graph: &'a Graph, costs: &'a [f64]) -> Self {
        let hierarchy = &graph.hierarchy;
        let mut weights = vec![f64::INFINITY; hierarchy.arcs];
        for (&arc, &cost) in hierarchy.arc_of_link.iter().zip(costs) {
            weights[arc as usize] = lesser(cost, weights[arc as usize]);
        }
        let mut bypasses = hierarchy.bypasses.iter();
        for place in 0..hierarchy.eliminated {
            let up = hierarchy.up(place);
            for arriving in hierarchy.down(place) {
                let first = weights[arriving.id as usize];
                for (leaving, &bypass) in up.iter().zip(&mut bypasses) {
                    let through = first + weights[leaving.id as usize];
                    weights[bypass as usize] = lesser(through, weights[bypass as usize]);
                }
            }
        }
        Self { graph, costs, weights }
    }

    /// Finds the costs from up to [`LANES`] zones to every vertex.
    pub fn search(&self, zones: impl Iterator<Item = u32>, labels: &mut Labels) {
        labels.lanes.clear();
        labels.lanes.resize(self.graph.vertices, Lanes([f64::INFINITY; LANES]));
        for (lane, zone) in zones.enumerate() {
            labels.lanes[zone as usize].0[lane] = 0.0;
            labels.changed[zone as usize] = true;
        }
        pulp::Arch::new().dispatch(Search { metric: self, labels });
    }
}

struct Search<'a> {
    metric: &'a Metric<'a>,
    labels: &'a mut Labels,
}

/// Lowers the labels of the arc's head to what the arc offers.
#[inline(always)]
fn relax<S: pulp::Simd>(simd: S, lanes: &mut [Lanes], arc: &Arc, weights: &[f64]) {
    let (from, weight) = (lanes[arc.tail as usize], simd.splat_f64s(weights[arc.id as usize]));
    let (to, _) = S::as_mut_simd_f64s(&mut lanes[arc.head as usize].0);
    for (to, &from) in to.iter_mut().zip(S::as_simd_f64s(&from.0).0) {
        *to = simd.min_f64s(simd.add_f64s(from, weight), *to);
    }
}

impl pulp::WithSimd for Search<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, simd: S) {
        let (hierarchy, weights) = (&self.metric.graph.hierarchy, &self.metric.weights[..]);
        let (lanes, changed) = (&mut self.labels.lanes[..], &mut self.labels.changed[..]);
        for (place, &vertex) in hierarchy.order[..hierarchy.eliminated].iter().enumerate() {
            if changed[vertex as usize] {
                changed[vertex as usize] = false;
                for arc in hierarchy.up(place) {
                    relax(simd, lanes, arc, weights);
                    changed[arc.head as usize] = true;
                }
            }
        }
        let mut settled = false;
        while !settled {
            settled = true;
            let core = hierarchy.eliminated..hierarchy.order.len();
            for place in core.clone().chain(core.rev()) {
                if std::mem::take(&mut changed[hierarchy.order[place] as usize]) {
                    settled = false;
                    for arc in hierarchy.up(place) {
                        let before = lanes[arc.head as usize].0;
                        relax(simd, lanes, arc, weights);
                        let after = lanes[arc.head as usize].0;
                        changed[arc.head as usize] |=
                            (0..LANES).fold(false, |any, lane| any | (after[lane] < before[lane]));
                    }
                }
            }
        }
        for arc in hierarchy.down.iter().rev() {
            relax(simd, lanes, arc, weights);
        }
    }
}
