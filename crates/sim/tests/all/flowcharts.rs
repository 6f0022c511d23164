//! Flowcharts small enough to work by hand, and what holds for all of them.

use proptest::prelude::*;
use simprove_core::{Kind, Model, Value};
use simprove_sim::Flowchart;

use crate::support::{assert_metrics, get, once, parse, runs};

/// `count` customers, one every `gap`, at a station on the resource `r`.
fn line(top: &str, resource: &str, gap: f64, count: u32, station: &str) -> String {
    format!(
        "flow: {{{top} resources: {{r: {resource}}},
           sources: [{{name: c, interarrival: {gap}, limit: {count}, next: s}}],
           stations: {{s: {{{station}, next: exit}}}}}}"
    )
}

#[test]
fn four_customers_at_one_desk() {
    // They come at 1, 2, 3, 4, start at 1, 4, 7, 10, and the last leaves at 13.
    let metrics = once(&line("", "1", 1.0, 4, "resource: r, service: 3"));
    let expected = [
        ("sim.observed_time", 13.0),
        ("resource.r.busy_time", 12.0),
        ("resource.r.capacity_time", 13.0),
        ("resource.r.wait.mean", 3.0),
        ("resource.r.wait.p90", 5.4),
        ("resource.r.wait.total", 12.0),
        ("resource.r.max_queue_length", 2.0),
        ("entity.c.time_in_system.std", (20.0_f64 / 3.0).sqrt()),
        ("entity.c.time_in_system.p50", 6.0),
        ("entity.c.time_in_system.min", 3.0),
        ("route.s.exit", 4.0),
    ];
    assert_metrics(&metrics, &expected);
}

#[test]
fn statistics_restart_at_the_warm_up_and_those_of_nothing_are_nan() {
    let metrics = once(&line("warmup: 8, duration: 20,", "1", 1.0, 4, "resource: r, service: 3"));
    let expected = [
        ("entity.c.created", 0.0),
        ("entity.c.disposed", 2.0),
        ("resource.r.wait.mean", 6.0),
        ("resource.r.wait.total", 2.0),
        ("resource.r.utilization", 5.0 / 12.0),
    ];
    assert_metrics(&metrics, &expected);
    let metrics = once(&line("warmup: 15, duration: 20,", "1", 1.0, 4, "resource: r, service: 3"));
    assert_metrics(
        &metrics,
        &[("resource.r.wait.p95", f64::NAN), ("entity.c.time_in_system.mean", f64::NAN)],
    );
}

#[test]
fn waiting_counts_those_who_are_never_served() {
    // 480 come; the k-th waits until 20 k − 19 or the end.
    let metrics = once(&line("duration: 480,", "1", 1.0, 999, "resource: r, service: 20"));
    let total: f64 = (1..=480).map(|k| f64::from((20 * k - 19).min(480) - k)).sum();
    assert!((108_000.0..110_000.0).contains(&total));
    assert_metrics(&metrics, &[("resource.r.wait.total", total), ("entity.c.in_system", 457.0)]);

    // Last in, first out serves only those who have hardly waited.
    let metrics =
        once(&line("duration: 480,", "{discipline: lifo}", 1.0, 999, "resource: r, service: 20"));
    assert!(get(&metrics, "resource.r.wait.p95") > 440.0);
    assert!(get(&metrics, "entity.c.time_in_system.mean") > 200.0);

    let metrics = once(&line("duration: 10,", "0", 1.0, 3, "resource: r, service: 1"));
    assert_metrics(&metrics, &[("resource.r.wait.mean", 8.0), ("resource.r.grants", 0.0)]);
}

#[test]
fn a_unit_freed_at_the_instant_of_an_arrival_or_of_giving_up_is_used() {
    let metrics = once(&line("", "1", 5.0, 9, "resource: r, service: 5, queue_limit: 0"));
    assert_metrics(&metrics, &[("sink.exit", 9.0), ("station.s.balked", 0.0)]);
    // Waits of 0, 2 and 4; the fourth gives up after 4.
    let metrics = once(&line("", "1", 1.0, 4, "resource: r, service: 3, patience: 4"));
    let expected = [
        ("sink.abandoned", 1.0),
        ("resource.r.reneges", 1.0),
        ("resource.r.wait.mean", 2.0),
        ("resource.r.wait_all.mean", 2.5),
    ];
    assert_metrics(&metrics, &expected);
}

#[test]
fn work_in_hand_outlasts_its_shift() {
    // The first works from 1 to 7, through the drop at 5; the second starts at 10.
    let resource = "{schedule: [[0, 1], [5, 0]], period: 10}";
    let metrics = once(&line("", resource, 1.0, 2, "resource: r, service: 6"));
    let expected = [
        ("resource.r.wait.max", 8.0),
        ("sim.observed_time", 16.0),
        ("resource.r.capacity_time", 10.0),
    ];
    assert_metrics(&metrics, &expected);
}

