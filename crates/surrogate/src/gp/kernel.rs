//! Covariance functions and their derivatives, a column of the matrix at a time.

use pulp::Simd;
use serde::{Deserialize, Serialize};

use super::matrix::Matrix;
use super::vector::{
    add_multiple, exp_of_negative, padded_zeros, vector_start, vectorised, vectors, vectors_mut,
};

/// How the correlation of two points falls with r, their distance in length scales.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kernel {
    /// exp(−r²/2), for very smooth responses.
    #[default]
    SquaredExponential,
    /// (1 + √5 r + 5r²/3) exp(−√5 r), which allows sharper bends.
    Matern52,
}

/// A kernel with its scales, for points in the unit cube.
#[derive(Clone, Debug)]
pub struct Covariance {
    pub kernel: Kernel,
    /// The prior variance.
    pub signal: f64,
    /// 1/ℓ² for each axis.
    pub weights: Vec<f64>,
    /// The largest squared difference on each axis: any two categories are 1 apart.
    pub caps: Vec<f64>,
}

/// Far enough for any correlation to vanish, and small enough for sums to stay finite.
pub const FAR: f64 = 1e20;

impl Covariance {
    /// Writes r² between `point` and the rows of `points` from `from` on.
    #[inline(always)]
    fn squared_distances<S: Simd>(
        &self,
        simd: S,
        points: &Matrix,
        from: usize,
        point: &[f64],
        squares: &mut [f64],
    ) {
        squares.fill(0.0);
        let squares = vectors_mut::<S>(squares);
        for (axis, &coordinate) in point.iter().enumerate() {
            let coordinate = simd.splat_f64s(coordinate);
            let weight = simd.splat_f64s(self.weights[axis]);
            let cap = simd.splat_f64s(self.caps[axis]);
            for (sum, &other) in squares.iter_mut().zip(vectors::<S>(&points.column(axis)[from..]))
            {
                let square = capped_square(simd, other, coordinate, cap);
                *sum = simd.mul_add_e_f64s(weight, square, *sum);
            }
        }
    }

    /// Turns each r² into the covariance k or, with `SLOPE`, into −2 dk/d(r²).
    #[inline(always)]
    fn apply<S: Simd, const SLOPE: bool>(&self, simd: S, squares: &mut [f64]) {
        let signal = simd.splat_f64s(self.signal);
        let one = simd.splat_f64s(1.0);
        match self.kernel {
            Kernel::SquaredExponential => {
                for square in vectors_mut::<S>(squares) {
                    let exponent = simd.mul_f64s(*square, simd.splat_f64s(-0.5));
                    *square = simd.mul_f64s(signal, exp_of_negative(simd, exponent));
                }
            }
            Kernel::Matern52 => {
                for square in vectors_mut::<S>(squares) {
                    let a = simd.sqrt_f64s(simd.mul_f64s(*square, simd.splat_f64s(5.0)));
                    let decay = simd.mul_f64s(signal, exp_of_negative(simd, simd.neg_f64s(a)));
                    let linear = simd.add_f64s(one, a);
                    let polynomial = if SLOPE {
                        simd.mul_f64s(linear, simd.splat_f64s(5.0 / 3.0))
                    } else {
                        simd.mul_add_e_f64s(*square, simd.splat_f64s(5.0 / 3.0), linear)
                    };
                    *square = simd.mul_f64s(polynomial, decay);
                }
            }
        }
    }
}

#[inline(always)]
fn capped_square<S: Simd>(simd: S, a: S::f64s, b: S::f64s, cap: S::f64s) -> S::f64s {
    let difference = simd.sub_f64s(a, b);
    simd.min_f64s(simd.mul_f64s(difference, difference), cap)
}

#[inline(always)]
fn copy_row(points: &Matrix, row: usize, point: &mut [f64]) {
    for (axis, coordinate) in point.iter_mut().enumerate() {
        *coordinate = points.column(axis)[row];
    }
}

vectorised! {
    /// Writes the covariances among the rows of `points` to the lower triangle of `matrix`.
    pub fn among(simd: S, covariance: &'a Covariance, points: &'a Matrix, matrix: &'a mut Matrix) {
        let mut point = vec![0.0; points.columns()];
        for index in 0..points.rows() {
            copy_row(points, index, &mut point);
            let from = vector_start(index);
            let column = &mut matrix.column_mut(index)[from..];
            covariance.squared_distances(simd, points, from, &point, column);
            covariance.apply::<S, false>(simd, column);
        }
    }
}

vectorised! {
    /// Writes the covariances of each of `others` with the rows of `points` to a column.
    pub fn between(simd: S, covariance: &'a Covariance, points: &'a Matrix, others: &'a [f64], matrix: &'a mut Matrix) {
        for (index, point) in others.chunks_exact(points.columns()).enumerate() {
            let column = matrix.column_mut(index);
            covariance.squared_distances(simd, points, 0, point, column);
            covariance.apply::<S, false>(simd, column);
        }
    }
}

vectorised! {
    /// Writes ½ tr((K⁻¹ − ααᵀ) ∂K/∂ln ℓ) for each length scale ℓ, using up the lower triangle of
    /// `precision`, which is K⁻¹ (Rasmussen and Williams, 2006, equation 5.9).
    pub fn length_gradient(simd: S, covariance: &'a Covariance, points: &'a Matrix, precision: &'a mut Matrix, alpha: &'a [f64], gradient: &'a mut [f64]) {
        let count = points.rows();
        let mut point = vec![0.0; points.columns()];
        let mut slopes = padded_zeros(count);
        let mut sums = vec![simd.splat_f64s(0.0); points.columns()];
        for index in 0..count {
            copy_row(points, index, &mut point);
            let from = vector_start(index);
            let slopes = &mut slopes[from..];
            covariance.squared_distances(simd, points, from, &point, slopes);
            covariance.apply::<S, true>(simd, slopes);

            let column = precision.column_mut(index);
            add_multiple(simd, &mut column[from..], -alpha[index], &alpha[from..]);
            column[from..index].fill(0.0);
            column[count..].fill(0.0);
            let terms = vectors_mut::<S>(slopes);
            for (term, &entry) in terms.iter_mut().zip(vectors::<S>(&column[from..])) {
                *term = simd.mul_f64s(*term, entry);
            }
            for (axis, total) in sums.iter_mut().enumerate() {
                let coordinate = simd.splat_f64s(point[axis]);
                let cap = simd.splat_f64s(covariance.caps[axis]);
                let mut sum = simd.splat_f64s(0.0);
                for (&term, &other) in terms.iter().zip(vectors::<S>(&points.column(axis)[from..])) {
                    sum = simd.mul_add_e_f64s(term, capped_square(simd, other, coordinate, cap), sum);
                }
                *total = simd.add_f64s(*total, sum);
            }
        }
        for (axis, &sum) in sums.iter().enumerate() {
            gradient[axis] = covariance.weights[axis] * simd.reduce_sum_f64s(sum);
        }
    }
}
