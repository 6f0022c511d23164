//! What the runs in and around the region say about any design in it.

use indexmap::IndexSet;
use simprove_core::Result;
use simprove_core::space::{Design, Space};
use simprove_core::stats::normal_cdf;
use simprove_surrogate::{Data, SeededProcess};

use super::fit::{Fit, Response};
use super::history::Observation;
use super::region::Region;
use crate::solvers::axes;
use crate::solvers::warp::{Warp, quantile};
use crate::standing::{Standing, shortlist};
use crate::{Limit, Problem};

/// The share of failed runs that is put up with, beyond what is usual in the region.
const FAILURES_BORNE: f64 = 0.15;
/// See [`Response::looseness`]. A limit gets none, or a breach could be explained away.
const OBJECTIVE_LOOSENESS: f64 = 0.25;

/// A limit on outputs, or on the share of runs that fail.
pub struct Bound {
    pub process: SeededProcess,
    /// The mean must lie below this for validation to succeed more often than not.
    pub threshold: f64,
    /// The standard error of that validation.
    error: f64,
    /// How many times its own error the process is distrusted, as the boldest design gets picked.
    caution: f64,
    /// No share is below 0, so greater doubt than this could not be made up for.
    most_error: f64,

    /// Whether this is the bound on failures, which is kept away from rather than measured.
    pub on_failures: bool,
}

impl Bound {
    /// `std` is how much the excess varies from run to run.
    fn on_limit(
        process: SeededProcess,
        limit: Limit,
        std: f64,
        problem: &Problem,
        answering: bool,
    ) -> Self {
        let validation = problem.validation;
        // The clearance is validation's margin, and a little over its standard error on top.
        let clearance = limit.clearance(std, validation);
        let (threshold, error) = (-0.625 * clearance, 0.35 * clearance);
        // A short validation brings a margin of its own. Without one, or with one so long that it
        // is as good as the truth, all the safety must come from here.
        let share = validation.runs as f64 / (validation.runs + problem.runs) as f64;
        let caution = if validation.runs == 0 { 3.0 } else { (1.3 + 3.0 * share * share).min(3.0) };
        let most_error = match limit {
            Limit::Mean => f64::MAX,
            // An answer that no short validation will check is better dear than infeasible.
            Limit::Share { .. } if answering && caution > 2.0 => f64::MAX,
            Limit::Share { allowed } => (0.9 * (allowed + threshold)).max(1e-9),
        };
        Self { process, threshold, error, caution, most_error, on_failures: false }
    }

    /// The error that stands between a mean of this deviation and the verdict of validation.
    pub fn total_error(&self, std: f64) -> f64 {
        (self.caution * std).hypot(self.error).min(self.most_error)
    }
}

/// How to arrive at beliefs.
#[derive(Clone, Copy)]
pub struct Effort {
    /// The most steps on the scales of each process.
    pub steps: usize,
    /// As for [`Beliefs::standings`].
    pub wariness: f64,
    /// Whether they are for a recommendation rather than a round.
    pub answering: bool,
}

/// A process for the objective and for each bound, over one region.
pub struct Beliefs<'a> {
    pub space: &'a Space,
    pub region: Region,
    pub objective: SeededProcess,
    pub bounds: Vec<Bound>,
    /// The designs that have run successfully, the latest first, and where they stand.
    pub known: Vec<(Design, Standing)>,
}

