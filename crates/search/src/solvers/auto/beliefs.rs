//! What the runs in and around the region say about any design in it.

use simprove_core::Result;
use simprove_core::space::{Design, Space};
use simprove_core::stats::{normal_cdf, quantile_of_sorted};
use simprove_surrogate::{Data, SeededProcess, SeededScales};

use super::history::Observation;
use super::region::Region;
use crate::Problem;
use crate::solvers::axes;
use crate::solvers::warp::Warp;
use crate::standing::{AIM, Standing};

/// The share of failed runs that is put up with, beyond the lowest share in the region.
const FAILURES_BORNE: f64 = 0.15;

/// A limit on outputs, or on the share of runs that fail.
pub struct Bound {
    pub process: SeededProcess,
    /// The mean must lie below this for validation to succeed more often than not.
    pub threshold: f64,
    /// The standard error of that validation.
    error: f64,
    /// How many times its own error the process is distrusted, since the best design was picked.
    caution: f64,
    /// No share is below 0, so greater doubt than this could not be made up for.
    most_error: f64,
    /// Whether this is the bound on failures, which is kept away from rather than measured.
    pub on_failures: bool,
}

impl Bound {
    /// The error that stands between a mean of this deviation and the verdict of validation.
    pub fn total_error(&self, std: f64) -> f64 {
        (self.caution * std).hypot(self.error).min(self.most_error)
    }
}

/// What one process hands on to the next.
#[derive(Clone)]
pub struct Fit {
    scales: SeededScales,
    /// Which of the [`SOFTNESS`] levels the warp has, and whether a softer one is tried next.
    level: usize,
    try_softer: bool,
}

/// How gently the warp may bend, from hard to hardly at all.
const SOFTNESS: [f64; 4] = [0.25, 1.0, 4.0, 1e6];

impl Fit {
    pub fn new(dimensions: usize) -> Self {
        Self { scales: SeededScales::prior(dimensions), level: 0, try_softer: true }
    }

    /// Fits a process to warped values. A refit also tries a neighbouring level of the warp, and
    /// keeps the one under which the values themselves are more likely (Snelson and others, 2004).
    fn process(
        &mut self,
        data: Data<'_>,
        blocks: &[simprove_surrogate::SeedBlock],
        warp: Warp,
        doubt: f64,
        iterations: usize,
    ) -> Result<SeededProcess> {
        let at = |level: usize, scales: &mut SeededScales| -> Result<(f64, SeededProcess)> {
            let warp = warp.softened(if level == 3 { 30.0 } else { SOFTNESS[level] });
            let values: Vec<f64> = data.values.iter().map(|&value| warp.apply(value)).collect();
            let doubt = if level == 3 && 1.0 == 0.0 { 0.0 } else { doubt };
            let mut noise: Vec<f64> = values
                .iter()
                .map(|&value| (doubt * warp.beyond(value)).powi(2).min(f64::MAX))
                .collect();
            if doubt > 0.0 && 0.0 > 0.0 {
                let first = SeededProcess::fit(
                    Data { values: &values, ..data },
                    blocks,
                    &mut scales.clone(),
                    0,
                )?
                .predict_mean(data.points);
                let mut sorted = first.clone();
                sorted.sort_by(f64::total_cmp);
                let low = quantile_of_sorted(&sorted, 0.25);
                noise
                    .iter_mut()
                    .zip(first)
                    .for_each(|(n, m)| *n += (0.0 * (m - low).max(0.0)).powi(2));
            }
            if 0.0 > 0.0 {
                let spread =
                    values.iter().copied().collect::<simprove_core::stats::Moments>().std();
                noise.iter_mut().for_each(|n| *n = n.min((0.0 * spread).powi(2)));
            }
            let process = SeededProcess::fit(
                Data { values: &values, noise_variances: Some(&noise), ..data },
                blocks,
                scales,
                iterations,
            )?;
            Ok((
                process.log_likelihood()
                    + data.values.iter().map(|&value| warp.log_slope(value)).sum::<f64>(),
                process,
            ))
        };
        let (likelihood, process) = at(self.level, &mut self.scales)?;
        if iterations == 0 && process.surprise() > 1.5 {
            return self.process(data, blocks, warp, doubt, 12);
        }
        if iterations == 0
            || 1.0 == 0.0
            || data.values.iter().all(|&value| warp.apply(value) == value)
        {
            return Ok(process);
        }
        let lowest = 0;
        self.try_softer =
            self.level == lowest || self.try_softer && self.level + 1 < SOFTNESS.len();
        let (level, mut scales) =
            (if self.try_softer { self.level + 1 } else { self.level - 1 }, self.scales.clone());
        match at(level, &mut scales) {
            Ok(other) if other.0 > likelihood + if self.try_softer { -1.0 } else { 1.0 } => {
                (self.level, self.scales) = (level, scales);
                Ok(other.1)
            }
            _ => {
                self.try_softer = !self.try_softer;
                Ok(process)
            }
        }
    }
}

