//! Tests of simprove-traffic.

mod certificates;
mod equilibria;
mod fetch;
mod files;
mod model;
mod solvers;

use std::path::{Path, PathBuf};

use simprove_core::random::Stream;
use simprove_traffic::*;

const ONE: &Workers = Workers::ONE;

/// A file beside the checkout, or `None` after saying that it is missing.
fn shared(path: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared").join(path);
    if !path.exists() {
        println!("skipped: there is no {}", path.display());
    }
    path.exists().then_some(path)
}

/// A public network, with its best-known flows as the reference if it has any.
fn public(name: &str) -> Option<Scenario> {
    let network = PublicNetwork::named(name).unwrap();
    let folder = shared(&format!("data/tntp/{}", network.folder))?;
    let file = |kind: &str| folder.join(format!("{}_{kind}.tntp", network.stem));
    let (toll, distance) = network.factors.unzip();
    let mut scenario =
        Scenario::read(&file("net"), &file("trips"), Factors { toll, distance }, ONE).unwrap();
    scenario.reference =
        file("flow").exists().then(|| read_flows(&file("flow"), &scenario).unwrap());
    Some(scenario)
}

fn to_gap(gap: f64) -> AssignOptions {
    AssignOptions { gap: Some(gap), ..AssignOptions::default() }
}

fn solved(scenario: &Scenario, options: AssignOptions) -> Assignment {
    assign(scenario, &options, None, ONE, &mut |_| Ok(())).unwrap()
}

fn certifier(scenario: &Scenario) -> Certifier<'_> {
    Certifier::new(scenario, CertifyOptions::default(), ONE)
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let near = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance * b.abs().max(1.0);
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(near),
        "{found:?}, not {expected:?}"
    );
}

/// A small network with everything awkward: links that cost nothing and form cycles, ties, loops,
/// parallel links, flat, steep and concave costs, and zones that may or may not be crossed.
fn awkward(seed: u64) -> Scenario {
    let mut rng = Stream::new(seed, "awkward");
    let zones = 2 + rng.below(10) as u32;
    let nodes = zones + 3 + rng.below(20) as u32;
    let inner = |rng: &mut Stream| zones + 1 + rng.below((nodes - zones) as usize) as u32;
    let mut ends: Vec<_> = (zones + 1..nodes).map(|node| (node, node + 1)).collect();
    ends.push((nodes, zones + 1));
    for zone in 1..=zones {
        ends.extend([(zone, inner(&mut rng)), (inner(&mut rng), zone)]);
    }
    for _ in 0..3 * nodes {
        ends.push((1 + rng.below(nodes as usize) as u32, 1 + rng.below(nodes as usize) as u32));
    }
    let mut pick = |choices: &[f64]| choices[rng.below(choices.len())];
    let link = |(tail, head)| Link {
        b: pick(&[0.0, 0.15, 0.15, 1.0]),
        power: pick(&[0.0, 0.5, 1.0, 2.5, 4.0, 4.0, 8.0]),
        ..Link::new(tail, head, pick(&[10.0, 30.0, 100.0]), pick(&[0.0, 1.0, 1.0, 2.0, 3.7, 9.1]))
    };
    let links = ends.into_iter().map(link).collect();
    let trips: Vec<f64> = (0..zones * zones).map(|_| pick(&[0.0, 0.1, 3.0, 12.5])).collect();
    let first_thru_node = if seed.is_multiple_of(2) { 1 } else { zones + 1 };
    let network =
        Network::new(Header { first_thru_node, ..Header::new(nodes, zones) }, links).unwrap();
    Scenario::new("awkward", network, Demand::from_matrix(zones, &trips).unwrap(), ONE).unwrap()
}
