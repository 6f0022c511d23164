//! Observations as the caller has them, and checked and rescaled for fitting.

use serde::{Deserialize, Serialize};
use simprove_core::{Error, Result};

use super::kernel::FAR;
use super::matrix::Matrix;

/// The most points of a Gaussian process. Its memory grows with their square, its time with their cube.
pub const MAX_POINTS: usize = 5_000;
/// The most inputs of a Gaussian process.
pub const MAX_INPUTS: usize = 500;

/// One input of a Gaussian process.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Axis {
    /// A number. The range sets the scale for length scales; points may lie outside it.
    Range(f64, f64),
    /// The index of a category. Any two categories are equally far apart.
    Category,
}

impl Axis {
    /// The range from 0 to 1.
    pub const UNIT: Self = Self::Range(0.0, 1.0);

    /// The ranges that just hold `points`.
    pub fn spanning(points: &[f64], dimensions: usize) -> Vec<Self> {
        let span = |axis| {
            let column = points.iter().skip(axis).step_by(dimensions);
            let (low, high) = extent(column.copied());
            Self::Range(low, high)
        };
        (0..dimensions).map(span).collect()
    }

    /// The length that counts as 1.
    pub(crate) fn width(self) -> f64 {
        match self {
            Self::Range(low, high) if high > low => high - low,
            _ => 1.0,
        }
    }

    pub(super) fn to_unit(self, coordinate: f64) -> f64 {
        match self {
            Self::Range(low, _) => (coordinate - low) / self.width(),
            Self::Category => coordinate,
        }
    }

    pub(super) fn largest_square(self) -> f64 {
        if self == Self::Category { 1.0 } else { FAR }
    }
}

/// The least and the greatest of some numbers.
pub fn extent(numbers: impl Iterator<Item = f64>) -> (f64, f64) {
    numbers.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), x| (low.min(x), high.max(x)))
}

/// The numbers at `rows`.
pub fn pick(all: &[f64], rows: &[usize]) -> Vec<f64> {
    rows.iter().map(|&row| all[row]).collect()
}

/// What a Gaussian process learns from.
#[derive(Clone, Copy, Debug)]
pub struct Data<'a> {
    /// The inputs.
    pub axes: &'a [Axis],
    /// The points, one after another.
    pub points: &'a [f64],
    /// The value observed at each point.
    pub values: &'a [f64],
    /// The known variance of the noise in each value. Fitted noise comes on top.
    pub noise_variances: Option<&'a [f64]>,
}

impl Data<'_> {
    fn check(&self) -> Result<()> {
        let (count, dimensions) = (self.values.len(), self.axes.len());
        check_size(count, dimensions)?;
        if self.points.len() != count * dimensions {
            let points = self.points.len() as f64 / dimensions as f64;
            return Err(Error::input(format!("there are {points} points but {count} values")));
        }
        check_points(self.points, dimensions)?;
        if let Some(index) = self.values.iter().position(|value| !value.is_finite()) {
            let cause = format!("the value of point {} is {}", index + 1, self.values[index]);
            return Err(Error::input(cause).fix("leave out points without a finite value"));
        }
        let is_bad = |axis: &Axis| matches!(axis, Axis::Range(low, high) if !(0.0..f64::INFINITY).contains(&(high - low)));
        if let Some(index) = self.axes.iter().position(is_bad) {
            return Err(Error::input(format!("input {} has no finite range", index + 1)));
        }
        match self.noise_variances {
            Some(noise) if noise.len() != count => Err(Error::input(format!(
                "there are {count} values but {} noise variances",
                noise.len()
            ))),
            Some(noise) if !noise.iter().all(|v| (0.0..f64::INFINITY).contains(v)) => {
                Err(Error::input("a noise variance is negative or not finite"))
            }
            _ => Ok(()),
        }
    }
}

