//! The benchmark runner: its anchors, its honesty, and its independence of how it is run.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::Value as Json;
use simprove::bench::profiles::{self, Analysis, Run};
use simprove::bench::{Arena, Entrant, Suite, Supplied, bench, parse_shard, profile};
use simprove::core::random::Stream;
use simprove::core::space::Design;
use simprove::{Error, ErrorKind, FnModel, Interrupt, Options, Result, Study, Workers, json};

const INF: f64 = f64::INFINITY;

fn suite(keys: Json, solvers: Vec<Entrant>) -> Result<Suite> {
    let noisy = FnModel::new("bowl", |parameters, seed| {
        let x = parameters["x"].number().unwrap();
        Ok([("y", (x - 3.0).powi(2) + Stream::new(seed, "noise").normal())].into_iter().collect())
    });
    let study =
        json!({"decisions": {"x": {"low": 0.0, "high": 20.0}}, "minimize": "y", "runs": 60});
    let problems = [("bowl".into(), Study::with_model(Arc::new(noisy), &study.into())?)].into();
    Suite::from_node(&keys.into(), &Supplied { problems, solvers })
}

fn run(keys: Json, solvers: Vec<Entrant>) -> (Analysis, Vec<Run>) {
    let (result, runs) =
        bench(&suite(keys, solvers).unwrap(), None, &mut Options::default()).unwrap();
    (result.profile.unwrap_or_else(|| panic!("{:?}", result.notes)), runs)
}

fn times(analysis: &Analysis, solver: &str) -> Vec<f64> {
    analysis.solve_times[0][solver].iter().map(|time| time.0).collect()
}

fn column(run: &Run, name: &str) -> Vec<f64> {
    run.column("column", name).unwrap().into()
}

fn refusal(keys: Json, solvers: Vec<Entrant>) -> String {
    suite(keys, solvers).err().unwrap().to_string()
}

/// Spends one run at `point`, and recommends it.
fn names(name: &str, point: &'static [f64]) -> Entrant {
    Entrant::new(name, move |arena: Arena| {
        let (arena, design) = (arena.optimization()?, Design::from_iter(point.iter().copied()));
        arena.run(&design, None)?;
        arena.recommend(design);
        Ok(())
    })
}

#[test]
fn braess_gives_the_known_solve_times_under_the_golden_hash() {
    let keys = json!({"problems": "braess", "solvers": ["msa", "fw", "bfw"], "iterations": 50});
    let (on_iterations, runs) = run(keys, Vec::new());
    let hash = "cf00f411cdccec88019979e8cfbf3d8014ba590688b285a1db667315ac96762d";
    assert_eq!(runs[0].manifest().get("scenario_hash"), hash);
    assert_eq!(on_iterations.protocol.axis, "iterations");
    let analysis = profiles::analyse(&runs, &profiles::Options::default()).unwrap();
    assert_eq!(["msa", "fw", "bfw"].map(|solver| times(&analysis, solver)[0]), [5.0, 24.0, 4.0]);
    for curve in profiles::progress_curves(&runs[0], &Default::default()).unwrap().values() {
        assert_eq!((curve.x()[0], curve.x().last()), (2.0, Some(&51.0)));
        assert!((curve.y()[0] - 0.1911764751).abs() < 1e-10);
    }
    // The all-or-nothing start has a Beckmann objective of 438, and the equilibrium one of 386.
    let beckmann = profiles::Measure { normalise: true, ..Default::default() };
    let msa = &profiles::progress_curves(&runs[0], &beckmann).unwrap()[0];
    assert!((msa.y()[2] - (column(&runs[0], "beckmann_objective")[2] - 386.0) / 52.0).abs() < 1e-6);
}

