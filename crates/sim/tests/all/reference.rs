//! The reference flowcharts against the figures that SimulSI 0.9 gives for them.

use std::path::Path;

use simprove_core::Value;
use simprove_sim::Flowchart;

use crate::support::{moments, runs};

#[test]
fn reference_flowcharts_match_simulsi() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/reference/flowcharts");
    let Ok(text) = std::fs::read_to_string(folder.join("expected.json")) else {
        return println!("skipped the reference flowcharts: {} is missing", folder.display());
    };
    let expected: serde_json::Value = serde_json::from_str(&text).unwrap();
    for case in expected["cases"].as_array().unwrap() {
        let model = Flowchart::load(folder.join(case["model"].as_str().unwrap())).unwrap();
        let settings = case["parameters"].as_object().unwrap().iter();
        let settings: Vec<_> =
            settings.map(|(k, v)| (k.as_str(), Value::parse(&v.to_string()))).collect();
        let ours = runs(&model, &settings, 200).unwrap();
        for (name, theirs) in case["metrics"].as_object().unwrap() {
            let [mean, std, n] =
                [&theirs["mean"], &theirs["std"], &case["n"]].map(|x| x.as_f64().unwrap());
            let ours = moments(&ours, name);
            let error = ours.standard_error().hypot(std / n.sqrt());
            // Our waits also count those who are unfinished at the end.
            let guarded = name.contains(".wait.") || name.contains(".time_in_system.");
            let allowed = 4.5 * error + mean * if guarded { 0.03 } else { 1e-9 };
            assert!((ours.mean() - mean).abs() <= allowed, "{name}: {} for {mean}", ours.mean());
        }
    }
}

#[test]
fn the_examples_load_and_run() {
    for name in ["call_centre", "workshop"] {
        let path = format!("{}/../../examples/{name}/{name}.yaml", env!("CARGO_MANIFEST_DIR"));
        let runs = runs(&Flowchart::load(path).unwrap(), &[], 3).unwrap();
        assert!(moments(&runs, "sim.events").mean() > 5000.0);
    }
}
