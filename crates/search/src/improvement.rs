//! Normal tail quantities in logarithms, so that they still rank designs where they underflow.

use simprove_core::stats::normal_cdf;

/// Below this z the asymptotic series take over.
const FAR: f64 = -20.0;

/// ln φ(z).
pub(crate) fn log_density(z: f64) -> f64 {
    -0.5 * (z * z + std::f64::consts::TAU.ln())
}

/// ln Φ(z).
pub(crate) fn log_cdf(z: f64) -> f64 {
    if z > FAR { normal_cdf(z).ln() } else { log_density(z) - (-z).ln() - 1.0 / (z * z) }
}

/// ln E[max(0, Y)] for a normal Y of mean `gain` (Ament and others, 2023, "Unexpected
/// improvements to expected improvement").
pub(crate) fn log_expected_improvement(gain: f64, std: f64) -> f64 {
    let std = std.max(1e-12 * gain.abs()).max(f64::MIN_POSITIVE);
    let z = gain / std;
    std.ln()
        + if z > FAR {
            (log_density(z).exp() + z * normal_cdf(z)).ln()
        } else {
            log_density(z) - 2.0 * (-z).ln() - 3.0 / (z * z)
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_meet_the_exact_formulas() {
        let (inside, outside) = (FAR + 1e-9, FAR - 1e-9);
        assert!((log_cdf(inside) - log_cdf(outside)).abs() < 1e-4);
        let step = log_expected_improvement(inside, 1.0) - log_expected_improvement(outside, 1.0);
        assert!(step.abs() < 1e-4);
        // E[max(0, 2Z)] = 2/√(2π).
        assert!((log_expected_improvement(0.0, 2.0).exp() - 0.797_884_560_8).abs() < 1e-9);
    }
}
