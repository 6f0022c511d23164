//! Trips between zones.

use simprove_core::{Error, Result};

use crate::network::{MAX_ZONES, non_negative, numbered};
use crate::sum::compensated;

/// The trips from one zone to others. Zones count from 0, and destinations ascend.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Origin {
    pub zone: u32,
    pub destinations: Vec<u32>,
    pub trips: Vec<f64>,
}

/// A matrix of trips, in memory that grows with the pairs that have any.
#[derive(Clone, Debug, PartialEq)]
pub struct Demand {
    zones: u32,
    pub(crate) origins: Vec<Origin>,
    /// Trips that stay in their zone. They count in the total and never reach a road.
    within: Vec<(u32, f64)>,
    total: f64,
}

/// One row of the matrix while it is being read.
pub(crate) struct Row {
    origin: Origin,
    within: f64,
    total: f64,
}

impl Row {
    /// `entries` are checked trips by destination, in any order.
    pub fn new(zone: u32, entries: &mut [(u32, f64)]) -> Result<Self> {
        if !entries.is_sorted_by(|a, b| a.0 < b.0) {
            entries.sort_unstable_by_key(|entry| entry.0);
            if let Some(twice) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
                let (from, to) = (zone + 1, twice[0].0 + 1);
                let cause = format!("the trips from zone {from} to zone {to} are given twice");
                return Err(Error::input(cause).fix("keep one entry, with their sum if both count"));
            }
        }
        let count = entries.iter().filter(|entry| entry.1 > 0.0).count();
        let (mut destinations, mut trips) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let mut within = 0.0;
        for &(destination, amount) in entries.iter() {
            if destination == zone {
                within = amount;
            } else if amount > 0.0 {
                destinations.push(destination);
                trips.push(amount);
            }
        }
        let total = compensated(trips.iter().copied().chain([within]));
        Ok(Self { origin: Origin { zone, destinations, trips }, within, total })
    }

    pub fn zone(&self) -> u32 {
        self.origin.zone
    }
}

impl Demand {
    /// From (origin, destination, trips) in any order, with zones numbered from 1.
    pub fn from_pairs(
        zones: u32,
        pairs: impl IntoIterator<Item = (u32, u32, f64)>,
    ) -> Result<Self> {
        numbered("the number of zones", f64::from(zones), MAX_ZONES)?;
        let mut entries = vec![Vec::new(); zones as usize];
        for (from, to, trips) in pairs {
            let (row, column) = checked_pair(f64::from(from), f64::from(to), trips, zones)
                .map_err(|error| error.context(format!("from zone {from} to zone {to}")))?;
            if trips > 0.0 {
                entries[row as usize - 1].push((column - 1, trips));
            }
        }
        let rows = entries.into_iter().zip(0..).map(|(mut row, zone)| Row::new(zone, &mut row));
        Self::from_rows(zones, rows.collect::<Result<_>>()?)
    }

    /// From a square matrix, row by row.
    pub fn from_matrix(zones: u32, matrix: &[f64]) -> Result<Self> {
        if matrix.len() as u64 != u64::from(zones).pow(2) {
            let cause = format!("{} numbers are not a {zones} × {zones} matrix", matrix.len());
            return Err(Error::input(cause).fix("give one row and one column for each zone"));
        }
        let pairs = (1..=zones).flat_map(|from| (1..=zones).map(move |to| (from, to)));
        Self::from_pairs(zones, pairs.zip(matrix).map(|((from, to), &trips)| (from, to, trips)))
    }

    /// `rows` ascend by zone.
    pub(crate) fn from_rows(zones: u32, rows: Vec<Row>) -> Result<Self> {
        let total = compensated(rows.iter().map(|row| row.total));
        non_negative("the sum of all trips", total)?;
        let within = rows.iter().filter(|row| row.within > 0.0);
        let within = within.map(|row| (row.zone(), row.within)).collect();
        let origins = rows.into_iter().map(|row| row.origin);
        let origins = origins.filter(|origin| !origin.trips.is_empty()).collect();
        Ok(Self { zones, origins, within, total })
    }

    /// The number of rows and of columns.
    pub fn zones(&self) -> u32 {
        self.zones
    }

    /// The sum of the whole matrix, diagonal included.
    pub fn total(&self) -> f64 {
        self.total
    }

    /// How many pairs of different zones have trips.
    pub fn pairs(&self) -> usize {
        self.origins.iter().map(|origin| origin.trips.len()).sum()
    }

    /// Multiplies every entry by `factor`.
    pub fn scaled(mut self, factor: f64) -> Result<Self> {
        if !(factor > 0.0 && (self.total * factor).is_finite()) {
            let cause = format!("the demand scale is {factor}, not a finite number above 0");
            return Err(Error::input(cause));
        }
        let between = self.origins.iter_mut().flat_map(|origin| &mut origin.trips);
        let entries = between.chain(self.within.iter_mut().map(|entry| &mut entry.1));
        self.total = compensated(entries.map(|trips| {
            *trips *= factor;
            *trips
        }));
        Ok(self)
    }

    /// The trips from `zone`, numbered from 1, to each zone in turn.
    pub fn row(&self, zone: u32) -> Vec<f64> {
        let mut row = vec![0.0; self.zones as usize];
        if let Ok(at) = self.origins.binary_search_by_key(&zone, |origin| origin.zone + 1) {
            self.origins[at].pairs().for_each(|(to, trips)| row[to as usize] = trips);
        }
        if let Ok(at) = self.within.binary_search_by_key(&zone, |entry| entry.0 + 1) {
            row[zone as usize - 1] = self.within[at].1;
        }
        row
    }
}

impl Origin {
    pub fn pairs(&self) -> impl Iterator<Item = (u32, f64)> {
        self.destinations.iter().copied().zip(self.trips.iter().copied())
    }
}

/// The origin and the destination of an entry, still numbered from 1.
pub(crate) fn checked_pair(from: f64, to: f64, trips: f64, zones: u32) -> Result<(u32, u32)> {
    non_negative("the number of trips", trips)?;
    Ok((numbered("the origin", from, zones)?, numbered("the destination", to, zones)?))
}
