//! What `check` says of a flowchart.

use simprove_core::{Model, Parameters, Review};
use simprove_sim::Flowchart;

use crate::support::{erlang_c, moments, parse, runs};

fn review(model: &Flowchart) -> Review {
    model.review(&Parameters::new()).unwrap().unwrap()
}

fn example(name: &str) -> Flowchart {
    Flowchart::load(format!("{}/../../examples/{name}/{name}.yaml", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

fn queue(rate: f64, warmup: f64, duration: f64) -> Flowchart {
    parse(&format!(
        "flow: {{warmup: {warmup}, duration: {duration}, resources: {{r: 1}}, sources: [{{rate: {rate}, next: s}}],
           stations: {{s: {{resource: r, service: {{distribution: exponential, mean: 1}}, next: exit}}}}}}"
    ))
    .unwrap()
}

#[test]
fn the_examples_are_sound_and_their_drawn_loads_are_those_simulated() {
    assert_eq!(review(&example("call_centre")).warnings, [""; 0]);
    let model = example("workshop");
    let (review, runs) = (review(&model), runs(&model, &[], 10).unwrap());
    assert_eq!(review.warnings, [""; 0]);
    assert!(review.drawing.contains("  ├─ 12% ─▶ [milling]\n"), "{}", review.drawing);
    for resource in ["oven", "gauge", "xray"] {
        let line = review.drawing.lines().find(|line| line.starts_with(resource)).unwrap();
        let drawn: f64 = line.trim_end_matches('%').rsplit(' ').next().unwrap().parse().unwrap();
        let simulated = moments(&runs, &format!("resource.{resource}.utilization")).mean();
        assert!((drawn - 100.0 * simulated).abs() < 3.0, "{line}");
    }
}

#[test]
fn only_the_bottleneck_is_called_overloaded() {
    // The second station could not take all who come, but can take all that the first lets through.
    let model = parse(
        "flow: {duration: 9000, warmup: 900, resources: {p: 1, q: 1}, sources: [{rate: 1, next: a}],
           stations: {a: {resource: p, service: 2, next: b}, b: {resource: q, service: 1.2, next: exit}}}",
    );
    let [warning] = &review(&model.unwrap()).warnings[..] else { panic!("one warning is due") };
    assert!(warning.starts_with("`p` is overloaded: the work at `a` needs 2 units"), "{warning}");
    assert!(review(&queue(1.0, 0.0, 1e5)).warnings[0].contains("(load 100%)"));
}

#[test]
fn a_warm_up_is_called_short_when_it_biases_the_waits() {
    let shortfall = |model: &Flowchart| {
        let wait = moments(&runs(model, &[], 1500).unwrap(), "resource.r.wait.mean").mean();
        1.0 - wait / (erlang_c(1, 0.8) / 0.2)
    };
    let (short, long) = (queue(0.8, 5.0, 205.0), queue(0.8, 150.0, 900.0));
    assert!(
        review(&short).warnings[0].contains("warm-up of 5 is too short")
            && shortfall(&short) > 0.06
    );
    assert!(review(&long).warnings.is_empty() && shortfall(&long).abs() < 0.04);
}

#[test]
fn parts_without_effect_are_named() {
    let model = parse(
        "flow: {resources: {p: 9, q: 1, idle: 1}, sources: [{rate: 1, limit: 9, next: a}],
           stations: {a: {resource: p, service: 1, next: b}, b: {resource: p, service: 1, priority: 1, next: exit},
                      c: {resource: q, units: 2, service: 1, next: exit}}}",
    );
    let warnings = review(&model.unwrap()).warnings.join("\n");
    for part in
        ["no effect at `p`", "`c` is never served", "the resource `idle`", "the station `c`"]
    {
        assert!(warnings.contains(part), "{warnings}");
    }
}
