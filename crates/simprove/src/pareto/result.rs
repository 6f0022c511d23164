//! What a front search found.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use simprove_core::json::Real;
use simprove_core::space::Decision;
use simprove_core::stats::{Estimate, Moments};
use simprove_core::text::counted;
use simprove_core::{Parameters, Result};
use simprove_search::Verdict;
use simprove_search::pareto::{Candidate, Front, Sense, Status, hypervolume};

use super::Job;
use crate::jumps::{Jumps, Seen};
use crate::{Goal, LimitEstimate, Log, Stored, Tally};

/// The trade-off between a study's objectives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ParetoResult {
    /// The name and version of this format.
    pub format: String,
    /// Each objective with its sense.
    pub objectives: IndexMap<String, Sense>,
    /// The designs that no other dominated in the search, by rising first objective. Their values
    /// come from later runs, so those that are undecided may seem to dominate one another.
    pub front: Vec<ParetoDesign>,
    /// If no design keeps the limits, the one that comes nearest.
    pub nearest_miss: Option<ParetoDesign>,
    /// The best verdict on any design of the front, or else that on the nearest miss.
    pub verdict: Verdict,
    /// The volume that the front dominates up to `reference`, unless that takes too long to find.
    pub hypervolume: Option<Real>,
    /// The front's worst value in each objective, moved out by a tenth of its extent.
    pub reference: Vec<Real>,
    /// The fewest search runs of any design.
    pub replications: usize,
    /// What a reader must know.
    pub notes: Vec<String>,
    /// The runs and failures, and what is needed to reproduce them.
    #[serde(flatten)]
    pub tally: Tally,
    /// What was searched; nothing if the designs are scenarios.
    pub decisions: Vec<Decision>,
    /// Every design that was run, in the order of the grid, or else as first tried.
    pub designs: Vec<ParetoDesign>,
}

impl Stored for ParetoResult {
    const FORMAT: &str = "simprove-pareto";
    const VERSION: u32 = 1;
}

/// One design of a front search.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ParetoDesign {
    /// The name of its scenario, or else its values in words.
    pub name: String,
    /// Its values, beside the fixed ones.
    pub parameters: Parameters,
    /// The mean of each objective, a failed run counting as the design's worst.
    pub objectives: IndexMap<String, Real>,
    /// The same means with their intervals.
    pub estimates: IndexMap<String, Estimate>,
    /// Whether it is listed in the front.
    pub on_front: bool,
    /// What the runs show about that, at the study's confidence.
    pub status: Status,
    /// Whether its values come from fresh runs, rather than from those of the search.
    pub validated: bool,
    /// Whether it is the study's `start`.
    pub is_start: bool,
    /// How many runs it had, of both kinds.
    pub runs: usize,
    /// How many of them failed.
    pub failures: usize,
    /// The worst verdict on any limit. Only fresh runs can make it feasible.
    pub verdict: Verdict,
    /// Each limit on outputs.
    pub constraints: Vec<LimitEstimate>,
}

impl ParetoDesign {
    fn new(job: &Job, candidate: &Candidate, found: &Front, on_front: bool, seen: &[Seen]) -> Self {
        let (study, Candidate { design, search, fresh, .. }) = (job.study, candidate);
        let validated = fresh.count() > 0;
        let record = if validated { fresh } else { search };
        let jumps = |score: usize| match validated {
            true => seen[score].near(fresh.values(score)),
            false => Jumps::default(),
        };
        let estimate = |(score, goal): (usize, &Goal)| {
            let values: Moments =
                record.values(score).map(|value| goal.sign() * value + 0.0).collect();
            let mut estimate =
                jumps(score).allow_in(values.estimate(study.confidence), study.confidence);
            if on_front && !validated {
                (estimate.low, estimate.high) = (f64::NAN, f64::NAN);
            }
            (goal.name.clone(), estimate)
        };
        let estimates: IndexMap<_, _> = study.goals.iter().enumerate().map(estimate).collect();
        let (goals, confidence) = (study.goals.len(), found.verdict_confidence);
        let mut constraints =
            LimitEstimate::of_record(&study.limits, record, goals, confidence, |i| {
                jumps(goals + i)
            });
        for limit in constraints.iter_mut().filter(|_| !validated) {
            limit.verdict = limit.verdict.max(Verdict::Undecided);
        }
        let verdict = LimitEstimate::overall(&constraints);
        let (scenario, parameters) = job.meaning(design);
        let words = || crate::describe(parameters.iter().map(|(name, value)| (&**name, value)));
        Self {
            name: scenario.cloned().unwrap_or_else(words),
            objectives: estimates.iter().map(|(name, e)| (name.clone(), Real(e.mean))).collect(),
            status: match candidate.status {
                Status::On if verdict != Verdict::Feasible || !on_front => Status::Undecided,
                status => status,
            },
            is_start: study.start.as_ref() == Some(design),
            runs: search.count() + fresh.count(),
            failures: search.failures() + fresh.failures(),
            parameters,
            estimates,
            on_front,
            validated,
            verdict,
            constraints,
        }
    }

    fn value(&self, objective: usize) -> f64 {
        self.objectives[objective].0
    }
}

