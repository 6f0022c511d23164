//! JSON schemas, from which editors complete and check study and flowchart files.

use serde_json::{Value, json};
use simprove_core::{Result, names};
use simprove_search::Method;
use simprove_sim::Flowchart;

use super::read::KEYS;

/// The schema of a `study` or of a `flowchart`; without a `kind`, one that fits both.
pub fn schema(kind: Option<&str>) -> Result<Value> {
    let kind = kind.map(|kind| names::find("kind of file", kind, &["study", "flowchart"]));
    let mut schema = match kind.transpose()? {
        Some(0) => study(),
        Some(_) => Flowchart::schema(),
        None => {
            let mut flowchart = Flowchart::schema();
            // Its references are to the root of whichever document it is in.
            let shared = ["definitions", "$defs"].map(|key| (key, flowchart[key].take()));
            flowchart
                .as_object_mut()
                .into_iter()
                .for_each(|keys| keys.retain(|key, v| !v.is_null() && key != "$schema"));
            let mut both =
                json!({"title": "simprove study or flowchart", "anyOf": [study(), flowchart]});
            shared
                .into_iter()
                .filter(|s| !s.1.is_null())
                .for_each(|(key, value)| both[key] = value);
            both
        }
    };
    if schema.get("$schema").is_none() {
        schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    }
    Ok(schema)
}

fn study() -> Value {
    let described = |&key: &&str| {
        let (mut shape, description) = key_schema(key);
        shape["description"] = description.into();
        (key.to_owned(), shape)
    };
    let properties: serde_json::Map<_, _> = KEYS.iter().map(described).collect();
    json!({
        "title": "simprove study",
        "type": "object",
        "required": ["model"],
        "properties": properties,
        "additionalProperties": false,
    })
}

fn closed(properties: Value) -> Value {
    json!({"type": "object", "properties": properties, "additionalProperties": false})
}

fn key_schema(key: &str) -> (Value, &'static str) {
    let count = |least: u32| json!({"type": "integer", "minimum": least});
    let positive = json!({"type": "number", "exclusiveMinimum": 0});
    let (number, text) = (json!({"type": "number"}), json!({"type": "string"}));
    let texts = json!({"type": ["array", "string"], "items": text});
    let map_of = |value: Value| json!({"type": "object", "additionalProperties": value});
    let values = json!({"type": "object"});
    match key {
        "name" => (text, "A title for reports"),
        "model" => {
            let words = json!({"type": "array", "minItems": 1});
            let other = closed(json!({"command": words, "worker": words, "traffic": values}));
            (
                json!({"anyOf": [text, other]}),
                "A flowchart file, builtin:NAME, file.py:function, or a command, worker or traffic network",
            )
        }
        "fixed" => (values, "Parameters that keep one value"),
        "decisions" => {
            let range = closed(json!({
                "low": number, "high": number, "step": positive, "log": {"type": "boolean"},
                "kind": {"enum": ["int", "float"]}, "choices": {"type": "array", "minItems": 1},
            }));
            (
                map_of(json!({"anyOf": [range, {"type": "array"}]})),
                "What may be changed: {low, high} or {choices}",
            )
        }
        "grid" => (
            map_of(json!({"type": "array"})),
            "Lists of values, of which every combination is a candidate",
        ),
        "scenarios" => (
            json!({"anyOf": [map_of(json!({"type": ["object", "null"]})), {"type": "array", "items": text}]}),
            "Named designs, or a list of the model's presets; the first is the baseline",
        ),
        "costs" => {
            let terms = [
                json!({"resource": text, "per_capacity_time": number, "per_busy_time": number}),
                json!({"waiting": text, "per_time": number}),
                json!({"fixed": text, "amount": number}),
                json!({"variable": text, "metric": text, "rate": number}),
                json!({"revenue": text, "metric": text, "rate": number}),
                json!({"penalty": text, "metric": text, "above": number, "below": number, "amount": number, "per_unit": number}),
            ];
            (
                json!({"type": "array", "items": {"anyOf": terms.map(closed)}}),
                "Costs and revenues of a run; they give cost.total and cost.profit",
            )
        }
        "minimize" => (text, "The metric or expression to make small"),
        "maximize" => (text, "The metric or expression to make large"),
        "objectives" => {
            (map_of(json!({"enum": ["min", "max"]})), "The objectives of a Pareto front")
        }
        "constraints" => (texts, "Such as `a + b <= 30`, `wait <= 4` or `P(lost > 100) <= 0.1`"),
        "sweep" => (
            json!({"type": ["object", "array"]}),
            "Other bounds for one constraint: {wait: [2, 8]}",
        ),
        "metrics" => (texts, "The metrics to compare"),
        "outputs" => (texts, "The metrics that a surrogate predicts"),
        "start" => (values, "Today's design: tried first, and the baseline of the report"),
        "method" => (
            json!({"enum": Method::ALL.iter().map(|m| m.1).collect::<Vec<_>>()}),
            "The search method",
        ),
        "runs" => (count(1), "The most runs in all"),
        "budget" => (count(1), "Instead of runs: the designs to try"),
        "replications" => (count(1), "The runs of each design"),
        "grid_levels" => (count(2), "The values of each real decision in a grid"),
        "n_initial" => (count(1), "The designs that bayes starts from"),
        "seed" => (count(0), "The seed of all random numbers"),
        "batch" => (count(1), "How many runs may be proposed ahead"),
        "timeout" => (positive, "The seconds that one run may take"),
        "time_limit" => (positive, "The seconds that the whole job may take"),
        "confidence" => (
            json!({"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}),
            "The level of every interval",
        ),
        "indifference" => (positive, "The smallest difference in the objective that matters"),
        "confirm_top" => (count(0), "The fewest finalists to compare on fresh seeds"),
        "validation" => (count(0), "The fresh runs of the winner"),
        "n0" => (count(2), "The runs of each design before a selection drops any"),
        "max_replications" => {
            (count(2), "The most runs of one design in a selection or for a precision")
        }
        "precision" => (positive, "Replicate until intervals reach at most this far"),
        "relative_precision" => {
            (positive, "Replicate until intervals reach at most this share of the mean")
        }
        _ => (json!({}), ""),
    }
}
