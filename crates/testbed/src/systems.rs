//! The queue and the activity network.

use crate::draws::{Streams, exponential};

/// The mean time in system of customers 51 to 250, by Lindley's recursion, plus 0.1 x².
pub fn single_server(x: &[f64], streams: Streams) -> [f64; 2] {
    const WARM_UP: usize = 50;
    const COUNTED: usize = 200;
    let (mean_gap, mean_service) = (1.0 / 1.5, 1.0 / x[0].max(0.001));
    let (mut arrivals, mut services) = (streams.open(0), streams.open(1));
    let (mut in_system, mut total) = (0.0_f64, 0.0);
    for customer in 0..WARM_UP + COUNTED {
        let wait = (in_system - mean_gap * exponential(&mut arrivals)).max(0.0);
        in_system = wait + mean_service * exponential(&mut services);
        if customer >= WARM_UP {
            total += in_system;
        }
    }
    [total / COUNTED as f64 + 0.1 * x[0] * x[0], 0.0]
}

/// The longest path from node 1 to node 9, plus the cost 1/x of each arc's mean duration.
pub fn activity_network(x: &[f64], streams: Streams) -> [f64; 2] {
    // Every arc comes after all arcs into its tail, so one pass finds the longest path.
    const TAILS: [usize; 13] = [1, 1, 2, 2, 2, 3, 4, 4, 5, 5, 6, 7, 8];
    const HEADS: [usize; 13] = [2, 3, 3, 4, 6, 6, 5, 7, 6, 8, 9, 8, 9];
    let mut stream = streams.open(0);
    let mut reached = [0.0_f64; 10];
    for ((tail, head), mean) in TAILS.into_iter().zip(HEADS).zip(x) {
        reached[head] = reached[head].max(reached[tail] + mean * exponential(&mut stream));
    }
    [reached[9] + x.iter().map(|mean| 1.0 / mean).sum::<f64>(), 0.0]
}
