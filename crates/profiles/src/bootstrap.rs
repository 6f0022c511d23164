//! The percentile bootstrap of a mean over macroreplications.

use serde::{Deserialize, Serialize};
use simprove_core::random::Stream;
use simprove_core::stats::{Confidence, quantile_of_sorted};
use simprove_core::{Error, Result, json, text};

use crate::curve::{censor_nan, union_mesh};
use crate::quantile::neighbours;
use crate::{Band, StepCurve};

/// Resamples whose means are summed side by side.
const LANES: usize = 8;
/// Columns that share each load of the counts.
const BLOCK: usize = 4;
/// How many means are held at once, which bounds the memory whatever the number of columns.
const HELD_MEANS: usize = 1 << 19;

/// A seeded way to resample. Calls with the same number of rows share their resamples.
#[derive(Clone, Copy, Debug)]
pub struct Bootstrap {
    seed: u64,
    resamples: usize,
    level: Confidence,
}

/// A mean with its percentile interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    /// The mean.
    #[serde(with = "json::real")]
    pub point: f64,
    /// The lower limit.
    #[serde(with = "json::real")]
    pub lo: f64,
    /// The upper limit.
    #[serde(with = "json::real")]
    pub hi: f64,
    /// The confidence level.
    pub level: f64,
}

impl Bootstrap {
    /// The most resamples.
    pub const MAX_RESAMPLES: usize = 1_000_000;

    /// `resamples` resamples for limits at `level`.
    pub fn new(seed: u64, resamples: usize, level: f64) -> Result<Self> {
        if !(1..=Self::MAX_RESAMPLES).contains(&resamples) {
            let most = text::counted(Self::MAX_RESAMPLES, "resample");
            let cause = format!("a bootstrap takes from 1 to {most}, not {resamples}");
            return Err(Error::input(cause).fix("10000 is usual"));
        }
        Ok(Self { seed, resamples, level: level.try_into()? })
    }

    /// The interval for the mean of `values`.
    pub fn interval(self, values: &[f64]) -> Result<Interval> {
        let (lo, hi) = self.band(&values.chunks(1).collect::<Vec<_>>())?[0];
        let point = censor_nan(values.iter().sum::<f64>() / values.len() as f64);
        Ok(Interval { point, lo, hi, level: self.level.level() })
    }

    /// The limits for the mean of each column, from resampling whole rows.
    pub fn band<R: AsRef<[f64]>>(self, rows: &[R]) -> Result<Vec<(f64, f64)>> {
        refuse_single(rows.len())?;
        let rows: Vec<&[f64]> = rows.iter().map(R::as_ref).collect();
        if rows.iter().any(|row| row.len() != rows[0].len()) {
            return Err(Error::input("the rows of the matrix differ in length"));
        }
        if rows.iter().any(|row| row.iter().any(|value| value.is_nan())) {
            return Err(Error::input("a value is NaN").fix("write a censored value as infinity"));
        }
        Ok(self.limits(rows[0].len(), |column| rows.iter().map(|row| row[column]).collect()))
    }

    /// The band for the mean of `curves`, on the union of their knots.
    pub fn curve_band(self, curves: &[StepCurve]) -> Result<Band> {
        refuse_single(curves.len())?;
        let mesh = union_mesh(curves.iter().map(StepCurve::x));
        let mut readers: Vec<_> = curves.iter().map(|curve| curve.along(&mesh)).collect();
        let next_column = |_| readers.iter_mut().filter_map(Iterator::next).collect();
        Ok(Band::on(&mesh, &self.limits(mesh.len(), next_column)))
    }

    /// Asks for each column once, in order.
    fn limits(self, width: usize, mut column: impl FnMut(usize) -> Vec<f64>) -> Vec<(f64, f64)> {
        let padded = self.resamples.next_multiple_of(LANES);
        let group = (HELD_MEANS / padded).clamp(1, 64).next_multiple_of(BLOCK);
        let mut means = vec![0.0; padded * group.min(width)];
        let mut limits = Vec::with_capacity(width);
        for first in (0..width).step_by(group) {
            let columns: Vec<Column> =
                (first..width.min(first + group)).map(|i| Column::new(column(i))).collect();
            let stream = Stream::new(self.seed, "bootstrap");
            pulp::Arch::new().dispatch(Resampling {
                columns: &columns,
                means: &mut means,
                padded,
                stream,
            });
            for means in means.chunks_exact_mut(padded).take(columns.len()) {
                limits.push(central_range(&mut means[..self.resamples], self.level.alpha() / 2.0));
            }
        }
        limits
    }
}

impl Band {
    pub(crate) fn on(mesh: &[f64], limits: &[(f64, f64)]) -> Self {
        Self {
            low: StepCurve::on(mesh, limits.iter().map(|limit| limit.0)),
            high: StepCurve::on(mesh, limits.iter().map(|limit| limit.1)),
        }
    }
}

