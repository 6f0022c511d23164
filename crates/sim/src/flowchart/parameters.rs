//! A flowchart's parameters: how they are declared, and putting their values in for `$name`.

use indexmap::IndexMap;
use simprove_core::document::{Content, Entry, Fields, Node};
use simprove_core::{Kind, ModelInfo, Parameter, Parameters, Place, Result, Value};

use crate::lookup::find;

/// The keys under which `$name` stands for a value.
const FILLED: [&str; 6] = ["duration", "warmup", "resources", "sources", "stations", "sinks"];
pub const KEYS: &[&str] = &["default", "kind", "low", "high", "choices", "unit", "description"];
pub const KINDS: [(&str, Kind); 7] = [
    ("int", Kind::Int),
    ("float", Kind::Float),
    ("probability", Kind::Probability),
    ("bool", Kind::Bool),
    ("str", Kind::Str),
    ("distribution", Kind::Any),
    ("any", Kind::Any),
];

/// What the places in which a parameter stands ask of it.
#[derive(Clone, Copy, Default)]
struct Demand {
    whole: bool,
    low: Option<f64>,
    high: Option<f64>,
}

impl Demand {
    /// That of the place at `path`: keys in lower case, and positions in lists.
    fn at(path: &[&str]) -> Self {
        let count = |low| Self { whole: true, low: Some(low), high: None };
        let amount = Self { low: Some(0.0), ..Self::default() };
        match path {
            ["resources", _] | ["resources", _, "capacity"] => count(0.0),
            ["resources", _, "schedule", _, "1"] | ["sources", _, "limit"] => count(0.0),
            ["stations", _, "batch"] | ["stations", _, "batch", "size"] => count(1.0),
            [_, _, "next", _] => Self { high: Some(1.0), ..amount },
            [_, _, .., "units"] => count(1.0),
            [_, _, .., "queue_limit" | "n"] => count(0.0),
            [_, _, "schedule" | "rate_table", _, _] | ["duration" | "warmup"] => amount,
            [_, _, .., "rate" | "service" | "delay" | "patience" | "timeout" | "std"] => amount,
            _ => Self::default(),
        }
    }

    fn and(self, other: Self) -> Self {
        Self {
            whole: self.whole || other.whole,
            low: self.low.into_iter().chain(other.low).reduce(f64::max),
            high: self.high.into_iter().chain(other.high).reduce(f64::min),
        }
    }
}

/// The parameters, with the types and bounds that follow from where they are used.
pub fn declared(flow: &Fields) -> Result<Vec<Parameter>> {
    let entries = flow.read("parameters", Node::entries)?.unwrap_or_default();
    let mut demands: IndexMap<String, Demand> =
        entries.iter().map(|entry| (entry.key.clone(), Demand::default())).collect();
    for key in FILLED {
        flow.read(key, |node| note_demands(node, &[key], &mut demands))?;
    }
    let read = |entry: &Entry| declare(entry, demands[&entry.key]).map_err(|e| e.at(&entry.place));
    entries.iter().map(read).collect()
}

fn note_demands(node: &Node, path: &[&str], demands: &mut IndexMap<String, Demand>) -> Result<()> {
    if let Some(index) = referred(node, demands)? {
        demands[index] = demands[index].and(Demand::at(path));
    }
    let mut below = |key: String, node| note_demands(node, &[path, &[&key]].concat(), demands);
    match &node.content {
        Content::List(items) => {
            items.iter().enumerate().try_for_each(|(i, item)| below(i.to_string(), item))
        }
        Content::Map(entries) => entries.iter().try_for_each(|entry| {
            below(entry.key.to_lowercase().replace([' ', '-'], "_"), &entry.value)
        }),
        _ => Ok(()),
    }
}

