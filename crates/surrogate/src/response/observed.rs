//! One output's runs, summed up by design.

use std::collections::HashMap;

use simprove_core::stats::Moments;
use simprove_core::{Error, Result};

use super::{axis, scaled};
use crate::gp::pick;
use crate::{Axis, Data, Runs};

/// Sums of squares of larger values would overflow.
const LARGEST: f64 = 1e150;
/// How many designs are compared with their nearest neighbours.
const COMPARED: usize = 300;

pub struct Observed {
    pub axes: Vec<Axis>,
    pub points: Vec<f64>,
    pub means: Vec<f64>,
    /// The variance from run to run; NaN for a design with one run.
    pub variances: Vec<f64>,
    pub counts: Vec<f64>,
    /// The share of that variance that a design does not have in common with its neighbours.
    pub own_share: f64,
}

impl Observed {
    pub fn new(runs: &Runs, output: usize) -> Result<Self> {
        let mut moments = vec![Moments::default(); runs.designs.len()];
        for (&design, &value) in runs.design_of_run.iter().zip(&runs.values[output]) {
            if value.abs() > LARGEST {
                let cause =
                    format!("`{}` reaches {value:e}, too large to fit", runs.outputs[output]);
                return Err(Error::input(cause).fix("rescale it, or leave out such runs"));
            }
            moments[design].push(value);
        }
        let points: Vec<f64> = runs.designs().flat_map(|design| design.iter().copied()).collect();
        let mut observed = Self {
            axes: runs.inputs.iter().map(axis).collect(),
            points: scaled(&runs.inputs, &points)?,
            means: moments.iter().map(Moments::mean).collect(),
            variances: moments.iter().map(Moments::variance).collect(),
            counts: moments.iter().map(|moments| moments.count() as f64).collect(),
            own_share: 1.0,
        };
        if runs.share_seeds() {
            observed.own_share = observed.share_unlike_neighbours(runs, output);
        }
        Ok(observed)
    }

    /// Whether enough designs have several runs for those to tell the noise.
    pub fn is_replicated(&self) -> bool {
        2 * self.counts.iter().filter(|&&count| count > 1.0).count() >= self.counts.len()
    }

    pub fn data<'a>(&'a self, values: &'a [f64], noise_variances: &'a [f64]) -> Data<'a> {
        let noise_variances = Some(noise_variances);
        Data { axes: &self.axes, points: &self.points, values, noise_variances }
    }

    pub fn subset(&self, rows: &[usize]) -> Self {
        Self {
            axes: self.axes.clone(),
            points: rows.iter().flat_map(|&row| self.point(row)).copied().collect(),
            means: pick(&self.means, rows),
            variances: pick(&self.variances, rows),
            counts: pick(&self.counts, rows),
            own_share: self.own_share,
        }
    }

    fn point(&self, design: usize) -> &[f64] {
        &self.points[design * self.axes.len()..][..self.axes.len()]
    }

    /// 1 minus the correlation, seed by seed, of each design's runs with those of the nearest design.
    fn share_unlike_neighbours(&self, runs: &Runs, output: usize) -> f64 {
        let mut residuals = vec![HashMap::new(); self.means.len()];
        let mut seeds = vec![Vec::new(); self.means.len()];
        for (run, &design) in runs.design_of_run.iter().enumerate() {
            let residual = runs.values[output][run] - self.means[design];
            if let Some(seed) = runs.seeds[run].filter(|_| self.variances[design] > 0.0) {
                residuals[design].insert(seed, residual / self.variances[design].sqrt());
                seeds[design].push(seed);
            }
        }
        let noisy: Vec<usize> =
            (0..seeds.len()).filter(|&design| !seeds[design].is_empty()).collect();
        let (mut differences, mut total) = (0.0, 0.0);
        for &design in noisy.iter().step_by(noisy.len().div_ceil(COMPARED).max(1)) {
            let others = noisy.iter().filter(|&&other| other != design);
            let others = others.map(|&other| (self.squared_distance(design, other), other));
            let Some((_, nearest)) = others.min_by(|a, b| a.0.total_cmp(&b.0)) else { continue };
            for seed in &seeds[design] {
                if let Some(other) = residuals[nearest].get(seed) {
                    let own: f64 = residuals[design][seed];
                    differences += (own - other).powi(2);
                    total += own * own + other * other;
                }
            }
        }
        if total > 0.0 { (differences / total).min(1.0) } else { 1.0 }
    }

    fn squared_distance(&self, a: usize, b: usize) -> f64 {
        let pairs = self.point(a).iter().zip(self.point(b)).zip(&self.axes);
        pairs.map(|((a, b), axis)| ((a - b) / axis.width()).powi(2).min(1.0)).sum()
    }
}
