//! A network as a model. In the example, a toll τ of 4 minutes or more leaves the bridge
//! max(0, 4800 − 200 τ) of the 4,000 cars.

use serde_json::{Value as Json, json};
use simprove_core::{Model, Result, Value};

use super::*;

fn braess(mut keys: Json) -> Result<TrafficModel> {
    for kind in ["net", "trips"] {
        keys[kind] = json!(format!(
            "{}/../../examples/braess/braess_{kind}.tntp",
            env!("CARGO_MANIFEST_DIR")
        ));
    }
    TrafficModel::from_node(&keys.into())
}

fn runs(model: &TrafficModel, input: &str, wanted: &[&str], runs: &[(f64, u64)]) -> Vec<Vec<f64>> {
    let wanted: Vec<String> = wanted.iter().map(|&name| name.into()).collect();
    let mut runner = model.runner(&[input.into()], &wanted).unwrap();
    runs.iter()
        .map(|&(value, seed)| runner.run(&[Value::from(value)], seed).unwrap().values)
        .collect()
}

#[test]
fn a_toll_undoes_the_paradox() {
    let model = braess(json!({"tolls": {"bridge": [[3, 4]]}})).unwrap();
    let wanted = ["mean_travel_time", "flow.bridge", "revenue", "revenue.bridge", "relative_gap"];
    let found = runs(&model, "bridge", &wanted, &[(0.0, 0), (14.0, 0), (30.0, 0)]);
    assert_close(&found[0], &[91.0, 4000.0, 0.0, 0.0, 0.0], 1e-9);
    assert_close(&found[1], &[78.0, 2000.0, 28_000.0, 28_000.0, 0.0], 1e-9);
    assert_close(&found[2], &[75.0, 0.0, 0.0, 0.0, 0.0], 1e-9);
    let in_money = braess(json!({"tolls": {"bridge": [3, 4]}, "toll_factor": 7})).unwrap();
    assert_close(
        &runs(&in_money, "bridge", &wanted[..3], &[(2.0, 0)])[0],
        &[78.0, 2000.0, 4000.0],
        1e-9,
    );
}

#[test]
fn a_capacity_is_a_parameter() {
    let model = braess(json!({"capacities": {"narrow": [[1, 3], [4, 2]]}})).unwrap();
    assert_close(&runs(&model, "narrow", &["mean_travel_time"], &[(1000.0, 0)])[0], &[51.0], 1e-9);
}

#[test]
fn demand_varies_with_the_seed_alone_at_the_stated_mean_and_spread() {
    let model = braess(json!({"tolls": {"out": [[1, 3], [1, 4]]}, "demand_cv": 0.2})).unwrap();
    let seeds: Vec<_> = (0..2000).map(|seed| (0.0, seed)).collect();
    let trips = runs(&model, "out", &["flow.out"], &seeds).concat();
    let mean = trips.iter().sum::<f64>() / 2000.0;
    let sd = (trips.iter().map(|trips| (trips - mean).powi(2)).sum::<f64>() / 1999.0).sqrt();
    assert_close(&[mean / 4000.0, sd / mean], &[1.0, 0.2], 0.015);
    assert_eq!(runs(&model, "out", &["flow.out"], &[(9.0, 3), (0.0, 77)])[1], [trips[77]]);
}

#[test]
fn mistakes_in_the_mapping_are_named() {
    let refusal = |keys| braess(keys).err().unwrap().to_string();
    assert!(
        refusal(json!({"tolls": {"bridge": [[4, 3]]}})).contains("links from node 4 lead to 2")
    );
    assert!(refusal(json!({"tolls": {"bridge": [[3, 4], [3, 4]]}})).contains("listed twice"));
    assert!(refusal(json!({"tolls": {"bridge": []}})).contains("[tail, head]"));
    assert!(
        refusal(json!({"tolls": {"a": [3, 4]}, "capacities": {"a": [3, 4]}})).contains("is taken")
    );
    assert!(refusal(json!({"toll": {}})).contains("`tolls`"));
    let mixed = braess(json!({"capacities": {"north": [[1, 3], [3, 2]]}})).unwrap();
    assert!(mixed.runner(&[], &[]).err().unwrap().cause().contains("differ in capacity"));
}
