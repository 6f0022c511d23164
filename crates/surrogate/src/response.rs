//! One output's mean as a function of the inputs, by stochastic kriging (Ankenman, Nelson and
//! Staum, 2010): a Gaussian process on the mean of each design, each with its own noise.

mod learn;
mod observed;
mod shared;

use serde::{Deserialize, Serialize};
use simprove_core::space::{Decision, Domain};
use simprove_core::stats::{Confidence, t_quantile};
use simprove_core::{Error, Result};

use crate::gp::r_squared;
use crate::{Axis, GaussianProcess, Prediction, Runs, Warp};
pub(crate) use learn::Fit;
use observed::Observed;
use shared::SharedSeeds;

/// What a surrogate expects of an output's true mean at one point.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forecast {
    /// The best guess.
    #[serde(with = "simprove_core::json::real")]
    pub mean: f64,
    /// Its standard error.
    #[serde(with = "simprove_core::json::real")]
    pub std: f64,
    /// The lower end of the interval.
    #[serde(with = "simprove_core::json::real")]
    pub low: f64,
    /// Its upper end.
    #[serde(with = "simprove_core::json::real")]
    pub high: f64,
}

/// How well each design's mean is predicted from all the others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Accuracy {
    /// The share of the variance between designs that is predicted; 1 is perfect.
    pub r2: f64,
    /// The root mean square error, noise included.
    pub rmse: f64,
    /// The share of designs whose mean lies in its interval. It should be near the confidence.
    pub coverage: f64,
    /// The typical standard deviation of the noise in one design's mean.
    pub noise_std: f64,
    /// The scale on which the output was learnt.
    pub transform: Warp,
    /// Each design's mean.
    pub observed: Vec<f64>,
    /// What the other designs predict for it, with an interval that includes its noise.
    pub predicted: Vec<Forecast>,
}

/// The surrogate of one output. Points hold a coordinate for each input, as designs do.
#[derive(Clone, Debug)]
pub struct Response {
    inputs: Vec<Decision>,
    means: Vec<f64>,
    fit: Fit,
    process: GaussianProcess,
    alternatives: Vec<GaussianProcess>,
    /// Whether replications measure the noise. What is fitted beyond it then belongs to the
    /// response, as a part too rough for the process to follow.
    is_noise_measured: bool,
    /// For each design, its squared leave-one-out error over the variance expected of it.
    surprises: Vec<f64>,
    shared: Option<SharedSeeds>,
}

impl Response {
    /// Learns an output, or rebuilds it from an earlier `fit`.
    pub(crate) fn new(runs: &Runs, output: usize, fit: Option<Fit>, seed: u64) -> Result<Self> {
        let observed = Observed::new(runs, output)?;
        let (fit, process) = match fit {
            Some(fit) => {
                fit.condition(&observed, &fit.hyperparameters).map(|process| (fit, process))?
            }
            None => learn::learn(&observed, seed)?,
        };
        let errors = process.loo_residuals().into_iter().zip(process.loo_stds());
        let alternatives = fit.alternatives.iter().map(|scales| fit.condition(&observed, scales));
        Ok(Self {
            inputs: runs.inputs.clone(),
            alternatives: alternatives.collect::<Result<_>>()?,
            is_noise_measured: observed.is_replicated(),
            surprises: errors.map(|(error, std)| (error / std).powi(2)).collect(),
            shared: SharedSeeds::new(runs, output, &observed, fit.warp),
            means: observed.means,
            fit,
            process,
        })
    }

    pub(crate) fn fit(&self) -> &Fit {
        &self.fit
    }

    pub(crate) fn knows_seed_error(&self) -> bool {
        self.shared.is_some()
    }

    /// How many inputs a point has.
    pub fn dimensions(&self) -> usize {
        self.inputs.len()
    }

    /// The mean at each point.
    pub fn predict_mean(&self, points: &[f64]) -> Result<Vec<f64>> {
        let warped = self.process.predict_mean(&scaled(&self.inputs, points)?)?;
        Ok(warped.into_iter().map(|mean| self.fit.warp.undo(mean)).collect())
    }

    /// The mean at each point, with an interval for the true mean.
    ///
    /// The process sees the noise that differs from design to design. If designs share seeds, the
    /// prediction also varies from seed to seed, and that spread with Student's quantile for its
    /// few degrees of freedom takes the place of the noise wherever it is larger.
    pub fn predict(&self, points: &[f64], confidence: Confidence) -> Result<Vec<Forecast>> {
        let points = scaled(&self.inputs, points)?;
        let mean = self.process.predict_mean(&points)?;
        let own = self.quantile(confidence).powi(2);
        let squared_errors = self.squared_errors(&points, &mean)?;
        let degrees = self.shared.as_ref().map_or(1.0, SharedSeeds::degrees);
        let student = t_quantile(1.0 - confidence.alpha() / 2.0, degrees).powi(2);
        let mut forecasts = Vec::with_capacity(mean.len());
        self.process.for_each_weighting(&points, &mut |weights| {
            let index = forecasts.len();
            let mut variance = self.inflation(weights) * squared_errors[index];
            let mut margin = own * variance;
            if let Some(shared) = &self.shared {
                let terms = weights.iter().zip(&self.fit.noise_variances);
                let seen: f64 = terms.map(|(weight, noise)| weight * weight * noise).sum();
                let between_seeds = shared.variance(weights);
                variance += (between_seeds - seen).max(0.0);
                margin += (student * between_seeds - own * seen).max(0.0);
            }
            forecasts.push(self.forecast(mean[index], variance.sqrt(), margin.sqrt()));
        })?;
        Ok(forecasts)
    }

