//! Designs to fall back on when fresh runs show that a search was too hopeful about its limits.
//!
//! The designs of a search share their seeds, and with them an error. Fresh runs of a few designs
//! measure that error, and the true spread of the outputs, for all the others.

use indexmap::IndexSet;
use simprove_core::space::Design;
use simprove_core::stats::Moments;

use crate::{Ledger, Limit, Problem, Record};

/// How many standard errors inside the limits each design is to be; and, if none is, its rank by
/// objective among those that are farthest inside.
const CAUTION: [(f64, f64); 4] = [(0.5, 0.1), (1.5, 0.25), (3.0, 0.5), (6.0, 0.8)];

/// What fresh runs say about the search's view of each limit.
pub struct Correction {
    /// By how much the search understated the excess.
    bias: Vec<f64>,
    /// The standard deviation of the excess from run to run.
    std: Vec<f64>,
}

impl Correction {
    /// From the search runs and the fresh runs of some designs.
    pub fn new(limits: usize, evidence: &[(&Record, &Record)]) -> Self {
        let mean = |of: &dyn Fn(&Record, &Record) -> f64| {
            let values = evidence.iter().map(|(search, fresh)| of(search, fresh));
            values.filter(|value| value.is_finite()).collect::<Moments>().mean().max(0.0)
        };
        let bias = |i| mean(&|search, fresh| fresh.moments(i).mean() - search.moments(i).mean());
        let std = |i| mean(&|_, fresh| fresh.moments(i).variance()).sqrt();
        Self { bias: (1..=limits).map(bias).collect(), std: (1..=limits).map(std).collect() }
    }

    /// For each of several degrees of caution, the best design that still looks able to pass, the
    /// boldest first. Only designs that kept the limits in the search are considered.
    pub fn safer_designs(&self, problem: &Problem, ledger: &Ledger) -> Vec<Design> {
        let kept_limits = |record: &Record| {
            !record.unreliable() && (1..=self.std.len()).all(|i| record.moments(i).mean() <= 0.0)
        };
        let mut rated: Vec<(&Design, f64, f64)> = (ledger.records().iter())
            .filter(|(_, record)| kept_limits(record))
            .map(|(design, record)| (design, record.moments(0).mean(), self.room(problem, record)))
            .collect();
        rated.sort_by(|a, b| a.1.total_cmp(&b.1));
        let most = rated.iter().map(|rated| rated.2).fold(f64::NEG_INFINITY, f64::max);
        // Where the runs cannot tell safe designs apart, as when none saw a breach, the dearer
        // ones are likelier to be safe.
        let safest: Vec<_> = rated.iter().filter(|rated| rated.2 >= most - 0.5).collect();
        let choose = |&(caution, rank): &(f64, f64)| {
            let passing = rated.iter().find(|rated| rated.2 >= caution);
            passing.or(safest.get((rank * safest.len() as f64) as usize).copied())
        };
        let designs: IndexSet<&Design> = CAUTION.iter().filter_map(choose).map(|r| r.0).collect();
        designs.into_iter().cloned().collect()
    }

    /// By how many standard errors a design clears the validation of its tightest limit.
    fn room(&self, problem: &Problem, record: &Record) -> f64 {
        let room = |(i, limit): (usize, &Limit)| {
            let own = record.moments(1 + i);
            let slack = -own.mean() - self.bias[i] - limit.margin(self.std[i], problem.validation);
            let error = self.std[i] / (own.count() as f64).sqrt();
            if error > 0.0 { slack / error } else { f64::MAX.copysign(slack) }
        };
        problem.limits.iter().enumerate().map(room).fold(f64::MAX, f64::min)
    }
}
