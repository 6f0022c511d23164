//! Dense linear algebra. Only this file names faer, so its generic code is compiled once.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::triangular::BlockStructure::{
    Rectangular, TriangularLower, TriangularUpper,
};
use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Accum, Mat, MatMut, MatRef, Par};

/// The numbers in the widest vector register.
pub const LANES: usize = 8;

/// A matrix stored by columns, each padded to whole vectors so that loops need no scalar tail.
#[derive(Clone, Debug)]
pub struct Matrix {
    padded: Mat<f64>,
    rows: usize,
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self { padded: Mat::zeros(rows.next_multiple_of(LANES), columns), rows }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.padded.ncols()
    }

    /// A column with its padding.
    #[inline(always)]
    pub fn column(&self, index: usize) -> &[f64] {
        self.padded.col_as_slice(index)
    }

    /// A column with its padding.
    #[inline(always)]
    pub fn column_mut(&mut self, index: usize) -> &mut [f64] {
        self.padded.col_as_slice_mut(index)
    }

    /// A copy with zeros in the added rows and columns.
    pub fn enlarged(&self, rows: usize, columns: usize) -> Self {
        let mut larger = Self::zeros(rows, columns);
        for index in 0..self.columns() {
            larger.column_mut(index)[..self.rows].copy_from_slice(&self.column(index)[..self.rows]);
        }
        larger
    }

    fn view(&self) -> MatRef<'_, f64> {
        self.padded.subrows(0, self.rows)
    }

    fn view_mut(&mut self) -> MatMut<'_, f64> {
        self.padded.subrows_mut(0, self.rows)
    }

    /// Reads the lower triangle as a symmetric K = LLᵀ, uses it up, and writes L⁻¹ to the lower
    /// triangle of `inverse`. Returns false if K is not positive definite in floating point.
    pub fn invert_cholesky_factor(&mut self, inverse: &mut Self) -> bool {
        let need = cholesky_in_place_scratch::<f64>(self.rows, Par::Seq, Default::default());
        let mut memory = MemBuffer::new(need);
        let stack = MemStack::new(&mut memory);
        let unchanged = Default::default();
        if cholesky_in_place(self.view_mut(), unchanged, Par::Seq, stack, Default::default())
            .is_err()
        {
            return false;
        }
        invert_lower_triangular(inverse.view_mut(), self.view(), Par::Seq);
        true
    }

    /// Sets the lower triangle to that of WᵀW, for a lower triangular W.
    pub fn set_to_gram_of(&mut self, lower: &Self) {
        multiply(
            (self.view_mut(), TriangularLower),
            (lower.view().transpose(), TriangularUpper),
            (lower.view(), TriangularLower),
        );
    }

    /// Sets the first `columns` columns to those of W·B, for a lower triangular W.
    pub fn set_to_product(&mut self, lower: &Self, right: &Self, columns: usize) {
        multiply(
            (self.view_mut().subcols_mut(0, columns), Rectangular),
            (lower.view(), TriangularLower),
            (right.view().subcols(0, columns), Rectangular),
        );
    }

    /// Sets the first `columns` columns to those of Wᵀ·B, for a lower triangular W.
    pub fn set_to_transposed_product(&mut self, lower: &Self, right: &Self, columns: usize) {
        multiply(
            (self.view_mut().subcols_mut(0, columns), Rectangular),
            (lower.view().transpose(), TriangularUpper),
            (right.view().subcols(0, columns), Rectangular),
        );
    }
}

fn multiply(
    (product, shape): (MatMut<'_, f64>, BlockStructure),
    (left, left_shape): (MatRef<'_, f64>, BlockStructure),
    (right, right_shape): (MatRef<'_, f64>, BlockStructure),
) {
    matmul(product, shape, Accum::Replace, left, left_shape, right, right_shape, 1.0, Par::Seq);
}
