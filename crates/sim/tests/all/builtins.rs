//! The built-in models against closed forms, hand calculations and SimulSI.

use simprove_core::{Metrics, Value};
use simprove_sim::builtin;

use crate::support::{assert_mean, assert_metrics, erlang_c, get, moments, runs};

fn of(name: &str, settings: &[(&str, Value)], count: u64) -> Vec<Metrics> {
    runs(&*builtin(name).unwrap(), settings, count).unwrap()
}

#[test]
fn mmc_matches_erlang_c() {
    for (servers, arrival_rate, service_rate) in [(1, 0.7, 1.0), (4, 1.5, 0.5)] {
        let settings = [
            ("servers", servers.into()),
            ("arrival_rate", arrival_rate.into()),
            ("service_rate", service_rate.into()),
        ];
        let (runs, capacity) = (of("mmc", &settings, 30), f64::from(servers) * service_rate);
        let wait =
            erlang_c(servers as u32, arrival_rate / service_rate) / (capacity - arrival_rate);
        assert_mean(&runs, "resource.server.wait.mean", wait);
        assert_mean(&runs, "resource.server.utilization", arrival_rate / capacity);
        assert_mean(&runs, "entity.customer.time_in_system.mean", wait + 1.0 / service_rate);
    }
}

#[test]
fn inventory_matches_the_poisson_formula() {
    // With single units and a fixed lead time, stock plus orders is uniform on s + 1..=S, and the
    // net stock is that less a Poisson demand over the lead time (Hadley and Whitin, 1963).
    let settings = [
        ("reorder_point", 22.into()),
        ("order_up_to", 42.into()),
        ("mean_demand", 1.into()),
        ("lead_time_spread", 0.into()),
    ];
    let (mut stock, mut owed, mut filled, mut chance) = (0.0, 0.0, 0.0, (-25.0_f64).exp());
    for demand in 0..120 {
        for net in (23..=42).map(|position| f64::from(position - demand)) {
            stock += chance * net.max(0.0) / 20.0;
            owed += chance * (-net).max(0.0) / 20.0;
            filled += chance * f64::from(net > 0.0) / 20.0;
        }
        chance *= 25.0 / f64::from(demand + 1);
    }
    let runs = of("inventory", &settings, 40);
    assert_mean(&runs, "fill_rate", filled);
    assert_mean(&runs, "backorders.mean", owed);
    assert_mean(&runs, "cost", 100.0 * 5.0 / 20.0 + 0.25 * stock + 5.0 * owed);
}

#[test]
fn disruption_recovery_matches_simulsi() {
    // The means of 200 runs of SimulSI 0.9.0: otp, cancelled legs, recovery minutes and cost.
    for (policy, expected) in [
        ("delay", [0.567617, 0.0, 406.748, 279567.0]),
        ("cancel", [0.725039, 12.0, 220.898, 799939.0]),
    ] {
        let runs = of("disruption_recovery", &[("policy", policy.into())], 200);
        for (name, theirs) in
            ["otp", "legs.cancelled", "recovery_minutes", "cost"].into_iter().zip(expected)
        {
            let ours = moments(&runs, name);
            let allowed = 4.5 * 2_f64.sqrt() * ours.standard_error() + 1e-5 * theirs;
            assert!((ours.mean() - theirs).abs() <= allowed, "{policy} {name}: {}", ours.mean());
        }
    }
}

#[test]
fn a_spare_is_late_by_the_original_schedule() {
    // Due at 600, the spare is ready at 700 and leaves at 702; its return leg is 100 late.
    let settings = [
        ("aircraft", 1.into()),
        ("policy", "spares".into()),
        ("spare_setup", 100.into()),
        ("trips_per_aircraft", 2.into()),
    ];
    let run = of("disruption_recovery", &settings, 1).remove(0);
    let minutes = 2.0 + 102.0 + 100.0;
    assert_metrics(
        &run,
        &[("spare_trips", 1.0), ("otp", 0.5), ("passenger_delay_hours", minutes * 2.5)],
    );
}

#[test]
fn a_longer_storm_never_costs_less() {
    let cost = |minutes: i32| {
        get(&of("disruption_recovery", &[("closure_minutes", minutes.into())], 1)[0], "cost")
    };
    assert!([0, 150, 400, 800, 2000].map(cost).is_sorted());
}
