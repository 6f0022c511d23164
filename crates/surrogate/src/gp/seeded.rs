//! A Gaussian process for runs that share random numbers (Pearce, Poloczek and Branke, 2022,
//! "Bayesian optimization allowing for common random numbers").
//!
//! A value is the mean of a design's runs on a block of r seeds, which other designs share:
//! y = f(x) + (c + g(x) + ε)/√r. The offset c and the smooth g belong to the block, and ε to the
//! value alone. f is a Matérn process plus the simple [`Shape`]s, which few points can pin down
//! even in many dimensions. Numeric inputs should lie within about ±1.

use simprove_core::{Error, Result};

use super::Prediction;
use super::data::{Axis, Data, Sample};
use super::kernel::{self, Covariance, Kernel};
use super::likelihood::Factored;
use super::matrix::Matrix;
use super::minimise::minimise;
use super::vector::{
    add_multiple, column_products, column_squares, dot, padded_zeros, solve, vector_start,
    vectorised,
};

/// The parts of f whose covariance has no scale to fit but its variance.
#[derive(Clone, Copy)]
enum Shape {
    /// A slope for each number, and an effect for each category.
    Slopes,
    /// A parabola for each number.
    Parabolas,
    /// One parabola that all numbers share.
    Bowl,
    /// Any smooth curve for each input, added up.
    Curves,
    /// The same, with sharper bends.
    Kinks,
    /// Whatever is too rough for the other parts.
    Rough,
}

const SHAPES: [Shape; 6] =
    [Shape::Slopes, Shape::Parabolas, Shape::Bowl, Shape::Curves, Shape::Kinks, Shape::Rough];
/// After those of the shapes come the variances of the Matérn part of f, and of c, g and ε.
const SMOOTH: usize = SHAPES.len();
const OFFSET: usize = SMOOTH + 1;
const SWAY: usize = SMOOTH + 2;
const WHITE: usize = SMOOTH + 3;
/// The median of each variance's log-normal prior, for standardised values.
const MEDIANS: [f64; WHITE + 1] = [0.3, 0.1, 0.3, 0.1, 0.03, 1e-4, 0.3, 0.03, 0.03, 0.01];
const LENGTH_LOG_STD: f64 = 0.7;
const VARIANCE_LOG_STD: f64 = 3.0;
/// The prior variance of the level of f.
const LEVEL: f64 = 4.0;
const JITTER: f64 = 1e-9;

/// The block of seeds on which a value was measured.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SeedBlock {
    /// Equal for values that share their seeds.
    pub id: usize,
    /// How many seeds the value is the mean of.
    pub runs: f64,
}

/// The fitted scales of a [`SeededProcess`], from which the next fit can set out.
#[derive(Clone, Debug)]
pub struct SeededScales {
    /// The logarithms of the length scales, then those of the variances.
    logs: Vec<f64>,
}

impl SeededScales {
    /// The scales before any data.
    pub fn prior(dimensions: usize) -> Self {
        let length = (0.8 * (dimensions as f64).sqrt()).ln();
        Self { logs: std::iter::repeat_n(length, dimensions).chain(MEDIANS.map(f64::ln)).collect() }
    }
}

/// The joint belief about some points. Matrices are given a column after another.
#[derive(Clone, Debug)]
pub struct Joint {
    /// The mean of f at each point.
    pub mean: Vec<f64>,
    /// The covariance of f between the points.
    pub covariance: Vec<f64>,
    /// The covariance of the noise that measuring them would add.
    pub noise: Vec<f64>,
}

/// A mean response learnt from runs on shared seeds.
pub struct SeededProcess {
    sample: Sample,
    matern: Covariance,
    variances: Vec<f64>,
    factored: Factored,
}

