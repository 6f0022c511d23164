//! The ledger as observations: the mean scores of a design on a block of seeds.

use std::collections::BTreeMap;
use std::ops::Range;

use simprove_core::space::Design;
use simprove_surrogate::SeedBlock;

use crate::Ledger;

/// The runs of one design on one block of seeds.
#[derive(Clone, Debug)]
pub struct Observation {
    pub design: Design,
    pub block: SeedBlock,
    /// The share of the runs that failed.
    pub failed: f64,
    /// The mean of each score over the other runs; empty if there are none.
    pub means: Vec<f64>,
    /// The mean square of each score about that mean.
    pub scatter: Vec<f64>,
}

/// The replications of one attempt: those from `first` on, but for a pause in which others ran.
#[derive(Clone)]
pub struct Seeds {
    pub first: u32,
    pub pause: Range<u32>,
}

impl Seeds {
    pub fn from(first: u32) -> Self {
        Self { first, pause: first..first }
    }
}

/// The runs told so far, by seed.
#[derive(Clone, Default)]
pub struct History {
    /// For each replication, the position of each design run on it and of that run in its record.
    runs: BTreeMap<u32, Vec<(usize, usize)>>,
    /// How many runs of each design have been read.
    counts: Vec<usize>,
    read: usize,
    /// How many runs repeated the scores of their design exactly, unless any ever differed.
    exact_repeats: usize,
    noisy: bool,
}

impl History {
    /// Reads the runs told since the last call.
    pub fn update(&mut self, ledger: &Ledger) {
        self.counts.resize(ledger.records().len(), 0);
        for &position in &ledger.told()[self.read..] {
            let (record, index) = (&ledger.records()[position], self.counts[position]);
            let (replication, scores) = record.run(index);
            self.counts[position] += 1;
            let runs = self.runs.entry(replication).or_default();
            runs.insert(runs.partition_point(|run| run.0 < position), (position, index));
            if index > 0 {
                self.exact_repeats += usize::from(scores.is_some());
                self.noisy |= scores != record.run(0).1;
            }
        }
        self.read = ledger.told().len();
    }

    /// How many runs have repeated another exactly; nothing once any has differed.
    pub fn exact_repeats(&self) -> Option<usize> {
        (!self.noisy).then_some(self.exact_repeats)
    }

    /// The first replication beyond all that were told.
    pub fn next_replication(&self) -> u32 {
        self.runs.last_key_value().map_or(0, |(last, _)| last + 1)
    }

    /// At least `count` observations if there are so many on these seeds, the latest first.
    /// Neighbouring seeds on which the same designs ran form a block.
    pub fn latest(&self, ledger: &Ledger, own: &Seeds, count: usize) -> Vec<Observation> {
        let (mut observations, Seeds { first, pause }) = (Vec::new(), own);
        let before = self.runs.range(*first..pause.start);
        let mut seeds = before.chain(self.runs.range(pause.end..)).rev().peekable();
        while let Some((&id, runs)) = seeds.next_if(|_| observations.len() < count) {
            let alike =
                |other: &[(usize, usize)]| other.iter().map(|r| r.0).eq(runs.iter().map(|r| r.0));
            // Few designs run together round after round, which must still give several blocks.
            let (mut block, longest) = (vec![runs], ((id - first) as usize / 6).max(25));
            let more =
                std::iter::from_fn(|| seeds.next_if(|seed| alike(seed.1)).map(|seed| seed.1));
            block.extend(more.take(longest - 1));
            for (slot, &(position, _)) in runs.iter().enumerate() {
                let Some((design, record)) = ledger.records().get_index(position) else { continue };
                let scores: Vec<&[f64]> =
                    block.iter().filter_map(|runs| record.run(runs[slot].1).1).collect();
                let width = scores.first().map_or(0, |first| first.len());
                let mean = |term: &dyn Fn(&[f64]) -> f64| {
                    scores.iter().map(|s| term(s) / scores.len() as f64).sum()
                };
                let means: Vec<f64> = (0..width).map(|i| mean(&|s| s[i])).collect();
                observations.push(Observation {
                    design: design.clone(),
                    block: SeedBlock { id: id as usize, runs: block.len() as f64 },
                    failed: 1.0 - scores.len() as f64 / block.len() as f64,
                    scatter: (0..width).map(|i| mean(&|s| (s[i] - means[i]).powi(2))).collect(),
                    means,
                });
            }
        }
        observations
    }
}
