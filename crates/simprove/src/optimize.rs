//! The main job: search, compare the finalists, then estimate the winner on seeds it has not seen.

mod choice;
mod exploration;
mod notes;
mod plan;
mod result;
mod steps;
mod validation;

use simprove_core::{ErrorKind, Result};

pub use result::{Assessment, Baseline, Evaluation, OptimizationResult, Step, SweepPoint};

use crate::{Driver, Options, OutputLimit, Phase, Study, drive};
use choice::choose;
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

fn whole_job(
    study: &Study,
    driver: &mut Driver,
    exploration: &mut Exploration,
    budget: &Budget,
) -> Result<OptimizationResult> {
    driver.progress().total = study.runs.or(budget.plan.total());
    let mut choice = choose(study, driver, exploration, budget)?;
    let (mut baseline, mut steps, mut repeatable) = (None, Vec::new(), true);
    if choice.sample.is_fresh() {
        let extras = budget.plan.extras(budget.left(driver));
        repeatable = extras.repeat == 0 || choice.sample.repeats(driver)?;
        baseline = choice.against_today(study, driver, extras.baseline, budget.left(driver))?;
        let runs = budget.plan.steps(budget.left(driver));
        steps = steps::around(study, driver, &choice.design, &choice.sample, runs)?;
    }
    let cut_short = exploration.ran_out_of_time || driver.out_of_time();
    let sweep = sweep(study, driver, budget)?;
    let assessment = choice.sample.assess(study, driver);
    let mut result = exploration.result(driver, &choice.design, assessment);
    (result.selection, result.baseline) = (choice.selection, baseline);
    (result.steps, result.sweep) = (steps, sweep);
    let jumps = choice.sample.jumps(driver, 0, study.goals[0].sign());
    result.notes = notes::write(study, driver, &result, jumps, repeatable, cut_short);
    Ok(result)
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
        let choice = choose(study, driver, &mut exploration, &budget)?;
        points.push(SweepPoint {
            constraint: limits[sweep.limit].text.clone(),
            bound,
            best_parameters: study.require_space()?.parameters(&choice.design),
            assessment: choice.sample.assess(study, driver),
        });
    }
    Ok(points)
}
