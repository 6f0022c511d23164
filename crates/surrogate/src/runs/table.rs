//! Past runs from a CSV file with a row for each run.

use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexSet;
use simprove_core::random::StreamKey;
use simprove_core::space::{Decision, Design, Domain, Range};
use simprove_core::stats::quantile_of_sorted;
use simprove_core::table::{Header, Row, Table};
use simprove_core::text::counted;
use simprove_core::{Place, Result, Value, names};

use super::Runs;
use crate::gp::check_size;

/// Columns that tell which runs share their random numbers, the most telling first.
const SEED_COLUMNS: [&str; 3] = ["seed", "replication", "rep"];
/// Columns that only label a run.
const LABEL_COLUMNS: [&str; 8] = ["", "run", "id", "run_id", "index", "trial", "design", "purpose"];
/// How the `runs.csv` of a job begins. Its failed runs have no values.
const LOG_COLUMNS: [&str; 5] = ["run", "phase", "replication", "seed", "status"];
const MAX_CATEGORIES: usize = 100;

impl Runs {
    /// Reads runs from a CSV file, and says in words what it assumed.
    ///
    /// Unless `inputs` names some, the inputs are all other columns that vary, apart from seeds and
    /// run numbers. A column of words is a categorical input.
    pub fn read(path: &Path, inputs: &[String], outputs: &[String]) -> Result<(Self, Vec<String>)> {
        let expected: Vec<&str> = outputs.iter().chain(inputs).map(String::as_str).collect();
        let table = Table::read(path, &expected)?;
        let is_own_log = table.header().names().starts_with(&LOG_COLUMNS.map(String::from));
        if is_own_log && inputs.is_empty() {
            let error =
                table.header().place().error("a job's table of runs mixes inputs and metrics");
            return Err(error.fix("name the inputs"));
        }
        let rows: Vec<Row> =
            table.rows().filter(|row| !is_own_log || row.text(4) == "ok").collect();
        let (header, file) = (table.header(), Place::file(path));
        let outputs = columns(header, outputs)?;
        if outputs.is_empty() {
            return Err(file.error("no output is named").fix("name the columns to predict"));
        }
        let named = columns(header, inputs)?;
        if let Some(&both) = named.iter().find(|column| outputs.contains(*column)) {
            let cause = format!("`{}` is both an input and an output", header.names()[both]);
            return Err(file.error(cause).fix("keep it as one of them"));
        }
        if rows.len() < Self::MIN_DESIGNS {
            let rows = counted(rows.len(), "row");
            let cause =
                format!("too few rows: {rows}, and a surrogate needs {}", Self::MIN_DESIGNS);
            return Err(file.error(cause).fix("add runs; ten for each input is a start"));
        }
        let is_free = |column: &usize| !outputs.contains(column) && !named.contains(column);
        let seed_column = SEED_COLUMNS
            .iter()
            .find_map(|name| names::position(name, header.names()).filter(is_free));
        let (chosen, mut notes) = match named.is_empty() {
            true => choose_inputs(&table, &outputs)?,
            false => (named, Vec::new()),
        };
        check_size(1, chosen.len()).map_err(|error| error.at(&file))?;

        let inputs: Vec<Input> = chosen
            .iter()
            .map(|&column| Input::read(&header.names()[column], &rows, column))
            .collect::<Result<_>>()?;
        let mut runs = Self::new(
            inputs.iter().map(|input| input.decision.clone()).collect(),
            outputs.iter().map(|&column| header.names()[column].clone()).collect(),
        );
        let (mut seen, mut repeats) = (HashSet::new(), 0);
        for (index, row) in rows.iter().enumerate() {
            let values: Vec<f64> =
                outputs.iter().map(|&column| row.number(column)).collect::<Result<_>>()?;
            let design: Design = inputs.iter().map(|input| input.coordinates[index]).collect();
            let label = seed_column.map(|column| row.text(column)).filter(|cell| !cell.is_empty());
            let seed = label.map(|label| StreamKey::new(label).bits());
            // The same run written twice would pass for two runs that agree.
            let run = (design.clone(), seed, values.iter().copied().collect::<Design>());
            if seed.is_some() && !seen.insert(run) {
                repeats += 1;
            } else {
                runs.push(design, seed, &values);
            }
        }
        runs.check().map_err(|error| error.at(&file))?;
        notes.extend(inputs.iter().filter_map(Input::lone_word_note));
        if repeats > 0 {
            notes.push(format!("Left out {}.", counted(repeats, "repeated row")));
        }
        if seed_column.is_none() {
            let note = "The file has no `seed` column, so its runs are taken as independent. If \
                        designs shared their seeds, add that column, or the intervals are too narrow.";
            notes.push(note.into());
        }
        Ok((runs, notes))
    }
}