impl<'a> Beliefs<'a> {
    /// `fits` has an entry for each score and one for failures. From the replication `local_from`
    /// on, the search has kept to good designs.
    pub fn fit(
        problem: &'a Problem,
        region: &Region,
        window: &[Observation],
        local_from: u32,
        fits: &mut [Fit],
        effort: Effort,
    ) -> Result<Self> {
        let (space, axes) = (&problem.space, axes(&problem.space));
        let locate = |all: &[&Observation]| points(space, region, all.iter().map(|o| &o.design));
        let mut fit = |score: usize, all: &[&Observation], values: &[f64], warp: Warp| {
            let blocks: Vec<_> = all.iter().map(|observation| observation.block).collect();
            let data = Data { axes: &axes, points: &locate(all), values, noise_variances: None };
            let looseness = if score == 0 { OBJECTIVE_LOOSENESS } else { 0.0 };
            fits[score].process(Response { data, blocks: &blocks, warp, looseness }, effort.steps)
        };
        let ran: Vec<&Observation> = window.iter().filter(|o| !o.means.is_empty()).collect();
        let means = |score: usize| ran.iter().map(|o| o.means[score]).collect::<Vec<f64>>();
        let warp = Warp::above(&means(0), noise_ceiling(&ran, local_from));
        let (objective, mut bounds) = (fit(0, &ran, &means(0), warp)?, Vec::new());
        for (score, &limit) in (1..).zip(&problem.limits) {
            let excess = means(score);
            let warp = if limit == Limit::Mean { Warp::of_excess(&excess) } else { Warp::NONE };
            let process = fit(score, &ran, &excess, warp)?;
            let std = run_std(&ran, score, &process.predict_mean(&locate(&ran)));
            bounds.push(Bound::on_limit(process, limit, std, problem, effort.answering));
        }
        if window.iter().any(|observation| observation.failed > 0.0) {
            let all: Vec<&Observation> = window.iter().collect();
            let shares: Vec<f64> = all.iter().map(|observation| observation.failed).collect();
            let process = fit(1 + problem.limits.len(), &all, &shares, Warp::NONE)?;
            let threshold =
                FAILURES_BORNE + quantile(&process.predict_mean(&locate(&ran)), 0.25).max(0.0);
            bounds.push(Bound {
                process,
                threshold,
                error: 0.0,
                caution: 0.5,
                most_error: f64::MAX,
                on_failures: true,
            });
        }

        let mut beliefs =
            Self { space, region: region.clone(), objective, bounds, known: Vec::new() };
        let designs: IndexSet<Design> = ran.iter().map(|o| o.design.clone()).collect();
        let designs: Vec<Design> = designs.into_iter().collect();
        let standings = beliefs.standings(&designs, effort.wariness);
        beliefs.known = designs.into_iter().zip(standings).collect();
        Ok(beliefs)
    }

    /// The shortlist of the designs that have run.
    pub fn best(&self, count: usize) -> Vec<Design> {
        shortlist(self.known.iter().map(|(design, standing)| (design, *standing)).collect(), count)
    }

    /// Designs as the processes see them.
    pub fn points(&self, designs: &[Design]) -> Vec<f64> {
        points(self.space, &self.region, designs.iter())
    }

    /// Where each design is believed to stand. Its value is made worse by `wariness` standard
    /// deviations of its difference from the centre of the region.
    pub fn standings(&self, designs: &[Design], wariness: f64) -> Vec<Standing> {
        let points = self.points(designs);
        let centre: Vec<f64> = self.region.local(self.space, &self.region.centre).collect();
        let values = self.objective.predict(&points, Some(&centre));
        let sound = |(mean, std): (&f64, f64)| Standing {
            doubt: 0,
            chance: 1.0,
            miss: 0.0,
            value: mean + wariness * std,
        };
        let mut standings: Vec<Standing> = values.mean.iter().zip(values.std).map(sound).collect();
        for bound in &self.bounds {
            let excess = bound.process.predict(&points, None);
            for ((standing, mean), std) in standings.iter_mut().zip(excess.mean).zip(excess.std) {
                standing.chance *= normal_cdf((bound.threshold - mean) / bound.total_error(std));
                standing.miss += (mean - bound.threshold).max(0.0) / bound.process.unit();
            }
        }
        standings
    }
}

fn points<'d>(
    space: &Space,
    region: &Region,
    designs: impl Iterator<Item = &'d Design>,
) -> Vec<f64> {
    let mut points = Vec::new();
    designs.for_each(|design| points.extend(region.local(space, &space.unit_of(design))));
    points
}

/// How high noise alone takes the objective of good designs, by the better values of each block.
/// Warping below it would hide a rare, costly event.
fn noise_ceiling(ran: &[&Observation], local_from: u32) -> f64 {
    let (mut lows, mut highest) = (Vec::new(), f64::MIN);
    for block in ran.chunk_by(|a, b| a.block.id == b.block.id).filter(|block| block.len() > 2) {
        let values: Vec<f64> = block.iter().map(|observation| observation.means[0]).collect();
        lows.push(quantile(&values, 0.3));
        if block[0].block.id >= local_from as usize {
            highest = highest.max(quantile(&values, 0.6 / (values.len() - 1) as f64));
        }
    }
    quantile(&lows, 0.75).max(highest)
}

/// How much one score varies from run to run, at the designs just inside its limit.
fn run_std(ran: &[&Observation], score: usize, predicted: &[f64]) -> f64 {
    let distance = |mean: f64| if mean > 0.0 { 4.0 * mean } else { -mean };
    let mut nearest: Vec<_> = ran.iter().zip(predicted).collect();
    nearest.sort_by(|a, b| distance(*a.1).total_cmp(&distance(*b.1)));
    let (mut squares, mut runs) = (0.0, 0.0);
    for (seen, mean) in nearest.into_iter().take((ran.len() / 3).max(5)) {
        squares += seen.block.runs * (seen.scatter[score] + (seen.means[score] - mean).powi(2));
        runs += seen.block.runs;
    }
    (squares / runs).sqrt()
}
