//! What could mislead a reader of the profiles, in words.

use indexmap::{IndexMap, IndexSet};
use simprove_core::names;
use simprove_core::stats::Moments;
use simprove_core::text::{counted, readable};

use super::Analysis;
use crate::Crossing;
use crate::progress::Series;
use crate::quantile::upper_median;
use crate::run::{BATCH_COLUMNS, Trace};

/// A remark that may hold for several problems, and is then made once.
#[derive(Default)]
pub(super) struct Notes(IndexMap<String, IndexSet<String>>);

impl Notes {
    /// `{}` in the remark stands for the list of its cases.
    fn add(&mut self, remark: impl Into<String>, case: String) {
        self.0.entry(remark.into()).or_default().insert(case);
    }

    pub fn into_sentences(self) -> impl Iterator<Item = String> {
        const LISTED: usize = 12;
        self.0.into_iter().map(|(remark, cases)| {
            let mut listed: Vec<String> = cases.iter().take(LISTED).cloned().collect();
            listed.extend(
                (cases.len() > LISTED).then(|| format!("and {} more", cases.len() - LISTED)),
            );
            remark.replacen("{}", &listed.join("; "), 1)
        })
    }

    pub fn about_problem(&mut self, label: &str, series: &Series, crossing: Crossing) {
        self.about_traces(label, series, crossing);
        self.about_noise(label, series, crossing.threshold);
        let manifest = series.run.manifest();
        for solver in series.run.solvers().iter().filter(|_| series.metric == "relative_gap") {
            if manifest.capability(solver, "paradigm") == "static_so" {
                let remark = "A system-optimum solver is scored on the user-equilibrium gap, \
                     which it does not try to close: {}. Use `--metric so_relative_gap` for it.";
                self.add(remark, format!("`{solver}`"));
            }
        }
        let failures = manifest
            .traces()
            .iter()
            .filter_map(|t| Some((t["model"].as_str()?, t["failure"].as_str()?)));
        let mut by_solver: IndexMap<&str, (usize, &str)> = IndexMap::new();
        failures.for_each(|(solver, cause)| by_solver.entry(solver).or_insert((0, cause)).0 += 1);
        for (solver, (count, cause)) in by_solver {
            let cause = cause.lines().next().unwrap_or("");
            let case = format!("`{solver}` in {} on `{label}` ({cause})", counted(count, "run"));
            self.add("A solver crashed, and is censored from then on: {}.", case);
        }
        let solvers = series.run.solvers();
        let repeated = solvers.iter().filter(|solver| !manifest.is_deterministic(solver));
        let counts: IndexSet<usize> = repeated.map(|s| series.run.traces_of(s).len()).collect();
        if counts.len() > 1 {
            let remark = "Solvers have unequal numbers of macroreps on {}. If failed runs were \
                          left out, that flatters their solver.";
            self.add(remark, format!("`{label}`"));
        }
        let has = |names: [&str; 2]| solvers.iter().any(|solver| names.contains(&&**solver));
        if series.axis == "sp_calls" && has(["gp", "swap"]) && has(["algb", "tapas"]) {
            let remark = "`gp` and `swap` shift flows between passes for free, while `algb` and \
                          `tapas` are charged for it, so `{}` favours the former.";
            self.add(remark, series.axis.clone());
        }
        if series.normalisation.is_some_and(|anchors| anchors.best_is_empirical) {
            self.add(
                "The best value is the best that these solvers found, so progress changes when \
                 others are added: {}.",
                format!("`{label}`"),
            );
        }
    }

