//! The journal: one JSON line for each finished run, from which a job is resumed.
//!
//! The first line says what the study is. A `stage` line opens each stretch in which one solver
//! proposed runs under one budget; the runs after it are numbered in the order proposed. Every
//! line ends with the CRC-32 of what comes before that key.

mod read;

use std::fs::{File, OpenOptions, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use simprove_core::json::Real;
use simprove_core::{Error, Outcome, Place, Result};

pub(crate) use read::Line;

use crate::{Phase, Study, folder};

const FORMAT: &str = "simprove-journal";
const VERSION: u32 = 1;
const SYNC_EVERY: Duration = Duration::from_secs(1);

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    job: String,
    study: serde_json::Value,
}

/// The budget of a stage. A study may be resumed with a larger one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Extent {
    pub runs: Option<usize>,
    pub budget: Option<usize>,
}

/// A journal that this process alone has open.
pub(crate) struct Journal {
    path: PathBuf,
    file: File,
    unwritten: Vec<u8>,
    /// When the file was last synced, and whether it has been written since.
    synced: Instant,
    dirty: bool,
}

impl Journal {
    /// Opens and locks the journal in `folder`. Unless `resume` is set it must be a new one.
    pub fn open(folder: &Path, resume: bool) -> Result<Self> {
        let path = folder.join(folder::JOURNAL);
        let continues = resume && path.exists();
        if !continues {
            folder::claim(folder)?;
        }
        let opened = OpenOptions::new().read(true).append(true).create_new(!continues).open(&path);
        let file = opened.map_err(|cause| match cause.kind() {
            std::io::ErrorKind::AlreadyExists => folder::taken(folder, folder::JOURNAL),
            _ => Error::writing(&path, cause),
        })?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => Err(Place::file(folder)
                .error("another process is writing to this folder")
                .fix("wait for it to end, or choose another folder")),
            Err(TryLockError::Error(cause)) => Err(Error::writing(&path, cause)),
            Ok(()) => {
                Ok(Self { path, file, unwritten: Vec::new(), synced: Instant::now(), dirty: false })
            }
        }
    }

    pub fn place(&self) -> Place {
        Place::file(&self.path)
    }

    fn start(&mut self, job: &str, study: &Study) {
        let format = format!("{FORMAT}-v{VERSION}");
        self.add_object(&Header { format, job: job.into(), study: study.identity() });
    }

    pub fn add_stage(&mut self, extent: Extent) {
        self.add_object(&serde_json::json!({"stage": extent, "simprove": crate::VERSION}));
    }

    fn add_object(&mut self, object: &impl Serialize) {
        let start = self.unwritten.len();
        self.json(object);
        self.unwritten.pop();
        self.seal(start);
    }

    /// Adds a run. `parameters` is already JSON, as it is shared by many runs.
    pub fn add_run(
        &mut self,
        (run, phase, replication): (usize, Phase, u32),
        parameters: &str,
        seed: u64,
        outcome: &Outcome,
    ) {
        let start = self.unwritten.len();
        self.member("{\"run\":", &run);
        self.member(",\"phase\":", &phase);
        self.member(",\"replication\":", &replication);
        self.member(",\"seed\":", &seed);
        self.unwritten.extend(b",\"parameters\":");
        self.unwritten.extend(parameters.as_bytes());
        match outcome {
            Ok(metrics) => {
                self.unwritten.extend(b",\"metrics\":");
                let mut to = serde_json::Serializer::new(&mut self.unwritten);
                let entries = metrics.iter().map(|(name, value)| (name, Real(value)));
                serde::Serializer::collect_map(&mut to, entries).expect("memory takes any JSON");
            }
            Err(failure) => self.member(",\"failure\":", failure),
        }
        self.seal(start);
    }

    fn member(&mut self, key: &str, value: &impl Serialize) {
        self.unwritten.extend(key.as_bytes());
        self.json(value);
    }

    fn json(&mut self, value: &impl Serialize) {
        serde_json::to_writer(&mut self.unwritten, value).expect("memory takes any JSON");
    }

    fn seal(&mut self, start: usize) {
        let crc = crc32fast::hash(&self.unwritten[start..]);
        self.member(read::CRC_KEY, &crc);
        self.unwritten.extend(b"}\n");
    }

    /// Hands what was added to the system, where it outlives this process, and now and then
    /// waits for the disk.
    pub fn write(&mut self, now: Instant) -> Result<()> {
        if !self.unwritten.is_empty() {
            let written = self.file.write_all(&self.unwritten);
            self.unwritten.clear();
            self.dirty = true;
            written.map_err(|cause| self.cannot_write(&cause))?;
        }
        if self.dirty && now.saturating_duration_since(self.synced) > SYNC_EVERY {
            self.file.sync_data().map_err(|cause| self.cannot_write(&cause))?;
            (self.synced, self.dirty) = (Instant::now(), false);
        }
        Ok(())
    }

    fn cannot_write(&self, cause: &std::io::Error) -> Error {
        Error::writing(&self.path, cause).fix("make room, then resume: the runs so far are kept")
    }

    /// Removes a journal that holds nothing worth resuming, so that the folder can be used again.
    pub fn discard(self) {
        drop(std::fs::remove_file(&self.path));
    }
}
