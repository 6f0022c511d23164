//! Reading a study and checking it against its model.

use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use simprove_core::cost::CostModel;
use simprove_core::document::{Content, Entry, Fields, Node};
use simprove_core::expression::Constraint;
use simprove_core::space::{Design, Space};
use simprove_core::stats::Confidence;
use simprove_core::{Error, Model, ModelInfo, Parameters, Result, Value, names};
use simprove_search::{Limit, Method, Settings};

use super::{Goal, MAX_RUNS, OutputLimit, Study, Sweep};
use crate::{Scorer, load};

/// The keys of a study.
pub(super) const KEYS: &[&str] = &[
    "name",
    "model",
    "fixed",
    "decisions",
    "grid",
    "scenarios",
    "costs",
    "minimize",
    "maximize",
    "objectives",
    "constraints",
    "sweep",
    "metrics",
    "outputs",
    "start",
    "method",
    "runs",
    "budget",
    "replications",
    "grid_levels",
    "n_initial",
    "seed",
    "batch",
    "timeout",
    "time_limit",
    "confidence",
    "indifference",
    "confirm_top",
    "validation",
    "n0",
    "max_replications",
    "precision",
    "relative_precision",
];

pub(super) fn study(node: &Node, model: Option<Arc<dyn Model>>) -> Result<Study> {
    let fields = node.fields(KEYS)?;
    let count = |key, least| {
        fields.read(key, |node| node.whole(least, MAX_RUNS as u64).map(|count| count as usize))
    };
    let timeout = fields.read("timeout", seconds)?;
    let model = match model {
        Some(model) => model,
        None => {
            let named = fields.require("model")?;
            load::read_model(named, timeout).map_err(|error| error.at(&named.place))?
        }
    };
    let info = model.info();
    let fixed = fields.read("fixed", |node| setting(node, info))?.unwrap_or_default();
    let (space, grid) = match fields.at_most_one(&["decisions", "grid"])? {
        Some(("grid", node)) => (Some(Space::from_node(&as_choices(node)?, info)?), true),
        Some((_, node)) => (Some(Space::from_node(node, info)?), false),
        None => (None, false),
    };
    let metrics =
        fields.at_most_one(&["metrics", "outputs"])?.map_or(&[][..], |m| m.1.one_or_many());
    let mut study = Study {
        source: node.place.file.as_deref().map(Into::into),
        name: fields.read("name", Node::text)?,
        fixed,
        space,
        grid,
        scenarios: fields.read("scenarios", |node| scenarios(node, info))?.unwrap_or_default(),
        costs: fields.read("costs", CostModel::from_node)?.unwrap_or_default(),
        goals: goals(&fields)?,
        limits: Vec::new(),
        sweep: None,
        metrics: metrics.iter().map(|m| Ok((m.text()?, m.place.clone()))).collect::<Result<_>>()?,
        start: None,
        method: fields.read("method", |node| Method::named(&node.text()?))?.unwrap_or_default(),
        runs: count("runs", 1)?,
        settings: Settings {
            budget: count("budget", 1)?,
            replications: count("replications", 1)?,
            grid_levels: count("grid_levels", 2)?,
            n_initial: count("n_initial", 1)?,
        },
        seed: fields.read("seed", |node| node.whole(0, u64::MAX))?.unwrap_or(0),
        batch: count("batch", 1)?.unwrap_or(16),
        time_limit: fields.read("time_limit", seconds)?,
        confidence: fields
            .read("confidence", |node| Confidence::try_from(node.number()?))?
            .unwrap_or_default(),
        indifference: fields.read("indifference", Node::positive)?,
        confirm_top: count("confirm_top", 0)?.unwrap_or(3),
        validation: count("validation", 0)?,
        n0: count("n0", 2)?.unwrap_or(10),
        max_replications: count("max_replications", 2)?.unwrap_or(10_000),
        precision: fields.read("precision", Node::positive)?,
        relative_precision: fields.read("relative_precision", Node::positive)?,
        places: KEYS
            .iter()
            .filter_map(|&key| Some((key, fields.get(key)?.place.clone())))
            .collect(),
        model,
    };
    let decided = study.space.as_ref().map(Space::names).unwrap_or_default();
    if let Some(both) = decided.iter().find(|&name| study.fixed.contains_key(name)) {
        let cause = format!("`{both}` is both fixed and a decision");
        return Err(study.place("fixed").error(cause).fix("keep one of them"));
    }
    for node in fields.get("constraints").map_or(&[][..], Node::one_or_many) {
        add_constraint(&mut study, node).map_err(|error| error.at(&node.place))?;
    }
    study.start = fields.read("start", |node| start(node, &study))?;
    study.sweep = fields.read("sweep", |node| sweep(node, &study.limits))?;
    Scorer::new(&study)?;
    Ok(study)
}

fn seconds(node: &Node) -> Result<Duration> {
    let seconds = node.positive().map_err(|error| error.fix("write a number of seconds"))?;
    // Beyond thirty years, adding it to the clock may overflow.
    Ok(Duration::from_secs_f64(seconds.min(1e9)))
}

/// Parameter values, with the model's spelling and types.
fn setting(node: &Node, model: &ModelInfo) -> Result<Parameters> {
    let accept = |entry: &Entry| {
        model.accept(&entry.key, &entry.value.value()).map_err(|error| error.at(&entry.place))
    };
    node.entries()?.iter().map(accept).collect()
}

