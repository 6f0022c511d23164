//! Trips: TNTP blocks of `destination : trips;` under `Origin n`, or a CSV row for each pair.

use std::path::Path;

use simprove_core::table::Reader;
use simprove_core::text::readable;
use simprove_core::{Place, Result};

use super::tntp::{Cursor, File};
use super::{Factors, is_csv};
use crate::demand::{Row, checked_pair};
use crate::network::{MAX_ZONES, non_negative, numbered};
use crate::{Demand, Workers};

pub(super) enum Source<'a> {
    Tntp(File),
    Csv(&'a Path),
}

impl<'a> Source<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        Ok(if is_csv(path) { Self::Csv(path) } else { Self::Tntp(File::open(path)?) })
    }

    pub fn factors(&self) -> Result<Factors> {
        match self {
            Self::Tntp(file) => file.factors(),
            Self::Csv(_) => Ok(Factors::default()),
        }
    }

    /// The demand, and notes on how it was read.
    pub fn read(self, zones: u32, workers: &Workers) -> Result<(Demand, Vec<String>)> {
        match self {
            Self::Tntp(file) => read_tntp(&file, zones, workers),
            Self::Csv(path) => Ok((read_csv(path, zones)?, Vec::new())),
        }
    }
}

fn read_tntp(file: &File, zones: u32, workers: &Workers) -> Result<(Demand, Vec<String>)> {
    let declared = file.count("NUMBER OF ZONES", MAX_ZONES)?;
    if let Some((_, tag)) = file.tag("NUMBER OF ZONES")?.filter(|_| declared != zones) {
        let cause = format!("the trips have {declared} zones but the network has {zones}");
        return Err(tag.error(cause).fix("check that both files belong to the same network"));
    }
    let mut blocks = file.in_pieces(
        workers,
        |row| row.at_word("origin"),
        |mut cursor| {
            let (mut blocks, mut entries) = (Vec::new(), Vec::new());
            while cursor.next_row() {
                let start = cursor;
                blocks.push((block(&mut cursor, zones, &mut entries)?, start));
            }
            Ok(blocks)
        },
    )?;
    if blocks.is_empty() {
        return Err(file
            .place
            .error("the file has no `Origin` line")
            .fix("check that it is whole"));
    }
    blocks.sort_by_key(|block| block.0.zone());
    if let Some(twice) = blocks.windows(2).find(|pair| pair[0].0.zone() == pair[1].0.zone()) {
        let cause = format!("origin {} has a second block", twice[1].0.zone() + 1);
        return Err(twice[1].1.error(cause).fix("merge the two"));
    }
    let rows = blocks.into_iter().map(|block| block.0).collect();
    let demand = Demand::from_rows(zones, rows).map_err(|error| error.at(&file.place))?;
    // Published totals are rounded, some to six digits.
    let differs = |stated: &f64| (stated - demand.total()).abs() > 1e-5 * demand.total() + 0.5;
    let stated = file.tag("TOTAL OD FLOW").ok().flatten().map(|tag| tag.0).filter(differs);
    let note = stated.map(|stated| {
        let [stated, found] = [stated, demand.total()].map(|total| readable(total, 9));
        format!(
            "<TOTAL OD FLOW> says {stated} trips, but the entries add up to {found}. The entries \
             were used; check that the trips file is whole."
        )
    });
    Ok((demand, note.into_iter().collect()))
}

fn block(cursor: &mut Cursor, zones: u32, entries: &mut Vec<(u32, f64)>) -> Result<Row> {
    if !cursor.take("origin") {
        return Err(cursor.expected("`Origin`"));
    }
    let (start, origin) = (*cursor, cursor.number("the origin")?);
    let origin = cursor.locate(numbered("the origin", origin, zones))?;
    entries.clear();
    while cursor.next_row() && cursor.at_number() {
        let destination = cursor.number("the destination")?;
        let destination = cursor.locate(numbered("the destination", destination, zones))?;
        if !cursor.take(":") {
            return Err(cursor.expected("`:`").fix("write each entry as `destination : trips;`"));
        }
        let trips = cursor.number("the number of trips")?;
        cursor.locate(non_negative("the number of trips", trips))?;
        entries.push((destination - 1, trips));
    }
    start.locate(Row::new(origin - 1, entries))
}

fn read_csv(path: &Path, zones: u32) -> Result<Demand> {
    let names = ["origin", "destination", "trips"];
    let mut reader = Reader::open(path, &names)?;
    let [from, to, trips] = names.map(|name| reader.header().column(name));
    let (from, to, trips) = (from?, to?, trips?);
    let mut pairs = Vec::new();
    while let Some(row) = reader.next_row()? {
        let amount = row.number(trips)?;
        let pair = checked_pair(row.number(from)?, row.number(to)?, amount, zones);
        let (from, to) = pair.map_err(|error| error.at(&row.place()))?;
        pairs.push((from, to, amount));
    }
    Demand::from_pairs(zones, pairs).map_err(|error| error.at(&Place::file(path)))
}