#[test]
fn a_crash_a_panic_and_flows_that_carry_no_demand_are_censored() {
    let solvers = vec![
        Entrant::new("crashes", |_: Arena| Err(Error::input("no licence"))),
        Entrant::new("panics", |_: Arena| panic!("on purpose")),
        Entrant::new("empty", |arena: Arena| arena.assignment()?.report(&[0.0; 5]).map(drop)),
    ];
    let keys = json!({
        "problems": "braess", "solvers": ["fw", "crashes", "panics", "empty"], "macroreps": 2,
    });
    let (analysis, runs) = run(keys, solvers);
    assert_eq!(runs[0].manifest().budget("sp_calls"), Some(200.0));
    assert!(
        ["crashes", "panics", "empty"].iter().all(|solver| times(&analysis, solver) == [INF; 2])
    );
    assert!(
        analysis
            .notes
            .iter()
            .any(|note| note.contains("`crashes` in 2 runs") && note.contains("no licence"))
    );
}

#[test]
fn the_harness_counts_the_runs_and_gives_none_beyond_the_budget() {
    static GRANTED: AtomicUsize = AtomicUsize::new(0);
    let greedy = Entrant::new("greedy", |arena: Arena| {
        let arena = arena.optimization()?;
        for _ in 0..1000 {
            let granted = arena.run(&Design::from_iter([3.0]), None)?.is_some();
            GRANTED.fetch_add(usize::from(granted), Ordering::Relaxed);
        }
        Ok(())
    });
    let (_, runs) = run(
        json!({"problems": "bowl", "solvers": "greedy", "macroreps": 1, "checkpoints": 4}),
        vec![greedy],
    );
    assert_eq!(
        (GRANTED.load(Ordering::Relaxed), column(&runs[0], "runs")),
        (60, vec![0.0, 15.0, 30.0, 45.0, 60.0])
    );
}

#[test]
fn a_solver_cannot_tune_to_the_seeds_that_score_it() {
    // On the sphere, noise depends on the seed alone: what a solver saw says nothing of its score.
    let keys = json!({
        "problems": "EXAMPLE-1", "solvers": "origin", "macroreps": 200, "post_replications": 10,
    });
    let seen = Arc::new(std::sync::Mutex::new(Vec::new()));
    let log = seen.clone();
    let origin = Entrant::new("origin", move |arena: Arena| {
        let arena = arena.optimization()?;
        while let Some(Ok(scores)) =
            arena.run(&Design::from_iter([0.0; 2]), None)?.filter(|_| arena.left() > 989)
        {
            log.lock().unwrap().push(scores[0]);
        }
        Ok(())
    });
    let mut options = Options { workers: Workers::Inline, ..Options::default() };
    let (_, runs) = bench(&suite(keys, vec![origin]).unwrap(), None, &mut options).unwrap();
    let scored = column(&runs[0], "objective");
    let seen = seen.lock().unwrap();
    let pairs = seen
        .chunks(10)
        .zip(scored.chunks(2))
        .map(|(seen, rows)| seen.iter().sum::<f64>() * rows[1]);
    assert!(
        (pairs.sum::<f64>() / 200.0).abs() < 0.25,
        "the correlation would be 1 on shared seeds"
    );
}

#[test]
fn an_infeasible_recommendation_never_counts_as_solved() {
    // Stock-outs come on about 8%, 5.6% and 3.3% of days, where 5% are allowed.
    let solvers = vec![
        names("cheap", &[182.0; 3]),
        names("close", &[190.0; 3]),
        names("safe", &[200.0; 3]),
        names("outside", &[-1.0; 3]),
    ];
    let keys = json!({
        "problems": "FACSIZE-1", "solvers": ["cheap", "close", "safe", "outside"],
        "macroreps": 10,
    });
    let (analysis, _) = run(keys, solvers);
    assert!(
        ["cheap", "close", "outside"].iter().all(|solver| times(&analysis, solver) == [INF; 10])
    );
    assert_eq!(times(&analysis, "safe"), [1.0; 10]);
    let summaries = &analysis.problems[0].solvers;
    assert!((summaries["safe"].terminal[0].0 - (600.0 - 577.1) / (900.0 - 577.1)).abs() < 1e-12);
    assert!(summaries["cheap"].terminal_feasibility.iter().all(|score| score.0 < 0.0));
}

