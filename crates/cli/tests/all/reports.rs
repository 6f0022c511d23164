//! Reports of every kind, of awkward results too, and what a browser makes of them.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use simprove::{Failure, FailureKind, FnModel, Options, Parameters, Study, Workers, json};
use simprove_report::Report;

use crate::support::{Desk, example};

const NAMES: [&str; 3] = ["<script>alert(1)</script>", "=1+1", "Ärzte 夜 \"&amp;\u{1}"];

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

fn inline() -> Options {
    Options { workers: Workers::Inline, ..Options::default() }
}

/// A study of a function of `x`, whose runs fail where it gives NaN.
fn study(function: fn(f64, u64) -> f64, keys: serde_json::Value) -> Study {
    let model = move |parameters: &Parameters, seed| {
        let y = function(parameters["x"].number().unwrap(), seed);
        let metrics = [("y", y), ("z", -y)].into_iter().collect();
        if y.is_nan() { Err(Failure::new(FailureKind::Crash, NAMES[0])) } else { Ok(metrics) }
    };
    Study::with_model(Arc::new(FnModel::new(NAMES[0], model)), &keys.into()).unwrap()
}

fn noisy(x: f64, seed: u64) -> f64 {
    if x > 0.9 { f64::NAN } else { x * x + (seed % 101) as f64 / 500.0 }
}

/// Reports whose names would do harm if they did not stay text, and those of degenerate results.
fn awkward() -> Vec<(&'static str, Report)> {
    let decisions = json!({"x": {"low": 0.0, "high": 1.0}, "who": {"choices": NAMES}});
    let search = json!({
        "decisions": decisions, "minimize": "y", "constraints": ["z <= -0.2"], "method": "random",
        "start": {"x": 0.8, "who": NAMES[0]}, "runs": 400,
    });
    let optimum = |function| simprove::optimize(&study(function, search.clone()), &mut inline());
    let mut failed = optimum(noisy).unwrap();
    (failed.assessment.best_value, failed.assessment.outcomes) = (f64::NAN, Vec::new());
    failed.history.iter_mut().for_each(|design| design.value = f64::NAN);
    let empty = simprove::OptimizationResult { history: Vec::new(), ..failed.clone() };

    let scenarios = json!({NAMES[0]: {"x": 0.1}, NAMES[1]: {"x": 0.5}, NAMES[2]: {"x": 1.0}});
    let named = study(noisy, json!({"scenarios": scenarios, "minimize": "y", "indifference": 0.1}));
    let front = json!({"scenarios": scenarios, "objectives": {"y": "min", "z": "min"}});
    let fit = json!({"decisions": decisions, "outputs": ["y"], "budget": 15, "replications": 2});
    let fit = |f| simprove::fit_surrogate(&study(f, fit.clone()), None, &mut inline()).unwrap();
    vec![
        ("names-optimize", (&optimum(noisy).unwrap()).into()),
        ("names-compare", (&simprove::compare(&named, &mut inline()).unwrap()).into()),
        ("names-select", (&simprove::select_best(&named, &mut inline()).unwrap()).into()),
        ("names-pareto", (&simprove::pareto(&study(noisy, front), &mut inline()).unwrap()).into()),
        ("names-surrogate", (&fit(noisy).result).into()),
        ("constant", (&optimum(|_, _| 1.0).unwrap()).into()),
        ("constant-surrogate", (&fit(|_, _| 0.0).result).into()),
        ("failed", (&failed).into()),
        ("empty", (&empty).into()),
    ]
}