impl ParetoResult {
    pub(super) fn new(job: &Job, found: &Front, log: &Log, cut_short: bool) -> Self {
        let (study, seen) = (job.study, Seen::of_each_score(job.study, log));
        let design = |index: usize| {
            ParetoDesign::new(
                job,
                &found.candidates[index],
                found,
                found.front.contains(&index),
                &seen,
            )
        };
        let mut order: Vec<usize> = (0..found.candidates.len()).collect();
        if study.grid {
            let position = |&x: &f64| x as usize;
            order.sort_by_cached_key(|&i| {
                Vec::from_iter(found.candidates[i].design.iter().map(position))
            });
        }
        let designs: Vec<ParetoDesign> = order.into_iter().map(design).collect();
        let mut front: Vec<ParetoDesign> = designs.iter().filter(|d| d.on_front).cloned().collect();
        front.sort_by(|a, b| a.value(0).total_cmp(&b.value(0)));
        let nearest_miss = found.nearest_miss.map(design);
        let verdicts = front.iter().chain(&nearest_miss).map(|design| design.verdict);
        let beyond = |(j, goal): (usize, &Goal)| {
            let scores = || front.iter().map(|design| goal.sign() * design.value(j));
            let (best, worst) =
                (scores().fold(f64::NAN, f64::min), scores().fold(f64::NAN, f64::max));
            let extent = if worst > best { worst - best } else { worst.abs().max(1.0) };
            Real(goal.sign() * (worst + 0.1 * extent))
        };
        let sense =
            |goal: &Goal| (goal.name.clone(), if goal.minimize { Sense::Min } else { Sense::Max });
        let mut result = Self {
            format: Self::format(),
            objectives: study.goals.iter().map(sense).collect(),
            verdict: verdicts.min().unwrap_or(Verdict::Undecided),
            hypervolume: None,
            reference: study.goals.iter().enumerate().map(beyond).collect(),
            replications: found.candidates.iter().map(|c| c.search.count()).min().unwrap_or(0),
            notes: Vec::new(),
            decisions: study.space.iter().flat_map(|space| space.decisions().to_vec()).collect(),
            front,
            nearest_miss,
            tally: log.tally(study),
            designs,
        };
        let reference: Vec<f64> = result.reference.iter().map(|value| value.0).collect();
        result.hypervolume = result.hypervolume_within(&reference).ok().map(Real);
        result.notes = result.write_notes(found.left_out, cut_short);
        result
    }

    /// The volume that the front dominates, up to a reference point of your own.
    pub fn hypervolume_within(&self, reference: &[f64]) -> Result<f64> {
        let values = self.front.iter().flat_map(|design| design.objectives.values());
        let senses: Vec<Sense> = self.objectives.values().copied().collect();
        hypervolume(&values.map(|value| value.0).collect::<Vec<_>>(), &senses, reference)
    }

    fn write_notes(&self, left_out: usize, cut_short: bool) -> Vec<String> {
        let mut notes = Vec::new();
        let mut note = |applies: bool, text: String| notes.extend(applies.then_some(text));
        let count = |on_front: bool, holds: fn(&ParetoDesign) -> bool| {
            self.designs
                .iter()
                .filter(|design| design.on_front == on_front && holds(design))
                .count()
        };
        note(
            cut_short,
            "The study stopped at its `time_limit`, before all its runs were made.".into(),
        );
        note(
            self.nearest_miss.is_some(),
            "No design was found that keeps the limits: widen the decisions or relax a limit."
                .into(),
        );
        note(
            self.front.is_empty() && self.nearest_miss.is_none(),
            "There is no front: every design that might be on it fails too often.".into(),
        );
        note(
            count(true, |design| !design.validated) > 0,
            "The front is unvalidated: its values are the search's own means, which are optimistic \
             and have no intervals."
                .into(),
        );
        let [inside, outside] =
            [true, false].map(|on| count(on, |d| d.status == Status::Undecided));
        note(
            inside + outside > 0 && !self.front.is_empty(),
            format!(
                "Undecided: {} on the front and {outside} beside it. Their intervals overlap with a \
                 rival's or reach a limit, so they may swap places with more runs.",
                counted(inside, "design"),
            ),
        );
        let unproven = count(true, |design| design.verdict != Verdict::Feasible);
        note(
            unproven > 0,
            format!(
                "Not shown to keep every limit: {} of the front. Raise `runs` or `validation` \
                 before relying on these.",
                counted(unproven, "design")
            ),
        );
        note(
            left_out > 0,
            format!(
                "Left off the front for want of runs to validate them: {} that looked efficient.",
                counted(left_out, "design")
            ),
        );
        let spreads = self.designs.iter().flat_map(|design| design.estimates.values());
        let mut spreads = spreads.filter(|estimate| estimate.std.is_finite()).peekable();
        note(
            spreads.peek().is_some() && spreads.all(|estimate| estimate.std == 0.0),
            "Every run of a design gave the same values. If the model is meant to be random, it \
             ignores its seed."
                .into(),
        );
        notes.extend(self.tally.failure_note());
        notes
    }
}
