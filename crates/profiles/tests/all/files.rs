//! Run pairs, mapped tables and `profiles.json`.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;
use simprove_core::json::Real;
use simprove_core::random::Stream;
use simprove_profiles::run::{Columns, Reading, gather};
use simprove_profiles::*;

use crate::{INF, assert_refused, solved_at};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn profiled(path: &Path, columns: Option<&str>) -> simprove_core::Result<Analysis> {
    let reading = Reading { columns: columns.map(Columns::parse).transpose()?, only: None };
    let options = Options { alpha: Some(0.01), resamples: Some(100), ..Options::default() };
    analyse(&gather(&[path], &reading)?, &options)
}

/// The analysis of a fixture pair whose CSV text and manifest text were changed.
fn changed(
    stem: &str,
    rows: impl FnOnce(String) -> String,
    manifest: impl FnOnce(String) -> String,
) -> simprove_core::Result<Analysis> {
    let folder = tempfile::tempdir().unwrap();
    let original = |ending| fs::read_to_string(fixture(&format!("{stem}.{ending}"))).unwrap();
    fs::write(folder.path().join("run.csv"), rows(original("csv"))).unwrap();
    fs::write(folder.path().join("run.manifest.json"), manifest(original("manifest.json")))
        .unwrap();
    profiled(folder.path(), None)
}

fn same(text: String) -> String {
    text
}

#[test]
fn the_files_of_the_first_version_still_open_and_agree() {
    let stored = Artifact::read(&fixture("profiles.json")).unwrap();
    assert_eq!(profiled(&fixture("braess.csv"), None).unwrap().profiles, stored.profiles);
    let simulation = profiled(&fixture("facilities.csv"), None).unwrap();
    assert_eq!((&*simulation.protocol.metric, &*simulation.protocol.axis), ("progress", "runs"));
}

#[test]
fn rows_in_memory_and_their_files_give_the_same_strict_artifact() {
    let (folder, options) = (tempfile::tempdir().unwrap(), Options::default());
    let run = solved_at("s", &[("=a", &[2.0, INF]), ("b", &[3.0, 4.0])]).sealed().unwrap();
    let (csv, json) = (folder.path().join("s.csv"), folder.path().join("profiles.json"));
    run.write(&csv).unwrap();
    let analysis = analyse(&[run], &options).unwrap();
    assert_eq!(
        analysis,
        analyse(&[Run::load(&csv, &Reading::default()).unwrap()], &options).unwrap()
    );

    let mut artifact = analysis.artifact();
    artifact.profiles["diff_profile"]["b"] = crate::curve(&[1.0], &[INF]);
    artifact.write(&json).unwrap();
    assert_eq!(Artifact::read(&json).unwrap(), artifact);
    let text = fs::read_to_string(&json).unwrap();
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&text).unwrap()["profiles"]["diff_profile"]["b"],
        json!({"x": [1.0], "y": ["Infinity"]})
    );
    for (from, to, words) in
        [("\"Infinity\"", "\"NaN\"", "NaN"), ("-v1", "-v2", "tabench-profiles-v2")]
    {
        fs::write(&json, text.replace(from, to)).unwrap();
        assert_refused(Artifact::read(&json), words);
    }
}

#[test]
fn damage_is_refused_by_name() {
    let without_last_row = |text: String| text[..text.trim_end().rfind('\n').unwrap()].into();
    assert_refused(changed("braess", without_last_row, same), "cut off");
    assert_refused(
        changed("braess", |text| text.replacen(",0.191", ",0.091", 1), same),
        "checksum",
    );
    assert_refused(
        changed("braess", |text| text.replacen(",0.191", ",O.191", 1), same),
        ":2: column `relative_gap`",
    );
    assert_refused(
        changed("braess", |text| text.replacen(",1.0,", ",,", 1), same),
        "`feasible`: the cell is blank",
    );
    assert_refused(
        changed("braess", |text| text.replace("cf00f411", "aaaaaaaa"), same),
        "not that of the manifest",
    );
    assert_refused(changed("braess", same, |text| text.replace("run-v1", "run-v2")), "newer");
    assert_refused(
        changed("braess", same, |text| text[..text.len() / 2].into()),
        "cut off or garbled",
    );
}