impl SeededProcess {
    /// Improves `scales` for at most `iterations` steps, and conditions on the data. The values of
    /// a block must follow one another.
    pub fn fit(
        data: Data<'_>,
        blocks: &[SeedBlock],
        scales: &mut SeededScales,
        iterations: usize,
    ) -> Result<Self> {
        let sample = Sample::new(data)?;
        let dimensions = sample.axes.len();
        if blocks.len() != sample.values.len() || scales.logs.len() != dimensions + MEDIANS.len() {
            return Err(Error::input("the blocks or scales do not fit the data"));
        }
        let mut likelihood = Likelihood::new(&sample, data.points, blocks);
        if iterations > 0 {
            let prior = SeededScales::prior(dimensions).logs;

            let mut posterior = |logs: &[f64], gradient: &mut [f64]| {
                let mut value = likelihood.evaluate(logs, gradient);
                for (index, slope) in gradient.iter_mut().enumerate() {
                    let std = if index < dimensions { LENGTH_LOG_STD } else { VARIANCE_LOG_STD };
                    let z = (logs[index] - prior[index]) / std;
                    value += 0.5 * z * z;
                    *slope += z / std;
                }
                value
            };
            let bounds =
                [vec![(-4.0, 6.0); dimensions], vec![(-20.0, 7.0); MEDIANS.len()]].concat();
            scales.logs = minimise(&mut posterior, &scales.logs, &bounds, iterations, 0.05).at;
        }
        let Some((matern, variances)) = likelihood.factor(&scales.logs) else {
            *scales = SeededScales::prior(dimensions);
            return Err(Error::input("the covariance of the values cannot be factored"));
        };
        let factored = likelihood.factored;
        Ok(Self { sample, matern, variances, factored })
    }

    /// The logarithm of the density of the values, in their own units.
    pub fn log_likelihood(&self) -> f64 {
        self.factored.log_likelihood() - self.sample.values.len() as f64 * self.sample.spread.ln()
    }

    /// The mean squared size of the values against what the scales expect: about 1 if they fit.
    pub fn surprise(&self) -> f64 {
        self.factored.misfit() / self.sample.values.len() as f64
    }

    /// The standard deviation of one run's noise that shared seeds do not cancel between two
    /// points a unit apart on a typical axis.
    pub fn paired_noise(&self) -> f64 {
        let weights = &self.matern.weights;
        let apart = 1.0 - (-0.7 * weights.iter().sum::<f64>() / weights.len() as f64).exp();
        (self.variances[WHITE] + apart * self.variances[SWAY]).sqrt() * self.sample.spread
    }

    /// The covariances of f at each of `points` with f at the rows of `rows`, as columns.
    fn covariances(&self, rows: &Matrix, points: &[f64]) -> Matrix {
        let mut matrix = Matrix::zeros(rows.rows(), points.len() / rows.columns());
        kernel::between(&self.matern, rows, points, &mut matrix);
        add_shapes(&self.sample.axes, rows, points, &self.variances, &mut matrix);
        matrix
    }

    fn means(&self, covariances: &Matrix) -> Vec<f64> {
        let mut means = vec![0.0; covariances.columns()];
        column_products(covariances, &self.factored.alpha, &mut means);
        means.iter().map(|z| self.sample.centre + self.sample.spread * z).collect()
    }

    /// L⁻¹k for each column k.
    fn whiten(&self, covariances: &Matrix) -> Matrix {
        let mut whitened = Matrix::zeros(covariances.rows(), covariances.columns());
        whitened.set_to_product(&self.factored.inverse, covariances, covariances.columns());
        whitened
    }

    /// The mean of f at each point.
    pub fn predict_mean(&self, points: &[f64]) -> Vec<f64> {
        self.means(&self.covariances(&self.sample.points, points))
    }

    /// The mean of f at each point, and its standard deviation or that of its difference from f
    /// at the point `against`.
    pub fn predict(&self, points: &[f64], against: Option<&[f64]>) -> Prediction {
        let dimensions = self.sample.axes.len();
        let mut covariances = self.covariances(&self.sample.points, points);
        let mean = self.means(&covariances);
        let mut priors: Vec<f64> =
            points.chunks(dimensions).map(|point| self.prior_variance(point)).collect();
        if let Some(reference) = against {
            let (shared, own) =
                (self.covariances(&self.sample.points, reference), self.prior_variance(reference));
            let between = self.covariances(&as_rows(points, dimensions), reference);
            for (index, prior) in priors.iter_mut().enumerate() {
                *prior += own - 2.0 * between.column(0)[index];
                covariances
                    .column_mut(index)
                    .iter_mut()
                    .zip(shared.column(0))
                    .for_each(|(k, s)| *k -= s);
            }
        }
        let mut explained = vec![0.0; mean.len()];
        column_squares(&self.whiten(&covariances), &mut explained);
        let std = |(prior, explained): (f64, f64)| {
            (prior - explained).max(JITTER).sqrt() * self.sample.spread
        };
        Prediction { mean, std: priors.into_iter().zip(explained).map(std).collect() }
    }

    fn prior_variance(&self, point: &[f64]) -> f64 {
        self.covariances(&as_rows(point, point.len()), point).column(0)[0]
    }

