//! `optimize`, `compare`, `run` and the commands around them.

use std::process::Stdio;
use std::time::Duration;

use crate::support::{Desk, example};

#[test]
fn the_call_centre_ends_feasible_and_leaves_its_folder() {
    let desk = Desk::new();
    let result = desk.json(&["optimize", &example("call_centre/study.yaml"), "--runs", "1000"]);
    for key in
        ["best_parameters", "constraints", "history", "selection", "notes", "steps", "baseline"]
    {
        assert!(!result[key].is_null(), "{key}");
    }
    assert!(
        result["verdict"] == "feasible"
            && result["failures"] == 0
            && result["runs"].as_u64() <= Some(1000)
    );
    assert!(result["interval"][0].as_f64() < result["best_value"].as_f64());
    let saved = std::fs::read(desk.path("results/call_centre-1/result.json")).unwrap();
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&saved).unwrap(), result);
    assert!(
        ["runs.csv", "journal.jsonl"]
            .iter()
            .all(|f| desk.path("results/call_centre-1").join(f).exists())
    );
}

#[test]
fn the_other_examples_print_their_answer() {
    let desk = Desk::new();
    let workshop = desk.text(&["optimize", &example("workshop/study.yaml"), "--runs", "300"]);
    assert!(workshop.contains("cost.profit =") && workshop.contains("One step away"));
    let rosters = desk.json(&["compare", &example("call_centre/rosters.yaml")]);
    assert_eq!(rosters["differences"].as_array().unwrap().len(), 6);
    assert!(rosters["selection"]["guaranteed"] == true && rosters["selection"]["best"] != "today");
}

#[test]
fn each_kind_of_new_study_works_as_written() {
    let desk = Desk::new();
    for kind in ["flowchart", "python", "program"] {
        let study = format!("{kind}/study.yaml");
        desk.text(&["init", kind, "--model", kind]);
        assert_eq!(desk.json(&["check", &study])["commands"][0], "optimize");
        let result = desk.json(&["optimize", &study]);
        assert!(
            result["verdict"] == "feasible" && result["failures"] == 0,
            "{kind}: {}",
            result["notes"]
        );
        assert!(desk.refusal(&["init", kind]).contains("there already"));
    }
}

#[test]
fn a_failed_run_comes_with_a_command_that_fails_again() {
    let desk = Desk::new();
    desk.write(
        "model.sh",
        "if [ $(($2 % 9)) = 0 ]; then echo \"no $1 at $2\" >&2; exit 3; fi; echo '{\"y\": 1}'",
    );
    desk.write(
        "my study.yaml",
        "model: {command: [sh, model.sh, '{shift}', '{seed}']}\ndecisions: {shift: [\"it's late\", '7']}\nminimize: y\nmethod: grid",
    );
    let failed = &desk.json(&["optimize", "my study.yaml"])["failed_runs"][0];
    let words = shlex::split(failed["replay"].as_str().unwrap()).unwrap();
    let again = desk.expect(1, &words[1..].iter().map(String::as_str).collect::<Vec<_>>());
    let complaint =
        format!("no {} at {}", failed["parameters"]["shift"].as_str().unwrap(), failed["seed"]);
    assert!(String::from_utf8_lossy(&again.stderr).contains(&complaint));
}

#[test]
fn bad_input_has_status_two_and_leaves_no_folder() {
    let desk = Desk::new();
    desk.write("s.yaml", "model: builtin:mmc\ndecisions:\n  servers: {low: 1, high: 99}\nminimize: servers\nmethod: grid\n");
    assert!(desk.refusal(&["optimize", "s.yaml", "--out", "out"]).contains("s.yaml:3:"));
    assert!(!desk.path("out").exists());
    assert!(desk.refusal(&["optimize", "none.yaml"]).contains("none.yaml"));
    assert!(desk.refusal(&["run", "builtin:mcc"]).contains("did you mean `mmc`"));
    assert!(
        desk.refusal(&["run", "builtin:mmc", "-p", "server=2"]).contains("did you mean `servers`")
    );
    let printed = desk.expect(2, &["run", "builtin:mmc", "--metrics", "wait", "--json"]).stdout;
    assert_eq!(
        serde_json::from_slice::<serde_json::Value>(&printed).unwrap()["error"]["kind"],
        "bad_input"
    );
}

#[test]
fn run_gives_every_metric_unless_some_are_named() {
    let (desk, model) = (Desk::new(), example("call_centre/call_centre.yaml"));
    let all = desk.json(&["run", &model, "-p", "day=14", "--replications", "4"]);
    let one = desk.json(&[
        "run",
        &model,
        "-p",
        "day=14",
        "--replications",
        "4",
        "--metrics",
        "sink.exit",
    ]);
    assert!(all["metrics"].as_object().unwrap().len() > 50 && all["replications"] == 4);
    assert_eq!(one["metrics"], simprove::json!({"sink.exit": all["metrics"]["sink.exit"]}));
}

#[test]
fn ctrl_c_prints_the_best_so_far_and_how_to_go_on() {
    let desk = Desk::new();
    let arguments =
        ["optimize", &example("call_centre/study.yaml"), "--runs", "9000000", "--method", "cem"];
    let child =
        desk.command(&arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    while desk.path("results/call_centre-1/journal.jsonl").metadata().map_or(0, |m| m.len())
        < 50_000
    {
        std::thread::sleep(Duration::from_millis(5));
    }
    std::process::Command::new("sh")
        .args(["-c", &format!("kill -INT {}", child.id())])
        .status()
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130));
    assert!(String::from_utf8_lossy(&output.stdout).contains("best design so far"));
    assert!(
        String::from_utf8_lossy(&output.stderr).contains("--out results/call_centre-1 --resume")
    );
}

#[test]
fn a_full_disk_stops_the_study_and_loses_nothing() {
    let (desk, study) = (Desk::new(), example("call_centre/study.yaml"));
    let limited = "trap '' XFSZ; ulimit -f 100; exec \"$0\" optimize \"$1\" --runs 300 --out cut";
    let mut shell = std::process::Command::new("sh");
    let cut = shell
        .args(["-c", limited, env!("CARGO_BIN_EXE_simprove"), &study])
        .current_dir(desk.path(""));
    assert!(
        String::from_utf8_lossy(&cut.output().unwrap().stderr).contains("make room, then resume")
    );
    let resumed = desk.json(&["optimize", &study, "--runs", "300", "--out", "cut", "--resume"]);
    assert_eq!(resumed, desk.json(&["optimize", &study, "--runs", "300"]));
}

#[test]
fn lists_schemas_and_completions_are_printed() {
    let desk = Desk::new();
    assert!(desk.text(&["list"]).contains("builtin:disruption_recovery"));
    assert_eq!(desk.json(&["schema"])["anyOf"].as_array().unwrap().len(), 2);
    assert!(desk.text(&["completions", "bash"]).contains("--resume"));
}

#[test]
fn shards_share_a_folder() {
    let desk = Desk::new();
    for shard in ["1/2", "2/2"] {
        let suite = ["--problems", "MM1-1", "--solvers", "random,cem", "--runs", "20"];
        desk.text(&[&["bench", "--shard", shard, "--out", "parts"], &suite[..]].concat());
    }
    let times = &desk.json(&["profile", "parts", "--out", "ranking"])["solve_times"]["MM1-1"];
    assert_eq!(times["cem"].as_array().unwrap().len(), 10);
}
