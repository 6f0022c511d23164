//! No run is lost or paid for twice.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use proptest::prelude::*;
use simprove::{
    ErrorKind, Interrupt, OptimizationResult, Options, Phase, Result, Study, json, optimize,
};

use crate::support::*;

/// A study whose model counts its runs, and raises an interrupt at one of them.
struct Counted {
    study: Study,
    calls: Arc<AtomicUsize>,
    interrupt: Interrupt,
}

impl Counted {
    fn new(offset: f64, interrupt_at: usize) -> Self {
        let (calls, interrupt) = (Arc::new(AtomicUsize::new(0)), Interrupt::default());
        let (counter, flag) = (calls.clone(), interrupt.clone());
        let model = move |p: &_, seed| {
            if counter.fetch_add(1, SeqCst) + 1 == interrupt_at {
                flag.raise();
            }
            let x = number(p, "x");
            let y = if x > 0.9 {
                f64::NAN
            } else {
                offset + (x - 0.3).powi(2) + 0.1 * own_noise(x, seed)
            };
            metrics([("y", y), ("spare", f64::INFINITY)])
        };
        let keys = json!({
            "decisions": {"x": {"low": 0.0, "high": 1.0}, "Ärzte": ["a", "b"]}, "minimize": "y",
            "constraints": ["y + x >= 0.2"], "start": {"x": 0.8, "Ärzte": "a"}, "runs": 160, "method": "cem",
        });
        Self { study: study_of(model, keys), calls, interrupt }
    }

    fn whole() -> Self {
        Self::new(0.0, usize::MAX)
    }

    fn run(&self, out: &Path, resume: bool) -> Result<OptimizationResult> {
        let interrupt = self.interrupt.clone();
        optimize(&self.study, &mut Options { out: Some(out.into()), resume, interrupt, ..inline() })
    }
}

fn finished() -> (tempfile::TempDir, OptimizationResult) {
    let out = tempfile::tempdir().unwrap();
    let result = Counted::whole().run(out.path(), false).unwrap();
    (out, result)
}

fn read(folder: &Path, file: &str) -> Vec<u8> {
    fs::read(folder.join(file)).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, failure_persistence: None, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn an_interrupted_study_resumes_to_the_same_result(moment in 1..150_usize) {
        let ((straight, whole), out) = (finished(), tempfile::tempdir().unwrap());
        let first = Counted::new(0.0, moment.min(whole.tally.runs));
        match first.run(out.path(), false) {
            Ok(so_far) => prop_assert!(so_far.interrupted && !so_far.assessment.validated),
            Err(error) => prop_assert_eq!(error.kind(), ErrorKind::Interrupted),
        }
        let second = Counted::whole();
        second.run(out.path(), true).unwrap();
        prop_assert_eq!(read(out.path(), "result.json"), read(straight.path(), "result.json"));
        prop_assert_eq!(read(out.path(), "runs.csv"), read(straight.path(), "runs.csv"));
        // One run is repeated to check the model.
        prop_assert!(first.calls.load(SeqCst) + second.calls.load(SeqCst) <= whole.tally.runs + 1);
    }

    #[test]
    fn a_journal_cut_at_any_byte_resumes_to_the_same_result(share in 0.0..1.0_f64) {
        let ((straight, _), out) = (finished(), tempfile::tempdir().unwrap());
        let journal = read(straight.path(), "journal.jsonl");
        let cut = (share.powi(3) * journal.len() as f64) as usize;
        fs::write(out.path().join("journal.jsonl"), &journal[..cut]).unwrap();
        Counted::whole().run(out.path(), true).unwrap();
        prop_assert_eq!(read(out.path(), "result.json"), read(straight.path(), "result.json"));
        prop_assert_eq!(read(out.path(), "journal.jsonl"), journal);
    }

    #[test]
    fn a_garbled_journal_is_refused_or_repaired_but_never_believed(at in 0.0..1.0_f64, byte: u8) {
        let (out, whole) = finished();
        let mut journal = read(out.path(), "journal.jsonl");
        let at = (at * journal.len() as f64) as usize;
        journal[at] = byte;
        fs::write(out.path().join("journal.jsonl"), &journal).unwrap();
        match Counted::whole().run(out.path(), true) {
            Ok(result) => prop_assert_eq!(as_json(&result), as_json(&whole)),
            Err(error) => {
                prop_assert_eq!(error.kind(), ErrorKind::BadInput);
                prop_assert_eq!(read(out.path(), "journal.jsonl"), journal);
            }
        }
    }
}

