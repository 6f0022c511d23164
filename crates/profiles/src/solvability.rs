//! Profiles over several problems, all drawn from one table of solve times.

use std::borrow::Borrow;

use indexmap::{IndexMap, IndexSet};
use simprove_core::{Error, Result, names};

use crate::progress::Series;
use crate::{Crossing, Measure, Profile, Quantile, Run, StepCurve};

/// The work that counts as 1 in a data profile.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(untagged)]
pub enum WorkUnit {
    /// The same for every problem. An `sp_call` is one pass over all origins, so 1 suits it.
    Same(f64),
    /// One for each scenario's name.
    ByScenario(IndexMap<String, f64>),
}

impl Default for WorkUnit {
    fn default() -> Self {
        Self::Same(1.0)
    }
}

impl WorkUnit {
    fn of(&self, scenario: &str) -> Result<f64> {
        let unit = match self {
            Self::Same(unit) => *unit,
            Self::ByScenario(units) => *units.get(scenario).ok_or_else(|| {
                Error::input(format!("`work_unit` has no entry for the scenario `{scenario}`"))
                    .fix("give every scenario a unit, or one number for all")
            })?,
        };
        let usable = Some(unit).filter(|unit| *unit > 0.0 && unit.is_finite());
        usable.ok_or_else(|| {
            Error::input(format!("`work_unit` must be a positive number, not {unit}"))
        })
    }
}

/// When each solver solved each problem in each macroreplication.
#[derive(Clone, Debug)]
pub struct SolveTimes {
    /// The metric and the axis, unless there are no runs.
    pub measured: Option<(String, String)>,
    pub(crate) solvers: Vec<String>,
    pub(crate) problems: Vec<ProblemTimes>,
}

#[derive(Clone, Debug)]
pub(crate) struct ProblemTimes {
    scenario: String,
    pub end: f64,
    /// By solver, then by macroreplication; +∞ beyond the budget.
    pub times: Vec<Vec<f64>>,
}

impl ProblemTimes {
    /// As fractions of the budget.
    pub fn fractions(&self, solver: usize) -> Vec<f64> {
        self.times[solver].iter().map(|time| time / self.end).collect()
    }
}

impl SolveTimes {
    /// Refuses runs that cannot be ranked together, and wall time as the axis.
    pub fn new<R: Borrow<Run>>(runs: &[R], measure: &Measure, crossing: Crossing) -> Result<Self> {
        refuse_wall_time(measure.axis.as_deref())?;
        let series = runs.iter().map(|run| Series::new(run.borrow(), measure));
        Self::of(&series.collect::<Result<Vec<_>>>()?, crossing)
    }

    pub(crate) fn of(all: &[Series], crossing: Crossing) -> Result<Self> {
        if crossing.threshold.is_nan() {
            return Err(Error::input("the threshold is NaN").fix("give a number, such as 1e-4"));
        }
        all.iter().try_for_each(|series| refuse_wall_time(Some(&series.axis)))?;
        refuse_mixtures(all)?;
        let solvers = cross_design(all)?;
        let problem = |series: &Series| {
            let time = |trace| {
                let curve = series.curve(trace);
                let time = crossing.time(curve.x(), curve.y(), series.end);
                if time <= series.end { time } else { f64::INFINITY }
            };
            let of_solver =
                |solver: &String| series.run.traces_of(solver).iter().map(time).collect();
            let scenario = series.run.manifest().scenario().into();
            ProblemTimes {
                scenario,
                end: series.end,
                times: solvers.iter().map(of_solver).collect(),
            }
        };
        let measured = all.first().map(|series| (series.metric.clone(), series.axis.clone()));
        Ok(Self { measured, problems: all.iter().map(problem).collect(), solvers })
    }

    /// The share of macroreplications solved within each fraction of the budget, averaged over
    /// the problems.
    pub fn cdf_solvability(&self) -> Profile {
        self.averaged(|problem, solver| share_within(problem.fractions(solver), 0.0, 1.0))
    }

    /// The share of problems whose quantile of the solve time lies within each fraction of the
    /// budget.
    pub fn quantile_solvability(&self, quantile: Quantile) -> Profile {
        self.averaged(|problem, solver| {
            share_within(vec![quantile.of(&mut problem.fractions(solver))], 0.0, 1.0)
        })
    }

    /// The share of (problem, macroreplication) pairs solved within each amount of work: Moré and
    /// Wild (2009), "Benchmarking derivative-free optimization algorithms".
    pub fn data_profile(&self, unit: &WorkUnit) -> Result<Profile> {
        let mut work = vec![Vec::new(); self.solvers.len()];
        for problem in &self.problems {
            let unit = unit.of(&problem.scenario)?;
            for (work, times) in work.iter_mut().zip(&problem.times) {
                work.extend(times.iter().map(|time| time / unit));
            }
        }
        let end = largest_finite(work.iter().flatten()).unwrap_or(1.0);
        let curves = work.into_iter().map(|work| share_within(work, 0.0, end));
        Ok(self.solvers.iter().cloned().zip(curves).collect())
    }

