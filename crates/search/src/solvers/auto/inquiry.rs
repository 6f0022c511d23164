//! Choosing the designs whose runs will say most about which design is best.
//!
//! Every candidate has an expected improvement over the favourite, which exists only because of
//! what is unknown. Designs are picked one by one to remove as much of its sum as they can, to
//! first order. Like the knowledge gradient, this runs a design for what it tells about others.

use simprove_core::space::Design;
use simprove_surrogate::{SeedBlock, SeededProcess};

use super::beliefs::Beliefs;
use crate::improvement::{log_cdf, log_density, log_expected_improvement};

/// What is unknown about one response at the candidates, as runs are planned.
struct Unknown {
    /// How far each candidate's mean is on the good side of the favourite, or of the bound.
    leads: Vec<f64>,
    /// The variance of each lead.
    variances: Vec<f64>,
    /// A column for each candidate: the covariances of its measured value with the leads.
    bearing: Vec<f64>,
    /// The covariances among the measured values.
    measured: Vec<f64>,
}

impl Unknown {
    /// Leads are over `threshold`, or without one over the first candidate.
    fn new(
        process: &SeededProcess,
        points: &[f64],
        blocks: &[SeedBlock],
        threshold: Option<f64>,
    ) -> Self {
        let (joint, count) = (process.joint(points, blocks), blocks.len());
        let measured =
            joint.covariance.iter().zip(&joint.noise).map(|(f, noise)| f + noise).collect();
        let level = threshold.unwrap_or(joint.mean[0]);
        let leads = joint.mean.iter().map(|mean| (level - mean) / process.unit()).collect();
        let mut bearing = joint.covariance;
        if threshold.is_none() {
            for column in bearing.chunks_mut(count) {
                let first = column[0];
                column.iter_mut().for_each(|entry| *entry -= first);
            }
        }
        let variance =
            |i: usize| bearing[i * count + i] - if threshold.is_none() { bearing[i] } else { 0.0 };
        Self { leads, variances: (0..count).map(variance).collect(), bearing, measured }
    }

    /// Takes candidate `chosen` as measured.
    fn plan(&mut self, chosen: usize) {
        let count = self.leads.len();
        let [bearing, measured] =
            [&self.bearing, &self.measured].map(|m| m[chosen * count..][..count].to_vec());
        let precision = 1.0 / measured[chosen].max(1e-12);
        self.variances.iter_mut().zip(&bearing).for_each(|(v, b)| *v -= b * b * precision);
        for (matrix, column) in [(&mut self.bearing, &bearing), (&mut self.measured, &measured)] {
            for (entries, shared) in matrix.chunks_mut(count).zip(&measured) {
                let factor = shared * precision;
                entries.iter_mut().zip(column).for_each(|(entry, c)| *entry -= factor * c);
            }
        }
    }

    fn std(&self, i: usize) -> f64 {
        self.variances[i].max(1e-12).sqrt()
    }

    /// Adds to each candidate's worth the weighted variance that measuring it would remove.
    fn add_worth(&self, weights: &[f64], worth: &mut [f64]) {
        let count = worth.len();
        for (i, (worth, column)) in worth.iter_mut().zip(self.bearing.chunks(count)).enumerate() {
            let removed: f64 = column.iter().zip(weights).map(|(b, weight)| weight * b * b).sum();
            *worth += removed / self.measured[i * count + i].max(1e-12);
        }
    }
}

/// What a round asks for.
pub struct Request<'a> {
    /// How many designs to run, and on which seeds.
    pub count: usize,
    pub block: SeedBlock,
    /// The runs whose results are still to come.
    pub under_way: &'a [(Design, SeedBlock)],
    /// Whether the favourite is one of the designs.
    pub run_favourite: bool,
    /// Whether the favourite may meet the limits. If not, meeting them is the only improvement.
    pub feasible: bool,
}

/// Picks the designs of a round from the candidates, of which the first is the favourite.
pub fn choose(beliefs: &Beliefs, candidates: &[Design], request: &Request<'_>) -> Vec<Design> {
    let Request { count, block, under_way, run_favourite, feasible } = *request;
    let designs: Vec<Design> =
        candidates.iter().chain(under_way.iter().map(|run| &run.0)).cloned().collect();
    let blocks: Vec<SeedBlock> =
        candidates.iter().map(|_| block).chain(under_way.iter().map(|run| run.1)).collect();
    let (points, total) = (beliefs.points(&designs), designs.len());
    let mut unknowns = vec![Unknown::new(&beliefs.objective, &points, &blocks, None)];
    let mut log_success = vec![0.0; total];
    for bound in &beliefs.bounds {
        let threshold = bound.threshold - bound.total_error(0.0);
        let unknown = Unknown::new(&bound.process, &points, &blocks, Some(threshold));
        if bound.on_failures {
            log_success = (0..total).map(|i| log_cdf(unknown.leads[i] / unknown.std(i))).collect();
        } else {
            unknowns.push(unknown);
        }
    }
    (candidates.len()..total).for_each(|i| unknowns.iter_mut().for_each(|unknown| unknown.plan(i)));
    let mut chosen: Vec<usize> = Vec::new();
    while chosen.len() < count {
        let next = if chosen.is_empty() && run_favourite {
            Some(0)
        } else {
            let worth = worth(&unknowns, &log_success, feasible);
            let open = (1..candidates.len()).filter(|i| !chosen.contains(i));
            open.max_by(|&a, &b| worth[a].total_cmp(&worth[b]))
        };
        let Some(next) = next else { break };
        unknowns.iter_mut().for_each(|unknown| unknown.plan(next));
        chosen.push(next);
    }
    chosen.into_iter().map(|i| candidates[i].clone()).collect()
}

/// The logarithm of the expected improvement that measuring each candidate would remove, but for
/// a constant.
fn worth(unknowns: &[Unknown], log_success: &[f64], feasible: bool) -> Vec<f64> {
    // The improvement is a product with a factor for each response. `logs` gets its derivative
    // with respect to each variance, or for a bound a stand-in that peaks at the bound.
    let mut logs = vec![Vec::new(); unknowns.len()];

    for (i, log_success) in log_success.iter().enumerate() {
        let factors = unknowns.iter().enumerate().map(|(response, unknown)| {
            let (lead, std) = (unknown.leads[i], unknown.std(i));
            match response {
                0 if !feasible => (0.0, f64::NEG_INFINITY),
                0 => (log_expected_improvement(lead, std), log_density(lead / std) - std.ln()),
                _ => (log_cdf(lead / std), log_density(lead / std) - 2.0 * std.ln()),
            }
        });
        let factors: Vec<(f64, f64)> = factors.collect();
        let whole = log_success + factors.iter().map(|factor| factor.0).sum::<f64>();
        logs.iter_mut()
            .zip(factors)
            .for_each(|(logs, (own, slope))| logs.push(whole - own + slope));
    }
    // The favourite cannot improve on itself.
    logs[0][0] = f64::NEG_INFINITY;
    let top = logs.iter().flatten().copied().fold(f64::MIN, f64::max);
    let mut worth = vec![0.0; log_success.len()];
    for (unknown, logs) in unknowns.iter().zip(logs) {
        let weights: Vec<f64> = logs.iter().map(|log| (log - top).max(-200.0).exp()).collect();
        unknown.add_worth(&weights, &mut worth);
    }
    worth.iter().zip(log_success).map(|(worth, log)| worth.ln() + 2.0 * log).collect()
}
