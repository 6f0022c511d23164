//! Distribution and quantile functions.

use std::f64::consts::SQRT_2;

use statrs::function::{beta, erf};

/// Φ(z), accurate far into the lower tail.
#[inline]
pub fn normal_cdf(z: f64) -> f64 {
    0.5 * libm::erfc(-z / SQRT_2)
}

/// Φ⁻¹(p).
#[inline]
pub fn normal_quantile(p: f64) -> f64 {
    -SQRT_2 * erf::erfc_inv(2.0 * p)
}

/// Above this many degrees of freedom the incomplete beta function loses digits, and the
/// expansions around the normal distribution have all that matter.
const MANY_DEGREES: f64 = 500.0;

/// The cdf of Student's t with `degrees` degrees of freedom.
pub fn t_cdf(t: f64, degrees: f64) -> f64 {
    if t.is_nan() || degrees.is_nan() || degrees <= 0.0 {
        return f64::NAN;
    }
    if degrees > 100.0 * MANY_DEGREES && t.abs() < 1e100 {
        // Abramowitz and Stegun 26.7.8.
        return normal_cdf(t * (1.0 - 0.25 / degrees) / (1.0 + t * t / (2.0 * degrees)).sqrt());
    }
    let tail = 0.5 * beta::beta_reg(degrees / 2.0, 0.5, degrees / (degrees + t * t));
    if t < 0.0 { tail } else { 1.0 - tail }
}

/// The `p`-quantile of Student's t with `degrees` degrees of freedom; NaN without any.
///
/// ```
/// use simprove_core::stats::t_quantile;
/// assert!((t_quantile(0.975, 4.0) - 2.776445105).abs() < 1e-8);
/// assert!((t_quantile(0.975, 1e7) - 1.959964222).abs() < 1e-8);
/// ```
pub fn t_quantile(p: f64, degrees: f64) -> f64 {
    if !(degrees > 0.0 && (0.0..=1.0).contains(&p)) {
        return f64::NAN;
    }
    if degrees > MANY_DEGREES {
        // Abramowitz and Stegun 26.7.5.
        let z = normal_quantile(p);
        let s = z * z;
        let first = (s + 1.0) / 4.0;
        let second = ((5.0 * s + 16.0) * s + 3.0) / 96.0;
        let third = (((3.0 * s + 19.0) * s + 17.0) * s - 15.0) / 384.0;
        return z * (1.0 + (first + (second + third / degrees) / degrees) / degrees);
    }
    let x = beta::inv_beta_reg(degrees / 2.0, 0.5, 2.0 * p.min(1.0 - p));
    (degrees * (1.0 - x) / x).sqrt().copysign(p - 0.5)
}

/// The share that `hits` in `runs` exceed with probability at most `alpha`: the exact one-sided
/// bound of Clopper and Pearson (1934). The lower bound is 1 minus that of the misses.
///
/// ```
/// let bound = simprove_core::stats::share_upper_bound(0, 29, 0.05);
/// assert!((bound - (1.0 - 0.05_f64.powf(1.0 / 29.0))).abs() < 1e-12);
/// ```
pub fn share_upper_bound(hits: usize, runs: usize, alpha: f64) -> f64 {
    if hits >= runs {
        return 1.0;
    }
    let (a, b) = (hits as f64 + 1.0, (runs - hits) as f64);
    if a.min(b) > 10.0 * MANY_DEGREES {
        // Wilson's bound with a continuity correction, which agrees at such counts.
        let (n, z) = (runs as f64, normal_quantile(1.0 - alpha));
        let p = (hits as f64 + 0.5) / n;
        return (p + z * z / (2.0 * n) + z * (p * (1.0 - p) / n + z * z / (4.0 * n * n)).sqrt())
            / (1.0 + z * z / n);
    }
    beta::inv_beta_reg(a, b, 1.0 - alpha)
}

/// The `p`-quantile of ascending values, interpolated linearly between ranks; NaN of nothing.
pub fn quantile_of_sorted(sorted: &[f64], p: f64) -> f64 {
    let Some(last) = sorted.len().checked_sub(1) else { return f64::NAN };
    let position = p * last as f64;
    let (below, weight) = (sorted[position as usize], position.fract());
    if weight == 0.0 || below.is_infinite() {
        return below;
    }
    below + weight * (sorted[position as usize + 1] - below)
}
