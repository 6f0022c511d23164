//! Reading a line of a program's output as the outcome of a run.

use std::sync::Arc;

use serde_json::Value as Json;
use simprove_core::{Metrics, names};

/// What a line says.
pub(super) enum Answer {
    Metrics(Metrics),
    /// Our Python worker adds the traceback, and the pickled exception.
    Error {
        message: String,
        traceback: Option<String>,
        exception: Option<String>,
    },
}

/// Reads answers, sharing the list of names between those that have the same.
#[derive(Default)]
pub(super) struct AnswerReader {
    names: Arc<[String]>,
}

impl AnswerReader {
    /// The answer in a line: a JSON object of numbers, `{"error": "…"}`, or a bare number.
    pub fn read(&mut self, line: &[u8]) -> Option<Answer> {
        let mut pairs = Vec::new();
        match parse(line)? {
            Json::Object(mut object) => {
                if object.get("error").is_some_and(is_complaint) {
                    let words = |json: Json| json.as_str().map_or(json.to_string(), Into::into);
                    let traceback = object.remove("traceback").map(words);
                    let exception = object.remove("exception").map(words);
                    let message = object.remove("error").map(words)?;
                    return Some(Answer::Error { message, traceback, exception });
                }
                object.retain(|name, value| name != "error" || !value.is_null());
                flatten("", object, &mut pairs);
            }
            bare => pairs.push(("value".into(), number(&bare)?)),
        }
        let (names, values): (Vec<String>, _) = pairs.into_iter().unzip();
        if *self.names != *names {
            self.names = names.into();
        }
        Some(Answer::Metrics(Metrics { names: self.names.clone(), values }))
    }
}

impl Answer {
    /// Whether this is surely an answer, and not a log line that happens to be JSON.
    pub fn is_plain(&self, wanted: &[String]) -> bool {
        let Self::Metrics(Metrics { names: given, .. }) = self else { return true };
        if wanted.is_empty() {
            // A worker that logs its request has not answered it.
            return given.iter().any(|name| name != "seed" && !name.starts_with("parameters."));
        }
        wanted.iter().any(|name| names::position(name, given).is_some())
    }
}

/// The start of a line, for a message.
pub(super) fn excerpt(line: &[u8]) -> String {
    String::from_utf8_lossy(&line[..line.len().min(200)]).into()
}

fn parse(line: &[u8]) -> Option<Json> {
    // Whatever was printed without a line end stands in front of the answer.
    let object = line.ends_with(b"}").then(|| line.iter().position(|&byte| byte == b'{'));
    let line = &line[object.flatten().unwrap_or(0)..];
    if !line.starts_with(b"{") && line.len() > 40 {
        return None;
    }
    let strict = serde_json::from_slice(line);
    strict.or_else(|_| serde_json::from_slice(&quote_non_finite(line))).ok()
}

/// JSON has no NaN or infinity, but Python, C and Julia each write them in their own way.
fn quote_non_finite(line: &[u8]) -> Vec<u8> {
    let mut quoted = Vec::with_capacity(line.len());
    let (mut in_string, mut escaped) = (false, false);
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
    for piece in line.chunk_by(|a, b| is_word(a) && is_word(b)) {
        let real = std::str::from_utf8(piece).ok().and_then(|word| word.parse::<f64>().ok());
        match real.filter(|real| !in_string && !real.is_finite()) {
            Some(real) => quoted.extend(format!("\"{real}\"").bytes()),
            None => quoted.extend_from_slice(piece),
        }
        in_string ^= piece == b"\"" && !escaped;
        escaped = piece == b"\\" && !escaped;
    }
    quoted
}

/// A number under the key `error` is a metric, and null, false or "" mean that all is well.
fn is_complaint(error: &Json) -> bool {
    *error != "" && *error != false && number(error).is_none()
}

fn number(json: &Json) -> Option<f64> {
    match json {
        Json::Number(number) => number.as_f64(),
        Json::Null => Some(f64::NAN),
        Json::String(word) => word.parse().ok(),
        // R writes every number as a list of one.
        Json::Array(items) if items.len() == 1 => number(&items[0]),
        _ => None,
    }
}

/// Nested objects give dotted names. What is not a number is left out.
fn flatten(prefix: &str, object: serde_json::Map<String, Json>, pairs: &mut Vec<(String, f64)>) {
    for (mut name, value) in object {
        name.insert_str(0, prefix);
        match value {
            Json::Object(inner) => flatten(&format!("{name}."), inner, pairs),
            Json::Bool(flag) => pairs.push((name, flag.into())),
            other => pairs.extend(number(&other).map(|number| (name, number))),
        }
    }
}
