//! Safer designs where a limit on a share is known only by its breaches, as that of a flag is.
//!
//! A design's own few runs cannot tell a share of 5% from one of 0.5%. The runs around it can:
//! the more of the nearest runs are clear of breaches, the deeper inside the limit it lies.

use indexmap::IndexSet;
use simprove_core::space::Design;

use crate::{Ledger, Limit, Problem, Record};

/// For each degree of caution, the share of the largest clearing that a design's must reach.
const DEPTHS: [f64; 4] = [0.45, 0.6, 0.75, 0.9];
/// The most designs whose clearings are measured.
const MAX_MEASURED: usize = 300;

/// For each degree of caution, the first of `candidates` that lies deep enough among the runs of
/// the search and the `fresh` ones.
pub(crate) fn deepest(
    candidates: &[&Design],
    problem: &Problem,
    ledger: &Ledger,
    fresh: &[(&Design, &Record)],
) -> Vec<Design> {
    let Problem { space, limits, validation, .. } = problem;
    // By how many breaches a design's runs exceed half of what would pass.
    let surplus = |record: &Record| {
        let of_limit = |(i, limit): (usize, &Limit)| match (*limit, record.moments(1 + i).mean()) {
            (_, excess) if excess.is_nan() => 1.0,
            (Limit::Share { allowed }, excess) => {
                excess + allowed - validation.passing_share(allowed) / 2.0
            }
            (Limit::Mean, excess) if excess > 0.0 => 1.0,
            (Limit::Mean, _) => -1.0,
        };
        record.count() as f64 * limits.iter().enumerate().map(of_limit).fold(-1.0, f64::max)
    };
    let records = ledger.records().iter().chain(fresh.iter().copied());
    let seen: Vec<_> =
        records.map(|(design, own)| (space.unit_of(design), own.count(), surplus(own))).collect();
    let clearing = |design: &Design| -> usize {
        let point = space.unit_of(design);
        let distance = |other: &[f64]| point.iter().zip(other).map(|(a, b)| (a - b).powi(2)).sum();
        let mut nearest: Vec<(f64, _)> = seen.iter().map(|own| (distance(&own.0), own)).collect();
        nearest.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut total = 0.0;
        let clear = nearest.into_iter().map_while(|(_, (_, runs, surplus))| {
            total += surplus;
            (total <= 0.0).then_some(runs)
        });
        clear.sum()
    };
    let measured = candidates.iter().step_by(candidates.len().div_ceil(MAX_MEASURED).max(1));
    let measured: Vec<_> = measured.map(|&design| (design, clearing(design) as f64)).collect();
    let largest = measured.iter().map(|own| own.1).fold(1.0, f64::max);
    let deep = |depth: &f64| measured.iter().find(|own| own.1 >= depth * largest);
    let designs: IndexSet<&Design> = DEPTHS.iter().filter_map(deep).map(|own| own.0).collect();
    designs.into_iter().cloned().collect()
}