    /// How much larger than expected the squared errors were at the designs that decide a
    /// prediction, at least 1. One length scale does not suit both a flat end and a steep one.
    fn inflation(&self, weights: &[f64]) -> f64 {
        let (mut surprise, mut total) = (0.0, 0.0);
        for (weight, own) in weights.iter().zip(&self.surprises) {
            surprise += weight * weight * own;
            total += weight * weight;
        }
        (surprise / total).max(1.0)
    }

    /// The expected squared error of each `mean`, averaged over the plausible hyperparameters.
    fn squared_errors(&self, points: &[f64], mean: &[f64]) -> Result<Vec<f64>> {
        let mut squares = vec![0.0; mean.len()];
        for process in self.alternatives.iter().chain([&self.process]) {
            let other: Prediction = process.predict(points)?;
            let rough = f64::from(self.is_noise_measured) * process.hyperparameters().noise_std;
            for (i, sum) in squares.iter_mut().enumerate() {
                let variance = other.std[i].powi(2) + rough * rough;
                let square = variance + (other.mean[i] - mean[i]).powi(2);
                *sum += square / (self.alternatives.len() + 1) as f64;
            }
        }
        Ok(squares)
    }

    /// The leave-one-out check, in closed form.
    pub fn accuracy(&self, confidence: Confidence) -> Accuracy {
        let (warp, count) = (self.fit.warp, self.means.len() as f64);
        let quantile = self.quantile(confidence);
        let errors = self.process.loo_residuals().into_iter().zip(self.process.loo_stds());
        let (mut predicted, mut covered) = (Vec::new(), 0.0);
        for (value, (error, std)) in self.fit.values(&self.means).into_iter().zip(errors) {
            predicted.push(self.forecast(value - error, std, quantile * std));
            covered += f64::from(error.abs() <= quantile * std);
        }
        let errors = self.means.iter().zip(&predicted).map(|(mean, guess)| mean - guess.mean);
        let fitted = self.fit.hyperparameters.noise_std.powi(2);
        let noise = self.means.iter().zip(&self.fit.noise_variances);
        let noise = noise.map(|(&mean, known)| (known + fitted).sqrt() / warp.slope(mean));
        Accuracy {
            r2: r_squared(&self.means, errors.clone()),
            rmse: errors.fold(0.0, f64::hypot) / count.sqrt(),
            coverage: covered / count,
            noise_std: noise.fold(0.0, f64::hypot) / count.sqrt(),
            transform: warp,
            observed: self.means.clone(),
            predicted,
        }
    }

    /// Each hyperparameter was estimated from the same designs, and takes a degree of freedom.
    fn quantile(&self, confidence: Confidence) -> f64 {
        let degrees = self.means.len().saturating_sub(self.inputs.len() + 2).max(2);
        t_quantile(1.0 - confidence.alpha() / 2.0, degrees as f64)
    }

    fn forecast(&self, warped: f64, std: f64, margin: f64) -> Forecast {
        let warp = self.fit.warp;
        let [low, mean, high] = [-margin, 0.0, margin].map(|shift| warp.undo(warped + shift));
        Forecast { mean, std: std / warp.slope(mean), low, high }
    }
}

fn axis(input: &Decision) -> Axis {
    match &input.domain {
        Domain::Choices { .. } => Axis::Category,
        Domain::Range(range) if range.log => Axis::Range(range.low.ln(), range.high.ln()),
        Domain::Range(range) => Axis::Range(range.low, range.high),
    }
}

/// The points on the scales of their inputs' axes.
fn scaled(inputs: &[Decision], points: &[f64]) -> Result<Vec<f64>> {
    let scale = |(&x, input): (&f64, &Decision)| match &input.domain {
        Domain::Range(range) if range.log && x <= 0.0 => {
            let cause = format!("`{}` is on a log scale, and cannot be {x}", input.name);
            Err(Error::input(cause).fix("give it a positive value"))
        }
        Domain::Range(range) if range.log => Ok(x.ln()),
        _ => Ok(x),
    };
    points.iter().zip(inputs.iter().cycle()).map(scale).collect()
}
