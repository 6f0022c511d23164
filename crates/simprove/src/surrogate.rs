//! Fitting a surrogate to a model or to past runs, checking it, and predicting with it.

mod result;

use std::num::NonZeroUsize;
use std::path::Path;

use indexmap::IndexSet;
use simprove_core::space::Design;
use simprove_core::{ErrorKind, Result};
use simprove_search::{Limit, Method};
use simprove_surrogate::{
    MAX_INPUTS, MAX_POINTS, Runs, Surrogate, read_points, spanning_hypercube,
};

pub use result::{PointForecast, SurrogateResult};

use crate::{Goal, MAX_RUNS, Options, Phase, Request, Study, Tally, Workers, drive, folder};

/// The file in a job's folder that holds the surrogate.
const SURROGATE: &str = "surrogate.json";
/// The file in a job's folder that holds its predictions.
const PREDICTIONS: &str = "predictions.csv";

/// A surrogate with the result of checking it.
#[derive(Clone, Debug)]
pub struct Fitted {
    /// The surrogate.
    pub surrogate: Surrogate,
    /// Its accuracy, what matters to it, and its predictions.
    pub result: SurrogateResult,
}

/// Runs a Latin hypercube over a study's decisions and learns each of its `outputs`. The points
/// of the CSV file `predict` are predicted.
pub fn fit_surrogate(
    study: &Study,
    predict: Option<&Path>,
    options: &mut Options,
) -> Result<Fitted> {
    let plan = Plan::new(study)?;
    let (study, inputs) = (&plan.study, study.require_space()?.decisions());
    let points = predict.map(|path| read_points(path, inputs)).transpose()?;
    let (workers, out) = (threads(options), options.out.clone());
    let mut surrogate = None;
    let result = drive(study, "surrogate", options, |driver| {
        let asked: Vec<_> = plan.designs.iter().map(|design| driver.design(design)).collect();
        let requests: Vec<Request> = match plan.replications {
            // One shared seed would leave an error that nothing could measure.
            1 => {
                let own = (0..plan.runs as u32).zip(asked.iter().cycle());
                own.map(|(run, &point)| Request::new(point, Phase::Search, run)).collect()
            }
            shared => Request::each(&asked, Phase::Search, 0..shared as u32).collect(),
        };
        driver.progress().total = Some(requests.len());
        let positions = driver.run_all(requests)?;
        driver.require_success()?;

        let designs: indexmap::IndexMap<_, _> = asked.iter().zip(&plan.designs).collect();
        let outputs = study.goals.iter().map(|goal| goal.name.clone()).collect();
        let (log, mut runs) = (driver.log(), Runs::new(inputs.to_vec(), outputs));
        for run in positions.into_iter().map(|position| &log.runs()[position]) {
            if let Some(scores) = run.scores() {
                runs.push(designs[&run.request.point].clone(), Some(log.seed(run.request)), scores);
            }
        }
        let tally = log.tally(study);
        if runs.designs().len() < Runs::MIN_DESIGNS {
            let why = tally.failure_note().unwrap_or("`time_limit` ended the runs".into());
            let cause = format!("too few designs were run successfully to learn from: {why}");
            return Err(simprove_core::Error::new(ErrorKind::Model, cause));
        }
        let notes = study_notes(study, &tally, driver.out_of_time());
        let fitted = surrogate.insert(Surrogate::fit(runs, study.seed, workers)?);
        SurrogateResult::new(fitted, points.as_deref(), tally, notes)
    })?;
    let fitted = Fitted { surrogate: surrogate.expect("the job has fitted it"), result };
    out.map_or(Ok(()), |out| fitted.save_beside_result(&out))?;
    Ok(fitted)
}

/// Past runs in a CSV file, a row each.
#[derive(Clone, Copy, Debug)]
pub struct PastRuns<'a> {
    /// The file.
    pub path: &'a Path,
    /// The columns of the inputs; by default all that vary and are not outputs, seeds or labels.
    pub inputs: &'a [String],
    /// The columns to learn.
    pub outputs: &'a [String],
    /// Decides the random starts of the fit.
    pub seed: u64,
}

/// Like [`fit_surrogate`], from runs that were made earlier.
pub fn fit_past_runs(past: PastRuns, predict: Option<&Path>, options: &Options) -> Result<Fitted> {
    let (runs, notes) = Runs::read(past.path, past.inputs, past.outputs)?;
    let points = predict.map(|path| read_points(path, runs.inputs())).transpose()?;
    options.out.as_deref().map(folder::claim).transpose()?;
    let surrogate = Surrogate::fit(runs, past.seed, threads(options))?;
    Fitted::from_file(surrogate, (past.path, past.seed), points, notes, options)
}

/// Like [`fit_surrogate`], with a surrogate that was saved.
pub fn load_surrogate(path: &Path, predict: Option<&Path>, options: &Options) -> Result<Fitted> {
    let surrogate = Surrogate::load(path)?;
    let points = predict.map(|path| read_points(path, surrogate.inputs())).transpose()?;
    options.out.as_deref().map(folder::claim).transpose()?;
    Fitted::from_file(surrogate, (path, 0), points, Vec::new(), options)
}

