//! The tests that flows which carry the demand always pass.

use simprove_core::text::readable;

use super::{Bound, ROUNDING, Score};
use crate::Scenario;
use crate::cost::Goal;

/// A failed test.
pub(super) struct Fault {
    pub cause: String,
    /// By how much it failed, and how much a unit of flow on each link counts towards that.
    pub miss: Option<(f64, Vec<(usize, f64)>)>,
}

impl Fault {
    pub fn new(cause: String) -> Self {
        Self { cause, miss: None }
    }

    fn at_costs(cause: String, miss: f64, costs: &[f64]) -> Self {
        Self { cause, miss: Some((miss, costs.iter().copied().enumerate().collect())) }
    }
}

/// The flows with 0 for those that are negative only by rounding.
pub(super) fn without_tiny_negatives(scenario: &Scenario, raw: &[f64]) -> Result<Vec<f64>, Fault> {
    let largest = raw.iter().fold(1.0_f64, |largest, flow| largest.max(flow.abs()));
    match raw.iter().position(|flow| !flow.is_finite() || *flow < -1e-9 * largest) {
        None => Ok(raw.iter().map(|flow| flow.max(0.0)).collect()),
        Some(link) => {
            let (link, flow) = (scenario.network().describe(link), raw[link]);
            Err(Fault::new(format!("the flow on {link} is {}", readable(flow, 6))))
        }
    }
}

/// What enters and leaves a node.
#[derive(Clone, Copy, Default)]
struct Node {
    number: u32,
    inflow: f64,
    outflow: f64,
    ending: f64,
    starting: f64,
}

impl Node {
    fn imbalance(&self) -> f64 {
        ((self.inflow - self.outflow) - (self.ending - self.starting)).abs()
    }
}

pub(super) struct Balance<'a> {
    scenario: &'a Scenario,
    nodes: Vec<Node>,
}

impl<'a> Balance<'a> {
    pub fn new(scenario: &'a Scenario, flows: &[f64]) -> Self {
        let (network, graph) = (scenario.network(), &scenario.network().graph);
        // Both vertices of a node that may not be crossed share one entry.
        let mut nodes = vec![Node::default(); graph.vertices];
        let mut entry = std::collections::HashMap::new();
        let mut at = |number: u32, vertex: u32| match number {
            _ if number <= network.header().zones => number as usize - 1,
            _ if number >= network.header().first_thru_node => vertex as usize,
            _ => *entry.entry(number).or_insert(vertex as usize),
        };
        for (i, (link, flow)) in network.links().iter().zip(flows).enumerate() {
            let (tail, head) = (at(link.tail, graph.tails[i]), at(link.head, graph.heads[i]));
            (nodes[tail].number, nodes[head].number) = (link.tail, link.head);
            nodes[tail].outflow += flow;
            nodes[head].inflow += flow;
        }
        for origin in &scenario.demand().origins {
            nodes[origin.zone as usize].starting = origin.trips.iter().sum();
            origin.pairs().for_each(|(zone, trips)| nodes[zone as usize].ending += trips);
        }
        Self { scenario, nodes }
    }

    pub fn residual(&self) -> f64 {
        self.nodes.iter().map(Node::imbalance).fold(0.0, f64::max)
    }

    /// The first of these tests that fails, at its worst node: flows balance, at least a zone's
    /// trips leave it, and no more leave a node that may not be crossed.
    pub fn fault(&self) -> Option<Fault> {
        let network = self.scenario.network();
        let closed = |node: &Node| node.number < network.header().first_thru_node;
        type Miss<'a> = &'a dyn Fn(&Node) -> f64;
        let tests: [(Miss, _); 3] = [
            (&Node::imbalance, "flows do not balance at node"),
            (&|node| node.starting - node.outflow, "too few trips leave zone"),
            (
                &|node| if closed(node) { node.outflow - node.starting } else { 0.0 },
                "paths may not cross the nodes below the first thru node, yet flow crosses node",
            ),
        ];
        tests.into_iter().find_map(|(miss, cause)| {
            let node = self.nodes.iter().max_by(|a, b| miss(a).total_cmp(&miss(b)))?;
            if miss(node) <= 1e-6 * self.scenario.demand().total().max(1.0) {
                return None;
            }
            let [inflow, outflow, ending, starting] =
                [node.inflow, node.outflow, node.ending, node.starting].map(|n| readable(n, 9));
            let cause = format!(
                "{cause} {}: {inflow} enter and {outflow} leave, while {ending} trips end there and \
                 {starting} start",
                node.number
            );
            let links = network.links().iter().enumerate();
            let own = links.filter(|(_, link)| link.tail == node.number || link.head == node.number);
            Some(Fault { cause, miss: Some((miss(node), own.map(|(i, _)| (i, 1.0)).collect())) })
        })
    }
}

pub(super) fn below_bound(goal: Goal, score: &Score, bound: Bound) -> Option<Fault> {
    let miss = bound.lower - score.objective;
    (miss > ROUNDING * score.total).then(|| {
        let name = if goal == Goal::User { "Beckmann objective" } else { "total cost" };
        let cause = format!(
            "the {name} is {} below {}, the least that flows which carry the demand can have",
            readable(miss, 3),
            readable(bound.lower, 12),
        );
        Fault::at_costs(cause, miss, &score.costs)
    })
}

pub(super) fn negative_gap(goal: Goal, score: &Score) -> Option<Fault> {
    let miss = score.shortest - score.total;
    (miss > ROUNDING * score.total).then(|| {
        let costs = if goal == Goal::User { "" } else { " at marginal costs" };
        let cause = format!(
            "the flows cost less{costs} than the trips would on their shortest paths: the relative \
             gap is {}",
            readable(-miss / score.total, 3),
        );
        Fault::at_costs(cause, miss, &score.costs)
    })
}
