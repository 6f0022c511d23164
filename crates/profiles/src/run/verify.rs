//! Checking rows against their manifest, so that a damaged file cannot shrink a denominator.

use std::collections::HashSet;

use simprove_core::Result;

use super::manifest::trace_of;
use super::{Manifest, Run, Trace};

const RESTORE: &str = "copy both files again, or repeat the run";

/// TABenchmark's solvers that record every iteration until they converge or a limit stops them.
const ITERATING: [&str; 10] =
    ["msa", "fw", "cfw", "bfw", "so-bfw", "gp", "algb", "tapas", "sue-msa", "sue-probit-msa"];

/// Two rows at one point of a trace are two traces that the mapping fails to tell apart.
pub(super) fn table(run: &Run) -> Result<()> {
    let axis = run.manifest.default_axis();
    let x = run.column("axis", axis)?;
    for trace in &run.traces {
        let mut points = x[trace.rows.clone()].to_vec();
        points.sort_by(f64::total_cmp);
        if let Some(pair) = points.windows(2).find(|pair| pair[0] == pair[1]) {
            let (solver, at) = (&run.solvers[trace.solver], pair[0]);
            let cause = format!("one run of `{solver}` has two rows where `{axis}` is {at}");
            let fix =
                "map the columns that tell them apart as `macrorep` and `problem`, or keep one row";
            return Err(run.error(cause).fix(fix));
        }
    }
    Ok(())
}

pub(super) fn pair(run: &Run) -> Result<()> {
    let refuse = |cause: String| Err(run.error(cause).fix(RESTORE));
    if let Some(rows) = run.manifest.get("rows").as_u64().filter(|&n| n != run.rows() as u64) {
        let found = run.rows();
        return refuse(format!(
            "the file is cut off or was edited: it has {found} rows, and its manifest says {rows}"
        ));
    }
    if let Some(cause) = disagreement(run) {
        return refuse(cause);
    }
    match run.manifest.get("checksum").as_str() {
        Some(checksum) if checksum != run.checksum_text() => {
            let unreadable = run.columns.values().filter_map(|column| column.as_ref().err());
            let at_a_line = unreadable.into_iter().find(|error| error.place().line.is_some());
            at_a_line.map_or_else(
                || refuse("the file is garbled or was edited: its numbers do not have the manifest's \
                     checksum".into()),
                |error| Err(error.clone()),
            )
        }
        Some(_) => Ok(()),
        None => run.traces.iter().find_map(|trace| lost_rows(run, trace)).map_or(Ok(()), refuse),
    }
}

/// A trace that the manifest lists and the rows lack, or the reverse.
fn disagreement(run: &Run) -> Option<String> {
    let manifest = &run.manifest;
    let found = run.traces.iter().map(|trace| (&*run.solvers[trace.solver], trace.macrorep));
    let present: HashSet<(&str, u64)> = found.clone().collect();
    let lacking = |(solver, macrorep)| {
        format!(
            "the file is cut off or was edited: its manifest lists macrorep {macrorep} of \
             `{solver}`, which has no rows"
        )
    };
    let unlisted = |(solver, macrorep)| {
        format!("macrorep {macrorep} of `{solver}` has rows but is not in the manifest")
    };
    if !manifest.traces().is_empty() || manifest.shard().is_some() {
        let listed = manifest.traces().iter().filter_map(trace_of);
        let all_listed: HashSet<(&str, u64)> = listed.clone().collect();
        let missing = listed.into_iter().find(|trace| !present.contains(trace)).map(lacking);
        return missing
            .or_else(|| found.into_iter().find(|t| !all_listed.contains(t)).map(unlisted));
    }
    let macroreps = manifest.get("macroreps").as_u64().unwrap_or(1);
    for (solver, description) in manifest.solvers() {
        let is_repeated = description["capabilities"]["deterministic"] == false
            || manifest.get("task") == "t2_estimation"
                && manifest.get("estimation")["stochastic"] == true;
        let count = run.traces_of(solver).len() as u64;
        if count < if is_repeated { macroreps } else { 1 } {
            return Some(lacking((solver, count)));
        }
    }
    let is_declared = |solver: &str| manifest.solvers().any(|known| known.0 == solver);
    let stranger = run.solvers.iter().find(|solver| !is_declared(solver));
    stranger
        .filter(|_| manifest.solvers().next().is_some())
        .map(|solver| format!("`{solver}` has rows but is not in the manifest"))
}

/// The columns in which TABenchmark's solvers report the measure that stops them.
pub(super) fn claim_columns(manifest: &Manifest) -> &'static [&'static str] {
    match manifest.get("environment")["tabench"].is_string() {
        true => &["self_so_relative_gap", "self_sue_residual", "self_relative_gap"],
        false => &[],
    }
}

/// TABenchmark's files carry no count of rows, but its solvers do not stop without a reason.
fn lost_rows(run: &Run, trace: &Trace) -> Option<String> {
    let (solver, last) = (&run.solvers[trace.solver], trace.rows.end - 1);
    if !ITERATING.contains(&&**solver) && !solver.starts_with("sue-probit-msa") {
        return None;
    }
    let at_end = |column: &str| run.filled(column).map(|cells| cells[last]);
    let mut claims = claim_columns(&run.manifest).iter().filter_map(|column| at_end(column));
    let claim = claims.find(|claim| !claim.is_nan())?;
    let (iterations, macrorep) = (at_end("iterations")?, trace.macrorep);
    let converged = claim <= run.manifest.budget("target_relative_gap").unwrap_or(0.0).max(1e-9);
    let name = format!("macrorep {macrorep} of `{solver}`");
    if !converged && run.limits_reached(trace).next().is_none() {
        let place = format!("{name} ends at iteration {iterations}");
        return Some(format!("the file is cut off: {place}, neither converged nor at its budget"));
    }
    let rows = trace.rows.len();
    (iterations != rows as f64)
        .then(|| format!("the file is garbled: {name} has {rows} rows for {iterations} iterations"))
}

impl Run {
    /// The limits of the manifest's budget that a trace's last row has reached.
    pub(crate) fn limits_reached(&self, trace: &Trace) -> impl Iterator<Item = &'static str> {
        let axes = [
            ("iterations", "iterations", 1.0),
            ("sp_calls", "sp_calls", 1.0),
            ("runs", "runs", 1.0),
            ("wall_seconds", "wall_ms", 1e3),
        ];
        axes.into_iter().filter_map(|(limit, column, scale)| {
            let spent = self.filled(column)?[trace.rows.end - 1];
            (spent >= scale * self.manifest.budget(limit)?).then_some(limit)
        })
    }

    pub(super) fn checksum_text(&self) -> String {
        format!("{:016x}", self.checksum)
    }
}
