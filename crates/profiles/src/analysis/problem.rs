//! One problem's curves, areas and final values.

use indexmap::IndexMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use simprove_core::json::Real;

use super::Settings;
use super::resample::{Resampled, Resampler, Sample, thinned};
use crate::curve::union_mesh;
use crate::progress::Series;
use crate::quantile::upper_median;
use crate::run::Normalisation;
use crate::{Band, StepCurve};

/// How many single runs are kept for drawing.
const DRAWN_RUNS: usize = 30;
/// How many knots a drawn curve has at most. Solve times and areas use every row.
const DRAWN_KNOTS: usize = 200;

/// What the solvers did on one problem.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProblemSummary {
    /// The end of the budget, in the axis's units.
    pub budget: f64,
    /// For a normalised metric, what turns it back into the raw one.
    pub normalisation: Option<Normalisation>,
    /// Each solver.
    pub solvers: IndexMap<String, SolverSummary>,
}

/// What one solver did on one problem. Lists have an entry for each macroreplication.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SolverSummary {
    /// The metric against the axis.
    pub progress: Curves,
    /// The share of runs solved against the fraction of the budget.
    pub solved: StepCurve,
    /// Its band.
    pub solved_band: Option<Band>,
    /// The mean of the curve from its first checkpoint to the end of the budget.
    pub areas: Vec<Real>,
    /// The curve's value at the end of the budget.
    pub terminal: Vec<Real>,
    /// The median of those values; the upper one of two.
    pub median_terminal: Real,
    /// Likewise of the solve times, which are infinite beyond the budget.
    pub median_solve_time: Real,
    /// The raw metric at the end of the budget, also where the answer is infeasible.
    pub terminal_raw: Vec<Real>,
    /// For a problem with constraints: minus the largest violation, and 0 if there is none.
    pub feasibility: Option<Curves>,
    /// That score at the end of the budget; above 0 it is the least slack.
    pub terminal_feasibility: Vec<Real>,
}

/// The curves of one solver's macroreplications.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Curves {
    /// The first 30 runs.
    pub runs: Vec<StepCurve>,
    /// The mean of all.
    pub mean: StepCurve,
    /// Its band.
    pub mean_band: Option<Band>,
    /// Their quantile.
    pub quantile: StepCurve,
    /// Its band.
    pub quantile_band: Option<Band>,
}

type RawTimes = IndexMap<String, Vec<Real>>;

pub(super) fn summarise(
    series: &Series,
    position: usize,
    settings: Settings,
    resampler: &mut Resampler,
) -> (ProblemSummary, RawTimes) {
    let of_solver = |solver: &String| of_solver(series, solver, position, settings, resampler);
    let parts: Vec<_> = series.run.solvers().par_iter().map(of_solver).collect();
    let (mut solvers, mut times) = (IndexMap::new(), IndexMap::new());
    for (solver, (mut summary, raw_times, resampled)) in series.run.solvers().iter().zip(parts) {
        summary.solved_band = resampler.add(solver, &summary.solved, &resampled);
        solvers.insert(solver.clone(), summary);
        times.insert(solver.clone(), raw_times);
    }
    (ProblemSummary { budget: series.end, normalisation: series.normalisation, solvers }, times)
}

fn of_solver(
    series: &Series,
    solver: &str,
    position: usize,
    settings: Settings,
    resampler: &Resampler,
) -> (SolverSummary, Vec<Real>, Resampled) {
    let end = series.end;
    let rows: Vec<Vec<usize>> =
        series.run.traces_of(solver).iter().map(|t| series.ordered_rows(t)).collect();
    let curves_of = |value: &dyn Fn(usize) -> f64| -> Vec<StepCurve> {
        rows.iter().map(|rows| series.curve_of(rows, value)).collect()
    };
    let at_end = |cells: &[f64], sign: f64| -> Vec<Real> {
        let last = |rows: &Vec<usize>| rows.iter().rfind(|&&row| series.x[row] <= end).copied();
        rows.iter().map(|rows| Real(last(rows).map_or(f64::NAN, |row| sign * cells[row]))).collect()
    };
    let curves = curves_of(&|row| series.value(row));
    let mesh = thinned(union_mesh(curves.iter().map(StepCurve::x)), DRAWN_KNOTS);
    let times: Vec<f64> =
        curves.iter().map(|c| settings.crossing.time(c.x(), c.y(), end)).collect();
    let sample = Sample::new(&curves, &mesh, end, position, settings).with_batches(series, &rows);
    let resampled = sample.resample(resampler.mesh());
    let violations =
        series.run.filled("violation").filter(|_| series.run.manifest().anchors().is_some());
    let feasibility = violations.map(|violations| {
        // A run that failed has no score, and is the worst.
        let score = |row: usize| {
            if violations[row].is_nan() {
                f64::NEG_INFINITY
            } else {
                0.0 - violations[row].max(0.0)
            }
        };
        let curves = curves_of(&score);
        let resampled = Sample::new(&curves, &mesh, end, position, settings).resample(&[]);
        drawn(&curves, &mesh, &resampled, settings)
    });
    let in_budget = times.iter().map(|&time| if time <= end { time } else { f64::INFINITY });
    let summary = SolverSummary {
        progress: drawn(&curves, &mesh, &resampled, settings),
        solved: crate::solvability::share_within(
            in_budget.clone().map(|time| time / end).collect(),
            0.0,
            1.0,
        ),
        solved_band: None,
        areas: curves.iter().map(|curve| Real(mean_height(curve, end))).collect(),
        terminal: curves.iter().map(|curve| Real(curve.lookup(end))).collect(),
        median_terminal: Real(upper_median(curves.iter().map(|curve| curve.lookup(end)).collect())),
        median_solve_time: Real(upper_median(in_budget.clone().collect())),
        terminal_raw: at_end(&series.raw, 1.0),
        feasibility,
        terminal_feasibility: violations.map_or_else(Vec::new, |cells| at_end(cells, -1.0)),
    };
    (summary, times.into_iter().map(Real).collect(), resampled)
}

fn mean_height(curve: &StepCurve, end: f64) -> f64 {
    let knots = curve.x().iter().copied().zip(curve.y().iter().copied());
    let within = StepCurve::through(knots.filter(|knot| knot.0 < end).chain([(end, 0.0)]));
    match end - within.x()[0] {
        0.0 => curve.lookup(end),
        width => within.area() / width,
    }
}

fn drawn(curves: &[StepCurve], mesh: &[f64], resampled: &Resampled, settings: Settings) -> Curves {
    let on_mesh: Vec<StepCurve> =
        curves.iter().map(|c| StepCurve::on(mesh, c.along(mesh))).collect();
    Curves {
        runs: on_mesh.iter().take(DRAWN_RUNS).map(StepCurve::without_repeats).collect(),
        mean: StepCurve::mean(&on_mesh).unwrap_or_default(),
        mean_band: resampled.mean_band.clone(),
        quantile: StepCurve::quantile(&on_mesh, settings.quantile).unwrap_or_default(),
        quantile_band: resampled.quantile_band.clone(),
    }
}
