//! Reading anybody's flows.

use std::collections::HashMap;
use std::path::Path;

use simprove_core::table::{Header, Reader, Row};
use simprove_core::{Error, Place, Result};

use super::is_csv;
use super::tntp::File;
use crate::network::numbered;
use crate::{Certificate, Certifier, Network, PathFlow, Scenario};

/// What other tools call each column, after our own name for it.
const TAIL: &[&str] = &["from", "tail", "init_node", "from_node", "from_node_id", "a_node"];
const HEAD: &[&str] = &["to", "head", "term_node", "to_node", "to_node_id", "b_node"];
const FLOW: &[&str] = &["flow", "volume"];

/// Flows in any of the forms that can be certified.
#[derive(Clone, Debug, PartialEq)]
pub enum Flows {
    /// One for each link, in the network's order.
    ByLink(Vec<f64>),
    /// (zone numbered from 1, link from 0, flow).
    ByOrigin(Vec<(u32, u32, f64)>),
    /// One for each path.
    ByPath(Vec<PathFlow>),
}

impl Flows {
    /// Reads a TNTP flow file, or a CSV file: by path if it has a column `links`, by origin if it
    /// has `origin`, and otherwise by link.
    pub fn read(path: &Path, scenario: &Scenario) -> Result<Self> {
        let mut finder = Finder::new(scenario.network());
        if !is_csv(path) {
            return read_tntp(path, &mut finder).map(Self::ByLink);
        }
        let mut reader = Reader::open(path, &[TAIL, HEAD, FLOW, &["origin", "links"]].concat())?;
        let header = reader.header().clone();
        let flow = column(&header, FLOW)?;
        // A flow that is not finite is the certifier's to censor.
        let flow = |row: &Row| {
            row.optional_number(flow)?.ok_or_else(|| row.error(flow, "the flow is missing"))
        };
        if let Some(links) = header.optional_column("links")? {
            let mut paths = Vec::new();
            while let Some(row) = reader.next_row()? {
                paths.push(PathFlow { links: link_list(&row, links, &finder)?, flow: flow(&row)? });
            }
            return Ok(Self::ByPath(paths));
        }
        let (tail, head) = (column(&header, TAIL)?, column(&header, HEAD)?);
        let origin = header.optional_column("origin")?;
        let mut entries = Vec::new();
        while let Some(row) = reader.next_row()? {
            let located = |error: Error| error.at(&row.place());
            let zones = scenario.network().header().zones;
            let zone = origin.map_or(Ok(0), |at| numbered("the origin", row.number(at)?, zones));
            let zone = zone.map_err(located)?;
            let link = finder.next(zone, row.number(tail)?, row.number(head)?).map_err(located)?;
            entries.push((zone, link, flow(&row)?));
        }
        match origin {
            Some(_) => Ok(Self::ByOrigin(entries)),
            None => finder.in_order(&entries, path).map(Self::ByLink),
        }
    }

    /// From an array: by link if it has one axis, and by origin if it has a row for each zone.
    pub fn from_array(shape: &[usize], values: Vec<f64>, scenario: &Scenario) -> Result<Self> {
        let (zones, links) = (scenario.demand().zones(), scenario.network().links().len());
        if shape.len() == 1 {
            return Ok(Self::ByLink(values));
        }
        if shape != [zones as usize, links] {
            return Err(Error::input(format!("the flows have the shape {shape:?}"))
                .fix(format!("give [{links}] by link, or [{zones}, {links}] by origin")));
        }
        let places = (1..=zones).flat_map(|zone| (0..links as u32).map(move |link| (zone, link)));
        let entries = places.zip(values).filter(|entry| entry.1 != 0.0);
        Ok(Self::ByOrigin(entries.map(|((zone, link), flow)| (zone, link, flow)).collect()))
    }

    /// Their certificate.
    pub fn certify(&self, certifier: &Certifier) -> Result<Certificate> {
        match self {
            Self::ByLink(flows) => certifier.certify(flows),
            Self::ByOrigin(entries) => certifier.certify_origins(entries),
            Self::ByPath(paths) => certifier.certify_paths(paths),
        }
    }
}

