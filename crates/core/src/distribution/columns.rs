//! Numbers that a model reads from CSV files.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::document::Node;
use crate::table::Reader;
use crate::{Result, names, random, text};

/// The most numbers in a column.
const MAX_NUMBERS: usize = 10_000_000;

type Loaded = BTreeMap<(PathBuf, Vec<String>), Vec<Arc<[f64]>>>;

/// The columns read so far. Each is read once, however many designs use it.
#[derive(Debug, Default)]
pub struct Columns(Mutex<Loaded>);

impl Columns {
    /// The named columns of `file`, or its only column if none is named.
    /// Rows that are empty in all of them are left out.
    pub fn read(&self, file: &Node, columns: &[String]) -> Result<Vec<Arc<[f64]>>> {
        let (mut loaded, key) = (self.loaded(), (file.path()?, columns.to_vec()));
        if let Some(numbers) = loaded.get(&key) {
            return Ok(numbers.clone());
        }
        if !key.0.is_file() {
            let cause = format!("there is no file `{}`", key.0.display());
            return Err(file.error(cause).fix("give its path from the folder of this file"));
        }
        let expected: Vec<&str> = columns.iter().map(String::as_str).collect();
        let numbers = numbers(file, Reader::open(&key.0, &expected)?, columns)?;
        Ok(loaded.entry(key).or_insert(numbers).clone())
    }

    /// A hash of every number read so far.
    pub fn fingerprint(&self) -> String {
        let loaded = self.loaded();
        let numbers = loaded.values().flatten().flat_map(|column| column.iter());
        random::fingerprint(&numbers.flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>())
    }

    fn loaded(&self) -> MutexGuard<'_, Loaded> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn numbers(file: &Node, mut reader: Reader, columns: &[String]) -> Result<Vec<Arc<[f64]>>> {
    let header = reader.header();
    let positions = match (columns, header.names()) {
        ([], [_]) => vec![0],
        ([], known) => {
            let fix = format!("add `column:` with one of {}", names::list(known));
            return Err(file.error("this file has several columns").fix(fix));
        }
        _ => columns.iter().map(|name| header.column(name)).collect::<Result<_>>()?,
    };
    let mut numbers = vec![Vec::new(); positions.len()];
    while let Some(row) = reader.next_row()? {
        if positions.iter().all(|&position| row.text(position).is_empty()) {
            continue;
        }
        if numbers[0].len() == MAX_NUMBERS {
            let cause =
                format!("the column passes the limit of {}", text::counted(MAX_NUMBERS, "row"));
            return Err(row.place().error(cause).fix("keep a random sample of the rows"));
        }
        for (column, &position) in numbers.iter_mut().zip(&positions) {
            column.push(row.number(position)?);
        }
    }
    Ok(numbers.into_iter().map(Arc::from).collect())
}
