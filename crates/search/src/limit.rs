//! Limits on a model's outputs, and verdicts on them.

use serde::{Deserialize, Serialize};
use simprove_core::stats::{
    Confidence, Moments, normal_cdf, normal_quantile, share_upper_bound, t_quantile,
};

/// A limit on outputs. Each run gives an *excess*, and the limit holds if its mean is at most 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    /// The excess is how far the output lies beyond its bound.
    Mean,
    /// The excess is 1 − `allowed` in a run that breaks a condition, and −`allowed` in any other.
    Share {
        /// The share of runs that may break it.
        allowed: f64,
    },
}

/// Whether a design meets a limit, at the study's confidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The whole interval is on the right side of the limit.
    Feasible,
    /// The interval reaches across the limit.
    Undecided,
    /// The whole interval is on the wrong side.
    Infeasible,
}

impl Verdict {
    /// The verdict on an interval for the mean excess.
    pub fn of((low, high): (f64, f64)) -> Self {
        if high <= 0.0 {
            Self::Feasible
        } else if low > 0.0 {
            Self::Infeasible
        } else {
            Self::Undecided
        }
    }

    /// The word for it.
    pub fn word(self) -> &'static str {
        match self {
            Self::Feasible => "feasible",
            Self::Undecided => "undecided",
            Self::Infeasible => "infeasible",
        }
    }
}

/// The test that the chosen design will face, which decides how far inside a limit to aim.
#[derive(Clone, Copy, Debug, Default)]
pub struct Validation {
    /// The number of fresh runs; 0 if there will be no test.
    pub runs: usize,
    /// The level of the interval that must clear the limit.
    pub confidence: Confidence,
}

impl Limit {
    /// The two-sided interval for the mean excess. That of a share is exact.
    pub fn interval(self, excess: &Moments, confidence: Confidence) -> (f64, f64) {
        let (runs, tail) = (excess.count(), confidence.alpha() / 2.0);
        match self {
            Self::Mean => excess.bounds(tail),
            Self::Share { allowed } => {
                let hits = ((excess.mean() + allowed) * runs as f64).round() as usize;
                let low = 1.0 - share_upper_bound(runs - hits, runs, tail);
                (low - allowed, share_upper_bound(hits, runs, tail) - allowed)
            }
        }
    }

    /// The fewest runs that can show it to hold.
    pub fn least_runs(self, confidence: Confidence) -> usize {
        let Self::Share { allowed } = self else { return 2 };
        ((confidence.alpha() / 2.0).ln() / (1.0 - allowed).ln()).ceil().min(1e15) as usize
    }

    /// How far below 0 the mean excess of the validation runs must be for a feasible verdict, if
    /// the excess varies by `std` from run to run.
    pub fn margin(self, std: f64, validation: Validation) -> f64 {
        let (runs, p) = (validation.runs as f64, 1.0 - validation.confidence.alpha() / 2.0);
        match self {
            _ if validation.runs < 2 => 0.0,
            Self::Mean => t_quantile(p, runs - 1.0) * std / runs.sqrt(),
            Self::Share { allowed } => {
                let spread = (allowed * (1.0 - allowed) / runs).sqrt();
                (normal_quantile(p) * spread + 0.5 / runs).min(allowed)
            }
        }
    }

    /// How far below 0 the true mean excess must be for a feasible verdict to be likely.
    pub(crate) fn clearance(self, std: f64, validation: Validation) -> f64 {
        // The validation's own error is about half the margin; this allows for 1.2 of them.
        let clearance = 1.6 * self.margin(std, validation);
        match self {
            Self::Mean => clearance,
            // The error of a share falls with the share, which can be no less than 0.
            Self::Share { allowed } => {
                allowed * (1.0 - (-1.3 * clearance / allowed.max(1e-12)).exp())
            }
        }
    }

    /// The chance of a feasible verdict for a design whose runs so far gave `excess`.
    pub fn pass_chance(self, excess: &Moments, validation: Validation) -> f64 {
        if let Self::Share { allowed } = self {
            return share_pass_chance(allowed, excess, None, validation);
        }
        let std = if excess.count() < 2 { 0.0 } else { excess.std() };
        let slack = -excess.mean() - self.margin(std, validation);
        let error = std * (1.0 / excess.count() as f64 + validation.to_come()).sqrt();
        if error > 0.0 { normal_cdf(slack / error) } else { f64::from(slack >= 0.0) }
    }
}

impl Validation {
    /// The variance of the mean of its runs, in units of one run's.
    fn to_come(self) -> f64 {
        if self.runs == 0 { 0.0 } else { 1.0 / self.runs as f64 }
    }

    /// The true share at which a design passes half the time, if `allowed` is the limit.
    pub(crate) fn passing_share(self, allowed: f64) -> f64 {
        (allowed - Limit::Share { allowed }.margin(0.0, self)).max(allowed / 10.0)
    }
}

/// The chance of a feasible verdict on a share. A few runs seldom see a breach, so their
/// `distances`, taken as normal, speak first; the count takes over as breaches become due.
pub(crate) fn share_pass_chance(
    allowed: f64,
    excess: &Moments,
    distances: Option<Moments>,
    validation: Validation,
) -> f64 {
    let (seen, passing) = (excess.count() as f64, validation.passing_share(allowed));
    // On Anscombe's arcsine scale the error of a share does not depend on the share.
    let share = ((excess.mean() + allowed) * seen + 0.375) / (seen + 0.75);
    let error = (1.0 / (4.0 * seen + 2.0) + validation.to_come() / 4.0).sqrt();
    let by_count = (passing.sqrt().asin() - share.sqrt().asin()) / error;
    let Some(distances) = distances else { return normal_cdf(by_count) };

    let (z, needed) = (-distances.mean() / distances.std(), -normal_quantile(passing));
    let density = (-needed * needed / 2.0).exp() / std::f64::consts::TAU.sqrt();
    let to_come = passing * (1.0 - passing) * validation.to_come() / density.powi(2);
    let by_distance = (z - needed) / ((1.0 + needed * needed / 2.0) / seen + to_come).sqrt();
    let weight = (seen * allowed / 5.0).min(1.0);
    normal_cdf(weight * by_count + (1.0 - weight) * by_distance)
}
