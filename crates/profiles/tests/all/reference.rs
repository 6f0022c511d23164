//! TABenchmark 0.2.0's results on its own run files.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde_json::{Value as Json, from_value, json};
use simprove_core::Result;
use simprove_core::json::Real;
use simprove_profiles::run::{Columns, Reading, gather};
use simprove_profiles::*;

use crate::assert_refused;

/// The cases that we answer otherwise on purpose.
const DEPARTURES: [(&[&str], &str); 2] = [
    (&["219"], "a crossing beyond the declared budget is censored in data profiles too"),
    (&["343"], "the `simopt` quantile stays within the sample"),
];

fn folder() -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/reference/tabench");
    if !folder.is_dir() {
        eprintln!("skipped: no TABenchmark reference files");
    }
    folder.is_dir().then_some(folder)
}

fn file(folder: &Path, start: &str) -> PathBuf {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let is_it = |path: &PathBuf| path.file_name().unwrap().to_str().unwrap().starts_with(start);
    paths.filter(|path| path.extension().unwrap() == "csv").find(is_it).unwrap()
}

fn by_trace<T: serde::Serialize>(entries: impl Iterator<Item = ((String, u64), T)>) -> Json {
    let mut nested = json!({});
    entries.for_each(|((solver, macrorep), value)| {
        nested[solver][macrorep.to_string()] = json!(value)
    });
    nested
}

fn answer(function: &str, runs: &[&Run], args: &Json) -> Result<Json> {
    let text = |key: &str| args[key].as_str().map(String::from);
    let number = |key: &str| args[key].as_f64().unwrap();
    let measure = Measure { metric: text("metric"), axis: text("axis"), normalise: false };
    let crossing =
        |key| Crossing { strict: args["strict"] == true, ..Crossing::below(number(key)) };
    let quantile = |key| Quantile::new(number("beta"), QuantileMethod::named(&text(key).unwrap())?);
    let times = |key| SolveTimes::new(runs, &measure, crossing(key));
    let curves = || progress_curves(runs[0], &measure);
    let of_model = || -> Result<Vec<StepCurve>> {
        Ok(curves()?.into_iter().filter(|c| c.0.0 == args["model"]).map(|c| c.1).collect())
    };
    let bootstrap = || Bootstrap::new(0, number("b") as usize, number("level"));
    Ok(match function {
        "progress_curves" => by_trace(curves()?.into_iter()),
        "solve_times" => by_trace(
            curves()?.into_iter().map(|(key, c)| (key, Real(c.crossing_time(crossing("alpha"))))),
        ),
        "cdf_solvability" => json!(times("alpha")?.cdf_solvability()),
        "quantile_solvability" => {
            json!(times("alpha")?.quantile_solvability(quantile("quantile_method")?))
        }
        "data_profile" => {
            json!(times("tau")?.data_profile(&from_value(args["work_unit"].clone()).unwrap())?)
        }
        "diff_profile" => json!(diff_profile(
            &times("alpha")?.cdf_solvability(),
            &text("reference_model").unwrap()
        )?),
        "mean_of_curves" => json!(StepCurve::mean(&of_model()?)?),
        "quantile_of_curves" => json!(StepCurve::quantile(&of_model()?, quantile("method")?)?),
        "bootstrap_progress_band" => bootstrap()?
            .curve_band(&of_model()?)
            .map(|band| json!({"lo": band.low, "hi": band.high}))?,
        "bootstrap_ci" => json!(
            bootstrap()?.interval(&Vec::from_iter(of_model()?.iter().map(|c| c.lookup(1e9))))?
        ),
        other => panic!("unknown function {other}"),
    })
}

fn agree(ours: &Json, theirs: &Json) -> bool {
    match (ours, theirs) {
        (Json::Array(a), Json::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| agree(a, b))
        }
        (Json::Object(a), Json::Object(b)) => {
            a.keys().eq(b.keys()) && a.iter().all(|(key, a)| agree(a, &b[key]))
        }
        (Json::Number(a), Json::Number(b)) => {
            let (a, b) = (a.as_f64().unwrap(), b.as_f64().unwrap());
            (a - b).abs() <= 1e-12 * b.abs()
        }
        _ => ours == theirs,
    }
}

/// Their limits must lie between ours for tails four standard errors smaller and larger.
fn bands_agree(case: &Json, answer: impl Fn(&Json) -> Json) -> bool {
    let (args, theirs) = (&case["args"], &case["result"]);
    let tail = (1.0 - args["level"].as_f64().unwrap()) / 2.0;
    let error = (tail * (1.0 / args["b"].as_f64().unwrap() + 1e-4)).sqrt();
    let [outer, inner] = [tail - 4.0 * error, tail + 4.0 * error].map(|tail| {
        let mut args = args.clone();
        (args["level"], args["b"]) = (json!(1.0 - 2.0 * tail), json!(10_000));
        answer(&args)
    });
    let limits = |side: &Json| -> Vec<f64> {
        from_value(side["y"].clone()).unwrap_or_else(|_| vec![side.as_f64().unwrap()])
    };
    let ascending =
        [&outer["lo"], &theirs["lo"], &inner["lo"], &inner["hi"], &theirs["hi"], &outer["hi"]];
    let in_order =
        ascending.map(limits).is_sorted_by(|a, b| a.iter().zip(b).all(|(a, b)| *a <= b + 1e-12));
    in_order
        && agree(&inner["lo"]["x"], &theirs["lo"]["x"])
        && agree(&inner["point"], &theirs["point"])
}

