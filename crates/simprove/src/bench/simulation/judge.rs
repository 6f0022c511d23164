//! Post-replication: what a design is really worth, and whether it keeps the limits.

use simprove_core::random::{Purpose, Seeds};
use simprove_core::space::{Design, Space};
use simprove_core::stats::Moments;
use simprove_core::{Failure, FailureKind, Result};
use simprove_profiles::run::{BATCH_COLUMNS, BLANK};
use simprove_search::{Record, Verdict};

use super::SimulationProblem;
use crate::bench::schedule::check;
use crate::evaluator::Inline;
use crate::{Evaluator, Interrupt, Scorer, Setting, Study, Task};

/// Runs a study's model on this thread and scores each run.
pub(super) struct Simulator<'p> {
    study: &'p Study,
    evaluator: Inline<'p>,
    scorer: Scorer,
    /// The latest design, and its values with the fixed ones.
    latest: (Option<Design>, Setting),
    finished: Vec<(usize, simprove_core::Outcome)>,
}

impl<'p> Simulator<'p> {
    pub fn new(study: &'p Study) -> Result<Self> {
        let scorer = Scorer::new(study)?;
        let names = study.require_space()?.names().into_iter().chain(study.fixed.keys().cloned());
        let latest = (None, Setting { names: names.collect(), values: [].into() });
        Ok(Self {
            study,
            evaluator: Inline::new(&*study.model, scorer.wanted()),
            scorer,
            latest,
            finished: Vec::new(),
        })
    }

    pub fn run(&mut self, design: &Design, seed: u64) -> Result<Result<Box<[f64]>, Failure>> {
        let (latest, setting) = &mut self.latest;
        if latest.as_ref() != Some(design) {
            setting.values = self
                .study
                .require_space()?
                .values(design)
                .chain(self.study.fixed.values().cloned())
                .collect();
            *latest = Some(design.clone());
        }
        self.evaluator.submit(Task { ticket: 0, setting: setting.clone(), seed });
        self.evaluator.wait(std::time::Duration::ZERO, &mut self.finished)?;
        let (_, outcome) = self.finished.pop().expect("an inline evaluator finishes its run");
        Ok(self.scorer.score(setting, outcome)?.map(|scored| scored.scores))
    }
}

/// Why a design may not be run, if it may not.
pub(super) fn refusal(space: &Space, design: &Design) -> Option<String> {
    let mut values = space.decisions().iter().zip(design.iter());
    if design.len() != space.decisions().len()
        || values.any(|(decision, &x)| decision.nearest(x) != x)
    {
        return Some("the design is not among those that the decisions allow".into());
    }
    space.broken_rule(design).map(|rule| format!("the design breaks the constraint `{rule}`"))
}

/// A design's fresh estimate.
pub(super) struct Judgement {
    pub feasible: bool,
    pub mean: f64,
    error: f64,
    /// The largest mean excess over a limit.
    violation: f64,
    pub batches: Vec<f64>,
    /// Why it has no value.
    pub failure: Option<Failure>,
}

impl Judgement {
    pub fn censored() -> Self {
        Self {
            feasible: false,
            mean: f64::NAN,
            error: f64::NAN,
            violation: BLANK,
            batches: Vec::new(),
            failure: None,
        }
    }

    /// `feasible`, `objective`, `objective_se` and `violation`.
    pub fn cells(&self) -> [f64; 4] {
        [f64::from(self.feasible), self.mean, self.error, self.violation]
    }
}

pub(super) struct Judge<'p> {
    protocol: &'p SimulationProblem,
    simulator: Simulator<'p>,
    interrupt: &'p Interrupt,
}

impl<'p> Judge<'p> {
    pub fn new(protocol: &'p SimulationProblem, interrupt: &'p Interrupt) -> Result<Self> {
        Ok(Self { protocol, simulator: Simulator::new(&protocol.study)?, interrupt })
    }

    /// Estimates the objective from `runs` runs. A design is feasible only if runs show it: while
    /// a limit is undecided their number grows tenfold, up to that of the problem's validation.
    pub fn judge(
        &mut self,
        design: &Design,
        seeds: Seeds,
        purpose: Purpose,
        runs: usize,
    ) -> Result<Judgement> {
        let problem = &self.protocol.search;
        if let Some(cause) = refusal(&problem.space, design) {
            return Ok(Judgement {
                failure: Some(Failure::new(FailureKind::BadInput, cause)),
                ..Judgement::censored()
            });
        }
        let (mut record, mut wanted, mut failure) = (Record::new(problem.limits.len()), runs, None);
        let verdict = loop {
            for replication in record.count() as u32..wanted as u32 {
                check(self.interrupt)?;
                let scores = self.simulator.run(design, seeds.get(purpose, replication))?;
                record.push(replication, scores.as_deref().ok());
                failure = failure.or(scores.err());
                // A design that has only ever failed is not worth all its runs.
                if record.failures() == 10 && record.count() == 10 {
                    break;
                }
            }
            if record.unreliable() {
                return Ok(Judgement { failure, ..Judgement::censored() });
            }
            let verdicts = (problem.limits.iter().enumerate()).map(|(i, limit)| {
                Verdict::of(limit.interval(&record.moments(1 + i), problem.validation.confidence))
            });
            match verdicts.max().unwrap_or(Verdict::Feasible) {
                Verdict::Undecided if wanted < problem.validation.runs => {
                    wanted = (10 * wanted).min(problem.validation.runs)
                }
                verdict => break verdict,
            }
        };
        let sign = if self.protocol.maximize { -1.0 } else { 1.0 };
        let values: Vec<f64> =
            record.values(0).take(runs).map(|value| sign * value + 0.0).collect();
        let moments: Moments = values.iter().copied().collect();
        let batches = values.chunks(self.protocol.post_replications / BATCH_COLUMNS.len());
        Ok(Judgement {
            feasible: verdict == Verdict::Feasible,
            mean: moments.mean(),
            error: moments.standard_error(),
            violation: (1..=problem.limits.len())
                .map(|i| record.moments(i).mean())
                .reduce(f64::max)
                .unwrap_or(BLANK),
            batches: batches
                .map(|batch| batch.iter().copied().collect::<Moments>().mean())
                .collect(),
            failure: None,
        })
    }
}
