//! A model that is started anew for each run.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use simprove_core::{Model, ModelInfo, Outcome, Result, Runner, Value, names};

use super::answer::AnswerReader;
use super::process::{Program, deadline_after};
use super::worker::last_answer;
use super::write_request;

/// A program that is started in `folder` for each run, without a shell.
///
/// `{name}` in an argument stands for that parameter and `{seed}` for the seed; `{{name}}` is the
/// text `{name}`. The request also arrives on standard input, as for a [`worker`](super::worker).
/// The last line of output is a JSON object of metrics.
pub fn command(
    arguments: Vec<String>,
    folder: &Path,
    timeout: Option<Duration>,
) -> Result<Arc<dyn Model>> {
    let program = Program::new(arguments, folder)?;
    Ok(Arc::new(CommandModel { info: program.info()?, program, timeout }))
}

struct CommandModel {
    info: ModelInfo,
    program: Program,
    timeout: Option<Duration>,
}

impl Model for CommandModel {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    fn runner(&self, inputs: &[String], wanted: &[String]) -> Result<Box<dyn Runner + '_>> {
        let (inputs, wanted) = (inputs.to_vec(), wanted.to_vec());
        let known = [&inputs[..], &["seed".into()]].concat();
        let templates = self.program.words()[1..].iter().map(|word| template(word, &known));
        let templates = templates.collect::<Result<Vec<_>>>()?;
        let (mut request, mut reader) = (Vec::new(), AnswerReader::default());
        Ok(Box::new(move |values: &[Value], seed: u64| -> Outcome {
            let filled = |piece: &Piece| match *piece {
                Piece::Text(text) => text.into(),
                Piece::Slot(slot) => values.get(slot).map_or(seed.to_string(), Value::to_string),
            };
            let arguments: Vec<String> =
                templates.iter().map(|pieces| pieces.iter().map(filled).collect()).collect();
            let deadline = deadline_after(self.timeout);
            let mut process = self.program.start_with(&arguments)?;
            write_request(&mut request, &inputs, values, seed);
            process.send(&request);
            last_answer(&mut process, &mut reader, &wanted, None, deadline, self.timeout)
        }))
    }

    fn abandon_runs(&self) {
        self.program.abandon();
    }
}

enum Piece<'a> {
    Text(&'a str),
    /// A position among the inputs; one past the end is the seed.
    Slot(usize),
}

/// Splits an argument at its placeholders. Other braces, as in JSON or `${HOME}`, stay text.
fn template<'a>(argument: &'a str, known: &[String]) -> Result<Vec<Piece<'a>>> {
    let (mut pieces, mut rest) = (Vec::new(), argument);
    while let Some(close) = rest.find('}') {
        let (head, tail) = rest.split_at(close + 1);
        rest = tail;
        let (before, name) = head[..close].rsplit_once('{').unwrap_or_default();
        let looks_like_a_name = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_alphanumeric() || "_.".contains(c));
        match names::position(name, known) {
            _ if looks_like_a_name && before.ends_with('{') && tail.starts_with('}') => {
                pieces.extend([Piece::Text(before), Piece::Text(name)]);
            }
            _ if before.ends_with('$') => pieces.push(Piece::Text(head)),
            Some(slot) => pieces.extend([Piece::Text(before), Piece::Slot(slot)]),
            None if looks_like_a_name => {
                let error = names::unknown("parameter", name, known);
                let advice = error.advice().unwrap_or_default();
                let fix = format!("{advice} (for the text itself, write {{{{{name}}}}})");
                return Err(error.context(format!("in the argument `{argument}`")).fix(fix));
            }
            None => pieces.push(Piece::Text(head)),
        }
    }
    pieces.push(Piece::Text(rest));
    Ok(pieces)
}