    /// The belief about some points, and the noise of measuring each on a new block of seeds.
    /// Variances are in units of [`unit`](Self::unit) squared, so that they cannot overflow.
    pub fn joint(&self, points: &[f64], blocks: &[SeedBlock]) -> Joint {
        let (count, rows) = (blocks.len(), as_rows(points, self.sample.axes.len()));
        let covariances = self.covariances(&self.sample.points, points);
        let mut posterior = self.covariances(&rows, points);
        subtract_gram(&self.whiten(&covariances), &mut posterior);
        let mut matern = Matrix::zeros(count, count);
        kernel::between(&self.matern, &rows, points, &mut matern);
        let (mut covariance, mut noise) = (vec![0.0; count * count], vec![0.0; count * count]);
        for (j, block) in blocks.iter().enumerate() {
            for (i, other) in blocks.iter().enumerate() {
                covariance[j * count + i] = posterior.column(i.min(j))[i.max(j)];
                if block.id == other.id {
                    let shared =
                        self.variances[OFFSET] + self.variances[SWAY] * matern.column(j)[i];
                    noise[j * count + i] = shared / block.runs.max(other.runs);
                }
            }
            noise[j * count + j] += self.variances[WHITE] / block.runs + 100.0 * JITTER;
        }
        Joint { mean: self.means(&covariances), covariance, noise }
    }

    /// The standard deviation of the values.
    pub fn unit(&self) -> f64 {
        self.sample.spread
    }
}

fn as_rows(points: &[f64], dimensions: usize) -> Matrix {
    let mut rows = Matrix::zeros(points.len() / dimensions, dimensions);
    for (index, &coordinate) in points.iter().enumerate() {
        rows.column_mut(index % dimensions)[index / dimensions] = coordinate;
    }
    rows
}

/// The negative log likelihood, with the memory that its evaluations share.
struct Likelihood<'a> {
    sample: &'a Sample,
    points: &'a [f64],
    blocks: &'a [SeedBlock],
    /// The covariance of each shape at variance 1, once a gradient has needed it.
    shapes: Vec<Matrix>,
    correlations: Matrix,
    scratch: Matrix,
    factored: Factored,
}

impl<'a> Likelihood<'a> {
    fn new(sample: &'a Sample, points: &'a [f64], blocks: &'a [SeedBlock]) -> Self {
        let count = blocks.len();
        let (correlations, scratch) = (Matrix::zeros(count, count), Matrix::zeros(count, count));
        Self {
            sample,
            points,
            blocks,
            shapes: Vec::new(),
            correlations,
            scratch,
            factored: Factored::zeros(count),
        }
    }

    /// The rows from `index` on that share its block.
    fn block_from(&self, index: usize) -> std::ops::Range<usize> {
        let shared = self.blocks[index..].iter().take_while(|b| b.id == self.blocks[index].id);
        index..index + shared.count()
    }

    fn factor(&mut self, logs: &[f64]) -> Option<(Covariance, Vec<f64>)> {
        let Sample { axes, points, values, .. } = self.sample;
        let (lengths, variances) = logs.split_at(axes.len());
        let variances: Vec<f64> = variances.iter().map(|log| log.exp()).collect();
        let matern = Covariance {
            kernel: Kernel::Matern52,
            signal: 1.0,
            weights: lengths.iter().map(|log| (-2.0 * log).exp()).collect(),
            caps: axes.iter().map(|axis| axis.largest_square()).collect(),
        };
        kernel::among(&matern, points, &mut self.correlations);
        combine(&self.correlations, &self.shapes, &variances, &mut self.scratch);
        if self.shapes.is_empty() {
            self.scratch = self.correlations.clone();
            add_shapes(axes, points, self.points, &variances, &mut self.scratch);
        }
        for (index, block) in self.blocks.iter().enumerate() {
            let rows = self.block_from(index);
            let (column, correlations) =
                (self.scratch.column_mut(index), self.correlations.column(index));
            for row in rows {
                column[row] +=
                    (variances[OFFSET] + variances[SWAY] * correlations[row]) / block.runs;
            }
            column[index] +=
                variances[WHITE] / block.runs + self.sample.known_noise[index] + JITTER;
        }
        let Factored { inverse, whitened, alpha } = &mut self.factored;
        self.scratch.invert_cholesky_factor(inverse).then(|| {
            solve(inverse, values, whitened, alpha);
            (matern, variances)
        })
    }

