//! How a study's runs are shared among its phases.

use simprove_core::{Result, text};
use simprove_search::{Limit, Method, contest};

use super::steps;
use crate::{MAX_RUNS, OutputLimit, Study};

const LEAST_VALIDATION: usize = 20;
const MOST_VALIDATION: usize = 2000;

/// The most runs of each phase.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Plan {
    pub search: usize,
    pub confirmation: usize,
    pub validation: usize,
    /// For a second validation if the first does not end `feasible`; otherwise for the steps.
    pub reserve: usize,
    pub baseline: usize,
    pub repeat: usize,
    steps: usize,
    /// The most that the steps can make use of.
    useful_steps: usize,
    /// Whether the study leaves the size of the validation to us.
    flexible: bool,
}

impl Plan {
    /// Shares out `runs` or, without it, puts the other phases on top of `budget` × `replications`.
    /// Only the `main` solve of a sweep has a baseline and steps.
    pub fn new(
        study: &Study,
        limits: &[OutputLimit],
        runs: Option<usize>,
        main: bool,
    ) -> Result<Self> {
        let stated = study.stated_runs();
        if runs.is_none() && stated > MAX_RUNS / 2 {
            let cause = format!("{} are beyond the limit", text::counted(stated, "run"));
            let fix = format!("keep `budget` × `replications` under {}", MAX_RUNS / 2);
            return Err(study.place("budget").error(cause).fix(fix));
        }
        // With ten expected breaches at the bound, a design at a third of it usually passes.
        let for_shares = limits.iter().map(|limit| match limit.kind {
            Limit::Share { allowed } => (10.0 / allowed).ceil().min(1e5) as usize,
            Limit::Mean => 0,
        });
        let for_shares = for_shares.max().unwrap_or(0);
        let limited = !limits.is_empty();
        let percent = |share: usize| runs.unwrap_or(stated) * share / 100;
        let usual = percent(if limited { 15 } else { 10 }).clamp(LEAST_VALIDATION, MOST_VALIDATION);
        let validation = study.validation.unwrap_or(match runs {
            None => usual.max(for_shares.min(MOST_VALIDATION)),
            Some(0..4) => 0,
            Some(runs @ 4..30) => runs / 2,
            Some(runs) => {
                let least = limits.iter().map(|limit| limit.kind.least_runs(study.confidence));
                let affordable = least.max().filter(|&least| 2 * least <= runs).unwrap_or(0);
                usual.max(for_shares.min(percent(25))).max(affordable)
            }
        });
        if let Some(runs) = runs.filter(|&runs| validation >= runs) {
            let cause =
                format!("a validation of {validation} leaves none of {runs} runs to search with");
            return Err(study.place("validation").error(cause).fix("lower it, or raise `runs`"));
        }

        let mut plan = Self { validation, flexible: study.validation.is_none(), ..Self::default() };
        plan.confirmation = match (study.indifference, runs) {
            (Some(_), None) => MAX_RUNS / 4,
            (Some(_), Some(_)) => percent(40),
            (None, _) if validation == 0 => 0,
            (None, None) => percent(33).max(10 * study.confirm_top),
            (None, Some(_)) => percent(if limited { 15 } else { 10 }),
        };
        if validation > 0 {
            let roomy = runs.is_none_or(|runs| runs >= 6 * validation);
            plan.reserve = if limited && (roomy || percent(25) >= validation && percent(10) >= 15) {
                validation
            } else {
                0
            };
        }
        if validation > 1 && main {
            let neighbours = steps::count(study.require_space()?);
            plan.repeat = usize::from(!study.model.info().native);
            let baseline = if runs.is_none() { validation } else { percent(3).clamp(5, 40) };
            plan.baseline = if study.start.is_some() { baseline.min(validation) } else { 0 };
            plan.useful_steps = neighbours * validation.min(50);
            let least = (steps::LEAST_RUNS * neighbours).min(percent(if runs.is_none() {
                100
            } else {
                15
            }));
            let usual = percent(if runs.is_none() { 20 } else { 6 });
            plan.steps = usual.max(least).min(plan.useful_steps);
        }
        let Some(runs) = runs else { return Ok(Self { search: stated, ..plan }) };

        // The search keeps at least half of what the validation leaves, and all that it states.
        // It also gets the runs of a confirmation that could not compare two designs.
        let beside_validation = runs - validation;
        let too_few = plan.confirmation < 2 * contest::LEAST_RUNS;
        let claimed = plan.optional() - if too_few { plan.confirmation } else { 0 };
        let usual = beside_validation.saturating_sub(claimed).max(beside_validation.div_ceil(2));
        plan.search = match (study.settings.budget, study.method) {
            (Some(_), _) => stated.min(beside_validation),
            (None, Method::Grid) => beside_validation,
            (None, _) => usual,
        };
        Ok(plan)
    }

