//! Distributions of durations and amounts.
//!
//! A draw is a pure function of 64 random bits ([`Distribution::at`]), so it always takes one step
//! of a stream, and common random numbers stay aligned whatever the parameters. A method that has to
//! retry does so on bits derived from the first.

mod columns;
mod gamma;
mod read;
mod ziggurat;

use std::f64::consts::TAU;
use std::sync::Arc;

pub use columns::Columns;
use gamma::StandardGamma;
pub use read::FAMILIES;
pub use ziggurat::standard_exponential;
use ziggurat::standard_normal;

use crate::random::{GOLDEN_GAMMA, Stream, mix, unit_interval};
use crate::stats::normal_cdf;
use crate::{Error, Result};

/// The largest `lam` of a Poisson and `n` of a binomial distribution, whose cdfs are tabulated.
const MAX_COUNT: f64 = 1e9;

/// A distribution whose parameters have been checked. Cloning is cheap.
#[derive(Clone, Debug, PartialEq)]
pub struct Distribution(Shape);

#[derive(Clone, Debug, PartialEq)]
enum Shape {
    Constant(f64),
    Uniform { low: f64, width: f64 },
    Normal { mean: f64, std: f64 },
    Exponential { mean: f64 },
    Gamma { gamma: StandardGamma, scale: f64 },
    Lognormal { mu: f64, sigma: f64 },
    Triangular { low: f64, mode: f64, high: f64 },
    Weibull { inverse_shape: f64, scale: f64 },
    Beta { gammas: Arc<[StandardGamma; 2]>, low: f64, width: f64 },
    Equally(Arc<[f64]>),
    Weighted { values: Arc<[f64]>, cumulative: Arc<[f64]> },
}

impl Distribution {
    /// Always `value`.
    pub fn constant(value: f64) -> Result<Self> {
        Ok(Self(Shape::Constant(finite("value", value)?)))
    }

    /// Equally likely anywhere from `low` to `high`.
    pub fn uniform(low: f64, high: f64) -> Result<Self> {
        Ok(Self(Shape::Uniform { low, width: width(low, high)? }))
    }

    /// The normal distribution.
    pub fn normal(mean: f64, std: f64) -> Result<Self> {
        Ok(Self(Shape::Normal { mean: finite("mean", mean)?, std: not_negative("std", std)? }))
    }

    /// The exponential distribution with this mean, which is 1 / rate.
    pub fn exponential(mean: f64) -> Result<Self> {
        Ok(Self(Shape::Exponential { mean: positive("mean", mean)? }))
    }

    /// The gamma distribution, whose mean is `shape` × `scale`.
    pub fn gamma(shape: f64, scale: f64) -> Result<Self> {
        let gamma = StandardGamma::new(positive("shape", shape)?);
        Ok(Self(Shape::Gamma { gamma, scale: positive("scale", scale)? }))
    }

    /// The distribution whose logarithm is normal with mean `mu` and deviation `sigma`.
    pub fn lognormal(mu: f64, sigma: f64) -> Result<Self> {
        Ok(Self(Shape::Lognormal { mu: finite("mu", mu)?, sigma: not_negative("sigma", sigma)? }))
    }

    /// The lognormal distribution whose draws have this mean and deviation.
    pub fn lognormal_with_mean(mean: f64, std: f64) -> Result<Self> {
        let variation = not_negative("std", std)? / positive("mean", mean)?;
        let variance = libm::log1p(variation * variation);
        Self::lognormal(libm::log(mean) - variance / 2.0, variance.sqrt())
    }

    /// The triangular distribution.
    pub fn triangular(low: f64, mode: f64, high: f64) -> Result<Self> {
        width_around(low, mode, high)?;
        Ok(Self(Shape::Triangular { low, mode, high }))
    }

    /// The Weibull distribution, with cdf 1 − exp(−(x / `scale`)^`shape`).
    pub fn weibull(shape: f64, scale: f64) -> Result<Self> {
        let inverse_shape = 1.0 / positive("shape", shape)?;
        Ok(Self(Shape::Weibull { inverse_shape, scale: positive("scale", scale)? }))
    }

    /// The beta distribution, stretched to run from `low` to `high`.
    pub fn beta(alpha: f64, beta: f64, low: f64, high: f64) -> Result<Self> {
        let gammas = [positive("alpha", alpha)?, positive("beta", beta)?].map(StandardGamma::new);
        Ok(Self(Shape::Beta { gammas: Arc::new(gammas), low, width: width(low, high)? }))
    }