impl Fitted {
    fn from_file(
        surrogate: Surrogate,
        (path, seed): (&Path, u64),
        points: Option<Vec<f64>>,
        notes: Vec<String>,
        options: &Options,
    ) -> Result<Self> {
        let tally = Tally {
            title: path.file_name().unwrap_or_default().to_string_lossy().into(),
            study: Some(path.display().to_string()),
            model: String::new(),
            model_fingerprint: String::new(),
            version: crate::VERSION.into(),
            seed,
            confidence: Default::default(),
            fixed: Default::default(),
            units: Default::default(),
            runs: surrogate.runs().count(),
            runs_by_phase: Default::default(),
            failures: 0,
            failed_runs: Vec::new(),
        };
        let result = SurrogateResult::new(&surrogate, points.as_deref(), tally, notes)?;
        let fitted = Self { surrogate, result };
        if let Some(out) = &options.out {
            folder::save_result(out, &fitted.result)?;
            fitted.save_beside_result(out)?;
        }
        Ok(fitted)
    }

    fn save_beside_result(&self, folder: &Path) -> Result<()> {
        if !self.result.predictions.is_empty() {
            self.result.write_predictions(&folder.join(PREDICTIONS))?;
        }
        self.surrogate.save(&folder.join(SURROGATE))
    }
}

fn threads(options: &Options) -> NonZeroUsize {
    if let Workers::Threads(count) = options.workers { count } else { NonZeroUsize::MIN }
}

/// Checks all that [`fit_surrogate`] would check before its first run.
pub(crate) fn check(study: &Study) -> Result<()> {
    Plan::new(study).map(drop)
}

/// The runs to make.
struct Plan {
    /// The study with its outputs as objectives, so that a run without one of them has failed.
    study: Study,
    designs: Vec<Design>,
    replications: usize,
    runs: usize,
}

impl Plan {
    fn new(study: &Study) -> Result<Self> {
        let space = study.require_space()?;
        let dimensions = space.decisions().len();
        let (count, replications) = size(study, dimensions);
        let key = if study.settings.budget.is_some() { "budget" } else { "runs" };
        if dimensions > MAX_INPUTS || !(Runs::MIN_DESIGNS..=MAX_POINTS).contains(&count) {
            let cause = format!(
                "a surrogate takes {} to {MAX_POINTS} designs of at most {MAX_INPUTS} decisions, \
                 not {count} of {dimensions}",
                Runs::MIN_DESIGNS
            );
            return Err(study.place(key).error(cause).fix("ask for about ten for each decision"));
        }
        let runs = count * replications;
        if runs > study.runs.unwrap_or(MAX_RUNS) {
            let cause = format!("{count} designs of {replications} runs exceed the runs allowed");
            return Err(study.place("runs").error(cause).fix("lower `budget` or `replications`"));
        }
        let units = spanning_hypercube(count, dimensions, study.seed);
        let designs = units.chunks(dimensions).map(|unit| space.design_at(unit));
        let mut designs: IndexSet<Design> = designs.filter(|design| space.allows(design)).collect();
        if designs.len() < count {
            designs.extend(study.list_designs(Method::Random, count)?);
            designs.truncate(count);
        }
        if designs.len() < Runs::MIN_DESIGNS {
            let cause =
                format!("a surrogate needs at least {} distinct designs", Runs::MIN_DESIGNS);
            return Err(study
                .place("decisions")
                .error(cause)
                .fix("widen the decisions, or use `compare`"));
        }
        let goals = outputs(study)?;
        let study = Study { goals, limits: Vec::new(), sweep: None, ..study.clone() };
        Ok(Self { study, designs: designs.into_iter().collect(), replications, runs })
    }
}

/// The designs, and the runs of each.
fn size(study: &Study, dimensions: usize) -> (usize, usize) {
    let usual = (10 * dimensions).max(40);
    match (study.settings.budget, study.settings.replications, study.runs) {
        (designs, each, None) => (designs.unwrap_or(usual), each.unwrap_or(1)),
        (Some(designs), each, Some(runs)) => (designs, each.unwrap_or(runs / designs).max(1)),
        (None, Some(each), Some(runs)) => ((runs / each).min(MAX_POINTS), each),
        // Fewer than five shared seeds would give wide intervals.
        (None, None, Some(runs)) if runs < 5 * usual => (runs, 1),
        (None, None, Some(runs)) => {
            let designs = (runs / 10).min(500).max(usual);
            (designs, runs / designs)
        }
    }
}

/// The study's `outputs` or, without those, its objectives and what its limits bound.
fn outputs(study: &Study) -> Result<Vec<Goal>> {
    let mut named = study.metrics.clone();
    if named.is_empty() {
        named.extend(study.goals.iter().map(|goal| (goal.name.clone(), goal.place.clone())));
        let means = study.limits.iter().filter(|limit| limit.kind == Limit::Mean);
        named.extend(means.map(|limit| (limit.quantity.clone(), limit.place.clone())));
    }
    if named.is_empty() {
        return Err(study.missing("outputs", "[METRIC]"));
    }
    let distinct: indexmap::IndexMap<_, _> = named.into_iter().collect();
    Ok(distinct.into_iter().map(|(name, place)| Goal { place, ..Goal::new(&name, true) }).collect())
}

fn study_notes(study: &Study, tally: &Tally, cut_short: bool) -> Vec<String> {
    let has_rules = study.space.as_ref().is_some_and(|space| space.rules().len() > 0);
    let notes = [
        (cut_short, "The study stopped at its `time_limit`, before all its runs were made."),
        (tally.failures > 0, "Failed runs are left out, so do not trust predictions near them."),
        (
            has_rules,
            "Only designs that keep the constraints were run, but the indices and main effects \
             average over the whole ranges.",
        ),
    ];
    let notes = notes.into_iter().filter(|note| note.0).map(|note| note.1.into());
    tally.failure_note().into_iter().chain(notes).collect()
}
