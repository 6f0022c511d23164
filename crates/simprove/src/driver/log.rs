//! The runs of a job, and the parameter values they were run with.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};
use simprove_core::random::{Purpose, Seeds};
use simprove_core::stats::{Confidence, Estimate, Moments};
use simprove_core::{Failure, Parameters, Result, Value, table, text};

use crate::named::same_names;
use crate::{Scored, Setting, Study};

/// Why a run was made. It decides which seeds the run gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// Looking for good designs.
    Search,
    /// Comparing finalists.
    Confirmation,
    /// Estimating a design that these runs do not help to choose.
    Validation,
    /// Today's design, on the seeds of the validation.
    Baseline,
    /// A neighbour of the winner, on the seeds of the validation.
    Step,
    /// A validation run once more, to see whether the model is repeatable.
    Repeat,
}

impl Phase {
    /// Its name in files.
    pub fn name(self) -> &'static str {
        ["search", "confirmation", "validation", "baseline", "step", "repeat"][self as usize]
    }

    /// The seeds it draws on.
    pub fn purpose(self) -> Purpose {
        match self {
            Self::Search => Purpose::Search,
            Self::Confirmation => Purpose::Confirmation,
            _ => Purpose::Validation,
        }
    }
}

/// A set of parameter values that a [`Log`] knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Point(u32);

/// A run to be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Request {
    /// Its parameter values.
    pub point: Point,
    /// Why it is made.
    pub phase: Phase,
    /// Which of the phase's seeds it gets.
    pub replication: u32,
}

impl Request {
    /// A request for one run.
    pub fn new(point: Point, phase: Phase, replication: u32) -> Self {
        Self { point, phase, replication }
    }

    /// A request for each of `replications` at each of `points`. Every point gets a replication
    /// before any gets the next, so that running out of time leaves them level.
    pub fn each(
        points: &[Point],
        phase: Phase,
        replications: std::ops::Range<u32>,
    ) -> impl Iterator<Item = Self> {
        replications.flat_map(move |r| points.iter().map(move |&point| Self::new(point, phase, r)))
    }
}

/// A finished run.
#[derive(Clone, Debug)]
pub struct Run {
    /// What was asked for.
    pub request: Request,
    /// What came of it.
    pub result: Result<Scored, Box<Failure>>,
}

impl Run {
    /// Its objectives and excesses, unless it failed.
    pub fn scores(&self) -> Option<&[f64]> {
        self.result.as_ref().ok().map(|scored| &*scored.scores)
    }

    /// Its scores with `shifts` added to them, then its distances.
    pub(crate) fn shifted(&self, shifts: &[f64]) -> Option<Cow<'_, [f64]>> {
        let Scored { scores, distances, .. } = self.result.as_ref().ok()?;
        if distances.is_empty() && shifts.iter().all(|&shift| shift == 0.0) {
            return Some(Cow::Borrowed(scores));
        }
        let mut all = [&scores[..], distances].concat();
        all.iter_mut().zip(shifts).for_each(|(score, shift)| *score += shift);
        Some(all.into())
    }

    /// One of its metrics; NaN if it failed or lacks it.
    pub fn metric(&self, name: &str) -> f64 {
        self.result.as_ref().ok().and_then(|scored| scored.metrics.get(name)).unwrap_or(f64::NAN)
    }
}

/// A failed run, with what is needed to repeat it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailedRun {
    /// The values it was run with, beside the fixed ones.
    pub parameters: Setting,
    /// The seed that the model was given.
    pub seed: u64,
    /// Why it was made.
    pub phase: Phase,
    /// Why it failed.
    #[serde(flatten)]
    pub failure: Failure,
    /// The command that repeats it, if the study came from a file.
    pub replay: Option<String>,
}

