//! Bands by the bootstrap: over macroreplications, and for simulations also over the
//! post-replications and the anchors (SimOpt's two levels).
//!
//! On one problem every solver gets the same draws, so differences stay paired.

use indexmap::IndexMap;
use simprove_core::json::Real;
use simprove_core::random::{Stream, StreamKey};
use simprove_core::stats::{Confidence, normal_cdf, t_quantile};

use super::Settings;
use crate::bootstrap::central_range;
use crate::curve::{censor_nan, union_mesh};
use crate::progress::Series;
use crate::run::{BATCH_COLUMNS, Normalisation};
use crate::{Band, Profile, SolveTimes, StepCurve};

const BATCHES: usize = BATCH_COLUMNS.len();

/// At most `most` of some ascending points: every one at first, where curves move fastest, and
/// then at even steps to the last.
pub(super) fn thinned(points: Vec<f64>, most: usize) -> Vec<f64> {
    if points.len() <= most {
        return points;
    }
    let (dense, last) = (most / 4, points.len() - 1);
    let spread = |step: usize| dense + step * (last - dense) / (most - dense - 1);
    (0..dense).chain((0..most - dense).map(spread)).map(|index| points[index]).collect()
}

/// The share to cut from each end of the resampled values.
///
/// Plain percentiles of few runs are too narrow: they lack both Student's t and the divisor n − 1.
/// Hesterberg (2015), "What teachers should know about the bootstrap", moves them out for both.
fn expanded_tail(confidence: Confidence, runs: usize, degrees: usize) -> f64 {
    let t = t_quantile(confidence.alpha() / 2.0, degrees as f64);
    normal_cdf((runs as f64 / degrees as f64).sqrt() * t)
}

/// Resampled values at some points: one row for each point.
#[derive(Clone, Default)]
struct Draws(Vec<Vec<f64>>);

impl Draws {
    fn zeros(points: usize, resamples: usize) -> Self {
        Self(vec![vec![0.0; resamples]; points])
    }

    /// A single resample stands for all: it comes from a solver that ran once.
    fn add(&mut self, other: &Self, weight: f64) {
        for (row, other) in self.0.iter_mut().zip(&other.0) {
            row.iter_mut()
                .zip(other.iter().cycle())
                .for_each(|(sum, value)| *sum += weight * value);
        }
    }

    fn limits(&self, tail: f64) -> Vec<(f64, f64)> {
        self.0.iter().map(|row| central_range(&mut row.clone(), tail)).collect()
    }
}

/// A checkpoint as the second level redraws it.
#[derive(Clone, Copy)]
enum Checkpoint {
    Censored,
    AtStart,
    Batches([f64; BATCHES]),
}

struct PostReplications {
    checkpoints: Vec<Vec<Checkpoint>>,
    start: Vec<f64>,
    best: Vec<f64>,
    normalisation: Normalisation,
}

impl PostReplications {
    /// Redrawing n − 1 of n batches gives their mean its unbiased variance.
    fn anchors(&self, stream: &mut Stream) -> Normalisation {
        let draws = (self.start.len() - 1).max(1);
        let (mut start, mut best) = (0.0, 0.0);
        for _ in 0..draws {
            let batch = stream.below(self.start.len());
            start += self.start[batch];
            best += self.best[batch % self.best.len()];
        }
        Normalisation {
            start: Real(start / draws as f64),
            best: Real(best / draws as f64),
            ..self.normalisation
        }
    }

    /// One run's values, all on the same redrawn batches as they were on the same seeds.
    fn redraw(
        &self,
        run: usize,
        anchors: &Normalisation,
        stream: &mut Stream,
        values: &mut Vec<f64>,
    ) {
        let mut weights = [0.0; BATCHES];
        (1..BATCHES).for_each(|_| weights[stream.below(BATCHES)] += 1.0 / (BATCHES - 1) as f64);
        values.clear();
        values.extend(self.checkpoints[run].iter().map(|checkpoint| match checkpoint {
            Checkpoint::Censored => f64::INFINITY,
            Checkpoint::AtStart => anchors.progress(anchors.start.0),
            Checkpoint::Batches(means) => {
                anchors.progress(means.iter().zip(weights).map(|(m, w)| m * w).sum())
            }
        }));
    }
}

/// One solver's runs on one problem.
pub(super) struct Sample<'a> {
    curves: &'a [StepCurve],
    mesh: &'a [f64],
    end: f64,
    stream: Stream,
    settings: Settings,
    second_level: Option<PostReplications>,
}

/// What resampling a [`Sample`] gave.
#[derive(Default)]
pub(super) struct Resampled {
    pub mean_band: Option<Band>,
    pub quantile_band: Option<Band>,
    runs: usize,
    /// The share solved, and whether the quantile is, at each fraction of the budget.
    solved: [Draws; 2],
    /// The area under the first of these.
    scores: Draws,
}