    /// The share of macroreplications solved within each multiple of the fastest solver's work,
    /// averaged over the problems: Dolan and Moré (2002), "Benchmarking optimization software
    /// with performance profiles". A solver with fewer macroreplications has them repeated.
    pub fn performance_profile(&self) -> Profile {
        let ratios = |problem: &ProblemTimes, solver: usize| -> Vec<f64> {
            let ratio = |macrorep: usize| {
                let time = |times: &Vec<f64>| times[macrorep % times.len()];
                let best = problem.times.iter().map(time).fold(f64::INFINITY, f64::min);
                match time(&problem.times[solver]) {
                    f64::INFINITY => f64::INFINITY,
                    own if own == best => 1.0,
                    own => own / best,
                }
            };
            (0..problem.times.iter().map(Vec::len).max().unwrap_or(0)).map(ratio).collect()
        };
        let all = self.problems.iter().flat_map(|p| (0..p.times.len()).flat_map(|s| ratios(p, s)));
        let end = largest_finite(&all.collect::<Vec<_>>()).unwrap_or(1.0);
        self.averaged(|problem, solver| share_within(ratios(problem, solver), 1.0, end))
    }

    fn averaged(&self, curve: impl Fn(&ProblemTimes, usize) -> StepCurve) -> Profile {
        let mean = |(solver, name): (usize, &String)| {
            let curves: Vec<_> =
                self.problems.iter().map(|problem| curve(problem, solver)).collect();
            (name.clone(), StepCurve::mean(&curves).unwrap_or_default())
        };
        self.solvers.iter().enumerate().map(mean).collect()
    }
}

fn largest_finite<'a>(values: impl IntoIterator<Item = &'a f64>) -> Option<f64> {
    values.into_iter().copied().filter(|value| value.is_finite()).reduce(f64::max)
}

/// The empirical cdf from `start` to `end`. Censored values stay in the denominator.
pub(crate) fn share_within(mut values: Vec<f64>, start: f64, end: f64) -> StepCurve {
    values.sort_unstable_by(f64::total_cmp);
    let share = |count: usize| count as f64 / values.len() as f64;
    let finite = values.partition_point(|value| value.is_finite());
    // Interpolation can round a quantile a hair beyond the end.
    let steps = values[..finite].iter().enumerate().map(|(i, x)| (x.min(end), share(i + 1)));
    StepCurve::through([(start, 0.0)].into_iter().chain(steps).chain([(end, share(finite))]))
}

fn refuse_wall_time(axis: Option<&str>) -> Result<()> {
    if !axis.is_some_and(|axis| axis.eq_ignore_ascii_case("wall_ms")) {
        return Ok(());
    }
    Err(Error::input(
        "`wall_ms` is not a ranking axis: wall time depends on the machine and its load",
    )
    .fix("rank on counted work, or ask for the curves alone with `--curves-only`"))
}

/// Refuses the same run twice, and runs that are measured in different ways.
pub(crate) fn refuse_mixtures(all: &[Series]) -> Result<()> {
    let mut seen: IndexMap<&str, Vec<&Run>> = IndexMap::new();
    for series in all {
        let (first, scenario) = (&all[0], series.run.manifest().scenario());
        let pairs = [
            ("metrics", "metric", &first.metric, &series.metric),
            ("axes", "axis", &first.axis, &series.axis),
        ];
        if let Some((plural, option, a, b)) = pairs.iter().find(|p| !p.2.eq_ignore_ascii_case(p.3))
        {
            let other = first.run.manifest().scenario();
            let cause = format!(
                "the runs are ranked on different {plural}: `{other}` on `{a}` and `{scenario}` \
                 on `{b}`"
            );
            return Err(Error::input(cause)
                .fix(format!("profile them apart, or name one {option} for all")));
        }
        let namesakes = seen.entry(scenario).or_default();
        if namesakes.iter().any(|earlier| earlier.repeats(series.run)) {
            let cause = format!(
                "the same run is given twice, which would double the weight of `{scenario}`"
            );
            return Err(series.run.error(cause).fix("give one run for each scenario and seed"));
        }
        namesakes.push(series.run);
    }
    Ok(())
}

/// The solvers, if every one ran on every problem. Otherwise skipping a hard one would pay.
fn cross_design(all: &[Series]) -> Result<Vec<String>> {
    let solvers: IndexSet<&String> = all.iter().flat_map(|series| series.run.solvers()).collect();
    let gaps = |solver: &&String| {
        let lacking = all.iter().filter(|series| !series.run.solvers().contains(solver));
        let scenarios: Vec<&str> = lacking.map(|series| series.run.manifest().scenario()).collect();
        (!scenarios.is_empty())
            .then(|| format!("`{solver}` is missing from {}", names::list(&scenarios)))
    };
    let gaps: Vec<String> = solvers.iter().filter_map(gaps).collect();
    if gaps.is_empty() {
        return Ok(solvers.into_iter().cloned().collect());
    }
    let cause = format!(
        "the model sets differ, and a profile needs the full cross design: {}",
        gaps.join("; ")
    );
    Err(Error::input(cause).fix("run every solver on every scenario"))
}
