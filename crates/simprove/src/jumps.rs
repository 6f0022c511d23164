//! Rare jumps of a score, such as a penalty that is seldom due.
//!
//! A few runs may well have none, and then look far more certain than they are. The runs of similar
//! designs show how large a jump would be, and the number of runs how often one could be missed.

use indexmap::IndexMap;
use simprove_core::stats::{Confidence, Estimate, quantile_of_sorted, share_upper_bound};
use simprove_search::Verdict;

use crate::{Goal, LimitEstimate, Log, OutputLimit, Point, Study};

/// How many of the latest runs are looked through, and how many of the most similar designs count.
const LATEST_RUNS: usize = 20_000;
const SIMILAR_DESIGNS: usize = 10;
/// A jump is over this many times the width of the ordinary noise.
const WIDTHS: f64 = 4.0;
/// With noise, fewer runs than this may lie close together by chance.
const QUIET_RUNS: usize = 4;

/// The usual size of a jump down and of one up; 0 where none was seen.
#[derive(Clone, Copy, Default)]
pub(crate) struct Jumps {
    down: f64,
    up: f64,
}

/// The values of `sign` times a score at each design that has run more than once.
pub(crate) struct Seen {
    sign: f64,
    /// Negated, and as they are. Both ascend.
    down: Vec<Vec<f64>>,
    up: Vec<Vec<f64>>,
}

impl Seen {
    /// For each objective and then each limit, in the units in which it is reported.
    pub fn of_each_score(study: &Study, log: &Log) -> Vec<Self> {
        let limits = study.limits.iter().map(|limit| limit.direction);
        let signs = study.goals.iter().map(Goal::sign).chain(limits);
        signs.enumerate().map(|(score, sign)| Self::of(log, score, sign)).collect()
    }

    pub fn of(log: &Log, score: usize, sign: f64) -> Self {
        let mut designs: IndexMap<Point, Vec<f64>> = IndexMap::new();
        for run in log.runs().iter().rev().take(LATEST_RUNS) {
            let value = run.scores().map(|scores| sign * scores[score]);
            designs.entry(run.request.point).or_default().extend(value);
        }
        let mut up: Vec<Vec<f64>> = designs.into_values().filter(|own| own.len() > 1).collect();
        up.iter_mut().for_each(|own| own.sort_by(f64::total_cmp));
        let down = up.iter().map(|own| own.iter().rev().map(|value| -value).collect()).collect();
        Self { sign, down, up }
    }

    /// The jumps at designs like the one that gave these scores.
    pub fn near(&self, scores: impl Iterator<Item = f64>) -> Jumps {
        let mut values: Vec<f64> =
            scores.filter(|score| score.is_finite()).map(|score| self.sign * score).collect();
        values.sort_by(f64::total_cmp);
        let [low, usual, high] = [0.25, 0.5, 0.75].map(|p| quantile_of_sorted(&values, p));
        // About four standard deviations, which jumps do not inflate.
        let width = 3.0 * (high - low);
        let size = |designs: &[Vec<f64>], usual: f64| {
            let mut found: Vec<_> =
                designs.iter().filter_map(|own| jump(own, usual, width)).collect();
            found.sort_by(|a, b| a.0.total_cmp(&b.0));
            let mut sizes: Vec<f64> = found.iter().take(SIMILAR_DESIGNS).map(|f| f.1).collect();
            sizes.sort_by(f64::total_cmp);
            sizes.get(sizes.len() / 2).copied().unwrap_or(0.0)
        };
        Jumps { down: size(&self.down, -usual), up: size(&self.up, usual) }
    }
}

impl Jumps {
    /// Those of a difference between two designs, either of which may jump.
    pub fn of_difference(self) -> Self {
        let size = self.down.max(self.up);
        Self { down: size, up: size }
    }

    /// By how much the jumps that it has missed could move a difference between two designs.
    pub fn doubt_between(self, difference: &Estimate, confidence: Confidence) -> f64 {
        self.of_difference().allow_in(*difference, confidence).high - difference.high
    }

    /// The larger jump, with its sign, that the runs behind an estimate cannot have had.
    pub fn unseen_in(self, estimate: &Estimate) -> Option<f64> {
        let Self { down, up } = self.missed_by(estimate);
        Some(if up >= down { up } else { -down }).filter(|&size| size != 0.0)
    }

    /// Widens an interval for the jumps that its runs have missed, in as many runs as they could be.
    pub fn allow_in(self, mut estimate: Estimate, confidence: Confidence) -> Estimate {
        let Self { down, up } = self.missed_by(&estimate);
        if down + up > 0.0 {
            let share = share_upper_bound(0, estimate.n, confidence.alpha() / 2.0);
            (estimate.low, estimate.high) =
                (estimate.low - share * down, estimate.high + share * up);
        }
        estimate
    }

    /// The same for a limit on a mean, whose verdict is undecided if the interval then spans it.
    pub fn allow_in_limit(
        self,
        limit: &OutputLimit,
        found: &mut LimitEstimate,
        confidence: Confidence,
    ) {
        if self.unseen_in(&found.estimate).is_some() {
            found.estimate = self.allow_in(found.estimate, confidence);
            let Estimate { low, high, .. } = found.estimate;
            let [a, b] = [low, high].map(|end| limit.direction * (end - limit.bound));
            if a.min(b) <= 0.0 && a.max(b) > 0.0 {
                found.verdict = Verdict::Undecided;
            }
        }
    }

    /// One jump among n runs gives them a standard deviation of its size over √n.
    fn missed_by(self, estimate: &Estimate) -> Self {
        let largest = estimate.std * (estimate.n as f64).sqrt();
        let [down, up] =
            [self.down, self.up].map(|size| if largest < 0.7 * size { size } else { 0.0 });
        Self { down, up }
    }
}

/// How far a design's ordinary runs are from `usual`, and how far its others jump up. A design that
/// is merely noisier has no gap between the two, or is far from `usual`.
fn jump(ascending: &[f64], usual: f64, width: f64) -> Option<(f64, f64)> {
    // Sums in another order differ by rounding.
    let least = (WIDTHS * width).max(1e-12 * usual.abs());
    let at = 1 + ascending.windows(2).position(|pair| pair[1] - pair[0] > least)?;
    let (ordinary, others) = ascending.split_at(at);
    let base = ordinary[at / 2];
    let (distance, size) = ((base - usual).abs(), others[others.len() / 2] - base);
    let core = ordinary[at - 1 - at / 8] - ordinary[at / 8];
    let is_quiet = at >= QUIET_RUNS.max(others.len()) && core <= width;
    (is_quiet && 2.0 * distance <= size || width == 0.0 && 10.0 * distance <= size)
        .then_some((distance, size))
}
