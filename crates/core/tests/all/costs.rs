use simprove_core::cost::{CostModel, Penalty};
use simprove_core::document::Node;
use simprove_core::{Metrics, Place, Result};

fn read(text: &str) -> Result<CostModel> {
    CostModel::from_node(&Node::parse(text, &Place::default())?)
}

#[test]
fn every_kind_of_term_charges_what_was_worked_by_hand() {
    let costs = read(
        "- {resource: agent, per_capacity_time: 0.5, per_busy_time: 0.1}
- {waiting: agent, per_time: 2}
- {fixed: rent, amount: 5000}
- {variable: lost, metric: lost, rate: 20}
- {revenue: sales, metric: served, rate: 12}
- {penalty: slow, metric: p95, above: 10, amount: 1000, per_unit: 50}
- {penalty: idle, metric: served, below: 100, amount: 7}",
    );
    let run: Metrics = [
        ("resource.agent.capacity_time", 1000.0),
        ("resource.agent.busy_time", 800.0),
        ("resource.agent.wait.total", 30.0),
        ("lost", 3.0),
        ("served", 600.0),
        ("p95", 12.0),
    ]
    .into_iter()
    .collect();
    let breakdown = costs.unwrap().calculate(&run).unwrap();
    let items: Vec<f64> = breakdown.items.values().map(|amount| amount.0).collect();
    assert_eq!(items, [500.0, 80.0, 60.0, 5000.0, 60.0, 7200.0, 1100.0, 0.0]);
    assert_eq!(
        (breakdown.total_cost, breakdown.total_revenue, breakdown.profit),
        (6800.0, 7200.0, 400.0)
    );
}

#[test]
fn a_penalty_is_the_same_from_a_file_from_code_and_from_its_own_record() {
    let penalty = Penalty { above: Some(10.0), per_unit: 50.0, ..Penalty::default() };
    let coded = CostModel::default().penalty("slow", "m", penalty).unwrap();
    let filed = read("[{penalty: slow, metric: m, above: 10, per_unit: 50}]").unwrap();
    let recorded = read(&serde_json::to_string(&coded).unwrap()).unwrap();
    for costs in [coded, filed, recorded] {
        let total = |m| costs.calculate(&[("m", m)].into_iter().collect()).unwrap().total_cost;
        assert_eq!((total(12.0), total(10.0)), (100.0, 0.0));
        assert!(total(f64::NAN).is_nan());
    }
}

#[test]
fn a_term_that_can_never_charge_or_hides_a_derived_metric_is_refused() {
    for term in [
        "{penalty: slow, metric: m, amount: 5}",
        "{penalty: slow, metric: m, above: 10}",
        "{resource: agent}",
        "{fixed: total, amount: 1}",
        "{fixed: Revenue, amount: 1}",
        "{variable: profit, metric: m, rate: 1}",
        "{fixed: a, amount: 1}, {fixed: a, amount: 2}",
    ] {
        assert!(read(&format!("[{term}]")).is_err_and(|error| error.advice().is_some()), "{term}");
    }
}
