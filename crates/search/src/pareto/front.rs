//! Which points no other point dominates.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use simprove_core::{Error, Result, names};

use super::corner_tree::CornerTree;

/// Whether an objective should be small or large.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sense {
    /// Smaller is better.
    Min,
    /// Larger is better.
    Max,
}

impl Sense {
    /// The sense called `min` or `max`, or by the whole verb.
    pub fn named(name: &str) -> Result<Self> {
        match name.to_lowercase().as_str() {
            "min" | "minimize" | "minimise" => Ok(Self::Min),
            "max" | "maximize" | "maximise" => Ok(Self::Max),
            _ => Err(names::unknown("sense", name, &["min", "max"])),
        }
    }

    /// The factor that turns the objective into one to minimise.
    pub fn sign(self) -> f64 {
        if self == Self::Min { 1.0 } else { -1.0 }
    }
}

/// Whether `a` is at least as good as `b` in every objective, and better in one.
///
/// ```
/// use simprove_search::pareto::{Sense, dominates};
/// assert!(dominates(&[1.0, 5.0], &[1.0, 4.0], &[Sense::Min, Sense::Max])?);
/// assert!(!dominates(&[1.0, 5.0], &[1.0, 5.0], &[Sense::Min, Sense::Max])?);
/// # Ok::<(), simprove_core::Error>(())
/// ```
pub fn dominates(a: &[f64], b: &[f64], senses: &[Sense]) -> Result<bool> {
    if a.len() != senses.len() || b.len() != senses.len() {
        let (a, b, senses) = (a.len(), b.len(), senses.len());
        let cause = format!("wrong shape: the points have {a} and {b} values for {senses} senses");
        return Err(Error::input(cause).fix("give each point one value for each sense"));
    }
    let signed = |point: &[f64]| -> Vec<f64> {
        point.iter().zip(senses).map(|(value, sense)| value * sense.sign()).collect()
    };
    Ok(is_below(&signed(a), &signed(b)))
}

/// Dominance when every objective is minimised.
pub(super) fn is_below(a: &[f64], b: &[f64]) -> bool {
    a.iter().zip(b).all(|(a, b)| a <= b) && a != b
}

/// The positions, in ascending order, of the points that no other dominates. `points` holds one
/// point after another. Equal points stay on the front together; a point with a NaN never is on it.
///
/// ```
/// use simprove_search::pareto::{Sense, pareto_front};
/// let points = [1.0, 9.0, 2.0, 9.5, 3.0, 4.0, 0.0, f64::NAN];
/// assert_eq!(pareto_front(&points, &[Sense::Min, Sense::Min])?, [0, 2]);
/// # Ok::<(), simprove_core::Error>(())
/// ```
pub fn pareto_front(points: &[f64], senses: &[Sense]) -> Result<Vec<usize>> {
    if senses.is_empty() || !points.len().is_multiple_of(senses.len()) {
        let (values, senses) = (points.len(), senses.len());
        let cause = format!("wrong shape: {values} values do not make points of {senses} each");
        return Err(Error::input(cause).fix("give each point one value for each sense"));
    }
    let signs: Vec<f64> = senses.iter().map(|sense| sense.sign()).collect();
    Ok(Points { values: points, signs: &signs }.front())
}

/// The front of points whose `objectives` are all minimised.
pub(super) fn lowest(points: &[f64], objectives: usize) -> Vec<usize> {
    Points { values: points, signs: &vec![1.0; objectives] }.front()
}

/// Points as the caller has them, read as if every objective were minimised.
#[derive(Clone, Copy)]
pub(super) struct Points<'a> {
    values: &'a [f64],
    signs: &'a [f64],
}

