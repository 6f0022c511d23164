//! The designs of a front search, and what their runs show about who dominates whom.
//!
//! Designs are compared seed by seed. A design is off the front if one rival is shown to be no
//! worse in every objective, so the error rate is shared among the rivals. It is on the front if it
//! is shown to beat each rival in some objective, so the rate is shared among the objectives.

use serde::{Deserialize, Serialize};
use simprove_core::space::Design;
use simprove_core::stats::{Confidence, Moments, t_quantile};

use super::front::lowest;
use crate::{Limit, Record, Verdict};

/// Where a design stands among those that were tried, at the study's confidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It keeps the limits, and no other design dominates it.
    On,
    /// The runs are too few to tell.
    Undecided,
    /// Another design dominates it, it breaks a limit, or it fails too often.
    Off,
}

impl Status {
    /// The word for it.
    pub fn word(self) -> &'static str {
        ["on", "undecided", "off"][self as usize]
    }
}

/// A design with its runs. Their scores are the objectives, then the excess over each limit.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// The design.
    pub design: Design,
    /// The runs by which the front was chosen.
    pub search: Record,
    /// The runs made after that choice.
    pub fresh: Record,
    /// Where it stands.
    pub status: Status,
}

impl Candidate {
    /// Whether it fails too often to be recommended.
    pub fn unreliable(&self) -> bool {
        self.search.unreliable() || (self.fresh.count() > 0 && self.fresh.unreliable())
    }
}

/// What all comparisons have in common.
pub struct Judge<'a> {
    pub objectives: usize,
    pub limits: &'a [Limit],
    /// The level of one look at the runs.
    pub confidence: Confidence,
    /// The level of verdicts from fresh runs.
    pub fresh_confidence: Confidence,
}

impl Judge<'_> {
    /// The worst verdict on any limit: from fresh runs if the design has them.
    pub fn verdict(&self, candidate: &Candidate) -> Verdict {
        let (record, confidence) = match candidate.fresh.count() {
            0 => (&candidate.search, self.confidence),
            _ => (&candidate.fresh, self.fresh_confidence),
        };
        let verdict = |(index, limit): (usize, &Limit)| {
            Verdict::of(limit.interval(&record.moments(self.objectives + index), confidence))
        };
        self.limits.iter().enumerate().map(verdict).max().unwrap_or(Verdict::Feasible)
    }

    /// Sets every status. A design that is off the front stays off.
    ///
    /// Returns, for each design, whether more of its runs could settle a doubt. Only the designs
    /// for which `races` holds are worth settling.
    pub fn judge(&self, candidates: &mut [Candidate], races: &dyn Fn(usize) -> bool) -> Vec<bool> {
        let mut open = Vec::new();
        for (index, candidate) in candidates.iter_mut().enumerate() {
            if candidate.status == Status::Off || candidate.unreliable() {
                candidate.status = Status::Off;
                continue;
            }
            match self.verdict(candidate) {
                Verdict::Infeasible => candidate.status = Status::Off,
                verdict => open.push(Sample::new(index, candidate, verdict, self.objectives)),
            }
        }

        let mut test = Test::new(self.confidence.shared_among(candidates.len().saturating_sub(1)));
        let feasible: Vec<&Sample> = open.iter().filter(|sample| sample.is_feasible).collect();
        let means: Vec<f64> = feasible.iter().flat_map(|sample| &sample.means).copied().collect();
        let mut is_rival: Vec<bool> =
            feasible.iter().map(|one| !one.runs[0][1].is_empty()).collect();
        lowest(&means, self.objectives).into_iter().for_each(|leader| is_rival[leader] = true);
        let rivals: Vec<&Sample> =
            feasible.into_iter().zip(is_rival).filter_map(|(one, is)| is.then_some(one)).collect();
        for sample in &open {
            if rivals.iter().any(|rival| test.shows_dominance(rival, sample)) {
                candidates[sample.index].status = Status::Off;
            }
        }
        open.retain(|sample| candidates[sample.index].status != Status::Off);

        let mut test = Test::new(self.confidence.shared_among(self.objectives));
        let mut is_needed = vec![false; candidates.len()];
        for sample in &open {
            let mut is_clear = sample.is_feasible;
            for rival in open.iter().filter(|rival| rival.index != sample.index) {
                if !is_clear && !races(sample.index) {
                    break;
                }
                if (is_clear || !is_needed[rival.index]) && !test.shows_safety(sample, rival) {
                    is_clear = false;
                    if races(sample.index) && races(rival.index) {
                        (is_needed[sample.index], is_needed[rival.index]) = (true, true);
                    }
                }
            }
            is_needed[sample.index] |= !is_clear && races(sample.index);
            candidates[sample.index].status = if is_clear { Status::On } else { Status::Undecided };
        }
        is_needed
    }
}

