//! The order of the solvers, and which of their differences the data support.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use simprove_core::json::Real;
use simprove_core::stats::{Confidence, normal_cdf};

use super::ProblemSummary;
use super::resample::Resampler;
use crate::SolveTimes;
use crate::progress::Series;
use crate::quantile::upper_median;

/// One row of the ranking.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    /// Its name.
    pub solver: String,
    /// 1 plus the number of solvers with a higher score. Only `beats` says what is shown.
    pub rank: usize,
    /// The area under its cdf solvability profile: 1 solves everything at once, 0 solves nothing.
    pub score: f64,
    /// The interval for the score, if the solver was run repeatedly.
    pub interval: Option<(f64, f64)>,
    /// The share of runs that it solved within the budget.
    pub solved: f64,
    /// The median of the metric at the end of the budget, over all problems and runs.
    pub median_terminal: Real,
    /// The solvers that it is shown to beat.
    pub beats: Vec<String>,
}

/// The difference between two solvers on these problems.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// The one with the higher score.
    pub better: String,
    /// The other.
    pub worse: String,
    /// The difference of their scores.
    pub difference: f64,
    /// The chance of such a difference between equal solvers, adjusted for the number of pairs.
    /// It is 0 or 1 if both are deterministic.
    pub p_value: f64,
    /// Whether it stands at the confidence level, together with all the others.
    pub supported: bool,
}

/// The share of the budget that is left when a run is solved.
pub(super) fn score(fraction: f64) -> f64 {
    (1.0 - fraction).max(0.0)
}

pub(super) fn rank(
    all: &[Series],
    times: &SolveTimes,
    problems: &IndexMap<String, ProblemSummary>,
    resampler: &Resampler,
    confidence: Confidence,
) -> (Vec<Standing>, Vec<Comparison>) {
    let standing = |(index, solver): (usize, &String)| {
        let mean = |value: fn(f64) -> f64| {
            let of_problem =
                |times: Vec<f64>| times.iter().map(|&t| value(t)).sum::<f64>() / times.len() as f64;
            times.problems.iter().map(|p| of_problem(p.fractions(index))).sum::<f64>()
                / all.len() as f64
        };
        let finals = problems.values().flat_map(|problem| &problem.solvers[solver].terminal);
        let standing = Standing {
            solver: solver.clone(),
            rank: 1,
            score: mean(score),
            interval: resampler.score_limits(solver, mean(score)),
            solved: mean(|time| f64::from(time.is_finite())),
            median_terminal: Real(upper_median(finals.map(|value| value.0).collect())),
            beats: Vec::new(),
        };
        (index, standing)
    };
    let mut order: Vec<(usize, Standing)> =
        times.solvers.iter().enumerate().map(standing).collect();
    order.sort_by(|(_, a), (_, b)| {
        (b.score.total_cmp(&a.score).then(b.solved.total_cmp(&a.solved)))
            .then(a.median_terminal.0.total_cmp(&b.median_terminal.0))
    });
    let pairs: Vec<(usize, usize)> =
        (0..order.len()).flat_map(|a| (a + 1..order.len()).map(move |b| (a, b))).collect();
    let p_values =
        holm(pairs.iter().map(|&(a, b)| p_value(all, times, order[a].0, order[b].0)).collect());
    let mut ranking: Vec<Standing> = order.into_iter().map(|entry| entry.1).collect();
    let mut comparisons = Vec::new();
    for ((a, b), p_value) in pairs.into_iter().zip(p_values) {
        let (better, worse) = (ranking[a].solver.clone(), ranking[b].solver.clone());
        let (difference, supported) =
            (ranking[a].score - ranking[b].score, p_value <= confidence.alpha());
        if supported {
            ranking[a].beats.push(worse.clone());
        }
        ranking[b].rank += usize::from(difference > 0.0);
        comparisons.push(Comparison { better, worse, difference, p_value, supported });
    }
    (ranking, comparisons)
}

/// The two-sided sign-flip test on the paired scores.
///
/// Between equal solvers each difference d is as likely to have either sign, so their sum has
/// variance Σd². Its tail is taken as normal, and never below the 2^(1−n) of n agreeing signs.
fn p_value(all: &[Series], times: &SolveTimes, a: usize, b: usize) -> f64 {
    let (mut sum, mut squares, mut signs, mut exact) = (0.0, 0.0, 0, true);
    for (series, problem) in all.iter().zip(&times.problems) {
        let is_fixed = |solver: usize| {
            problem.times[solver].len() == 1
                && series.run.manifest().is_deterministic(&times.solvers[solver])
        };
        exact &= is_fixed(a) && is_fixed(b);
        let scores = [a, b]
            .map(|solver| problem.fractions(solver).into_iter().map(score).collect::<Vec<_>>());
        // Runs of one solver that face the same run of a random one are a single piece of evidence.
        let random = [a, b].into_iter().filter(|&solver| !is_fixed(solver));
        let pieces = random.map(|solver| problem.times[solver].len()).min().unwrap_or(1);
        for piece in 0..pieces {
            let [ours, theirs] = scores.each_ref().map(|scores| match scores.len() {
                1 => scores[0] / pieces as f64,
                count => scores[piece..].iter().step_by(pieces).sum::<f64>() / count as f64,
            });
            sum += ours - theirs;
            squares += (ours - theirs).powi(2);
            signs += i32::from(ours != theirs);
        }
    }
    match sum.abs() > 1e-12 {
        false => 1.0,
        true if exact => 0.0,
        true => (2.0 * normal_cdf(-sum.abs() / squares.sqrt())).max(0.5_f64.powi(signs - 1)),
    }
}

/// Holm's (1979) adjustment, which bounds the chance of any false claim among all the tests.
fn holm(mut p_values: Vec<f64>) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let mut highest = 0.0_f64;
    for (passed, &index) in order.iter().enumerate() {
        highest = highest.max((order.len() - passed) as f64 * p_values[index]).min(1.0);
        p_values[index] = highest;
    }
    p_values
}
