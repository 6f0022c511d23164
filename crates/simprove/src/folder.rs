//! The folder in which a job leaves its results.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use simprove_core::{Error, Place, Result, text};

/// The file that holds a job's result.
pub const RESULT: &str = "result.json";
/// The table with one row per run.
pub const RUNS: &str = "runs.csv";
/// The record from which a job is resumed.
pub const JOURNAL: &str = "journal.jsonl";
/// The page that shows the result.
pub const REPORT: &str = "report.html";

/// Creates `folder` if need be, and refuses one that already holds results.
pub fn claim(folder: &Path) -> Result<()> {
    match [JOURNAL, RESULT, RUNS, REPORT].into_iter().find(|name| folder.join(name).exists()) {
        Some(found) => Err(taken(folder, found)),
        None => fs::create_dir_all(folder).map_err(|cause| Error::writing(folder, cause)),
    }
}

pub(crate) fn taken(folder: &Path, found: &str) -> Error {
    let fix = match found {
        JOURNAL => "choose another folder, or resume the job that is in this one",
        _ => "choose another folder",
    };
    Place::file(folder).error(format!("this folder already holds results ({found})")).fix(fix)
}

/// Writes `result.json`, whole or not at all.
pub fn save_result(folder: &Path, result: &impl Serialize) -> Result<()> {
    text::write_whole(&folder.join(RESULT), |file| {
        // A buffer of a known type spares a virtual call for every token.
        let mut file = std::io::BufWriter::with_capacity(1 << 16, file);
        serde_json::to_writer(&mut file, result)?;
        std::io::Write::write_all(&mut file, b"\n")?;
        std::io::Write::flush(&mut file)
    })
}

/// Creates the next of the folders `parent/name-1`, `parent/name-2` and so on.
pub fn create_numbered(parent: &Path, name: &str) -> Result<PathBuf> {
    fs::create_dir_all(parent).map_err(|cause| Error::writing(parent, cause))?;
    let mut number = last_number(parent, name).unwrap_or(0);
    loop {
        number += 1;
        let folder = parent.join(format!("{name}-{number}"));
        match fs::create_dir(&folder) {
            Err(cause) if cause.kind() == std::io::ErrorKind::AlreadyExists => {}
            made => return made.map_err(|cause| Error::writing(&folder, cause)).map(|()| folder),
        }
    }
}

/// The last of the folders that [`create_numbered`] made.
pub fn last_numbered(parent: &Path, name: &str) -> Option<PathBuf> {
    last_number(parent, name).map(|number| parent.join(format!("{name}-{number}")))
}

fn last_number(parent: &Path, name: &str) -> Option<u64> {
    let number = |entry: fs::DirEntry| {
        entry.file_name().to_str()?.strip_prefix(name)?.strip_prefix('-')?.parse::<u32>().ok()
    };
    fs::read_dir(parent).ok()?.flatten().filter_map(number).max().map(u64::from)
}
