//! Writing networks, flows and costs, with every digit.

use std::path::Path;

use simprove_core::{Result, table, text};

use super::is_csv;
use crate::routes::Routes;
use crate::{Header, Link, Scenario};

/// Writes a scenario as a TNTP net file and a TNTP trips file.
pub fn write_tntp(scenario: &Scenario, net: &Path, trips: &Path) -> Result<()> {
    let (links, demand) = (scenario.network().links(), scenario.demand());
    let Header { nodes, zones, first_thru_node, toll_factor, distance_factor } =
        *scenario.network().header();
    text::write_whole(net, |out| {
        writeln!(out, "<NUMBER OF ZONES> {zones}\n<NUMBER OF NODES> {nodes}")?;
        writeln!(out, "<FIRST THRU NODE> {first_thru_node}\n<NUMBER OF LINKS> {}", links.len())?;
        writeln!(out, "<TOLL FACTOR> {toll_factor:?}\n<DISTANCE FACTOR> {distance_factor:?}")?;
        writeln!(out, "<END OF METADATA>\n")?;
        writeln!(
            out,
            "~\ttail\thead\tcapacity\tlength\tfree_flow_time\tb\tpower\tspeed\ttoll\ttype\t;"
        )?;
        links.iter().try_for_each(|link| {
            let Link { tail, head, capacity, length, free_flow_time: time, b, power, toll } = link;
            writeln!(out, "\t{tail}\t{head}\t{capacity:?}\t{length:?}\t{time:?}\t{b:?}\t{power:?}\t0\t{toll:?}\t1\t;")
        })
    })?;
    text::write_whole(trips, |out| {
        writeln!(
            out,
            "<NUMBER OF ZONES> {zones}\n<TOTAL OD FLOW> {:?}\n<END OF METADATA>",
            demand.total()
        )?;
        for origin in 1..=zones {
            writeln!(out, "\nOrigin {origin}")?;
            for (to, trips) in (1..).zip(demand.row(origin)).filter(|entry| entry.1 > 0.0) {
                writeln!(out, "{to} : {trips:?};")?;
            }
        }
        Ok(())
    })
}

/// A row for each link with its flow and cost, as CSV or TNTP by the file's extension.
pub(crate) fn write_flows(path: &Path, scenario: &Scenario, flows: &[f64]) -> Result<()> {
    let rows = scenario.network().links().iter().zip(flows).zip(scenario.link_costs(flows));
    let mut rows = rows.map(|((link, &flow), cost)| (link.tail, link.head, flow, cost));
    if is_csv(path) {
        return table::write(path, &["from", "to", "flow", "cost"], |out| {
            rows.try_for_each(|(tail, head, flow, cost)| {
                out.whole(tail.into()).whole(head.into()).number(flow).number(cost).end_row()
            })
        });
    }
    text::write_whole(path, |out| {
        writeln!(out, "From\tTo\tVolume\tCost")?;
        rows.try_for_each(|(tail, head, flow, cost)| {
            writeln!(out, "{tail}\t{head}\t{flow:?}\t{cost:?}")
        })
    })
}

/// A CSV row for each pair of zones.
pub(crate) fn write_zone_costs(path: &Path, scenario: &Scenario, costs: &[f64]) -> Result<()> {
    table::write(path, &["origin", "destination", "cost"], |out| {
        for (from, row) in (1..).zip(scenario.zone_cost_rows(costs)) {
            (1..)
                .zip(row)
                .try_for_each(|(to, cost)| out.whole(from).whole(to).number(cost).end_row())?;
        }
        Ok(())
    })
}

/// A CSV row for each path with flow. Links are numbered from 1 in the network's order.
pub(crate) fn write_paths(path: &Path, routes: &[Routes]) -> Result<()> {
    table::write(path, &["origin", "destination", "flow", "links"], |out| {
        for routes in routes {
            for (destination, path) in routes.used_paths() {
                let links: Vec<String> =
                    path.links.iter().map(|link| (link + 1).to_string()).collect();
                out.whole(u64::from(routes.zone) + 1).whole(u64::from(destination) + 1);
                out.number(path.flow).text(&links.join(" ")).end_row()?;
            }
        }
        Ok(())
    })
}
