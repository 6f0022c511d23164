//! Which of two designs is better, when there are limits and failures.

use std::cmp::Ordering;

use simprove_core::space::Design;
use simprove_core::stats::Moments;

use crate::{Ledger, Problem, Record};

/// The chance of passing validation that a search aims for.
pub(crate) const AIM: f64 = 0.85;
/// The chance that each place of a shortlist asks for: the aim, a reserve, a bolder design, and so on.
const LADDER: [f64; 6] = [AIM, 0.99, 0.5, AIM, 0.999_99, 0.5];
/// Below this chance it says more how far a design is from the limits.
const HOPELESS: f64 = 1e-3;

/// What is believed of a design.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Standing {
    /// 0 for a sound design, 1 while its runs are not all told, 2 if it fails too often.
    pub doubt: u8,
    /// The chance that it passes the validation of every limit.
    pub chance: f64,
    /// How far it lies beyond the limits, each on its own scale.
    pub miss: f64,
    /// Its objective.
    pub value: f64,
}

impl Standing {
    /// The standing of a design by its own runs. `scales` has the typical size of each excess.
    pub fn of(record: &Record, problem: &Problem, scales: &[f64]) -> Self {
        if record.count() == record.failures() {
            return Self { doubt: 3, chance: 0.0, miss: f64::INFINITY, value: f64::INFINITY };
        }
        let chance = record.pass_chance(&problem.limits, problem.validation);
        let beyond = |(i, scale): (usize, &f64)| record.moments(1 + i).mean().max(0.0) / scale;
        let miss = scales.iter().enumerate().map(beyond).sum();
        let doubt = if record.unreliable() { 2 } else { u8::from(record.pending() > 0) };
        Self { doubt, chance, miss, value: record.moments(0).mean() }
    }

    /// Orders the better design first. Any chance of at least `aim` is as good as certainty.
    pub fn compare(&self, other: &Self, aim: f64) -> Ordering {
        let risk = |s: &Self| if s.chance < HOPELESS { s.miss } else { -s.chance.min(aim) };
        (self.doubt.cmp(&other.doubt))
            .then(risk(self).total_cmp(&risk(other)))
            .then(self.value.total_cmp(&other.value))
    }
}

/// The typical size of each limit's excess, by at most the first hundred designs.
pub(crate) fn excess_scales(problem: &Problem, ledger: &Ledger) -> Vec<f64> {
    let scale = |score: usize| {
        let sizes = ledger.records().values().take(100).map(|r| r.moments(score).mean().abs());
        let mut sizes: Vec<f64> = sizes.filter(|&size| size > 0.0).collect();
        sizes.sort_by(f64::total_cmp);
        sizes.get(sizes.len() / 2).copied().unwrap_or(1.0)
    };
    (1..=problem.limits.len()).map(scale).collect()
}

/// Every design that has a successful run, with its standing by its own runs.
pub(crate) fn standings<'a>(problem: &Problem, ledger: &'a Ledger) -> Vec<(&'a Design, Standing)> {
    let scales = excess_scales(problem, ledger);
    let usable = ledger.records().iter().filter(|(_, record)| record.count() > record.failures());
    usable.map(|(design, record)| (design, Standing::of(record, problem, &scales))).collect()
}

/// The best `count` designs, with safer and bolder ones among them if there are limits.
pub(crate) fn shortlist(mut designs: Vec<(&Design, Standing)>, count: usize) -> Vec<Design> {
    let next = |&aim: &f64| {
        let best = (0..designs.len()).min_by(|&a, &b| designs[a].1.compare(&designs[b].1, aim))?;
        Some(designs.remove(best).0.clone())
    };
    LADDER.iter().cycle().take(count).map_while(next).collect()
}

/// The design whose own runs give the lowest upper bound on its objective, by the pooled variance.
pub(crate) fn proven(ledger: &Ledger) -> Option<&Design> {
    let repeated = ledger.records().iter().filter(|(_, r)| r.count() > 1 && !r.unreliable());
    let designs: Vec<_> = repeated.map(|(design, record)| (design, record.moments(0))).collect();
    let variance = designs.iter().map(|own| own.1.variance()).sum::<f64>() / designs.len() as f64;
    let bound = |own: &Moments| own.mean() + 2.0 * (variance / own.count() as f64).sqrt();
    designs.iter().min_by(|a, b| bound(&a.1).total_cmp(&bound(&b.1))).map(|own| own.0)
}