#[test]
fn saving_a_pair_with_other_separators_or_in_another_order_changes_nothing() {
    let clean = changed("braess", same, same).unwrap();
    let continental = |text: String| {
        format!("\u{feff}{}", text.replace(',', ";").replace('.', ",").replace('\n', "\r\n"))
    };
    assert_eq!(changed("braess", continental, same).unwrap(), clean);
    let by_iteration = |text: String| {
        let mut lines: Vec<&str> = text.lines().collect();
        lines.sort_by_key(|line| line.split(',').nth(4).unwrap().parse::<u32>().ok());
        lines.join("\n")
    };
    assert_eq!(changed("braess", by_iteration, same).unwrap(), clean);
}

#[test]
fn a_mutated_pair_never_panics_and_mutated_rows_never_change_a_profile() {
    const PIECES: [&str; 14] = [
        "",
        ",",
        "\n",
        "\"",
        "-",
        "9",
        "1e999",
        "nan",
        "null",
        "0",
        "[]",
        "{}",
        "é",
        "18446744073709551615",
    ];
    let mut stream = Stream::new(0, "mutations");
    let mut mutate = |text: String| {
        let from = stream.below(text.len());
        let (from, to) = match stream.below(2) {
            0 => (from, (from + [0, 1, 3, 200][stream.below(4)]).min(text.len())),
            // A whole value, so that a manifest often stays JSON.
            _ => {
                let start = text[..from].rfind([':', ',', '[']).map_or(0, |at| at + 1);
                (start, text[start..].find([',', '\n']).map_or(text.len(), |at| start + at))
            }
        };
        [&text[..from], PIECES[stream.below(PIECES.len())], &text[to..]].concat()
    };
    for stem in ["braess", "facilities"] {
        let clean = changed(stem, same, same).unwrap();
        for _ in 0..400 {
            if let Ok(analysis) = changed(stem, &mut mutate, same) {
                assert_eq!(analysis.profiles, clean.profiles);
            }
            drop(changed(stem, same, &mut mutate));
        }
    }
}

#[test]
fn any_long_table_is_profiled_through_a_mapping() {
    let folder = tempfile::tempdir().unwrap();
    let table = |name: &str, rows: &str| {
        fs::write(folder.path().join(name), format!("Algo,fn,trial,evals,score,remark\n{rows}"))
            .unwrap()
    };
    table("a.csv", "a,f,one,1,0,start\na,g,one,1,0,\na,f,one,4,10,\na,g,one,8,10,\n");
    table("b.csv", "b,f,one,1,0,\nb,f,one,2,10,\nb,g,one,1,0,\nb,g,one,20,5,\n");
    let mapping = "solver=algo,problem=fn,macrorep=trial,axis=evals,metric=score,maximize=yes";
    let analysis = profiled(folder.path(), Some(mapping)).unwrap();
    assert_eq!(
        json!(analysis.solve_times),
        json!({"f": {"a": [4.0], "b": [2.0]}, "g": {"a": [8.0], "b": [Real(INF)]}})
    );
    assert_refused(
        profiled(folder.path(), Some(&mapping.replace("=score", "=remark"))),
        "not a number",
    );
    assert_refused(profiled(folder.path(), Some("solver=algo,metric=score")), "has no `axis`");
    assert_refused(profiled(&folder.path().join("a.csv"), None), "manifest");
    let no_problem = mapping.replace("problem=fn,", "");
    assert_refused(profiled(folder.path(), Some(&no_problem)), "two rows where `evals` is 1");
    table("c.csv", &String::from_iter((0..1001).map(|name| format!("{name},f,one,1,0,\n"))));
    assert_refused(profiled(folder.path(), Some(mapping)), "limit of 1,000 solvers");
    table("c.csv", "b,f,one,1,0,\n");
    assert_refused(profiled(folder.path(), Some(mapping)), "given twice");
}
