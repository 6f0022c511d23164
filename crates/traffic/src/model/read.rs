//! The `traffic` mapping of a study's `model`.

use std::sync::OnceLock;

use simprove_core::document::{Fields, Node};
use simprove_core::random::fingerprint;
use simprove_core::{Kind, ModelInfo, Parameter, Result};

use super::{Group, TOTALS, TrafficModel};
use crate::network::non_negative;
use crate::{AssignOptions, Factors, Network, Scenario, Workers};

const DEMAND: [&str; 2] = ["demand_scale", "demand_cv"];

impl TrafficModel {
    /// The keys of the mapping.
    pub const KEYS: &[&str] = &[
        "net",
        "trips",
        "tolls",
        "capacities",
        "toll_factor",
        "distance_factor",
        "demand_scale",
        "demand_cv",
        "gap",
    ];

    /// Reads the mapping and the files that it names.
    pub fn from_node(node: &Node) -> Result<Self> {
        let fields = node.fields(Self::KEYS)?;
        let scenario = scenario(&fields)?;
        let mut taken: Vec<String> =
            DEMAND.iter().chain(&TOTALS).map(|&name| name.into()).collect();
        let tolls = groups(fields.get("tolls"), scenario.network(), &mut taken, true)?;
        let capacities = groups(fields.get("capacities"), scenario.network(), &mut taken, false)?;
        let gap = fields.read("gap", Node::positive)?.unwrap_or(1e-10);

        let toll = |group: &Group| {
            Parameter::float(&group.name, 0.0).describe("A toll on each of its links")
        };
        let capacity = |group: &Group| {
            let mut capacities =
                group.links.iter().map(|&link| scenario.network().links()[link].capacity);
            let shared = capacities.next().filter(|first| capacities.all(|other| other == *first));
            Parameter {
                default: shared.map(Into::into),
                ..Parameter::new(&group.name, Kind::Float)
            }
            .at_least(0.0)
            .describe("The capacity of each of its links")
        };
        let demand = [
            Parameter::float(DEMAND[0], fields.read(DEMAND[0], Node::positive)?.unwrap_or(1.0))
                .describe("What all trips are multiplied by"),
            Parameter::float(DEMAND[1], amount(&fields, DEMAND[1])?.unwrap_or(0.0))
                .describe("How much the number of trips varies between runs: its sd over its mean"),
        ];
        let parameters: Vec<Parameter> =
            (tolls.iter().map(toll).chain(capacities.iter().map(capacity)))
                .chain(demand.map(|parameter| parameter.at_least(0.0)))
                .collect();
        let flows = tolls.iter().chain(&capacities).map(|group| format!("flow.{}", group.name));
        let revenues = tolls.iter().map(|group| format!("revenue.{}", group.name));
        let links: Vec<_> = tolls.iter().chain(&capacities).map(|group| &group.links).collect();
        let defaults: Vec<_> = parameters
            .iter()
            .map(|p| (&p.name, p.default.as_ref().map(ToString::to_string)))
            .collect();
        let content = format!("{} {gap} {} {links:?} {defaults:?}", scenario.hash(), tolls.len());
        let info = ModelInfo {
            name: scenario.name.clone(),
            description: Some("The user equilibrium of a road network".into()),
            metrics: Some(
                TOTALS.map(String::from).into_iter().chain(flows).chain(revenues).collect(),
            ),
            fingerprint: fingerprint(content.as_bytes()),
            parameters: Some(parameters),
            native: true,
            ..ModelInfo::default()
        };
        let options = AssignOptions { gap: Some(gap), ..AssignOptions::default() };
        Ok(Self { info, scenario, tolls, capacities, options, base: OnceLock::new() })
    }
}

fn amount(fields: &Fields, key: &str) -> Result<Option<f64>> {
    fields.read(key, |node| {
        let number = node.number()?;
        non_negative(&format!("`{key}`"), number).map(|()| number).map_err(|e| e.at(&node.place))
    })
}

fn scenario(fields: &Fields) -> Result<Scenario> {
    let factors = Factors {
        toll: amount(fields, "toll_factor")?,
        distance: amount(fields, "distance_factor")?,
    };
    let (net, trips) = (fields.require("net")?.path()?, fields.require("trips")?.path()?);
    let scenario = Scenario::read(&net, &trips, factors, Workers::ONE)?;
    if factors.toll.is_some() || scenario.network().header().toll_factor > 0.0 {
        return Ok(scenario);
    }
    // Named tolls are then in units of time, and the file's own stay unpaid, as in an assignment.
    scenario.with_roads(|header, links| {
        header.toll_factor = 1.0;
        links.iter_mut().for_each(|link| link.toll = 0.0);
    })
}

/// Each name with its links, written as [tail, head] or a list of those.
fn groups(
    node: Option<&Node>,
    network: &Network,
    taken: &mut Vec<String>,
    may_overlap: bool,
) -> Result<Vec<Group>> {
    let mut groups: Vec<Group> = Vec::new();
    for entry in node.map_or(Ok(&[][..]), Node::entries)? {
        let name = entry.key.clone();
        if taken.iter().any(|other| other.eq_ignore_ascii_case(&name)) {
            return Err(entry
                .place
                .error(format!("the name `{name}` is taken"))
                .fix("choose another"));
        }
        taken.push(name.clone());
        let pairs = match entry.value.one_or_many() {
            [first, ..] if first.scalar().is_none() => entry.value.one_or_many(),
            _ => std::slice::from_ref(&entry.value),
        };
        let mut links = Vec::new();
        for pair in pairs {
            let found = between(pair, network)?;
            let others = groups.iter().filter(|_| !may_overlap).map(|group| &group.links);
            if others.chain([&links]).any(|links| links.contains(&found[0])) {
                return Err(pair.error(format!("{} is listed twice", network.describe(found[0]))));
            }
            links.extend(found);
        }
        groups.push(Group { name, links });
    }
    Ok(groups)
}

/// The link from tail to head, and any that are parallel to it.
fn between(pair: &Node, network: &Network) -> Result<Vec<usize>> {
    let [tail, head] = pair.one_or_many() else {
        return Err(pair.expected("a link as [tail, head]"));
    };
    let (tail, head) =
        (tail.whole(1, u32::MAX.into())? as u32, head.whole(1, u32::MAX.into())? as u32);
    let leaving = || network.links().iter().enumerate().filter(|(_, link)| link.tail == tail);
    let found: Vec<usize> =
        leaving().filter(|(_, link)| link.head == head).map(|(at, _)| at).collect();
    if !found.is_empty() {
        return Ok(found);
    }
    let heads: Vec<String> = leaving().take(20).map(|(_, link)| link.head.to_string()).collect();
    let fix = match heads.is_empty() {
        true => format!("no link leaves node {tail}"),
        false => format!("the links from node {tail} lead to {}", heads.join(", ")),
    };
    Err(pair.error(format!("the network has no link from node {tail} to node {head}")).fix(fix))
}
