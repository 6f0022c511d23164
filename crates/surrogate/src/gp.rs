//! Gaussian-process regression (Rasmussen and Williams, 2006, chapters 2 and 5).
//!
//! Inside, inputs are rescaled to the unit cube and values are standardised. K = LLᵀ is the
//! covariance of the observed values y, noise included, α = K⁻¹y, and k holds the covariances of
//! a new point with the observed ones. L⁻¹ is kept, so that prediction is a matrix product.

mod data;
mod fit;
mod kernel;
mod likelihood;
mod matrix;
mod minimise;
mod seeded;
mod vector;

use simprove_core::stats::{Confidence, normal_quantile};
use simprove_core::{Error, Result};

pub use data::{Axis, Data, MAX_INPUTS, MAX_POINTS};
pub use fit::{FitOptions, Hyperparameters, LengthPrior};
pub use kernel::Kernel;
pub use seeded::{Joint, SeedBlock, SeededProcess, SeededScales};

use data::{Sample, check_points};
pub(crate) use data::{check_size, extent, pick};
use kernel::Covariance;
use likelihood::{Factored, JITTER};
use matrix::Matrix;
use vector::{column_products, column_squares, padded_zeros, solve};

/// How many points are predicted together: enough for a fast product, few enough for the cache.
const BLOCK: usize = 96;

/// What a Gaussian process expects of the response, without noise, at some points.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prediction {
    /// The mean at each point.
    pub mean: Vec<f64>,
    /// The standard deviation at each point.
    pub std: Vec<f64>,
}

impl Prediction {
    /// The lower and the upper end of an interval for the response at each point.
    pub fn interval(&self, confidence: Confidence) -> (Vec<f64>, Vec<f64>) {
        let z = normal_quantile(1.0 - confidence.alpha() / 2.0);
        self.mean.iter().zip(&self.std).map(|(mean, std)| (mean - z * std, mean + z * std)).unzip()
    }
}

/// A smooth response learnt from noisy values, with a length scale for each input.
///
/// ```
/// use simprove_surrogate::{Axis, Data, FitOptions, GaussianProcess};
///
/// let points: Vec<f64> = (0..12).map(|i| f64::from(i) / 11.0).collect();
/// let values: Vec<f64> = points.iter().map(|x| (6.0 * x).sin()).collect();
/// let data = Data { axes: &[Axis::UNIT], points: &points, values: &values, noise_variances: None };
/// let process = GaussianProcess::fit(data, &FitOptions::default())?;
/// assert!((process.predict(&[0.5])?.mean[0] - 3.0_f64.sin()).abs() < 1e-3);
/// # Ok::<(), simprove_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct GaussianProcess {
    sample: Sample,
    hyperparameters: Hyperparameters,
    covariance: Covariance,
    noise: f64,
    factored: Factored,
}

impl GaussianProcess {
    /// Finds the hyperparameters that make the data most likely, and conditions on the data.
    pub fn fit(data: Data<'_>, options: &FitOptions) -> Result<Self> {
        let sample = Sample::new(data)?;
        let hyperparameters = fit::most_likely(&sample, options)?;
        Self::factor(sample, options.kernel, hyperparameters)
    }

    /// Conditions on the data with given hyperparameters, at the cost of one factorisation.
    pub fn condition(
        data: Data<'_>,
        kernel: Kernel,
        hyperparameters: &Hyperparameters,
    ) -> Result<Self> {
        Self::factor(Sample::new(data)?, kernel, hyperparameters.clone())
    }

    fn factor(sample: Sample, kernel: Kernel, hyperparameters: Hyperparameters) -> Result<Self> {
        let (covariance, mut noise) =
            likelihood::decode(&sample, kernel, &hyperparameters.to_logs(&sample)?);
        let count = sample.values.len();
        let (mut factored, mut scratch) = (Factored::zeros(count), Matrix::zeros(count, count));
        for extra in [0.0, 1e-8, 1e-6] {
            noise += extra * covariance.signal;
            if factored.update(&sample, &covariance, noise, &mut scratch)
                && factored.log_likelihood().is_finite()
            {
                return Ok(Self { sample, hyperparameters, covariance, noise, factored });
            }
        }
        Err(Error::input(
            "the hyperparameters are too far from the scale of the data to compute with",
        ))
    }