#[test]
fn every_recorded_case_is_reproduced_or_is_a_listed_departure() {
    let Some(folder) = folder() else { return };
    let expected: Json =
        serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let mut loaded: IndexMap<&str, Result<Run>> = IndexMap::new();
    let mut differing = Vec::new();
    for case in expected["cases"].as_array().unwrap() {
        let stems: Vec<&str> =
            case["runs"].as_array().unwrap().iter().filter_map(Json::as_str).collect();
        for stem in &stems {
            loaded.entry(stem).or_insert_with(|| {
                Run::load(&folder.join(format!("{stem}.csv")), &Reading::default())
            });
        }
        let runs: Result<Vec<&Run>> =
            stems.iter().map(|stem| loaded[stem].as_ref().map_err(Clone::clone)).collect();
        let (function, theirs) = (case["function"].as_str().unwrap(), &case["result"]);
        let answer = |args: &Json| answer(function, runs.as_ref().map_err(Clone::clone)?, args);
        let same = match answer(&case["args"]) {
            Err(_) => case["refused"].is_string(),
            Ok(_) if function.starts_with("bootstrap") => {
                bands_agree(case, |args| answer(args).unwrap())
            }
            Ok(ours) => agree(&ours, theirs),
        };
        differing.extend((!same).then(|| case["id"].as_str().unwrap()));
    }
    let mut listed: Vec<&str> =
        DEPARTURES.iter().flat_map(|departure| departure.0).copied().collect();
    listed.sort_unstable();
    assert_eq!(differing, listed);
}

#[test]
fn an_analysis_gives_the_profiles_of_tabenchmarks_own_artifact() {
    let Some(folder) = folder() else { return };
    let theirs = Artifact::read(&folder.join("profiles.json")).unwrap();
    let paths = ["siouxfalls-7f503588_msa", "anaheim"].map(|start| file(&folder, start));
    let options = Options { tau: Some(1e-3), reference: Some("bfw".into()), ..Options::default() };
    let analysis = analyse(&gather(&paths, &Reading::default()).unwrap(), &options).unwrap();
    let ours = analysis.artifact();
    assert_eq!(ours.provenance, theirs.provenance);
    assert!(theirs.profiles.iter().all(|(kind, profile)| ours.profiles[kind] == *profile));
    assert!(theirs.protocol.iter().all(|(key, value)| agree(&ours.protocol[key], value)));
    assert!(analysis.notes.iter().any(|note| note.contains("`iterations` stopped `msa`, `fw`")));
}

#[test]
fn a_threshold_under_the_probit_floor_is_said() {
    let Some(folder) = folder() else { return };
    let runs = gather(&[file(&folder, "tworoute-ab27")], &Reading::default()).unwrap();
    let says = |alpha| {
        let options = Options { alpha: Some(alpha), resamples: Some(0), ..Options::default() };
        analyse(&runs, &options).unwrap().notes.iter().any(|note| note.contains("noise floor"))
    };
    assert!(says(0.01) && !says(0.5));
}

#[test]
fn an_estimation_run_is_read_only_through_its_mapping() {
    let Some(folder) = folder() else { return };
    let path = file(&folder, "braess-cf00f411_t2");
    assert_refused(Run::load(&path, &Reading::default()), "estimation (T2)");
    let run =
        Run::load(&path, &Reading { columns: Some(Columns::estimation()), only: None }).unwrap();
    let analysis = analyse(&[run], &Options { alpha: Some(2.0), ..Options::default() }).unwrap();
    assert_eq!(analysis.solve_times["braess"]["prior"], [Real(f64::INFINITY), Real(1.0)]);
}

#[test]
fn tabenchmarks_files_are_refused_wherever_they_are_cut() {
    let Some(folder) = folder() else { return };
    let scratch = tempfile::tempdir().unwrap();
    let copy = scratch.path().join("cut.csv");
    for start in ["siouxfalls-7f503588_bfw", "braess-cf00f411_aon", "tworoute-ab27"] {
        let path = file(&folder, start);
        std::fs::copy(path.with_extension("manifest.json"), copy.with_extension("manifest.json"))
            .unwrap();
        let text = std::fs::read_to_string(path).unwrap();
        let line_ends = text.match_indices('\n').rev().skip(1).take(4).map(|end| end.0 + 1);
        for length in line_ends.chain((1..6).map(|part| part * text.len() / 6)) {
            std::fs::write(&copy, &text[..length]).unwrap();
            assert_refused(Run::load(&copy, &Reading::default()), "cut");
        }
    }
}