    /// The beta distribution with this mode and the mean (`low` + 4 `mode` + `high`) / 6.
    pub fn pert(low: f64, mode: f64, high: f64) -> Result<Self> {
        let width = width_around(low, mode, high)?;
        let peak = if width > 0.0 { (mode - low) / width } else { 0.5 };
        Self::beta(1.0 + 4.0 * peak, 5.0 - 4.0 * peak, low, high)
    }

    /// One of `values`: equally likely, or in proportion to `weights`.
    pub fn empirical(values: Arc<[f64]>, weights: Option<&[f64]>) -> Result<Self> {
        if values.is_empty() {
            return Err(Error::input("there are no `values`").fix("give at least one"));
        }
        values.iter().try_for_each(|&value| finite("values", value).map(drop))?;
        let Some(weights) = weights else { return Ok(Self(Shape::Equally(values))) };
        if weights.len() != values.len() {
            let cause = format!("there are {} values but {} weights", values.len(), weights.len());
            return Err(Error::input(cause).fix("give one weight for each value"));
        }
        weights.iter().try_for_each(|&weight| not_negative("weights", weight).map(drop))?;
        let total = positive("the sum of the weights", weights.iter().sum())?;
        let add = |sum: &mut f64, weight: &f64| {
            *sum += weight;
            Some(*sum / total)
        };
        Ok(Self(Shape::Weighted { values, cumulative: weights.iter().scan(0.0, add).collect() }))
    }

    /// The Poisson distribution with mean `lam`.
    pub fn poisson(lam: f64) -> Result<Self> {
        require("lam", lam, (0.0..=MAX_COUNT).contains(&lam), "from 0 to 1e9")?;
        Self::counts(lam.floor(), |k| lam / (k + 1.0))
    }

    /// The number of successes in `n` trials that each succeed with probability `p`.
    pub fn binomial(n: u64, p: f64) -> Result<Self> {
        let n = require("n", n as f64, n as f64 <= MAX_COUNT, "at most 1e9")?;
        if require("p", p, (0.0..=1.0).contains(&p), "from 0 to 1")? == 1.0 {
            return Self::constant(n);
        }
        Self::counts(((n + 1.0) * p).floor().min(n), |k| (n - k) / (k + 1.0) * p / (1.0 - p))
    }

    /// Tabulates a count outwards from its mode, given `ratio(k)` = P(k + 1) / P(k).
    fn counts(mode: f64, ratio: impl Fn(f64) -> f64) -> Result<Self> {
        const NEGLIGIBLE: f64 = 1e-18;
        let (mut count, mut weight) = (mode, 1.0);
        while count > 0.0 && weight > NEGLIGIBLE {
            count -= 1.0;
            weight /= ratio(count);
        }
        let (mut values, mut weights) = (Vec::new(), Vec::new());
        while count <= mode || weight > NEGLIGIBLE {
            values.push(count);
            weights.push(weight);
            weight *= ratio(count);
            count += 1.0;
        }
        Self::empirical(values.into(), Some(&weights))
    }

    /// The next draw from `stream`.
    #[inline(always)]
    pub fn sample(&self, stream: &mut Stream) -> f64 {
        self.at(stream.bits())
    }

    /// The draw that these random bits stand for.
    #[inline(always)]
    pub fn at(&self, bits: u64) -> f64 {
        match self.0 {
            Shape::Exponential { mean } => mean * standard_exponential(bits),
            Shape::Constant(value) => value,
            _ => self.at_any(bits),
        }
    }

