//! Reading a journal back, and checking that it belongs to the study.

use std::borrow::Cow;
use std::io::{BufRead, BufReader, Seek};
use std::sync::Arc;

use indexmap::IndexMap;
use serde::Deserialize;
use simprove_core::json::{Real, read_versioned};
use simprove_core::{Error, Failure, Metrics, Outcome, Parameters, Place, Result, text};

use super::{Extent, FORMAT, Header, Journal, VERSION};
use crate::{MAX_RUNS, Phase, Study};

pub(super) const CRC_KEY: &str = ",\"crc\":";

/// A line after the first.
pub(crate) enum Line {
    Stage(Extent),
    Run(Entry),
}

pub(crate) struct Entry {
    pub run: usize,
    pub phase: Phase,
    pub replication: u32,
    pub parameters: Parameters,
    pub outcome: Outcome,
}

#[derive(Deserialize)]
struct Written<'a> {
    stage: Option<Extent>,
    run: Option<usize>,
    phase: Option<Phase>,
    replication: Option<u32>,
    parameters: Option<Parameters>,
    #[serde(borrow)]
    metrics: Option<IndexMap<Name<'a>, Real>>,
    failure: Option<Failure>,
}

#[derive(Deserialize, PartialEq, Eq, Hash)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

impl Journal {
    /// Passes each line to `visit`, and cuts off a torn last one. An empty journal is started.
    pub fn read(
        &mut self,
        job: &str,
        study: &Study,
        mut visit: impl FnMut(Line) -> Result<()>,
    ) -> Result<()> {
        let unreadable = |cause| text::unreadable(&self.path, &cause);
        (&self.file).rewind().map_err(unreadable)?;
        let mut reader = BufReader::with_capacity(1 << 16, &self.file);
        let (mut bytes, mut whole, mut names) = (Vec::new(), 0, Arc::default());
        for number in 1.. {
            bytes.clear();
            reader.read_until(b'\n', &mut bytes).map_err(unreadable)?;
            let place = self.place().line(number);
            let is_last = reader.fill_buf().map_err(unreadable)?.is_empty();
            let intact = std::str::from_utf8(&bytes).ok().filter(|line| is_intact(line));
            if number == 1 && (bytes.ends_with(b"\n") || !is_torn_header(&bytes)) {
                // Before the checksum, so that a newer format is refused by name.
                let header =
                    read_versioned(&String::from_utf8_lossy(&bytes), FORMAT, VERSION, &place);
                check(&header?, job, study).map_err(|error| error.at(&self.place()))?;
            }
            match intact {
                Some(_) if number == 1 => {}
                Some(line) => visit(parse(line, &mut names).ok_or_else(|| damaged(&place))?)?,
                None if is_last => break,
                None => return Err(damaged(&place)),
            }
            whole += bytes.len() as u64;
        }
        self.file.set_len(whole).map_err(|cause| self.cannot_write(&cause))?;
        if whole == 0 {
            self.start(job, study);
        }
        Ok(())
    }
}

fn is_torn_header(bytes: &[u8]) -> bool {
    let opening = format!("{{\"format\":\"{FORMAT}-v{VERSION}\"");
    bytes.iter().zip(opening.as_bytes()).all(|(found, wanted)| found == wanted)
}

fn is_intact(line: &str) -> bool {
    let sealed = line.strip_suffix('\n').and_then(|line| line.trim_end().strip_suffix('}'));
    let parts = sealed.and_then(|line| line.rsplit_once(CRC_KEY));
    parts.is_some_and(|(body, crc)| crc.parse() == Ok(crc32fast::hash(body.as_bytes())))
}

fn damaged(place: &Place) -> Error {
    place.error("this line of the journal is damaged").fix("delete the line: its run is repeated")
}

/// `names` are those of the last run, which the next one nearly always shares.
fn parse(line: &str, names: &mut Arc<[String]>) -> Option<Line> {
    let written: Written = serde_json::from_str(line).ok()?;
    if let Some(extent) = written.stage {
        return Some(Line::Stage(extent));
    }
    let outcome = match written.metrics {
        Some(metrics) => {
            if !metrics.keys().map(|name| &*name.0).eq(names.iter().map(String::as_str)) {
                *names = metrics.keys().map(|name| name.0.to_string()).collect();
            }
            Ok(Metrics { names: names.clone(), values: metrics.values().map(|x| x.0).collect() })
        }
        None => Err(written.failure?),
    };
    Some(Line::Run(Entry {
        run: written.run.filter(|&run| run < 2 * MAX_RUNS)?,
        phase: written.phase?,
        replication: written.replication.filter(|&r| (r as usize) < 2 * MAX_RUNS)?,
        parameters: written.parameters?,
        outcome,
    }))
}

fn check(header: &Header, job: &str, study: &Study) -> Result<()> {
    let refuse = |cause: String| {
        Err(Error::input(format!("cannot resume: {cause}"))
            .fix("undo the change, or start afresh in another folder"))
    };
    if header.job != job {
        return refuse(format!("this is the journal of `{}`, not of `{job}`", header.job));
    }
    let now = study.identity();
    let mut before = header.study.as_object().into_iter().flatten();
    match before.find(|(key, was)| now[key] != **was) {
        None => Ok(()),
        Some((key, _)) if key == "model" => refuse("the model has changed".into()),
        Some((key, was)) => refuse(format!("`{key}` has changed from {was} to {}", now[key])),
    }
}
