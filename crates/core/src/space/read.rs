//! Decisions as written in a study.

use super::{Decision, Domain, Range, Space};
use crate::document::{Content, Entry, Fields, Node};
use crate::{Error, Kind, ModelInfo, Parameter, Result, Value};

/// Whole numbers are exact in a real up to here.
const MAX_STEPS: f64 = 9e15;

impl Space {
    /// Reads a mapping of names to ranges or choices, and checks it against the model.
    pub fn from_node(node: &Node, model: &ModelInfo) -> Result<Self> {
        let entries = node.entries()?;
        if !(1..=Self::MAX_DECISIONS).contains(&entries.len()) {
            return Err(node.error(format!("there are {} decisions", entries.len())).fix(format!(
                "give 1 to {}, such as `day: {{low: 5, high: 25}}`",
                Self::MAX_DECISIONS
            )));
        }
        let mut decisions: Vec<Decision> = Vec::new();
        for entry in entries {
            let decision = read_decision(entry, model).map_err(|error| error.at(&entry.place))?;
            if decisions.iter().any(|known| known.name == decision.name) {
                let cause = format!("`{}` is decided twice", decision.name);
                return Err(entry.place.error(cause).fix("keep one of them"));
            }
            decisions.push(decision);
        }
        Ok(Self::new(decisions))
    }
}

fn read_decision(entry: &Entry, model: &ModelInfo) -> Result<Decision> {
    let undeclared = Parameter::new(&entry.key, Kind::Any);
    let parameter = model.parameter(&entry.key)?.unwrap_or(&undeclared);
    let domain = match &entry.value.content {
        Content::List(ends) if ends.len() == 2 && ends.iter().all(|end| end.number().is_ok()) => {
            let (a, b) = (ends[0].value(), ends[1].value());
            return Err(Error::input(format!("`[{a}, {b}]` may be a range or two choices"))
                .fix(format!("write {{low: {a}, high: {b}}} or {{choices: [{a}, {b}]}}")));
        }
        Content::List(_) => choices(&entry.value, parameter)?,
        Content::Scalar(_) => {
            return Err(entry.value.expected("{low: …, high: …} or {choices: […]}"));
        }
        Content::Map(_) | Content::Null => domain(
            &entry.value.fields(&["low", "high", "kind", "step", "log", "choices"])?,
            parameter,
        )?,
    };
    Ok(Decision { name: parameter.name.clone(), domain, unit: parameter.unit.clone() })
}

fn domain(fields: &Fields, parameter: &Parameter) -> Result<Domain> {
    let range_key =
        ["low", "high", "step", "log"].into_iter().find(|key| fields.get(key).is_some());
    if let Some(listed) = fields.get("choices") {
        range_key.map(|key| fields.at_most_one(&["choices", key])).transpose()?;
        return choices(listed, parameter);
    }
    let only = if parameter.kind == Kind::Bool {
        &[false.into(), true.into()]
    } else {
        &parameter.choices[..]
    };
    if range_key.is_none() && !only.is_empty() {
        return Ok(Domain::Choices { choices: only.to_vec() });
    }
    if !only.is_empty() || parameter.kind == Kind::Str {
        let cause = format!("`{}` takes one of a list of values, not a range", parameter.name);
        return Err(Error::input(cause).fix("write {choices: […]}"));
    }
    range(fields, parameter).map(Domain::Range)
}

fn choices(node: &Node, parameter: &Parameter) -> Result<Domain> {
    const MAX_CHOICES: usize = 10_000;
    if !(1..=MAX_CHOICES).contains(&node.list()?.len()) {
        return Err(node.expected(&format!("a list of 1 to {MAX_CHOICES} choices")));
    }
    let mut choices: Vec<Value> = Vec::new();
    for item in node.list()? {
        let choice = parameter.accept(&item.value()).map_err(|error| error.at(&item.place))?;
        if choices.iter().any(|known| known.same_as(&choice)) {
            return Err(item
                .error(format!("the choice `{choice}` is listed twice"))
                .fix("keep one"));
        }
        choices.push(choice);
    }
    Ok(Domain::Choices { choices })
}

fn range(fields: &Fields, parameter: &Parameter) -> Result<Range> {
    let refuse = |cause: String, fix: &str| {
        Err(Error::input(cause).context(format!("`{}`", parameter.name)).fix(fix))
    };
    let end = |key, bound: Option<f64>| match bound {
        Some(bound) if fields.get(key).is_none() => Ok(bound),
        _ => fields.require(key)?.finite(),
    };
    let (written_low, written_high) = (end("low", parameter.low)?, end("high", parameter.high)?);
    if written_low > written_high {
        return refuse(format!("low {written_low} is above high {written_high}"), "exchange them");
    }
    let integer = is_integer(fields, parameter)?;
    let step = fields.read("step", Node::positive)?.or(integer.then_some(1.0));
    let log = fields.read("log", Node::flag)?.unwrap_or(false);
    let (low, high) = if integer {
        (written_low.ceil(), written_high.floor())
    } else {
        (written_low, written_high)
    };
    if low > high {
        return refuse(
            format!("no integer lies from {written_low} to {written_high}"),
            "widen the range",
        );
    }
    parameter.within_bounds(low).and(parameter.within_bounds(high))?;
    if log && low <= 0.0 {
        return refuse(format!("a log scale cannot start at {low}"), "make `low` positive");
    }
    if !(high - low).is_finite()
        || step.is_some_and(|step| low.abs().max(high.abs()) / step.min(1.0) > MAX_STEPS)
    {
        return refuse("the range is too wide to compute with".into(), "narrow it, or rescale it");
    }
    let mut range = Range { low, high, step, integer, log };
    if let Some(step) = step {
        if integer && step.fract() != 0.0 {
            return refuse(
                format!("an integer cannot move in steps of {step}"),
                "use a whole step",
            );
        }
        range.high = range.nth(step, ((high - low) / step + 1e-9).floor());
    }
    Ok(range)
}

/// `kind` or the model decides. Failing both, a range is of integers if it is written in integers.
fn is_integer(fields: &Fields, parameter: &Parameter) -> Result<bool> {
    let kinds = [("int", true), ("integer", true), ("float", false), ("real", false)];
    let written_whole =
        |key| fields.get(key).is_none_or(|end| matches!(end.value(), Value::Int(_)));
    match (fields.read("kind", |kind| kind.keyword("kind", &kinds))?, parameter.kind) {
        (Some(false), Kind::Int) => {
            let cause = format!("the model needs a whole number for `{}`", parameter.name);
            Err(Error::input(cause).fix("remove `kind`"))
        }
        (Some(integer), _) => Ok(integer),
        (None, Kind::Any) => Ok(["low", "high", "step"].into_iter().all(written_whole)),
        (None, kind) => Ok(kind == Kind::Int),
    }
}