    /// The runs of all phases, if they are bounded in advance.
    pub fn total(&self) -> Option<usize> {
        Some(self.search + self.validation + self.optional()).filter(|&total| total < MAX_RUNS / 4)
    }

    fn optional(&self) -> usize {
        self.confirmation + self.reserve.max(self.steps) + self.baseline + self.repeat
    }

    /// Fits the later phases to the runs that the search has left.
    pub fn after_search(&self, left: Option<usize>) -> Self {
        let (Some(left), mut plan) = (left, *self) else { return *self };
        let mut spare = left.saturating_sub(plan.validation);
        if spare < self.optional() {
            plan.reserve = if spare >= 2 * self.reserve { self.reserve } else { 0 };
            let others = self.optional() - self.reserve.min(plan.reserve);
            plan.confirmation = self.confirmation * (spare - plan.reserve) / others.max(1);
            return plan;
        }
        spare -= self.optional();
        if self.flexible {
            let more = (spare / 4).min(self.validation);
            plan.validation += more;
            plan.reserve += more.min(self.reserve);
            spare -= more + more.min(self.reserve);
        }
        if self.confirmation > 0 {
            plan.confirmation += (spare / 2).min(3 * self.confirmation);
        }
        plan
    }

    /// The plan for another contest, which may draw on half of the reserve.
    pub fn for_second_contest(&self, left: Option<usize>) -> Self {
        let Some(spare) = left.map(|left| left.saturating_sub(self.validation)) else {
            return *self;
        };
        let unclaimed = spare.saturating_sub(self.reserve + self.baseline + self.repeat);
        let reserve =
            if unclaimed < self.confirmation / 2 { self.reserve / 2 } else { self.reserve };
        Self {
            confirmation: self.confirmation.min(unclaimed + self.reserve - reserve),
            reserve,
            ..*self
        }
    }

    /// The plan with a reserve of all that is `left`, if that is nearly another validation.
    pub fn after_validation(&self, left: Option<usize>) -> Self {
        let spare = left.map_or(0, |left| left.saturating_sub(self.baseline + self.repeat));
        let more = if 5 * spare >= 4 * self.validation { spare.min(self.validation) } else { 0 };
        Self { reserve: self.reserve.max(more), ..*self }
    }

    /// The repeat and the baseline, as far as `left` runs allow.
    pub fn extras(&self, left: Option<usize>) -> Self {
        let left = left.unwrap_or(usize::MAX);
        let repeat = self.repeat.min(left);
        let spare = (left - repeat).saturating_sub(self.steps) / 3;
        let baseline =
            if self.baseline == 0 { 0 } else { self.baseline.max(spare).min(left - repeat) };
        Self { repeat, baseline, ..*self }
    }

    /// The runs for the steps, which come last and take what is left.
    pub fn steps(&self, left: Option<usize>) -> usize {
        left.map_or(self.steps, |left| left.min(self.useful_steps))
    }

    /// The chance of passing its validation that the winner should have.
    pub fn safe_chance(&self) -> f64 {
        match (self.validation, self.reserve) {
            (0, _) => 0.5,
            (_, 0) => 0.85,
            _ => 0.6,
        }
    }
}