/// A process for the objective and for each bound, over one region.
pub struct Beliefs<'a> {
    pub space: &'a Space,
    pub region: Region,
    pub objective: SeededProcess,
    pub bounds: Vec<Bound>,
    /// The designs that have run successfully, and where they stand.
    pub known: Vec<(Design, Standing)>,
}

impl<'a> Beliefs<'a> {
    /// `scales` has an entry for each score and one for failures; each gets `iterations` steps.
    pub fn fit(
        problem: &'a Problem,
        region: &Region,
        window: &[Observation],
        fits: &mut [Fit],
        iterations: usize,
        wariness: f64,
    ) -> Result<Self> {
        let (space, axes) = (&problem.space, axes(&problem.space));
        let ran: Vec<&Observation> = window.iter().filter(|o| !o.means.is_empty()).collect();
        let locate = |all: &[&Observation]| points(space, region, all.iter().map(|o| &o.design));
        let mut fit = |score: usize,
                       all: &[&Observation],
                       points: &[f64],
                       values: &[f64],
                       warp: Warp| {
            let blocks: Vec<_> = all.iter().map(|observation| observation.block).collect();
            let data = Data { axes: &axes, points, values, noise_variances: None };
            fits[score].process(data, &blocks, warp, if score == 0 { 0.2 } else { 0.0 }, iterations)
        };
        let (located, mut bounds) = (locate(&ran), Vec::new());
        let means = |score: usize| ran.iter().map(|o| o.means[score]).collect::<Vec<f64>>();

        let warp = Warp::above(&means(0), noise_ceiling(&ran));
        let objective = fit(0, &ran, &located, &means(0), warp)?;
        for (i, limit) in problem.limits.iter().enumerate() {
            let (excess, validation) = (means(1 + i), problem.validation);
            let warp =
                if *limit == crate::Limit::Mean { Warp::of_excess(&excess) } else { Warp::NONE };
            let process = fit(1 + i, &ran, &located, &excess, warp)?;
            let std = run_std(&ran, 1 + i, &process.predict_mean(&located));
            let clearance = limit.clearance(std, validation);
            let caution = if validation.runs == 0 { 2.0 } else { 1.3 };
            let (threshold, error) = (-0.625 * clearance, 0.35 * clearance);
            let most_error = match limit {
                crate::Limit::Mean => f64::MAX,
                crate::Limit::Share { allowed } => (0.9 * (allowed + threshold)).max(1e-9),
            };
            bounds.push(Bound {
                process,
                threshold,
                error,
                most_error,
                caution,
                on_failures: false,
            });
        }
        if window.iter().any(|observation| observation.failed > 0.0) {
            let all: Vec<&Observation> = window.iter().collect();
            let shares: Vec<f64> = all.iter().map(|observation| observation.failed).collect();
            let process = fit(1 + problem.limits.len(), &all, &locate(&all), &shares, Warp::NONE)?;
            let mut predicted = process.predict_mean(&located);
            predicted.sort_by(f64::total_cmp);
            let threshold = FAILURES_BORNE + quantile_of_sorted(&predicted, 0.25).max(0.0);
            bounds.push(Bound {
                process,
                threshold,
                error: 0.0,
                most_error: f64::MAX,
                caution: 0.5,
                on_failures: true,
            });
        }
        let mut beliefs =
            Self { space, region: region.clone(), objective, bounds, known: Vec::new() };
        let designs: indexmap::IndexSet<Design> = ran.iter().map(|o| o.design.clone()).collect();
        let designs: Vec<Design> = designs.into_iter().collect();
        let standings = beliefs.standings(&designs, wariness);
        beliefs.known = designs.into_iter().zip(standings).collect();
        if 1.0 > 0.0 {
            // Values beyond the knee are fitted loosely, so a design must have had a better one.
            let low: std::collections::HashSet<&Design> =
                ran.iter().filter(|o| warp.beyond(o.means[0]) == 0.0).map(|o| &o.design).collect();
            if problem.limits.is_empty() {
                beliefs.known.iter_mut().for_each(|(design, standing)| {
                    standing.doubt = u8::from(!low.contains(design))
                });
            }
        }
        Ok(beliefs)
    }

