//! Seeds for runs, and the named random streams inside a run.
//!
//! A study's seed and a [`Purpose`] give one seed per replication ([`Seeds`]). That seed and a
//! name give a [`Stream`]. Designs that share a replication so share their random numbers, and
//! runs with different purposes never do.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

/// What a run is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// Looking for good designs.
    Search,
    /// Comparing the finalists.
    Confirmation,
    /// Estimating designs that were chosen on other runs.
    Validation,
    /// Scoring a solver's recommendations in a benchmark.
    PostReplication,
    /// Scoring the start and the best known design in a benchmark.
    Normalisation,
}

/// The seeds of one study's runs: below 2^31, and distinct for every purpose and replication.
#[derive(Clone, Copy, Debug)]
pub struct Seeds {
    key: u64,
}

impl Seeds {
    /// How many replications each purpose has seeds for.
    pub const REPLICATIONS: u32 = 1 << 28;

    /// The seeds that follow from a study's `seed`.
    pub fn new(seed: u64) -> Self {
        Self { key: StreamKey::new("seeds").stream(seed).bits() }
    }

    /// The seed of one replication.
    pub fn get(self, purpose: Purpose, replication: u32) -> u64 {
        const BELOW: u64 = (1 << 31) - 1;
        assert!(replication < Self::REPLICATIONS, "replication {replication} has no seed");
        // Each step permutes the 31-bit numbers, so distinct inputs stay distinct.
        let mut seed = (purpose as u64) << 28 | u64::from(replication);
        for round in 0..3 {
            seed = seed.wrapping_add(self.key >> (16 * round)).wrapping_mul(0x2c1b_3c6d) & BELOW;
            seed ^= seed >> 15;
        }
        seed
    }
}

/// A stream's name, hashed once so that opening the stream for a run takes nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StreamKey(u64);

impl StreamKey {
    /// The key of a name.
    pub fn new(name: &str) -> Self {
        let [a, b, c, d, e, f, g, h, ..] = *blake3::hash(name.as_bytes()).as_bytes();
        Self(u64::from_le_bytes([a, b, c, d, e, f, g, h]))
    }

    /// The key of the `index`-th of a family of streams, such as one per macroreplication.
    #[inline]
    pub fn nth(self, index: u64) -> Self {
        Self(mix(self.0 ^ mix(index.wrapping_add(GOLDEN_GAMMA))))
    }

    /// The key as 64 well-mixed bits.
    #[inline]
    pub fn bits(self) -> u64 {
        self.0
    }

    /// Opens the stream for a run.
    #[inline]
    pub fn stream(self, seed: u64) -> Stream {
        Stream(Xoshiro256PlusPlus::seed_from_u64(self.nth(seed).0))
    }
}

/// The step of SplitMix64: 2^64 over the golden ratio.
pub const GOLDEN_GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

/// The output function of SplitMix64 (Steele, Lea and Flood, 2014): a permutation in which every
/// input bit affects every output bit.
#[inline]
pub fn mix(bits: u64) -> u64 {
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// Random bits as a uniform number strictly between 0 and 1, so that any inverse cdf is finite.
#[inline]
pub fn unit_interval(bits: u64) -> f64 {
    ((bits >> 12) as i64 as f64 + 0.5) * (1.0 / (1u64 << 52) as f64)
}

/// A sequence of random numbers (xoshiro256++).
#[derive(Clone, Debug)]
pub struct Stream(Xoshiro256PlusPlus);

impl Stream {
    /// The stream of this name in the run of this seed.
    pub fn new(seed: u64, name: &str) -> Self {
        StreamKey::new(name).stream(seed)
    }

    /// 64 random bits.
    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A uniform number strictly between 0 and 1.
    #[inline]
    pub fn uniform(&mut self) -> f64 {
        unit_interval(self.bits())
    }

    /// A standard normal number, from one uniform.
    #[inline]
    pub fn normal(&mut self) -> f64 {
        crate::stats::normal_quantile(self.uniform())
    }

    /// A whole number from 0 to `count` − 1. Its bias is below `count` / 2^64.
    #[inline]
    pub fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.bits()) * count as u128) >> 64) as usize
    }

    /// Puts `items` in a uniformly random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).rev().for_each(|last| items.swap(last, self.below(last + 1)));
    }
}

/// A short hash of some content, for telling whether it has changed.
pub fn fingerprint(content: &[u8]) -> String {
    blake3::hash(content).to_hex()[..32].to_owned()
}
