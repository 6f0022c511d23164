//! The marginal likelihood of a sample, and its gradient.
//!
//! The variables are the logarithms of the length scales, of the signal variance and, if it is
//! fitted, of the noise variance, in that order and on the scales of the [`Sample`].

use super::data::Sample;
use super::kernel::{self, Covariance, Kernel};
use super::matrix::Matrix;
use super::vector::{padded_zeros, solve};

/// Added to the diagonal, as a share of the signal variance, so that repeated points can be factored.
pub const JITTER: f64 = 1e-10;

/// The kernel and the noise that some variables stand for.
pub fn decode(sample: &Sample, kernel: Kernel, logs: &[f64]) -> (Covariance, f64) {
    let (lengths, variances) = logs.split_at(sample.axes.len());
    let covariance = Covariance {
        kernel,
        signal: variances[0].exp(),
        weights: lengths.iter().map(|log| (-2.0 * log).exp()).collect(),
        caps: sample.axes.iter().map(|axis| axis.largest_square()).collect(),
    };
    (covariance, variances.get(1).map_or(0.0, |log| log.exp()))
}

/// The covariance matrix K = LLᵀ of a sample, factored and solved.
#[derive(Clone, Debug)]
pub struct Factored {
    /// L⁻¹.
    pub inverse: Matrix,
    /// L⁻¹y.
    pub whitened: Vec<f64>,
    /// K⁻¹y.
    pub alpha: Vec<f64>,
}

impl Factored {
    pub fn zeros(count: usize) -> Self {
        let (whitened, alpha) = (padded_zeros(count), padded_zeros(count));
        Self { inverse: Matrix::zeros(count, count), whitened, alpha }
    }

    /// Factors the sample's matrix in `scratch`. Returns false if it is not positive definite.
    pub fn update(
        &mut self,
        sample: &Sample,
        covariance: &Covariance,
        noise: f64,
        scratch: &mut Matrix,
    ) -> bool {
        kernel::among(covariance, &sample.points, scratch);
        for (index, known) in sample.known_noise.iter().enumerate() {
            scratch.column_mut(index)[index] += JITTER * covariance.signal + noise + known;
        }
        let definite = scratch.invert_cholesky_factor(&mut self.inverse);
        if definite {
            solve(&self.inverse, &sample.values, &mut self.whitened, &mut self.alpha);
        }
        definite
    }

    /// yᵀK⁻¹y.
    pub fn misfit(&self) -> f64 {
        self.whitened.iter().map(|z| z * z).sum()
    }

    /// ln p(y) = −½ yᵀK⁻¹y − ½ ln |K| − (n/2) ln 2π.
    pub fn log_likelihood(&self) -> f64 {
        let count = self.inverse.rows();
        let diagonal: f64 = (0..count).map(|index| self.inverse.column(index)[index].ln()).sum();
        diagonal - 0.5 * (self.misfit() + count as f64 * std::f64::consts::TAU.ln())
    }
}

/// The negative log likelihood, with the memory that its evaluations share.
pub struct Likelihood<'a> {
    sample: &'a Sample,
    kernel: Kernel,
    factored: Factored,
    scratch: Matrix,
}

impl<'a> Likelihood<'a> {
    pub fn new(sample: &'a Sample, kernel: Kernel) -> Self {
        let count = sample.values.len();
        Self {
            sample,
            kernel,
            factored: Factored::zeros(count),
            scratch: Matrix::zeros(count, count),
        }
    }

    /// −ln p(y).
    pub fn value(&mut self, logs: &[f64]) -> f64 {
        let (covariance, noise) = decode(self.sample, self.kernel, logs);
        let is_definite = self.factored.update(self.sample, &covariance, noise, &mut self.scratch);
        if is_definite { -self.factored.log_likelihood() } else { f64::INFINITY }
    }

    /// −ln p(y) and its gradient.
    pub fn evaluate(&mut self, logs: &[f64], gradient: &mut [f64]) -> f64 {
        let value = self.value(logs);
        if !value.is_finite() {
            return f64::INFINITY;
        }
        let Self { sample, kernel, factored, scratch } = self;
        let (covariance, noise) = decode(sample, *kernel, logs);
        scratch.set_to_gram_of(&factored.inverse);
        // With G = K⁻¹ − ααᵀ, tr(GK) = n − yᵀK⁻¹y. What the noise does not explain is the signal's.
        let (mut trace, mut known_part) = (0.0, 0.0);
        for (index, known) in sample.known_noise.iter().enumerate() {
            let diagonal = scratch.column(index)[index] - factored.alpha[index].powi(2);
            trace += diagonal;
            known_part += diagonal * known;
        }
        let (lengths, variances) = gradient.split_at_mut(sample.axes.len());
        let whole = sample.values.len() as f64 - factored.misfit();
        variances[0] = 0.5 * (whole - known_part - noise * trace);
        if let Some(slope) = variances.get_mut(1) {
            *slope = 0.5 * noise * trace;
        }
        kernel::length_gradient(&covariance, &sample.points, scratch, &factored.alpha, lengths);
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Axis, Data, latin_hypercube};

    #[test]
    fn the_gradient_matches_central_differences() {
        for (count, kernel) in [(13, Kernel::SquaredExponential), (150, Kernel::Matern52)] {
            let mut points = latin_hypercube(count, 3, 1);
            points.iter_mut().step_by(3).for_each(|x| *x = (*x * 3.0).floor());
            let values: Vec<f64> =
                points.chunks(3).map(|x| x[0] + (4.0 * x[1]).sin() * x[2]).collect();
            let noise: Vec<f64> = points.chunks(3).map(|x| 0.05 * x[2]).collect();
            let axes = [Axis::Category, Axis::UNIT, Axis::UNIT];
            let data = Data {
                axes: &axes,
                points: &points,
                values: &values,
                noise_variances: Some(&noise),
            };
            let sample = Sample::new(data).unwrap();
            let mut likelihood = Likelihood::new(&sample, kernel);
            let (logs, mut gradient) = ([0.3, -1.0, -0.4, 0.5, -3.0], [0.0; 5]);
            likelihood.evaluate(&logs, &mut gradient);
            for (index, slope) in gradient.into_iter().enumerate() {
                let mut moved = |step: f64| {
                    let mut logs = logs;
                    logs[index] += step;
                    likelihood.evaluate(&logs, &mut [0.0; 5])
                };
                let difference = (moved(1e-5) - moved(-1e-5)) / 2e-5;
                assert!((slope - difference).abs() < 1e-5, "{index}: {slope} and {difference}");
            }
        }
    }
}
