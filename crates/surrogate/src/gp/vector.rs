//! Loops over whole vector registers, with the instruction set chosen at run time.
//!
//! Every slice here is padded to a multiple of [`LANES`]. Functions that take a `Simd` are always
//! inlined, because only their dispatching caller is compiled for the wider instructions.

use pulp::Simd;

use super::matrix::{LANES, Matrix};

#[inline(always)]
pub fn vectors<S: Simd>(numbers: &[f64]) -> &[S::f64s] {
    S::as_simd_f64s(numbers).0
}

#[inline(always)]
pub fn vectors_mut<S: Simd>(numbers: &mut [f64]) -> &mut [S::f64s] {
    S::as_mut_simd_f64s(numbers).0
}

/// The first row of the vector that holds `row`.
#[inline(always)]
pub fn vector_start(row: usize) -> usize {
    row / LANES * LANES
}

/// Zeros for `count` numbers and their padding.
pub fn padded_zeros(count: usize) -> Vec<f64> {
    vec![0.0; count.next_multiple_of(LANES)]
}

/// eˣ for x ≤ 0, to about two units in the last place.
///
/// Arguments stop at −100: products of smaller results would be subnormal, which is slow.
#[inline(always)]
pub fn exp_of_negative<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    // Adding 1.5·2⁵² rounds to a whole number k and leaves the biased exponent in the low bits.
    const SHIFT: f64 = 1.5 * (1u64 << 52) as f64 + 1023.0;
    // ln 2 in two parts, so that k times the first is exact (Cody and Waite, 1980).
    const LN_2_HIGH: f64 = 0.693_359_375;
    const LN_2_LOW: f64 = -2.121_944_400_546_905_8e-4;
    const TAYLOR: [f64; 13] = {
        let (mut terms, mut power) = ([1.0; 13], 1);
        while power < terms.len() {
            terms[power] = terms[power - 1] / power as f64;
            power += 1;
        }
        terms
    };
    let x = simd.max_f64s(x, simd.splat_f64s(-100.0));
    let shift = simd.splat_f64s(SHIFT);
    let shifted = simd.mul_add_e_f64s(x, simd.splat_f64s(std::f64::consts::LOG2_E), shift);
    let k = simd.sub_f64s(shifted, shift);
    let rest = simd.mul_add_e_f64s(k, simd.splat_f64s(-LN_2_HIGH), x);
    let rest = simd.mul_add_e_f64s(k, simd.splat_f64s(-LN_2_LOW), rest);
    let mut sum = simd.splat_f64s(TAYLOR[12]);
    for power in (0..12).rev() {
        sum = simd.mul_add_e_f64s(sum, rest, simd.splat_f64s(TAYLOR[power]));
    }
    let two_to_k = simd.mul_u64s(simd.transmute_u64s_f64s(shifted), simd.splat_u64s(1 << 52));
    simd.mul_f64s(sum, simd.transmute_f64s_u64s(two_to_k))
}

#[inline(always)]
pub fn dot<S: Simd>(simd: S, left: &[f64], right: &[f64]) -> f64 {
    let mut sum = simd.splat_f64s(0.0);
    for (&a, &b) in vectors::<S>(left).iter().zip(vectors::<S>(right)) {
        sum = simd.mul_add_e_f64s(a, b, sum);
    }
    simd.reduce_sum_f64s(sum)
}

/// `sum += factor · term`.
#[inline(always)]
pub fn add_multiple<S: Simd>(simd: S, sum: &mut [f64], factor: f64, term: &[f64]) {
    let factor = simd.splat_f64s(factor);
    for (sum, &term) in vectors_mut::<S>(sum).iter_mut().zip(vectors::<S>(term)) {
        *sum = simd.mul_add_e_f64s(factor, term, *sum);
    }
}

/// Defines `$name`, which runs `$body` with the widest vectors that the processor has.
macro_rules! vectorised {
    ($(#[$doc:meta])* pub fn $name:ident($simd:ident: $S:ident, $($argument:ident: $type:ty),* $(,)?)
        $(-> $output:ty)? $body:block) => {
        $(#[$doc])*
        pub fn $name<'a>($($argument: $type),*) $(-> $output)? {
            struct Arguments<'a> { $($argument: $type),* }
            #[allow(unused_parens)]
            impl pulp::WithSimd for Arguments<'_> {
                type Output = ($($output)?);
                #[inline(always)]
                fn with_simd<$S: pulp::Simd>(self, $simd: $S) -> Self::Output {
                    let Self { $($argument),* } = self;
                    $body
                }
            }
            pulp::Arch::new().dispatch(Arguments { $($argument),* })
        }
    };
}
pub(super) use vectorised;

vectorised! {
    /// Writes Wy to `whitened` and WᵀWy to `solved`, for a lower triangular W.
    pub fn solve(simd: S, lower: &'a Matrix, y: &'a [f64], whitened: &'a mut [f64], solved: &'a mut [f64]) {
        whitened.fill(0.0);
        for (index, &y) in y[..lower.rows()].iter().enumerate() {
            let from = vector_start(index);
            add_multiple(simd, &mut whitened[from..], y, &lower.column(index)[from..]);
        }
        for (index, solved) in solved[..lower.rows()].iter_mut().enumerate() {
            let from = vector_start(index);
            *solved = dot(simd, &lower.column(index)[from..], &whitened[from..]);
        }
    }
}

vectorised! {
    /// The product of each of the first columns with `weights`.
    pub fn column_products(simd: S, matrix: &'a Matrix, weights: &'a [f64], products: &'a mut [f64]) {
        for (index, product) in products.iter_mut().enumerate() {
            *product = dot(simd, matrix.column(index), weights);
        }
    }
}

vectorised! {
    /// The sum of squares of each of the first columns.
    pub fn column_squares(simd: S, matrix: &'a Matrix, squares: &'a mut [f64]) {
        for (index, square) in squares.iter_mut().enumerate() {
            *square = dot(simd, matrix.column(index), matrix.column(index));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    vectorised! {
        pub fn exponentiate(simd: S, numbers: &'a mut [f64]) {
            for vector in vectors_mut::<S>(numbers) {
                *vector = exp_of_negative(simd, *vector);
            }
        }
    }

    #[test]
    fn the_vector_exponential_agrees_with_the_standard_one() {
        let arguments: Vec<f64> = (0..80_000).map(|step| -f64::from(step) / 800.1).collect();
        let mut results = arguments.clone();
        exponentiate(&mut results);
        for (x, result) in arguments.into_iter().zip(results) {
            assert!((result / x.exp() - 1.0).abs() < 7e-16, "at {x}");
            assert!((exp_of_negative(pulp::Scalar, x) / x.exp() - 1.0).abs() < 7e-16, "at {x}");
        }
    }
}