impl<'a> Sample<'a> {
    pub fn new(
        curves: &'a [StepCurve],
        mesh: &'a [f64],
        end: f64,
        problem: usize,
        settings: Settings,
    ) -> Self {
        let stream = StreamKey::new("bootstrap").nth(problem as u64).stream(settings.seed);
        Self { curves, mesh, end, stream, settings, second_level: None }
    }

    /// Adds the second level, if the run has kept its post-replications.
    pub fn with_batches(self, series: &Series, rows: &[Vec<usize>]) -> Self {
        let second_level = || {
            let (anchors, best) = series.run.manifest().anchor_batches()?;
            let normalisation = series.normalisation.filter(|_| series.metric == "progress")?;
            let columns = BATCH_COLUMNS.map(|name| series.run.filled(name));
            let checkpoint =
                |row: usize| match columns.map(|cells| cells.map_or(f64::NAN, |c| c[row])) {
                    _ if !series.is_usable(row) => Checkpoint::Censored,
                    means if means[0].is_nan() => Checkpoint::AtStart,
                    means => Checkpoint::Batches(means),
                };
            let of_run = |(rows, curve): (&Vec<usize>, &StepCurve)| {
                (0..curve.x().len())
                    .map(|knot| checkpoint(rows[knot.min(rows.len() - 1)]))
                    .collect()
            };
            let checkpoints = rows.iter().zip(self.curves).map(of_run).collect();
            Some(PostReplications { checkpoints, start: anchors.start, best, normalisation })
        };
        Self { second_level: second_level().filter(|_| self.curves.len() > 1), ..self }
    }

    /// `fractions` are the points of the budget at which the profiles need their bands.
    pub fn resample(mut self, fractions: &[f64]) -> Resampled {
        let (runs, points, settings, end) =
            (self.curves.len(), self.mesh.len(), self.settings, self.end);
        let resamples = if runs > 1 { settings.resamples } else { settings.resamples.min(1) };
        if resamples == 0 {
            return Resampled::default();
        }
        let fraction = |x: &[f64], y: &[f64]| match settings.crossing.time(x, y, end) {
            time if time <= end => time / end,
            _ => f64::INFINITY,
        };
        let own_times: Vec<f64> = self.curves.iter().map(|c| fraction(c.x(), c.y())).collect();
        let knots: Vec<Vec<Option<usize>>> =
            self.curves.iter().map(|c| c.knots_along(self.mesh).collect()).collect();
        let own_values: Vec<Vec<f64>> =
            self.curves.iter().map(|c| c.along(self.mesh).collect()).collect();
        let [mut means, mut quantiles] = [(); 2].map(|()| Draws::zeros(points, resamples));
        let mut solved = [(); 2].map(|()| Draws::zeros(fractions.len(), resamples));
        let mut scores = Draws::zeros(1, resamples);
        let (mut values, mut times, mut redrawn) =
            (vec![0.0; points * runs], vec![0.0; runs], Vec::new());
        for resample in 0..resamples {
            let anchors =
                self.second_level.as_ref().map(|level| (level, level.anchors(&mut self.stream)));
            for (slot, time) in times.iter_mut().enumerate() {
                let run = self.stream.below(runs);
                let slots = values[slot..].iter_mut().step_by(runs);
                if let Some((level, anchors)) = &anchors {
                    level.redraw(run, anchors, &mut self.stream, &mut redrawn);
                    *time = fraction(self.curves[run].x(), &redrawn);
                    slots.zip(&knots[run]).for_each(|(value, knot)| {
                        *value = knot.map_or(f64::INFINITY, |k| redrawn[k])
                    });
                } else {
                    *time = own_times[run];
                    slots.zip(&own_values[run]).for_each(|(value, own)| *value = *own);
                }
            }
            for (point, values) in values.chunks_exact_mut(runs).enumerate() {
                means.0[point][resample] = censor_nan(values.iter().sum::<f64>() / runs as f64);
                quantiles.0[point][resample] = settings.quantile.of(values);
            }
            let quantile = settings.quantile.of(&mut times);
            times.sort_unstable_by(f64::total_cmp);
            for (point, &at) in fractions.iter().enumerate() {
                solved[0].0[point][resample] =
                    times.partition_point(|&time| time <= at) as f64 / runs as f64;
                solved[1].0[point][resample] =
                    f64::from(quantile.min(1.0) <= at && quantile.is_finite());
            }
            scores.0[0][resample] =
                times.iter().map(|&time| super::ranking::score(time)).sum::<f64>() / runs as f64;
        }
        let band = |draws: &Draws| {
            (runs > 1).then(|| {
                Band::on(
                    self.mesh,
                    &draws.limits(expanded_tail(settings.confidence, runs, runs - 1)),
                )
            })
        };
        Resampled { mean_band: band(&means), quantile_band: band(&quantiles), runs, solved, scores }
    }
}

/// One solver's resampled profiles, averaged over the problems.
#[derive(Clone, Default)]
struct Pooled {
    solved: [Draws; 2],
    scores: Draws,
    /// The runs of the problems that have several, and their degrees of freedom.
    runs: usize,
    degrees: usize,
}

