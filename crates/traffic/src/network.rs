//! Roads: directed links between numbered nodes, the first of which are zones.

use std::sync::Arc;

use simprove_core::{Error, Result};

use crate::graph::Graph;

/// The highest node number.
pub const MAX_NODES: u32 = 10_000_000;
/// The most zones.
pub const MAX_ZONES: u32 = 100_000;
/// The most links.
pub const MAX_LINKS: u32 = 20_000_000;

/// A one-way road. At flow `v` it takes `free_flow_time · (1 + b · (v / capacity)^power)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    /// The node at which it starts, numbered from 1.
    pub tail: u32,
    /// The node at which it ends.
    pub head: u32,
    /// The flow at which the delay is `b` times the free-flow time.
    pub capacity: f64,
    /// Its length, which costs the network's distance factor per unit.
    pub length: f64,
    /// The time that it takes when empty. It may be 0.
    pub free_flow_time: f64,
    /// The size of the delay.
    pub b: f64,
    /// How sharply the delay grows.
    pub power: f64,
    /// Its toll, which costs the network's toll factor per unit.
    pub toll: f64,
}

impl Link {
    /// A link without length or toll, with the usual `b` of 0.15 and `power` of 4.
    pub fn new(tail: u32, head: u32, capacity: f64, free_flow_time: f64) -> Self {
        Self { tail, head, capacity, length: 0.0, free_flow_time, b: 0.15, power: 4.0, toll: 0.0 }
    }

    pub(crate) fn check(&self, header: &Header) -> Result<()> {
        for node in [self.tail, self.head] {
            numbered("the node", f64::from(node), header.nodes)?;
        }
        if !(self.capacity > 0.0 && self.capacity.is_finite()) {
            let cause = format!("the capacity is {}, not a finite number above 0", self.capacity);
            return Err(Error::input(cause)
                .fix("remove a closed link; for a link without delay, give capacity 1 and b 0"));
        }
        non_negative("the free-flow time", self.free_flow_time)?;
        non_negative("b", self.b)?;
        non_negative("the power", self.power)?;
        if !(self.length.is_finite() && self.toll.is_finite()) {
            return Err(Error::input("the length and the toll must be finite numbers"));
        }
        non_negative(
            "the cost of the empty link, toll and distance included,",
            self.free_flow_time + header.fixed_cost(self),
        )
    }
}

/// The fields in the order declared.
impl From<Link> for [f64; 8] {
    fn from(link: Link) -> Self {
        let Link { tail, head, capacity, length, free_flow_time, b, power, toll } = link;
        [f64::from(tail), f64::from(head), capacity, length, free_flow_time, b, power, toll]
    }
}

/// From the fields in the order declared, of which the first two must be node numbers.
impl TryFrom<[f64; 8]> for Link {
    type Error = Error;

    fn try_from(fields: [f64; 8]) -> Result<Self> {
        let [tail, head, capacity, length, free_flow_time, b, power, toll] = fields;
        let tail = numbered("the tail node", tail, MAX_NODES)?;
        let head = numbered("the head node", head, MAX_NODES)?;
        Ok(Self { tail, head, capacity, length, free_flow_time, b, power, toll })
    }
}

/// What a network says about itself, apart from its links.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Header {
    /// The highest node number.
    pub nodes: u32,
    /// Nodes 1 to `zones` are where trips start and end.
    pub zones: u32,
    /// A node numbered below this may start or end a path, but no path crosses it.
    pub first_thru_node: u32,
    /// The time that one unit of toll is worth.
    pub toll_factor: f64,
    /// The time that one unit of length is worth.
    pub distance_factor: f64,
}

impl Header {
    /// A header with zones that can be crossed, and no weight on toll or distance.
    pub fn new(nodes: u32, zones: u32) -> Self {
        Self { nodes, zones, first_thru_node: 1, toll_factor: 0.0, distance_factor: 0.0 }
    }

    pub(crate) fn fixed_cost(&self, link: &Link) -> f64 {
        self.toll_factor * link.toll + self.distance_factor * link.length
    }

    pub(crate) fn check(&self) -> Result<()> {
        numbered("the number of nodes", f64::from(self.nodes), MAX_NODES)?;
        numbered("the number of zones", f64::from(self.zones), self.nodes.min(MAX_ZONES))?;
        numbered("the first thru node", f64::from(self.first_thru_node), self.nodes + 1)?;
        non_negative("the toll factor", self.toll_factor)?;
        non_negative("the distance factor", self.distance_factor)
    }
}

/// Checked links, prepared for finding shortest paths. A clone shares the preparation.
#[derive(Clone, Debug)]
pub struct Network {
    header: Header,
    links: Arc<Vec<Link>>,
    pub(crate) graph: Arc<Graph>,
}

impl Network {
    /// Checks the links. Parallel links are kept apart, and flows follow the order given.
    pub fn new(header: Header, links: Vec<Link>) -> Result<Self> {
        check(&header, &links)?;
        let graph = Arc::new(Graph::new(&header, &links));
        Ok(Self { header, links: Arc::new(links), graph })
    }

    /// The same roads with other capacities, times, tolls or factors.
    pub fn changed(&self, change: impl FnOnce(&mut Header, &mut Vec<Link>)) -> Result<Self> {
        let (mut header, mut links) = (self.header, self.links.to_vec());
        change(&mut header, &mut links);
        if !self.has_layout(&header, &links) {
            return Self::new(header, links);
        }
        check(&header, &links)?;
        Ok(Self { header, links: Arc::new(links), graph: Arc::clone(&self.graph) })
    }

    /// The counts and the factors.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The links, in the order of every flow vector.
    pub fn links(&self) -> &[Link] {
        &self.links
    }

    /// Whether a path of the one network is a path of the other.
    pub(crate) fn has_layout(&self, header: &Header, links: &[Link]) -> bool {
        let ends = |link: &Link| (link.tail, link.head);
        (self.header.zones, self.header.first_thru_node) == (header.zones, header.first_thru_node)
            && self.links.iter().map(ends).eq(links.iter().map(ends))
    }

    /// "link 3 (1 → 4)", counting from 1.
    pub(crate) fn describe(&self, link: usize) -> String {
        describe(link, &self.links[link])
    }
}

fn describe(index: usize, link: &Link) -> String {
    format!("link {} ({} → {})", index + 1, link.tail, link.head)
}

fn check(header: &Header, links: &[Link]) -> Result<()> {
    header.check()?;
    numbered("the number of links", links.len() as f64, MAX_LINKS)?;
    let mut links = links.iter().enumerate();
    links.try_for_each(|(i, link)| link.check(header).map_err(|e| e.context(describe(i, link))))
}

/// `number` as a whole number from 1 to `highest`.
pub(crate) fn numbered(what: &str, number: f64, highest: u32) -> Result<u32> {
    let whole = number as u32;
    if f64::from(whole) == number && (1..=highest).contains(&whole) {
        return Ok(whole);
    }
    let shown = if number.abs() < 1e16 { number.to_string() } else { format!("{number:e}") };
    Err(Error::input(format!("{what} is {shown}, not a whole number from 1 to {highest}")))
}

pub(crate) fn non_negative(what: &str, number: f64) -> Result<()> {
    if number >= 0.0 && number.is_finite() {
        return Ok(());
    }
    Err(Error::input(format!("{what} is {number}, not a finite number of 0 or more")))
}