/// A design's objectives, laid out for comparing.
struct Sample {
    index: usize,
    is_feasible: bool,
    /// Over the search runs.
    means: Vec<f64>,
    /// For each objective, its values in the search runs and in the fresh ones.
    runs: Vec<[Vec<f64>; 2]>,
    /// How many there are of each, and for each objective the mean of all with its standard error.
    counts: [usize; 2],
    summaries: Vec<(f64, f64)>,
}

impl Sample {
    fn new(index: usize, candidate: &Candidate, verdict: Verdict, objectives: usize) -> Self {
        let Candidate { search, fresh, .. } = candidate;
        let runs = |objective| [search, fresh].map(|record| record.values(objective).collect());
        let summary = |objective| {
            let all: Moments = search.values(objective).chain(fresh.values(objective)).collect();
            (all.mean(), all.standard_error())
        };
        Self {
            index,
            counts: [search.count(), fresh.count()],
            summaries: (0..objectives).map(summary).collect(),
            is_feasible: verdict == Verdict::Feasible,
            means: (0..objectives).map(|objective| search.moments(objective).mean()).collect(),
            runs: (0..objectives).map(runs).collect(),
        }
    }
}

/// Student's one-sided test on paired differences.
struct Test {
    confidence: Confidence,
    /// By the number of pairs, since a quantile costs far more than a comparison.
    quantiles: Vec<f64>,
}

impl Test {
    fn new(confidence: Confidence) -> Self {
        Self { confidence, quantiles: Vec::new() }
    }

    /// The most by which `a` may exceed `b` in one objective; NaN without two runs in common.
    fn most_excess(&mut self, a: &Sample, b: &Sample, objective: usize) -> f64 {
        let phases = a.runs[objective].iter().zip(&b.runs[objective]);
        let differences: Moments =
            phases.flat_map(|(a, b)| a.iter().zip(b).map(|(a, b)| a - b)).collect();
        differences.mean() + self.quantile(differences.count()) * differences.standard_error()
    }

    fn quantile(&mut self, pairs: usize) -> f64 {
        if self.quantiles.len() <= pairs {
            self.quantiles.resize(pairs + 1, f64::NAN);
        }
        if self.quantiles[pairs].is_nan() {
            self.quantiles[pairs] = t_quantile(self.confidence.level(), pairs as f64 - 1.0);
        }
        self.quantiles[pairs]
    }

    /// Whether `a` is shown to be better in some objective however their runs pair up: the error of
    /// a difference is at most the sum of the errors. This settles most pairs of a large field.
    fn is_plainly_ahead(&mut self, a: &Sample, b: &Sample) -> bool {
        a.counts == b.counts && {
            let t = self.quantile(a.counts[0] + a.counts[1]).max(0.0);
            a.summaries.iter().zip(&b.summaries).any(|(a, b)| a.0 + t * (a.1 + b.1) < b.0)
        }
    }

    fn shows_dominance(&mut self, a: &Sample, b: &Sample) -> bool {
        if self.is_plainly_ahead(b, a) {
            return false;
        }
        let mut is_better = false;
        let is_nowhere_worse = (0..a.runs.len()).all(|objective| {
            let excess = self.most_excess(a, b, objective);
            is_better |= excess < 0.0;
            excess <= 0.0
        });
        is_nowhere_worse && is_better
    }

    /// Whether `rival` cannot dominate `own`: it is worse in some objective, or equal in all.
    fn shows_safety(&mut self, own: &Sample, rival: &Sample) -> bool {
        if self.is_plainly_ahead(own, rival) {
            return true;
        }
        let mut is_tied = true;
        let is_better = (0..own.runs.len()).any(|objective| {
            let excess = self.most_excess(own, rival, objective);
            is_tied &= excess == 0.0;
            excess < 0.0
        });
        is_better || is_tied
    }
}
