//! Transforms that make a skewed output, such as the wait in a nearly full queue, easier to learn.

use serde::{Deserialize, Serialize};
use simprove_core::stats::quantile_of_sorted;

/// A rising transform of an output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Warp {
    /// The output as it is.
    #[default]
    Identity,
    /// ln(y − floor), for a long tail of high values.
    LogAbove(f64),
    /// −ln(ceiling − y), for a long tail of low values.
    LogBelow(f64),
}

impl Warp {
    /// The gain in log likelihood for which a transform is worth having.
    const HANDICAP: f64 = 3.0;

    /// The transforms worth trying on some finite values, the identity first.
    pub fn candidates(values: &[f64]) -> Vec<Self> {
        let mut sorted = values.to_vec();
        sorted.sort_by(f64::total_cmp);
        let [low, median, high] = [0.0, 0.5, 1.0].map(|p| quantile_of_sorted(&sorted, p));
        let (below, above) = (median - low, high - median);
        // Many equal values at one end, such as counts of 0, would make a floor just beside them
        // look ever more likely. It stays a step away, as in ln(1 + count).
        let offsets = |end: f64| {
            let distances = sorted.iter().map(|value| (value - end).abs());
            let is_tied = distances.clone().filter(|&distance| distance == 0.0).count() > 1;
            let step = distances.filter(|&distance| distance > 0.0).fold(high - low, f64::min);
            let short = below.min(above).max(1e-3 * (high - low));
            let least = if is_tied { step } else { 0.0 };
            [(0.1 * short).max(least), short.max(4.0 * least)]
        };
        let mut warps = vec![Self::Identity];
        if above > 1.5 * below {
            warps.extend(offsets(low).map(|offset| Self::LogAbove(low - offset)));
            warps.extend((low > 0.0 && high > 3.0 * low).then_some(Self::LogAbove(0.0)));
        } else if below > 1.5 * above {
            warps.extend(offsets(high).map(|offset| Self::LogBelow(high + offset)));
        }
        warps.retain(|warp| warp.apply(low).is_finite() && warp.apply(high).is_finite());
        warps
    }

    /// The transformed value.
    pub fn apply(self, value: f64) -> f64 {
        match self {
            Self::Identity => value,
            Self::LogAbove(floor) => (value - floor).ln(),
            Self::LogBelow(ceiling) => -(ceiling - value).ln(),
        }
    }

    /// The value that is transformed to `warped`.
    pub fn undo(self, warped: f64) -> f64 {
        match self {
            Self::Identity => warped,
            Self::LogAbove(floor) => floor + warped.exp(),
            Self::LogBelow(ceiling) => ceiling - (-warped).exp(),
        }
    }

    /// The derivative of the transform at `value`.
    pub fn slope(self, value: f64) -> f64 {
        match self {
            Self::Identity => 1.0,
            Self::LogAbove(end) | Self::LogBelow(end) => 1.0 / (value - end).abs(),
        }
    }

    /// What turns the log likelihood of the transformed values into a score that compares with
    /// other transforms': the log Jacobian (Box and Cox, 1964), less a handicap.
    pub fn bonus(self, values: &[f64]) -> f64 {
        if self == Self::Identity {
            return 0.0;
        }
        values.iter().map(|&value| self.slope(value).ln()).sum::<f64>() - Self::HANDICAP
    }
}
