//! Sums whose rounding error does not grow with their length.

/// The sum of `terms`, with the error of each addition (Knuth's two-sum) added back at the end.
pub(crate) fn compensated(terms: impl IntoIterator<Item = f64>) -> f64 {
    let (mut sum, mut lost) = (0.0, 0.0);
    for term in terms {
        let next = sum + term;
        let taken = next - sum;
        lost += (sum - (next - taken)) + (term - taken);
        sum = next;
    }
    if sum.is_finite() { sum + lost } else { sum }
}

/// The compensated sum of products.
pub(crate) fn dot(left: &[f64], right: &[f64]) -> f64 {
    compensated(left.iter().zip(right).map(|(a, b)| a * b))
}

/// `part / whole`, or 0 where there is no whole.
pub(crate) fn share(part: f64, whole: f64) -> f64 {
    if whole == 0.0 { 0.0 } else { part / whole }
}

#[test]
fn small_terms_survive_beside_large_ones() {
    assert_eq!(compensated([1.0, 1e100, 1.0, -1e100]), 2.0);
}
