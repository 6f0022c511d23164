//! The finished parts of a benchmark, kept as JSON lines from which it is resumed.

use std::collections::{HashMap, HashSet};
use std::fs::{File, OpenOptions};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::json;
use simprove_core::json::{Real, read_versioned};
use simprove_core::{Error, Place, Result, text};
use simprove_profiles::run::{BLANK, Candidate, Shard, is_blank};

use crate::folder;

const FORMAT: &str = "simprove-bench-journal";
const CRC_KEY: &str = ",\"crc\":";

/// What one job gave: a solver's certified rows, or what is known of a problem beforehand.
#[derive(Clone, Debug, Default)]
pub(super) struct Cell {
    pub rows: Vec<Vec<f64>>,
    /// Why the solver crashed.
    pub failure: Option<String>,
    pub best: Option<Candidate>,
}

impl Cell {
    pub fn of(rows: Vec<Vec<f64>>) -> Self {
        Self { rows, ..Self::default() }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    /// A blank is `null`, and so NaN is spelt out.
    Cell {
        key: String,
        name: String,
        rows: Vec<Vec<Option<Spelt>>>,
        failure: Option<String>,
        best: Option<Candidate>,
    },
    /// The run pairs that were written, which a later and larger run replaces.
    Files(Vec<String>),
}

#[derive(Deserialize)]
struct Spelt(Real);

impl Serialize for Spelt {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if self.0.0.is_nan() { to.serialize_str("NaN") } else { self.0.serialize(to) }
    }
}

pub(super) struct Journal {
    cells: HashMap<String, Cell>,
    files: Vec<String>,
    /// Absent if nothing is written.
    file: Option<(File, PathBuf)>,
    synced: Instant,
}

