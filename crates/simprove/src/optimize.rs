//! The main job: search, compare the finalists, then estimate the winner on seeds it has not seen.

mod exploration;
mod notes;
mod plan;
mod result;
mod steps;
mod validation;

use simprove_core::space::Design;
use simprove_core::{ErrorKind, Result};
use simprove_search::contest::{self, Rules};
use simprove_search::{Validation, Verdict};

pub use result::{Assessment, Baseline, Evaluation, OptimizationResult, Step, SweepPoint};

use crate::selection::{self, Entrant};
use crate::{Driver, Options, OutputLimit, Phase, Selection, Study, drive};
use exploration::Exploration;
use plan::Plan;
use validation::Sample;

/// Finds the best design of a study, and says how far to trust it.
///
/// If it is interrupted after a first successful run, the result has the best design so far and
/// `interrupted` set, and only the journal is written.
pub fn optimize(study: &Study, options: &mut Options) -> Result<OptimizationResult> {
    let mut so_far = None;
    let outcome = drive(study, "optimize", options, |driver| {
        let budget = Budget::new(study, driver)?;
        let mut exploration = Exploration::new(study, driver, &study.limits, &budget.plan, 0)?;
        let result = whole_job(study, driver, &mut exploration, &budget);
        if result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Interrupted) {
            so_far = exploration.interrupted(driver);
        }
        result
    });
    match (outcome, so_far) {
        (Err(error), Some(so_far)) if error.kind() == ErrorKind::Interrupted => Ok(so_far),
        (outcome, _) => outcome,
    }
}

/// Checks all that [`optimize`] would check before its first run.
pub(crate) fn check(study: &Study) -> Result<()> {
    drive(study, "optimize", &mut Options::default(), |driver| {
        let Budget { plan, .. } = Budget::new(study, driver)?;
        Exploration::new(study, driver, &study.limits, &plan, 0).map(drop)
    })
}

/// The runs and the time of one solve: the study's own, or one for a bound of its sweep.
struct Budget {
    plan: Plan,
    /// The number of runs in the log at which the solve must end.
    end: Option<usize>,
    /// Where it begins and ends, as shares of the time limit.
    time: (f64, f64),
}

impl Budget {
    /// The study's own solve, which has twice the share of each in its sweep.
    fn new(study: &Study, driver: &Driver) -> Result<Self> {
        study.require_goal()?;
        let shares = 2 + study.sweep.as_ref().map_or(0, |sweep| sweep.bounds.len());
        let end = study.runs.map(|runs| (runs * 2).div_ceil(shares));
        let earlier = driver.log().runs().iter();
        let unusable = earlier.filter(|run| run.request.phase != Phase::Search).count();
        // A resumed study gets a fresh validation even if earlier ones have eaten the budget.
        let runs = end.map(|end| end.saturating_sub(unusable).max(end / 2).max(1));
        let plan = Plan::new(study, &study.limits, runs, true)?;
        Ok(Self { plan, end, time: (0.0, 2.0 / shares as f64) })
    }

    fn allow_time(&self, driver: &mut Driver, share: f64) {
        driver.allow_time(self.time.0 + share * (self.time.1 - self.time.0));
    }

    fn left(&self, driver: &Driver) -> Option<usize> {
        self.end.map(|end| end.saturating_sub(driver.log().runs().len()))
    }
}

/// The design that one solve ends with.
struct Choice {
    design: Design,
    sample: Sample,
    selection: Option<Selection>,
}

fn whole_job(
    study: &Study,
    driver: &mut Driver,
    exploration: &mut Exploration,
    budget: &Budget,
) -> Result<OptimizationResult> {
    driver.progress().total = study.runs.or(budget.plan.total());
    let choice = solve(study, driver, exploration, budget)?;
    let mut result =
        exploration.result(driver, &choice.design, choice.sample.assess(study, driver));
    result.selection = choice.selection;
    let mut repeatable = true;
    if choice.sample.is_fresh() {
        budget.allow_time(driver, 1.0);
        let extras = budget.plan.extras(budget.left(driver));
        repeatable = extras.repeat == 0 || choice.sample.repeats(driver)?;
        result.baseline = steps::baseline(study, driver, &choice.sample, extras.baseline)?;
        let runs = budget.plan.steps(budget.left(driver));
        result.steps = steps::around(study, driver, &choice.design, &choice.sample, runs)?;
    }
    let cut_short = exploration.ran_out_of_time || driver.out_of_time();
    result.sweep = sweep(study, driver, budget)?;
    result.tally = driver.log().tally(study);
    result.notes = notes::write(study, driver, &result, repeatable, cut_short);
    Ok(result)
}

