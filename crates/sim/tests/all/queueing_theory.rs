//! Flowcharts against closed forms.

use simprove_core::Metrics;

use crate::support::{assert_mean, erlang_b, erlang_c, parse, runs};

const EXPONENTIAL: &str = "{distribution: exponential, mean: 1}";

fn long_runs(body: &str) -> Vec<Metrics> {
    let text =
        format!("flow: {{duration: 4200, warmup: 200, {}}}", body.replace("EXP", EXPONENTIAL));
    runs(&parse(&text).unwrap(), &[], 30).unwrap()
}

fn one_station(resource: &str, rate: f64, step: &str) -> Vec<Metrics> {
    long_runs(&format!(
        "resources: {{r: {resource}}}, sources: [{{name: c, rate: {rate}, next: s}}],
         stations: {{s: {{resource: r, {step}, next: exit}}}}"
    ))
}

#[test]
fn several_servers_follow_erlang_c() {
    let runs = one_station("3", 2.0, "service: EXP");
    let waiting = erlang_c(3, 2.0);
    assert_mean(&runs, "resource.r.wait.mean", waiting);
    assert_mean(&runs, "resource.r.wait.p95", (waiting / 0.05).ln());
    assert_mean(&runs, "resource.r.mean_queue_length", 2.0 * waiting);
    assert_mean(&runs, "resource.r.wait.total", 2.0 * waiting * 4000.0);
    assert_mean(&runs, "resource.r.utilization", 2.0 / 3.0);
    assert_mean(&runs, "resource.r.throughput", 2.0);
    assert_mean(&runs, "entity.c.time_in_system.mean", waiting + 1.0);
}

#[test]
fn without_a_queue_the_share_turned_away_follows_erlang_b() {
    let runs = one_station(
        "3",
        2.0,
        "service: {distribution: pert, low: 0, mode: 1, high: 2}, queue_limit: 0",
    );
    for share in ["sim.lost_share", "resource.r.lost_share", "entity.c.lost_share"] {
        assert_mean(&runs, share, erlang_b(3, 2.0));
    }
}

#[test]
fn a_limited_queue_at_full_load_is_equally_often_at_each_length() {
    // M/M/1/4 with ρ = 1 spends a fifth of the time in each state.
    assert_mean(&one_station("1", 1.0, "service: EXP, queue_limit: 3"), "sink.balked.rate", 0.2);
}

#[test]
fn patience_as_long_as_service_makes_the_number_present_poisson() {
    // Everybody leaves at rate 1, so with one server the queue's mean is E[(N − 1)⁺] = 1 + e⁻².
    let runs = one_station("1", 2.0, "service: EXP, patience: EXP");
    let queue = 1.0 + (-2.0_f64).exp();
    assert_mean(&runs, "resource.r.mean_queue_length", queue);
    assert_mean(&runs, "sink.abandoned.rate", queue);
    assert_mean(&runs, "resource.r.wait_all.mean", queue / 2.0);
}

#[test]
fn the_order_of_service_leaves_the_mean_wait_of_pollaczek_and_khinchine() {
    for discipline in ["fifo", "lifo"] {
        let resource = format!("{{discipline: {discipline}}}");
        let runs =
            one_station(&resource, 0.6, "service: {distribution: gamma, shape: 4, scale: 0.25}");
        assert_mean(&runs, "resource.r.wait.mean", 0.6 * 1.25 / (2.0 * 0.4));
    }
}

#[test]
fn priorities_follow_cobham() {
    let runs = long_runs(
        "resources: {r: {discipline: priority}},
         sources: [{name: high, rate: 0.3, next: a}, {name: low, rate: 0.4, next: b}],
         stations: {a: {resource: r, service: EXP, priority: -1, next: exit},
                    b: {resource: r, service: EXP, priority: 2.5, next: exit}}",
    );
    assert_mean(&runs, "entity.high.time_in_system.mean", 1.0 + 0.7 / 0.7);
    assert_mean(&runs, "entity.low.time_in_system.mean", 1.0 + 0.7 / (0.7 * 0.3));
}

#[test]
fn nested_loops_follow_jackson() {
    // Each return draws afresh only if the laps are counted rightly. The flows are 0.6 and 0.6.
    let runs = long_runs(
        "resources: {p: 1, q: 1}, sources: [{name: c, rate: 0.15, next: a}],
         stations: {b: {resource: q, service: EXP, next: {a: 0.25, b: 0.5, exit: rest}},
                    a: {resource: p, service: EXP, next: {a: 0.5, b: 0.5}}}",
    );
    assert_mean(&runs, "station.a.visits", 0.6 * 4000.0);
    assert_mean(&runs, "resource.q.utilization", 0.6);
    assert_mean(&runs, "entity.c.time_in_system.mean", 2.0 * 1.5 / 0.15);
}

#[test]
fn parallel_branches_take_as_long_as_the_slowest() {
    let runs = long_runs(
        "sources: [{name: c, rate: 1, next: s}],
         stations: {s: {parallel: {a: {delay: EXP}, b: {delay: EXP}, c: {delay: EXP}}, next: exit}}",
    );
    assert_mean(&runs, "entity.c.time_in_system.mean", 1.0 + 1.0 / 2.0 + 1.0 / 3.0);
}

#[test]
fn a_server_that_breaks_down_follows_avi_itzhak_and_naor() {
    // Failures at rate f = 0.25 and repairs at rate r = 1, busy or idle, so it is up for a = 0.8:
    // the time in the system is (1 + μ f / (f + r)²) / (μ a − λ).
    let resource = "{time_to_failure: {distribution: exponential, mean: 4}, repair: EXP}";
    let runs = one_station(resource, 0.4, "service: EXP");
    assert_mean(&runs, "resource.r.availability", 0.8);
    assert_mean(&runs, "resource.r.failures", 4000.0 / 5.0);
    assert_mean(&runs, "resource.r.utilization", 0.4);
    assert_mean(&runs, "entity.c.time_in_system.mean", (1.0 + 0.25 / (1.25 * 1.25)) / 0.4);
}

#[test]
fn a_rate_table_sends_its_integral() {
    let runs = long_runs(
        "sources: [{name: daily, rate_table: [[0, 0], [10, 3], [15, 0.5]], period: 25, next: exit},
                   {name: once, rate_table: [[0, 5], [300, 0], [1000, 1], [1500, 0]], next: exit}]",
    );
    assert_mean(&runs, "entity.daily.created", 160.0 * 20.0);
    assert_mean(&runs, "entity.once.created", 1000.0);
}
