//! The links as a graph in which every path is allowed.
//!
//! A node that may not be crossed becomes two vertices: one owns its outgoing links and the other
//! its incoming links. Nodes that are neither zones nor on a link get no vertex.

mod hierarchy;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub(crate) use hierarchy::{LANES, Labels, Metric};

use crate::{Header, Link};
use hierarchy::Hierarchy;

/// No vertex, link or step.
pub(crate) const NONE: u32 = u32::MAX;

/// A link as seen from one of its ends.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Neighbour {
    pub vertex: u32,
    pub link: u32,
}

#[derive(Debug)]
pub(crate) struct Adjacency {
    starts: Vec<u32>,
    neighbours: Vec<Neighbour>,
}

impl Adjacency {
    /// Loops are left out, as no shortest path needs one.
    fn new(vertices: usize, own: &[u32], other: &[u32]) -> Self {
        let links = || (0..own.len()).filter(|&link| own[link] != other[link]);
        let mut starts = vec![0; vertices + 1];
        links().for_each(|link| starts[own[link] as usize] += 1);
        (0..vertices).for_each(|vertex| starts[vertex + 1] += starts[vertex]);
        let mut neighbours = vec![Neighbour::default(); starts[vertices] as usize];
        for link in links().rev() {
            let start = &mut starts[own[link] as usize];
            *start -= 1;
            neighbours[*start as usize] = Neighbour { vertex: other[link], link: link as u32 };
        }
        Self { starts, neighbours }
    }

    #[inline]
    pub fn of(&self, vertex: u32) -> &[Neighbour] {
        let vertex = vertex as usize;
        &self.neighbours[self.starts[vertex] as usize..self.starts[vertex + 1] as usize]
    }
}

/// Zone `z`, counted from 0, starts its paths at vertex `z` and ends them at `sinks[z]`.
#[derive(Debug)]
pub(crate) struct Graph {
    pub vertices: usize,
    pub tails: Vec<u32>,
    pub heads: Vec<u32>,
    pub sinks: Vec<u32>,
    pub incoming: Adjacency,
    pub outgoing: Adjacency,
    hierarchy: Hierarchy,
}

/// Shortest paths from one vertex.
pub(crate) struct Tree {
    pub labels: Vec<f64>,
    /// The last link of the path to each vertex.
    pub links: Vec<u32>,
    /// The vertices that can be reached, nearest first.
    pub order: Vec<u32>,
}

impl Graph {
    pub fn new(header: &Header, links: &[Link]) -> Self {
        let ends = links.iter().flat_map(|link| [link.tail, link.head]);
        let highest = ends.fold(header.zones, u32::max);
        // For each node, one more than its vertex for leaving and its vertex for arriving.
        let mut known = vec![[0_u32; 2]; highest as usize + 1];
        let mut vertices = 0;
        let mut vertex = |node: u32, arriving: bool| {
            let side = usize::from(arriving && node < header.first_thru_node);
            let slot = &mut known[node as usize][side];
            if *slot == 0 {
                vertices += 1;
                *slot = vertices;
            }
            *slot - 1
        };
        for zone in 1..=header.zones {
            vertex(zone, false);
        }
        let sinks = (1..=header.zones).map(|zone| vertex(zone, true)).collect();
        let tails: Vec<u32> = links.iter().map(|link| vertex(link.tail, false)).collect();
        let heads: Vec<u32> = links.iter().map(|link| vertex(link.head, true)).collect();
        let vertices = vertices as usize;
        let incoming = Adjacency::new(vertices, &heads, &tails);
        let outgoing = Adjacency::new(vertices, &tails, &heads);
        let hierarchy = Hierarchy::new(vertices, &outgoing, links.len());
        Self { vertices, tails, heads, sinks, incoming, outgoing, hierarchy }
    }

    /// Prepares for many searches at these link costs.
    pub fn metric<'a>(&'a self, costs: &'a [f64]) -> Metric<'a> {
        Metric::new(self, costs)
    }

    /// Dijkstra's method, for those who need the vertices in order.
    pub fn tree(&self, source: u32, costs: &[f64]) -> Tree {
        let mut labels = vec![f64::INFINITY; self.vertices];
        let (mut links, mut order) = (vec![NONE; self.vertices], Vec::new());
        labels[source as usize] = 0.0;
        // The bits of non-negative doubles sort as the doubles do.
        let mut queue = BinaryHeap::from([Reverse((0, source))]);
        while let Some(Reverse((bits, vertex))) = queue.pop() {
            let label = f64::from_bits(bits);
            if label > labels[vertex as usize] {
                continue;
            }
            order.push(vertex);
            for next in self.outgoing.of(vertex) {
                let offer = label + costs[next.link as usize];
                if offer < labels[next.vertex as usize] {
                    labels[next.vertex as usize] = offer;
                    links[next.vertex as usize] = next.link;
                    queue.push(Reverse((offer.to_bits(), next.vertex)));
                }
            }
        }
        Tree { labels, links, order }
    }
}