    fn at_any(&self, bits: u64) -> f64 {
        let uniform = unit_interval(bits);
        match &self.0 {
            Shape::Constant(_) | Shape::Exponential { .. } => self.at(bits),
            Shape::Uniform { low, width } => low + width * uniform,
            Shape::Normal { mean, std } => mean + std * standard_normal(bits),
            Shape::Gamma { gamma, scale } => scale * gamma.at(bits),
            Shape::Lognormal { mu, sigma } => libm::exp(mu + sigma * standard_normal(bits)),
            Shape::Triangular { low, mode, high } => {
                let width = high - low;
                if uniform * width < mode - low {
                    low + (uniform * width * (mode - low)).sqrt()
                } else {
                    high - ((1.0 - uniform) * width * (high - mode)).sqrt()
                }
            }
            Shape::Weibull { inverse_shape, scale } => {
                scale * libm::exp(inverse_shape * libm::log(standard_exponential(bits)))
            }
            Shape::Beta { gammas, low, width } => {
                low + width / (1.0 + gammas[1].ratio(mix(!bits), &gammas[0], bits))
            }
            Shape::Equally(values) => {
                values[((u128::from(bits) * values.len() as u128) >> 64) as usize]
            }
            Shape::Weighted { values, cumulative } => {
                values[cumulative.partition_point(|&share| share < uniform)]
            }
        }
    }

    /// The value of every draw, if this is a constant.
    pub fn as_constant(&self) -> Option<f64> {
        if let Shape::Constant(value) = self.0 { Some(value) } else { None }
    }

    /// The mean of the draws when a negative one counts as 0, as it does for a duration.
    pub fn mean_duration(&self) -> f64 {
        match &self.0 {
            Shape::Constant(value) => value.max(0.0),
            Shape::Exponential { mean } => *mean,
            Shape::Gamma { gamma, scale } => gamma.shape() * scale,
            Shape::Lognormal { mu, sigma } => libm::exp(mu + sigma * sigma / 2.0),
            Shape::Weibull { inverse_shape, scale } => scale * libm::tgamma(1.0 + inverse_shape),
            Shape::Normal { mean, std } if *std > 0.0 => {
                let z = mean / std;
                (mean * normal_cdf(z) + std * libm::exp(-z * z / 2.0) / TAU.sqrt()).max(0.0)
            }
            Shape::Uniform { low, width } if *low >= 0.0 => low + width / 2.0,
            Shape::Triangular { low, mode, high } if *low >= 0.0 => (low + mode + high) / 3.0,
            Shape::Beta { gammas, low, width } if *low >= 0.0 => {
                low + width * gammas[0].shape() / (gammas[0].shape() + gammas[1].shape())
            }
            Shape::Equally(values) => {
                values.iter().map(|value| value.max(0.0)).sum::<f64>() / values.len() as f64
            }
            Shape::Weighted { values, cumulative } => {
                let before = std::iter::once(&0.0).chain(cumulative.iter());
                let shares =
                    cumulative.iter().zip(before).map(|(through, before)| through - before);
                values.iter().zip(shares).map(|(value, share)| value.max(0.0) * share).sum()
            }
            // A bounded range that reaches below 0: a mean over evenly spread bits.
            _ => {
                (1..=1024).map(|i| self.at(GOLDEN_GAMMA.wrapping_mul(i)).max(0.0)).sum::<f64>()
                    / 1024.0
            }
        }
    }
}

/// The bits of a retry, which follow from those of the first try.
struct MoreBits(u64);

impl MoreBits {
    #[inline]
    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(GOLDEN_GAMMA);
        mix(self.0)
    }

    #[inline]
    fn uniform(&mut self) -> f64 {
        unit_interval(self.bits())
    }
}

fn require(name: &str, value: f64, good: bool, wanted: &str) -> Result<f64> {
    if good {
        return Ok(value);
    }
    let name = if name.contains(' ') { name.into() } else { format!("`{name}`") };
    Err(Error::input(format!("{name} cannot be {value}")).fix(format!("make it {wanted}")))
}

fn finite(name: &str, value: f64) -> Result<f64> {
    require(name, value, value.is_finite(), "a finite number")
}

fn positive(name: &str, value: f64) -> Result<f64> {
    require(name, value, value > 0.0 && value.is_finite(), "a finite number above 0")
}

fn not_negative(name: &str, value: f64) -> Result<f64> {
    require(name, value, value >= 0.0 && value.is_finite(), "a finite number, 0 or more")
}

fn width(low: f64, high: f64) -> Result<f64> {
    if finite("low", low)? > finite("high", high)? {
        return Err(
            Error::input(format!("`low` ({low}) is above `high` ({high})")).fix("swap them")
        );
    }
    finite("the distance from `low` to `high`", high - low)
}

fn width_around(low: f64, mode: f64, high: f64) -> Result<f64> {
    let width = width(low, high)?;
    require("mode", mode, (low..=high).contains(&mode), "lie between `low` and `high`")?;
    Ok(width)
}