fn refuse_single(macroreps: usize) -> Result<()> {
    if macroreps >= 2 {
        return Ok(());
    }
    let cause = format!("a bootstrap needs at least two macroreps (curves), not {macroreps}");
    Err(Error::input(cause).fix("run more macroreps; ten or more give a useful interval"))
}

/// Values as distances from their least, so that equal values give a band of no width at all.
struct Column {
    least: f64,
    distances: Vec<f64>,
    infinite: Vec<(usize, f64)>,
}

impl Column {
    fn new(mut values: Vec<f64>) -> Self {
        let finite = values.iter().copied().filter(|value| value.is_finite());
        let least = finite.reduce(f64::min).unwrap_or(0.0);
        let infinite = values.iter().copied().enumerate().filter(|v| v.1.is_infinite()).collect();
        values.iter_mut().for_each(|v| *v = if v.is_finite() { *v - least } else { 0.0 });
        Self { least, distances: values, infinite }
    }
}

/// Fills `padded` resample means for each column: the product of the values with how often each
/// row is drawn.
struct Resampling<'a> {
    columns: &'a [Column],
    means: &'a mut [f64],
    padded: usize,
    stream: Stream,
}

impl pulp::WithSimd for Resampling<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(mut self, _: S) {
        let rows = self.columns[0].distances.len();
        let across = |block: &[Column], row: usize| -> [f64; BLOCK] {
            std::array::from_fn(|i| block.get(i).map_or(0.0, |column| column.distances[row]))
        };
        let blocks = self.columns.chunks(BLOCK);
        let packed: Vec<_> =
            blocks.flat_map(|b| (0..rows).map(move |row| across(b, row))).collect();
        let mut counts = vec![[0.0; LANES]; rows];
        let share = 1.0 / rows as f64;
        for first in (0..self.padded).step_by(LANES) {
            counts.fill([0.0; LANES]);
            for lane in (0..LANES).flat_map(|lane| std::iter::repeat_n(lane, rows)) {
                counts[self.stream.below(rows)][lane] += 1.0;
            }
            for (block, values) in packed.chunks_exact(rows).enumerate() {
                let sums = weighted_sums(&counts, values);
                for (index, sums) in (block * BLOCK..self.columns.len()).zip(sums) {
                    let column = &self.columns[index];
                    let means = &mut self.means[index * self.padded + first..][..LANES];
                    means.iter_mut().zip(sums).for_each(|(m, sum)| *m = column.least + sum * share);
                    for &(row, infinity) in &column.infinite {
                        for (mean, count) in means.iter_mut().zip(counts[row]) {
                            *mean = if count > 0.0 { censor_nan(*mean + infinity) } else { *mean };
                        }
                    }
                }
            }
        }
    }
}

/// No fused multiply-add, so that every processor gives the same bits.
#[inline(always)]
fn weighted_sums(counts: &[[f64; LANES]], values: &[[f64; BLOCK]]) -> [[f64; LANES]; BLOCK] {
    let mut sums = [[0.0; LANES]; BLOCK];
    for (counts, values) in counts.iter().zip(values) {
        for (sums, value) in sums.iter_mut().zip(values) {
            for (sum, count) in sums.iter_mut().zip(counts) {
                *sum += count * value;
            }
        }
    }
    sums
}

/// The `tail` and 1 − `tail` quantiles of `values`, whose order is lost.
pub(crate) fn central_range(values: &mut [f64], tail: f64) -> (f64, f64) {
    let position = tail * (values.len() - 1) as f64;
    let (rank, weight) = (position as usize, position.fract());
    let (lowest, low) = from_the_end(values, rank, 1.0);
    let (highest, high) = from_the_end(values, rank, -1.0);
    let between = |pair: [f64; 2], weight| censor_nan(quantile_of_sorted(&pair, weight));
    (between([lowest, low], weight), between([high, highest], 1.0 - weight))
}

/// The values at `rank` and `rank` + 1, counted from the least (`sign` 1) or the greatest (−1).
///
/// The first few values give a cut that keeps about twice the tail, so that one pass leaves
/// little to select from.
fn from_the_end(values: &mut [f64], rank: usize, sign: f64) -> (f64, f64) {
    let mut pilot: Vec<f64> = values.iter().take(400).map(|value| sign * value).collect();
    let cut_rank = (2 * rank * pilot.len() / values.len() + 4).min(pilot.len() - 1);
    let cut = neighbours(&mut pilot, cut_rank).0;
    let mut kept = 0;
    for i in 0..values.len() {
        let is_kept = sign * values[i] <= cut;
        values.swap(kept, i);
        kept += usize::from(is_kept);
    }
    let candidates = if kept > rank + 1 { &mut values[..kept] } else { values };
    let last = candidates.len() - 1;
    if sign > 0.0 {
        return neighbours(candidates, rank);
    }
    let (inner, outer) = neighbours(candidates, last.saturating_sub(rank + 1));
    (outer, inner)
}
