//! The search for the most likely hyperparameters.

use serde::{Deserialize, Serialize};
use simprove_core::random::Stream;
use simprove_core::{Error, Result};

use super::data::{Axis, Sample};
use super::kernel::Kernel;
use super::likelihood::Likelihood;
use super::minimise::{Minimum, minimise};

/// Bounds on the scales of a [`Sample`].
const LENGTHS: (f64, f64) = (5e-3, 1e3);
const SIGNAL_VARIANCE: (f64, f64) = (1e-4, 1e4);
const NOISE_VARIANCE: (f64, f64) = (1e-10, 10.0);
/// A gain in log likelihood that no prediction would show.
const TOLERANCE: f64 = 5e-3;
/// Each larger subset has this many times the points of the one before.
const GROWTH: usize = 3;
/// The longest length scale from which a descent on a larger subset starts.
const LONGEST_START: f64 = 5.0;

/// The scales of a Gaussian process, in the units of its data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hyperparameters {
    /// For each input, the distance over which the response changes markedly.
    pub length_scales: Vec<f64>,
    /// The standard deviation of the response before any data.
    pub signal_std: f64,
    /// The standard deviation of the noise, beyond the variances known for each point.
    pub noise_std: f64,
}

impl Hyperparameters {
    pub(super) fn to_logs(&self, sample: &Sample) -> Result<Vec<f64>> {
        let positive = |x: &f64| x.is_finite() && *x > 0.0;
        if self.length_scales.len() != sample.axes.len()
            || !self.length_scales.iter().chain([&self.signal_std]).all(positive)
            || !(0.0..f64::INFINITY).contains(&self.noise_std)
        {
            let cause = "the hyperparameters need a positive length scale for each input, a \
                         positive signal and a noise of at least 0";
            return Err(Error::input(cause));
        }
        let lengths = self.length_scales.iter().zip(&sample.axes);
        let variances =
            [self.signal_std, self.noise_std].map(|std| 2.0 * (std / sample.spread).ln());
        Ok(lengths.map(|(length, axis)| (length / axis.width()).ln()).chain(variances).collect())
    }

    pub(super) fn from_logs(logs: &[f64], sample: &Sample) -> Self {
        let (lengths, variances) = logs.split_at(sample.axes.len());
        let length = |(log, axis): (&f64, &Axis)| log.exp() * axis.width();
        let std = |log: &f64| (0.5 * log).exp() * sample.spread;
        Self {
            length_scales: lengths.iter().zip(&sample.axes).map(length).collect(),
            signal_std: std(&variances[0]),
            noise_std: variances.get(1).map_or(0.0, std),
        }
    }
}

/// A log-normal prior on every length scale, as a share of its axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LengthPrior {
    /// The median length scale.
    pub median: f64,
    /// The standard deviation of its logarithm.
    pub log_std: f64,
}

/// How to fit a Gaussian process.
#[derive(Clone, Debug)]
pub struct FitOptions {
    /// The shape of the covariance.
    pub kernel: Kernel,
    /// Whether to fit a noise variance that all points share.
    pub noise: bool,
    /// How many starts to descend from. All but the first are random.
    pub restarts: usize,
    /// Decides the random starts.
    pub seed: u64,
    /// The first start, such as the result of an earlier fit.
    pub warm_start: Option<Hyperparameters>,
    /// The most steps from each start.
    pub max_iterations: usize,
    /// Steadies the length scales when there are few points.
    pub length_prior: Option<LengthPrior>,
    /// Whether to doubt a signal much smaller than the spread of the values. Without that doubt,
    /// noisy values can pass for a constant that is known exactly.
    pub expect_signal: bool,
}

impl FitOptions {
    /// −ln of the prior density, less a constant. Its gradient is added to `gradient`.
    fn penalty(&self, logs: &[f64], dimensions: usize, gradient: &mut [f64]) -> f64 {
        let mut penalty = 0.0;
        let mut normal = |index: usize, deviation: f64, std: f64| {
            penalty += 0.5 * (deviation / std).powi(2);
            gradient[index] += deviation / (std * std);
        };
        if let Some(LengthPrior { median, log_std }) = self.length_prior {
            (0..dimensions).for_each(|index| normal(index, logs[index] - median.ln(), log_std));
        }
        if self.expect_signal {
            normal(dimensions, logs[dimensions].min(0.0), 1.0);
        }
        penalty
    }
}

impl Default for FitOptions {
    fn default() -> Self {
        Self {
            kernel: Kernel::default(),
            noise: true,
            restarts: 4,
            seed: 0,
            warm_start: None,
            max_iterations: 200,
            length_prior: None,
            expect_signal: false,
        }
    }
}

