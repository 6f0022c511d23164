//! The distributions that are tried, each given the mean of the data: that sets a queue's load.

use simprove_core::stats::normal_cdf;
use statrs::function::gamma::{gamma_lr, gamma_ur, ln_gamma};

/// What the families need to know of the data.
pub struct Sample {
    pub mean: f64,
    pub std: f64,
    pub min: f64,
    pub max: f64,
    pub whole: bool,
}

/// A family's member, with its parameters in the order of [`Family::keys`].
pub type Member = [f64; 3];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Exponential,
    Gamma,
    Lognormal,
    Weibull,
    Normal,
    Triangular,
    Uniform,
    Poisson,
}

impl Family {
    /// The families that can give such values.
    pub fn suiting(sample: &Sample) -> impl Iterator<Item = Self> {
        use Family::*;
        // Beyond these sizes the gamma function is slow, and the normal distribution is the same.
        let (positive, varied) = (sample.min >= 0.0, sample.std > 0.01 * sample.mean);
        let suits = move |family: &Self| match family {
            Normal | Triangular | Uniform => true,
            Exponential | Lognormal => positive,
            Gamma | Weibull => positive && varied,
            Poisson => positive && sample.whole && sample.mean < 1e4,
        };
        [Exponential, Gamma, Lognormal, Weibull, Normal, Triangular, Uniform, Poisson]
            .into_iter()
            .filter(suits)
    }

    /// Its name in a flowchart, and those of its parameters.
    pub fn keys(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Exponential => ("exponential", &["mean"]),
            Self::Gamma => ("gamma", &["shape", "scale"]),
            Self::Lognormal => ("lognormal", &["mean", "std"]),
            Self::Weibull => ("weibull", &["shape", "scale"]),
            Self::Normal => ("normal", &["mean", "std"]),
            Self::Triangular => ("triangular", &["low", "mode", "high"]),
            Self::Uniform => ("uniform", &["low", "high"]),
            Self::Poisson => ("poisson", &["lam"]),
        }
    }

    /// The member at free coordinates, of which it uses one fewer than it has parameters.
    /// At 0 it is a first guess that covers the data.
    pub fn member(self, &Sample { mean, std, min, max, .. }: &Sample, free: [f64; 2]) -> Member {
        let (spread, floor) = (std * free[0].exp(), if min >= 0.0 { 0.0 } else { f64::MIN });
        match self {
            Self::Exponential | Self::Poisson => [mean, 0.0, 0.0],
            Self::Gamma => [(mean / spread).powi(2), spread * spread / mean, 0.0],
            Self::Lognormal | Self::Normal => [mean, spread, 0.0],
            Self::Weibull => [mean / spread, mean / ln_gamma(1.0 + spread / mean).exp(), 0.0],
            Self::Uniform => {
                let reach = (max - mean).max(mean - min) * free[0].exp();
                [(mean - reach).max(floor), mean + reach, 0.0]
            }
            Self::Triangular => {
                let low = (mean - (mean - min) * free[0].exp()).max(floor);
                let high = mean + (max - mean) * free[1].exp();
                [low, (3.0 * mean - low - high).clamp(low, high), high]
            }
        }
    }

    pub fn cdf(self, [a, b, c]: Member, x: f64) -> f64 {
        match self {
            Self::Normal => normal_cdf((x - a) / b),
            Self::Uniform => ((x - a) / (b - a)).clamp(0.0, 1.0),
            Self::Triangular if x <= a || x >= c => f64::from(x >= c),
            Self::Triangular if x < b => (x - a).powi(2) / ((c - a) * (b - a)),
            Self::Triangular => 1.0 - (c - x).powi(2) / ((c - a) * (c - b)),
            _ if x <= 0.0 => 0.0,
            Self::Exponential => -(-x / a).exp_m1(),
            Self::Gamma if a.is_normal() && (x / b).is_normal() => gamma_lr(a, x / b),
            Self::Gamma => f64::NAN,
            Self::Weibull => -(-(x / b).powf(a)).exp_m1(),
            Self::Poisson => gamma_ur(x.floor() + 1.0, a),
            Self::Lognormal => {
                let variance = (b / a).powi(2).ln_1p();
                normal_cdf(((x / a).ln() + variance / 2.0) / variance.sqrt())
            }
        }
    }
}
