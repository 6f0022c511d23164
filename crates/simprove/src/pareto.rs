//! The trade-off between several objectives.

mod result;

use std::collections::HashMap;

use simprove_core::space::{Decision, Design, Space};
use simprove_core::{Parameters, Result, Value};
use simprove_search::pareto::{Candidates, FrontProblem, Simulator, Tell, search_front};
use simprove_search::{Method, Trial};

pub use result::{ParetoDesign, ParetoResult};

use crate::{Driver, MAX_RUNS, Options, Phase, Request, Study, drive};

/// The most designs of one front search, since each is compared with all others.
const MAX_DESIGNS: usize = 20_000;
const MAX_OBJECTIVES: usize = 12;

/// Finds the designs of a study that no other beats in every objective.
///
/// The candidates are the study's `scenarios`, its `grid`, or a Latin hypercube over its
/// `decisions`. Given `runs`, the search places designs and replications where the front is unsure.
///
/// ```
/// use std::sync::Arc;
/// use simprove::{FnModel, Options, Study, json, pareto};
///
/// let model = FnModel::new("desk", |parameters, _seed| {
///     let staff = parameters["staff"].number().unwrap_or(1.0);
///     Ok([("cost", staff), ("wait", (12.0 / staff).max(3.0))].into_iter().collect())
/// });
/// let keys = json!({"grid": {"staff": [2, 4, 6]}, "objectives": {"cost": "min", "wait": "min"}});
/// let study = Study::with_model(Arc::new(model), &keys.into())?;
/// assert_eq!(pareto(&study, &mut Options::default())?.front.len(), 2);
/// # Ok::<(), simprove::Error>(())
/// ```
pub fn pareto(study: &Study, options: &mut Options) -> Result<ParetoResult> {
    let job = Job::new(study)?;
    drive(study, "pareto", options, |driver| {
        let earlier = job.earlier_trials(driver);
        let unusable = driver.log().runs().len() - earlier.len();
        // A resumed study gets a fresh validation even if earlier ones have eaten the budget.
        let runs = study.runs.map(|runs| runs.saturating_sub(unusable).max(runs / 2));
        driver.progress().total = study.runs;
        driver.allow_time(0.7);
        let first_fresh = driver.log().fresh_replication(Phase::Validation);
        let mut runner = Runner { job: &job, driver, first_fresh, cut_short: false };
        let found = job.search(runs, earlier, &mut runner)?;
        let cut_short = runner.cut_short;
        driver.require_success()?;
        Ok(ParetoResult::new(&job, &found, driver.log(), cut_short))
    })
}

/// Checks all that [`pareto`] would check before its first run.
pub(crate) fn check(study: &Study) -> Result<()> {
    struct NoTime;
    impl Simulator for NoTime {
        fn run(&mut self, _: &[Trial], _: bool, _: &mut Tell) -> Result<()> {
            Ok(())
        }
    }
    Job::new(study)?.search(study.runs, Vec::new(), &mut NoTime).map(drop)
}

struct Job<'a> {
    study: &'a Study,
    /// The study's own, or else one choice among the names of its scenarios.
    space: Space,
    /// Nothing if the search chooses the designs.
    listed: Option<Vec<Design>>,
}

impl<'a> Job<'a> {
    fn new(study: &'a Study) -> Result<Self> {
        if !(2..=MAX_OBJECTIVES).contains(&study.goals.len()) {
            let cause = format!("a trade-off needs 2 to {MAX_OBJECTIVES} objectives");
            let fix = "write `objectives: {METRIC: min, OTHER: max}`, or use `optimize` for one";
            return Err(study.place("objectives").error(cause).fix(fix));
        }
        let too_many = |key| {
            let error = study.place(key).error(format!("there are over {MAX_DESIGNS} designs"));
            error.fix("give `decisions` and `runs`, and let the search choose among them")
        };
        let budget = study.settings.budget;
        let (space, listed) = match (&study.space, study.scenarios.is_empty()) {
            (Some(_), false) | (None, true) => {
                let cause = "the designs need exactly one of `decisions`, `grid` and `scenarios`";
                return Err(study.place("scenarios").error(cause).fix("give one of them"));
            }
            (None, false) => {
                let names = study.scenarios.keys().map(|name| Value::from(&**name)).collect();
                let designs = (0..study.scenarios.len()).map(|i| [i as f64].into_iter().collect());
                (Space::new(vec![Decision::choice("scenario", names)]), Some(designs.collect()))
            }
            (Some(space), true) if study.grid || study.method == Method::Grid => {
                if study.grid && space.count().is_none_or(|count| count > 10_000_000) {
                    return Err(too_many("grid"));
                }
                (space.clone(), Some(study.list_designs(Method::Grid, MAX_RUNS)?))
            }
            (Some(space), true) if study.runs.is_some() && study.method != Method::Random => {
                (space.clone(), None)
            }
            (Some(_), true) if budget > Some(MAX_DESIGNS) => return Err(too_many("budget")),
            (Some(space), true) => {
                let usual = study.runs.map_or(30, |runs| (runs / 10).clamp(1, MAX_DESIGNS));
                (space.clone(), Some(study.list_designs(Method::Random, budget.unwrap_or(usual))?))
            }
        };
        let count = listed.as_ref().map_or(0, Vec::len);
        if count > MAX_DESIGNS {
            return Err(too_many(if study.grid { "grid" } else { "scenarios" }));
        }
        let each = study.settings.replications.unwrap_or(5) + study.validation.unwrap_or(0);
        if study.runs.is_none() && count * each > MAX_RUNS {
            let cause = format!("the job may need more than the limit of {MAX_RUNS} runs");
            return Err(study.place("replications").error(cause).fix("ask for fewer"));
        }
        Ok(Self { study, space, listed })
    }

