//! Sharing a front search's runs and its rate of error among its stages.

use simprove_core::stats::Confidence;
use simprove_core::text::counted;
use simprove_core::{Error, Result};

use super::FrontProblem;
use super::field::Judge;
use crate::Limit;

/// The most designs that the adaptive search puts on the front.
pub fn ample_front(objectives: usize) -> usize {
    if objectives > 2 { 80 } else { 40 }
}

/// How the runs are shared out.
#[derive(Clone, Copy)]
pub struct Plan {
    /// The runs before the front is chosen.
    pub search: usize,
    /// The most designs that can be validated.
    pub most_chosen: usize,
    /// The fewest fresh runs of each.
    pub validation: usize,
    /// The level of each look at the runs during a race. These share half of the rate of error, and
    /// the last look has the rest, so that a status holds however often the runs are looked at.
    pub look: Confidence,
}

impl Plan {
    pub fn new(problem: &FrontProblem) -> Result<Self> {
        // A share is shown only by a number of runs that grows with its inverse.
        let needed = |limit: &Limit| match limit {
            Limit::Mean => 12,
            Limit::Share { allowed } => (10.0 / allowed).ceil().min(1e4) as usize,
        };
        let for_limits = problem.limits.iter().map(needed).max();
        let Some(runs) = problem.runs else {
            let usual = for_limits.map_or(10, |needed| needed.max(30));
            let validation =
                problem.validation.unwrap_or(usual.max(problem.replications.unwrap_or(0)));
            let look = problem.confidence.shared_among(2);
            return Ok(Self { search: usize::MAX, most_chosen: usize::MAX, validation, look });
        };
        let ample = ample_front(problem.objectives);
        let share =
            runs * if for_limits.is_some() || problem.objectives > 2 { 40 } else { 33 } / 100;
        let usual = match for_limits {
            Some(needed) => needed.max(share / 25).min(share / 2).max(2),
            // Two runs give a wide interval, but a front of few designs leaves out more.
            None if share / 3 < 3 * ample / 8 => 2,
            None => (share / (3 * ample / 2)).clamp(3, 10),
        };
        let validation = problem.validation.unwrap_or(usual);
        let kept = match problem.validation {
            None => share.max(validation),
            Some(each) => (each * ample).min(runs / 2).max(each),
        };
        if runs < kept + 6 {
            let cause =
                format!("{} are too few to find a front and validate it", counted(runs, "run"));
            return Err(Error::input(cause).fix("raise `runs`, or lower `validation`"));
        }
        Ok(Self {
            search: runs - kept,
            most_chosen: kept.checked_div(validation).unwrap_or(usize::MAX),
            validation,
            look: problem.confidence.shared_among(2 * (runs / 8).max(4).ilog2() as usize),
        })
    }

    /// The judge of a race or, once some designs are `chosen` and validated, of the last look.
    pub fn judge<'a>(&self, problem: &FrontProblem<'a>, chosen: Option<usize>) -> Judge<'a> {
        Judge {
            objectives: problem.objectives,
            limits: problem.limits,
            confidence: chosen.map_or(self.look, |_| problem.confidence.shared_among(2)),
            fresh_confidence: problem.confidence.shared_among(chosen.unwrap_or(1)),
        }
    }
}
