//! The one error type: what went wrong, where, and what to do about it.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A result whose error is simprove's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Who has to act on an error. Front ends turn it into an exit status or an exception class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    /// A file, option or argument is wrong.
    BadInput,
    /// The user's model cannot be run.
    Model,
    /// The job could not be finished, for example because the disk is full.
    Failed,
    /// The user stopped the job.
    Interrupted,
}

/// Where something was written. Either part may be unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// The file.
    pub file: Option<Arc<Path>>,
    /// The line, counted from 1.
    pub line: Option<u64>,
}

impl Place {
    /// A whole file.
    pub fn file(path: impl AsRef<Path>) -> Self {
        Self { file: Some(path.as_ref().into()), line: None }
    }

    /// A line of the same file.
    pub fn line(&self, line: u64) -> Self {
        Self { file: self.file.clone(), line: Some(line) }
    }

    /// A bad-input error at this place.
    pub fn error(&self, cause: impl Into<String>) -> Error {
        Error::input(cause).at(self)
    }
}

/// A cause in words, with its place and its fix where they are known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    cause: String,
    place: Place,
    fix: Option<String>,
}

impl Error {
    /// An error of any kind.
    pub fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, cause: cause.into(), place: Place::default(), fix: None }))
    }

    /// Something the user wrote is wrong.
    pub fn input(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::BadInput, cause)
    }

    /// The job could not be finished.
    pub fn failed(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Failed, cause)
    }

    /// The user stopped the job.
    pub fn interrupted() -> Self {
        Self::new(ErrorKind::Interrupted, "interrupted")
    }

    /// `path` could not be written.
    pub fn writing(path: &Path, cause: impl fmt::Display) -> Self {
        Self::failed(format!("cannot write here: {cause}")).at(&Place::file(path))
    }

    /// Adds the place, unless a nearer one is already known.
    pub fn at(mut self, place: &Place) -> Self {
        if self.0.place == Place::default() {
            self.0.place = place.clone();
        }
        self
    }

    /// Says what to do about it.
    pub fn fix(mut self, fix: impl Into<String>) -> Self {
        self.0.fix = Some(fix.into());
        self
    }

    /// Puts what was being done in front of the cause.
    pub fn context(mut self, context: impl fmt::Display) -> Self {
        self.0.cause = format!("{context}: {}", self.0.cause);
        self
    }

    /// Who has to act.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What went wrong, without place and fix.
    pub fn cause(&self) -> &str {
        &self.0.cause
    }

    /// Where it went wrong.
    pub fn place(&self) -> &Place {
        &self.0.place
    }

    /// What to do about it.
    pub fn advice(&self) -> Option<&str> {
        self.0.fix.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.0.place.file, self.0.place.line) {
            (Some(file), Some(line)) => write!(f, "{}:{line}: ", file.display())?,
            (Some(file), None) => write!(f, "{}: ", file.display())?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        f.write_str(&self.0.cause)?;
        self.0.fix.iter().try_for_each(|fix| write!(f, "\n  fix: {fix}"))
    }
}

impl std::error::Error for Error {}