impl Journal {
    /// Each shard has a journal of its own, so shards may share a folder. A whole run that resumes
    /// there takes over all of them. `keys` are the jobs of the whole suite, which may have grown.
    pub fn open(
        out: Option<&Path>,
        shard: Option<&Shard>,
        resume: bool,
        keys: &HashSet<&str>,
    ) -> Result<Self> {
        let mut journal =
            Self { cells: HashMap::new(), files: Vec::new(), file: None, synced: Instant::now() };
        let Some(out) = out else { return Ok(journal) };
        let own = shard.map_or(folder::JOURNAL.into(), |s| {
            format!("journal.shard-{}-of-{}.jsonl", s.index, s.of)
        });
        let names = out
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| entry.file_name().into_string().ok());
        let is_shards =
            |name: &String| name.starts_with("journal.shard-") && name.ends_with(".jsonl");
        let earlier: Vec<String> =
            names.filter(|name| *name == own || (shard.is_none() && is_shards(name))).collect();
        if earlier.is_empty() {
            folder::claim(out)?;
        } else if !resume {
            return Err(folder::taken(out, folder::JOURNAL));
        }
        earlier.iter().try_for_each(|name| journal.read(&out.join(name), keys))?;
        let path = out.join(own);
        let unwritable = |cause| Error::writing(&path, cause);
        let mut file =
            OpenOptions::new().append(true).create(true).open(&path).map_err(unwritable)?;
        if matches!(file.try_lock(), Err(std::fs::TryLockError::WouldBlock)) {
            let error = Place::file(out).error("another process is writing to this folder");
            return Err(error.fix("wait for it to end, or choose another folder"));
        }
        // A line end closes whatever an interruption left half written.
        let opening = match file.metadata().map_err(unwritable)?.len() {
            0 => json!({"format": format!("{FORMAT}-v1")}).to_string(),
            _ => String::new(),
        };
        file.write_all(format!("{opening}\n").as_bytes()).map_err(unwritable)?;
        journal.file = Some((file, path));
        Ok(journal)
    }

    /// A damaged line is passed over, and its job is done again.
    fn read(&mut self, path: &Path, keys: &HashSet<&str>) -> Result<()> {
        let unreadable = |cause| text::unreadable(path, &cause);
        for (number, bytes) in
            (1..).zip(BufReader::new(File::open(path).map_err(unreadable)?).split(b'\n'))
        {
            let (bytes, place) = (bytes.map_err(unreadable)?, Place::file(path).line(number));
            let line = String::from_utf8_lossy(&bytes);
            if number == 1 {
                read_versioned::<serde::de::IgnoredAny>(&line, FORMAT, 1, &place)?;
            }
            let sealed =
                line.trim_end().strip_suffix('}').and_then(|line| line.rsplit_once(CRC_KEY));
            let intact =
                sealed.filter(|(body, crc)| crc.parse() == Ok(crc32fast::hash(body.as_bytes())));
            match intact.and_then(|(body, _)| serde_json::from_str(&format!("{body}}}")).ok()) {
                Some(Line::Cell { key, name, .. }) if !keys.contains(&*key) => {
                    let cause = format!(
                        "cannot resume: {name} was run with other settings, or is no longer in \
                         the suite"
                    );
                    return Err(place
                        .error(cause)
                        .fix("undo the change, or start afresh in another folder"));
                }
                Some(Line::Cell { key, rows, failure, best, .. }) => {
                    let row = |row: Vec<Option<Spelt>>| {
                        row.into_iter().map(|cell| cell.map_or(BLANK, |cell| cell.0.0)).collect()
                    };
                    self.cells.insert(
                        key,
                        Cell { rows: rows.into_iter().map(row).collect(), failure, best },
                    );
                }
                Some(Line::Files(files)) => self.files.extend(files),
                None => {}
            }
        }
        Ok(())
    }

    pub fn get(&self, key: &str) -> Option<&Cell> {
        self.cells.get(key)
    }

    /// `name` says in words which job it was.
    pub fn add(&mut self, key: &str, name: &str, cell: Cell) -> Result<()> {
        if self.file.is_some() {
            let row = |row: &Vec<f64>| {
                row.iter().map(|&cell| (!is_blank(cell)).then_some(Spelt(Real(cell)))).collect()
            };
            let (rows, failure, best) =
                (cell.rows.iter().map(row).collect(), cell.failure.clone(), cell.best.clone());
            self.append(&Line::Cell { key: key.into(), name: name.into(), rows, failure, best })?;
        }
        self.cells.insert(key.into(), cell);
        Ok(())
    }

    /// Notes the files just written, and removes those that they replace.
    pub fn replace_files(&mut self, written: &[PathBuf]) -> Result<()> {
        let names: Vec<String> =
            written.iter().filter_map(|path| Some(path.file_name()?.to_str()?.into())).collect();
        let Some((_, path)) = &self.file else { return Ok(()) };
        let replaced = self.files.iter().filter(|name| !names.contains(name));
        for name in replaced.filter_map(|name| Path::new(name).file_name()) {
            drop(std::fs::remove_file(path.with_file_name(name)));
        }
        self.append(&Line::Files(names))
    }

    /// Frees the folder of a benchmark that failed before anything was worth keeping.
    pub fn discard_if_empty(&self) {
        if let Some((_, path)) = self.file.as_ref().filter(|_| self.cells.is_empty()) {
            drop(std::fs::remove_file(path));
        }
    }

    fn append(&mut self, line: &Line) -> Result<()> {
        let Some((file, path)) = &mut self.file else { return Ok(()) };
        let mut body = serde_json::to_string(line).expect("memory takes any JSON");
        body.pop();
        let crc = crc32fast::hash(body.as_bytes());
        let mut written = file.write_all(format!("{body}{CRC_KEY}{crc}}}\n").as_bytes());
        if written.is_ok() && self.synced.elapsed() > Duration::from_secs(1) {
            (written, self.synced) = (file.sync_data(), Instant::now());
        }
        written.map_err(|cause| {
            Error::writing(path, cause).fix("make room, then resume: the runs so far are kept")
        })
    }
}
