//! From files and folders to whole runs, with shards put together.

use std::collections::BTreeSet;
use std::path::Path;

use indexmap::IndexMap;
use rayon::prelude::*;
use simprove_core::{Result, names};

use super::manifest::trace_of;
use super::read::{files_at, read};
use super::{BLANK, Builder, Reading, Run};

/// Reads every run in these files and folders.
///
/// The shards of a run become one run. So do mapped tables that hold different solvers or
/// macroreplications of the same problem.
pub fn gather<P: AsRef<Path>>(paths: &[P], reading: &Reading) -> Result<Vec<Run>> {
    let mut files = Vec::new();
    for path in paths {
        files.extend(files_at(path.as_ref(), reading.columns.is_some())?);
    }
    let loaded: Vec<Result<Vec<Run>>> = files.par_iter().map(|file| read(file, reading)).collect();
    let mut groups: IndexMap<String, Vec<Run>> = IndexMap::new();
    for run in loaded.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten() {
        let key = match run.manifest.shard() {
            Some(shard) => format!("{} in {}", run.manifest.get("experiment"), shard.of),
            None if run.manifest.get("scenario_hash").is_null() => {
                format!("table {}", run.manifest.scenario())
            }
            None => groups.len().to_string(),
        };
        groups.entry(key).or_default().push(run);
    }
    let mut runs = groups.into_values().map(merge).collect::<Result<Vec<_>>>()?;
    // A suite's problems keep their order, whatever their files are called.
    runs.sort_by_key(|run| run.manifest.get("position").as_u64());
    Ok(runs)
}

fn merge(mut parts: Vec<Run>) -> Result<Run> {
    let shard = parts[0].manifest.shard();
    if let Some(shard) = &shard {
        let present: BTreeSet<u64> =
            parts.iter().filter_map(|p| Some(p.manifest.shard()?.index)).collect();
        if let Some(missing) = (1..=shard.of).find(|index| !present.contains(index)) {
            let (count, of) = (present.len(), shard.of);
            let cause =
                format!("shard {missing}/{of} of this run is missing; {count} of {of} are here");
            return Err(parts[0].error(cause).fix("run it, or add its folder to the paths"));
        }
    } else if parts.len() == 1 {
        return Ok(parts.remove(0));
    }
    let mut manifest = parts[0].manifest.clone();
    let declared = manifest.solvers().map(|solver| solver.0);
    let solvers: indexmap::IndexSet<String> =
        declared.chain(parts.iter().flat_map(Run::solvers)).cloned().collect();
    let position = |solver: &str, macrorep| (solvers.get_index_of(solver), macrorep);
    let mut entries: Vec<_> =
        parts.iter().flat_map(|part| part.manifest.traces()).cloned().collect();
    entries
        .sort_by_key(|entry| trace_of(entry).map(|(solver, macrorep)| position(solver, macrorep)));
    manifest.set("runs", entries);
    ["shard", "rows", "checksum"].iter().for_each(|key| manifest.set(key, ()));

    let names: Vec<&String> = parts[0].columns.keys().collect();
    let mut builder = Builder::new(manifest, &names);
    builder.place = parts[0].place.clone();
    let mut traces = Vec::new();
    for part in &parts {
        let own: Vec<&String> = part.columns.keys().collect();
        let source = |(index, name): (usize, &&String)| {
            let found = names::find("column", name, &own).map_err(|error| error.at(&part.place));
            match found.and_then(|found| part.columns[found].as_deref().map_err(Clone::clone)) {
                Ok(cells) => cells,
                Err(reason) => {
                    builder.withhold(index, reason);
                    &[]
                }
            }
        };
        let columns: std::rc::Rc<[&[f64]]> = names.iter().enumerate().map(source).collect();
        for trace in &part.traces {
            let solver = &part.solvers[trace.solver];
            traces.push((position(solver, trace.macrorep), solver, trace, part, columns.clone()));
        }
    }
    traces.sort_by_key(|trace| trace.0);
    if let Some([(_, solver, trace, part, _), _]) =
        traces.windows(2).find(|pair| pair[0].0 == pair[1].0)
    {
        let cause = format!(
            "the same run is given twice: macrorep {} of `{solver}` is in two files",
            trace.macrorep
        );
        return Err(part.error(cause).fix("give each file once"));
    }
    let mut cells = Vec::new();
    for (_, solver, trace, _, columns) in &traces {
        for row in trace.rows.clone() {
            cells.clear();
            cells.extend(columns.iter().map(|column| column.get(row).copied().unwrap_or(BLANK)));
            builder.push(solver, trace.macrorep, &cells)?;
        }
    }
    builder.finish()
}
