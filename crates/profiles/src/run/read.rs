//! Reading a run pair, or any long-format table through a column mapping.

use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use serde_json::json;
use simprove_core::table::{Header, Reader, Row};
use simprove_core::{Error, Place, Result, names, text};

use super::builder::{FEASIBLE_FIX, too_many};
use super::{BATCH_COLUMNS, BLANK, Builder, Columns, Manifest, Run, TRAFFIC_COLUMNS, verify};
use crate::Measure;
use crate::progress::source_column;

/// Up to this size a file's columns are all kept.
const SMALL_MEGABYTES: u64 = 64;
/// The most problems of one table.
const MAX_PROBLEMS: usize = 10_000;

/// How to read run files.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// The mapping, for a table that is not a run pair.
    pub columns: Option<Columns>,
    /// What will be measured. If this is given, or the file is large, other columns are checked
    /// but not kept.
    pub only: Option<Measure>,
}

/// The manifest that belongs to a CSV file.
pub(super) fn manifest_path(csv: &Path) -> PathBuf {
    csv.with_extension("manifest.json")
}

pub(super) fn is_csv(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv"))
}

impl Run {
    /// Reads `{stem}.csv` with its `{stem}.manifest.json`, and checks one against the other.
    pub fn load(path: &Path, reading: &Reading) -> Result<Self> {
        let mut runs = read(path, reading)?;
        if runs.len() > 1 {
            let cause = format!("the table holds {} problems, and a run is one", runs.len());
            return Err(Place::file(path).error(cause).fix("read it with `load_runs`"));
        }
        Ok(runs.remove(0))
    }

    /// The error for the rows of an estimation run that come without a mapping.
    pub fn refuse_estimation<S: AsRef<str>>(columns: &[S]) -> Result<()> {
        let has = |name| names::position(name, columns).is_some();
        if has("model") || !(has("estimator") || has("od_feasible")) {
            return Ok(());
        }
        let cause = "this is a demand estimation (T2) run: its rows have `estimator` and \
                     `od_feasible`, not `model` and `feasible`";
        Err(Error::input(cause).fix("map its columns with `--columns t2` (Python: columns=\"t2\")"))
    }
}

/// The runs of one file: one for each problem, and at least one.
pub(super) fn read(path: &Path, reading: &Reading) -> Result<Vec<Run>> {
    let (place, mapping) = (Place::file(path), reading.columns.as_ref());
    if mapping.is_none() && !is_csv(path) {
        return Err(place
            .error("a run file's name must end in `.csv`")
            .fix("give the pair's CSV file"));
    }
    let named = mapping.into_iter().flat_map(|m| [&m.solver, &m.axis, &m.metric]).flatten();
    let expected: Vec<&str> = named.map(String::as_str).chain(["model", "macrorep"]).collect();
    let mut reader = Reader::open(path, &expected)?;
    if mapping.is_none() {
        Run::refuse_estimation(reader.header().names()).map_err(|error| error.at(&place))?;
    }
    let is_pair = manifest_path(path).exists();
    let mut manifest = match (is_pair, mapping) {
        (true, _) => Manifest::read(&manifest_path(path))?,
        (false, Some(_)) => {
            Manifest::new(json!({"scenario": path.file_stem().map(|s| s.to_string_lossy())}))?
        }
        (false, None) => {
            let cause = format!("its manifest `{}` is missing", manifest_path(path).display());
            let fix = "keep the two files together, or read another tool's table with `--columns`";
            return Err(place.error(cause).fix(fix));
        }
    };
    if let Some(mapping) = mapping {
        describe(&mut manifest, mapping, reading.only.as_ref(), reader.header(), is_pair)?;
    }
    let is_large = path.metadata().is_ok_and(|file| file.len() > SMALL_MEGABYTES << 20);
    let only = reading.only.clone().or_else(|| is_large.then(Measure::default));
    let mut layout = Layout::new(reader.header(), mapping, &manifest, only.as_ref(), is_pair)?;
    let mut problems: IndexMap<String, Builder> = IndexMap::new();
    let (mut cells, mut latest) = (Vec::new(), 0);
    while let Some(row) = reader.next_row()? {
        layout.check(&row, &manifest)?;
        let problem =
            layout.problem.map_or(Ok(manifest.scenario()), |column| name(&row, column))?;
        if problems.get_index(latest).is_none_or(|known| known.0 != problem) {
            let entry = problems.entry(problem.into());
            latest = entry.index();
            if latest == MAX_PROBLEMS {
                return Err(too_many(MAX_PROBLEMS, "problem").at(&row.place()));
            }
            entry.or_insert_with(|| layout.builder(&manifest, problem, &place));
        }
        layout.read_cells(&row, &mut cells)?;
        problems[latest].push(name(&row, layout.solver)?, layout.macrorep(&row)?, &cells)?;
    }
    if problems.is_empty() && manifest.shard().is_some() {
        problems.insert(String::new(), layout.builder(&manifest, manifest.scenario(), &place));
    } else if problems.is_empty() {
        return Err(place.error("the file has no rows; it may be cut off").fix("copy it again"));
    }
    let finish = |mut builder: Builder| {
        for (column, source) in layout.sources.iter().enumerate() {
            source.unreadable.iter().for_each(|reason| builder.withhold(column, reason.clone()));
        }
        let run = builder.finish()?;
        if is_pair { verify::pair(&run) } else { verify::table(&run) }.map(|()| run)
    };
    problems.into_values().map(finish).collect()
}