#[test]
fn a_larger_budget_keeps_the_runs_and_validates_on_new_seeds() {
    let (out, before) = finished();
    let mut more = Counted::whole();
    more.study.runs = Some(500);
    let after = more.run(out.path(), true).unwrap();
    assert!(after.tally.runs > 400 && after.tally.runs <= 500);
    assert_eq!(more.calls.load(SeqCst), after.tally.runs - before.tally.runs + 1);
    assert_eq!(after.history[1].parameters, before.history[1].parameters);
    let validated = |result: &OptimizationResult| result.tally.runs_by_phase[&Phase::Validation];
    assert!(validated(&after) >= validated(&before) + after.assessment.replications);
    assert_eq!(as_json(&more.run(out.path(), true).unwrap()), as_json(&after));
}

#[test]
fn a_solver_that_proposes_differently_is_told_the_old_runs() {
    let out = tempfile::tempdir().unwrap();
    let mut other = Counted::new(0.0, 50);
    other.study.method = simprove::Method::Random;
    assert!(other.run(out.path(), false).unwrap().interrupted);
    // Under this study's header, those runs look like the work of another version's solver.
    let (ours, theirs) =
        (read(finished().0.path(), "journal.jsonl"), read(out.path(), "journal.jsonl"));
    let after_header = |journal: &[u8]| 1 + journal.iter().position(|&byte| byte == b'\n').unwrap();
    let spliced = [&ours[..after_header(&ours)], &theirs[after_header(&theirs)..]].concat();
    fs::write(out.path().join("journal.jsonl"), spliced).unwrap();

    let resumed = Counted::whole();
    let result = resumed.run(out.path(), true).unwrap();
    assert!(result.assessment.validated && result.tally.runs <= 160);
    assert_eq!(resumed.calls.load(SeqCst), result.tally.runs - 50 + 1);
}

#[test]
fn a_changed_study_or_model_is_refused_by_name() {
    let (out, _) = finished();
    let saved = read(out.path(), "result.json");
    let refusal = |changed: Counted| changed.run(out.path(), true).unwrap_err().cause().to_owned();
    let edited = |edit: fn(&mut Study)| {
        let mut counted = Counted::whole();
        edit(&mut counted.study);
        refusal(counted)
    };
    assert!(edited(|study| study.seed = 7).contains("`seed` has changed from 0 to 7"));
    assert!(edited(|study| study.limits.clear()).contains("`constraints` has changed"));
    assert!(edited(|study| study.runs = Some(100)).contains("`runs` has fallen"));
    assert!(refusal(Counted::new(1.0, usize::MAX)).contains("the model has changed"));
    assert_eq!(read(out.path(), "result.json"), saved);
}

#[test]
fn results_are_never_overwritten_and_one_process_writes_at_a_time() {
    let (out, _) = finished();
    assert!(
        Counted::whole()
            .run(out.path(), false)
            .unwrap_err()
            .cause()
            .contains("already holds results")
    );
    let held = fs::File::open(out.path().join("journal.jsonl")).unwrap();
    held.lock().unwrap();
    assert!(
        Counted::whole().run(out.path(), true).unwrap_err().cause().contains("another process")
    );
}

#[test]
fn a_newer_journal_is_refused_by_name() {
    let out = tempfile::tempdir().unwrap();
    fs::write(out.path().join("journal.jsonl"), "{\"format\":\"simprove-journal-v99\"}\n").unwrap();
    assert!(
        Counted::whole()
            .run(out.path(), true)
            .unwrap_err()
            .cause()
            .contains("simprove-journal-v99")
    );
}
