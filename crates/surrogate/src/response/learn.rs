//! Choosing the transform, the kernel and the noise of each design.
//!
//! A fit costs the cube of its designs, so the transform and the noise are chosen on a small pilot
//! sample, and the kernel on half of a large one.

use serde::{Deserialize, Serialize};
use simprove_core::random::Stream;
use simprove_core::{Error, Result};

use super::observed::Observed;
use crate::gp::{extent, pick};
use crate::{
    Data, FitOptions, GaussianProcess, Hyperparameters, Kernel, LengthPrior, Prediction, Warp,
};

const PILOT_DESIGNS: usize = 250;
const HALVED_FROM: usize = 600;
const ALTERNATIVES: usize = 10;
/// The gain in log likelihood for which the smoother kernel, with its narrower intervals, is believed.
const SMOOTH_HANDICAP: f64 = 3.0;

/// All that was learnt about an output, from which its process is rebuilt without a search.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fit {
    pub warp: Warp,
    pub kernel: Kernel,
    pub hyperparameters: Hyperparameters,
    /// Others that few designs leave plausible. Intervals allow for all of them.
    pub alternatives: Vec<Hyperparameters>,
    /// The variance of each design's own noise, on the transformed scale.
    pub noise_variances: Vec<f64>,
    /// What is added to each transformed mean, because the logarithm of a noisy value is too low.
    pub corrections: Vec<f64>,
}

impl Fit {
    /// What the process is told about designs with these means.
    pub fn values(&self, means: &[f64]) -> Vec<f64> {
        means
            .iter()
            .zip(&self.corrections)
            .map(|(&mean, more)| self.warp.apply(mean) + more)
            .collect()
    }

    pub(super) fn condition(
        &self,
        observed: &Observed,
        scales: &Hyperparameters,
    ) -> Result<GaussianProcess> {
        if self.corrections.len() != observed.means.len() {
            return Err(Error::input("the fit is not one of these designs"));
        }
        let values = self.values(&observed.means);
        let data = observed.data(&values, &self.noise_variances);
        GaussianProcess::condition(data, self.kernel, scales)
    }
}

pub(super) fn learn(observed: &Observed, seed: u64) -> Result<(Fit, GaussianProcess)> {
    let mut order: Vec<usize> = (0..observed.means.len()).collect();
    Stream::new(seed, "pilot").shuffle(&mut order);
    let rows = order[..order.len().min(PILOT_DESIGNS)].to_vec();
    let learner = Learner { observed, pilot: observed.subset(&rows), rows, seed };

    let mut best = learner.try_out(Warp::Identity)?;
    for warp in Warp::candidates(&observed.means).into_iter().skip(1) {
        let trial = learner.try_out(warp)?;
        if trial.score > best.score {
            best = trial;
        }
    }
    let Trial { warp, mut noise, mut process, .. } = best;
    if !observed.is_replicated() {
        let squares: Vec<f64> = noise_draws(&process).map(|draw| draw * draw).collect();
        let guessed = learner.smooth_variances(&squares, &vec![1.0; squares.len()])?;
        let (least, most) = extent(guessed.iter().copied());
        if most > 3.0 * least {
            noise = guessed;
            process = learner.fit_pilot(warp, &noise)?;
        }
    }
    let (bias, fitted) = (bias_per_variance(warp, &process), process.hyperparameters().noise_std);
    let fitted = if observed.is_replicated() { 0.0 } else { fitted * fitted };
    let mut fit = Fit {
        warp,
        kernel: process.kernel(),
        hyperparameters: process.hyperparameters().clone(),
        alternatives: Vec::new(),
        corrections: noise.iter().map(|known| bias * (known + fitted)).collect(),
        noise_variances: noise,
    };

    let (count, values) = (order.len(), fit.values(&observed.means));
    let fit_on = |rows: &[usize], options: &FitOptions| {
        let [values, noise] = [&values, &fit.noise_variances].map(|all| pick(all, rows));
        GaussianProcess::fit(observed.subset(rows).data(&values, &noise), options)
    };
    let all: Vec<usize> = (0..count).collect();
    let rows = if count > HALVED_FROM { &order[..count / 2] } else { &all[..] };
    let rough = fit_on(rows, &learner.options(Kernel::Matern52))?;
    // The smooth kernel has more false optima, so it sets out from what the rough one found. It
    // follows the same response with much shorter length scales.
    let mut start = rough.hyperparameters().clone();
    start.length_scales.iter_mut().for_each(|length| *length /= 4.0);
    let (warm_start, options) = (Some(start), learner.options(Kernel::SquaredExponential));
    let smooth = fit_on(rows, &FitOptions { warm_start, restarts: 1, ..options })?;
    let is_smooth = smooth.log_likelihood() > rough.log_likelihood() + SMOOTH_HANDICAP;
    let mut process = if is_smooth { smooth } else { rough };
    let options = learner.options(process.kernel());
    if count > HALVED_FROM {
        // Half of the designs may have taken a quickly varying response for noise.
        let (restarts, max_iterations) = if process.loo_r2() > 0.5 { (1, 3) } else { (3, 200) };
        let warm_start = Some(process.hyperparameters().clone());
        process = fit_on(&all, &FitOptions { warm_start, restarts, max_iterations, ..options })?;
    } else if count <= PILOT_DESIGNS {
        fit.alternatives = process.posterior_draws(&options, ALTERNATIVES)?;
    }
    (fit.kernel, fit.hyperparameters) = (process.kernel(), process.hyperparameters().clone());
    Ok((fit, process))
}

