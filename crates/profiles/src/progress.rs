//! From a run's rows to its progress curves.

use std::borrow::Cow;

use indexmap::IndexMap;
use simprove_core::json::Real;
use simprove_core::{Result, names};

use crate::StepCurve;
use crate::quantile::upper_median;
use crate::run::{Manifest, Normalisation, Run, Trace};

/// What is plotted against what. Either may be left to the kind of run.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Deserialize)]
pub struct Measure {
    /// A column. With `normalised_` before its name, it is scaled to 1 at the start and 0 at the
    /// best value.
    pub metric: Option<String>,
    /// `sp_calls`, `iterations`, `runs`, `wall_ms` or a mapped table's axis.
    pub axis: Option<String>,
    /// Normalises the metric, which for a traffic run is then by default `beckmann_objective`.
    pub normalise: bool,
}

impl Measure {
    /// The metric's name for a run. Lower must be better, so what is maximised is normalised.
    pub(crate) fn metric_of(&self, manifest: &Manifest) -> String {
        let usual = match manifest.default_metric() {
            "relative_gap" if self.normalise => "beckmann_objective",
            usual => usual,
        };
        let metric = self.metric.as_deref().unwrap_or(usual);
        let column = source_column(metric);
        let normalise = self.normalise || column != metric || manifest.maximizes(column);
        match manifest.anchors() {
            Some(anchors)
                if column == "progress"
                    || (column == "objective" && (normalise || anchors.maximize)) =>
            {
                "progress".into()
            }
            _ if normalise && column == metric => format!("normalised_{column}"),
            _ => metric.into(),
        }
    }
}

/// The column behind a metric that may be normalised.
pub(crate) fn source_column(metric: &str) -> &str {
    ["normalised_", "normalized_"].iter().find_map(|p| metric.strip_prefix(p)).unwrap_or(metric)
}

/// One curve for each solver and macroreplication, in the axis's own units.
///
/// The last value is carried to the end of the budget. Infeasible and non-finite rows are +∞.
pub fn progress_curves(run: &Run, measure: &Measure) -> Result<IndexMap<(String, u64), StepCurve>> {
    let series = Series::new(run, measure)?;
    let entry = |trace: &Trace| {
        ((run.solvers()[trace.solver].clone(), trace.macrorep), series.curve(trace))
    };
    Ok(run.traces().iter().map(entry).collect())
}

/// A run seen through one metric and one axis.
pub(crate) struct Series<'a> {
    pub run: &'a Run,
    pub metric: String,
    pub axis: String,
    /// The end of the budget.
    pub end: f64,
    pub normalisation: Option<Normalisation>,
    pub x: Cow<'a, [f64]>,
    /// The metric's column, before censoring and normalising.
    pub raw: Cow<'a, [f64]>,
    feasible: Cow<'a, [f64]>,
}

impl<'a> Series<'a> {
    /// Refuses an axis on which the curves would mislead.
    pub fn new(run: &'a Run, measure: &Measure) -> Result<Self> {
        let series = Self::unchecked(run, measure)?;
        let (axis, x) = (&series.axis, &series.x);
        if let Some(row) = x.iter().position(|x| !(0.0..f64::INFINITY).contains(x)) {
            let trace = &run.traces()[run.traces().partition_point(|trace| trace.rows.end <= row)];
            let (solver, macrorep) = (&run.solvers()[trace.solver], trace.macrorep);
            let cause = format!(
                "`{axis}` is blank, negative or not finite in macrorep {macrorep} of `{solver}`"
            );
            return Err(run.error(cause).fix("fill the cell, or choose another axis"));
        }
        for solver in run.solvers().iter().filter(|_| axis != "wall_ms") {
            let mut rows = run.traces_of(solver).iter().flat_map(|trace| trace.rows.clone());
            if rows.clone().all(|row| x[row] == 0.0)
                && rows.any(|row| series.value(row).is_finite())
            {
                let cause = format!(
                    "`{solver}` gives answers while its `{axis}` is 0 at every checkpoint, so \
                     that axis does not count its work"
                );
                return Err(run.error(cause).fix("choose another axis, such as `iterations`"));
            }
        }
        if series.end <= 0.0 {
            let cause =
                format!("there is no budget on `{axis}`, and no row has a positive value of it");
            return Err(run.error(cause).fix("choose another axis"));
        }
        Ok(series)
    }

