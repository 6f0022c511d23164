//! What a reader of the result must be told in words.

use simprove_core::Kind;
use simprove_core::space::Domain;
use simprove_core::text::{counted, readable};
use simprove_search::Verdict;

use super::{OptimizationResult, Step};
use crate::jumps::Jumps;
use crate::{Driver, Study};

pub(super) const INTERRUPTED: &str = "The study was interrupted. This is the best design so far; \
    its value is the search's own mean, which is optimistic and has no interval.";

pub(super) fn write(
    study: &Study,
    driver: &Driver,
    result: &OptimizationResult,
    jumps: Jumps,
    repeatable: bool,
    cut_short: bool,
) -> Vec<String> {
    let (best, tally) = (&result.assessment, &result.tally);
    let mut notes = Vec::new();
    let mut note = |applies: bool, text: String| notes.extend(applies.then_some(text));

    note(
        !best.validated,
        "The value is unvalidated: it is the search's own mean, which is optimistic and has no interval."
            .into(),
    );
    note(cut_short, "The study stopped at its `time_limit`, before all its runs were made.".into());
    note(
        best.verdict == Verdict::Infeasible,
        "No design was found that keeps the limits. This one is the nearest miss: raise `runs`, \
         widen the decisions or relax a limit."
            .into(),
    );
    note(
        best.validated && best.verdict == Verdict::Undecided,
        format!(
            "{} cannot tell whether this design keeps every limit, so do not rely on it yet. \
             Raise `runs` or `validation`.",
            counted(best.replications, "fresh run")
        ),
    );
    if let Some(size) = jumps.unseen_in(&best.value()).filter(|_| best.validated) {
        note(
            true,
            format!(
                "At similar designs the objective now and then jumps {} by about {}. No fresh run of \
                 this one did, so its interval allows for that. A larger `validation` narrows it.",
                if size > 0.0 { "up" } else { "down" },
                readable(size.abs(), 2)
            ),
        );
    }
    for limit in &study.limits {
        let needed = limit.kind.least_runs(study.confidence);
        note(
            best.validated && best.replications < needed,
            format!("Showing `{}` takes a `validation` of at least {needed} runs.", limit.text),
        );
    }
    tally.failure_note().into_iter().for_each(|text| note(true, text));
    note(
        best.failed_replications > 0,
        format!(
            "This design itself failed in {} of {}. Its value is the mean of the others; for the \
             limits, a failed run counts as its worst.",
            best.failed_replications,
            counted(best.replications, "run")
        ),
    );
    driver.log().seed_note(study).into_iter().for_each(|text| note(true, text));
    note(
        !repeatable,
        "The model is not repeatable: the same parameters and seed gave different results, so it \
         ignores its seed at least in part. The intervals hold, but designs cannot share their \
         random numbers, and the study cannot be reproduced."
            .into(),
    );
    note(
        study.runs.is_some_and(|runs| tally.runs > runs),
        "The resumed study needed a new validation, which took it beyond `runs`.".into(),
    );
    notes.extend(better_neighbour(study, result));
    notes.extend(decisions(study, result));
    notes
}

/// A single step that clearly improves the objective and, by its means, keeps the limits.
fn better_neighbour(study: &Study, result: &OptimizationResult) -> Option<String> {
    let sign = if result.minimize { 1.0 } else { -1.0 };
    let keeps_limits = |step: &Step| {
        study.limits.iter().zip(&result.assessment.constraints).all(|(limit, now)| {
            limit.direction * (now.estimate.mean + step.limits[&limit.quantity].mean - limit.bound)
                <= 0.0
        })
    };
    let improves = |step: &&Step| {
        step.failures == 0
            && sign * step.change.mean + step.change.margin() < 0.0
            && keeps_limits(step)
    };
    let steps = result.steps.iter().filter(improves);
    let step = steps.min_by(|a, b| (sign * a.change.mean).total_cmp(&(sign * b.change.mean)))?;
    Some(format!(
        "With {} the objective is better by about {}{}. More `runs` may settle on it.",
        crate::describe([(&*step.decision, &step.to)]),
        readable(step.change.mean.abs(), 2),
        if study.limits.is_empty() {
            ""
        } else {
            ", but that design was not shown to keep the limits"
        }
    ))
}

fn decisions(study: &Study, result: &OptimizationResult) -> Vec<String> {
    let (mut guessed, mut at_edge) = (Vec::new(), Vec::new());
    for decision in &result.decisions {
        let Domain::Range(range) = &decision.domain else { continue };
        let declared = study.model.info().parameter(&decision.name).ok().flatten();
        if range.low == range.high {
            continue;
        }
        if declared.is_none_or(|parameter| parameter.kind == Kind::Any) {
            guessed.push(format!("`{}` as {decision}", decision.name));
        }
        let (least, most) = declared.map_or((None, None), |p| (p.low, p.high));
        let value = result.best_parameters[&decision.name].number();
        let at_low = value == Some(range.low) && range.low != 0.0 && least != value;
        if at_low || value == Some(range.high) && most != value {
            at_edge.push(format!("`{}` = {}", decision.name, readable(value.unwrap_or(0.0), 6)));
        }
    }
    let listed = |items: &[String]| match items.len() {
        0..=6 => items.join(", "),
        count => format!("{} and {} more", items[..5].join(", "), count - 5),
    };
    let edge =
        format!("A wider range may hold a better design: {} is at an end.", listed(&at_edge));
    let reading = format!("Searched {}.", listed(&guessed));
    [(at_edge, edge), (guessed, reading)]
        .into_iter()
        .filter(|n| !n.0.is_empty())
        .map(|n| n.1)
        .collect()
}
