//! The error that designs have in common because they were run on the same seeds.

use indexmap::IndexSet;

use super::observed::Observed;
use crate::{Runs, Warp};

/// A prediction is a weighted sum of the designs' means, so each seed has a part in its error.
/// Seeds are independent, so the squares of their parts add up to its variance, whatever the
/// correlation between designs (the cluster-robust variance of Liang and Zeger, 1986).
#[derive(Clone, Debug)]
pub struct SharedSeeds {
    /// For each seed, the designs that ran on it, each with the part it has in their mean's error.
    parts: Vec<Vec<(usize, f64)>>,
    degrees: f64,
}

impl SharedSeeds {
    /// Nothing if no seeds are shared, or if no design has a second run to measure them by.
    pub fn new(runs: &Runs, output: usize, observed: &Observed, warp: Warp) -> Option<Self> {
        if !runs.share_seeds() || !observed.is_replicated() {
            return None;
        }
        let (mut seeds, mut parts) = (IndexSet::new(), Vec::new());
        for (run, &design) in runs.design_of_run.iter().enumerate() {
            let (mean, count) = (observed.means[design], observed.counts[design]);
            let Some(seed) = runs.seeds[run].filter(|_| count > 1.0) else { continue };
            let part = (runs.values[output][run] - mean) / (count * (count - 1.0)).sqrt();
            let position = seeds.insert_full(seed).0;
            parts.resize(seeds.len(), Vec::new());
            parts[position].push((design, part * warp.slope(mean)));
        }
        let mut counts = observed.counts.clone();
        counts.sort_by(f64::total_cmp);
        Some(Self { parts, degrees: counts[counts.len() / 2] - 1.0 })
    }

    /// The degrees of freedom of [`variance`](Self::variance).
    pub fn degrees(&self) -> f64 {
        self.degrees
    }

    /// The variance, from one set of seeds to another, of the sum with these weights.
    pub fn variance(&self, weights: &[f64]) -> f64 {
        let sum = |parts: &Vec<(usize, f64)>| -> f64 {
            parts.iter().map(|&(design, part)| weights[design] * part).sum()
        };
        self.parts.iter().map(|parts| sum(parts).powi(2)).sum()
    }
}
