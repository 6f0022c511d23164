//! Models that live in another process: a Python function, a command or a worker.

mod answer;
mod command;
mod group;
pub mod process;
mod python;
mod worker;

use std::path::Path;

use serde::Serialize;
use simprove_core::{Error, Result, Value, text};

pub use command::command;
pub(crate) use python::interpreter;
pub use python::{PYTHON_WORKER, python_function, python_object, set_host_interpreter};
pub use worker::{WorkerModel, worker};

/// Writes the line that asks for one run: `{"parameters": {…}, "seed": 7}`.
fn write_request(line: &mut Vec<u8>, inputs: &[String], values: &[Value], seed: u64) {
    struct Pairs<'a>(&'a [String], &'a [Value]);
    impl Serialize for Pairs<'_> {
        fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
            to.collect_map(self.0.iter().zip(self.1))
        }
    }
    #[derive(Serialize)]
    struct Request<'a> {
        parameters: Pairs<'a>,
        seed: u64,
    }
    line.clear();
    serde_json::to_writer(&mut *line, &Request { parameters: Pairs(inputs, values), seed })
        .expect("names and values are valid JSON");
    line.push(b'\n');
}

/// `name@hash` of a file's content, so that a study is not resumed with a changed model.
pub(crate) fn file_fingerprint(path: &Path) -> Result<String> {
    let mut hasher = blake3::Hasher::new();
    let hashed = std::fs::File::open(path).and_then(|file| hasher.update_reader(file).map(drop));
    hashed.map_err(|cause| -> Error { text::unreadable(path, &cause) })?;
    let name = path.file_name().unwrap_or_default().display();
    Ok(format!("{name}@{}", &hasher.finalize().to_hex()[..16]))
}