fn columns(header: &Header, names: &[String]) -> Result<IndexSet<usize>> {
    names.iter().map(|name| header.column(name)).collect()
}

fn choose_inputs(
    table: &Table,
    outputs: &IndexSet<usize>,
) -> Result<(IndexSet<usize>, Vec<String>)> {
    let header = table.header();
    let (mut chosen, mut left_out) = (IndexSet::new(), Vec::new());
    for (column, name) in header.names().iter().enumerate() {
        let lower = name.to_lowercase();
        if outputs.contains(&column) || SEED_COLUMNS.contains(&&*lower) {
            continue;
        }
        let first = table.rows().next().map(|row| row.text(column));
        let varies = table.rows().any(|row| Some(row.text(column)) != first);
        // pandas gives this name to the row numbers that it wrote itself.
        if varies && !LABEL_COLUMNS.contains(&&*lower) && !lower.starts_with("unnamed: ") {
            chosen.insert(header.column(name)?);
        } else if !name.is_empty() {
            left_out.push(name);
        }
    }
    if chosen.is_empty() {
        let error = header.place().error("no column that varies is left to be an input");
        return Err(error.fix("add a column for each setting that differs between the runs"));
    }
    let note =
        format!("Not taken as inputs, being constant or labels: {}.", names::list(&left_out));
    Ok((chosen, Vec::from_iter((!left_out.is_empty()).then_some(note))))
}

/// A column as a decision, with each row's coordinate.
struct Input {
    decision: Decision,
    coordinates: Vec<f64>,
}

impl Input {
    /// A column is one of numbers if most of its cells are; the others are then mistakes.
    fn read(name: &str, rows: &[Row], column: usize) -> Result<Self> {
        let is_word = |cell| matches!(cell, Ok(Value::Text(_) | Value::Bool(_)));
        let words = rows.iter().filter(|row| is_word(row.value(column)));
        let words = words.filter(|row| !row.text(column).is_empty()).count();
        if 2 * words > rows.len() {
            Self::categories(name, rows, column)
        } else {
            Self::numbers(name, rows, column)
        }
    }

    /// A word that stands in one row only is likely to be a misspelling of another.
    fn lone_word_note(&self) -> Option<String> {
        let Domain::Choices { choices } = &self.decision.domain else { return None };
        let mut counts = vec![0; choices.len()];
        self.coordinates.iter().for_each(|&position| counts[position as usize] += 1);
        let lone = choices.iter().zip(counts).filter(|(_, count)| *count == 1);
        let lone: Vec<String> = lone.map(|(word, _)| word.to_string()).collect();
        let (name, words) = (&self.decision.name, names::list(&lone));
        (!lone.is_empty())
            .then(|| format!("Check the spelling: `{name}` is {words} in one row only."))
    }

    fn numbers(name: &str, rows: &[Row], column: usize) -> Result<Self> {
        let coordinates: Vec<f64> =
            rows.iter().map(|row| row.number(column)).collect::<Result<_>>()?;
        let mut sorted = coordinates.clone();
        sorted.sort_by(f64::total_cmp);
        let [low, median, high] = [0.0, 0.5, 1.0].map(|p| quantile_of_sorted(&sorted, p));
        let integer = sorted.iter().all(|x| x.fract() == 0.0 && x.abs() < 9e15);
        // Values spread evenly over orders of magnitude have their median near the geometric middle.
        let log = low > 0.0 && high >= 100.0 * low && median < 2.0 * (low * high).sqrt();
        let range = Range { low, high, step: integer.then_some(1.0), integer, log };
        let name = name.into();
        Ok(Self {
            decision: Decision { name, domain: Domain::Range(range), unit: None },
            coordinates,
        })
    }

    fn categories(name: &str, rows: &[Row], column: usize) -> Result<Self> {
        let (mut known, mut choices, mut coordinates) = (IndexSet::new(), Vec::new(), Vec::new());
        for row in rows {
            if row.text(column).is_empty() {
                return Err(row
                    .error(column, "the cell is empty")
                    .fix("fill it or remove the row"));
            }
            let (position, is_new) = known.insert_full(row.text(column).to_lowercase());
            if is_new {
                choices.push(row.value(column)?);
            }
            if known.len() > MAX_CATEGORIES || known.len() == rows.len() {
                let cause = format!(
                    "it holds {} different words, too many for a category (at most \
                     {MAX_CATEGORIES}, and some must repeat)",
                    known.len()
                );
                let fix = "name the inputs, or remove the column; write numbers without units";
                return Err(row.error(column, cause).fix(fix));
            }
            coordinates.push(position as f64);
        }
        Ok(Self { decision: Decision::choice(name, choices), coordinates })
    }
}
