//! Fitting one score round after round, with as hard a warp as its values call for.

use simprove_core::Result;
use simprove_surrogate::{Data, SeedBlock, SeededProcess, SeededScales};

use crate::solvers::warp::Warp;

/// How gently the warp may bend, from hard to hardly at all.
const SOFTNESS: [f64; 4] = [0.25, 1.0, 4.0, 1e6];
/// Values that are this much larger than the scales expect get a refit at once.
const SURPRISE: f64 = 1.5;
/// The log likelihood by which a harder warp must be better.
const HARDNESS_COST: f64 = 1.0;

/// The values of one score.
#[derive(Clone, Copy)]
pub struct Response<'a> {
    pub data: Data<'a>,
    pub blocks: &'a [SeedBlock],
    pub warp: Warp,
    /// The error of a warped value, as a share of how far it lies beyond the knee. That a design
    /// is very bad matters more than how bad.
    pub looseness: f64,
}

/// What one round's process hands on to the next.
#[derive(Clone)]
pub struct Fit {
    scales: SeededScales,
    /// The warp's place in [`SOFTNESS`], and whether a softer one is tried next.
    level: usize,
    try_softer: bool,
}

impl Fit {
    pub fn new(dimensions: usize) -> Self {
        Self { scales: SeededScales::prior(dimensions), level: 0, try_softer: true }
    }

    /// The process after at most `steps` steps on its scales. A refit also tries a neighbouring
    /// warp, and keeps the one under which the values are more likely (Snelson and others, 2004).
    pub fn process(&mut self, response: Response<'_>, steps: usize) -> Result<SeededProcess> {
        let (likelihood, process) = response.fit(self.level, &mut self.scales, steps)?;
        if steps == 0 && process.surprise() > SURPRISE {
            return self.process(response, 12);
        }
        if steps == 0
            || response.data.values.iter().all(|&value| response.warp.beyond(value) == 0.0)
        {
            return Ok(process);
        }
        self.try_softer = self.level == 0 || self.try_softer && self.level + 1 < SOFTNESS.len();
        let (level, cost) = if self.try_softer {
            (self.level + 1, -HARDNESS_COST)
        } else {
            (self.level - 1, HARDNESS_COST)
        };
        let mut scales = self.scales.clone();
        match response.fit(level, &mut scales, steps) {
            Ok((other, process)) if other > likelihood + cost => {
                (self.level, self.scales) = (level, scales);
                Ok(process)
            }
            _ => {
                self.try_softer = !self.try_softer;
                Ok(process)
            }
        }
    }
}

impl Response<'_> {
    /// The log likelihood of the values as they were measured, and the process of the warped ones.
    fn fit(
        self,
        level: usize,
        scales: &mut SeededScales,
        steps: usize,
    ) -> Result<(f64, SeededProcess)> {
        let warp = self.warp.softened(SOFTNESS[level]);
        let values: Vec<f64> = self.data.values.iter().map(|&value| warp.apply(value)).collect();
        let looseness = if level + 1 == SOFTNESS.len() { 0.0 } else { self.looseness };
        let variance = |&value: &f64| (looseness * warp.beyond(value)).powi(2).min(f64::MAX);
        let noise: Vec<f64> = values.iter().map(variance).collect();
        let data = Data { values: &values, noise_variances: Some(&noise), ..self.data };
        let process = SeededProcess::fit(data, self.blocks, scales, steps)?;
        let stretch: f64 = self.data.values.iter().map(|&value| warp.log_slope(value)).sum();
        Ok((process.log_likelihood() + stretch, process))
    }
}