/// Writes what the mapping says into the manifest, where profiles look for it.
fn describe(
    manifest: &mut Manifest,
    mapping: &Columns,
    only: Option<&Measure>,
    header: &Header,
    is_pair: bool,
) -> Result<()> {
    let asked = only.cloned().unwrap_or_default();
    for (role, mapped, asked) in
        [("axis", &mapping.axis, asked.axis), ("metric", &mapping.metric, asked.metric)]
    {
        match mapped.clone().or(asked.filter(|_| !is_pair)) {
            Some(column) => {
                manifest.set(role, &*header.names()[header.column(source_column(&column))?])
            }
            None if is_pair => {}
            None => {
                let fix =
                    format!("add {role}=COLUMN; the columns are {}", names::list(header.names()));
                return Err(header
                    .place()
                    .error(format!("the column mapping has no `{role}`"))
                    .fix(fix));
            }
        }
    }
    if let Some(budget) = mapping.budget {
        manifest.set("budget", json!({manifest.default_axis(): budget}));
    }
    if mapping.maximize {
        manifest.set("maximize", true);
    }
    Ok(())
}

fn name<'a>(row: &Row<'a>, column: usize) -> Result<&'a str> {
    match row.text(column) {
        "" => Err(row.error(column, "the cell is empty").fix("fill it or remove the row")),
        name => Ok(name),
    }
}

/// A column that may hold numbers.
struct Source {
    name: String,
    /// `None` for the `feasible` of a table that has no such column.
    position: Option<usize>,
    kept: bool,
    /// Whether a cell that is not a number means damage, and not a column of remarks.
    strict: bool,
    unreadable: Option<Error>,
}

/// Where each role is found in a file.
struct Layout {
    solver: usize,
    macrorep: Option<usize>,
    problem: Option<usize>,
    hash: Option<usize>,
    sources: Vec<Source>,
    feasible: usize,
    is_pair: bool,
    /// The macroreplications of a table that gives them names.
    labels: IndexSet<String>,
}

impl Layout {
    fn new(
        header: &Header,
        mapping: Option<&Columns>,
        manifest: &Manifest,
        only: Option<&Measure>,
        is_pair: bool,
    ) -> Result<Self> {
        let unmapped = Columns::default();
        let mapped = mapping.unwrap_or(&unmapped);
        let role = |mapped: &Option<String>, usual: &[&str], required: bool| match mapped {
            Some(column) => header.column(column).map(Some),
            None => match usual.iter().find_map(|name| header.optional_column(name).transpose()) {
                None if required => {
                    let error =
                        header.place().error(format!("the column `{}` is missing", usual[0]));
                    Err(error.fix(format!(
                        "name the column that holds it: --columns {}=COLUMN",
                        usual[0]
                    )))
                }
                found => found.transpose(),
            },
        };
        let solver = role(&mapped.solver, &["model", "solver"], true)?.unwrap_or_default();
        let macrorep = role(&mapped.macrorep, &["macrorep"], mapping.is_none())?;
        let feasible = role(&mapped.feasible, &["feasible"], mapping.is_none())?;
        let problem = role(&mapped.problem, &["scenario", "problem"], false)?;
        let hash = header.optional_column("scenario_hash")?;
        let labels = [Some(solver), macrorep, problem, hash, header.optional_column("task_hash")?];
        let needed = only.map(|only| needed_columns(only, manifest));
        let mut sources = Vec::new();
        for (position, written) in header.names().iter().enumerate() {
            let is_feasible = Some(position) == feasible;
            let lower = if is_feasible { "feasible".into() } else { written.to_lowercase() };
            let is_shadowed = !is_feasible && lower == "feasible";
            if written.is_empty() || is_shadowed || labels.contains(&Some(position)) {
                continue;
            }
            header.optional_column(written)?;
            let strict = is_pair && TRAFFIC_COLUMNS.contains(&&*lower);
            let kept = needed.as_ref().is_none_or(|needed| needed.contains(&lower));
            let name = if is_feasible || is_usual(&lower) { lower } else { written.clone() };
            sources.push(Source { name, position: Some(position), kept, strict, unreadable: None });
        }
        let feasible = sources.iter().position(|s| s.name == "feasible").unwrap_or(sources.len());
        if feasible == sources.len() {
            let name = "feasible".into();
            sources.push(Source {
                name,
                position: None,
                kept: true,
                strict: true,
                unreadable: None,
            });
        }
        let problem = problem.filter(|_| !is_pair);
        Ok(Self {
            solver,
            macrorep,
            problem,
            hash,
            sources,
            feasible,
            is_pair,
            labels: IndexSet::new(),
        })
    }