#[test]
fn a_breakdown_pauses_work() {
    // Down from 4 to 6 and from 10 to 12: work of 8 from 1 ends at 13.
    let metrics =
        once(&line("", "{time_to_failure: 4, repair: 2}", 1.0, 1, "resource: r, service: 8"));
    let expected =
        [("sim.observed_time", 13.0), ("resource.r.failures", 2.0), ("resource.r.busy_time", 8.0)];
    assert_metrics(&metrics, &expected);
}

#[test]
fn units_are_granted_together() {
    let metrics = once(&line("", "3", 0.0, 3, "resource: r, service: 1, units: 2"));
    assert_metrics(&metrics, &[("sim.observed_time", 3.0), ("resource.r.busy_time", 6.0)]);
}

#[test]
fn batches_start_when_full_or_at_the_time_out_and_form_meanwhile() {
    // Groups close at 3, 6 and 7 + 5, and are served from 3, 7 and 12.
    let metrics =
        once(&line("", "1", 1.0, 7, "resource: r, service: 4, batch: {size: 3, timeout: 5}"));
    let expected = [
        ("station.s.batch_size.mean", 7.0 / 3.0),
        ("resource.r.grants", 3.0),
        ("resource.r.wait.max", 1.0),
        ("entity.c.time_in_system.sum", 15.0 + 18.0 + 9.0),
    ];
    assert_metrics(&metrics, &expected);
}

#[test]
fn an_abandoned_branch_abandons_its_entity_when_the_last_ends() {
    let station = "parallel: {a: {resource: r, service: 9, patience: 1}, b: {delay: 4}}";
    let expected = [
        ("sink.abandoned", 1.0),
        ("station.s.a.abandoned", 1.0),
        ("station.s.b.visits", 2.0),
        ("entity.c.time_in_system.min", 4.0),
    ];
    assert_metrics(&once(&line("", "1", 1.0, 2, station)), &expected);
}

#[test]
fn an_entity_draws_the_same_under_every_design() {
    let model = parse(
        "flow:
           parameters: {desks: 1, detour: 0}
           resources: {r: $desks, q: 1}
           sources: [{name: c, rate: 1, limit: 300, next: {aside: $detour, s: rest}}]
           stations:
             aside: {delay: {distribution: exponential, mean: 9}, next: {aside: 0.5, s: rest}}
             s: {resource: r, service: {distribution: gamma, shape: 2}, next: {t: 0.4, exit: rest}}
             t: {resource: q, service: {distribution: lognormal}, next: {s: 0.5, scrap: rest}}
           sinks: [scrap]",
    )
    .unwrap();
    let base = runs(&model, &[], 2).unwrap();
    let other = runs(&model, &[("desks", 4.into()), ("detour", 0.5.into())], 1).unwrap();
    for name in ["resource.r.busy_time", "resource.q.busy_time", "sink.scrap"] {
        assert_metrics(&other[0], &[(name, get(&base[0], name))]);
    }
    assert_ne!(get(&base[0], "resource.r.busy_time"), get(&base[1], "resource.r.busy_time"));
}

#[test]
fn a_run_depends_neither_on_earlier_runs_nor_on_the_metrics_asked_for() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/call_centre/call_centre.yaml");
    let model = Flowchart::load(path).unwrap();
    let all = runs(&model, &[("day", 9.into())], 1).unwrap().remove(0);
    for (name, value) in
        all.iter().filter(|(name, _)| name.contains("agent.wait") || name.contains("public.time"))
    {
        let mut runner = model.runner(&["day".into()], &[name.into()]).unwrap();
        runner.run(&[20.into()], 5).unwrap();
        assert_eq!(runner.run(&[9.into()], 0).unwrap().values, [value], "{name}");
    }
    let companions = &model.info().companions;
    assert_eq!(companions["resource.agent.wait.p95"], "resource.agent.lost_share");
    assert_eq!(companions["resource.specialist.wait.mean"], "sim.lost_share");
}

#[test]
fn parameters_stand_for_anything_and_take_their_kind_from_their_use() {
    let model = parse(
        "flow:
           duration: $end
           parameters:
             end: 10
             desks: 1.0
             way: {default: s, choices: [s, exit]}
             job: {distribution: constant, value: 2}
           resources: {r: $desks}
           sources: [{name: c, interarrival: 3, next: first}]
           stations: {first: {delay: 0, next: $way}, s: {resource: r, service: $job, next: exit}}
           presets: {long: {END: 20}}",
    )
    .unwrap();
    let declared = model.info().parameters.as_ref().unwrap();
    let kinds: Vec<Kind> = declared.iter().map(|parameter| parameter.kind).collect();
    assert_eq!(kinds, [Kind::Float, Kind::Int, Kind::Str, Kind::Any]);
    assert_eq!(model.info().presets["long"]["end"], Value::Float(20.0));
    let run = |settings: &[(&str, Value)]| runs(&model, settings, 1).unwrap().remove(0);
    assert_metrics(&run(&[]), &[("resource.r.busy_time", 5.0), ("route.first.exit", 0.0)]);
    assert_metrics(
        &run(&[("job", 0.5.into()), ("end", 7.into())]),
        &[("resource.r.busy_time", 1.0)],
    );
    assert_metrics(&run(&[("way", "exit".into())]), &[("route.first.exit", 3.0)]);
}

