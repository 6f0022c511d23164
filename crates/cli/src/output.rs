//! Standard output and standard error.

use std::cell::Cell;
use std::ffi::OsString;
use std::io::{self, BufWriter, Write};

use serde::Serialize;
use simprove::{Error, ErrorKind, Result, json};

/// Prints a command's result as text or as JSON.
pub struct Output {
    json: bool,
    printed: Cell<bool>,
    /// What was typed, the program's name first.
    pub arguments: Vec<OsString>,
}

impl Output {
    pub fn new(json: bool, arguments: Vec<OsString>) -> Self {
        Self { json, printed: Cell::new(false), arguments }
    }

    /// Prints `result` as JSON, or else the text that `text` makes.
    pub fn print(&self, result: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        self.printed.set(true);
        let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        let written = match self.json {
            true => serde_json::to_writer(&mut out, result)
                .map_err(Into::into)
                .and_then(|()| writeln!(out)),
            false => out.write_all(text().as_bytes()),
        };
        match written.and_then(|()| out.flush()) {
            // A reader such as `head` has seen all it wants.
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::failed(format!("cannot write to standard output: {cause}")))
            }
            _ => Ok(()),
        }
    }

    /// Says something beside the result, on standard error.
    pub fn remark(&self, text: &str) {
        drop(writeln!(io::stderr(), "{text}"));
    }

    /// Reports an error, and returns its exit status.
    pub fn fail(&self, error: &Error) -> u8 {
        let (label, status) = match error.kind() {
            ErrorKind::BadInput => ("error: ", 2),
            ErrorKind::Interrupted => ("", 130),
            ErrorKind::Model | ErrorKind::Failed => ("error: ", 1),
        };
        self.remark(&format!("{label}{error}"));
        if self.json && !self.printed.get() {
            let file = error.place().file.as_ref().map(|file| file.to_string_lossy());
            let (kind, cause, line, fix) =
                (error.kind(), error.cause(), error.place().line, error.advice());
            let details =
                json!({"kind": kind, "cause": cause, "file": file, "line": line, "fix": fix});
            drop(self.print(&json!({"error": details}), String::new));
        }
        status
    }
}