    pub fn unchecked(run: &'a Run, measure: &Measure) -> Result<Self> {
        let manifest = run.manifest();
        let mut axes = vec![manifest.default_axis(), "sp_calls", "iterations", "wall_ms"];
        axes.dedup();
        let axis = axes[names::find("axis", measure.axis.as_deref().unwrap_or(axes[0]), &axes)?];
        let x = run.column("axis", axis)?;
        let declared = manifest.budget(axis).filter(|_| axis != "wall_ms");
        let end = declared.unwrap_or_else(|| x.iter().copied().fold(0.0, f64::max));

        let metric = measure.metric_of(manifest);
        let normalisation = manifest.normalisation().filter(|_| metric == "progress");
        let is_a_column = run.columns().any(|column| column.0 == metric);
        let source = match normalisation {
            Some(_) => "objective",
            None if is_a_column => &metric,
            None => source_column(&metric),
        };
        let (raw, feasible) = (run.column("metric", source)?, run.column("column", "feasible")?);
        let source = source.to_owned();
        let mut series =
            Self { run, metric, axis: axis.into(), end, normalisation, x, raw, feasible };
        if normalisation.is_none() && source != series.metric {
            series.normalisation = Some(series.normalisation_from_rows(&source));
        }
        Ok(series)
    }

    /// The start is the median of the traces' first values, which one wild solver cannot move.
    fn normalisation_from_rows(&self, column: &str) -> Normalisation {
        let manifest = self.run.manifest();
        let maximize = manifest.maximizes(column);
        let sign = if maximize { -1.0 } else { 1.0 };
        let usable = |row| Some(sign * self.value(row)).filter(|value| value.is_finite());
        let first = |trace: &Trace| self.ordered_rows(trace).into_iter().find_map(usable);
        let start = sign * upper_median(self.run.traces().iter().filter_map(first).collect());
        let found = || sign * (0..self.run.rows()).filter_map(usable).fold(f64::NAN, f64::min);
        let known = |key: &str| manifest.get(key)[column].as_f64();
        Normalisation {
            start: Real(known("start_values").unwrap_or(start)),
            best: Real(known("best_values").unwrap_or_else(found)),
            maximize,
            best_is_empirical: known("best_values").is_none(),
        }
    }

    /// Whether a row is feasible and has a finite metric.
    pub fn is_usable(&self, row: usize) -> bool {
        self.feasible[row] != 0.0 && self.raw[row].is_finite()
    }

    /// A row's value on the curve.
    pub fn value(&self, row: usize) -> f64 {
        match &self.normalisation {
            _ if !self.is_usable(row) => f64::INFINITY,
            Some(normalisation) => normalisation.progress(self.raw[row]),
            None => self.raw[row],
        }
    }

    /// A trace's rows along the axis. Of those at the same point only the one with the most
    /// iterations stays, or else the last.
    pub fn ordered_rows(&self, trace: &Trace) -> Vec<usize> {
        let mut rows: Vec<usize> = trace.rows.clone().collect();
        if !self.x[trace.rows.clone()].is_sorted_by(|a, b| a < b) {
            let iterations = self.run.filled("iterations");
            let done = |row: usize| iterations.map_or(0.0, |done| done[row].max(0.0));
            rows.sort_by(|&a, &b| {
                (self.x[a] + 0.0)
                    .total_cmp(&(self.x[b] + 0.0))
                    .then(done(b).total_cmp(&done(a)))
                    .then(b.cmp(&a))
            });
            rows.dedup_by_key(|row| self.x[*row]);
        }
        rows
    }

    pub fn curve(&self, trace: &Trace) -> StepCurve {
        self.curve_of(&self.ordered_rows(trace), |row| self.value(row))
    }

    /// The curve of any value over ordered rows, carried to the end of the budget.
    pub fn curve_of(&self, rows: &[usize], value: impl Fn(usize) -> f64) -> StepCurve {
        let carried =
            rows.last().filter(|&&last| self.x[last] < self.end).map(|&last| (self.end, last));
        let knots = rows.iter().map(|&row| (self.x[row], row)).chain(carried);
        StepCurve::through(knots.map(|(x, row)| (x, value(row))))
    }
}
