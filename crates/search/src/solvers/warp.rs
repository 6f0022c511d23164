//! Taming the huge values of an overloaded system, which would otherwise be all that a model fits.

use simprove_core::stats::quantile_of_sorted;

/// Leaves values up to a knee as they are, and lets greater ones grow only logarithmically.
#[derive(Clone, Copy, Debug)]
pub struct Warp {
    knee: f64,
    scale: f64,
}

impl Warp {
    /// The warp that changes nothing.
    pub const NONE: Self = Self { knee: f64::INFINITY, scale: 1.0 };

    /// The warp whose knee is the median of some values, or `floor` if that is greater.
    pub fn above(values: &[f64], floor: f64) -> Self {
        Self::at(values, quantile(values, 0.5).max(floor))
    }

    /// The warp for the excess over a limit, which leaves the designs that meet it alone.
    pub fn of_excess(values: &[f64]) -> Self {
        Self::at(values, 0.0)
    }

    /// It bends on the scale of the good values' distance from the knee, unless they lie on it.
    fn at(values: &[f64], knee: f64) -> Self {
        let mut distances =
            [0.05, 0.0, 0.25, 0.5, 1.0].into_iter().map(|p| (knee - quantile(values, p)).abs());
        Self { knee, scale: distances.find(|&distance| distance > 0.0).unwrap_or(1.0) }
    }

    /// The same warp, bending `factor` times more gently.
    pub fn softened(self, factor: f64) -> Self {
        Self { scale: self.scale * factor, ..self }
    }

    /// How far a value lies beyond the knee.
    pub fn beyond(self, value: f64) -> f64 {
        (value - self.knee).max(0.0)
    }

    /// The logarithm of the slope of the warp at a value.
    pub fn log_slope(self, value: f64) -> f64 {
        -((value - self.knee) / self.scale).max(0.0).hypot(1.0).ln()
    }

    pub fn apply(self, value: f64) -> f64 {
        let beyond = (value - self.knee) / self.scale;
        if beyond > 0.0 { self.knee + self.scale * beyond.min(1e150).asinh() } else { value }
    }
}

/// The `p`-quantile of values in any order; NaN of nothing.
pub fn quantile(values: &[f64], p: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    quantile_of_sorted(&sorted, p)
}