/// Runs a small job of each kind, and returns the names of their folders.
fn every_job(desk: &Desk) -> Vec<&'static str> {
    let study = |name| example(&format!("call_centre/{name}.yaml"));
    let (rosters, front, search) = (study("rosters"), study("trade_off"), study("study"));
    let [net, trips] = ["net", "trips"].map(|part| example(&format!("braess/braess_{part}.tntp")));
    let rows = (0..30).map(|i| format!("{},{},{}\n", i % 6, i / 6, (i % 6) * (i / 6 + 2)));
    desk.write("past.csv", "a,b,y\n".to_owned() + &rows.collect::<String>());
    let jobs = [
        ("optimize", vec!["optimize", &search, "--runs", "300", "--method", "random"]),
        ("compare", vec!["compare", &rosters, "--replications", "5"]),
        ("pareto", vec!["pareto", &front, "--runs", "200"]),
        ("surrogate", vec!["surrogate", "--data", "past.csv", "--outputs", "y"]),
        ("bench", vec!["bench", "--problems", "EXAMPLE-1,FACSIZE-1", "--solvers", "random,cem"]),
        ("assign", vec!["assign", &net, &trips, "--solver", "fw"]),
        ("gaps", vec!["bench", "--problems", "braess", "--solvers", "msa,fw,bfw"]),
        ("censored", vec!["profile", "gaps", "--alpha", "-1"]),
    ];
    let run = |(name, mut arguments): (&'static str, Vec<&str>)| {
        if name == "bench" {
            arguments.extend(["--runs", "100", "--macroreps", "4", "--post-replications", "10"]);
        }
        desk.text(&[&arguments[..], &["--out", name]].concat());
        name
    };
    jobs.into_iter().map(run).collect()
}

#[test]
fn names_stay_text_and_degenerate_results_draw_no_nonsense() {
    for (name, report) in awkward() {
        let page = report.html();
        assert_eq!(page.matches("<script").count(), 1, "{name}");
        assert!(!report.excerpt().contains("<script"), "{name}");
        let figures = report.figures().into_iter().map(|figure| figure.svg());
        let svg: String = figures.chain([report.summary()]).collect();
        assert!(!svg.contains("<script") && !svg.contains('\u{1}'), "{name}");
        assert!(!svg.contains("NaN") && !page.contains("NaN") && !svg.contains("inf"), "{name}");
        if name.starts_with("names") {
            let escaped = ["&lt;script&gt;alert(1)", "=1+1", "Ärzte 夜 &quot;&amp;amp;"];
            assert!(escaped.iter().all(|text| page.contains(text)), "{name}");
        }
        match name {
            "empty" => assert!(svg.contains("No values to draw")),
            "failed" => assert!(svg.contains("every run failed")),
            _ => {}
        }
    }
}

#[test]
fn a_report_of_100_000_runs_is_under_2_mb() {
    let range = json!({"low": 0.0, "high": 1.0});
    let decisions = json!({"x": range, "a": range, "b": range, "c": range, "d": range, "e": range});
    let keys = json!({
        "decisions": decisions, "minimize": "y", "constraints": ["z <= -0.2"], "method": "random",
        "budget": 100_000, "replications": 1,
    });
    let result = simprove::optimize(&study(noisy, keys), &mut inline()).unwrap();
    let page = Report::from(&result).html();
    assert!(result.history.len() >= 100_000 && page.contains("Crowds are thinned"));
    assert!(page.len() < 2_000_000 && !page.contains("To keep this page small"), "{}", page.len());
}

