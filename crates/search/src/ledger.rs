//! Everything a search has proposed and been told, pooled by design.

use indexmap::IndexMap;
use simprove_core::space::Design;
use simprove_core::stats::Moments;

use crate::limit::share_pass_chance;
use crate::{Limit, Trial, Validation};

/// What one run scored: the objective, then the excess over each limit. `None` if it failed.
///
/// After those may come, for each limit, the run's distance: how far it went beyond the threshold
/// of a share's condition. That tells a near thing from a safe run, which the excess cannot.
pub type Scores<'a> = Option<&'a [f64]>;

/// The runs of one design.
#[derive(Clone, Debug, Default)]
pub struct Record {
    width: usize,
    proposed: u32,
    pending: usize,
    failures: usize,
    replications: Vec<u32>,
    /// `width` scores for each run, all NaN for a failed one.
    scores: Vec<f64>,
    /// The distances of the runs that came with them.
    distances: Vec<f64>,
}

impl Record {
    /// A record without runs, for a problem with this many limits.
    pub fn new(limits: usize) -> Self {
        Self { width: 1 + limits, ..Self::default() }
    }

    /// Adds a finished run.
    pub fn push(&mut self, replication: u32, scores: Scores) {
        self.proposed = self.proposed.max(replication + 1);
        self.replications.push(replication);
        self.failures += usize::from(scores.is_none());
        self.scores.extend((0..self.width).map(|i| scores.map_or(f64::NAN, |scores| scores[i])));
        self.distances.extend(scores.map_or(&[][..], |scores| &scores[self.width..]));
    }

    /// The runs of this record and of another of the same design.
    pub(crate) fn with(&self, other: &Self) -> Self {
        let mut both = self.clone();
        other.runs().for_each(|(replication, scores)| both.push(replication, scores));
        both.distances.extend(&other.distances);
        both
    }

    pub(crate) fn distances(&self, limit: usize) -> impl Iterator<Item = f64> + Clone {
        self.distances.iter().copied().skip(limit).step_by(self.width - 1)
    }

    /// The distances for one limit, if they tell runs without a breach apart.
    pub(crate) fn telling_distances(&self, limit: usize) -> Option<Moments> {
        let all = self.distances(limit);
        let nearest_safe = all.clone().filter(|&distance| distance <= 0.0).fold(f64::MIN, f64::max);
        let least = all.clone().fold(f64::MAX, f64::min);
        // A count that is mostly 0, or a flag, has its safe runs all in one place.
        let at_least = all.clone().filter(|&distance| distance == least).count();
        let moments: Moments = all.collect();
        let varied = least < nearest_safe && 2 * at_least < moments.count();
        varied.then_some(moments)
    }

    /// The chance that the design passes the validation of every limit.
    pub fn pass_chance(&self, limits: &[Limit], validation: Validation) -> f64 {
        let chance = |(i, limit): (usize, &Limit)| match *limit {
            Limit::Mean => limit.pass_chance(&self.moments(1 + i), validation),
            Limit::Share { allowed } => share_pass_chance(
                allowed,
                &self.moments(1 + i),
                self.telling_distances(i),
                validation,
            ),
        };
        Some(limits.iter().enumerate().map(chance).product())
            .filter(|p: &f64| !p.is_nan())
            .unwrap_or(0.0)
    }

    /// The first replication beyond all that were proposed.
    pub fn next_replication(&self) -> u32 {
        self.proposed
    }

    /// How many runs are proposed and not yet told.
    pub fn pending(&self) -> usize {
        self.pending
    }

    /// How many runs were told, failed ones included.
    pub fn count(&self) -> usize {
        self.replications.len()
    }

    /// How many of them failed.
    pub fn failures(&self) -> usize {
        self.failures
    }

    /// Whether it fails too often to be recommended: always, or repeatedly and in over a tenth
    /// of its runs. One failure among several runs may be the machine's fault.
    pub fn unreliable(&self) -> bool {
        self.failures == self.count() || (self.failures >= 2 && 10 * self.failures > self.count())
    }

    /// Each run's replication and scores, in the order told.
    pub fn runs(&self) -> impl ExactSizeIterator<Item = (u32, Scores<'_>)> {
        (0..self.count()).map(|index| self.run(index))
    }

    /// The replication and scores of the `index`-th run told.
    pub fn run(&self, index: usize) -> (u32, Scores<'_>) {
        let scores = &self.scores[index * self.width..][..self.width];
        (self.replications[index], (!scores[0].is_nan()).then_some(scores))
    }

    /// One score of each run: 0 is the objective, 1 + i the excess over limit i. A failed run
    /// counts as the design's worst, so that failing never helps. NaN if every run failed.
    pub fn values(&self, score: usize) -> impl Iterator<Item = f64> {
        let column = self.scores.iter().copied().skip(score).step_by(self.width);
        let worst = if self.failures > 0 { column.clone().fold(f64::NAN, f64::max) } else { 0.0 };
        column.map(move |value| if value.is_nan() { worst } else { value })
    }

    /// The moments of [`values`](Self::values).
    pub fn moments(&self, score: usize) -> Moments {
        self.values(score).collect()
    }
}

/// The designs of a search in the order first proposed, each with its runs.
#[derive(Clone, Debug)]
pub struct Ledger {
    limits: usize,
    records: IndexMap<Design, Record>,
    told: Vec<usize>,
    pending: usize,
}

impl Ledger {
    pub(crate) fn new(limits: usize) -> Self {
        Self { limits, records: IndexMap::new(), told: Vec::new(), pending: 0 }
    }

    /// Every design with its record. A design keeps its position.
    pub fn records(&self) -> &IndexMap<Design, Record> {
        &self.records
    }

    /// For each run in the order told, the position of its design.
    pub fn told(&self) -> &[usize] {
        &self.told
    }

    /// How many runs are proposed and not yet told.
    pub fn pending(&self) -> usize {
        self.pending
    }

    /// The next `count` replications of a design, which other designs have run on the same seeds.
    pub fn more_runs(&self, design: &Design, count: usize) -> impl Iterator<Item = Trial> + use<> {
        let first = self.records.get(design).map_or(0, Record::next_replication);
        let design = design.clone();
        (first..first + count as u32)
            .map(move |replication| Trial { design: design.clone(), replication })
    }

    pub(crate) fn propose(&mut self, trial: &Trial) {
        let (_, record) = self.record(&trial.design);
        record.proposed = record.proposed.max(trial.replication + 1);
        record.pending += 1;
        self.pending += 1;
    }

    /// A trial that was never proposed is welcome too: that is how a search is rebuilt.
    pub(crate) fn tell(&mut self, trial: &Trial, scores: Scores) {
        let (position, record) = self.record(&trial.design);
        let was_pending = usize::from(record.pending > 0);
        record.pending -= was_pending;
        record.push(trial.replication, scores);
        self.pending -= was_pending;
        self.told.push(position);
    }

    fn record(&mut self, design: &Design) -> (usize, &mut Record) {
        let entry = self.records.entry(design.clone());
        (entry.index(), entry.or_insert_with(|| Record::new(self.limits)))
    }
}