    fn about_traces(&mut self, label: &str, series: &Series, crossing: Crossing) {
        let (run, axis, end) = (series.run, &series.axis, series.end);
        let target =
            run.manifest().budget("target_relative_gap").filter(|&gap| gap >= crossing.threshold);
        let mut found: IndexMap<String, IndexSet<&String>> = IndexMap::new();
        for trace in run.traces() {
            let mut add = |remark: String| {
                found.entry(remark).or_default().insert(&run.solvers()[trace.solver])
            };
            let (curve, last) = (series.curve(trace), trace.rows.end - 1);
            let time = crossing.time(curve.x(), curve.y(), end);
            if series.x[last] < end && axis != "wall_ms" {
                let by_target = target.filter(|&gap| series.value(last) <= gap && time > end);
                let mut limits =
                    run.limits_reached(trace).chain(by_target.map(|_| "target_relative_gap"));
                if let Some(limit) = limits.find(|limit| limit != axis) {
                    add(format!(
                        "Budgets are unequal on `{axis}`: the limit on `{limit}` stopped {{}} \
                         before the end of the ranked axis, and the rest counts as no progress. \
                         Budget on the axis that is ranked."
                    ));
                }
            }
            if time.is_finite() && time > end {
                add("A crossing that lies beyond the budget counts as unsolved: {}.".into());
            } else if time.is_finite() && !crossing.is_met_by(curve.lookup(end)) {
                add("A run counts as solved at its first crossing but ends above the threshold: \
                     {}. `--lasting` counts only a crossing that lasts."
                    .into());
            }
            if !series.is_usable(last) {
                add("A final answer is censored, being infeasible or without a score: {}.".into());
            }
            if series.metric.ends_with("relative_gap") && curve.y().iter().any(|&gap| gap < -1e-12)
            {
                add("A gap is negative, which crosses every threshold although such flows cannot \
                     carry the demand: {}."
                    .into());
            }
        }
        for (remark, solvers) in found {
            self.add(remark, format!("{} on `{label}`", names::list(&Vec::from_iter(solvers))));
        }
    }

    fn about_noise(&mut self, label: &str, series: &Series, alpha: f64) {
        let at_the_ends = |noise: &dyn Fn(usize) -> f64| {
            let last_rows = series.run.traces().iter().map(|trace: &Trace| trace.rows.end - 1);
            upper_median(last_rows.map(noise).filter(|noise| noise.is_finite()).collect())
        };
        let shown = readable(alpha, 3);
        if let Some(floors) = series
            .run
            .filled("sue_residual_floor")
            .filter(|_| series.metric == "sue_fixed_point_residual")
        {
            let floor = at_the_ends(&|row| floors[row]);
            if alpha < 2.0 * floor {
                let place = if alpha < floor { "below" } else { "close to" };
                let remark = format!(
                    "The threshold {shown} is {place} the noise floor of the probit certificate, \
                     so it ranks luck: {{}}. Raise `--alpha`, or `r_cert` in the runs."
                );
                self.add(remark, format!("{} on `{label}`", readable(floor, 3)));
            }
        }
        let (Some(scale), Some((anchors, best))) =
            (series.normalisation, series.run.manifest().anchor_batches())
        else {
            return;
        };
        let gap = (scale.start.0 - scale.best.0).abs();
        let columns: Vec<&[f64]> =
            BATCH_COLUMNS.iter().filter_map(|name| series.run.filled(name)).collect();
        let error = at_the_ends(&|row| {
            columns.iter().map(|cells| cells[row]).collect::<Moments>().standard_error()
        });
        let gaps: Moments = anchors
            .start
            .iter()
            .zip(best.iter().cycle())
            .map(|(start, best)| start - best)
            .collect();
        if gap <= 3.0 * gaps.standard_error() {
            self.add(
                "The start cannot be told from the best value, so progress between them means \
                 little: {}. Give a worse `start`, or more `post_replications`.",
                format!("`{label}`"),
            );
        } else if alpha < 2.0 * error / gap {
            let remark = format!(
                "The threshold {shown} is within two standard errors of a post-replicated value, \
                 so luck decides some crossings: {{}}. Raise `post_replications`."
            );
            self.add(remark, format!("{} on `{label}`", readable(error / gap, 2)));
        }
    }

    pub fn about_design(&mut self, all: &[Series], analysis: &Analysis) {
        for standing in &analysis.ranking {
            let solver = &standing.solver;
            let counts: IndexSet<usize> =
                all.iter().map(|s| s.run.traces_of(solver).len()).collect();
            if counts.len() > 1 {
                self.add(
                    "The number of macroreps differs between problems for {}. Each problem \
                     weighs the same, except in the data profile.",
                    format!("`{solver}`"),
                );
            }
            let is_random = |series: &Series| {
                series.run.manifest().capability(solver, "deterministic") == false
            };
            if counts.iter().any(|&count| count < 5) && all.iter().any(is_random) {
                self.add(
                    "Under five macroreps say little about a random solver: {}.",
                    format!("`{solver}`"),
                );
            }
        }
        if analysis.ranking.iter().all(|standing| standing.solved == 0.0) {
            let remark = "No run reached the threshold {}, so the order rests on the final \
                 values alone. Raise `--alpha` or the budget.";
            self.add(remark, readable(analysis.protocol.alpha, 3));
        }
    }
}