/// Gathers the resamples of all problems into the bands of the profiles.
pub(super) struct Resampler {
    mesh: Vec<f64>,
    solvers: IndexMap<String, Pooled>,
    problems: usize,
    confidence: Confidence,
}

impl Resampler {
    /// Without `times` nothing is ranked, and nothing gathered.
    pub fn new(times: Option<&SolveTimes>, settings: Settings) -> Self {
        let confidence = settings.confidence;
        let Some(times) = times.filter(|_| settings.resamples > 0) else {
            return Self { mesh: Vec::new(), solvers: IndexMap::new(), problems: 0, confidence };
        };
        let grid: Vec<f64> = (0..=100).map(|step| f64::from(step) / 100.0).collect();
        let all =
            times.problems.iter().flat_map(|p| (0..p.times.len()).flat_map(|s| p.fractions(s)));
        let steps: Vec<f64> = all.filter(|time| time.is_finite()).collect();
        let mesh = union_mesh([&*grid, &thinned(union_mesh([&*steps]), 100)]);
        let pooled = Pooled {
            solved: [(); 2].map(|()| Draws::zeros(mesh.len(), settings.resamples)),
            scores: Draws::zeros(1, settings.resamples),
            ..Pooled::default()
        };
        let solvers = times.solvers.iter().map(|solver| (solver.clone(), pooled.clone())).collect();
        Self { mesh, solvers, problems: times.problems.len(), confidence }
    }

    pub fn mesh(&self) -> &[f64] {
        &self.mesh
    }

    /// Adds one problem, and returns the band for the share of it that is `solved`.
    pub fn add(&mut self, solver: &str, solved: &StepCurve, resampled: &Resampled) -> Option<Band> {
        let (pooled, weight) = (self.solvers.get_mut(solver)?, 1.0 / self.problems as f64);
        pooled.solved.iter_mut().zip(&resampled.solved).for_each(|(sum, one)| sum.add(one, weight));
        pooled.scores.add(&resampled.scores, weight);
        let (runs, degrees) = (resampled.runs, resampled.runs - 1);
        if degrees > 0 {
            pooled.runs += runs;
            pooled.degrees += degrees;
        }
        self.band(&resampled.solved[0], solved, 0.0, (runs, degrees))
    }

    /// The limits of a solver's ranking score.
    pub fn score_limits(&self, solver: &str, score: f64) -> Option<(f64, f64)> {
        let pooled = self.solvers.get(solver)?;
        Some(self.widened(&pooled.scores, [score], 0.0, (pooled.runs, pooled.degrees))?[0])
    }

    pub fn profile_bands(
        &self,
        profiles: &IndexMap<String, Profile>,
        reference: usize,
    ) -> IndexMap<String, IndexMap<String, Band>> {
        let kinds = [
            ("cdf_solvability", "diff_profile"),
            ("quantile_solvability", "quantile_diff_profile"),
        ];
        let mut bands: IndexMap<String, IndexMap<String, Band>> = IndexMap::new();
        for (index, (kind, difference_kind)) in kinds.into_iter().enumerate() {
            for (position, (solver, own)) in self.solvers.iter().enumerate() {
                let mut keep = |kind: &str, draws: &Draws, least, of: &Pooled| {
                    if let Some(band) =
                        self.band(draws, &profiles[kind][solver], least, (of.runs, of.degrees))
                    {
                        bands.entry(kind.into()).or_default().insert(solver.clone(), band);
                    }
                };
                keep(kind, &own.solved[index], 0.0, own);
                if position != reference {
                    let (other, mut difference) =
                        (&self.solvers[reference], own.solved[index].clone());
                    difference.add(&other.solved[index], -1.0);
                    keep(
                        difference_kind,
                        &difference,
                        -1.0,
                        if own.runs > 0 { own } else { other },
                    );
                }
            }
        }
        bands
    }

    fn band(
        &self,
        draws: &Draws,
        curve: &StepCurve,
        least: f64,
        size: (usize, usize),
    ) -> Option<Band> {
        Some(Band::on(&self.mesh, &self.widened(draws, curve.along(&self.mesh), least, size)?))
    }

    /// Limits for values from `least` to 1.
    ///
    /// If every run agrees, so does every resample. Yet an outcome as likely as 1 − (α/2)^(1/n)
    /// can go unseen in n runs, so the limits leave at least that much room.
    fn widened(
        &self,
        draws: &Draws,
        estimates: impl IntoIterator<Item = f64>,
        least: f64,
        (runs, degrees): (usize, usize),
    ) -> Option<Vec<(f64, f64)>> {
        if degrees == 0 {
            return None;
        }
        let unseen = 1.0 - (self.confidence.alpha() / 2.0).powf(1.0 / runs as f64);
        let widen = |((low, high), value): ((f64, f64), f64)| {
            let (low, high) = (
                low.min(value - unseen * (value - least)),
                high.max(value + unseen * (1.0 - value)),
            );
            (low.max(least), high.min(1.0))
        };
        let limits = draws.limits(expanded_tail(self.confidence, runs, degrees));
        Some(limits.into_iter().zip(estimates).map(widen).collect())
    }
}
