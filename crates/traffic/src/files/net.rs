//! The TNTP net file: a row for each link.

use std::path::Path;

use simprove_core::Result;

use super::Factors;
use super::tntp::{Cursor, File};
use crate::network::{MAX_LINKS, MAX_NODES, MAX_ZONES, numbered};
use crate::{Header, Link, Workers};

const COLUMNS: &str =
    "a row holds tail, head, capacity, length, free-flow time, b, power, speed, toll and type";

/// The header, the checked links, and the factors that were given anywhere.
pub(super) fn read(
    path: &Path,
    factors: Factors,
    workers: &Workers,
) -> Result<(Header, Vec<Link>, Factors)> {
    let file = File::open(path)?;
    let nodes = file.count("NUMBER OF NODES", MAX_NODES)?;
    let factors = factors.or(file.factors()?);
    let header = Header {
        nodes,
        zones: file.count("NUMBER OF ZONES", nodes.min(MAX_ZONES))?,
        first_thru_node: file.count("FIRST THRU NODE", nodes + 1)?,
        toll_factor: factors.toll.unwrap_or(0.0),
        distance_factor: factors.distance.unwrap_or(0.0),
    };
    header.check()?;
    let declared = file.count("NUMBER OF LINKS", MAX_LINKS)?;
    let links = file.in_pieces(
        workers,
        |_| true,
        |mut cursor| {
            let mut links = Vec::new();
            while cursor.next_row() {
                links.push(link(&mut cursor, &header)?);
            }
            Ok(links)
        },
    )?;
    if let Some((_, tag)) =
        file.tag("NUMBER OF LINKS")?.filter(|_| links.len() != declared as usize)
    {
        let cause = format!("<NUMBER OF LINKS> is {declared}, but the file has {}", links.len());
        return Err(tag.error(cause).fix("check that the file is whole, or correct the tag"));
    }
    Ok((header, links, factors))
}

fn link(cursor: &mut Cursor, header: &Header) -> Result<Link> {
    let names = [
        "the tail node",
        "the head node",
        "the capacity",
        "the length",
        "the free-flow time",
        "b",
        "the power",
        "the speed",
        "the toll",
    ];
    let mut values = [0.0; 9];
    // A row with a value missing cannot be read, as the others would move up a column.
    for (value, name) in values.iter_mut().zip(names) {
        *value = cursor
            .number(name)
            .map_err(|e| if e.advice().is_some() { e } else { e.fix(COLUMNS) })?;
    }
    if cursor.at_row_end() {
        return Err(cursor.error("the row has 9 values, not 10").fix(COLUMNS));
    }
    cursor.skip_row();
    let [tail, head, capacity, length, free_flow_time, b, power, _, toll] = values;
    let node = |what, number| {
        let checked = numbered(what, number, header.nodes);
        cursor.locate(checked.map_err(|error| error.fix("correct it, or raise <NUMBER OF NODES>")))
    };
    let (tail, head) = (node(names[0], tail)?, node(names[1], head)?);
    let link = Link { tail, head, capacity, length, free_flow_time, b, power, toll };
    cursor.locate(link.check(header)).map(|()| link)
}