/// What every result says about its runs, and what is needed to reproduce it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// The study's name, or else the model's.
    pub title: String,
    /// The study's file.
    pub study: Option<String>,
    /// The model's name.
    pub model: String,
    /// A hash of the model.
    pub model_fingerprint: String,
    /// The version of simprove.
    pub version: String,
    /// The study's seed.
    pub seed: u64,
    /// The level of every interval.
    pub confidence: Confidence,
    /// The parameters that kept one value.
    pub fixed: Parameters,
    /// The unit of each metric that has one.
    pub units: IndexMap<String, String>,
    /// How many runs were made.
    pub runs: usize,
    /// How many were made in each phase.
    pub runs_by_phase: IndexMap<Phase, usize>,
    /// How many failed.
    pub failures: usize,
    /// The first hundred of those; `runs.csv` has them all.
    pub failed_runs: Vec<FailedRun>,
}

impl Tally {
    /// A sentence about the failed runs, if there were any.
    pub fn failure_note(&self) -> Option<String> {
        let first = self.failed_runs.first()?;
        let (runs, values) =
            (text::counted(self.runs, "run"), crate::describe(first.parameters.iter()));
        let (failures, seed, cause) = (self.failures, first.seed, &first.failure.message);
        Some(format!(
            "{failures} of {runs} failed, the first with {values} and seed {seed}: {cause}"
        ))
    }
}

/// The points and runs of a job.
pub struct Log {
    seeds: Seeds,
    pub(super) only_seed: Option<u64>,
    fixed: Parameters,
    decisions: Arc<[String]>,
    /// Each list of varied names, with the list that the model gets: those, then the fixed ones.
    layouts: IndexMap<Arc<[String]>, Arc<[String]>>,
    /// By the JSON of the varied values: the layout, and the values that the model gets.
    points: IndexMap<Box<str>, (usize, Arc<[Value]>)>,
    runs: Vec<Run>,
}

impl Log {
    pub(crate) fn new(study: &Study) -> Self {
        Self {
            seeds: Seeds::new(study.seed),
            only_seed: None,
            fixed: study.fixed.clone(),
            decisions: study.space.iter().flat_map(|space| space.names()).collect(),
            layouts: IndexMap::new(),
            points: IndexMap::new(),
            runs: Vec::new(),
        }
    }

    pub(crate) fn point(&mut self, parameters: &Parameters) -> Point {
        if parameters.keys().eq(self.decisions.iter()) {
            return self.design(parameters.values().cloned());
        }
        self.insert(parameters.clone().into_iter().collect())
    }

    pub(crate) fn design(&mut self, values: impl Iterator<Item = Value>) -> Point {
        self.insert(Setting { names: self.decisions.clone(), values: values.collect() })
    }

    fn insert(&mut self, varied: Setting) -> Point {
        let json = serde_json::to_string(&varied).expect("memory takes any JSON");
        let entry = self.points.entry(json.as_str().into());
        let point = Point(entry.index() as u32);
        entry.or_insert_with(|| {
            let kept = || self.fixed.iter().filter(|fixed| !varied.names.contains(fixed.0));
            let layout = self.layouts.entry(varied.names.clone());
            let index = layout.index();
            layout.or_insert_with(|| {
                varied.names.iter().chain(kept().map(|f| f.0)).cloned().collect()
            });
            (index, varied.values.iter().chain(kept().map(|fixed| fixed.1)).cloned().collect())
        });
        point
    }

    pub(crate) fn push(&mut self, run: Run) -> usize {
        self.runs.push(run);
        self.runs.len() - 1
    }

    /// The runs, in the order asked.
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The seed that a run was given.
    pub fn seed(&self, request: Request) -> u64 {
        self.only_seed
            .unwrap_or_else(|| self.seeds.get(request.phase.purpose(), request.replication))
    }

    /// Everything that the model is given at a point.
    pub fn setting(&self, point: Point) -> Setting {
        let (layout, values) = &self.points[point.0 as usize];
        Setting { names: self.layouts[*layout].clone(), values: values.clone() }
    }

