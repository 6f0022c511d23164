//! Finding the model that a study or a command names.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use simprove_core::document::Node;
use simprove_core::{Model, Result, names};

use crate::outside;

/// The model that `name` stands for: `builtin:NAME`, `file.py:function` or a flowchart file.
/// Paths are relative to `folder`. `timeout` ends a run of a Python function.
pub fn load_model(name: &str, folder: &Path, timeout: Option<Duration>) -> Result<Arc<dyn Model>> {
    match name.rsplit_once(':') {
        Some((kind, name)) if kind.eq_ignore_ascii_case("builtin") => builtin(name.trim()),
        Some((file, function)) if file.to_lowercase().ends_with(".py") => {
            outside::python_function(&folder.join(file), function.trim(), timeout)
        }
        _ if name.to_lowercase().ends_with(".py") => {
            Err(simprove_core::Error::input(format!("`{name}` does not name a function"))
                .fix(format!("write {name}:FUNCTION")))
        }
        _ => flowchart(&Node::load(&folder.join(name))?),
    }
}

/// The names that may follow `builtin:`.
pub fn builtin_names() -> Vec<&'static str> {
    let problems = simprove_testbed::PROBLEMS.iter().map(|problem| problem.name);
    simprove_sim::BUILTIN_NAMES.iter().copied().chain(problems).collect()
}

fn builtin(name: &str) -> Result<Arc<dyn Model>> {
    let known = builtin_names();
    let name = known[names::find("built-in model", name, &known)?];
    simprove_testbed::builtin(name).map_or_else(|| simprove_sim::builtin(name), Ok)
}

pub(crate) fn flowchart(node: &Node) -> Result<Arc<dyn Model>> {
    Ok(Arc::new(simprove_sim::Flowchart::from_node(node)?))
}

/// Reads the `model` of a study.
pub fn read_model(node: &Node, timeout: Option<Duration>) -> Result<Arc<dyn Model>> {
    if let Some(name) = node.as_text() {
        return load_model(name, node.folder(), timeout);
    }
    const KINDS: &[&str] = &["command", "worker", "traffic"];
    let (kind, details) = node.fields(KINDS)?.one_of(KINDS)?;
    if kind == "traffic" {
        return Ok(Arc::new(simprove_traffic::TrafficModel::from_node(details)?));
    }
    let start = if kind == "command" { outside::command } else { outside::worker };
    start(arguments(details)?, node.folder(), timeout)
}

pub(crate) fn arguments(node: &Node) -> Result<Vec<String>> {
    let no_shell = |error: simprove_core::Error| {
        error.fix("list the program and each argument, as in [./sim, --seed, \"{seed}\"]")
    };
    let words = node.list().map_err(no_shell)?;
    words.iter().map(|word| word.text().map_err(no_shell)).collect()
}
