//! Each mistake is refused with its file, line, cause and fix.

use simprove_core::{ErrorKind, Model};

use crate::support::{parse, runs};

const GOOD: &str = "flow:
  duration: 100
  warmup: 10
  parameters: {desks: 2, back: {default: 0.1}}
  resources: {clerk: $desks}
  sources:
    - {name: guest, rate: 0.5, next: desk}
  stations:
    desk: {resource: clerk, service: 3, next: check}
    check: {delay: 1, next: {desk: $back, done: 0.2, exit: rest}}
  sinks: [done]
  outputs: [sink.done]
";

#[test]
fn mistakes_are_named_with_their_line() {
    let mistakes = [
        ("duration", "durration", 2, "did you mean `duration`"),
        ("  duration: 100\n", "\n", 7, "would never end"),
        ("warmup: 10", "warmup: 100", 3, "leaves nothing"),
        ("$desks", "$desk", 5, "did you mean `desks`"),
        ("$desks", "$desks + 1", 5, "no arithmetic"),
        ("desks: 2", "desks: 2.5", 4, "a whole number"),
        ("default: 0.1", "default: 1.1", 4, "at most 1"),
        ("default: 0.1", "low: 0", 4, "`default` is missing"),
        ("default: 0.1", "default: 0.9", 10, "add up to 1.1"),
        ("exit: rest", "exit: 0.1", 10, "less than 1"),
        ("done: 0.2", "done: rest", 10, "only one destination"),
        ("done: 0.2", "done: -0.2", 10, "a share from 0 to 1"),
        ("done: 0.2", "done: 0,2", 10, "a comma ends"),
        (
            "{desk: $back, done: 0.2, exit: rest}",
            "{desk: 1, exit: rest}",
            10,
            "`desk`, `check` has no exit",
        ),
        ("next: check", "next: chek", 9, "did you mean `check`"),
        (", next: check", "", 9, "`next` is missing"),
        ("rate: 0.5", "rate: -0.5", 7, "cannot be negative"),
        ("rate: 0.5", "rate: .inf", 7, "a finite number"),
        ("rate: 0.5", "rate: 1e12", 7, "above the limit"),
        ("rate: 0.5", "interarrival: 0", 7, "endless arrivals at one instant"),
        ("rate: 0.5", "interarrival: {distribution: uniform, low: -2, high: 0}", 7, "endless"),
        ("rate: 0.5", "rate: 1, interarrival: 1", 7, "cannot both be given"),
        ("rate: 0.5", "rate_table: [[5, 1]]", 7, "add a row for time 0"),
        ("rate: 0.5", "rate_table: [[0, 1], [9, 2]], period: 9", 7, "outside the period"),
        ("rate: 0.5", "rate_table: {file: absent.csv}", 7, "no file `absent.csv`"),
        ("rate: 0.5", "rate_table: [[0, 1]], period: 1e-13", 7, "would repeat over"),
        ("resource: clerk", "resource: clerks", 9, "did you mean `clerk`"),
        ("service: 3", "service: -3", 9, "cannot be negative"),
        ("service: 3", "service: {distribution: gama}", 9, "did you mean `gamma`"),
        ("service: 3", "service: {distribution: normal, std: -1}", 9, "`std` cannot be -1"),
        ("service: 3", "service: 3, batch: 0", 9, "a whole number from 1"),
        ("delay: 1", "delay: 1, patience: 4", 10, "means nothing beside `delay`"),
        ("$desks", "{capacity: 1, repair: 3}", 5, "`time_to_failure` is missing"),
        ("$desks", "{schedule: [[0, 1.5]]}", 5, "a whole number"),
        ("[done]", "[done, desk]", 9, "both a station and a sink"),
        ("sink.done", "sink.dome", 12, "did you mean `sink.done`"),
    ];
    parse(GOOD).unwrap();
    for (right, wrong, line, expected) in mistakes {
        let error = parse(&GOOD.replacen(right, wrong, 1)).expect_err(wrong);
        let text = error.to_string();
        assert!(
            text.starts_with(&format!("flow.yaml:{line}: ")) && text.contains(expected),
            "{text}"
        );
        assert!(error.kind() == ErrorKind::BadInput && error.advice().is_some(), "{text}");
    }
}

#[test]
fn a_design_that_breaks_the_flowchart_is_named() {
    let model = parse(GOOD).unwrap();
    let error = runs(&model, &[("back", 0.9.into())], 1).unwrap_err().to_string();
    assert!(error.starts_with("flow.yaml:10: with back = 0.9: the shares add up"), "{error}");
    assert!(model.info().accept("desks", &(-1).into()).is_err());
    assert!(model.runner(&[], &["resource.clerk.wait.p96".into()]).is_err());
}

#[test]
fn a_crowd_beyond_the_limit_is_refused() {
    let model = parse(&GOOD.replace("rate: 0.5", "rate: 1e5")).unwrap();
    let error = runs(&model, &[], 1).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::BadInput);
    assert!(error.to_string().contains("limit of 2,000,000 entities at once"), "{error}");
}

#[test]
fn a_run_that_cannot_end_within_the_limit_on_events_is_refused_early() {
    let model = parse(
        "flow: {duration: 1e7, sources: [{rate: 1, limit: 200000, next: s}],
           stations: {s: {delay: 1, next: {s: 0.999999, exit: rest}}}}",
    );
    let error = runs(&model.unwrap(), &[], 1).unwrap_err().to_string();
    assert!(error.contains("would pass the limit of 200,000,000 events"), "{error}");
}