    /// −ln p(y) and its gradient, ½ tr(G ∂K) with G = K⁻¹ − ααᵀ.
    fn evaluate(&mut self, logs: &[f64], gradient: &mut [f64]) -> f64 {
        let (Sample { axes, points, .. }, count) = (self.sample, self.blocks.len());
        for shape in self.shapes.len()..SHAPES.len() {
            let (mut alone, mut matrix) = ([0.0; SMOOTH + 1], Matrix::zeros(count, count));
            alone[shape] = 1.0;
            add_shapes(axes, points, self.points, &alone, &mut matrix);
            (0..count).for_each(|j| matrix.column_mut(j).iter_mut().for_each(|k| *k -= LEVEL));
            self.shapes.push(matrix);
        }
        let Some((matern, variances)) = self.factor(logs) else { return f64::INFINITY };
        self.scratch.set_to_gram_of(&self.factored.inverse);
        let (lengths, traces) = gradient.split_at_mut(axes.len());
        traces.fill(0.0);
        half_traces(
            &mut self.scratch,
            &self.factored.alpha,
            &self.shapes,
            &self.correlations,
            traces,
        );
        for (index, block) in self.blocks.iter().enumerate() {
            let rows = self.block_from(index);
            let (column, correlations) =
                (self.scratch.column_mut(index), self.correlations.column(index));
            traces[WHITE] += column[index] / block.runs;
            for row in rows {
                traces[OFFSET] += column[row] / block.runs;
                traces[SWAY] += column[row] * correlations[row] / block.runs;
                column[row] *= 1.0 + variances[SWAY] / block.runs / variances[SMOOTH];
            }
        }
        traces.iter_mut().zip(&variances).for_each(|(trace, variance)| *trace *= variance);
        let matern = Covariance { signal: variances[SMOOTH], ..matern };
        kernel::length_gradient(&matern, points, &mut self.scratch, &padded_zeros(count), lengths);
        -self.factored.log_likelihood()
    }
}

vectorised! {
    /// Turns the Matérn correlations of each of `points` with the rows of `rows` into the
    /// covariances of f.
    pub fn add_shapes(_simd: S, axes: &'a [Axis], rows: &'a Matrix, points: &'a [f64], variances: &'a [f64], matrix: &'a mut Matrix) {
        let share = 1.0 / axes.len() as f64;
        let [slopes, parabolas, bowl, curves, kinks, rough] = SHAPES.map(|shape| variances[shape as usize]);
        let [slopes, parabolas, curves, kinks] = [slopes, parabolas, curves, kinks].map(|v| v * share);
        let (mut radii, mut distances) = (padded_zeros(rows.rows()), padded_zeros(rows.rows()));
        for (axis, _) in axes.iter().enumerate().filter(|axis| *axis.1 != Axis::Category) {
            radii.iter_mut().zip(rows.column(axis)).for_each(|(radius, z)| *radius += share * z * z);
        }

        for (index, point) in points.chunks_exact(axes.len()).enumerate() {
            let (column, mut radius) = (matrix.column_mut(index), 0.0);
            column.iter_mut().for_each(|k| *k = LEVEL + variances[SMOOTH] * *k);
            distances.fill(0.0);
            for (axis, &x) in point.iter().enumerate() {
                let entries = column.iter_mut().zip(&mut distances).zip(rows.column(axis));
                if axes[axis] == Axis::Category {
                    for ((k, distance), &z) in entries {
                        *k += if z == x { slopes + curves + kinks } else { 0.0 };
                        *distance += (z - x).abs();
                    }
                    continue;
                }
                radius += share * x * x;
                for ((k, distance), &z) in entries {
                    let (product, square) = (x * z, (z - x) * (z - x));
                    let (wide, narrow) = (1.0 + square, 1.0 + 16.0 * square);
 // curves / wide + kinks / narrow, with one division.
*k += product * (slopes + parabolas * product) + (curves * narrow + kinks * wide) / (wide * narrow);
                    *distance += square;
                }
            }
            for ((k, &distance), other) in column.iter_mut().zip(&distances).zip(&radii) {
                *k += bowl * radius * other + if distance == 0.0 { rough } else { 0.0 };
            }
        }
    }
}

vectorised! {
    /// Writes the covariance of f from those of its parts to the lower triangle of `sum`.
    pub fn combine(simd: S, correlations: &'a Matrix, shapes: &'a [Matrix], variances: &'a [f64], sum: &'a mut Matrix) {
        for index in 0..sum.columns() {
            let from = vector_start(index);
            let column = &mut sum.column_mut(index)[from..];
            column.fill(LEVEL);
            for (part, &variance) in shapes.iter().chain([correlations]).zip(variances) {
                add_multiple(simd, column, variance, &part.column(index)[from..]);
            }
        }
    }
}