#[test]
fn bands_from_real_runs_cover_the_known_progress() {
    // The sphere is 2 at (1, 1) and 8 at the start, so the progress there is 0.25.
    let covers = |seed: &u64| {
        let keys = json!({
            "problems": "EXAMPLE-1", "solvers": "fixed", "seed": seed, "post_replications": 10,
        });
        let analysis = run(keys, vec![names("fixed", &[1.0; 2])]).0;
        let band = analysis.problems[0].solvers[0].progress.mean_band.clone().unwrap();
        band.low.lookup(1.0) <= 0.25 && 0.25 <= band.high.lookup(1.0)
    };
    let covered = (0..200).filter(covers).count();
    assert!(covered >= 186, "{covered} of 200");
}

#[test]
fn mistakes_are_refused_before_anything_runs() {
    for seen in ["builtin-braess", "cf00f411cdccec88"] {
        let keys =
            json!({"problems": "braess", "solvers": [{"solver": "net", "trained_on": seen}]});
        assert!(refusal(keys, vec![names("net", &[])]).contains("`net` was trained on"));
    }
    let cases = [
        (json!({"problems": "breass"}), "did you mean `braess`"),
        (json!({"problems": ["braess", "MM1"]}), "make a suite of each kind"),
        (json!({"problems": ["MM1", "mm1-1"]}), "listed twice"),
        (json!({"problems": "braess", "runs": 9}), "`runs` does not apply"),
        (json!({"problems": "braess", "solvers": ["fw", "fw"]}), "two solvers are called"),
        (json!({"problems": "braess", "solvers": "sue-msa"}), "needs logit"),
        (json!({"problems": "SAN", "solvers": "grid"}), "`grid` on `SAN-1`"),
    ];
    for (keys, words) in cases {
        let message = refusal(keys, Vec::new());
        assert!(message.contains(words), "{message}");
    }
}

fn into(out: &Path, workers: usize, resume: bool) -> Options {
    let workers = Workers::Threads(NonZeroUsize::new(workers).unwrap());
    Options { workers, out: Some(out.into()), resume, ..Options::default() }
}

fn profiled(folders: &[&Path]) -> Result<Analysis> {
    let paths: Vec<_> = folders.iter().map(|folder| folder.to_path_buf()).collect();
    profile(&paths, None, &profiles::Options { resamples: Some(100), ..Default::default() }, 2)
}

#[test]
fn shards_a_resumed_run_and_a_straight_run_give_identical_profiles() {
    let simulations = json!({
        "problems": ["bowl", "FACSIZE"], "solvers": ["random", "cem"], "runs": 100,
        "post_replications": 20,
    });
    let networks = json!({
        "problems": "tworoute-probit", "solvers": ["msa", "sue-probit-msa"], "sp_calls": 12,
        "r_cert": 20,
    });
    for mut keys in [simulations, networks] {
        let scratch = tempfile::tempdir().unwrap();
        let [straight, first, rest, grown] =
            ["a", "b", "c", "d"].map(|name| scratch.path().join(name));
        keys["macroreps"] = 2.into();
        bench(&suite(keys.clone(), Vec::new()).unwrap(), None, &mut into(&grown, 2, false))
            .unwrap();
        keys["macroreps"] = 4.into();
        let whole = suite(keys.clone(), Vec::new()).unwrap();
        bench(&whole, None, &mut into(&straight, 1, false)).unwrap();
        let expected = json!(profiled(&[&straight]).unwrap());

        for (shard, out) in [("1/3", &first), ("2/3", &rest), ("0/3", &rest)] {
            bench(&whole, Some(parse_shard(shard).unwrap()), &mut into(out, 3, false)).unwrap();
        }
        assert_eq!(json!(profiled(&[&rest, &first]).unwrap()), expected);
        assert!(
            profiled(&[&rest]).unwrap_err().cause().contains("shard 1/3 of this run is missing")
        );
        assert!(profiled(&[&rest, &first, &straight]).unwrap_err().cause().contains("given twice"));

        // A whole run takes over the shards in its folder, and another grows from a torn journal.
        let journal = std::fs::read(grown.join("journal.jsonl")).unwrap();
        let torn = [&journal[..journal.len() / 2], &journal[journal.len() * 2 / 3..]].concat();
        std::fs::write(grown.join("journal.jsonl"), torn).unwrap();
        for out in [&rest, &grown] {
            assert!(bench(&whole, None, &mut into(out, 2, false)).is_err());
            let (result, _) = bench(&whole, None, &mut into(out, 2, true)).unwrap();
            assert!(0 < result.resumed && result.resumed < result.traces);
            assert_eq!(json!(profiled(&[out]).unwrap()), expected);
        }
        keys["seed"] = 1.into();
        let refused = bench(&suite(keys, Vec::new()).unwrap(), None, &mut into(&straight, 1, true));
        assert!(refused.unwrap_err().cause().contains("cannot resume"));
    }
}