struct Learner<'a> {
    observed: &'a Observed,
    pilot: Observed,
    /// Where the pilot's designs stand among all.
    rows: Vec<usize>,
    seed: u64,
}

struct Trial {
    warp: Warp,
    /// For all designs, not only the pilot's.
    noise: Vec<f64>,
    process: GaussianProcess,
    score: f64,
}

impl Learner<'_> {
    /// With few designs the likelihood alone can settle on length scales that are far too long.
    fn options(&self, kernel: Kernel) -> FitOptions {
        let median = 0.5 * (self.observed.axes.len() as f64).sqrt();
        let length_prior = Some(LengthPrior { median, log_std: 1.5 });
        FitOptions {
            kernel,
            seed: self.seed,
            restarts: 3,
            length_prior,
            expect_signal: true,
            ..FitOptions::default()
        }
    }

    fn try_out(&self, warp: Warp) -> Result<Trial> {
        let Self { observed, pilot, .. } = self;
        let mut noise = vec![0.0; observed.means.len()];
        if observed.is_replicated() {
            let pairs = pilot.variances.iter().zip(&pilot.means);
            let warped: Vec<f64> =
                pairs.map(|(variance, &mean)| variance * warp.slope(mean).powi(2)).collect();
            let degrees: Vec<f64> = pilot.counts.iter().map(|count| count - 1.0).collect();
            noise = self.smooth_variances(&warped, &degrees)?;
            for (variance, count) in noise.iter_mut().zip(&observed.counts) {
                *variance *= observed.own_share / count;
            }
        }
        let process = self.fit_pilot(warp, &noise)?;
        let score = process.log_likelihood() + warp.bonus(&pilot.means);
        Ok(Trial { warp, noise, process, score })
    }

    fn fit_pilot(&self, warp: Warp, noise: &[f64]) -> Result<GaussianProcess> {
        let values: Vec<f64> = self.pilot.means.iter().map(|&mean| warp.apply(mean)).collect();
        let noise = pick(noise, &self.rows);
        GaussianProcess::fit(self.pilot.data(&values, &noise), &self.options(Kernel::Matern52))
    }

    /// The variance at every design, from rough estimates at the pilot's with some degrees of
    /// freedom each. A few runs say little on their own, so a second process pools the logarithms.
    fn smooth_variances(&self, estimates: &[f64], degrees: &[f64]) -> Result<Vec<f64>> {
        let usable: Vec<usize> = (0..estimates.len()).filter(|&row| degrees[row] > 0.0).collect();
        let mut positive: Vec<f64> = estimates.iter().copied().filter(|&x| x > 0.0).collect();
        positive.sort_by(f64::total_cmp);
        let Some(small) = positive.get(positive.len() / 10) else {
            return Ok(vec![0.0; self.observed.means.len()]);
        };
        // Runs that happen to agree must not pass for a design without noise.
        let logs: Vec<f64> =
            usable.iter().map(|&row| (estimates[row] + 0.2 * small).ln()).collect();
        // The variance of the logarithm of a χ² variable, by the series of the trigamma function.
        let trigamma = |n: f64| (2.0 + (2.0 + 4.0 / (3.0 * n)) / n) / n;
        let noise: Vec<f64> = usable.iter().map(|&row| trigamma(degrees[row]).min(3.0)).collect();
        let sample = self.pilot.subset(&usable);
        let data: Data = sample.data(&logs, &noise);
        let options =
            FitOptions { restarts: 1, expect_signal: false, ..self.options(Kernel::Matern52) };
        let Prediction { mean, std } =
            GaussianProcess::fit(data, &options)?.predict(&self.observed.points)?;
        let shape: Vec<f64> =
            mean.iter().zip(std).map(|(m, std)| (m + 0.5 * std * std).exp()).collect();
        // The mean of a logarithm is too low, by an amount that depends on the tails of the noise.
        let ratios = usable.iter().map(|&row| estimates[row] / shape[self.rows[row]]);
        let scale = ratios.sum::<f64>() / usable.len() as f64;
        Ok(shape.into_iter().map(|variance| scale * variance).collect())
    }
}

/// The leave-one-out errors, less the share that is the process's own doubt about the response.
fn noise_draws(process: &GaussianProcess) -> impl Iterator<Item = f64> {
    let noise = process.hyperparameters().noise_std;
    let errors = process.loo_residuals().into_iter().zip(process.loo_stds());
    errors.map(move |(error, std)| error * noise / std)
}

/// How far noise of variance 1 moves the transformed mean: ½ for log-normal noise, and otherwise
/// what the errors themselves say (the smearing estimate of Duan, 1983).
fn bias_per_variance(warp: Warp, process: &GaussianProcess) -> f64 {
    let sign = match warp {
        Warp::Identity => return 0.0,
        Warp::LogAbove(_) => 1.0,
        Warp::LogBelow(_) => -1.0,
    };
    let draws: Vec<f64> = noise_draws(process).map(|draw| sign * draw).collect();
    let mean = |term: &dyn Fn(f64) -> f64| {
        draws.iter().map(|&draw| term(draw)).sum::<f64>() / draws.len() as f64
    };
    let centre = mean(&|draw| draw);
    let variance = mean(&|draw| (draw - centre).powi(2));
    sign * if variance > 1e-4 { mean(&|draw| (draw - centre).exp()).ln() / variance } else { 0.5 }
}
