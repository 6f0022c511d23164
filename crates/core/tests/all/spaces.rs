use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use simprove_core::document::Node;
use simprove_core::space::{Decision, Space};
use simprove_core::{ModelInfo, Parameter, Place, Result, Value};

fn decision_of(text: &str, model: &ModelInfo) -> Result<Decision> {
    let node = Node::parse(&format!("x: {text}"), &Place::default())?;
    Ok(Space::from_node(&node, model)?.decisions()[0].clone())
}

fn values(text: &str) -> Vec<Value> {
    let decision = decision_of(text, &ModelInfo::default()).unwrap();
    (0..decision.count().unwrap()).map(|index| decision.value(decision.nth(index))).collect()
}

#[test]
fn discrete_ranges_hold_exactly_the_values_one_would_type() {
    assert_eq!(values("{low: 1.4, high: 4.6, kind: int}"), [2, 3, 4].map(Value::from));
    assert_eq!(values("{low: 0, high: 0.35, step: 0.1}"), [0.0, 0.1, 0.2, 0.3].map(Value::from));
    assert_eq!(values("{low: 2.5, high: 2.5}"), [2.5.into()]);
}

#[test]
fn the_model_decides_the_kind_and_the_widest_range() {
    let parameters = Some(vec![Parameter::float("x", 1.0).at_least(0.0).at_most(1.0)]);
    let model = ModelInfo { parameters, ..ModelInfo::default() };
    assert_eq!(decision_of("{low: 0, high: 1}", &model).unwrap().count(), None);
    assert!(decision_of("{low: 0, high: 2}", &model).is_err());
    assert!(decision_of("[0, 1]", &model).unwrap_err().cause().contains("range or two choices"));
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_design_survives_the_unit_cube(low in 1..50, width in 0..1000, log: bool, u in 0.0..=1.0) {
        let text = format!("{{low: {low}, high: {}, log: {log}}}", low + width);
        let decision = decision_of(&text, &ModelInfo::default()).unwrap();
        let x = decision.at_unit(u);
        prop_assert!((f64::from(low)..=f64::from(low + width)).contains(&x) && x.fract() == 0.0);
        prop_assert_eq!(decision.at_unit(decision.unit_of(x)), x);
    }
}
