//! Rare jumps of a score, such as a penalty that is seldom due.
//!
//! A few runs may well have none, and then look far more certain than they are. The runs of similar
//! designs show how large a jump would be, and the number of runs how often one could be missed.

use indexmap::IndexMap;
use simprove_core::stats::{Confidence, Estimate, quantile_of_sorted, share_upper_bound};

use crate::{Log, Point};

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

impl Jumps {
    /// The jumps of `sign` times a score, near the design that gave these `values` of it.
    pub fn near(mut values: Vec<f64>, log: &Log, score: usize, sign: f64) -> Self {
        values.sort_by(f64::total_cmp);
        let [low, usual, high] = [0.25, 0.5, 0.75].map(|p| quantile_of_sorted(&values, p));
        // About four standard deviations, which jumps do not inflate.
        let width = 3.0 * (high - low);
        let mut designs: IndexMap<Point, Vec<f64>> = IndexMap::new();
        for run in log.runs().iter().rev().take(LATEST_RUNS) {
            let value = run.scores().map(|scores| sign * scores[score]);
            designs.entry(run.request.point).or_default().extend(value);
        }
        designs.retain(|_, values| values.len() > 1);
        let mut size = |way: f64| {
            let found = designs.values_mut().filter_map(|own| jump(own, usual, width, way));
            let mut found: Vec<(f64, f64)> = found.collect();
            found.sort_by(|a, b| a.0.total_cmp(&b.0));
            let mut sizes: Vec<f64> = found.iter().take(SIMILAR_DESIGNS).map(|f| f.1).collect();
            sizes.sort_by(f64::total_cmp);
            sizes.get(sizes.len() / 2).copied().unwrap_or(0.0)
        };
        Self { down: size(-1.0), up: size(1.0) }
    }

    /// Those of a difference between two designs, either of which may jump.
    pub fn of_difference(self) -> Self {
        let size = self.down.max(self.up);
        Self { down: size, up: size }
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

    /// One jump among n runs gives them a standard deviation of its size over √n.
    fn missed_by(self, estimate: &Estimate) -> Self {
        let largest = estimate.std * (estimate.n as f64).sqrt();
        let [down, up] =
            [self.down, self.up].map(|size| if largest < 0.7 * size { size } else { 0.0 });
        Self { down, up }
    }
}

/// How far a design's ordinary runs are from `usual`, and how far its others jump this `way`.
/// A design that is merely noisier has no gap between the two, or is far from `usual`.
fn jump(values: &mut [f64], usual: f64, width: f64, way: f64) -> Option<(f64, f64)> {
    values.sort_by(|a, b| (way * a).total_cmp(&(way * b)));
    // Sums in another order differ by rounding.
    let least = (WIDTHS * width).max(1e-12 * usual.abs());
    let at = 1 + values.windows(2).position(|pair| way * (pair[1] - pair[0]) > least)?;
    let (ordinary, others) = values.split_at(at);
    let (base, jumped) = (ordinary[at / 2], others[others.len() / 2]);
    let (distance, size) = ((base - usual).abs(), (jumped - base).abs());
    let core = ordinary[at - 1 - at / 8] - ordinary[at / 8];
    let is_quiet = at >= QUIET_RUNS.max(others.len()) && core.abs() <= width;
    (is_quiet && 2.0 * distance <= size || width == 0.0 && 10.0 * distance <= size)
        .then_some((distance, size))
}