vectorised! {
    /// Turns the lower triangle of K⁻¹ into that of G with its diagonal halved, and adds ½ tr(GA)
    /// for the covariance A of each part of f.
    pub fn half_traces(simd: S, precision: &'a mut Matrix, alpha: &'a [f64], shapes: &'a [Matrix], correlations: &'a Matrix, traces: &'a mut [f64]) {
        let count = precision.rows();
        for index in 0..count {
            let (from, column) = (vector_start(index), precision.column_mut(index));
            add_multiple(simd, &mut column[from..], -alpha[index], &alpha[from..]);
            column[from..index].fill(0.0);
            column[count..].fill(0.0);
            column[index] *= 0.5;
            for (part, trace) in shapes.iter().chain([correlations]).zip(traces.iter_mut()) {
                *trace += dot(simd, &column[from..], &part.column(index)[from..]);
            }
        }
    }
}

vectorised! {
    /// Subtracts WᵀW from the lower triangle of `matrix`.
    pub fn subtract_gram(simd: S, whitened: &'a Matrix, matrix: &'a mut Matrix) {
        for index in 0..whitened.columns() {
            let rows = matrix.column_mut(index)[..whitened.columns()].iter_mut().enumerate();
            for (row, entry) in rows.skip(index) {
                *entry -= dot(simd, whitened.column(row), whitened.column(index));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::latin_hypercube;

    #[test]
    fn the_gradient_matches_central_differences() {
        let mut points = latin_hypercube(21, 3, 1);
        points.iter_mut().step_by(3).for_each(|x| *x = (*x * 3.0).floor());
        let values: Vec<f64> = points.chunks(3).map(|x| x[0] + (9.0 * x[1]).sin() * x[2]).collect();
        let blocks: Vec<_> =
            (0..21).map(|i| SeedBlock { id: i / 5, runs: (1 + i / 10) as f64 }).collect();
        let axes = [Axis::Category, Axis::UNIT, Axis::UNIT];
        let data = Data { axes: &axes, points: &points, values: &values, noise_variances: None };
        let sample = Sample::new(data).unwrap();
        let mut likelihood = Likelihood::new(&sample, &points, &blocks);
        let (logs, mut gradient) = (SeededScales::prior(3).logs, [0.0; 13]);
        likelihood.evaluate(&logs, &mut gradient);
        for (index, slope) in gradient.into_iter().enumerate() {
            let mut moved = |step: f64| {
                let mut logs = logs.clone();
                logs[index] += step;
                likelihood.evaluate(&logs, &mut [0.0; 13])
            };
            let difference = (moved(1e-5) - moved(-1e-5)) / 2e-5;
            assert!((slope - difference).abs() < 1e-4, "{index}: {slope} and {difference}");
        }
    }

    #[test]
    fn the_offsets_of_blocks_leave_differences_certain_and_the_level_uncertain() {
        let mut stream = simprove_core::random::Stream::new(1, "offsets");
        let offsets: Vec<f64> = (0..16).map(|_| 2.0 * stream.normal()).collect();
        let points: Vec<f64> = (0..64).map(|_| 2.0 * stream.uniform() - 1.0).collect();
        let values: Vec<f64> = (0..64).map(|i| (2.0 * points[i]).sin() + offsets[i / 4]).collect();
        let blocks: Vec<_> = (0..64).map(|i| SeedBlock { id: i / 4, runs: 1.0 }).collect();
        let data =
            Data { axes: &[Axis::UNIT], points: &points, values: &values, noise_variances: None };
        let process = SeededProcess::fit(data, &blocks, &mut SeededScales::prior(1), 60).unwrap();

        let level = process.predict(&[0.0, 0.5], None);
        assert!((level.mean[1] - level.mean[0] - 1.0_f64.sin()).abs() < 0.01);
        // The level is known as well as the mean of 16 offsets: to 2/√16.
        assert!((0.3..0.8).contains(&level.std[0]), "{level:?}");
        let difference = process.predict(&[0.5], Some(&[0.0])).std[0];
        let joint = process.joint(&[0.0, 0.5], &blocks[..2]).covariance;
        let expected = (joint[0] + joint[3] - 2.0 * joint[1]).sqrt() * process.unit();
        assert!(
            difference < 0.02 && (difference - expected).abs() < 1e-4,
            "{difference} {expected}"
        );
    }
}
