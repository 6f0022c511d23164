//! Mistakes in a study file get their line, cause and fix.

use simprove::core::Place;
use simprove::core::document::Node;
use simprove::{ErrorKind, Study, check, json, schema};

use crate::support::*;

const GOOD: &str =
    "model: call_centre.yaml\ndecisions:\n  day: {low: 5, high: 25}\nminimize: sink.abandoned\n";

fn read(text: &str) -> simprove::Result<Study> {
    let study = Study::from_node(&Node::parse(text, &Place::file(example("call_centre/s.yaml")))?)?;
    check(&study).map(|_| study)
}

#[test]
fn mistakes_are_found_before_any_run() {
    let added = |line: &str| format!("{GOOD}{line}\n");
    for (text, line, words) in [
        (added("run: 100"), 5, "did you mean `runs`"),
        (added("runs: -1"), 5, "whole number"),
        (added("method: baise"), 5, "did you mean `bayes`"),
        (added("confidence: 95"), 5, "0.95"),
        (added("fixed: {nigth: 3}"), 5, "did you mean `night`"),
        (added("fixed: {day: 3}"), 5, "both fixed and a decision"),
        (added("start: {day: 30}"), 5, "does not allow"),
        (added("start: {day: 20}\nconstraints: [day <= 10]"), 5, "breaks the constraint"),
        (added("constraints:\n  - sink.abandonned <= 3"), 6, "did you mean `sink.abandoned`"),
        (added("constraints:\n  - sink.abandoned == 3"), 6, "tolerance"),
        (added("constraints:\n  - P(sink.abandoned > 3) <= 0"), 6, "no number of runs"),
        (added("constraints:\n  - P(sink.abandoned > 3) <= 10"), 6, "fix"),
        (added("constraints: [day >= 26]"), 3, "day >= 26"),
        (
            added("costs:\n  - {resource: agnet, per_capacity_time: 1}"),
            6,
            "resource.agent.capacity_time",
        ),
        (added("costs:\n  - {resource: agent, per_capacity_time: -1}"), 6, "negative"),
        (added("costs:\n  - {fixed: total, amount: 1}"), 6, "hide"),
        (added("method: grid\nbudget: 10"), 3, "budget"),
        (added("runs: 30\nvalidation: 30"), 6, "leaves none"),
        (added("maximize: sink.exit"), 5, "cannot both"),
        (GOOD.replace("low: 5", "low: 0"), 3, "day"),
        (GOOD.replace("day:", "dya:"), 3, "did you mean `day`"),
        (GOOD.replace("sink.abandoned", "cost.total"), 4, "cost.total"),
    ] {
        let error = read(&text).err().unwrap_or_else(|| panic!("accepted:\n{text}"));
        assert_eq!(
            (error.kind(), error.place().line),
            (ErrorKind::BadInput, Some(line)),
            "{error}"
        );
        assert!(error.to_string().contains(words) && error.advice().is_some(), "{error}");
    }
}

#[test]
fn letter_case_and_spelling_of_numbers_do_not_matter() {
    let clean = format!("{GOOD}runs: 100\nconfidence: 0.9\n");
    let typed = "\u{feff}Model: call_centre.yaml\r\nDECISIONS:\r\n  Day: {Low: 5, High: 2.5e1}\r\n\r\n\
        Minimize: sink.abandoned\r\nRuns: 1e2\r\nconfidence: 0,9\r\n";
    assert_eq!(as_json(&solve(&read(typed).unwrap())), as_json(&solve(&read(&clean).unwrap())));
}

#[test]
fn the_reading_of_an_undeclared_range_is_said() {
    let keys = json!({"decisions": {"n": {"low": 0, "high": 1}, "x": {"low": 0.0, "high": 1}}, "minimize": "x + n", "runs": 40});
    let notes = solve(&study_of(|_, _| metrics([("y", 0.0)]), keys)).notes;
    assert!(has_note(&notes, "`n` as integers") && has_note(&notes, "`x` as real numbers"));
}

#[test]
fn the_schema_describes_every_key() {
    let schema = schema(Some("study")).unwrap();
    let keys = schema["properties"].as_object().unwrap();
    assert!(keys.len() > 30 && keys.values().all(|key| key["description"] != ""));
}
