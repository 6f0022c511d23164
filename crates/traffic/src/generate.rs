//! Made-up cities of any size, for tests, examples and benchmarks.

use simprove_core::random::Stream;
use simprove_core::{Error, Result};

use crate::network::{MAX_LINKS, numbered};
use crate::{Demand, Header, Link, Network, Scenario, Workers};

/// The most zones of a made-up city, in which every pair has trips.
const MAX_ZONES: u32 = 10_000;
/// Kilometres between two crossings.
const BLOCK: f64 = 0.5;
/// The trips in an hour for each crossing of a large city, which fill its main roads.
const TRIPS_PER_CROSSING: f64 = 200.0;
/// Trips fall off by a factor of e over this many kilometres.
const REACH: f64 = 4.0;

/// A city with exactly this many links and zones: a ragged grid of streets, with every fourth an
/// avenue and every sixteenth a motorway, and trips between all zones by a gravity model. Times
/// are in minutes and lengths in kilometres. The same seed gives the same city.
pub fn generate_city(links: u32, zones: u32, seed: u64, workers: &Workers) -> Result<Scenario> {
    numbered("the number of links", f64::from(links), MAX_LINKS)?;
    numbered("the number of zones", f64::from(zones), MAX_ZONES)?;
    let least = 6 * zones + 24;
    if links < least {
        let cause = format!("{links} links are too few for {zones} zones");
        return Err(Error::input(cause).fix(format!("ask for at least {least}")));
    }
    let mut rng = Stream::new(seed, "city");
    // Each zone has a connector each way. About a tenth of the grid's streets are left out.
    let on_roads = (links - 2 * zones) as usize;
    let side = (2..).find(|side| 4 * side * (side - 1) * 9 >= on_roads * 10).unwrap_or(2);
    let places: Vec<[f64; 2]> = (0..side * side)
        .map(|at| [at % side, at / side].map(|block| BLOCK * (block as f64 + 0.6 * rng.uniform())))
        .collect();
    let mut roads = roads(side, &places, zones, &mut rng);
    roads.truncate(on_roads);
    let mut homes: Vec<usize> = (0..places.len()).collect();
    rng.shuffle(&mut homes);
    homes.truncate(zones as usize);
    // Neighbouring zones get neighbouring numbers, as in real models.
    homes.sort_by_key(|&at| (at / side / 8, at % side, at));
    for (&home, zone) in homes.iter().zip(1..) {
        let crossing = zones + 1 + home as u32;
        let connector =
            |tail, head| Link { b: 0.0, length: 0.2, ..Link::new(tail, head, 1e5, 1.0) };
        roads.extend([connector(zone, crossing), connector(crossing, zone)]);
    }
    roads.sort_by_key(|link| (link.tail, link.head));
    let header =
        Header { first_thru_node: zones + 1, ..Header::new(zones + places.len() as u32, zones) };
    let homes: Vec<[f64; 2]> = homes.iter().map(|&at| places[at]).collect();
    // A zone's few streets cannot take the trips of a whole district.
    let trips = (TRIPS_PER_CROSSING * places.len() as f64).min(1500.0 * f64::from(zones));
    let demand = gravity(&homes, trips, &mut rng)?;
    let name = format!("city-{links}-{zones}-{seed}");
    let mut scenario = Scenario::new(&name, Network::new(header, roads)?, demand, workers)?;
    scenario.family = "generated-city".into();
    Ok(scenario)
}

fn distance(a: [f64; 2], b: [f64; 2]) -> f64 {
    ((a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)).sqrt()
}

/// Both directions of every road of the grid. Those that the city can do without come last.
fn roads(side: usize, places: &[[f64; 2]], zones: u32, rng: &mut Stream) -> Vec<Link> {
    let mut roads = Vec::new();
    for at in 0..places.len() {
        let (column, row) = (at % side, at / side);
        // Every crossing keeps its way to the first: either west or south.
        let keeps_west = row == 0 || (column > 0 && rng.uniform() < 0.5);
        let west = (column > 0).then(|| (at - 1, row, keeps_west));
        let south = (row > 0).then(|| (at - side, column, !keeps_west));
        for (other, line, needed) in west.into_iter().chain(south) {
            let (speed, capacity, rank) = match line {
                _ if line % 16 == 8 => (90.0, 5400.0, 1.0),
                _ if line % 4 == 0 => (50.0, 1800.0, 1.0),
                _ => (30.0, 600.0, 2.0),
            };
            let length = distance(places[at], places[other]);
            let time = 60.0 * length / (speed * (0.85 + 0.3 * rng.uniform()));
            let capacity = (capacity * (0.8 + 0.4 * rng.uniform())).round();
            let rank = if needed { 0.0 } else { rank + rng.uniform() };
            let [a, b] = [at, other].map(|crossing| zones + 1 + crossing as u32);
            let link =
                |tail, head| (rank, Link { length, ..Link::new(tail, head, capacity, time) });
            roads.extend([link(a, b), link(b, a)]);
        }
    }
    roads.sort_by(|a, b| a.0.total_cmp(&b.0));
    roads.into_iter().map(|road| road.1).collect()
}

fn gravity(homes: &[[f64; 2]], trips: f64, rng: &mut Stream) -> Result<Demand> {
    let mut sizes = || homes.iter().map(|_| 0.3 + 1.4 * rng.uniform()).collect::<Vec<_>>();
    let (residents, jobs) = (sizes(), sizes());
    let everybody: f64 = residents.iter().sum();
    let pairs = (0..homes.len()).flat_map(|from| {
        let pull = |to: usize| match to == from {
            true => 0.0,
            false => jobs[to] * libm::exp(-distance(homes[from], homes[to]) / REACH),
        };
        let pulls: Vec<f64> = (0..homes.len()).map(pull).collect();
        let scale = trips * residents[from] / everybody / pulls.iter().sum::<f64>().max(1e-200);
        (1..).zip(pulls).map(move |(to, pull)| (from as u32 + 1, to, scale * pull))
    });
    Demand::from_pairs(homes.len() as u32, pairs)
}
