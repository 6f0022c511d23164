//! Timing for the Rust side of the benchmarks.

use std::hint::black_box;
use std::time::Instant;

/// The least time, in seconds, that `work` takes in `repeats` tries.
pub fn best_seconds<T>(repeats: usize, mut work: impl FnMut() -> T) -> f64 {
    let timed = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed().as_secs_f64()
    };
    (0..repeats).map(timed).fold(f64::INFINITY, f64::min)
}