#[test]
fn an_interruption_is_not_recorded_as_a_crash() {
    let (scratch, interrupt) = (tempfile::tempdir().unwrap(), Interrupt::default());
    let (calls, flag) = (AtomicUsize::new(0), interrupt.clone());
    let solver = Entrant::new("mine", move |arena: Arena| {
        if calls.fetch_add(1, Ordering::Relaxed) == 2 {
            flag.raise();
            return Err(Error::input("killed by the signal"));
        }
        arena.optimization()?.run(&Design::from_iter([3.0]), None).map(drop)
    });
    let suite = suite(json!({"problems": "bowl", "solvers": "mine", "macroreps": 4}), vec![solver])
        .unwrap();
    let stopped = bench(&suite, None, &mut Options { interrupt, ..into(scratch.path(), 1, false) });
    assert_eq!(stopped.unwrap_err().kind(), ErrorKind::Interrupted);
    let (_, runs) = bench(&suite, None, &mut into(scratch.path(), 1, true)).unwrap();
    assert!(column(&runs[0], "feasible").iter().all(|&feasible| feasible == 1.0));
}

#[test]
fn a_program_is_metered_and_one_that_hangs_is_censored() {
    let script = r#"read problem; echo starting; echo '{"run": [3.0]}'; read answer; echo '{"recommend": {"x": 3}}'"#;
    let program = |name, script| json!({"name": name, "program": ["sh", "-c", script]});
    let solvers = [program("good", script), program("fails", "echo broken >&2; exit 3")];
    let problems = [json!({"problem": "bowl", "best": 0})];
    let (analysis, _) =
        run(json!({"problems": problems, "solvers": solvers, "macroreps": 1}), Vec::new());
    assert_eq!((times(&analysis, "good"), times(&analysis, "fails")), (vec![1.0], vec![INF]));
    let solvers = [program("hangs", "sleep 600")];
    let (analysis, _) = run(
        json!({"problems": problems, "solvers": solvers, "macroreps": 1, "timeout": 0.1}),
        Vec::new(),
    );
    assert!(analysis.notes.iter().any(|note| note.contains("timeout")));
}

#[test]
fn an_ask_tell_solver_written_in_rust_is_driven_and_scored() {
    use simprove::search::{Ledger, Problem, Solver, Step};

    /// Runs one design again and again.
    struct Stubborn(f64);
    impl Solver for Stubborn {
        fn propose(&mut self, _: &Problem, ledger: &Ledger, _left: usize) -> Step {
            Step::Run(ledger.more_runs(&Design::from_iter([self.0]), 1).collect())
        }
    }
    let at = |name, x| Entrant::ask_tell(name, move |_| Box::new(Stubborn(x)));
    let keys = json!({"problems": ["bowl"], "solvers": ["far", "near"], "macroreps": 3});
    let (analysis, _) = run(keys, vec![at("far", 15.0), at("near", 3.0)]);
    assert!(times(&analysis, "near").iter().all(|time| time.is_finite()));
    assert_eq!(times(&analysis, "far"), [INF; 3]);
}
