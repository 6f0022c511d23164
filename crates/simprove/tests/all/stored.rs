//! What a release has stored opens whole in every later one. Never regenerate these files: add a
//! folder for each new version of a format.

use std::fs;
use std::path::{Path, PathBuf};

use simprove::core::Place;
use simprove::{Comparison, OptimizationResult, Options, Phase, Saved, Stored, Study, optimize};

use crate::support::*;

fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored").join(path)
}

fn opens_whole<T: Stored + serde::Serialize>(path: &str) {
    let text = fs::read_to_string(fixture(path)).unwrap();
    let opened = T::from_json(&text, &Place::default()).unwrap();
    assert_eq!(as_json(&opened), serde_json::from_str::<serde_json::Value>(&text).unwrap());
    assert!(Saved::load(&fixture(path)).is_ok());

    let newer = text.replacen(&format!("{}-v1", T::FORMAT), &format!("{}-v99", T::FORMAT), 1);
    assert!(Saved::from_json(&newer, &Place::default()).unwrap_err().cause().contains("-v99"));
}

#[test]
fn results_of_version_1_open_whole() {
    opens_whole::<OptimizationResult>("v1/optimize.json");
    opens_whole::<Comparison>("v1/compare.json");
    opens_whole::<simprove::RunResult>("v1/run.json");
    opens_whole::<simprove::ParetoResult>("v1/pareto.json");
}

#[test]
fn a_journal_of_version_1_is_continued() {
    let out = tempfile::tempdir().unwrap();
    fs::copy(fixture("v1/journal.jsonl"), out.path().join("journal.jsonl")).unwrap();
    let study = Study { runs: Some(150), ..Study::load(&fixture("v1/study.yaml")).unwrap() };
    let options = &mut Options { out: Some(out.path().into()), resume: true, ..inline() };
    let result = optimize(&study, options).unwrap();

    let Saved::Optimize(before) = Saved::load(&fixture("v1/optimize.json")).unwrap() else {
        panic!()
    };
    let tried = |result: &OptimizationResult, count| -> Vec<_> {
        result.history.iter().take(count).map(|design| design.parameters.clone()).collect()
    };
    assert_eq!(tried(&result, before.history.len()), tried(&before, usize::MAX));
    assert!(result.tally.runs_by_phase[&Phase::Validation] >= 40 && result.tally.runs <= 150);
}