impl Points<'_> {
    pub fn objectives(self) -> usize {
        self.signs.len()
    }

    #[inline(always)]
    pub fn value(self, point: usize, objective: usize) -> f64 {
        // Adding 0 turns -0 into 0, so that equal values have equal keys.
        self.values[point * self.signs.len() + objective] * self.signs[objective] + 0.0
    }

    /// A whole number that sorts as the value does.
    #[inline(always)]
    pub fn key(self, point: usize, objective: usize) -> u64 {
        let bits = self.value(point, objective).to_bits();
        bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)
    }

    fn front(self) -> Vec<usize> {
        let points = self.values.chunks_exact(self.objectives());
        let mut is_on = vec![false; points.len()];
        let usable = points.enumerate().filter(|(_, point)| !point.iter().any(|x| x.is_nan()));
        for point in self.front_among(usable.map(|(index, _)| index).collect()) {
            is_on[point] = true;
        }
        (0..is_on.len()).filter(|&point| is_on[point]).collect()
    }

    /// The front of a sample dominates nearly all of a typical cloud, which then needs no sorting.
    fn front_among(self, mut members: Vec<usize>) -> Vec<usize> {
        const SAMPLE_EVERY: usize = 31;
        if members.len() >= 16 * SAMPLE_EVERY {
            let sample: Vec<usize> = members.iter().copied().step_by(SAMPLE_EVERY).collect();
            let sampled = sample.len();
            let mut sieve = self.front_among(sample);
            if 10 * sieve.len() < 8 * sampled {
                while self.drop_behind_strongest(&sieve, &mut members) {}
                CornerTree::new(self, &mut sieve).drop_dominated(self, &mut members);
            }
        }
        match self.objectives() {
            2 => {
                let mut least = u64::MAX;
                self.sweep(&members, |[_, y]| {
                    let survives = y < least;
                    least = least.min(y);
                    survives
                })
            }
            3 => {
                let mut staircase = Staircase::default();
                self.sweep(&members, |[_, y, z]| staircase.insert(y, z))
            }
            _ => {
                CornerTree::new(self, &mut members).drop_dominated(self, &mut members);
                members
            }
        }
    }

    /// Drops what one point of `sieve` dominates, if by a few probes that is an eighth of the
    /// members. Such a pass costs far less than a search of the tree.
    fn drop_behind_strongest(self, sieve: &[usize], members: &mut Vec<usize>) -> bool {
        const PROBES: usize = 48;
        if members.len() < 4 * PROBES {
            return false;
        }
        let probes = members.iter().step_by(members.len() / PROBES);
        let strength = |&point: &usize| {
            (probes.clone().filter(|&&probe| self.is_below(point, probe)).count(), point)
        };
        let strongest = sieve.iter().map(strength).max().filter(|best| 8 * best.0 >= PROBES);
        let Some((_, strongest)) = strongest else { return false };
        let mut kept = 0;
        for index in 0..members.len() {
            members[kept] = members[index];
            kept += usize::from(!self.is_below(strongest, members[kept]));
        }
        members.truncate(kept);
        true
    }

    /// Without branches, which would be guessed wrong half of the time.
    #[inline(always)]
    fn is_below(self, a: usize, b: usize) -> bool {
        let [a, b] = [a, b].map(|point| &self.values[point * self.objectives()..]);
        let (mut nowhere_above, mut somewhere_below) = (true, false);
        for ((sign, a), b) in self.signs.iter().zip(a).zip(b) {
            nowhere_above &= sign * a <= sign * b;
            somewhere_below |= sign * a < sign * b;
        }
        nowhere_above & somewhere_below
    }

    /// In lexicographic order only earlier points can dominate a point (Kung, Luccio and
    /// Preparata, 1975). `survives` sees each distinct point once, in that order.
    fn sweep<const N: usize>(
        self,
        members: &[usize],
        mut survives: impl FnMut([u64; N]) -> bool,
    ) -> Vec<usize> {
        let keyed = |&point: &usize| (std::array::from_fn(|j| self.key(point, j)), point);
        let mut sorted: Vec<([u64; N], usize)> = members.iter().map(keyed).collect();
        // Comparing one number is much faster than comparing arrays, and ties are rare.
        sorted.sort_unstable_by_key(|(keys, _)| keys[0]);
        let mut front = Vec::new();
        for tied in sorted.chunk_by_mut(|a, b| a.0[0] == b.0[0]) {
            tied.sort_unstable();
            for equal in tied.chunk_by(|a, b| a.0 == b.0).filter(|equal| survives(equal[0].0)) {
                front.extend(equal.iter().map(|(_, point)| point));
            }
        }
        front
    }
}

/// The front of the pairs (y, z) inserted so far: z falls as y rises.
#[derive(Default)]
struct Staircase(BTreeMap<u64, u64>);

impl Staircase {
    /// Adds a pair, unless an earlier one is at most as large in both numbers.
    fn insert(&mut self, y: u64, z: u64) -> bool {
        if self.0.range(..=y).next_back().is_some_and(|(_, &before)| before <= z) {
            return false;
        }
        while let Some((&covered, _)) = self.0.range(y..).next().filter(|(_, after)| **after >= z) {
            self.0.remove(&covered);
        }
        self.0.insert(y, z);
        true
    }
}
