//! The list of problems.

use crate::{ChanceConstraint, Problem, inventory, small, systems};

const NOT_NEGATIVE: (f64, f64) = (0.0, f64::INFINITY);

const SPHERE: Problem = Problem {
    name: "EXAMPLE-1",
    description: "A sphere with normal noise",
    maximize: false,
    budget: 1000,
    post_replications: 200,
    start: &[2.0; 2],
    ranges: &[(-3.0, 5.0); 2],
    integer: false,
    constraint: None,
    best_value: 0.0,
    best_point: &[0.0; 2],
    domain: (f64::NEG_INFINITY, f64::INFINITY),
    replicate: small::sphere,
};

const NETWORK: Problem = Problem {
    name: "SAN-1",
    description: "The mean durations of 13 activities in a project network",
    budget: 10_000,
    start: &[8.0; 13],
    ranges: &[(0.01, 12.0); 13],
    best_value: 18.06,
    best_point: &[1.04, 1.93, 1.73, 1.14, 2.06, 1.55, 1.32, 1.51, 1.58, 1.57, 1.22, 1.51, 1.28],
    domain: (0.01, f64::INFINITY),
    replicate: systems::activity_network,
    ..SPHERE
};

/// Every problem of the testbed.
pub static PROBLEMS: [Problem; 11] = [
    SPHERE,
    Problem {
        name: "CNTNEWS-1",
        post_replications: 2000,
        description: "The order quantity of a newsvendor",
        maximize: true,
        start: &[0.0],
        ranges: &[(0.0, 1.0)],
        best_value: 0.463_943_1,
        best_point: &[0.18779],
        domain: NOT_NEGATIVE,
        replicate: small::newsvendor,
        ..SPHERE
    },
    Problem {
        name: "MM1-1",
        description: "The service rate of a single-server queue",
        start: &[5.0],
        ranges: &[(1.0, 8.0)],
        best_value: 1.552,
        best_point: &[2.83],
        domain: NOT_NEGATIVE,
        replicate: systems::single_server,
        ..SPHERE
    },
    Problem {
        name: "PARAMESTI-1",
        description: "The likelihood of a two-stage gamma model",
        maximize: true,
        start: &[1.0; 2],
        ranges: &[(0.1, 10.0); 2],
        best_value: -4.628_713_7,
        best_point: &[2.0, 5.0],
        domain: (0.1, 10.0),
        replicate: small::gamma_likelihood,
        ..SPHERE
    },
    Problem {
        name: "SSCONT-1",
        post_replications: 1000,
        description: "The reorder point s and the gap S - s of an inventory with random lead times",
        start: &[600.0; 2],
        ranges: &[(0.0, 2000.0); 2],
        best_value: 517.2,
        best_point: &[604.0, 116.0],
        domain: NOT_NEGATIVE,
        replicate: inventory::reorder_point,
        ..SPHERE
    },
    Problem {
        name: "IRONORECONT-1",
        post_replications: 1000,
        description: "The prices at which a mine starts, goes on and sells",
        maximize: true,
        start: &[80.0, 40.0, 100.0],
        ranges: &[(0.0, 160.0); 3],
        best_value: 251_800.0,
        best_point: &[100.0; 3],
        domain: NOT_NEGATIVE,
        replicate: inventory::iron_ore,
        ..SPHERE
    },
    Problem {
        name: "DUALSOURCING-1",
        description: "The order-up-to levels for a fast and a cheap supplier",
        start: &[50.0, 80.0],
        ranges: &[(0.0, 150.0), (0.0, 400.0)],
        integer: true,
        best_value: 3192.8,
        best_point: &[49.0, 115.0],
        domain: NOT_NEGATIVE,
        replicate: inventory::dual_sourcing,
        ..SPHERE
    },
    Problem {
        name: "DYNAMNEWS-1",
        description: "The opening stocks of ten products that substitute for each other",
        maximize: true,
        start: &[3.0; 10],
        ranges: &[(0.0, 10.0); 10],
        // A supremum, approached from just above the whole numbers.
        best_value: 170.0,
        best_point: &[2.000_000_000_001; 10],
        domain: NOT_NEGATIVE,
        replicate: small::substitution,
        ..SPHERE
    },
    NETWORK,
    Problem {
        name: "FIXEDSAN-1",
        description: "The network of SAN-1 from another start",
        start: &[10.0; 13],
        ..NETWORK
    },
    Problem {
        name: "FACSIZE-1",
        description: "Three capacities that may run short on at most 5% of days",
        budget: 10_000,
        start: &[300.0; 3],
        ranges: &[(0.0, 500.0); 3],
        constraint: Some(ChanceConstraint { metric: "stockout", at_most: 0.05 }),
        best_value: 577.1,
        best_point: &[191.4, 190.8, 194.9],
        domain: NOT_NEGATIVE,
        replicate: small::facilities,
        ..SPHERE
    },
];