/// Reads one flow for each link, as TNTP or CSV by the file's extension.
pub fn read_flows(path: &Path, scenario: &Scenario) -> Result<Vec<f64>> {
    match Flows::read(path, scenario)? {
        Flows::ByLink(flows) => Ok(flows),
        _ => Err(Place::file(path).error("flows by link are needed here, not by origin or path")),
    }
}

fn column(header: &Header, names: &[&str]) -> Result<usize> {
    let found = names.iter().find_map(|name| header.optional_column(name).transpose());
    found.unwrap_or_else(|| header.column(names[0]))
}

fn link_list(row: &Row, column: usize, finder: &Finder) -> Result<Vec<u32>> {
    let count = finder.network.links().len();
    let link = |word: &str| match word.parse::<u32>() {
        Ok(number) if (1..=count).contains(&(number as usize)) => Ok(number - 1),
        _ => Err(row.error(column, format!("`{word}` is not a link's number from 1 to {count}"))),
    };
    row.text(column).split_whitespace().map(link).collect()
}

fn read_tntp(path: &Path, finder: &mut Finder) -> Result<Vec<f64>> {
    let file = File::open(path)?;
    let (mut cursor, mut entries) = (file.body(), Vec::new());
    let mut bracketed = false;
    while cursor.next_row() {
        // tap-b writes `(tail,head) flow`, and below it the flow of each class.
        let [after_tail, after_head] = match cursor.take("(") {
            true => {
                bracketed = true;
                [",", ")"]
            }
            false if bracketed || (entries.is_empty() && !cursor.at_number()) => {
                cursor.skip_line();
                continue;
            }
            false => [" ", " "],
        };
        let tail = cursor.number_before("the tail node", after_tail.as_bytes()[0])?;
        cursor.take(after_tail);
        let head = cursor.number_before("the head node", after_head.as_bytes()[0])?;
        cursor.take(after_head);
        cursor.take(":");
        entries.push((0, cursor.locate(finder.next(0, tail, head))?, cursor.number("the flow")?));
        cursor.skip_row();
    }
    finder.in_order(&entries, path)
}

/// Matches rows to links. Rows for parallel links are taken in the network's order.
struct Finder<'a> {
    network: &'a Network,
    links: HashMap<(u32, u32), Vec<u32>>,
    /// How many rows each origin has had for each tail and head.
    seen: HashMap<(u32, u32, u32), usize>,
}

impl<'a> Finder<'a> {
    fn new(network: &'a Network) -> Self {
        let mut links: HashMap<_, Vec<u32>> = HashMap::new();
        for (link, at) in network.links().iter().zip(0..) {
            links.entry((link.tail, link.head)).or_default().push(at);
        }
        Self { network, links, seen: HashMap::new() }
    }

    fn next(&mut self, origin: u32, tail: f64, head: f64) -> Result<u32> {
        let nodes = self.network.header().nodes;
        let (tail, head) =
            (numbered("the tail node", tail, nodes)?, numbered("the head node", head, nodes)?);
        let links = self.links.get(&(tail, head)).ok_or_else(|| {
            Error::input(format!("the network has no link from node {tail} to node {head}"))
                .fix("check that the flows belong to this network")
        })?;
        let seen = self.seen.entry((origin, tail, head)).or_default();
        *seen += 1;
        links.get(*seen - 1).copied().ok_or_else(|| {
            Error::input(format!("there are more rows than links from node {tail} to node {head}"))
                .fix("give one row for each link")
        })
    }

    fn in_order(&self, entries: &[(u32, u32, f64)], path: &Path) -> Result<Vec<f64>> {
        let mut flows = vec![None; self.network.links().len()];
        entries.iter().for_each(|&(_, link, flow)| flows[link as usize] = Some(flow));
        let Some(missing) = flows.iter().position(Option::is_none) else {
            return Ok(flows.into_iter().flatten().collect());
        };
        let (link, rows, links) = (self.network.describe(missing), entries.len(), flows.len());
        Err(Place::file(path)
            .error(format!("{link} has no flow: there are {rows} rows for {links} links"))
            .fix("give one row for each link, those without flow too"))
    }
}
