//! The mean of a sample, with an interval.

use serde::{Deserialize, Serialize};

use super::t_quantile;
use crate::{Error, Result, json};

/// A confidence level strictly between 0 and 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Confidence(f64);

impl Confidence {
    /// The level, such as 0.95.
    pub fn level(self) -> f64 {
        self.0
    }

    /// The rate of error allowed, such as 0.05.
    pub fn alpha(self) -> f64 {
        1.0 - self.0
    }

    /// The level at which each of `statements` must hold for all to hold at this one (Bonferroni).
    pub fn shared_among(self, statements: usize) -> Self {
        Self(1.0 - self.alpha() / statements.max(1) as f64)
    }
}

impl Default for Confidence {
    fn default() -> Self {
        Self(0.95)
    }
}

impl TryFrom<f64> for Confidence {
    type Error = Error;

    fn try_from(level: f64) -> Result<Self> {
        if 0.0 < level && level < 1.0 {
            return Ok(Self(level));
        }
        Err(Error::input(format!("the confidence level {level} is not between 0 and 1"))
            .fix("write it as a fraction: 0.95 for 95%"))
    }
}

/// Writes the level as a percentage.
impl std::fmt::Display for Confidence {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}%", crate::text::readable(100.0 * self.0, 6))
    }
}

/// The running mean, variance and skewness of a sample (Welford, 1962; Pébay, 2008).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Moments {
    count: usize,
    mean: f64,
    squares: f64,
    cubes: f64,
}

impl Moments {
    /// Adds a value.
    #[inline]
    pub fn push(&mut self, value: f64) {
        self.count += 1;
        let n = self.count as f64;
        let step = (value - self.mean) / n;
        let square = step * step * n * (n - 1.0);
        self.mean += step;
        self.cubes += step * (square * (n - 2.0) - 3.0 * self.squares);
        self.squares += square;
    }

    /// How many values there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Their mean; NaN of nothing.
    pub fn mean(&self) -> f64 {
        if self.count == 0 { f64::NAN } else { self.mean }
    }

    /// Their variance with divisor n − 1; NaN of fewer than two.
    pub fn variance(&self) -> f64 {
        if self.count < 2 { f64::NAN } else { self.squares / (self.count - 1) as f64 }
    }

    /// Their standard deviation.
    pub fn std(&self) -> f64 {
        self.variance().sqrt()
    }

    /// The standard deviation of their mean.
    pub fn standard_error(&self) -> f64 {
        (self.variance() / self.count as f64).sqrt()
    }

    /// The lower and upper bound on the true mean that each fail with probability `alpha`.
    ///
    /// These are Student's bounds, with the one on the side of the longer tail moved out by the
    /// Cornish–Fisher term γ(2t² + 1) / (6√n) (Johnson, 1978). Waits and costs are skewed, and the
    /// plain bound on that side fails too often.
    pub fn bounds(&self, alpha: f64) -> (f64, f64) {
        self.skewed_bounds(alpha, 1.0)
    }

    fn skewness(&self) -> f64 {
        let n = self.count as f64;
        self.cubes / n / (self.squares / n).powf(1.5)
    }

    fn skewed_bounds(&self, alpha: f64, factor: f64) -> (f64, f64) {
        let n = self.count as f64;
        let t = t_quantile(1.0 - alpha, n - 1.0);
        let term = self.skewness() * (2.0 * t * t + 1.0) / (6.0 * n.sqrt());
        // An expansion means nothing once its first term outgrows the quantile it corrects.
        let shift = if term.is_finite() { factor * term.clamp(-t.abs(), t.abs()) } else { 0.0 };
        let error = self.standard_error();
        (self.mean - (t - shift.min(0.0)) * error, self.mean + (t + shift.max(0.0)) * error)
    }

    /// The mean with a two-sided interval.
    pub fn estimate(&self, confidence: Confidence) -> Estimate {
        let (low, high) = self.bounds(confidence.alpha() / 2.0);
        Estimate { mean: self.mean(), std: self.std(), low, high, n: self.count }
    }

    /// The same with the term for skewness 1 + 4|γ| / √n times as large. The samples whose interval
    /// misses are those that lack the far tail, and so understate γ. For 20 log-normal values this
    /// raises the coverage from 91% to 93%; for normal ones it changes little.
    pub fn wary_estimate(&self, confidence: Confidence) -> Estimate {
        let factor = 1.0 + 4.0 * self.skewness().abs() / (self.count as f64).sqrt();
        let (low, high) = self.skewed_bounds(confidence.alpha() / 2.0, factor);
        Estimate { low, high, ..self.estimate(confidence) }
    }
}

impl FromIterator<f64> for Moments {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut moments = Self::default();
        values.into_iter().for_each(|value| moments.push(value));
        moments
    }
}

/// A mean over runs. Whatever too few runs leave unknown is NaN.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The mean.
    #[serde(with = "json::real")]
    pub mean: f64,
    /// The standard deviation from run to run.
    #[serde(with = "json::real")]
    pub std: f64,
    /// The lower end of the interval for the true mean.
    #[serde(with = "json::real")]
    pub low: f64,
    /// Its upper end.
    #[serde(with = "json::real")]
    pub high: f64,
    /// The number of runs behind it.
    pub n: usize,
}

impl Estimate {
    /// The distance from the mean to the farther end of the interval.
    pub fn margin(&self) -> f64 {
        (self.high - self.mean).max(self.mean - self.low)
    }
}