    fn builder(&self, manifest: &Manifest, problem: &str, place: &Place) -> Builder {
        let mut manifest = manifest.clone();
        if self.problem.is_some() {
            manifest.set("scenario", problem);
        }
        let names: Vec<&String> = self.sources.iter().map(|source| &source.name).collect();
        let mut builder = Builder::new(manifest, &names);
        builder.place = place.clone();
        for (column, source) in self.sources.iter().enumerate().filter(|source| !source.1.kept) {
            let cause = format!("column `{}` was not kept, to save memory", source.name);
            builder.withhold(
                column,
                place.error(cause).fix("name it as `metric` or `axis` when loading"),
            );
        }
        builder
    }

    fn check(&self, row: &Row, manifest: &Manifest) -> Result<()> {
        if self.is_pair && !row.is_complete() {
            let error =
                row.place().error("the row has too few cells: the file is cut off or garbled");
            return Err(error.fix("copy the file again"));
        }
        if let (Some(column), Some(hash)) = (self.hash, manifest.get("scenario_hash").as_str())
            && !hash.starts_with(row.text(column))
        {
            let error = row.error(column, "the hash is not that of the manifest's scenario");
            return Err(error.fix("the two files are from different runs; restore the pair"));
        }
        Ok(())
    }

    fn macrorep(&mut self, row: &Row) -> Result<u64> {
        /// Above any number that a file gives.
        const FIRST_LABEL: u64 = 1 << 62;
        let Some(column) = self.macrorep else { return Ok(0) };
        if let Some(known) = self.labels.get_index_of(row.text(column)) {
            return Ok(FIRST_LABEL + known as u64);
        }
        row.whole(column).or_else(|error| match self.is_pair {
            true => Err(error),
            false => Ok(FIRST_LABEL + self.labels.insert_full(name(row, column)?.into()).0 as u64),
        })
    }

    fn read_cells(&mut self, row: &Row, cells: &mut Vec<f64>) -> Result<()> {
        cells.clear();
        for (index, source) in self.sources.iter_mut().enumerate() {
            cells.push(match source.position {
                None => 1.0,
                Some(column) if index == self.feasible => feasibility(row, column)?,
                Some(_) if source.unreadable.is_some() => BLANK,
                Some(column) => match row.optional_number(column) {
                    Ok(number) => number.unwrap_or(BLANK),
                    Err(error) if source.strict => return Err(error),
                    Err(error) => {
                        source.unreadable = Some(error);
                        BLANK
                    }
                },
            });
        }
        Ok(())
    }
}

fn feasibility(row: &Row, column: usize) -> Result<f64> {
    let cell = row.text(column);
    let is = |words: [&str; 4]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
    if is(["1.0", "1", "true", "yes"]) {
        return Ok(1.0);
    } else if is(["0.0", "0", "false", "no"]) {
        return Ok(0.0);
    }
    row.number(column).ok().filter(|&number| number == 0.0 || number == 1.0).ok_or_else(|| {
        let found = if cell.is_empty() { "blank" } else { "neither 1 nor 0" };
        row.error(column, format!("the cell is {found}")).fix(FEASIBLE_FIX)
    })
}

/// Columns that are looked for by their lower-case names.
const SIMULATION_COLUMNS: [&str; 4] = ["runs", "objective", "violation", "progress"];

fn is_usual(name: &str) -> bool {
    [&TRAFFIC_COLUMNS[..], &SIMULATION_COLUMNS, &BATCH_COLUMNS]
        .iter()
        .any(|list| list.contains(&name))
}

/// In lower case: the metric, the axis, and what the checks, notes and bands look at.
fn needed_columns(only: &Measure, manifest: &Manifest) -> Vec<String> {
    let mut needed = vec!["feasible", "iterations", "sue_residual_floor", manifest.default_axis()];
    needed.extend(only.axis.as_deref());
    let metric = only.metric_of(manifest);
    needed.extend([&*metric, source_column(&metric)]);
    needed.extend(manifest.budget("wall_seconds").map(|_| "wall_ms"));
    needed.extend(verify::claim_columns(manifest));
    if manifest.anchors().is_some() {
        needed.extend(SIMULATION_COLUMNS.iter().chain(&BATCH_COLUMNS));
    }
    needed.into_iter().map(str::to_lowercase).collect()
}

/// The CSV files that `path` stands for: itself, or those in a folder and below it.
pub(super) fn files_at(path: &Path, any_table: bool) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let (mut files, mut folders) = (Vec::new(), vec![path.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().map_err(|cause| text::unreadable(&folder, &cause))? {
            let entry = entry.map_err(|cause| text::unreadable(&folder, &cause))?;
            let (found, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            if name.starts_with('.') {
                continue;
            } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(found);
            } else if let Some(stem) = name.strip_suffix(".manifest.json") {
                // Half a pair must be refused, not passed over, or a problem goes missing.
                files.push(folder.join(format!("{stem}.csv")));
            } else if is_csv(&found) && (any_table || name.contains("_seed-")) {
                files.push(found);
            }
        }
    }
    files.sort();
    files.dedup();
    if files.is_empty() {
        let fix = "give a folder that `simprove bench` wrote, or other tables with `--columns`";
        return Err(Place::file(path).error("this folder holds no run files").fix(fix));
    }
    Ok(files)
}