    /// A point's own values, without the fixed ones.
    pub fn varied(&self, point: Point) -> Setting {
        let (layout, values) = &self.points[point.0 as usize];
        let names = self.layouts.keys()[*layout].clone();
        let all = names.len() == values.len();
        Setting { values: if all { values.clone() } else { values[..names.len()].into() }, names }
    }

    pub(crate) fn json(&self, point: Point) -> &str {
        self.points.get_index(point.0 as usize).map_or("", |entry| entry.0)
    }

    /// The first replication of a phase's seeds beyond all that were used.
    pub fn fresh_replication(&self, phase: Phase) -> u32 {
        let used = self.runs.iter().filter(|run| run.request.phase.purpose() == phase.purpose());
        used.map(|run| run.request.replication + 1).max().unwrap_or(0)
    }

    /// The moments of each metric over the runs at `positions` in which it is finite.
    pub fn moments(&self, positions: impl IntoIterator<Item = usize>) -> IndexMap<&str, Moments> {
        let mut moments: IndexMap<&str, Moments> = IndexMap::new();
        for scored in positions.into_iter().filter_map(|at| self.runs[at].result.as_ref().ok()) {
            for (at, (name, value)) in scored.metrics.iter().enumerate() {
                // Hashing is spared where a metric is in the same place as in the first run.
                let known = match moments.get_index_mut(at) {
                    Some((known, moments)) if std::ptr::eq(*known, name) => moments,
                    _ => moments.entry(name).or_default(),
                };
                if value.is_finite() {
                    known.push(value);
                }
            }
        }
        moments
    }

    /// Each metric's mean with its interval, over the same runs as [`moments`](Self::moments).
    pub fn estimates(
        &self,
        positions: impl IntoIterator<Item = usize>,
        confidence: Confidence,
    ) -> IndexMap<String, Estimate> {
        let moments = self.moments(positions).into_iter();
        moments.map(|(name, moments)| (name.into(), moments.estimate(confidence))).collect()
    }

    pub(crate) fn failed_runs(&self, study: &Study) -> impl Iterator<Item = FailedRun> {
        self.runs.iter().filter_map(move |run| {
            let failure = Failure::clone(run.result.as_ref().err()?);
            let (parameters, seed) = (self.varied(run.request.point), self.seed(run.request));
            let replay = study.source.as_ref().and_then(|s| replay_command(s, &parameters, seed));
            Some(FailedRun { parameters, seed, phase: run.request.phase, failure, replay })
        })
    }

    /// A sentence if the model is not one of ours and no design ever changed with its seed.
    pub fn seed_note(&self, study: &Study) -> Option<String> {
        let (mut first, mut repeated) = (HashMap::new(), false);
        let runs = self.runs.iter().rev().filter(|run| run.request.phase != Phase::Repeat);
        let mut scored =
            runs.filter_map(|run| Some((run.request.point, run.result.as_ref().ok()?)));
        let constant = !study.model.info().native
            && scored.all(|(point, scored)| {
                repeated |= first.contains_key(&point);
                first.entry(point).or_insert(scored).agrees_with(scored)
            });
        (constant && repeated).then(|| {
            "The model gave the same results whatever the seed, so intervals have no width. That \
             is right for a deterministic model. If yours is random, it ignores its seed and each \
             value rests on a single run: draw its random numbers from the seed."
                .into()
        })
    }

    /// The counts and credentials that go into every result.
    pub fn tally(&self, study: &Study) -> Tally {
        const LISTED: usize = 100;
        let info = study.model.info();
        let mut by_phase = [None; 6];
        for Run { request, .. } in &self.runs {
            by_phase[request.phase as usize].get_or_insert((request.phase, 0)).1 += 1;
        }
        let metrics = self.metric_names().into_iter();
        Tally {
            title: study.name.as_ref().unwrap_or(&info.name).clone(),
            study: study.source.as_ref().map(|path| path.display().to_string()),
            model: info.name.clone(),
            model_fingerprint: info.fingerprint.clone(),
            version: crate::VERSION.into(),
            seed: study.seed,
            confidence: study.confidence,
            fixed: self.fixed.clone(),
            units: metrics.filter_map(|name| Some((name.into(), study.unit(name)?))).collect(),
            runs: self.runs.len(),
            runs_by_phase: by_phase.into_iter().flatten().collect(),
            failures: self.runs.iter().filter(|run| run.result.is_err()).count(),
            failed_runs: self.failed_runs(study).take(LISTED).collect(),
        }
    }