fn solve(
    study: &Study,
    driver: &mut Driver,
    exploration: &mut Exploration,
    budget: &Budget,
) -> Result<Choice> {
    let validates = budget.plan.validation > 0;
    budget.allow_time(driver, if validates { 0.65 } else { 1.0 });
    exploration.explore(driver)?;
    let plan = budget.plan.after_search(budget.left(driver));
    let limits = exploration.limits.clone();
    let finalists = finalists(study, exploration, &plan)?;
    if !validates && finalists.len() == 1 {
        let sample = exploration.sample(driver, &finalists[0]);
        return Ok(Choice { design: finalists[0].clone(), sample, selection: None });
    }

    budget.allow_time(driver, if validates { 0.8 } else { 1.0 });
    let rules = Rules {
        limits: limits.iter().map(|limit| limit.kind).collect(),
        validation: Validation { runs: plan.validation, confidence: study.confidence },
        safe_chance: plan.safe_chance(),
        indifference: study.indifference,
        n0: study.n0,
        runs: plan.confirmation,
        max_replications: study.max_replications,
        batch: study.batch,
    };
    let entrants: Vec<Entrant> = finalists.iter().map(|d| exploration.entrant(driver, d)).collect();
    let first = driver.log().fresh_replication(Phase::Confirmation);
    let contest = selection::hold(driver, &rules, &entrants, first)?;
    let mut selection = Some(Selection::of(&contest, &rules, &entrants, exploration.goal, driver))
        .filter(|selection| selection.runs > 0);
    let mut winner = contest.standing().winner;

    budget.allow_time(driver, 1.0);
    let mut sample = Sample::new(entrants[winner].point, &limits, exploration.shifts.clone());
    sample.extend(driver, plan.validation)?;
    if sample.is_fresh() && plan.reserve > 0 && sample.verdict(study, driver) != Verdict::Feasible {
        // One more try, and only one: each errs at most α/2 of the time, so both at most α.
        let own_chance = sample.chance_with_more(study, driver, plan.reserve);
        match contest.reserve(winner) {
            Some((reserve, chance))
                if own_chance < plan.safe_chance().min(chance) && chance > 0.1 =>
            {
                let mut second = sample.for_point(entrants[reserve].point);
                second.extend(driver, plan.reserve)?;
                if second.is_fresh()
                    && second.verdict(study, driver) < sample.verdict(study, driver)
                {
                    (winner, sample) = (reserve, second);
                    selection.iter_mut().for_each(|selection| selection.overrule(reserve));
                }
            }
            _ if sample.verdict(study, driver) == Verdict::Undecided => {
                sample.extend(driver, plan.reserve)?
            }
            _ => {}
        }
    }
    if !sample.is_fresh() {
        sample = exploration.sample(driver, &finalists[winner]);
    }
    sample.require_success(study, driver)?;
    Ok(Choice { design: finalists[winner].clone(), sample, selection })
}

/// The designs that the search cannot rule out, as far as the confirmation can afford them.
fn finalists(study: &Study, exploration: &Exploration, plan: &Plan) -> Result<Vec<Design>> {
    let (most, runs_each) =
        if study.indifference.is_some() { (100, 2 * study.n0) } else { (10, 10) };
    let least = study.confirm_top.min(plan.confirmation / contest::LEAST_RUNS);
    let affordable =
        if least < 2 { 1 } else { (plan.confirmation / runs_each).min(most).max(least) };
    // Under limits a reserve is wanted even if there are no runs for a contest.
    let shortlist = exploration.shortlist(affordable.max(if plan.reserve > 0 { 2 } else { 1 }))?;
    if !study.limits.is_empty() {
        return Ok(shortlist);
    }
    let records: Vec<_> = shortlist.iter().map(|design| exploration.record(design)).collect();
    let kept = contest::screen(&records.iter().collect::<Vec<_>>(), least, study.confidence);
    Ok(kept.into_iter().map(|i| shortlist[i].clone()).collect())
}

/// Solves again for each bound of the sweep, starting from all the search runs so far.
fn sweep(study: &Study, driver: &mut Driver, main: &Budget) -> Result<Vec<SweepPoint>> {
    let Some(sweep) = &study.sweep else { return Ok(Vec::new()) };
    let (mut points, count) = (Vec::new(), sweep.bounds.len());
    for (done, &bound) in sweep.bounds.iter().enumerate() {
        let mut limits: Vec<OutputLimit> = study.limits.clone();
        limits[sweep.limit] = limits[sweep.limit].with_bound(bound);
        let spent = driver.log().runs().len();
        let runs = study.runs.map(|runs| runs.saturating_sub(spent) / (count - done));
        let plan = Plan::new(study, &limits, runs.map(|runs| runs.max(1)), false)?;
        let time = |solves: usize| main.time.1 + (1.0 - main.time.1) * solves as f64 / count as f64;
        let budget =
            Budget { plan, end: runs.map(|runs| spent + runs), time: (time(done), time(done + 1)) };
        let mut exploration = Exploration::new(study, driver, &limits, &budget.plan, 1 + done)?;
        let choice = solve(study, driver, &mut exploration, &budget)?;
        points.push(SweepPoint {
            constraint: limits[sweep.limit].text.clone(),
            bound,
            best_parameters: study.require_space()?.parameters(&choice.design),
            assessment: choice.sample.assess(study, driver),
        });
    }
    Ok(points)
}