/// Refuses a Gaussian process of this many points and inputs if it is empty or beyond the limits.
pub fn check_size(count: usize, dimensions: usize) -> Result<()> {
    if count == 0 || dimensions == 0 {
        return Err(Error::input("a Gaussian process needs at least one point and one input"));
    }
    if count > MAX_POINTS {
        let cause = format!(
            "{count} points are too many: an exact Gaussian process takes at most {MAX_POINTS}"
        );
        return Err(
            Error::input(cause).fix("use fewer distinct points, such as a random sample of them")
        );
    }
    if dimensions > MAX_INPUTS {
        let cause = format!(
            "{dimensions} inputs are too many: a Gaussian process takes at most {MAX_INPUTS}"
        );
        return Err(Error::input(cause).fix("leave out the inputs that matter least"));
    }
    Ok(())
}

pub(super) fn check_points(points: &[f64], dimensions: usize) -> Result<()> {
    if !points.len().is_multiple_of(dimensions) {
        let cause = format!(
            "wrong shape: each point needs {dimensions} inputs, but {} numbers were given",
            points.len()
        );
        return Err(Error::input(cause));
    }
    match points.iter().position(|coordinate| !coordinate.is_finite()) {
        Some(index) => {
            let (point, input) = (index / dimensions + 1, index % dimensions + 1);
            Err(Error::input(format!("input {input} of point {point} is {}", points[index])))
        }
        None => Ok(()),
    }
}

/// Observations with the inputs in the unit cube and the values standardised.
#[derive(Clone, Debug)]
pub(super) struct Sample {
    pub axes: Vec<Axis>,
    /// A row for each point.
    pub points: Matrix,
    pub values: Vec<f64>,
    pub known_noise: Vec<f64>,
    /// The mean of the caller's values.
    pub centre: f64,
    /// Their standard deviation, or a stand-in if they are all alike.
    pub spread: f64,
}

impl Sample {
    pub fn new(data: Data<'_>) -> Result<Self> {
        data.check()?;
        let count = data.values.len();
        let mut points = Matrix::zeros(count, data.axes.len());
        for (index, axis) in data.axes.iter().enumerate() {
            let coordinates = data.points.iter().skip(index).step_by(data.axes.len());
            for (unit, &coordinate) in points.column_mut(index).iter_mut().zip(coordinates) {
                *unit = axis.to_unit(coordinate);
            }
        }
        let (centre, spread) = centre_and_spread(data.values);
        let known = data.noise_variances.map_or_else(|| vec![0.0; count], <[f64]>::to_vec);
        let least_noise = extent(known.iter().copied()).0.sqrt();
        let spread = [spread, least_noise].into_iter().find(|&size| size > 0.0).unwrap_or(1.0);
        Ok(Self {
            axes: data.axes.to_vec(),
            points,
            values: data.values.iter().map(|value| (value - centre) / spread).collect(),
            known_noise: known.iter().map(|noise| (noise / spread / spread).min(FAR)).collect(),
            centre,
            spread,
        })
    }

    /// The observations at `rows`, on the same scales.
    pub fn subset(&self, rows: &[usize]) -> Self {
        let mut points = Matrix::zeros(rows.len(), self.axes.len());
        for axis in 0..self.axes.len() {
            points.column_mut(axis)[..rows.len()]
                .copy_from_slice(&pick(self.points.column(axis), rows));
        }
        let (values, known_noise) = (pick(&self.values, rows), pick(&self.known_noise, rows));
        Self { axes: self.axes.clone(), points, values, known_noise, ..*self }
    }
}

/// The mean and the standard deviation, computed so that no square overflows.
fn centre_and_spread(values: &[f64]) -> (f64, f64) {
    let (low, high) = extent(values.iter().copied());
    if low == high {
        return (low, 0.0);
    }
    let (size, count) = (low.abs().max(high.abs()), values.len() as f64);
    let mean = values.iter().map(|value| value / size).sum::<f64>() / count;
    let squares: f64 = values.iter().map(|value| (value / size - mean).powi(2)).sum();
    (mean * size, (squares / count).sqrt() * size)
}