    /// Every metric that some run measured.
    pub fn metric_names(&self) -> IndexSet<&str> {
        let (mut names, mut last) = (IndexSet::new(), None);
        for scored in self.runs.iter().filter_map(|run| run.result.as_ref().ok()) {
            let measured = &scored.metrics.names;
            if !last.replace(measured).is_some_and(|last| same_names(last, measured)) {
                names.extend(measured.iter().map(String::as_str));
            }
        }
        names
    }

    /// Writes one row for each run.
    pub(crate) fn write_table(&self, path: &Path, study: &Study) -> Result<()> {
        let varied: IndexSet<&str> =
            self.layouts.keys().flat_map(|n| n.iter()).map(|n| &**n).collect();
        let metrics = self.metric_names();
        let goals = study.goals.iter().enumerate().filter(|goal| !metrics.contains(&*goal.1.name));
        let goals: Vec<_> = goals.collect();
        let mut header: IndexSet<String> =
            ["run", "phase", "replication", "seed", "status"].map(Into::into).into();
        let columns = (varied.iter().map(|name| ("parameter", *name)))
            .chain(goals.iter().map(|goal| ("objective", &*goal.1.name)))
            .chain(metrics.iter().map(|name| ("metric", *name)));
        for (kind, name) in columns.chain([("run", "error")]) {
            let mut name = name.to_owned();
            while !header.insert(name.clone()) {
                name = format!("{kind}.{name}");
            }
        }
        table::write(path, &header.iter().collect::<Vec<_>>(), |table| {
            for (number, run) in self.runs.iter().enumerate() {
                let Request { point, phase, replication } = run.request;
                table.whole(number as u64).text(phase.name()).whole(replication.into());
                table.whole(self.seed(run.request)).text(if run.result.is_ok() {
                    "ok"
                } else {
                    "failed"
                });
                let setting = self.setting(point);
                for name in &varied {
                    match setting.get(name) {
                        Some(value) => table.value(value),
                        None => table.empty(),
                    };
                }
                let scored = run.result.as_ref().ok();
                let objectives =
                    goals.iter().map(|(i, goal)| Some(goal.sign() * scored?.scores[*i]));
                let measured = metrics.iter().enumerate().map(|(at, &name)| {
                    let metrics = &scored?.metrics;
                    let in_place = metrics.names.get(at).is_some_and(|known| known == name);
                    if in_place { Some(metrics.values[at]) } else { metrics.get(name) }
                });
                for cell in objectives.chain(measured) {
                    match cell {
                        Some(number) => table.number(number),
                        None => table.empty(),
                    };
                }
                table.text(run.result.as_ref().err().map_or("", |failure| &failure.message));
                table.end_row()?;
            }
            Ok(())
        })
    }
}

fn replay_command(source: &Path, parameters: &Setting, seed: u64) -> Option<String> {
    let mut words = vec!["simprove".into(), "run".into(), source.to_str()?.to_owned()];
    for (name, value) in parameters.iter() {
        let plain = value.to_string();
        let typed = if Value::parse(&plain) == *value {
            plain
        } else {
            serde_json::json!(value).to_string()
        };
        words.extend(["-p".into(), format!("{name}={typed}")]);
    }
    words.extend(["--run-seed".into(), seed.to_string()]);
    shlex::try_join(words.iter().map(String::as_str)).ok()
}