#[test]
fn the_report_command_names_what_it_cannot_draw() {
    let desk = Desk::new();
    assert!(desk.refusal(&["report", "nowhere"]).contains("nowhere/result.json"));
    desk.write("result.json", r#"{"format": "simprove-optimize-v99"}"#);
    assert!(desk.refusal(&["report", "."]).contains("upgrade simprove"));
}

#[test]
fn every_job_leaves_a_report_that_is_drawn_again_from_its_result_and_opens_in_a_browser() {
    let desk = Desk::new();
    let mut folders = every_job(&desk);
    for folder in &folders {
        let page = desk.path(&format!("{folder}/report.html"));
        let first = read(&page);
        desk.write(&format!("{folder}/figures/stale.svg"), "");
        desk.write(&format!("{folder}/figures/mine.svg"), "<svg/>");
        fs::write(&page, "<figure id=\"figure-stale\">").unwrap();
        let figures = desk.json(&["report", folder])["figures"].as_array().unwrap().len();
        assert!(read(&page) == first, "{folder} is drawn differently from its saved result");
        assert_eq!(
            desk.path(&format!("{folder}/figures")).read_dir().unwrap().count(),
            figures + 1
        );
        assert!(first.matches("<summary>The numbers").count() == figures - 1 && figures > 1);
    }
    let plots = [
        "progress-facsize-1",
        "progress_quantile-facsize-1",
        "progress_runs-facsize-1",
        "raw_progress-example-1",
        "solve_times-facsize-1",
        "cdf_solvability",
        "quantile_solvability",
        "diff_profile",
        "quantile_diff_profile",
        "data_profile",
        "performance_profile",
        "area_scatter",
        "terminal-facsize-1",
        "terminal_scatter",
        "terminal_feasibility-facsize-1",
        "feasibility-facsize-1",
    ];
    for plot in plots {
        assert!(desk.path(&format!("bench/figures/{plot}.svg")).exists(), "{plot}");
    }
    assert!(read(desk.path("censored/report.html")).contains("No solver got"));
    for (name, report) in awkward() {
        report.save(&desk.path(name)).unwrap();
        folders.push(name);
    }
    browse(&desk, &folders);
}

/// Points at a dot of the first page, and parses every SVG file as XML.
const PROBE: &str = r#"<script>onload = () => {
  const page = frames[0], dot = page.document.querySelector('#figure-progress .wide circle:has(title)');
  const {x, y} = dot.getBoundingClientRect();
  dot.dispatchEvent(new page.PointerEvent('pointermove', {bubbles: true, clientX: x + 3, clientY: y + 3}));
  for (const file of files) {
    const request = new XMLHttpRequest();
    request.open('GET', file, false);
    request.send();
    const parsed = new DOMParser().parseFromString(request.responseText, 'image/svg+xml');
    if (parsed.querySelector('parsererror, script')) console.error('malformed', file);
  }
  const opened = [...Array(frames.length).keys()].filter(i => frames[i].document.querySelector('h1'));
  document.body.textContent = `opened ${opened.length}; ` + page.document.querySelector('.simprove-tip').textContent;
}</script>"#;

/// Opens the pages in one browser. A page's policy turns any request into a console error, as a
/// copy with a picture added must show.
fn browse(desk: &Desk, folders: &[&str]) {
    let page = read(desk.path("compare/report.html"));
    desk.write("canary.html", page.replace("<footer>", "<img src=canary.png><footer>"));
    let pages = folders.iter().map(|folder| format!("{folder}/report.html"));
    let frames: String = (pages.chain(["canary.html".into()]))
        .map(|page| format!("<iframe width=900 src={page}></iframe>"))
        .collect();
    let figures = |folder: &&str| desk.path(folder).join("figures").read_dir().unwrap();
    let files: Vec<_> = folders.iter().flat_map(figures).map(|file| file.unwrap().path()).collect();
    let files = format!("<script>const files = {}</script>", json!(files));
    desk.write("all.html", format!("<!doctype html><meta charset=utf-8>{frames}{files}{PROBE}"));

    let mut chromium = Command::new("chromium");
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]);
    chromium.args(["--disable-background-networking", "--disable-component-update"]);
    chromium.args(["--disable-sync", "--allow-file-access-from-files"]);
    // Chromium refuses to start as root with its sandbox.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&desk.path("all.html").metadata().unwrap()) == 0 {
        chromium.arg("--no-sandbox");
    }
    chromium.arg(format!("--user-data-dir={}", desk.path("profile").display()));
    chromium.args(["--enable-logging=stderr", "--dump-dom"]).arg(desk.path("all.html"));
    let output = match chromium.output() {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => {
            return eprintln!("skipped: opening the reports needs `chromium` on PATH");
        }
        output => output.unwrap(),
    };
    let [shown, log] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    let console = log.lines().filter(|line| line.contains(":CONSOLE"));
    let (canary, errors): (Vec<_>, Vec<_>) = console.partition(|line| line.contains("canary.png"));
    assert!(errors.is_empty() && !canary.is_empty(), "{log}");
    assert!(shown.contains(&format!("opened {}; night = ", folders.len() + 1)), "{shown}");
}