/// The most likely hyperparameters.
///
/// A step costs n³, so the starts first descend on a random subset of a large sample, and only
/// the distinct ends that stay plausible go on to larger subsets and at last to all points.
pub(super) fn most_likely(sample: &Sample, options: &FitOptions) -> Result<Hyperparameters> {
    let (count, dimensions) = (sample.values.len(), sample.axes.len());
    let mut stream = Stream::new(options.seed, "gaussian process");
    let mut starts = starts(sample, options, &mut stream)?;
    let mut sizes = vec![];
    if starts.len() > 1 || options.warm_start.is_none() {
        let smallest = (12 * dimensions).max(100);
        let mut size = count / GROWTH;
        while size >= smallest {
            sizes.push(size);
            size /= GROWTH;
        }
    }
    let mut rows: Vec<usize> = (0..count).collect();
    stream.shuffle(&mut rows);
    for &size in sizes.iter().rev() {
        let ends = descend(&sample.subset(&rows[..size]), options, &starts);
        // Too few points can take a quickly varying response for noise, a verdict that no descent
        // leaves again. The starts are kept until some subset sees a signal.
        let sees_signal = ends[0].value
            < 0.5 * size as f64 * (std::f64::consts::TAU.ln() + 1.0) - 0.1 * size as f64;
        if sees_signal {
            starts = plausible(ends, dimensions);
        }
    }
    let ends = descend(sample, options, &starts);
    Ok(Hyperparameters::from_logs(&ends[0].at, sample))
}

fn starts(sample: &Sample, options: &FitOptions, stream: &mut Stream) -> Result<Vec<Vec<f64>>> {
    let dimensions = sample.axes.len();
    // Distances in the unit cube grow with the root of the dimension.
    let typical =
        options.length_prior.map_or(0.3 * (dimensions as f64).sqrt(), |prior| prior.median);
    let first = match &options.warm_start {
        Some(earlier) => earlier.to_logs(sample)?,
        None => [vec![typical.ln(); dimensions], vec![0.0, 0.05_f64.ln()]].concat(),
    };
    let mut starts = vec![first];
    let others = options.restarts.saturating_sub(1);
    for draw in crate::latin_hypercube_from(others, dimensions + 2, stream).chunks(dimensions + 2) {
        let (shared, noise) = (draw[dimensions], draw[dimensions + 1]);
        let lengths = draw[..dimensions].iter().map(|own| typical.ln() + 3.0 * shared + own - 2.5);
        starts.push(lengths.chain([0.0, -1.0 - 7.0 * noise]).collect());
    }
    starts.iter_mut().for_each(|start| start.truncate(dimensions + 1 + usize::from(options.noise)));
    Ok(starts)
}

/// The end of the descent from each start, the best first.
fn descend(sample: &Sample, options: &FitOptions, starts: &[Vec<f64>]) -> Vec<Minimum> {
    let dimensions = sample.axes.len();
    let bounds = log_bounds(dimensions);
    let mut likelihood = Likelihood::new(sample, options.kernel);
    let mut function = |logs: &[f64], gradient: &mut [f64]| {
        likelihood.evaluate(logs, gradient) + options.penalty(logs, dimensions, gradient)
    };
    let from = |start: &Vec<f64>| {
        minimise(&mut function, start, &bounds, options.max_iterations, TOLERANCE)
    };
    let mut ends: Vec<Minimum> = starts.iter().map(from).collect();
    ends.sort_by(|a, b| a.value.total_cmp(&b.value));
    ends
}

/// The best end, and those that differ from it but might win on more points.
fn plausible(mut ends: Vec<Minimum>, dimensions: usize) -> Vec<Vec<f64>> {
    let best = ends[0].value;
    ends.dedup_by(|later, earlier| later.value - earlier.value < 0.5);
    let revived = |mut logs: Vec<f64>| {
        // An input that looked idle may show on more points, but has no gradient to say so.
        logs[..dimensions].iter_mut().for_each(|log| *log = log.min(LONGEST_START.ln()));
        logs
    };
    ends.into_iter().filter(|end| end.value <= best + 3.0).map(|end| revived(end.at)).collect()
}

fn log_bounds(dimensions: usize) -> Vec<(f64, f64)> {
    let bounds = [vec![LENGTHS; dimensions], vec![SIGNAL_VARIANCE, NOISE_VARIANCE]].concat();
    bounds.into_iter().map(|(low, high)| (low.ln(), high.ln())).collect()
}

/// Draws from the posterior of the hyperparameters, by a Metropolis walk that starts at the most
/// likely ones and moves one at a time.
pub(super) fn posterior_draws(
    sample: &Sample,
    start: &Hyperparameters,
    options: &FitOptions,
    count: usize,
) -> Result<Vec<Hyperparameters>> {
    /// The standard deviation of the moves in each sweep between two draws.
    const STEPS: [f64; 3] = [1.5, 0.7, 0.3];
    let dimensions = sample.axes.len();
    let (mut logs, bounds) = (start.to_logs(sample)?, log_bounds(dimensions));
    let mut likelihood = Likelihood::new(sample, options.kernel);
    let mut unused = vec![0.0; logs.len()];
    let mut energy =
        |logs: &[f64]| likelihood.value(logs) + options.penalty(logs, dimensions, &mut unused);
    let mut stream = Stream::new(options.seed, "posterior");
    let (mut current, mut draws) = (energy(&logs), Vec::new());
    for _ in 0..count {
        for step in STEPS {
            for (index, &(low, high)) in bounds.iter().enumerate() {
                let before = logs[index];
                logs[index] += step * stream.normal();
                let is_inside = (low..=high).contains(&logs[index]);
                let proposed = if is_inside { energy(&logs) } else { f64::INFINITY };
                if stream.uniform().ln() < current - proposed {
                    current = proposed;
                } else {
                    logs[index] = before;
                }
            }
        }
        draws.push(Hyperparameters::from_logs(&logs, sample));
    }
    Ok(draws)
}