    fn search(
        &self,
        runs: Option<usize>,
        earlier: Vec<Trial>,
        simulator: &mut dyn Simulator,
    ) -> Result<simprove_search::pareto::Front> {
        let study = self.study;
        let problem = FrontProblem {
            candidates: match &self.listed {
                Some(designs) => Candidates::Listed(designs),
                None => Candidates::Within(&self.space, study.start.as_ref()),
            },
            objectives: study.goals.len(),
            limits: &study.limits.iter().map(|limit| limit.kind).collect::<Vec<_>>(),
            runs,
            budget: study.settings.budget,
            replications: study.settings.replications,
            validation: study.validation,
            earlier,
            batch: study.batch,
            confidence: study.confidence,
            seed: study.seed,
        };
        search_front(&problem, simulator)
    }

    /// The name of the scenario that a design stands for, if it does, and its values.
    fn meaning(&self, design: &Design) -> (Option<&String>, Parameters) {
        match self.study.scenarios.get_index(design[0] as usize) {
            Some((name, parameters)) => (Some(name), parameters.clone()),
            None => (None, self.space.parameters(design)),
        }
    }

    /// The search runs of a journal's earlier stages, which cost nothing to ask for again.
    fn earlier_trials(&self, driver: &mut Driver) -> Vec<Trial> {
        let requests = driver.log().runs().iter().map(|run| run.request);
        let mut requests: Vec<Request> = requests.filter(|r| r.phase == Phase::Search).collect();
        requests.sort_by_key(|request| request.replication);
        let listed = self.listed.iter().flatten().filter(|_| !requests.is_empty());
        let listed: HashMap<_, _> = listed.map(|d| (driver.point(&self.meaning(d).1), d)).collect();
        let trial = |request: &Request| {
            let design = listed.get(&request.point).map(|&design| design.clone()).or_else(|| {
                let varied = driver.log().varied(request.point);
                let values = varied.iter().map(|(name, value)| (name.into(), value.clone()));
                self.space.design_of(&values.collect()).ok()
            });
            Some(Trial { design: design?, replication: request.replication })
        };
        requests.iter().filter_map(trial).collect()
    }
}

struct Runner<'a, 'd> {
    job: &'a Job<'a>,
    driver: &'a mut Driver<'d>,
    /// The first validation seed that no earlier stage has used.
    first_fresh: u32,
    cut_short: bool,
}

impl Simulator for Runner<'_, '_> {
    fn run(&mut self, trials: &[Trial], fresh: bool, tell: &mut Tell) -> Result<()> {
        let Self { job, driver, .. } = self;
        let (phase, first) = match fresh {
            true => (Phase::Validation, self.first_fresh),
            false => (Phase::Search, 0),
        };
        if fresh {
            driver.require_success()?;
            driver.allow_time(1.0);
        }
        if fresh || job.study.runs.is_none() {
            driver.progress().total = Some(driver.log().runs().len() + trials.len());
        }
        let mut points = HashMap::new();
        let mut request = |Trial { design, replication }: &Trial| {
            let point = points.entry(design.clone());
            let point = *point.or_insert_with(|| driver.point(&job.meaning(design).1));
            Request::new(point, phase, first + replication)
        };
        let requests: Vec<Request> = trials.iter().map(&mut request).collect();
        let positions = driver.run_all(requests.iter().copied())?;
        self.cut_short |= positions.len() < requests.len();
        let mut asked = requests.iter().enumerate();
        for run in positions.into_iter().map(|position| &driver.log().runs()[position]) {
            if let Some((index, _)) = asked.find(|(_, request)| **request == run.request) {
                tell(index, run.scores());
            }
        }
        Ok(())
    }
}
