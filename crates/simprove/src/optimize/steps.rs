//! Single steps away from the winner, on the seeds of its validation.

use simprove_core::Result;
use simprove_core::space::{Decision, Design, Domain, Space};

use super::{Sample, Step};
use crate::{Driver, Phase, Point, Study};

/// The fewest runs of a step that give a usable interval.
pub(super) const LEAST_RUNS: usize = 4;
/// A real decision moves by this share of its range.
const STRIDE: f64 = 0.05;
const MOST_CHOICES: usize = 8;

/// The most neighbours that a design of this space has.
pub(super) fn count(space: &Space) -> usize {
    let moves = |decision: &Decision| match (&decision.domain, decision.count()) {
        (Domain::Choices { choices }, _) => (choices.len() - 1).min(MOST_CHOICES),
        (_, count) => count.map_or(2, |count| (count - 1).min(2) as usize),
    };
    space.decisions().iter().map(moves).sum()
}

fn moves(decision: &Decision, from: f64) -> Vec<f64> {
    let targets: Vec<f64> = match &decision.domain {
        Domain::Choices { choices } => (0..choices.len()).map(|choice| choice as f64).collect(),
        Domain::Range(range) => [-1.0, 1.0]
            .map(|way| match range.step {
                Some(step) if decision.count() <= Some(100) => decision.nearest(from + way * step),
                step => {
                    let stride = decision.at_unit(decision.unit_of(from) + way * STRIDE);
                    if stride == from {
                        decision.nearest(from + way * step.unwrap_or(0.0))
                    } else {
                        stride
                    }
                }
            })
            .into(),
    };
    targets.into_iter().filter(|&target| target != from).take(MOST_CHOICES).collect()
}

/// The effect of each single step from the winner, for as many as `runs` runs allow.
pub(super) fn around(
    study: &Study,
    driver: &mut Driver,
    design: &Design,
    winner: &Sample,
    runs: usize,
) -> Result<Vec<Step>> {
    let space = study.require_space()?;
    let neighbours: Vec<(usize, Design)> = (space.decisions().iter().enumerate())
        .flat_map(|(i, decision)| moves(decision, design[i]).into_iter().map(move |to| (i, to)))
        .map(|(i, to)| {
            (i, design.iter().enumerate().map(|(j, &x)| if i == j { to } else { x }).collect())
        })
        .filter(|(_, neighbour): &(usize, Design)| space.allows(neighbour))
        .take(runs / LEAST_RUNS)
        .collect();
    let points: Vec<Point> =
        neighbours.iter().map(|(_, neighbour)| driver.design(neighbour)).collect();
    let samples = winner.paired(driver, &points, Phase::Step, runs / points.len().max(1))?;
    let sign = study.goals[0].sign();
    let jumps = winner.jumps(driver, 0, sign).of_difference();
    let step = |((i, neighbour), sample): (&(usize, Design), &Sample)| {
        let change =
            |score, sign| sample.less(winner, driver, score, sign).estimate(study.confidence);
        let (decision, limits) = (&space.decisions()[*i], winner.limits.iter().enumerate());
        Step {
            decision: decision.name.clone(),
            from: decision.value(design[*i]),
            to: decision.value(neighbour[*i]),
            change: jumps.allow_in(change(0, sign), study.confidence),
            limits: limits.map(|(i, l)| (l.quantity.clone(), change(1 + i, l.direction))).collect(),
            failures: sample.runs(driver).filter(|run| run.result.is_err()).count(),
        }
    };
    Ok(neighbours.iter().zip(&samples).filter(|(_, sample)| sample.len() > 0).map(step).collect())
}