fn declare(entry: &Entry, demand: Demand) -> Result<Parameter> {
    let node = &entry.value;
    let described =
        node.peek("distribution").is_none() && KEYS.iter().any(|k| node.peek(k).is_some());
    let nothing = Node { place: node.place.clone(), content: Content::Null };
    let fields = if described { node } else { &nothing }.fields(KEYS)?;
    let written = if described { fields.require("default")? } else { node };
    if matches!(written.content, Content::Null) {
        return Err(written.expected("the parameter's default value"));
    }
    let kind = fields.read("kind", |kind| kind.keyword("kind", &KINDS))?;
    let kind = kind.unwrap_or(match written.scalar() {
        Some(Value::Bool(_)) => Kind::Bool,
        Some(_) if demand.whole => Kind::Int,
        Some(_) if written.number().is_ok() => Kind::Float,
        Some(_) => Kind::Str,
        None => Kind::Any,
    });
    let numeric = matches!(kind, Kind::Int | Kind::Float | Kind::Probability);
    let value = |node: &Node| match node.as_text() {
        Some(_) if numeric => node.number().map(Value::Float),
        _ => Ok(node.value()),
    };
    let mut parameter = Parameter::new(&entry.key, kind);
    let (low, high) = (fields.read("low", Node::number)?, fields.read("high", Node::number)?);
    if let Some((low, high)) = low.zip(high).filter(|(low, high)| low > high) {
        return Err(node.error(format!("`low` ({low}) is above `high` ({high})")).fix("swap them"));
    }
    if numeric {
        let of_kind = Demand { low: parameter.low, high: parameter.high, ..demand };
        Demand { low: parameter.low, high: parameter.high, .. } =
            demand.and(of_kind).and(Demand { low, high, ..demand });
    }
    let choices = fields.read("choices", Node::list)?.unwrap_or_default();
    let choices = choices.iter().map(|choice| parameter.accept(&value(choice)?));
    parameter.choices = choices.collect::<Result<_>>()?;
    parameter.default = Some(parameter.accept(&value(written)?)?);
    parameter.unit = fields.read("unit", Node::text)?;
    parameter.description = fields.read("description", Node::text)?;
    Ok(parameter)
}

pub fn defaults(declared: &[Parameter]) -> Parameters {
    declared.iter().filter_map(|it| Some((it.name.clone(), it.default.clone()?))).collect()
}

pub fn presets(flow: &Fields, info: &ModelInfo) -> Result<IndexMap<String, Parameters>> {
    let setting = |entry: &Entry| {
        let value = &entry.value;
        let accepted = info.accept(&entry.key, &value.value()).or_else(|error| {
            value.number().map_or(Err(error), |number| info.accept(&entry.key, &number.into()))
        });
        accepted.map_err(|error| error.at(&entry.place))
    };
    let preset = |entry: &Entry| {
        Ok((entry.key.clone(), entry.value.entries()?.iter().map(setting).collect::<Result<_>>()?))
    };
    flow.read("presets", Node::entries)?.unwrap_or_default().iter().map(preset).collect()
}

/// The position of the parameter that `node` stands for, if it is written `$name`.
fn referred<T>(node: &Node, known: &IndexMap<String, T>) -> Result<Option<usize>> {
    let Some(name) = node.as_text().and_then(|text| text.strip_prefix('$')) else {
        return Ok(None);
    };
    find("parameter", name, known).map(Some).map_err(|error| {
        let (error, sum) = (error.at(&node.place), name.contains(['+', '*', '/', ' ']));
        if sum { error.fix("a flowchart does no arithmetic: add a parameter") } else { error }
    })
}

/// A copy of `node` with each `$name` replaced by its value.
pub fn filled(node: &Node, values: &Parameters) -> Result<Node> {
    let entry = |entry: &Entry| {
        let value = filled(&entry.value, values)?;
        Ok(Entry { key: entry.key.clone(), place: entry.place.clone(), value })
    };
    let content = match (&node.content, referred(node, values)?.map(|index| &values[index])) {
        (_, Some(Value::Other(json))) => {
            let mut value = Node::from((**json).clone());
            move_to(&mut value, &node.place);
            value.content
        }
        (_, Some(value)) => Content::Scalar(value.clone()),
        (Content::List(items), _) => {
            Content::List(items.iter().map(|item| filled(item, values)).collect::<Result<_>>()?)
        }
        (Content::Map(entries), _) => {
            Content::Map(entries.iter().map(entry).collect::<Result<_>>()?)
        }
        (content, _) => content.clone(),
    };
    Ok(Node { place: node.place.clone(), content })
}

fn move_to(node: &mut Node, place: &Place) {
    node.place = place.clone();
    match &mut node.content {
        Content::List(items) => items.iter_mut().for_each(|item| move_to(item, place)),
        Content::Map(entries) => entries.iter_mut().for_each(|entry| {
            entry.place = place.clone();
            move_to(&mut entry.value, place);
        }),
        _ => {}
    }
}
