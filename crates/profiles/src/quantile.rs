//! Quantiles of samples that may hold censored values.

use serde::{Deserialize, Serialize};
use simprove_core::{Error, Result, names};

use crate::curve::censor_nan;

/// How a quantile is estimated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum QuantileMethod {
    /// SimOpt's: interpolation at rank p (n + 1) for the whole percentile p, kept within the
    /// sample. It is censored if either neighbour is, even one without weight.
    #[default]
    Simopt,
    /// The value of rank ⌈β n⌉, which is censored only if that value is.
    CensoringRobust,
}

impl QuantileMethod {
    /// The method of this name.
    pub fn named(name: &str) -> Result<Self> {
        let known = ["simopt", "censoring-robust"];
        let found = names::find("quantile method", &name.replace('_', "-"), &known)?;
        Ok([Self::Simopt, Self::CensoringRobust][found])
    }
}

/// A level from 0 to 1 with its estimator.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quantile {
    beta: f64,
    method: QuantileMethod,
}

impl Quantile {
    /// The `beta`-quantile.
    pub fn new(beta: f64, method: QuantileMethod) -> Result<Self> {
        if (0.0..=1.0).contains(&beta) {
            return Ok(Self { beta, method });
        }
        Err(Error::input(format!("beta is {beta}, which is not between 0 and 1"))
            .fix("write it as a fraction: 0.5 for the median"))
    }

    /// The quantile of at least one value, none of them NaN. Their order is lost.
    pub fn of(self, values: &mut [f64]) -> f64 {
        let n = values.len();
        if n == 1 {
            return values[0];
        }
        if self.method == QuantileMethod::CensoringRobust {
            // 0.28 · 25 is 7, although its floating-point product lies above.
            let rank = (self.beta * n as f64 * (1.0 - 4.0 * f64::EPSILON)).ceil() as usize;
            return *values.select_nth_unstable_by(rank.clamp(1, n) - 1, f64::total_cmp).1;
        }
        let hundredths = (((99.0 * self.beta) as usize).min(98) + 1) * (n + 1);
        let rank = (hundredths / 100).clamp(1, n - 1);
        let (below, above) = neighbours(values, rank - 1);
        match hundredths as f64 - 100.0 * rank as f64 {
            ..0.0 => below,
            weight @ ..=100.0 => censor_nan((below * (100.0 - weight) + above * weight) / 100.0),
            _ => above,
        }
    }
}

/// The values that sorting would put at `index` and after it; the same one twice at the end.
pub(crate) fn neighbours(values: &mut [f64], index: usize) -> (f64, f64) {
    let (_, &mut at, rest) = values.select_nth_unstable_by(index, f64::total_cmp);
    (at, rest.iter().copied().reduce(f64::min).unwrap_or(at))
}

/// The middle value, or the upper of the middle two; NaN of nothing.
pub(crate) fn upper_median(mut values: Vec<f64>) -> f64 {
    let middle = values.len() / 2;
    if values.is_empty() { f64::NAN } else { neighbours(&mut values, middle).0 }
}
