//! A model as a plain function, and the ask/tell loop.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use simprove::core::Parameter;
use simprove::{FnModel, Objective, Optimizer, Study, json};

use crate::support::*;

#[test]
fn an_objective_rounds_shares_seeds_caches_and_keeps_to_bounds() {
    let calls = Arc::new(AtomicUsize::new(0));
    let counter = calls.clone();
    let model = FnModel::new("test", move |p, seed| {
        counter.fetch_add(1, SeqCst);
        let n = number(p, "n");
        metrics([("y", if n == 9.0 { f64::NAN } else { n + 100.0 * shared_noise(seed) })])
    });
    let model = Arc::new(model.with_parameters(vec![Parameter::int("n", 1).at_least(1.0)]));
    let study =
        Study::with_model(model, &json!({"maximize": "y", "replications": 3}).into()).unwrap();
    let mut objective = Objective::new(study, &["n".into()]).unwrap();
    objective.invalid_value = 1e9;
    let mut f = |x: f64| objective.call(&[x.into()], &mut inline()).unwrap();
    assert!((f(2.4) - f(4.6) - 3.0).abs() < 1e-9);
    assert_eq!((f(1.8), calls.load(SeqCst)), (f(2.0), 6));
    assert_eq!([f(0.2), f(9.0), f(f64::NAN)], [1e9; 3]);
    assert_eq!(objective.best().unwrap().parameters.get("n"), Some(&5.into()));
}

#[test]
fn an_optimizer_takes_results_in_any_order_and_each_only_once() {
    let keys =
        json!({"decisions": {"x": {"low": 0.0, "high": 1.0}}, "fixed": {"c": 0.7}, "runs": 200});
    let mut optimizer = Optimizer::from_node(&keys.into()).unwrap();
    while let trials @ [_, ..] = &optimizer.ask(7)[..] {
        for trial in trials.iter().rev() {
            let distance = number(&trial.parameters, "x") - number(&trial.parameters, "c");
            optimizer
                .tell(trial.id, metrics([("value", distance.powi(2) + shared_noise(trial.seed))]))
                .unwrap();
        }
    }
    assert!(
        optimizer.told() <= 200
            && (number(&optimizer.recommend().unwrap(), "x") - 0.7).abs() < 0.05
    );
    assert!(optimizer.tell(0, metrics([("value", 0.0)])).unwrap_err().cause().contains("already"));
}