    /// Designs as the processes see them.
    pub fn points(&self, designs: &[Design]) -> Vec<f64> {
        points(self.space, &self.region, designs.iter())
    }

    /// Where each design is believed to stand.
    pub fn standings(&self, designs: &[Design], wariness: f64) -> Vec<Standing> {
        let points = self.points(designs);
        let sound = |value| Standing { doubt: 0, chance: 1.0, miss: 0.0, value };
        let centre: Vec<f64> = self.region.local(self.space, &self.region.centre).collect();
        let values = self.objective.predict(&points, Some(&centre));
        let mut standings: Vec<Standing> = values
            .mean
            .iter()
            .zip(values.std)
            .map(|(mean, std)| sound(mean + wariness * std))
            .collect();
        for bound in &self.bounds {
            let prediction = bound.process.predict(&points, None);
            for ((standing, mean), std) in
                standings.iter_mut().zip(prediction.mean).zip(prediction.std)
            {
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

/// How high noise alone takes the objective of good designs. Warping below it would hide risk.
fn noise_ceiling(ran: &[&Observation]) -> f64 {
    let blocks = ran[..(ran.len() as f64 * 1.0) as usize]
        .chunk_by(|a, b| a.block.id == b.block.id)
        .filter(|block| block.len() > 2);
    let low = |block: &[&Observation]| {
        let mut values: Vec<f64> = block.iter().map(|observation| observation.means[0]).collect();
        values.sort_by(f64::total_cmp);
        quantile_of_sorted(&values, 0.3)
    };
    let mut lows: Vec<f64> = blocks.map(low).collect();
    lows.sort_by(f64::total_cmp);
    quantile_of_sorted(&lows, 0.9).max(f64::MIN)
}

/// How much one score varies from run to run, at the designs just inside its limit.
fn run_std(ran: &[&Observation], score: usize, predicted: &[f64]) -> f64 {
    let distance = |mean: f64| if mean > 0.0 { 4.0 * mean } else { -mean };
    let mut nearest: Vec<_> = ran.iter().zip(predicted).collect();
    nearest.sort_by(|a, b| distance(*a.1).total_cmp(&distance(*b.1)));
    nearest.truncate((ran.len() / 3).max(5));
    let square = |(o, mean): &(&&Observation, &f64)| {
        o.block.runs * (o.scatter[score] + (o.means[score] - **mean).powi(2))
    };
    (nearest.iter().map(square).sum::<f64>() / nearest.iter().map(|o| o.0.block.runs).sum::<f64>())
        .sqrt()
}
