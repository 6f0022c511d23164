//! Comparing named designs on common random numbers.

mod result;
mod summary;

use indexmap::IndexMap;
use simprove_core::text::counted;
use simprove_core::{Error, Parameters, Result};
use simprove_search::contest::Rules;
use simprove_search::{Record, Validation};

pub use result::{Comparison, Difference, Scenario, SelectionResult, Spread};

use crate::selection::{self, Entrant};
use crate::{
    Driver, Goal, MAX_RUNS, Options, Phase, Point, Request, Selection, Stored, Study, drive,
};
use summary::Samples;

const MAX_SCENARIOS: usize = 10_000;
const USUAL_REPLICATIONS: usize = 20;

/// Runs each of a study's `scenarios` (or its `grid`, or else the model's presets) on the same
/// seeds, and compares each with the first. With `indifference` it also selects the best.
pub fn compare(study: &Study, options: &mut Options) -> Result<Comparison> {
    let study = &prepared(study)?;
    let count = study.scenarios.len();
    let share = if study.indifference.is_some() { 4 } else { 1 };
    let affordable = study.runs.unwrap_or(MAX_RUNS) / count;
    let seeks_precision = study.precision.is_some() || study.relative_precision.is_some();
    let first = study.settings.replications.unwrap_or(match study.runs {
        Some(_) if !seeks_precision => (affordable / share).max(1),
        _ => USUAL_REPLICATIONS.min(affordable).max(1),
    });
    if first > affordable {
        let cause = format!(
            "{} of {} exceed the runs allowed",
            counted(count, "scenario"),
            counted(first, "run")
        );
        return Err(study.place("runs").error(cause).fix("raise `runs`, or lower `replications`"));
    }
    drive(study, "compare", options, |driver| {
        let points: Vec<Point> =
            study.scenarios.values().map(|values| driver.point(values)).collect();
        let mut samples = Samples::new(study);
        let most = study.max_replications.min(affordable / share).max(first);
        let mut wanted = first;
        driver.allow_time(if study.indifference.is_some() { 0.4 } else { 1.0 });
        while samples.replications() < wanted && !driver.out_of_time() {
            driver.progress().total = Some(wanted * count);
            let replications = samples.replications() as u32..wanted as u32;
            let positions =
                driver.run_all(Request::each(&points, Phase::Validation, replications))?;
            driver.require_success()?;
            samples.add(driver.log(), &positions);
            wanted = samples.replications_for_precision(driver.log()).min(most);
        }
        let cut_short = driver.out_of_time();
        driver.allow_time(1.0);
        driver.progress().total = study.runs;
        let selection = match study.indifference {
            Some(_) => Some(select(study, driver, &points, samples.replications())?),
            None => None,
        };
        Ok(samples.comparison(driver.log(), selection, cut_short))
    })
}

/// Selects the best of a study's scenarios by the procedure of Kim and Nelson (2001): with the
/// study's confidence, the choice is the best or within `indifference` of it.
pub fn select_best(study: &Study, options: &mut Options) -> Result<SelectionResult> {
    let study = &prepared(study)?;
    study.indifference.ok_or_else(|| study.missing("indifference", "0.5"))?;
    drive(study, "select", options, |driver| {
        let points: Vec<Point> =
            study.scenarios.values().map(|values| driver.point(values)).collect();
        let selection = select(study, driver, &points, USUAL_REPLICATIONS)?;
        let (goal, tally) = (study.require_goal()?, driver.log().tally(study));
        Ok(SelectionResult {
            format: SelectionResult::format(),
            metric: goal.name.clone(),
            minimize: goal.minimize,
            notes: tally.failure_note().into_iter().collect(),
            selection,
            tally,
        })
    })
}

fn select(
    study: &Study,
    driver: &mut Driver,
    points: &[Point],
    replications: usize,
) -> Result<Selection> {
    let rules = Rules {
        limits: study.limits.iter().map(|limit| limit.kind).collect(),
        validation: Validation { runs: replications, confidence: study.confidence },
        safe_chance: 0.5,
        indifference: study.indifference,
        head_start: 0.0,
        n0: study.n0,
        runs: study.runs.unwrap_or(MAX_RUNS).saturating_sub(driver.log().runs().len()),
        max_replications: study.max_replications,
        batch: study.batch,
    };
    if rules.runs < 2 * points.len() {
        let error = study.place("runs").error("too few runs are left to select the best");
        return Err(error.fix("raise `runs`"));
    }
    let entrant = |(name, &point): (&String, &Point)| Entrant {
        name: name.clone(),
        point,
        prior: Record::new(study.limits.len()),
    };
    let entrants: Vec<Entrant> = study.scenarios.keys().zip(points).map(entrant).collect();
    let contest = selection::hold(driver, &rules, &entrants, 0, &[])?;
    driver.require_success()?;
    Ok(Selection::of(&contest, &rules, &entrants, study.require_goal()?, driver))
}

/// The study with its scenarios spelt out, and cost or profit as the objective if it names none.
pub(crate) fn prepared(study: &Study) -> Result<Study> {
    let mut study = Study { scenarios: scenarios(study)?, ..study.clone() };
    if let ([], [.., total, _, profit]) = (&study.goals[..], &study.costs.metric_names()[..]) {
        let earns =
            study.costs.terms().iter().any(|t| t.kind == simprove_core::cost::TermKind::Revenue);
        study.goals = vec![if earns { Goal::new(profit, false) } else { Goal::new(total, true) }];
    }
    if study.indifference.is_some() || study.goals.len() > 1 {
        study.require_goal()?;
    }
    if study.indifference.is_some() && study.scenarios.len() < 2 {
        return Err(study
            .place("scenarios")
            .error("there is only one scenario to select from")
            .fix("add another"));
    }
    Ok(study)
}

fn scenarios(study: &Study) -> Result<IndexMap<String, Parameters>> {
    let too_many = || {
        let error = Error::input(format!("there are more than {MAX_SCENARIOS} scenarios"));
        error.at(&study.place(if study.grid { "grid" } else { "scenarios" })).fix("use `optimize`")
    };
    let presets = &study.model.info().presets;
    let scenarios: IndexMap<String, Parameters> = match &study.space {
        _ if !study.scenarios.is_empty() => study.scenarios.clone(),
        Some(space) if study.grid => {
            let designs = simprove_search::every_design(space).ok_or_else(too_many)?;
            let named = |values: Parameters| {
                let words = values.iter().map(|(name, value)| format!("{name} = {value}"));
                (words.collect::<Vec<_>>().join(", "), values)
            };
            designs.take(MAX_SCENARIOS + 1).map(|design| named(space.parameters(&design))).collect()
        }
        _ if presets.is_empty() => IndexMap::new(),
        _ => [("default".into(), Parameters::new())].into_iter().chain(presets.clone()).collect(),
    };
    match scenarios.len() {
        0 => Err(study.missing("scenarios", "{today: {}, other: {NAME: VALUE}}")),
        1..=MAX_SCENARIOS => Ok(scenarios),
        _ => Err(too_many()),
    }
}
