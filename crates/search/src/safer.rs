//! Designs to fall back on when fresh runs show that a search was too hopeful about its limits.
//!
//! The designs of a search share their seeds, and with them an error. Fresh runs of a few designs
//! measure that error, and the true spread of the outputs, for all the others.

use indexmap::IndexSet;
use simprove_core::space::Design;
use simprove_core::stats::{Moments, normal_quantile};

use crate::{Ledger, Limit, Problem, Record, clearing};

/// How many standard errors inside the limits each design is to be; and, if none is, its rank by
/// objective among those that are farthest inside.
const CAUTION: [(f64, f64); 4] = [(0.5, 0.1), (1.5, 0.25), (3.0, 0.5), (6.0, 0.8)];

/// What fresh runs say about the search's view of each limit.
pub struct Correction(Vec<Error>);

struct Error {
    /// Whether the limit is a share that is judged by its distances rather than its excess.
    by_distance: bool,
    /// By how much the search understated that quantity.
    bias: f64,
    /// Its standard deviation from run to run.
    std: f64,
}

fn quantity(record: &Record, limit: usize, by_distance: bool) -> Moments {
    if by_distance { record.distances(limit).collect() } else { record.moments(1 + limit) }
}

impl Correction {
    /// From the search runs and the fresh runs of some designs.
    pub fn new(limits: usize, evidence: &[(&Record, &Record)]) -> Self {
        let error = |limit| {
            let by_distance =
                evidence.iter().all(|(_, fresh)| fresh.telling_distances(limit).is_some());
            let of = |record| quantity(record, limit, by_distance);
            let mean = |each: &dyn Fn(Moments, Moments) -> f64| {
                let values = evidence.iter().map(|(search, fresh)| each(of(search), of(fresh)));
                values.filter(|value| value.is_finite()).collect::<Moments>().mean().max(0.0)
            };
            let bias = mean(&|search, fresh| fresh.mean() - search.mean());
            Error { by_distance, bias, std: mean(&|_, fresh| fresh.variance()).sqrt() }
        };
        Self((0..limits).map(error).collect())
    }

    /// Whether some limit is a share of which the runs show only the breaches.
    pub fn only_counts(&self, problem: &Problem) -> bool {
        let mut limits = problem.limits.iter().zip(&self.0);
        limits.any(|(&limit, error)| limit != Limit::Mean && !error.by_distance)
    }

    /// For each of several degrees of caution, the best design that still looks able to pass, the
    /// boldest first. Only designs that kept the limits in the search are considered.
    pub fn safer_designs(
        &self,
        problem: &Problem,
        ledger: &Ledger,
        fresh: &[(&Design, &Record)],
    ) -> Vec<Design> {
        let kept_limits = |record: &Record| {
            !record.unreliable() && (1..=self.0.len()).all(|i| record.moments(i).mean() <= 0.0)
        };
        let mut rated: Vec<(&Design, f64, f64)> = (ledger.records().iter())
            .filter(|(_, record)| kept_limits(record))
            .map(|(design, record)| (design, record.moments(0).mean(), self.room(problem, record)))
            .collect();
        rated.sort_by(|a, b| a.1.total_cmp(&b.1));
        if self.only_counts(problem) {
            let candidates: Vec<&Design> = rated.iter().map(|rated| rated.0).collect();
            return clearing::deepest(&candidates, problem, ledger, fresh);
        }
        let most = rated.iter().map(|rated| rated.2).fold(f64::NEG_INFINITY, f64::max);
        // Where the runs cannot tell safe designs apart, the dearer ones are likelier to be safe.
        let safest: Vec<_> = rated.iter().filter(|rated| rated.2 >= most - 0.5).collect();
        let choose = |&(caution, rank): &(f64, f64)| {
            let passing = rated.iter().find(|rated| rated.2 >= caution);
            passing.or(safest.get((rank * safest.len() as f64) as usize).copied())
        };
        let designs: IndexSet<&Design> = CAUTION.iter().filter_map(choose).map(|r| r.0).collect();
        designs.into_iter().cloned().collect()
    }

    /// By how many standard errors a design clears the validation of its tightest limit.
    pub fn room(&self, problem: &Problem, record: &Record) -> f64 {
        let room = |(i, (limit, error)): (usize, (&Limit, &Error))| {
            let own = quantity(record, i, error.by_distance);
            let margin = match *limit {
                Limit::Share { allowed } if error.by_distance => {
                    -normal_quantile(problem.validation.passing_share(allowed)) * error.std
                }
                _ => limit.margin(error.std, problem.validation),
            };
            let slack = -own.mean() - error.bias - margin;
            let unsure = error.std / (own.count() as f64).sqrt();
            if unsure > 0.0 { slack / unsure } else { f64::MAX.copysign(slack) }
        };
        problem.limits.iter().zip(&self.0).enumerate().map(room).fold(f64::MAX, f64::min)
    }
}