    /// The length scales, signal and noise.
    pub fn hyperparameters(&self) -> &Hyperparameters {
        &self.hyperparameters
    }

    /// Other hyperparameters that the data allow, under the priors of `options`.
    pub(crate) fn posterior_draws(
        &self,
        options: &FitOptions,
        count: usize,
    ) -> Result<Vec<Hyperparameters>> {
        fit::posterior_draws(&self.sample, &self.hyperparameters, options, count)
    }

    /// The shape of the covariance.
    pub fn kernel(&self) -> Kernel {
        self.covariance.kernel
    }

    /// How many inputs a point has.
    pub fn dimensions(&self) -> usize {
        self.sample.axes.len()
    }

    /// How many points it is conditioned on.
    pub fn count(&self) -> usize {
        self.sample.values.len()
    }

    /// The logarithm of the density of the values, in their own units.
    pub fn log_likelihood(&self) -> f64 {
        self.factored.log_likelihood() - self.count() as f64 * self.sample.spread.ln()
    }

    /// The mean at each point. It costs n per point, where the deviation costs n².
    pub fn predict_mean(&self, points: &[f64]) -> Result<Vec<f64>> {
        let mut mean = Vec::with_capacity(points.len() / self.dimensions());
        self.for_each_block(points, &mut |covariances, size| {
            self.push_means(covariances, size, &mut mean)
        })?;
        Ok(mean)
    }

    /// The mean kᵀα and the deviation √(k(x, x) − ‖L⁻¹k‖²) at each point.
    pub fn predict(&self, points: &[f64]) -> Result<Prediction> {
        let total = points.len() / self.dimensions();
        let (mut mean, mut std) = (Vec::with_capacity(total), Vec::with_capacity(total));
        let mut whitened = Matrix::zeros(self.count(), total.min(BLOCK));
        let mut explained = [0.0; BLOCK];
        self.for_each_block(points, &mut |covariances, size| {
            self.push_means(covariances, size, &mut mean);
            whitened.set_to_product(&self.factored.inverse, covariances, size);
            column_squares(&whitened, &mut explained[..size]);
            let deviation = |part: &f64| (self.covariance.signal - part).max(0.0).sqrt();
            std.extend(explained[..size].iter().map(|part| deviation(part) * self.sample.spread));
        })?;
        Ok(Prediction { mean, std })
    }

    /// Hands over, point by point, the weight that each value has in the predicted mean: K⁻¹k, and
    /// an equal part of what that leaves to the prior mean.
    pub(crate) fn for_each_weighting(
        &self,
        points: &[f64],
        visit: &mut dyn FnMut(&[f64]),
    ) -> Result<()> {
        let count = self.count();
        let (mut whitened, mut weights) =
            (Matrix::zeros(count, BLOCK), Matrix::zeros(count, BLOCK));
        self.for_each_block(points, &mut |covariances, size| {
            whitened.set_to_product(&self.factored.inverse, covariances, size);
            weights.set_to_transposed_product(&self.factored.inverse, &whitened, size);
            for index in 0..size {
                let weights = &mut weights.column_mut(index)[..count];
                let rest = (1.0 - weights.iter().sum::<f64>()) / count as f64;
                weights.iter_mut().for_each(|weight| *weight += rest);
                visit(weights);
            }
        })
    }

    fn push_means(&self, covariances: &Matrix, size: usize, means: &mut Vec<f64>) {
        let mut products = [0.0; BLOCK];
        column_products(covariances, &self.factored.alpha, &mut products[..size]);
        means.extend(products[..size].iter().map(|z| self.sample.centre + self.sample.spread * z));
    }

    /// Hands over k as a column for each point of a block, and the size of the block.
    fn for_each_block(&self, points: &[f64], visit: &mut dyn FnMut(&Matrix, usize)) -> Result<()> {
        let dimensions = self.dimensions();
        check_points(points, dimensions)?;
        let mut covariances = Matrix::zeros(self.count(), (points.len() / dimensions).min(BLOCK));
        let mut unit = Vec::new();
        for block in points.chunks(BLOCK * dimensions) {
            unit.clear();
            unit.extend(
                block.iter().zip(self.sample.axes.iter().cycle()).map(|(&x, axis)| axis.to_unit(x)),
            );
            kernel::between(&self.covariance, &self.sample.points, &unit, &mut covariances);
            visit(&covariances, block.len() / dimensions);
        }
        Ok(())
    }