#[test]
fn columns_of_csv_files_give_durations_and_rates() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write("jobs.csv", "Id;Minutes;Count\n1;2,5;4\n2;;\n3;70,5;0\n");
    write("rates.csv", "time,rate\n0,0\n10,50\n20,0\n");
    write(
        "flow.yaml",
        "flow:
           sources:
             - {name: a, rate_table: {file: rates.csv}, next: s}
             - {name: b, rate_table: {file: rates.csv, column: rate, interval: 2}, next: s}
           stations:
             s: {delay: {distribution: empirical, file: jobs.csv, column: minutes, weights: count}, next: exit}",
    );
    let load = || Flowchart::load(folder.path().join("flow.yaml")).unwrap();
    let (model, run) = (load(), runs(&load(), &[], 1).unwrap().remove(0));
    assert_metrics(&run, &[("entity.a.time_in_system.max", 2.5)]);
    assert!((get(&run, "entity.a.created") - 500.0).abs() < 100.0);
    assert!((get(&run, "entity.b.created") - 100.0).abs() < 45.0);
    write("rates.csv", "time,rate\n0,0\n10,51\n20,0\n");
    assert_ne!(model.info().fingerprint, load().info().fingerprint);
}

fn any_step() -> impl Strategy<Value = String> {
    let extras = prop::sample::subsequence(
        vec!["patience: EXP", "queue_limit: 2", "units: 2", "priority: 1"],
        0..4,
    );
    (0..2_u8, extras)
        .prop_map(|(r, extras)| format!("resource: r{r}, service: EXP, {}", extras.join(", ")))
}

fn any_station() -> impl Strategy<Value = String> {
    let parallel =
        (any_step(), any_step()).prop_map(|(a, b)| format!("parallel: {{a: {{{a}}}, b: {{{b}}}}}"));
    let batch =
        prop::sample::select(vec!["", "batch: 1,", "batch: 3,", "batch: {size: 4, timeout: EXP},"]);
    let step = prop_oneof![any_step(), parallel, Just("delay: EXP".to_owned())];
    (batch, 0..3_u8, step).prop_map(|(batch, to, step)| {
        format!("{{{batch} next: {{s{to}: 0.6, exit: rest}}, {step}}}")
    })
}

fn any_resource() -> impl Strategy<Value = String> {
    let discipline = prop::sample::select(vec!["fifo", "lifo", "priority"]);
    let parts =
        vec!["schedule: [[0, 3], [7, 0], [9, 2]], period: 12", "time_to_failure: 5, repair: EXP"];
    (discipline, prop::sample::subsequence(parts, 0..=2)).prop_map(|(order, parts)| {
        format!("{{capacity: 2, discipline: {order}, {}}}", parts.join(", "))
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn nobody_is_lost_or_made_up([s0, s1, s2] in [any_station(), any_station(), any_station()], [r0, r1] in [any_resource(), any_resource()]) {
        let text = format!(
            "flow: {{duration: 200, resources: {{r0: {r0}, r1: {r1}}}, stations: {{s0: {s0}, s1: {s1}, s2: {s2}}},
               sources: [{{name: c, rate: 1.5, next: {{s0: 0.5, s1: 0.5}}}}]}}"
        );
        let run = once(&text.replace("EXP", "{distribution: exponential, mean: 1}"));
        let sum = |names: &[&str]| names.iter().map(|name| get(&run, name)).sum::<f64>();
        prop_assert_eq!(sum(&["entity.c.created"]), sum(&["entity.c.disposed", "entity.c.in_system"]));
        prop_assert_eq!(sum(&["entity.c.disposed"]), sum(&["sink.exit", "sink.abandoned", "sink.balked"]));
        prop_assert_eq!(sum(&["sink.abandoned"]), sum(&["station.s0.abandoned", "station.s1.abandoned", "station.s2.abandoned"]));
        for resource in ["r0", "r1"] {
            let of = |metric| get(&run, &format!("resource.{resource}.{metric}"));
            let waiting = of("requests") - of("grants") - of("reneges") - of("balks");
            prop_assert!((0.0..=of("max_queue_length")).contains(&waiting));
            prop_assert!((0.0..=3.0 + of("max_queue_length")).contains(&(of("grants") - of("releases"))));
            prop_assert!((0.0..=3.0).contains(&of("mean_busy")));
        }
    }
}