/// A grid's lists as decisions, where two numbers would otherwise be a doubtful range.
fn as_choices(grid: &Node) -> Result<Node> {
    let map =
        |place: &_, entries| Node { place: Clone::clone(place), content: Content::Map(entries) };
    let decision = |entry: &Entry| {
        let content = Content::List(entry.value.one_or_many().to_vec());
        let value = Node { place: entry.value.place.clone(), content };
        let choices = Entry { key: "choices".into(), place: entry.place.clone(), value };
        Entry { value: map(&entry.place, vec![choices]), ..entry.clone() }
    };
    Ok(map(&grid.place, grid.entries()?.iter().map(decision).collect()))
}

/// A mapping of names to settings, or a list of the model's presets.
fn scenarios(node: &Node, model: &ModelInfo) -> Result<IndexMap<String, Parameters>> {
    let Content::List(presets) = &node.content else {
        let named = |entry: &Entry| Ok((entry.key.clone(), setting(&entry.value, model)?));
        return node.entries()?.iter().map(named).collect();
    };
    let known: Vec<&String> = model.presets.keys().collect();
    let preset = |name: &Node| {
        let found = names::find("preset", &name.text()?, &known).map_err(|e| e.at(&name.place))?;
        Ok((known[found].clone(), model.presets[found].clone()))
    };
    presets.iter().map(preset).collect()
}

fn goals(fields: &Fields) -> Result<Vec<Goal>> {
    const SENSES: &[(&str, bool)] =
        &[("min", true), ("max", false), ("minimize", true), ("maximize", false)];
    let goal = |text: &str, minimize, node: &Node| Goal {
        place: node.place.clone(),
        ..Goal::new(text, minimize)
    };
    match fields.at_most_one(&["minimize", "maximize", "objectives"])? {
        None => Ok(Vec::new()),
        Some(("objectives", node)) => (node.entries()?.iter())
            .map(|entry| Ok(goal(&entry.key, entry.value.keyword("sense", SENSES)?, &entry.value)))
            .collect(),
        Some((key, node)) => Ok(vec![goal(&node.text()?, key == "minimize", node)]),
    }
}

/// A constraint that names only parameters is a rule of the space; any other is a limit.
fn add_constraint(study: &mut Study, node: &Node) -> Result<()> {
    let text = node.text().map_err(|_| node.expected("a constraint such as `wait <= 4`"))?;
    let constraint = Constraint::parse(&text)?;
    let (info, fixed) = (study.model.info(), &study.fixed);
    let constant = |name: &str| match names::position(name, &fixed.keys().collect::<Vec<_>>()) {
        Some(position) => Some(&fixed[position]),
        None => info.parameter(name).ok()??.default.as_ref(),
    };
    if let (Constraint::Plain(comparison), Some(space)) = (&constraint, &mut study.space) {
        let decided = space.names();
        let is_parameter = |name: &String| {
            let measured = info.metrics.as_ref().is_some_and(|metrics| metrics.contains(name));
            names::position(name, &decided).is_some() || (constant(name).is_some() && !measured)
        };
        if comparison.names().all(is_parameter) {
            return space.add_rule(&text, comparison, |name| {
                let not_a_number = || Error::input(format!("`{name}` is not a number"));
                constant(name).and_then(Value::number).ok_or_else(not_a_number)
            });
        }
    }
    let limit = OutputLimit::new(&text, constraint, &node.place)?;
    study.limits.push(provable(limit)?);
    Ok(())
}

fn provable(limit: OutputLimit) -> Result<OutputLimit> {
    match limit.kind {
        Limit::Share { allowed } if allowed <= 0.0 || allowed > 1.0 => {
            Err(Error::input(format!("no number of runs can show that `{}`", limit.text))
                .fix("give a share between 0 and 1, such as 0.01 or 0.99"))
        }
        _ => Ok(limit),
    }
}

/// Decisions that `start` leaves out keep the model's defaults.
fn start(node: &Node, study: &Study) -> Result<Design> {
    let (space, info) = (study.require_space()?, study.model.info());
    let decided = space.names();
    let default =
        |name: &String| Some((name.clone(), info.parameter(name).ok()??.default.clone()?));
    let mut values: Parameters = decided.iter().filter_map(default).collect();
    for entry in node.entries()? {
        let found =
            names::find("decision", &entry.key, &decided).map_err(|e| e.at(&entry.place))?;
        values.insert(decided[found].clone(), entry.value.value());
    }
    let design = space.design_of(&values).map_err(|error| error.context("`start`"))?;
    match space.broken_rule(&design) {
        Some(rule) => Err(Error::input(format!("`start` breaks the constraint `{rule}`"))
            .fix("change one of them, or remove `start`")),
        None => Ok(design),
    }
}

/// A list of bounds for the only limit, or a mapping from one limit's quantity to such a list.
fn sweep(node: &Node, limits: &[OutputLimit]) -> Result<Sweep> {
    const MAX_BOUNDS: usize = 100;
    let (limit, bounds) = match &node.content {
        Content::List(bounds) if limits.len() == 1 => (0, &bounds[..]),
        Content::Map(entries) if entries.len() == 1 => {
            let quantities: Vec<&str> = limits.iter().map(|limit| &*limit.quantity).collect();
            (names::find("limit", &entries[0].key, &quantities)?, entries[0].value.list()?)
        }
        _ => return Err(node.expected("one constraint's left side and its bounds: {wait: [2, 8]}")),
    };
    if bounds.len() > MAX_BOUNDS {
        return Err(node.expected(&format!("at most {MAX_BOUNDS} bounds")));
    }
    let bound = |node: &Node| Ok(provable(limits[limit].with_bound(node.finite()?))?.bound);
    Ok(Sweep { limit, bounds: bounds.iter().map(bound).collect::<Result<_>>()? })
}