    /// Conditions on one more point at a cost of n², keeping the hyperparameters and prior mean.
    ///
    /// Without a `value`, as for a run that is still pending, the predicted mean stands in: means
    /// stay as they are and deviations shrink. `noise_variance` comes on top of the fitted noise.
    pub fn append(&mut self, point: &[f64], value: Option<f64>, noise_variance: f64) -> Result<()> {
        let (count, dimensions) = (self.count(), self.dimensions());
        check_size(count + 1, dimensions)?;
        if point.len() != dimensions
            || !value.unwrap_or(0.0).is_finite()
            || !(0.0..f64::INFINITY).contains(&noise_variance)
        {
            let cause = format!(
                "a new point needs {dimensions} inputs, a finite value and a finite noise variance"
            );
            return Err(Error::input(cause));
        }
        let (mut whitened, mut solved, mut mean) =
            (padded_zeros(count), padded_zeros(count), [0.0]);
        self.for_each_block(point, &mut |covariances, _| {
            solve(&self.factored.inverse, covariances.column(0), &mut whitened, &mut solved);
            column_products(covariances, &self.factored.alpha, &mut mean);
        })?;
        let Self { sample, factored, covariance, .. } = self;
        let known = noise_variance / sample.spread / sample.spread;
        let unexplained =
            (covariance.signal - whitened.iter().map(|z| z * z).sum::<f64>()).max(0.0);
        let pivot = (unexplained + JITTER * covariance.signal + self.noise + known).sqrt();

        // L gains the row [(L⁻¹k)ᵀ, pivot], so L⁻¹ gains [−(K⁻¹k)ᵀ, 1] / pivot.
        let mut inverse = factored.inverse.enlarged(count + 1, count + 1);
        (0..count).for_each(|index| inverse.column_mut(index)[count] = -solved[index] / pivot);
        inverse.column_mut(count)[count] = 1.0 / pivot;
        sample.points = sample.points.enlarged(count + 1, dimensions);
        for (index, axis) in sample.axes.iter().enumerate() {
            sample.points.column_mut(index)[count] = axis.to_unit(point[index]);
        }
        sample.values.push(value.map_or(mean[0], |value| (value - sample.centre) / sample.spread));
        sample.known_noise.push(known);
        let (mut whitened, mut alpha) = (padded_zeros(count + 1), padded_zeros(count + 1));
        solve(&inverse, &sample.values, &mut whitened, &mut alpha);
        *factored = Factored { inverse, whitened, alpha };
        Ok(())
    }

    /// The diagonal of K⁻¹.
    fn precisions(&self) -> Vec<f64> {
        let mut precisions = vec![0.0; self.count()];
        column_squares(&self.factored.inverse, &mut precisions);
        precisions
    }

    /// Each value minus its prediction from all other points: αᵢ / K⁻¹ᵢᵢ (Dubrule, 1983).
    pub fn loo_residuals(&self) -> Vec<f64> {
        let pairs = self.factored.alpha.iter().zip(self.precisions());
        pairs.map(|(alpha, precision)| alpha / precision * self.sample.spread).collect()
    }

    /// The standard deviation that each leave-one-out residual should have, noise included.
    pub fn loo_stds(&self) -> Vec<f64> {
        self.precisions()
            .into_iter()
            .map(|precision| self.sample.spread / precision.sqrt())
            .collect()
    }

    /// The share of the values' variance that is predicted out of sample; 1 for a constant.
    pub fn loo_r2(&self) -> f64 {
        let Sample { values, spread, .. } = &self.sample;
        r_squared(values, self.loo_residuals().iter().map(|residual| residual / spread))
    }
}

/// 1 − Σ residual² / Σ (value − mean)², and 1 if the values are all alike.
pub(crate) fn r_squared(values: &[f64], residuals: impl Iterator<Item = f64>) -> f64 {
    if values.iter().all(|&value| value == values[0]) {
        return 1.0;
    }
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let total = values.iter().map(|value| value - mean).fold(0.0, f64::hypot);
    1.0 - (residuals.fold(0.0, f64::hypot) / total).powi(2)
}
