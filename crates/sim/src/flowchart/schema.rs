//! The JSON schema of flowchart files. Its keys are those that the reader accepts.

use serde_json::{Value, json};
use simprove_core::distribution::FAMILIES;

use super::compile::{
    BATCH_KEYS, DISCIPLINES, RATE_FILE_KEYS, RESOURCE_KEYS, SOURCE_KEYS, STATION_KEYS, STEP_KEYS,
};
use super::parameters;

pub fn schema() -> Value {
    let family = |(name, keys): (&str, &[&str])| {
        let mut family = mapping(keys, &["distribution"]);
        family["properties"]["distribution"] = json!({"const": name});
        family
    };
    let durations = [json!({"type": "number", "minimum": 0}), shared("parameter")];
    json!({
        "title": "simprove flowchart",
        "type": "object",
        "required": ["flow"],
        "properties": {"flow": mapping(super::KEYS, &["sources"])},
        "additionalProperties": false,
        "definitions": {
            "parameter": {"type": "string", "pattern": "^\\$"},
            "duration": {"anyOf": durations.into_iter().chain(FAMILIES.map(family)).collect::<Value>()},
        },
    })
}

fn shared(name: &str) -> Value {
    json!({"allOf": [{"$ref": format!("#/definitions/{name}")}]})
}

fn or_parameter(shape: Value) -> Value {
    json!({"anyOf": [shape, shared("parameter")]})
}

fn mapping(keys: &[&str], required: &[&str]) -> Value {
    let described = |&key: &&str| {
        let (mut shape, description) = meaning(key);
        if !description.is_empty() {
            shape["description"] = description.into();
        }
        (key.to_owned(), shape)
    };
    let properties: Value = keys.iter().map(described).collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

/// The shape of a key's value, and what it means. Keys of one name are alike wherever they stand.
fn meaning(key: &str) -> (Value, &'static str) {
    let (text, duration) = (json!({"type": "string"}), shared("duration"));
    let (texts, number) =
        (json!({"type": ["array", "string"], "items": text}), json!({"type": "number"}));
    let amount = or_parameter(json!({"type": "number", "minimum": 0}));
    let count = |least: u32| or_parameter(json!({"type": "integer", "minimum": least}));
    let named = |value: Value| json!({"type": "object", "additionalProperties": value});
    let pairs = json!({"type": "array", "items": {"type": "array", "items": amount, "minItems": 2, "maxItems": 2}});
    match key {
        "name" | "description" | "unit" | "column" => (text, ""),
        "version" | "default" => (json!({}), ""),
        "time_unit" => (text, "The unit shown beside times, such as min"),
        "duration" => (amount, "When the run ends, the warm-up included"),
        "warmup" => (amount, "When the statistics restart"),
        "starts_empty" => {
            (json!({"type": "boolean"}), "The real process does, so it needs no warm-up")
        }
        "parameters" => {
            let other = json!({"not": {"type": "object", "required": ["default"]}});
            (
                named(json!({"anyOf": [mapping(parameters::KEYS, &["default"]), other]})),
                "What `$name` stands for",
            )
        }
        "kind" => (
            json!({"enum": parameters::KINDS.map(|kind| kind.0)}),
            "Without it, a count is an integer",
        ),
        "choices" => (json!({"type": "array"}), "The only values allowed"),
        "presets" => (named(json!({"type": "object"})), "Named sets of parameter values"),
        "outputs" => (texts, "The metrics to show by default"),
        "sinks" => (texts, "Ways out, beside exit, abandoned and balked"),
        "resources" => (
            named(json!({"anyOf": [count(0), mapping(RESOURCE_KEYS, &[])]})),
            "What entities queue for",
        ),
        "capacity" => (count(0), "The number of units"),
        "discipline" => {
            (or_parameter(json!({"enum": DISCIPLINES.map(|it| it.0)})), "Who is served next")
        }
        "schedule" => (or_parameter(pairs), "Rows of [time, capacity]"),
        "period" => (amount, "The time after which the table repeats"),
        "time_to_failure" => (duration, "Of each unit, busy or idle"),
        "repair" => (duration, "How long a failed unit is down"),
        "sources" => (
            json!({"type": "array", "items": mapping(SOURCE_KEYS, &["next"])}),
            "Where entities come from",
        ),
        "entity" => (text, "The name of the arrivals in metrics; by default the source's"),
        "interarrival" => (duration, "The time between arrivals"),
        "rate" => (amount, "Random events per unit of time"),
        "rate_table" => (
            or_parameter(json!({"anyOf": [pairs, mapping(RATE_FILE_KEYS, &["file"])]})),
            "Rows of [time, rate]",
        ),
        "file" => (text, "A CSV file, from the folder of this file"),
        "time" => (text, "The column of times"),
        "interval" => (amount, "Instead of `time`: how long each row holds"),
        "limit" => (count(0), "The most arrivals"),
        "next" => {
            let share = json!({"anyOf": [{"type": "number", "minimum": 0, "maximum": 1}, {"const": "rest"}]});
            (
                json!({"anyOf": [text, named(or_parameter(share))]}),
                "A station or sink, or {name: probability}",
            )
        }
        "stations" => (named(mapping(STATION_KEYS, &["next"])), "Where entities spend time"),
        "resource" => (text, "The resource that the step needs"),
        "service" => (duration, "How long the resource is held"),
        "delay" => (duration, "Time that passes without a resource"),
        "units" => (count(1), "How many units, granted all at once"),
        "priority" => (or_parameter(number), "Lower numbers are served first"),
        "patience" => (duration, "The longest wait, after which the entity goes to `abandoned`"),
        "queue_limit" => (count(0), "The longest queue; those turned away go to `balked`"),
        "batch" => (
            json!({"anyOf": [count(1), mapping(BATCH_KEYS, &["size"])]}),
            "A group takes the step once",
        ),
        "size" => (count(1), "The size of a full group"),
        "timeout" => (duration, "The longest that a group's first member waits for the others"),
        "parallel" => (named(mapping(STEP_KEYS, &[])), "Branches that start together"),
        "values" => (or_parameter(json!({"type": "array", "items": or_parameter(number)})), ""),
        "weights" => (
            json!({"type": ["array", "string"], "items": amount}),
            "One for each value, or their column",
        ),
        _ => (or_parameter(number), ""),
    }
}
